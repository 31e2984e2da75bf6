/* What a child does between its creation and exec.
 *
 * It runs in the parent's memory, while the parent's thread is suspended and its other threads run
 * on. So it makes only raw system calls: libc's setuid() would signal those threads, and a
 * sanitizer's wrappers would record the child's changes as the parent's. */
#include "child.h"
#include "close_from.h"

#include <limits.h>
#include <sys/ioctl.h>

#ifndef CLOSE_RANGE_UNSHARE
#define CLOSE_RANGE_UNSHARE 2
#endif

enum { KERNEL_SIGSET_SIZE = 8, COULD_NOT_EXEC = 127 };

/* Zeroes are both the kernel's empty signal set and its default action. */
static const uint64_t zeroes[4];

IN_CHILD static void leave_terminal(void) {
  long terminal = syscall(SYS_openat, AT_FDCWD, "/dev/tty", O_RDONLY | O_NONBLOCK);
  if (terminal < 0)
    return;
  syscall(SYS_ioctl, terminal, TIOCNOTTY);
  syscall(SYS_close, terminal);
}

/* Signals that are pending were meant for the group that the child has just left. A Ctrl-Z would
 * suspend it before the exec, where no shell resumes it, and the parent would wait for ever. */
IN_CHILD static void drop_pending_signals(void) {
  static const uint64_t all = UINT64_MAX;
  while (syscall(SYS_rt_sigtimedwait, &all, NULL, zeroes, KERNEL_SIGSET_SIZE) > 0)
    continue;
}

IN_CHILD static bool join_group(exec_plan *plan) {
  eddy_process_group group = plan->options->group;
  if (group == EDDY_GROUP_SESSION ? syscall(SYS_setsid) < 0
                                  : group != EDDY_GROUP_SHARED && syscall(SYS_setpgid, 0, 0) < 0)
    return false;
  if (group != EDDY_GROUP_SHARED)
    drop_pending_signals();
  if (group == EDDY_GROUP_NO_TERMINAL)
    leave_terminal();
  const int *ends = plan->child->kill_switch.ends;
  if (ends[0] < 0)
    return true;
  long pid = syscall(SYS_getpid), owner = group == EDDY_GROUP_SHARED ? pid : -pid;
  return syscall(SYS_fcntl, ends[0], F_SETOWN, owner) == 0 &&
         syscall(SYS_fcntl, ends[1], F_SETOWN, owner) == 0;
}

IN_CHILD static bool arrange_descriptors(exec_plan *plan) {
  stdio_slot *slots = plan->child->slots;
  int count = (int)plan->child->slot_count;
  if (plan->first_unneeded &&
      syscall(SYS_close_range, plan->first_unneeded, UINT_MAX, CLOSE_RANGE_UNSHARE) < 0)
    return false;
  /* Sources move out of the way first, so that placing one cannot overwrite another. */
  for (int fd = 0; fd < count; fd++) {
    int *source = &slots[fd].source;
    if (*source < 0 || *source >= count)
      continue;
    *source = (int)syscall(SYS_fcntl, *source, F_DUPFD_CLOEXEC, count);
    if (*source < 0)
      return false;
  }
  for (int fd = 0; fd < count; fd++) {
    if (slots[fd].source < 0)
      syscall(SYS_close, fd);
    else if (syscall(SYS_dup3, slots[fd].source, fd, 0) < 0)
      return false;
  }
  return eddy__linux_close_from(count, plan->options->keep, plan->options->keep_count);
}

IN_CHILD static bool change_user(const eddy_process_options *options) {
  if (!options->set_uid && !options->set_gid)
    return true;
  return (syscall(SYS_setgroups, 0, NULL) == 0 || errno == EPERM) &&
         (!options->set_gid || syscall(SYS_setgid, options->gid) == 0) &&
         (!options->set_uid || syscall(SYS_setuid, options->uid) == 0);
}

/* Handlers are reset before signals are unblocked, since the parent's must never run here. */
IN_CHILD static void reset_signals(void) {
  for (int signal = 1; signal < NSIG; signal++)
    syscall(SYS_rt_sigaction, signal, zeroes, NULL, KERNEL_SIGSET_SIZE);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, zeroes, NULL, KERNEL_SIGSET_SIZE);
}

/* Searches as execvp() does, but never hands an unknown format to the shell. */
IN_CHILD static void execute(const exec_plan *plan) {
  bool denied = false;
  errno = ENOENT;
  for (char **path = plan->candidates; *path; path++) {
    syscall(SYS_execve, *path, plan->argv, plan->environment);
    if (errno != ENOENT && errno != ENOTDIR && errno != EACCES)
      return;
    denied |= errno == EACCES;
  }
  if (denied)
    errno = EACCES;
}

/* Returns the step that failed, with errno set. */
IN_CHILD static const char *become_program(exec_plan *plan) {
  const eddy_process_options *options = plan->options;
  if (!join_group(plan))
    return "make a process group for";
  if (!arrange_descriptors(plan))
    return "pass descriptors to";
  if (!change_user(options))
    return "change the user or group for";
  if (options->directory && syscall(SYS_chdir, options->directory) < 0)
    return "enter the working directory for";
  reset_signals();
  execute(plan);
  return "run";
}

IN_CHILD int eddy__linux_exec(void *data) {
  exec_plan *plan = data;
  plan->failed_step = become_program(plan);
  plan->error = -errno;
  return COULD_NOT_EXEC;
}

/* What a child does between its creation and exec.
 *
 * It runs in the parent's memory, while the parent's thread is suspended and its other threads run
 * on. So it makes only raw system calls: libc's setuid() would signal those threads, and a
 * sanitizer's wrappers would record the child's changes as the parent's. */
#include "launch.h"

#include <dirent.h>
#include <limits.h>
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define IN_CHILD __attribute__((no_sanitize("address", "thread")))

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

/* They were meant for the group that we have left. A Ctrl-Z would suspend us before the exec, where
 * the parent waits for us and no shell resumes us. */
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
  const int *ends = plan->child->tether.ends;
  if (ends[0] < 0)
    return true;
  long pid = syscall(SYS_getpid), owner = group == EDDY_GROUP_SHARED ? pid : -pid;
  return syscall(SYS_fcntl, ends[0], F_SETOWN, owner) == 0 &&
         syscall(SYS_fcntl, ends[1], F_SETOWN, owner) == 0;
}

IN_CHILD static void close_unless_kept(const eddy_process_options *options, long fd) {
  for (size_t i = 0; i < options->keep_count; i++)
    if (options->keep[i] == fd)
      return;
  syscall(SYS_close, fd);
}

IN_CHILD static bool close_ranges(const eddy_process_options *options, int first) {
  for (size_t i = 0; i < options->keep_count; i++) {
    int kept = options->keep[i];
    if (kept > first && syscall(SYS_close_range, first, kept - 1, 0) < 0)
      return false;
    if (kept >= first)
      first = kept + 1;
  }
  return syscall(SYS_close_range, first, UINT_MAX, 0) == 0;
}

IN_CHILD static bool close_listed(const eddy_process_options *options, int first) {
  long list = syscall(SYS_openat, AT_FDCWD, "/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  _Alignas(struct dirent64) char records[2048];
  long size;
  while ((size = syscall(SYS_getdents64, list, records, sizeof records)) > 0) {
    for (const char *next = records; next < records + size;) {
      const struct dirent64 *record = (const struct dirent64 *)next;
      long fd = 0;
      for (const char *digit = record->d_name; *digit >= '0'; digit++)
        fd = fd * 10 + (*digit - '0');
      if (fd >= first && fd != list)
        close_unless_kept(options, fd);
      next += record->d_reclen;
    }
  }
  return size == 0;
}

/* close_range() came with Linux 5.9, and a container's filter may refuse it. Trying every number is
 * the last resort, since the limit can be a billion. */
IN_CHILD static bool close_from(const eddy_process_options *options, int first) {
  if (close_ranges(options, first) || close_listed(options, first))
    return true;
  struct rlimit limit;
  if (syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit) < 0)
    return false;
  for (rlim_t fd = (rlim_t)first; fd < limit.rlim_cur; fd++)
    close_unless_kept(options, (long)fd);
  return true;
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
  return close_from(plan->options, count);
}

IN_CHILD static bool change_user(const eddy_process_options *options) {
  if (!options->set_uid && !options->set_gid)
    return true;
  return (syscall(SYS_setgroups, 0, NULL) == 0 || errno == EPERM) &&
         (!options->set_gid || syscall(SYS_setgid, options->gid) == 0) &&
         (!options->set_uid || syscall(SYS_setuid, options->uid) == 0);
}

/* The handlers go first: one of the parent's must never run here. */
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

IN_CHILD int eddy__exec(void *data) {
  exec_plan *plan = data;
  plan->failed_step = become_program(plan);
  plan->error = -errno;
  return COULD_NOT_EXEC;
}

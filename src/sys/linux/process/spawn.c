/* The parent's side of creating a child. As with vfork(), the child borrows our memory until exec,
 * so the cost does not grow with our size. posix_spawn() does that too, but cannot change the user,
 * search the child's PATH or set up a kill switch. */
#include "child.h"
#include "close_from.h"
#include "sys/linux/libc.h"
#include "sys/linux/reopen.h"
#include "sys/linux/signal_mask.h"
#include "sys/linux/valgrind.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#ifndef CLONE_PIDFD
#define CLONE_PIDFD 0x1000
#endif

enum { CHILD_STACK_SIZE = 24 << 10, WORTH_SKIPPING = 1024 };

#ifdef __GLIBC__
/* glibc's other name for clone(). ThreadSanitizer wraps the usual one as if it were fork(). */
extern int plain_clone(int (*fn)(void *), void *stack, int flags, void *data,
                       ...) __asm__("__clone");
#else
#define plain_clone clone
#endif

static const char *search_path(const char *const *environment) {
  static const char name[] = "PATH=";
  for (; environment && *environment; environment++)
    if (strncmp(*environment, name, strlen(name)) == 0)
      return *environment + strlen(name);
  return "/usr/local/bin:/usr/bin:/bin";
}

/* Returns the paths to try, in one block for the caller to free, or NULL. */
static char **list_candidates(const char *program, const char *const *environment) {
  /* An empty entry stands for the working directory, and leaves the name as it is. */
  const char *entry = !*program || strchr(program, '/') ? "" : search_path(environment);
  size_t count = 1;
  for (const char *colon = entry; (colon = strchr(colon, ':')); colon++)
    count++;
  char **list =
      (char **)malloc((count + 1) * sizeof *list + strlen(entry) + count * (strlen(program) + 2));
  if (!list)
    return NULL;
  char *end = (char *)&list[count + 1];
  for (size_t i = 0; i < count; i++) {
    size_t length = strcspn(entry, ":");
    list[i] = end;
    end = mempcpy(end, entry, length);
    if (length > 0)
      *end++ = '/';
    end = stpcpy(end, program) + 1;
    entry += length + 1;
  }
  list[count] = NULL;
  return list;
}

static eddy_stdio stdio_at(const eddy_process_options *options, size_t index) {
  eddy_stdio stdio = index < options->stdio_count ? options->stdio[index] : (eddy_stdio){0};
  if (stdio.kind != EDDY_STDIO_DEFAULT || index >= SYS_STANDARD_DESCRIPTORS)
    return stdio;
  /* The kernel suspends a background group that reads its terminal, and our wait would hang. */
  bool in_background = options->group == EDDY_GROUP_NEW || options->group == EDDY_GROUP_NO_TERMINAL;
  bool would_suspend = index == STDIN_FILENO && in_background && isatty(STDIN_FILENO);
  stdio.kind = would_suspend ? EDDY_STDIO_NULL : EDDY_STDIO_INHERIT;
  return stdio;
}

/* Runs before anything is opened, which could take the number of a closed descriptor. */
static int find_source(stdio_slot *slot, eddy_stdio stdio, size_t index) {
  if (stdio.kind != EDDY_STDIO_INHERIT && stdio.kind != EDDY_STDIO_FD)
    return 0;
  int fd = stdio.kind == EDDY_STDIO_FD ? stdio.fd : (int)index;
  if (fcntl(fd, F_GETFD) >= 0)
    slot->source = fd;
  else if (stdio.kind == EDDY_STDIO_FD || index >= SYS_STANDARD_DESCRIPTORS)
    return -EBADF;
  return 0;
}

/* Most programs take EAGAIN for a failure, and lose what they were reading or writing. O_NONBLOCK
 * belongs to the open file, whose other users may need it, so a pipe or terminal is opened anew. A
 * socket cannot be, so the flag changes for those users too. That does eddy's own calls no harm,
 * except for accepting, so a listening socket is left as it is. */
static void make_blocking(stdio_slot *slot, size_t index) {
  int flags = fcntl(slot->source, F_GETFL), listens = 0;
  if (flags < 0 || !(flags & O_NONBLOCK))
    return;
  bool is_socket = getsockopt(slot->source, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                              &(socklen_t){sizeof listens}) == 0;
  if (!is_socket && (slot->child_end = eddy__linux_reopen(slot->source)) >= 0)
    slot->source = slot->child_end;
  if (is_socket ? !listens : slot->child_end >= 0 || index < SYS_STANDARD_DESCRIPTORS)
    fcntl(slot->source, F_SETFL, flags & ~O_NONBLOCK);
}

static int open_source(stdio_slot *slot, eddy_stdio_kind kind, size_t index) {
  int ends[2] = {-1, -1}, result;
  if (kind == EDDY_STDIO_PIPE)
    result = pipe2(ends, O_CLOEXEC);
  else if (kind == EDDY_STDIO_SOCKET)
    result = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
  else if (kind == EDDY_STDIO_NULL || kind == EDDY_STDIO_INHERIT)
    result = ends[0] = ends[1] = TEMP_FAILURE_RETRY(open("/dev/null", O_RDWR | O_CLOEXEC));
  else
    return (unsigned)kind <= EDDY_STDIO_OUTPUT ? 0 : -EINVAL;
  if (result < 0)
    return -errno;
  bool child_reads = index == STDIN_FILENO;
  slot->source = slot->child_end = ends[child_reads ? 0 : 1];
  if (ends[0] != ends[1])
    slot->our_end = ends[child_reads ? 1 : 0];
  return 0;
}

static sys_child *new_child(const eddy_process_options *options) {
  size_t count = MAX(options->stdio_count, SYS_STANDARD_DESCRIPTORS);
  sys_child *self = malloc(sizeof *self + count * sizeof(stdio_slot));
  if (!self)
    return NULL;
  *self = (sys_child){.pidfd = -1, .kill_switch = NO_KILL_SWITCH, .slot_count = count};
  for (size_t i = 0; i < count; i++)
    self->slots[i] = (stdio_slot){-1, -1, -1};
  return self;
}

static int open_slots(sys_child *self, const eddy_process_options *options) {
  if (stdio_at(options, STDOUT_FILENO).kind == EDDY_STDIO_OUTPUT)
    return -EINVAL;
  stdio_slot *slots = self->slots;
  size_t count = self->slot_count;
  int result = 0;
  for (size_t i = 0; i < count && result == 0; i++)
    result = find_source(&slots[i], stdio_at(options, i), i);
  for (size_t i = 0; i < count && result == 0; i++) {
    if (slots[i].source >= 0)
      make_blocking(&slots[i], i);
    else
      result = open_source(&slots[i], stdio_at(options, i).kind, i);
  }
  for (size_t i = 0; i < count; i++)
    if (stdio_at(options, i).kind == EDDY_STDIO_OUTPUT)
      slots[i].source = slots[STDOUT_FILENO].source;
  return result;
}

/* The child gets a copy of our table of descriptors, only to close most of them. Each running child
 * adds to that table, so each start would be slower than the last. If there is a long run at the
 * end of the table that the child need not copy, this returns its first number, and otherwise 0. */
static int first_unneeded(const sys_child *self, const eddy_process_options *options) {
  int first = SYS_STANDARD_DESCRIPTORS;
  if (options->keep_count && options->keep[options->keep_count - 1] >= first)
    first = options->keep[options->keep_count - 1] + 1;
  for (size_t i = 0; i < self->slot_count; i++)
    if (self->slots[i].source >= first)
      first = self->slots[i].source + 1;
  /* Valgrind ends a program whose child shares the table. */
  bool worthwhile = self->kill_switch.ends[0] - first >= WORTH_SKIPPING && !RUNNING_ON_VALGRIND;
  return worthwhile && syscall(SYS_close_range, UINT_MAX, UINT_MAX, 0) == 0 ? first : 0;
}

/* Leaves the low numbers to the next child's pipes, so that first_unneeded() stays low. */
static void move_our_ends_up(sys_child *self) {
  for (size_t i = 0; i < self->slot_count; i++) {
    int *end = &self->slots[i].our_end;
    int moved = *end < 0 ? -1 : fcntl(*end, F_DUPFD_CLOEXEC, self->pidfd);
    if (moved >= 0) {
      close(*end);
      *end = moved;
    }
  }
}

static int create(exec_plan *plan) {
  sys_child *self = plan->child;
  /* A change of user marks the memory that we share as not dumpable. */
  bool was_dumpable =
      (plan->options->set_uid || plan->options->set_gid) && prctl(PR_GET_DUMPABLE) == 1;
  _Alignas(16) char stack[CHILD_STACK_SIZE];
  sigset_t mask = block_all_signals();
  plan->first_unneeded = first_unneeded(self, plan->options);
  int flags = CLONE_VM | CLONE_VFORK | SIGCHLD | (plan->first_unneeded ? CLONE_FILES : 0);
  self->has_pidfd = eddy__linux_has_pidfds();
  if (self->has_pidfd) {
    self->pid = plain_clone(eddy__linux_exec, stack + sizeof stack, flags | CLONE_PIDFD, plan,
                            &self->pidfd);
    /* A sandbox may refuse the flag, and yet allow the probe. */
    self->has_pidfd = self->pid >= 0 || (errno != EPERM && errno != ENOSYS);
  }
  if (!self->has_pidfd)
    self->pid = plain_clone(eddy__linux_exec, stack + sizeof stack, flags, plan);
  int result = self->pid < 0 ? -errno : plan->error;
  if (result == 0 && !self->has_pidfd && (result = eddy__linux_imitate_pidfd(self)) < 0)
    eddy__sys_child_signal(self, SIGKILL);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (was_dumpable)
    prctl(PR_SET_DUMPABLE, 1);

  if (self->pid < 0)
    self->pidfd = -1;
  else if (result < 0)
    eddy__sys_child_reap(self);
  else
    move_our_ends_up(self);
  return result;
}

pid_t eddy__sys_child_spawn(const char *const *argv, const eddy_process_options *options,
                            sys_child **child, const char **failed_step) {
  *failed_step = "start";
  sys_child *self = new_child(options);
  if (!self)
    return -ENOMEM;
  exec_plan plan = {options, argv, options->environment, .child = self,
                    .failed_step = *failed_step};
  if (!plan.environment)
    plan.environment = (const char *const *)environ;

  plan.candidates = list_candidates(options->program ?: argv[0], plan.environment);
  int result = plan.candidates ? open_slots(self, options) : -ENOMEM;
  if (result == 0 && !options->outlive)
    result = kill_switch_open(&self->kill_switch);
  if (result == 0)
    result = create(&plan);

  free((void *)plan.candidates);
  for (size_t i = 0; i < self->slot_count; i++)
    close_if_open(&self->slots[i].child_end);
  if (result == 0) {
    *child = self;
    return self->pid;
  }
  *failed_step = plan.failed_step;
  eddy__sys_child_free(self);
  return result;
}

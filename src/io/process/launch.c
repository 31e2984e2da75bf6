/* The parent's side of creating a child. As with vfork(), the child borrows our memory until exec,
 * so the cost does not grow with our size. posix_spawn() does that too, but cannot change the user,
 * search the child's PATH or tie a tether. */
#include "launch.h"
#include "sys/linux/reopen.h"

#include <eddy/error.h>
#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

enum { STANDARD_DESCRIPTORS = 3, CHILD_STACK_SIZE = 24 << 10, WORTH_SKIPPING = 1024 };

/* glibc's other name for clone(). ThreadSanitizer wraps the usual one as if it were fork(). */
extern int plain_clone(int (*fn)(void *), void *stack, int flags, void *data,
                       ...) __asm__("__clone");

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
  if (stdio.kind != EDDY_STDIO_DEFAULT || index >= STANDARD_DESCRIPTORS)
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
  else if (stdio.kind == EDDY_STDIO_FD || index >= STANDARD_DESCRIPTORS)
    return -EBADF;
  return 0;
}

/* Most programs take EAGAIN for a failure, and lose what they were reading or writing. The flag
 * belongs to the open file, whose other users may need it, so a pipe or terminal is opened anew. A
 * socket cannot be, and changes for them too. eddy's own calls do not depend on the flag, except to
 * accept. */
static void make_blocking(stdio_slot *slot, size_t index) {
  int flags = fcntl(slot->source, F_GETFL), listens = 0;
  if (flags < 0 || !(flags & O_NONBLOCK))
    return;
  bool is_socket = getsockopt(slot->source, SOL_SOCKET, SO_ACCEPTCONN, &listens,
                              &(socklen_t){sizeof listens}) == 0;
  if (!is_socket && (slot->child_end = eddy__linux_reopen(slot->source)) >= 0)
    slot->source = slot->child_end;
  if (is_socket ? !listens : slot->child_end >= 0 || index < STANDARD_DESCRIPTORS)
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

static int open_slots(child *self, const eddy_process_options *options) {
  if (stdio_at(options, STDOUT_FILENO).kind == EDDY_STDIO_OUTPUT)
    return -EINVAL;
  size_t count =
      options->stdio_count > STANDARD_DESCRIPTORS ? options->stdio_count : STANDARD_DESCRIPTORS;
  stdio_slot *slots = self->slots = calloc(count, sizeof *slots);
  if (!slots)
    return -ENOMEM;
  self->slot_count = count;
  for (size_t i = 0; i < count; i++)
    slots[i] = (stdio_slot){-1, -1, -1};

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

static void close_if_open(int *fd) {
  if (*fd >= 0)
    close(*fd);
  *fd = -1;
}

void eddy__child_release(child *self) {
  tether_untie(&self->tether);
  close_if_open(&self->pidfd);
  for (size_t i = 0; i < self->slot_count; i++)
    close_if_open(&self->slots[i].our_end);
  free(self->slots);
}

/* Copying our table of descriptors for the child to close them again makes each start slower than
 * the last. Returns the first of a long run of them that it need not copy, or 0. */
static int first_unneeded(const child *self, const eddy_process_options *options) {
  int first = STANDARD_DESCRIPTORS;
  if (options->keep_count && options->keep[options->keep_count - 1] >= first)
    first = options->keep[options->keep_count - 1] + 1;
  for (size_t i = 0; i < self->slot_count; i++)
    if (self->slots[i].source >= first)
      first = self->slots[i].source + 1;
  /* Valgrind ends a program whose child shares the table. */
  bool worthwhile = self->tether.ends[0] - first >= WORTH_SKIPPING && !RUNNING_ON_VALGRIND;
  return worthwhile && syscall(SYS_close_range, UINT_MAX, UINT_MAX, 0) == 0 ? first : 0;
}

/* Leaves the low numbers to the next child's pipes, so that the run above them stays long. */
static void move_our_ends_up(child *self) {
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
  child *self = plan->child;
  /* A change of user marks the memory that we share as not dumpable. */
  bool was_dumpable =
      (plan->options->set_uid || plan->options->set_gid) && prctl(PR_GET_DUMPABLE) == 1;
  _Alignas(16) char stack[CHILD_STACK_SIZE];
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
  plan->first_unneeded = first_unneeded(self, plan->options);
  int flags = CLONE_VM | CLONE_VFORK | SIGCHLD | (plan->first_unneeded ? CLONE_FILES : 0);
  self->has_pidfd = eddy__has_pidfds();
  if (self->has_pidfd) {
    self->pid =
        plain_clone(eddy__exec, stack + sizeof stack, flags | CLONE_PIDFD, plan, &self->pidfd);
    /* A sandbox may refuse the flag, and yet allow the probe. */
    self->has_pidfd = self->pid >= 0 || (errno != EPERM && errno != ENOSYS);
  }
  if (!self->has_pidfd)
    self->pid = plain_clone(eddy__exec, stack + sizeof stack, flags, plan);
  int result = self->pid < 0 ? -errno : plan->error;
  if (result == 0 && !self->has_pidfd && (result = eddy__child_imitate_pidfd(self)) < 0)
    eddy__child_signal(self, SIGKILL);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  if (was_dumpable)
    prctl(PR_SET_DUMPABLE, 1);

  if (self->pid < 0)
    self->pidfd = -1;
  else if (result < 0)
    eddy__child_reap(self, &(siginfo_t){0});
  else
    move_our_ends_up(self);
  return result;
}

int eddy__launch(const char *const *argv, const eddy_process_options *options, child *started) {
  if (!argv || !argv[0])
    return eddy_fail(-EINVAL, "cannot run an empty list of arguments");
  for (size_t i = 1; i < options->keep_count; i++)
    if (options->keep[i] < options->keep[i - 1])
      return eddy_fail(-EINVAL, "the descriptors to keep must be in ascending order");
  const char *program = options->program ? options->program : argv[0];
  *started = (child){.pidfd = -1, .tether = NO_TETHER};
  exec_plan plan = {options, argv, options->environment, .child = started, .failed_step = "start"};
  if (!plan.environment)
    plan.environment = (const char *const *)environ;

  plan.candidates = list_candidates(program, plan.environment);
  int result = plan.candidates ? open_slots(started, options) : -ENOMEM;
  if (result == 0 && !options->outlive)
    result = tether_make(&started->tether);
  if (result == 0)
    result = create(&plan);

  free((void *)plan.candidates);
  for (size_t i = 0; i < started->slot_count; i++)
    close_if_open(&started->slots[i].child_end);
  if (result == 0)
    return 0;
  eddy__child_release(started);
  return eddy_fail(result, "cannot %s '%s': %s", plan.failed_step, program, strerror(-result));
}

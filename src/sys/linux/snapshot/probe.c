/* Looking at another thread without ending a blocking call of its early.
 *
 * A signal that has a handler makes sleep(), poll() and many others fail with EINTR, even with
 * SA_RESTART, and makes a long write return a short count. Checking first that the thread is not
 * blocked is no cure, since it may enter a call before the signal arrives. So there are two ways:
 *
 * - A running thread is signalled by a timer on its own CPU clock. The kernel lets such a timer
 *   expire only as the thread returns to user space, so the handler runs before the next call can
 *   begin. (That is CONFIG_POSIX_CPU_TIMERS_TASK_WORK. Older kernels let it expire in any clock
 *   tick, so there a tick that falls inside a call can still end that early.)
 * - A blocked thread is not signalled at all. /proc tells its call, stack pointer and program
 *   counter, and the probing thread copies the process itself. */
#include "snapshot.h"
#include "sys/linux/libc.h"
#include "thread_timer.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Its default is to be ignored, and debuggers pass it on in silence. */
#define PROBE_SIGNAL SIGURG

struct sys_probe {
  int call_file, status_file; /* in /proc, or -1 */
  eddy_time cpu_at_last_look;
  void *thread_pointer;
  clockid_t cpu_clock;
  timer_t timer;
};

static sys_interrupt_handler *_Atomic interrupt_handler;

static void on_signal(int signal, siginfo_t *info, void *context) {
  int saved_errno = errno;
  interrupt_handler(&(sys_position){&((ucontext_t *)context)->uc_mcontext, NO_CALL});
  errno = saved_errno;
}

const char *eddy__sys_probe_signal_name(void) { return "SIGURG"; }

static bool signal_is_taken(void) {
  struct sigaction present;
  sigaction(PROBE_SIGNAL, NULL, &present);
  return present.sa_handler != SIG_DFL && present.sa_handler != SIG_IGN &&
         present.sa_sigaction != on_signal;
}

static int open_thread_file(const char *name) {
  char path[64];
  (void)snprintf(path, sizeof path, "/proc/self/task/%d/%s", gettid(), name);
  return (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC));
}

int eddy__sys_probe_open(sys_interrupt_handler *handler, sys_probe **probe) {
  if (signal_is_taken())
    return -EBUSY;
  sys_probe *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (sys_probe){.thread_pointer = eddy__linux_thread_pointer()};
  int result = -pthread_getcpuclockid(pthread_self(), &self->cpu_clock)
                   ?: thread_timer_open(&self->timer, self->cpu_clock, PROBE_SIGNAL);
  if (result < 0) {
    free(self);
    return result;
  }
  /* Opened now, because later they could take numbers that the stalled callback counts on. */
  self->call_file = open_thread_file("syscall");
  self->status_file = open_thread_file("status");
  interrupt_handler = handler;
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  sigaction(PROBE_SIGNAL, &action, NULL);
  *probe = self;
  return 0;
}

/* The handler stays, since other threads may have probes. */
void eddy__sys_probe_close(sys_probe *self) {
  timer_delete(self->timer);
  eddy__sys_close((sys_handle){self->call_file});
  eddy__sys_close((sys_handle){self->status_file});
  free(self);
}

/* The signal would then stay pending, and end the ppoll() or sigsuspend() that next unblocks it. */
static bool blocks_signal(const sys_probe *self) {
  static const char field[] = "\nSigBlk:";
  char status[4096];
  ssize_t size = pread(self->status_file, status, sizeof status - 1, 0);
  status[MAX(size, 0)] = '\0';
  const char *mask = strstr(status, field);
  return mask && (strtoull(mask + strlen(field), NULL, 16) >> (PROBE_SIGNAL - 1) & 1);
}

/* The time is relative. One that had already passed would make the kernel send the signal now. */
void eddy__sys_probe_interrupt(sys_probe *self, bool wanted) {
  thread_timer_set(self->timer, wanted && !blocks_signal(self) ? 1 : 0);
}

static eddy_time cpu_time(const sys_probe *self) {
  struct timespec time = {0};
  clock_gettime(self->cpu_clock, &time);
  return EDDY_SECONDS(time.tv_sec) + time.tv_nsec;
}

typedef struct blocked_call {
  long number;
  uintptr_t stack_pointer, program_counter;
} blocked_call;

/* Returns false if the thread is not blocked in a system call, or /proc does not tell. */
static bool find_call(const sys_probe *self, blocked_call *call) {
  enum { ARGUMENTS = 6 };
  char line[256];
  ssize_t size = pread(self->call_file, line, sizeof line - 1, 0);
  line[MAX(size, 0)] = '\0';
  /* Otherwise it says "running", or -1 for a thread that waits in a page fault. */
  if (line[0] < '0' || line[0] > '9')
    return false;
  char *rest;
  call->number = strtol(line, &rest, 10);
  for (int i = 0; i < ARGUMENTS; i++)
    (void)strtoul(rest, &rest, 16);
  call->stack_pointer = strtoul(rest, &rest, 16);
  call->program_counter = strtoul(rest, &rest, 16);
  /* A thread that waits for a snapshot of its own is only passing through. */
  return !eddy__linux_handler_awaits_copy();
}

sys_snapshot_outcome eddy__sys_probe_snapshot(sys_probe *self, sys_probe_condition condition,
                                              sys_report *report) {
  eddy_time used = cpu_time(self);
  /* A process that has changed its user may not read its own calls. The clock still shows that the
   * thread is blocked, though not where. */
  bool blocked_unseen = self->call_file < 0 && used == self->cpu_at_last_look;
  self->cpu_at_last_look = used;
  if (condition == SYS_ALWAYS || blocked_unseen)
    return eddy__linux_copy_finish(eddy__linux_copy_start(self->thread_pointer, NULL, report),
                                   true);
  blocked_call before, after;
  if (!find_call(self, &before))
    return SYS_SNAPSHOT_NOT_BLOCKED;
  mcontext_t registers = {0};
  STACK_POINTER(&registers) = before.stack_pointer;
  PROGRAM_COUNTER(&registers) = before.program_counter;
  pid_t copy = eddy__linux_copy_start(self->thread_pointer,
                                      &(sys_position){&registers, before.number}, report);
  bool holds = condition == SYS_IF_STILL
                   ? cpu_time(self) == used
                   : find_call(self, &after) && memcmp(&before, &after, sizeof after) == 0;
  sys_snapshot_outcome outcome = eddy__linux_copy_finish(copy, holds);
  return holds ? outcome : SYS_SNAPSHOT_NOT_BLOCKED;
}

#define CALL(name)                                                                                 \
  { SYS_##name, #name "()" }

/* The calls in which programs commonly block. */
static const struct {
  long number;
  const char *name;
} CALLS[] = {
    CALL(read),       CALL(readv),         CALL(pread64),         CALL(write),
    CALL(writev),     CALL(pwrite64),      CALL(openat),          CALL(fsync),
    CALL(fdatasync),  CALL(flock),         CALL(fcntl),           CALL(ioctl),
    CALL(sendfile),   CALL(accept),        CALL(accept4),         CALL(connect),
    CALL(recvfrom),   CALL(recvmsg),       CALL(sendto),          CALL(sendmsg),
    CALL(ppoll),      CALL(pselect6),      CALL(epoll_pwait),     CALL(futex),
    CALL(nanosleep),  CALL(wait4),         CALL(clock_nanosleep), CALL(waitid),
    CALL(semtimedop), CALL(rt_sigsuspend), CALL(rt_sigtimedwait),
#ifdef SYS_poll
    CALL(poll),       CALL(select),        CALL(epoll_wait),      CALL(pause),
    CALL(open),
#endif
};

const char *eddy__sys_blocking_call(const sys_position *position) {
  static char unnamed[40];
  if (position->call == NO_CALL)
    return NULL;
  for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++)
    if (CALLS[i].number == position->call)
      return CALLS[i].name;
  (void)snprintf(unnamed, sizeof unnamed, "system call %ld", position->call);
  return unnamed;
}

/* The dump signal. The kernel gives it to any thread, which passes it on to the one that asked. */
#include "snapshot.h"
#include "thread_timer.h"

#include <stdatomic.h>

static struct {
  _Atomic pid_t thread; /* 0 while it is closed */
  sys_interrupt_handler *handler;
  timer_t timer;
  int signal;
  struct sigaction earlier;
} dump;

static void on_signal(int signal, siginfo_t *info, void *context) {
  int saved_errno = errno;
  pid_t thread = dump.thread;
  if (thread == gettid())
    dump.handler(&(sys_position){&((ucontext_t *)context)->uc_mcontext, NO_CALL});
  else if (thread)
    thread_timer_set(dump.timer, 1);
  errno = saved_errno;
}

int eddy__sys_dump_signal_open(int signal, sys_interrupt_handler *handler) {
  assert(!dump.thread);
  int result = thread_timer_open(&dump.timer, CLOCK_MONOTONIC, signal);
  if (result < 0)
    return result;
  dump.handler = handler;
  dump.signal = signal;
  dump.thread = gettid();
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  if (sigaction(signal, &action, &dump.earlier) == 0)
    return 0;
  dump.thread = 0;
  timer_delete(dump.timer);
  return -EINVAL;
}

void eddy__sys_dump_signal_close(void) {
  dump.thread = 0;
  timer_delete(dump.timer);
  sigaction(dump.signal, &dump.earlier, NULL);
}

void eddy__sys_dump_signal_repeat(eddy_time delay) { thread_timer_set(dump.timer, delay); }

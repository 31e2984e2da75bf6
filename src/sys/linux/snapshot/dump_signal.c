/* The dump signal. The kernel gives it to any one thread, which passes it on to all that have asked
 * for it. It does so by their timers, whose signals can be told from a user's. */
#include "snapshot.h"
#include "sys/linux/signal_mask.h"
#include "sys/macros.h"
#include "thread_timer.h"

#include <eddy/list.h>
#include <stdatomic.h>
#include <stdlib.h>

struct sys_dump_target {
  eddy_link link;
  pid_t thread;
  timer_t timer;
};

/* The signal has our handler exactly while there are targets. */
static struct {
  eddy_link targets;
  sys_interrupt_handler *handler;
  int signal;
  struct sigaction earlier;
} dump = {.targets = {&dump.targets, &dump.targets}};

/* A handler cannot take a mutex, so a spin lock guards all that. It is held only with every signal
 * blocked. Otherwise a handler could wait for the very thread that it has interrupted. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static sigset_t holders_mask;

static void lock(void) {
  sigset_t mask = block_all_signals();
  while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
  holders_mask = mask;
}

static void unlock(void) {
  sigset_t mask = holders_mask;
  atomic_flag_clear_explicit(&busy, memory_order_release);
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static sys_dump_target *target_of(eddy_link *link) {
  return EDDY_CONTAINER(link, sys_dump_target, link);
}

static sys_dump_target *own_target(void) {
  pid_t thread = gettid();
  EDDY_LIST_EACH (link, &dump.targets)
    if (target_of(link)->thread == thread)
      return target_of(link);
  return NULL;
}

static void on_signal(int signal, siginfo_t *info, void *context) {
  int saved_errno = errno;
  lock();
  sys_dump_target *own = own_target();
  bool passed_on = own && info->si_code == SI_TIMER && info->si_value.sival_ptr == &own->timer;
  EDDY_LIST_EACH (link, &dump.targets)
    if (!passed_on && target_of(link) != own)
      thread_timer_set(target_of(link)->timer, 1);
  sys_interrupt_handler *handler = dump.handler;
  unlock();
  if (own)
    handler(&(sys_position){&((ucontext_t *)context)->uc_mcontext, NO_CALL});
  errno = saved_errno;
}

/* fork() must not hold the spin lock. It goes on to take malloc()'s locks, whose holder may be in
 * our handler, waiting for ours. So the child may inherit ours held, and starts afresh. */
static THREAD_LOCAL sigset_t mask_before_fork;

static void prepare_fork(void) { mask_before_fork = block_all_signals(); }

static void finish_fork(void) { pthread_sigmask(SIG_SETMASK, &mask_before_fork, NULL); }

/* The child has neither the threads nor their timers. */
static void forget_after_fork(void) {
  struct sigaction present;
  if (sigaction(dump.signal, NULL, &present) == 0 && present.sa_sigaction == on_signal)
    sigaction(dump.signal, &dump.earlier, NULL);
  eddy_list_init(&dump.targets);
  atomic_flag_clear(&busy);
  finish_fork();
}

static void watch_forks(void) { pthread_atfork(prepare_fork, finish_fork, forget_after_fork); }

static int add_target(sys_dump_target *self, int signal, sys_interrupt_handler *handler) {
  struct sigaction action = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  if (eddy_list_empty(&dump.targets)) {
    dump.signal = signal;
    dump.handler = handler;
    if (sigaction(signal, &action, &dump.earlier) < 0)
      return -EINVAL;
  } else if (signal != dump.signal || own_target()) {
    return -EBUSY;
  }
  eddy_list_push(&dump.targets, &self->link);
  return 0;
}

int eddy__sys_dump_signal_open(int signal, sys_interrupt_handler *handler,
                               sys_dump_target **target) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  sys_dump_target *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  self->thread = gettid();
  int result = thread_timer_open(&self->timer, CLOCK_MONOTONIC, signal);
  if (result == 0) {
    lock();
    result = add_target(self, signal, handler);
    unlock();
    if (result < 0)
      timer_delete(self->timer);
  }
  if (result < 0)
    free(self);
  else
    *target = self;
  return result;
}

void eddy__sys_dump_signal_close(sys_dump_target *self) {
  lock();
  eddy_list_remove(&self->link);
  timer_delete(self->timer);
  if (eddy_list_empty(&dump.targets)) {
    /* Ignoring a signal discards one that is pending, which could otherwise end the process. */
    sigaction(dump.signal, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
    sigaction(dump.signal, &dump.earlier, NULL);
  }
  unlock();
  free(self);
}

sys_dump_place eddy__sys_dump_signal_place(void) {
  sys_dump_place place = {.thread = gettid()};
  lock();
  EDDY_LIST_EACH (link, &dump.targets) {
    place.count++;
    if (target_of(link)->thread == place.thread)
      place.number = place.count;
  }
  unlock();
  return place;
}

void eddy__sys_dump_signal_repeat(eddy_time delay) {
  lock();
  sys_dump_target *own = own_target();
  if (own)
    thread_timer_set(own->timer, delay);
  unlock();
}

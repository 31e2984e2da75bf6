/* A subscription is an eventfd, to which the signal's handler adds 1. A signalfd would need the
 * signal to be blocked in every thread, and most threads are not ours. */
#include "sys/signals.h"
#include "requests.h"
#include "signal_mask.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

struct sys_subscription {
  eddy_link link;
  int signal, counter;
};

/* A signal has our handler exactly while it has subscriptions. */
static struct signal_entry {
  eddy_link subscriptions;
  struct sigaction previous;
} entries[NSIG];

/* A handler cannot take a mutex, so a spin lock guards the entries. It is held only with every
 * signal blocked. Otherwise a handler could wait for the very thread that it has interrupted. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static sigset_t holders_mask;

static void acquire(void) {
  while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static void release(void) { atomic_flag_clear_explicit(&busy, memory_order_release); }

static void lock(void) {
  sigset_t mask = block_all_signals();
  acquire();
  holders_mask = mask;
}

static void unlock(void) {
  sigset_t mask = holders_mask;
  release();
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void handle(int signal) {
  int saved = errno;
  acquire();
  EDDY_LIST_EACH (link, &entries[signal].subscriptions) {
    uint64_t one = 1;
    /* This fails only if the counter is full, and then its waiter wakes anyway. */
    (void)!write(EDDY_CONTAINER(link, sys_subscription, link)->counter, &one, sizeof one);
  }
  release();
  errno = saved;
}

/* The eventfds are shared with the parent, which must not hear this child's signals. */
static void forget_after_fork(void) {
  for (int signal = 1; signal < NSIG; signal++) {
    struct signal_entry *entry = &entries[signal];
    if (!eddy_list_empty(&entry->subscriptions))
      sigaction(signal, &entry->previous, NULL);
    eddy_list_init(&entry->subscriptions);
  }
  unlock();
}

static void initialise(void) {
  for (int signal = 1; signal < NSIG; signal++)
    eddy_list_init(&entries[signal].subscriptions);
  pthread_atfork(lock, unlock, forget_after_fork);
}

static int add_to_entry(sys_subscription *self) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialise);
  struct signal_entry *entry = &entries[self->signal];
  struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);

  lock();
  bool handled = !eddy_list_empty(&entry->subscriptions) ||
                 sigaction(self->signal, &action, &entry->previous) == 0;
  if (handled)
    eddy_list_push(&entry->subscriptions, &self->link);
  unlock();
  return handled ? 0 : -EINVAL;
}

int eddy__sys_signal_subscribe(int signal, sys_subscription **subscription) {
  assert(signal > 0 && signal < NSIG);
  /* After a handler returns from a fault, the same instruction faults again. */
  if (signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL)
    return -EINVAL;
  sys_subscription *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (sys_subscription){.signal = signal, .counter = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  int result = self->counter < 0 ? -errno : add_to_entry(self);
  if (result < 0)
    eddy__sys_subscription_free(self);
  else
    *subscription = self;
  return result;
}

void eddy__sys_signal_unsubscribe(sys_subscription *self) {
  struct signal_entry *entry = &entries[self->signal];
  lock();
  eddy_list_remove(&self->link);
  if (eddy_list_empty(&entry->subscriptions))
    sigaction(self->signal, &entry->previous, NULL);
  unlock();
}

void eddy__sys_subscription_free(sys_subscription *self) {
  if (self->counter >= 0)
    close(self->counter);
  free(self);
}

static int64_t take_count(sys_request *request) {
  eventfd_t count;
  return eventfd_read(request->os.fd, &count) < 0 ? -errno : (int64_t)count;
}

int64_t eddy__sys_signal_wait(sys_backend *backend, sys_request *request,
                              const sys_subscription *subscription) {
  request->os = (sys_request_state){
      .fd = subscription->counter, .events = EDDY_READABLE, .attempt = take_count};
  return eddy__linux_attempt_when_ready(backend, request);
}

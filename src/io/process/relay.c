/* A handler rather than a signalfd, which needs the signal blocked in every thread of the host. */
#include "relay.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

static struct route {
  eddy_link relays;
  struct sigaction previous;
} routes[NSIG];

/* A handler cannot take a mutex. This lock is held only with every signal blocked, so the holder
 * is never the thread that waits. */
static atomic_flag busy = ATOMIC_FLAG_INIT;
static sigset_t holders_mask;

static void acquire(void) {
  while (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
    nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static void release(void) { atomic_flag_clear_explicit(&busy, memory_order_release); }

static void lock(void) {
  sigset_t all, mask;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &mask);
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
  EDDY_LIST_EACH (link, &routes[signal].relays) {
    uint64_t one = 1;
    /* Only a full counter refuses, and that is readable already. */
    (void)!write(EDDY_CONTAINER(link, relay, link)->fd, &one, sizeof one);
  }
  release();
  errno = saved;
}

/* The eventfds are shared with the parent, which must not hear this child's signals. */
static void forget_after_fork(void) {
  for (int signal = 1; signal < NSIG; signal++) {
    struct route *route = &routes[signal];
    if (!eddy_list_empty(&route->relays))
      sigaction(signal, &route->previous, NULL);
    eddy_list_init(&route->relays);
  }
  unlock();
}

static void initialise(void) {
  for (int signal = 1; signal < NSIG; signal++)
    eddy_list_init(&routes[signal].relays);
  pthread_atfork(lock, unlock, forget_after_fork);
}

int eddy__relay_add(relay *relay) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, initialise);
  struct route *route = &routes[relay->signal];
  struct sigaction action = {.sa_handler = handle, .sa_flags = SA_RESTART | SA_ONSTACK};
  sigfillset(&action.sa_mask);

  lock();
  bool handled =
      !eddy_list_empty(&route->relays) || sigaction(relay->signal, &action, &route->previous) == 0;
  if (handled)
    eddy_list_push(&route->relays, &relay->link);
  unlock();
  return handled ? 0 : -EINVAL;
}

void eddy__relay_remove(relay *relay) {
  struct route *route = &routes[relay->signal];
  lock();
  eddy_list_remove(&relay->link);
  if (eddy_list_empty(&route->relays))
    sigaction(relay->signal, &route->previous, NULL);
  unlock();
}

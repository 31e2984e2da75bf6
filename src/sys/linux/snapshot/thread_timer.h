/* A timer that sends a signal to one thread. Any thread or signal handler may set it. */
#ifndef EDDY_SYS_LINUX_SNAPSHOT_THREAD_TIMER_H
#define EDDY_SYS_LINUX_SNAPSHOT_THREAD_TIMER_H

#include <errno.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

/* Older glibc has no public name for this field. */
#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

/* Makes one for the calling thread. Its signals carry `timer` as their value. */
static inline int thread_timer_open(timer_t *timer, clockid_t clock, int signal) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal};
  event.sigev_value.sival_ptr = timer;
  event.sigev_notify_thread_id = gettid();
  return timer_create(clock, &event, timer) < 0 ? -errno : 0;
}

/* A delay of 0 turns it off. */
static inline void thread_timer_set(timer_t timer, long nanoseconds) {
  timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = nanoseconds}, NULL);
}

#endif

/* The host's descriptor is an epoll set of three: the backend's descriptor for completions, a
 * timerfd for the alarm, and the eventfd that wakes the backend. */
#include "sys/notifier.h"
#include "backend.h"
#include "timespec.h"
#include "waker.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

struct sys_notifier {
  sys_handle set, timer;
  int wake_fd;
  eddy_time alarm; /* what the timerfd is set for */
  waker *waker;
};

static bool include(const sys_notifier *self, int fd) {
  return epoll_ctl(self->set.os, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

int eddy__sys_notifier_open(sys_backend *backend, sys_notifier **opened) {
  sys_notifier *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (sys_notifier){.set.os = epoll_create1(EPOLL_CLOEXEC),
                         .timer.os = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                         .wake_fd = backend->wake_fd,
                         .alarm = EDDY_FOREVER};
  if (self->set.os < 0 || self->timer.os < 0 || !include(self, self->timer.os) ||
      !include(self, self->wake_fd) || !include(self, backend->type->descriptor(backend))) {
    int status = -errno;
    eddy__sys_notifier_close(self);
    return status;
  }
  *opened = self;
  return 0;
}

void eddy__sys_notifier_close(sys_notifier *self) {
  if (!self)
    return;
  eddy__waker_free(self->waker);
  eddy__sys_close(self->set);
  eddy__sys_close(self->timer);
  free(self);
}

sys_handle eddy__sys_notifier_handle(const sys_notifier *self) { return self->set; }

/* Setting the timerfd also makes it quiet again. */
void eddy__sys_notifier_set_alarm(sys_notifier *self, eddy_time deadline) {
  if (deadline == self->alarm)
    return;
  self->alarm = deadline;
  struct itimerspec setting = {0};
  if (deadline != EDDY_FOREVER)
    setting.it_value = timespec_of(deadline);
  timerfd_settime(self->timer.os, TFD_TIMER_ABSTIME, &setting, NULL);
}

void eddy__sys_notifier_reset(sys_notifier *self) { eventfd_read(self->wake_fd, &(eventfd_t){0}); }

int eddy__sys_notifier_set_waker(sys_notifier *self, void (*wake)(void *data), void *data) {
  eddy__waker_free(self->waker);
  self->waker = NULL;
  return wake ? eddy__waker_new(self->set.os, wake, data, &self->waker) : 0;
}

void eddy__sys_notifier_arm_waker(sys_notifier *self, bool armed) {
  if (self->waker)
    eddy__waker_arm(self->waker, armed);
}

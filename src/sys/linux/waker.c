/* The kernel keeps the only state that the two threads share: a one-shot entry in an epoll set. */
#include "waker.h"
#include "sys/threads.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct waker {
  void (*wake)(void *data);
  void *data;
  int set_fd, watched_fd, stop_fd;
  sys_thread thread;
};

static void watch(void *data) {
  const waker *self = data;
  for (;;) {
    struct epoll_event event;
    if (epoll_wait(self->set_fd, &event, 1, -1) < 1)
      continue; /* the process was stopped and continued */
    if (event.data.fd == self->stop_fd)
      return;
    self->wake(self->data);
  }
}

static int control(const waker *self, int operation, int fd, bool armed) {
  struct epoll_event event = {.events = EPOLLONESHOT | (armed ? EPOLLIN : 0), .data.fd = fd};
  return epoll_ctl(self->set_fd, operation, fd, &event);
}

void eddy__waker_arm(waker *self, bool armed) {
  control(self, EPOLL_CTL_MOD, self->watched_fd, armed);
}

static void destroy(waker *self) {
  if (self->set_fd >= 0)
    close(self->set_fd);
  if (self->stop_fd >= 0)
    close(self->stop_fd);
  free(self);
}

int eddy__waker_new(int fd, void (*wake)(void *data), void *data, waker **created) {
  waker *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (waker){.wake = wake,
                  .data = data,
                  .set_fd = epoll_create1(EPOLL_CLOEXEC),
                  .watched_fd = fd,
                  .stop_fd = eventfd(0, EFD_CLOEXEC)};
  bool failed = self->set_fd < 0 || self->stop_fd < 0 ||
                control(self, EPOLL_CTL_ADD, self->stop_fd, true) < 0 ||
                control(self, EPOLL_CTL_ADD, fd, false) < 0;
  int status = failed ? -errno : eddy__sys_thread_start(&self->thread, "eddy-waker", watch, self);
  if (status < 0) {
    destroy(self);
    return status;
  }
  *created = self;
  return 0;
}

void eddy__waker_free(waker *self) {
  if (!self)
    return;
  eventfd_write(self->stop_fd, 1);
  eddy__sys_thread_join(self->thread);
  destroy(self);
}

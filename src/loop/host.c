/* The host's descriptor is an epoll set of three: the backend's descriptor for I/O, a timerfd for
 * the next timer, and the inbox's eventfd for all else. Between runs the loop counts as asleep, so
 * other threads write that eventfd as they always do, and so does work that the host adds. */
#include "host.h"
#include "backend/backend.h"
#include "waker.h"

#include <eddy/embed.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

typedef struct host {
  eddy_observer observer; /* listed only between runs */
  int fd, timer_fd;
  eddy_time alarm; /* what the timerfd is set for */
  waker *waker;
} host;

/* Setting the timerfd also makes it quiet again. */
static void set_alarm(host *self, eddy_time deadline) {
  if (deadline == self->alarm)
    return;
  self->alarm = deadline;
  struct itimerspec setting = {0};
  if (deadline != EDDY_FOREVER)
    setting.it_value = (struct timespec){deadline / EDDY_SECONDS(1), deadline % EDDY_SECONDS(1)};
  timerfd_settime(self->timer_fd, TFD_TIMER_ABSTIME, &setting, NULL);
}

void eddy__host_review(eddy_loop *loop) {
  if (!atomic_load(&loop->inbox.sleeping))
    return; /* already woken */
  if (eddy__can_go_on(loop))
    inbox_wake(&loop->inbox);
  else if (!loop->options.virtual_time)
    set_alarm(loop->host, eddy__wheel_next(&loop->timers));
}

static void on_scheduled(eddy_observer *observer, const eddy_job *job, eddy_phase phase) {
  eddy__host_review(eddy__loop);
}

void eddy__host_run_begins(eddy_loop *loop) {
  host *self = loop->host;
  if (self->waker)
    eddy__waker_arm(self->waker, false);
  loop->host_waits = false;
  eddy_list_remove(&self->observer.link);
  atomic_store(&loop->inbox.sleeping, false);
}

void eddy__host_run_ended(eddy_loop *loop) {
  host *self = loop->host;
  loop->host_waits = true;
  eddy_observe(&self->observer);
  eventfd_read(loop->inbox.wake_fd, &(eventfd_t){0});
  atomic_store(&loop->inbox.sleeping, true);
  eddy__host_review(loop);
  if (self->waker)
    eddy__waker_arm(self->waker, true);
}

void eddy__host_close(eddy_loop *loop) {
  host *self = loop->host;
  if (!self)
    return;
  eddy__waker_free(self->waker);
  eddy_list_remove(&self->observer.link);
  if (self->fd >= 0)
    close(self->fd);
  if (self->timer_fd >= 0)
    close(self->timer_fd);
  free(self);
  loop->host = NULL;
  loop->host_waits = false;
}

static bool include(const host *self, int fd) {
  return epoll_ctl(self->fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) == 0;
}

static int open_host(eddy_loop *loop) {
  host *self = loop->host = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (host){.observer.scheduled = on_scheduled,
                 .fd = epoll_create1(EPOLL_CLOEXEC),
                 .timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                 .alarm = EDDY_FOREVER};
  eddy_list_init(&self->observer.link);
  if (self->fd < 0 || self->timer_fd < 0 || !include(self, self->timer_fd) ||
      !include(self, loop->inbox.wake_fd) ||
      !include(self, loop->backend->type->descriptor(loop->backend))) {
    int status = eddy_wrap(-errno, "cannot make the loop's descriptor");
    eddy__host_close(loop);
    return status;
  }
  if (!loop->running) {
    eddy_io_submit();
    eddy__host_run_ended(loop);
  }
  return 0;
}

int eddy_loop_descriptor(eddy_loop *loop) {
  int status = eddy_loop_check(loop);
  if (status == 0 && !loop->host)
    status = open_host(loop);
  return status < 0 ? status : loop->host->fd;
}

int eddy_loop_set_waker(eddy_loop *loop, eddy_waker *wake, void *data) {
  int fd = eddy_loop_descriptor(loop);
  if (fd < 0)
    return fd;
  host *self = loop->host;
  eddy__waker_free(self->waker);
  self->waker = NULL;
  int status = wake ? eddy__waker_new(fd, wake, data, &self->waker) : 0;
  if (self->waker && !loop->running)
    eddy__waker_arm(self->waker, true);
  return status;
}

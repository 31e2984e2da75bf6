/* A loop inside a host, which waits on the loop's descriptor between runs.
 *
 * That descriptor is a notifier (sys/notifier.h). I/O signals it by itself, and its alarm is kept
 * at the next timer. For all else the loop counts as asleep between runs: other threads wake it as
 * they always do, and an observer wakes it when the host schedules work. */
#include "host.h"
#include "sys/notifier.h"

#include <eddy/embed.h>
#include <stdlib.h>

typedef struct host {
  eddy_observer observer; /* listed only between runs */
  sys_notifier *notifier;
} host;

void eddy__host_review(eddy_loop *loop) {
  if (!atomic_load(&loop->inbox.sleeping))
    return; /* already woken */
  if (eddy__has_work_now(loop))
    inbox_wake(&loop->inbox);
  else if (!loop->options.virtual_time)
    eddy__sys_notifier_set_alarm(loop->host->notifier, eddy__wheel_next(&loop->timers));
}

static void on_scheduled(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  eddy__host_review(eddy__loop);
}

static void set_host_waits(eddy_loop *loop, bool waits) {
  loop->host_waits = waits;
  eddy__sys_backend_submit_at_once(loop->backend, waits);
}

void eddy__host_run_begins(eddy_loop *loop) {
  host *self = loop->host;
  eddy__sys_notifier_arm_waker(self->notifier, false);
  set_host_waits(loop, false);
  eddy_list_remove(&self->observer.link);
  atomic_store(&loop->inbox.sleeping, false);
}

void eddy__host_run_ended(eddy_loop *loop) {
  host *self = loop->host;
  set_host_waits(loop, true);
  eddy_observe(&self->observer);
  eddy__sys_notifier_reset(self->notifier);
  atomic_store(&loop->inbox.sleeping, true);
  eddy__host_review(loop);
  eddy__sys_notifier_arm_waker(self->notifier, true);
}

void eddy__host_close(eddy_loop *loop) {
  host *self = loop->host;
  if (!self)
    return;
  eddy__sys_notifier_close(self->notifier);
  eddy_list_remove(&self->observer.link);
  free(self);
  loop->host = NULL;
  set_host_waits(loop, false);
}

static int open_host(eddy_loop *loop) {
  host *self = loop->host = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (host){.observer.scheduled = on_scheduled};
  eddy_list_init(&self->observer.link);
  int status = eddy__sys_notifier_open(loop->backend, &self->notifier);
  if (status < 0) {
    eddy__host_close(loop);
    return eddy_wrap(status, "cannot make the loop's descriptor");
  }
  if (!loop->running) {
    eddy_io_submit();
    eddy__host_run_ended(loop);
  }
  return 0;
}

int eddy_loop_descriptor(eddy_loop *loop) {
  int status = eddy__loop_check(loop);
  if (status == 0 && !loop->host)
    status = open_host(loop);
  return status < 0 ? status : sys_descriptor_of(eddy__sys_notifier_handle(loop->host->notifier));
}

int eddy_loop_set_waker(eddy_loop *loop, eddy_waker *wake, void *data) {
  int status = eddy_loop_descriptor(loop);
  if (status < 0)
    return status;
  status = eddy__sys_notifier_set_waker(loop->host->notifier, wake, data);
  if (!loop->running)
    eddy__sys_notifier_arm_waker(loop->host->notifier, true);
  return eddy_wrap(status, "cannot start the waker's thread");
}

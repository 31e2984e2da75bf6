/* KEPT_IDLE idle connections are kept, or more while the total is within the last seconds' peak of
 * busy ones. So waves of requests reuse their connections, but a crawl over many origins does not
 * use up the descriptors. */
#include "idle.h"

#include <sys/param.h>

enum { KEPT_IDLE = 256, IDLE_SWEEPS = 12 };
#define SWEEP_PERIOD EDDY_SECONDS(5)

static connection *oldest_idle(const idle_list *self) {
  return EDDY_CONTAINER(self->members.next, connection, idle_link);
}

static void close_surplus(idle_list *self) {
  while (self->count > KEPT_IDLE && self->connections > MAX(self->peak, self->previous_peak))
    eddy__connection_close(oldest_idle(self), false);
}

static int sweep(eddy_runnable *sweeper);

static void sweep_later(idle_list *self) {
  static const eddy_runnable_type type = {.name = "idle connections", .run = sweep};
  if (!self->sweeper.context)
    eddy_runnable_schedule_background(&self->sweeper, &type, SWEEP_PERIOD);
}

static int sweep(eddy_runnable *sweeper) {
  idle_list *self = EDDY_CONTAINER(sweeper, idle_list, sweeper);
  self->sweeps++;
  self->previous_peak = self->peak;
  self->peak = self->connections - self->count;
  close_surplus(self);
  while (self->count > 0 && self->sweeps - oldest_idle(self)->idle_since >= IDLE_SWEEPS)
    eddy__connection_close(oldest_idle(self), false);
  eddy_runnable_close(sweeper);
  if (self->count > 0 || self->previous_peak > 0)
    sweep_later(self);
  return 0;
}

static void set_idle(idle_list *self, connection *member, bool idle) {
  if (idle != eddy_list_empty(&member->idle_link))
    return;
  if (idle) {
    eddy_list_push(&self->members, &member->idle_link);
    member->idle_since = self->sweeps;
    self->count++;
    sweep_later(self);
  } else {
    eddy_list_remove(&member->idle_link);
    self->count--;
  }
}

void eddy__idle_add(idle_list *self) {
  if (self->connections++ == 0)
    eddy_list_init(&self->members);
}

void eddy__idle_update(idle_list *self, connection *member) {
  set_idle(self, member, member->load == 0);
  self->peak = MAX(self->peak, self->connections - self->count);
  close_surplus(self);
}

void eddy__idle_remove(idle_list *self, connection *member) {
  set_idle(self, member, false);
  self->connections--;
}

void eddy__idle_finish(idle_list *self) {
  assert(self->connections == 0);
  if (self->sweeper.context)
    eddy_runnable_close(&self->sweeper);
}

/* Finding a peer that has gone without a word. */
#include "socket.h"

#include <sys/param.h>

/* While the inbox is full nothing is read, so the end of the input cannot be seen. But writing to a
 * peer that has closed brings a reset, and then the next write fails. */
#define PROBE_INTERVAL EDDY_SECONDS(1)

void eddy__websocket_schedule_beat(eddy_websocket *self) {
  assert(self->stage == SOCKET_OPEN);
  eddy_time due = self->next_beat;
  if (inbox_is_full(self))
    due = MIN(due, eddy_deadline(PROBE_INTERVAL));
  if (due != EDDY_FOREVER)
    eddy_runnable_schedule_at(&self->timer, due);
}

static bool shows_life(eddy_websocket *self) {
  size_t unsent = eddy_stream_unsent(self->stream);
  int64_t taken = (int64_t)self->written - (int64_t)unsent;
  /* A slow reader may take long to reach a ping, but it makes room in the kernel's full buffer. */
  bool reads = self->was_flushing && taken > self->taken;
  bool unheard_by_our_fault = inbox_is_full(self) && !self->flushing;
  bool alive = self->heard || reads || unheard_by_our_fault;
  self->heard = false;
  self->was_flushing = self->flushing;
  self->taken = taken;
  return alive;
}

void eddy__websocket_beat(eddy_websocket *self) {
  if (eddy_now() < self->next_beat) {
    /* A pong that nobody asked for gets no answer. A flush that waits would fail by itself. */
    if (inbox_is_full(self) && !self->flushing)
      eddy__websocket_write(self, FRAME_PONG, "", 0);
  } else {
    self->next_beat = eddy_deadline(self->ping_interval);
    bool was_pinged = self->pinged;
    self->pinged = !shows_life(self);
    if (self->pinged && was_pinged)
      eddy__websocket_lose(self, eddy_fail(-ETIMEDOUT, "the peer of a WebSocket answers no ping"));
    else if (self->pinged)
      eddy__websocket_write(self, FRAME_PING, "", 0);
  }
  if (self->stage == SOCKET_OPEN)
    eddy__websocket_schedule_beat(self);
}

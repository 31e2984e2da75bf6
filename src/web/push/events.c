/* An event stream, and the relay that feeds one from a broadcast.
 *
 * An event may take several writes, each of which may wait. Nothing must come between them, so the
 * stream has a `stage`:
 *
 *     READY --a send begins--> SENDING --it ends--------------------> READY
 *                              SENDING --it fails after some bytes--> TORN
 *
 * Heartbeats and other sends happen only while it is READY.
 *
 * When the server stops, the handler is cancelled, and the stream then ends in the ordinary way.
 * That is put off during a send, which it would tear. It is also put off during a relay, which is
 * told to finish instead: a program that broadcasts a goodbye and then stops expects it to arrive.
 *
 * The heartbeat and the watch for the stop run in the background, so that they neither keep the
 * request open nor end with a scope inside the handler. The request's end cancels them. The watch
 * calls back even so, and whichever of the two comes last frees the stream. */
#include "../http/private.h"
#include "broadcast.h"
#include "encoder.h"
#include "messages.h"

#include <assert.h>
#include <eddy/lowlevel/context.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/sync.h>
#include <eddy/timer.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_HEARTBEAT EDDY_SECONDS(15)

typedef struct event_stream {
  eddy_http_request *request; /* NULL once it has ended */
  enum { READY, SENDING, TORN } stage;
  eddy_id heartbeat;
  eddy_id stop_watch;  /* until it has called back */
  struct relay *relay; /* or NULL */
  bool stopping;
} event_stream;

/* A relay's subscriber only lists the messages, and its task writes them at the client's pace. So
 * clients that are behind share one backlog, and the server's time limits apply to them. */
typedef struct relay {
  eddy_http_request *request;
  eddy_id subscription;
  eddy_event *news; /* set when the task has something to do */
  message_backlog waiting;
  bool ended; /* no more will come */
  int failure;
} relay;

static void end_if_stopping(event_stream *self) {
  if (self->stopping && self->stage != SENDING && !self->relay)
    eddy__http_end_early(self->request);
}

static int on_stop(int error, eddy_value unused, void *data) {
  event_stream *self = data;
  self->stop_watch = 0;
  if (!self->request) {
    free(self);
    return 0;
  }
  self->stopping = true;
  if (self->relay) {
    if (eddy__broadcast_finish(self->relay->subscription) < 0)
      self->relay->failure = -ENOMEM;
    eddy_event_set(self->relay->news);
  }
  end_if_stopping(self);
  return 0;
}

static void on_request_end(void *data) {
  event_stream *self = data;
  assert(self->stage != SENDING && !self->relay);
  self->request = NULL;
  if (self->heartbeat > 0)
    eddy_cancel(self->heartbeat);
  if (self->stop_watch > 0)
    eddy_cancel(self->stop_watch);
  else
    free(self);
}

/* A failure needs no answer here: a client that has gone cancels the handler by itself. */
static int send_heartbeat(void *data) {
  static const char comment[] = ":\n\n";
  const event_stream *self = data;
  if (self->stage == READY && eddy__http_unsent(self->request) == 0)
    eddy__http_write_now(self->request, comment, strlen(comment));
  return 0;
}

static int start_watches(event_stream *self, eddy_time heartbeat) {
  EDDY_TRY(self->stop_watch = eddy_http_wait_for_stop_cb(self->request, on_stop, self));
  if (heartbeat != EDDY_FOREVER)
    EDDY_TRY(self->heartbeat = eddy_interval(heartbeat, send_heartbeat, self));
  return 0;
}

static int open_stream(eddy_http_request *request, eddy_time heartbeat, event_stream **opened) {
  event_stream *self = *opened = calloc(1, sizeof *self);
  if (!self)
    return -ENOMEM;
  self->request = request;
  eddy_context *handlers = eddy_context_enter(eddy_context_background());
  int status = start_watches(self, heartbeat);
  eddy_context_enter(handlers);
  return status;
}

/* "no-transform" keeps proxies from compressing, for which they would gather events first. */
static int send_head(eddy_http_request *request) {
  static const char lines[] = "Cache-Control: no-cache, no-transform\r\nX-Accel-Buffering: no\r\n";
  EDDY_TRY(eddy__http_add_lines(request, (eddy_bytes){lines, strlen(lines)}, false));
  if (!eddy__http_has_type(request))
    EDDY_TRY(eddy_http_add_header(request, "Content-Type", "text/event-stream"));
  return eddy_http_begin(request, 200, EDDY_HTTP_UNKNOWN_LENGTH);
}

int(eddy_events_begin)(eddy_http_request *request, const eddy_events_options *options) {
  request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  eddy_time heartbeat = options && options->heartbeat ? options->heartbeat : DEFAULT_HEARTBEAT;
  if (heartbeat < 0)
    return eddy_fail(-EINVAL, "the time between heartbeats is negative");
  EDDY_TRY(send_head(request));
  if (strcmp(eddy_http_method(request), "HEAD") == 0) {
    eddy__http_end_early(request);
    return -ECANCELED;
  }
  EDDY_TRY(eddy_http_cancel_on_disconnect(request));
  event_stream *self;
  int status = open_stream(request, heartbeat, &self);
  if (status == 0)
    notes->events = eddy_pointer(self, on_request_end);
  else if (self)
    on_request_end(self);
  return status;
}

static int begin_sending(event_stream *self, event_encoder *encoder) {
  if (self->stage == SENDING)
    return eddy_fail(-EBUSY, "another event is being sent");
  if (self->stage == TORN)
    return eddy_fail(-ECONNABORTED, "a part of an earlier event was not sent");
  self->stage = SENDING;
  encoder_init(encoder, self->request);
  return 0;
}

static int end_sending(event_stream *self, event_encoder *encoder) {
  assert(self->stage == SENDING);
  int status = eddy__encoder_flush(encoder);
  self->stage = status < 0 && encoder->wrote ? TORN : READY;
  end_if_stopping(self);
  return status;
}

int(eddy_events_send)(eddy_http_request *request, const eddy_server_event *event) {
  const request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  event_stream *self = notes->events.pointer;
  if (!self)
    return eddy_fail(-EINVAL, "no event stream has begun");
  EDDY_TRY(eddy__check_event(event));
  event_encoder encoder;
  EDDY_TRY(begin_sending(self, &encoder));
  eddy__encode_event(&encoder, event);
  return end_sending(self, &encoder);
}

typedef struct {
  eddy_http_request *request;
  eddy_server_event event;
} send_call;

static int64_t send_steps(void *arguments, eddy_value *unused) {
  const send_call *call = arguments;
  return eddy_events_send(call->request, &call->event);
}

eddy_id(eddy_events_send_cb)(eddy_http_request *request, const eddy_server_event *event,
                             eddy_callback *callback, void *data) {
  send_call call = {request, *event};
  return eddy_task_submit("server-sent event", send_steps, &call, sizeof call, callback, data);
}

static int take_messages(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  relay *self = data;
  if (count > 0 && self->waiting.cost > backlog) {
    eddy__http_abandon(self->request);
    return -ENOBUFS;
  }
  self->failure = eddy__backlog_add(&self->waiting, messages, count);
  self->ended = count == 0 || self->failure < 0;
  eddy_event_set(self->news);
  return self->failure;
}

static int send_waiting(relay *self, event_stream *stream) {
  event_encoder encoder;
  EDDY_TRY(begin_sending(stream, &encoder));
  while (self->waiting.count > 0 && encoder.status == 0) {
    eddy__encode_message(&encoder, eddy__backlog_first(&self->waiting));
    eddy__backlog_remove_first(&self->waiting);
  }
  return end_sending(stream, &encoder);
}

static int send_until_ended(relay *self, event_stream *stream) {
  while (self->waiting.count > 0 || !(self->ended || stream->stopping)) {
    if (self->waiting.count > 0) {
      EDDY_TRY(send_waiting(self, stream));
    } else {
      eddy_event_reset(self->news);
      EDDY_TRY(eddy_event_wait(self->news));
    }
  }
  return self->failure;
}

static int run_relay(relay *self, const request_notes *notes) {
  if (!notes->events.pointer)
    EDDY_TRY(eddy_events_begin(self->request, NULL));
  event_stream *stream = notes->events.pointer;
  if (stream->relay)
    return eddy_fail(-EBUSY, "the event stream has a relay already");
  stream->relay = self;
  if (stream->stopping)
    eddy_cancel(self->subscription);
  int status = send_until_ended(self, stream);
  stream->relay = NULL;
  end_if_stopping(stream);
  return status;
}

int eddy_events_relay(eddy_http_request *request, void *broadcast) {
  const request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  relay self = {.request = request};
  EDDY_TRY(eddy_event_new(&self.news));
  self.subscription = eddy_broadcast_subscribe(broadcast, take_messages, &self);
  int status = self.subscription < 0 ? (int)self.subscription : run_relay(&self, notes);
  eddy_cancel(self.subscription);
  eddy__backlog_clear(&self.waiting);
  eddy_event_free(self.news);
  return status;
}

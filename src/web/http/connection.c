/* A connection, while no protocol is at work on it. It then has no task, and so no stack: only a
 * wait for input with a callback, and a timer.
 *
 *     accepted --> idle --input--> a task that shakes hands, for TLS --> idle
 *                       --input--> a task that serves HTTP/1.1 (http1.c) --> idle, or closed
 *                       --HTTP/2's preface--> a session (../http2), to the end
 *                       --deadline, end of input or failure--> closed
 *
 * The first deadline is `head_timeout` after accepting, and stays until the first head is whole.
 * Later ones are `idle_timeout` after each response. Whoever is at work on the connection closes
 * it: the timer and the server's stop only cut a wait short. */
#include "server.h"

#include <eddy/lowlevel/memory.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* No method of HTTP/1.1 starts like this. Over TLS the preface comes too, so it alone decides. */
static const char HTTP2_START[3] = {'P', 'R', 'I'};

static int ignore_outcome(int error, eddy_value unused, void *data) { return 0; }

void eddy__http_connection_close(connection *self, bool reset) {
  assert(!self->idle_wait && !self->handshake && !self->http2);
  eddy_http_server *server = self->server;
  if (self->stream) {
    eddy_stream_lend(self->stream, NULL);
    eddy_context *caller = eddy_context_enter(self->timer.context);
    if (reset)
      eddy_stream_reset(self->stream);
    else
      eddy_close_cb(self->stream, ignore_outcome, NULL);
    eddy_context_enter(caller);
  }
  if (self->handles)
    eddy_resource_retire(eddy_pointer(self->handles, free));
  eddy_list_remove(&self->link);
  server->connection_count--;
  eddy_event_set(server->vacancy);
  eddy_runnable_close(&self->timer);
  eddy_dealloc(self, sizeof *self);
}

/* Closes a connection that has no request. Only a failure of our own is worth reporting. */
static void give_up(connection *self, int status) {
  if (status == -ENOMEM || status == -ENOBUFS)
    eddy_raise(eddy_error_take(status));
  eddy__http_connection_close(self, false);
}

int eddy__http_start_task(connection *self, const char *name, eddy_fn *fn, void *data) {
  eddy_task_options options = {name, self->server->options.stack_size, .eager = true};
  return eddy_task_start(self->server->scope, fn, data, &options, NULL);
}

void eddy__http_connection_set_deadline(connection *self, eddy_time deadline) {
  self->deadline = deadline;
  if (deadline == EDDY_FOREVER)
    eddy_runnable_unschedule(&self->timer);
  else
    eddy_runnable_schedule_at(&self->timer, deadline);
}

static int take_input(int error, eddy_value count, void *data);

static void await_input(connection *self) {
  eddy_context *caller = eddy_context_enter(self->timer.context);
  eddy_id id = eddy_peek_cb(self->stream, self->used ? 1 : sizeof HTTP2_START, take_input, self);
  eddy_context_enter(caller);
  if (id < 0) {
    give_up(self, (int)id);
    return;
  }
  self->idle_wait = id;
  eddy__http_connection_set_deadline(self, self->deadline);
}

void eddy__http_connection_rest(connection *self) {
  self->deadline = eddy_deadline(self->server->options.idle_timeout);
  await_input(self);
}

static int accept_tls(connection *self) {
  EDDY_SCOPE(scope, .name = "TLS handshake", .deadline = self->deadline);
  eddy_stream *plain = self->stream;
  self->stream = NULL;
  self->handshake = scope;
  int status = eddy_tls_accept(plain, self->server->options.tls, &self->stream);
  self->handshake = NULL;
  return status;
}

static int shake_hands(void *data) {
  connection *self = data;
  self->needs_handshake = false;
  int status = accept_tls(self);
  if (status == 0) {
    await_input(self);
    return 0;
  }
  /* Other failures, such as that of the `choose` option, are the server's own. */
  if (status != -EPROTO && status != -EKEYREJECTED && status != -ECONNRESET && status != -EPIPE &&
      status != -ETIMEDOUT && status != -ECANCELED)
    eddy_raise(eddy_error_take(status));
  eddy__http_connection_close(self, false);
  return 0;
}

static int start_protocol(connection *self, eddy_bytes input) {
  if (self->needs_handshake)
    return eddy__http_start_task(self, "HTTP connection", shake_hands, self);
  if (!self->used && !self->server->options.http1_only && input.size >= sizeof HTTP2_START &&
      memcmp(input.data, HTTP2_START, sizeof HTTP2_START) == 0)
    return eddy__http2_open(self);
  return eddy__http_start_task(self, "HTTP connection", eddy__http1_serve, self);
}

static int take_input(int error, eddy_value count, void *data) {
  connection *self = data;
  self->idle_wait = 0;
  eddy_runnable_unschedule(&self->timer);
  /* Even after the deadline, the start of a request gets an answer. */
  eddy_bytes input = eddy_stream_unread(self->stream);
  int status = input.size > 0 ? start_protocol(self, input) : error ?: -ECONNRESET;
  if (status < 0)
    give_up(self, status);
  return 0;
}

static int time_out(eddy_runnable *timer) {
  connection *self = EDDY_CONTAINER(timer, connection, timer);
  if (self->http2)
    eddy__http2_time_out(self->http2);
  else
    eddy_cancel(self->idle_wait);
  return 0;
}

void eddy__http_connection_stop(connection *self) {
  /* Clients send a request again if a connection that they reuse closes, but not if a new one does.
   */
  eddy_time deadline = MIN(self->deadline, eddy_deadline(self->used ? 0 : LAST_REQUEST_GRACE));
  if (self->http2) {
    eddy__http2_stop(self->http2);
  } else if (self->handshake) {
    self->deadline = deadline;
    eddy_scope_set_deadline(self->handshake, deadline);
  } else if (self->idle_wait) {
    eddy__http_connection_set_deadline(self, deadline);
  }
}

int eddy__http_connection_open(eddy_http_server *server, eddy_stream *stream) {
  static const eddy_runnable_type timer_type = {"HTTP connection", time_out, .passive = true};
  connection *self = eddy_alloc(sizeof *self);
  if (!self) {
    eddy_stream_reset(stream);
    return -ENOMEM;
  }
  *self = (connection){.server = server,
                       .stream = stream,
                       .deadline = eddy_deadline(server->options.head_timeout),
                       .needs_handshake = server->options.tls != NULL};
  eddy_runnable_open(&self->timer, &timer_type, eddy_context_current());
  self->timer.coarse = true;
  eddy_stream_set_close_timeout(stream, server->options.transfer_timeout);
  eddy_list_push(&server->connections, &self->link);
  server->connection_count++;
  if (server->stopping) /* the client had connected before that */
    self->deadline = MIN(self->deadline, eddy_deadline(LAST_REQUEST_GRACE));
  await_input(self);
  return 0;
}

/* A connection, while no protocol is at work on it. It then has no task, and so no stack: only a
 * runnable that its input or its deadline wakes.
 *
 *     accepted --> idle --input--> a task that shakes hands, for TLS --> idle
 *                       --input--> a task that serves HTTP/1.1 (http1.c) --> idle, or closed
 *                       --HTTP/2's preface--> a session (../http2), to the end
 *                       --deadline, end of input or failure--> closed
 *
 * The first deadline is `head_timeout` after accepting, and stays until the first head is whole.
 * Later ones are `idle_timeout` after each response. Whoever is at work on the connection closes
 * it: the deadline and the server's stop only cut a wait short. */
#include "server.h"

#include <eddy/lowlevel/memory.h>
#include <string.h>
#include <sys/param.h>

/* No method of HTTP/1.1 starts like this. Over TLS the preface comes too, so it alone decides. */
static const char HTTP2_START[3] = {'P', 'R', 'I'};

/* A connection counts until its last output has gone, or clients that read nothing could keep any
 * number of them open. */
static int make_room(int error, eddy_value unused, void *data) {
  eddy_http_server *server = data;
  server->connection_count--;
  eddy_event_set(server->vacancy);
  return 0;
}

void eddy__http_connection_close(connection *self, bool reset) {
  assert(!self->idle && !self->handshake && !self->http2);
  eddy_http_server *server = self->server;
  bool closing = false;
  if (self->stream) {
    eddy_stream_lend(self->stream, NULL);
    eddy_context *caller = eddy_context_enter(self->waker.context);
    if (reset)
      eddy_stream_reset(self->stream);
    else
      closing = eddy_close_cb(self->stream, make_room, server) >= 0;
    eddy_context_enter(caller);
  }
  eddy_list_remove(&self->link);
  if (!closing)
    make_room(0, (eddy_value){0}, server);
  eddy_runnable_close(&self->waker);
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
    eddy_runnable_unschedule(&self->waker);
  else
    eddy_runnable_schedule_at(&self->waker, deadline);
}

static ssize_t peek(connection *self, eddy_runnable *waker) {
  return eddy_try_peek(self->stream, self->used ? 1 : sizeof HTTP2_START, waker);
}

static void await_input(connection *self) {
  self->idle = true;
  if (!self->waker.context->cancelled && peek(self, &self->waker) == -EAGAIN)
    eddy__http_connection_set_deadline(self, self->deadline);
  else
    eddy_runnable_schedule(&self->waker, EDDY_PHASE_PENDING);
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

static int wake(eddy_runnable *waker) {
  connection *self = EDDY_CONTAINER(waker, connection, waker);
  if (self->http2) {
    eddy__http2_time_out(self->http2);
    return 0;
  }
  assert(self->idle);
  self->idle = false;
  ssize_t result = peek(self, NULL);
  /* Even after the deadline, the start of a request gets an answer. */
  eddy_bytes input = eddy_stream_unread(self->stream);
  int status = input.size > 0 ? start_protocol(self, input) : (int)result ?: -ECONNRESET;
  if (status < 0)
    give_up(self, status);
  return 0;
}

static void cancel(eddy_runnable *waker) {
  if (EDDY_CONTAINER(waker, connection, waker)->idle)
    eddy_runnable_schedule(waker, EDDY_PHASE_PENDING);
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
  } else if (self->idle) {
    self->deadline = deadline;
    await_input(self);
  }
}

int eddy__http_connection_open(eddy_http_server *server, eddy_stream *stream) {
  static const eddy_runnable_type type = {"HTTP connection", wake, cancel, .passive = false};
  connection *self = eddy_alloc(sizeof *self);
  if (!self) {
    eddy_stream_reset(stream);
    return -ENOMEM;
  }
  *self = (connection){.server = server,
                       .stream = stream,
                       .deadline = eddy_deadline(server->options.head_timeout),
                       .needs_handshake = server->options.tls != NULL};
  eddy_runnable_open(&self->waker, &type, eddy_context_current());
  self->waker.coarse = true;
  eddy_stream_set_close_timeout(stream, server->options.transfer_timeout);
  eddy_list_push(&server->connections, &self->link);
  server->connection_count++;
  if (server->stopping) /* the client had connected before that */
    self->deadline = MIN(self->deadline, eddy_deadline(LAST_REQUEST_GRACE));
  await_input(self);
  return 0;
}

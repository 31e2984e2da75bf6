/* HTTP/1.1 on a connection that has input: a task serves its requests one after another, and ends
 * once none is left. That is all that pipelining needs: the stream buffers later requests, and
 * gathers the responses into one send.
 *
 * The task's place in serve_requests() is the state. Each wait for the client has a time limit:
 *
 *     head        reading the request line and headers    head_timeout
 *     handler     it reads the body, and responds         transfer_timeout, for each wait
 *     finishing   ending the response, skipping the body  transfer_timeout
 *
 * The next request is read only once the response is SENT. Any failure ends the connection. */
#include "http1.h"

#include <sys/param.h>

enum { MOST_SPARE_BUFFERS = 128 };

/* Parses what has arrived. A part of the body is at most `limit` bytes, and stays in place until
 * the next call. Returns 1 at an event, or 0 if more must arrive first. */
static int parse_unread(http1 *self, size_t limit, eddy_http_event *event) {
  eddy_http_parser *parser = self->buffers->parser;
  for (;;) {
    eddy_bytes unread = eddy_stream_unread(self->stream);
    ssize_t used = eddy_http_parse(parser, unread.data, MIN(unread.size, limit), event);
    if (used < 0 && used != -ENOMEM && !self->exchange.error_status)
      self->exchange.error_status = eddy_http_parser_fault(parser).status;
    if (used < 0)
      return (int)used;
    eddy_stream_consume(self->stream, used);
    if (event->kind != EDDY_HTTP_MORE || (size_t)used == unread.size)
      return event->kind != EDDY_HTTP_MORE;
  }
}

static int take_input(exchange *exchange, size_t limit, eddy_bytes *part) {
  eddy_http_event event;
  int status = parse_unread(http1_of(exchange), limit, &event);
  if (status > 0) {
    exchange->received = event.kind == EDDY_HTTP_END;
    *part = event.body;
  }
  return status;
}

/* Returns 1, or 0 if the input has ended between requests. */
static int await_input(exchange *exchange) {
  http1 *self = http1_of(exchange);
  if (self->watch)
    eddy_cancel(self->watch); /* a stream has one reader */
  ssize_t result = eddy_peek(self->stream, 1, NULL);
  if (result == 0)
    result = eddy_http_parse_end(self->buffers->parser, &(eddy_http_event){0});
  return result > 0 ? 1 : eddy__http_note_client_error(exchange, (int)result);
}

static bool has_input(const exchange *exchange) {
  return eddy_stream_unread(http1_of(exchange)->stream).size > 0;
}

static size_t unsent(const exchange *exchange) {
  return eddy_stream_unsent(http1_of(exchange)->stream);
}

static int watch(exchange *exchange);

static int end_watch(int error, eddy_value unread, void *data) {
  http1 *self = data;
  self->watch = 0;
  if (eddy_cancelled())
    return 0;
  if (error != -ECANCELED && (error < 0 || unread.number < EDDY_STREAM_BUFFER)) {
    eddy__http_abandon_exchange(&self->exchange);
    return 0;
  }
  return watch(&self->exchange);
}

static int start_watch(void *data) {
  http1 *self = data;
  eddy_id id = eddy_peek_cb(self->stream, EDDY_STREAM_BUFFER, end_watch, self);
  if (id < 0)
    return id == -ECANCELED ? 0 : (int)id;
  self->watch = id;
  return eddy_unref(id);
}

/* Waits for a whole buffer of input, which ends early only if the input does. Behind more input
 * than that, the end stays unseen until the handler has read on. */
static int watch(exchange *exchange) {
  http1 *self = http1_of(exchange);
  if (self->watch || exchange->reading || !exchange->handler_scope ||
      exchange->stage == RESPONSE_UPGRADED ||
      eddy_stream_unread(self->stream).size >= EDDY_STREAM_BUFFER)
    return 0;
  return eddy_scope_call(exchange->handler_scope, start_watch, self);
}

const http_protocol eddy__http1 = {
    .take_input = take_input,
    .await_input = await_input,
    .has_input = has_input,
    .send_continue = eddy__http1_send_continue,
    .respond = eddy__http1_respond,
    .begin = eddy__http1_begin,
    .write = eddy__http1_write,
    .end = eddy__http1_end,
    .unsent = unsent,
    .watch = watch,
};

/* Returns 1, or 0 if the client has closed after nothing but blank lines. */
static int read_head(http1 *self) {
  exchange *exchange = &self->exchange;
  const connection *connection = exchange->connection;
  exchange->begun = true;
  int status = parse_unread(self, SIZE_MAX, &(eddy_http_event){0});
  if (status != 0)
    return status;
  /* The first head's time has been running since the client connected. */
  eddy__http_set_deadline(exchange, &exchange->read_deadline,
                          connection->used ? eddy_deadline(options_of(exchange)->head_timeout)
                                           : connection->deadline);
  while ((status = await_input(exchange)) > 0 &&
         (status = parse_unread(self, SIZE_MAX, &(eddy_http_event){0})) == 0)
    ;
  if (status > 0)
    eddy__http_set_deadline(exchange, &exchange->read_deadline, EDDY_FOREVER);
  return status;
}

static int serve_request(http1 *self) {
  exchange *exchange = &self->exchange;
  eddy_http_parser *parser = self->buffers->parser;
  const eddy_http_message *message = eddy_http_parser_message(parser);
  /* What follows a declined CONNECT was meant for the tunnel. */
  exchange->last =
      !message->keep_alive || (message->upgrade && !strcmp(message->method, "CONNECT"));
  exchange->received = message->length == 0;
  if (exchange->received)
    EDDY_TRY(eddy_http_parse(parser, NULL, 0, &(eddy_http_event){0}));
  EDDY_TRY(eddy__http_handle(exchange, message));
  eddy__http_tell_observer(exchange, true);
  return eddy__http_skip_body(exchange);
}

/* Returns 1 if the connection is idle again, and 0 if it is done. */
static int serve_requests(exchange *exchange) {
  http1 *self = http1_of(exchange);
  connection *connection = exchange->connection;
  eddy_scope *scope = exchange->scope;
  do {
    int status = read_head(self);
    if (status <= 0)
      return status;
    EDDY_TRY(serve_request(self));
    if (exchange->last || is_stopping(exchange))
      return 0;
    connection->used = true;
    eddy__http_clear(exchange);
    text_clear(exchange->fields);
    exchange_init(exchange, &eddy__http1, connection, exchange->fields);
    exchange->scope = scope;
  } while (has_input(exchange));
  return 1;
}

static void free_buffers(http1_buffers *buffers) {
  eddy_http_parser_free(buffers->parser);
  text_free(&buffers->fields);
  text_free(&buffers->framing);
  free(buffers);
}

static http1_buffers *take_buffers(eddy_http_server *server) {
  http1_buffers *buffers = server->spare_buffers;
  if (buffers) {
    server->spare_buffers = buffers->next_spare;
    server->spare_count--;
    return buffers;
  }
  eddy_http_parser_options options = {.max_head_size = server->options.max_head_size};
  buffers = calloc(1, sizeof *buffers);
  if (buffers && eddy_http_parser_new(&options, &buffers->parser) == 0)
    return buffers;
  free(buffers);
  return NULL;
}

static void give_back_buffers(eddy_http_server *server, http1_buffers *buffers) {
  if (server->spare_count == MOST_SPARE_BUFFERS) {
    free_buffers(buffers);
    return;
  }
  buffers->next_spare = server->spare_buffers;
  server->spare_buffers = buffers;
  server->spare_count++;
}

void eddy__http1_free_spare_buffers(eddy_http_server *server) {
  while (server->spare_buffers)
    free_buffers(take_buffers(server));
}

/* A response that is cut short must not look whole. The client can tell from a length or from
 * chunks. Where only the end of the connection marks the end, it takes a reset. */
static bool needs_reset(const http1 *self) {
  const exchange *exchange = &self->exchange;
  return exchange->broken || exchange->stage == RESPONSE_UPGRADED ||
         (exchange->stage == RESPONSE_STREAMING && self->framing == BODY_UNTIL_CLOSE);
}

int eddy__http1_serve(void *data) {
  connection *connection = data;
  http1_buffers *buffers = take_buffers(connection->server);
  if (!buffers) {
    eddy__http_connection_close(connection, true);
    return -ENOMEM;
  }
  http1 self;
  exchange_init(&self.exchange, &eddy__http1, connection, &buffers->fields);
  self.stream = connection->stream;
  self.buffers = buffers;
  self.framing = BODY_COUNTED;
  self.watch = 0;
  int status = eddy__http_within_limits(&self.exchange, serve_requests);
  if (status > 0 && !is_stopping(&self.exchange)) {
    give_back_buffers(connection->server, buffers);
    eddy__http_connection_rest(connection);
    return 0;
  }
  self.exchange.last = true;
  bool cut_short = status < 0 && !eddy__http_fail(&self.exchange, status);
  if (status < 0)
    eddy__http_tell_observer(&self.exchange, !cut_short);
  bool reset = cut_short && needs_reset(&self);
  eddy__http_clear(&self.exchange);
  free_buffers(buffers);
  eddy__http_connection_close(connection, reset);
  return 0;
}

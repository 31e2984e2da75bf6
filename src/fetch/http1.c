/* HTTP/1.1 on a connection: one exchange at a time, with no pipelining.
 *
 * An exchange has two halves, which run side by side, since a server may answer before it has the
 * whole request:
 *
 *     sending     the head, then the body while the output has room --> all is with the kernel
 *     receiving   any 1xx heads, the final head, then the body      --> `answered`
 *
 * It ends once both are over, or once the answer shows that the rest of the request is not wanted.
 * The connection is kept only if both halves ended cleanly and nothing followed the answer: any
 * other byte might be taken for the next request's.
 *
 * Input is parsed as it comes, so a small response frees its connection even if nobody reads it.
 * While the transfer holds a buffer's worth that is unread, the connection is paused. */
#include "connection.h"

#include <string.h>

typedef struct {
  connection base;
  eddy_http_parser *parser;
  transfer *request;
  bool reused; /* it has finished an exchange before this one */
  bool heard;  /* a byte of this answer has come */
} http1;

static int open_http1(connection *base) {
  static const eddy_http_parser_options options = {.responses = true,
                                                   .max_head_size = MAX_HEAD_SIZE};
  base->capacity = 1;
  return eddy_http_parser_new(&options, &((http1 *)base)->parser);
}

static void free_http1(connection *base) { eddy_http_parser_free(((http1 *)base)->parser); }

static transfer *let_go(http1 *self) {
  transfer *request = self->request;
  request->connection = NULL;
  self->request = NULL;
  return request;
}

static void fail(http1 *self, int status) {
  transfer *request = let_go(self);
  eddy__connection_close(&self->base, true);
  eddy__transfer_end(request, status);
}

static void abandon(connection *base, transfer *request) {
  let_go((http1 *)base);
  eddy__connection_close(base, true);
}

static bool has_sent_all(const http1 *self) {
  return self->request->upload.done && !self->base.output_ended &&
         eddy_stream_unsent(self->base.stream) == 0;
}

static void finish(http1 *self, bool keep) {
  connection *base = &self->base;
  bool sent = has_sent_all(self);
  transfer *request = let_go(self);
  if (keep && sent && !eddy__request_says(&request->request, "Connection", "close")) {
    self->reused = true;
    base->load = 0;
    eddy__pool_update(base);
  } else {
    eddy__connection_close(base, !sent);
  }
  eddy__transfer_end(request, 0);
}

static bool may_keep(const http1 *self) {
  const eddy_http_message *message = eddy_http_parser_message(self->parser);
  return message->keep_alive && !message->upgrade;
}

/* Once the answer is whole: finishes, unless the server may still want the request's end. */
static void finish_when_sent(http1 *self) {
  transfer *request = self->request;
  if (has_sent_all(self) || self->base.output_ended || !eddy__transfer_was_accepted(request)) {
    finish(self, may_keep(self));
    return;
  }
  int status = request->upload.done ? eddy__connection_flush(&self->base) : 0;
  if (status < 0)
    fail(self, status);
}

/* Gathers small pieces of text into few writes. Its first failure sticks. */
typedef struct {
  connection *to;
  int status;
  size_t size;
  char text[512];
} printer;

static int flush_printer(printer *self) {
  self->status = self->status ?: eddy__connection_write(self->to, self->text, self->size);
  self->size = 0;
  return self->status;
}

static inline void print(printer *self, const char *text) {
  size_t size = strlen(text);
  if (size <= sizeof self->text - self->size) {
    memcpy(self->text + self->size, text, size); /* NOLINT(bugprone-not-null-terminated-result) */
    self->size += size;
  } else {
    self->status = flush_printer(self) ?: eddy__connection_write(self->to, text, size);
  }
}

static void print_fields(printer *self, const eddy_http_field *fields, size_t count) {
  for (size_t i = 0; i < count; i++) {
    print(self, fields[i].name);
    print(self, *fields[i].value ? ": " : ":");
    print(self, fields[i].value);
    print(self, "\r\n");
  }
}

static int send_head(connection *base, const fetch_request *request) {
  added_headers added;
  EDDY_TRY(eddy__added_headers_init(&added, request, base->forwarder));
  printer out;
  out.to = base;
  out.status = 0;
  out.size = 0;
  print(&out, request->method);
  print(&out, base->forwarder ? " http://" : " ");
  if (base->forwarder)
    print(&out, request->url->authority);
  print(&out, request->url->target);
  print(&out, " HTTP/1.1\r\n");
  if (!eddy__request_header(request, "Host"))
    print_fields(&out, &(eddy_http_field){"Host", request->url->authority}, 1);
  print_fields(&out, added.items, added.count);
  print_fields(&out, request->headers, request->header_count);
  if (request->length == EDDY_HTTP_UNKNOWN_LENGTH)
    print(&out, "Transfer-Encoding: chunked\r\n");
  print(&out, "\r\n");
  eddy__added_headers_free(&added);
  return flush_printer(&out);
}

static int send_chunk(connection *base, eddy_bytes piece) {
  char line[24];
  EDDY_TRY(eddy__connection_write(base, line, snprintf(line, sizeof line, "%zx\r\n", piece.size)));
  EDDY_TRY(eddy__connection_write(base, piece.data, piece.size));
  return eddy__connection_write(base, "\r\n", 2);
}

/* Sends as much of the body as is ready and has room. */
static int send_body(connection *base, transfer *request) {
  while (!request->upload.done) {
    int status = eddy__connection_has_room(base);
    if (status <= 0)
      return status;
    eddy_bytes piece;
    status = eddy__upload_take(request, EDDY_TRANSPORT_BATCH, &piece);
    if (status < 0)
      return status == -EAGAIN ? 0 : status;
    bool chunked = request->request.length == EDDY_HTTP_UNKNOWN_LENGTH;
    if (piece.size > 0)
      EDDY_TRY(chunked ? send_chunk(base, piece)
                       : eddy__connection_write(base, piece.data, piece.size));
    if (chunked && request->upload.done)
      EDDY_TRY(send_chunk(base, (eddy_bytes){"", 0}));
  }
  return 0;
}

static void send_more(connection *base, transfer *request) {
  http1 *self = (http1 *)base;
  int status = send_body(base, request);
  if (status < 0)
    fail(self, status);
  else if (request->answered)
    finish_when_sent(self);
}

static void flushed(connection *base) {
  transfer *request = ((http1 *)base)->request;
  if (request) {
    eddy__transfer_progress(request);
    send_more(base, request);
  }
}

static void start(connection *base, transfer *request) {
  http1 *self = (http1 *)base;
  assert(!self->request && !base->paused);
  self->request = request;
  self->heard = false;
  base->load = 1;
  eddy__pool_update(base);
  eddy_http_parser_set_method(self->parser, request->request.method);
  int status = send_head(base, &request->request);
  if (status < 0)
    fail(self, status);
  else
    send_more(base, request);
}

static int take_head(http1 *self, const eddy_http_message *message) {
  if (message->status >= 200 || message->upgrade)
    return eddy__transfer_take_head(self->request, message->status, message->reason,
                                    message->headers);
  return eddy__transfer_take_interim(self->request, message->status);
}

/* Parses `input` up to its end, or that of the answer, and advances it. */
static int parse(http1 *self, eddy_bytes *input) {
  transfer *request = self->request;
  const eddy_http_message *message = eddy_http_parser_message(self->parser);
  eddy_http_event event;
  do {
    ssize_t used = eddy_http_parse(self->parser, input->data, input->size, &event);
    EDDY_TRY(used);
    *input = (eddy_bytes){input->data + used, input->size - used};
    if (!request->head)
      EDDY_TRY(eddy__transfer_count_headers(request, used));
    if (event.kind == EDDY_HTTP_HEAD)
      EDDY_TRY(take_head(self, message));
    else if (event.kind == EDDY_HTTP_BODY)
      EDDY_TRY(eddy__transfer_take_body(request, event.body));
    request->answered = event.kind == EDDY_HTTP_END && request->head;
  } while (event.kind != EDDY_HTTP_MORE && !request->answered);
  return 0;
}

static void hand_over(http1 *self) {
  transfer *request = let_go(self);
  request->upgraded = eddy__connection_take_stream(&self->base);
  eddy__transfer_end(request, 0);
}

/* Many servers close without TLS's closing message. curl and Node take that for the end of a body
 * that has no length, and so must we. A length or chunks still show a body that is cut short. */
static bool has_hung_up_tls(const connection *base) {
  eddy_error *failure = eddy_error_swap(NULL);
  eddy_tls_session session;
  bool hung_up = eddy_tls_describe(base->stream, &session) == 0 && session.hung_up;
  eddy_error_release(eddy_error_swap(failure));
  return hung_up;
}

static void lose(connection *base, int status) {
  http1 *self = (http1 *)base;
  bool hung_up = status == 0 || status == -ECONNRESET || status == -EPIPE;
  eddy_http_event event;
  if (!self->request) {
    eddy__connection_close(base, false);
  } else if (self->request->answered && hung_up) {
    finish(self, false);
  } else if (!self->heard && hung_up && self->reused) {
    transfer *request = let_go(self);
    eddy__connection_close(base, true);
    eddy__transfer_retry(request, LOST_WITH_OLD_CONNECTION);
  } else if (status < 0 && !(hung_up && has_hung_up_tls(base))) {
    fail(self, eddy_wrap(status, "fetch: the connection failed"));
  } else if (!self->request->head) {
    fail(self, eddy_fail(-ECONNRESET, "fetch: the connection closed before any answer"));
  } else if (eddy_http_parse_end(self->parser, &event) < 0) {
    fail(self, eddy_fail(-ECONNRESET, "fetch: the response's body is cut short"));
  } else {
    finish(self, false);
  }
}

static void receive(connection *base, eddy_bytes input) {
  http1 *self = (http1 *)base;
  transfer *request = self->request;
  /* Nothing was asked, so this is a farewell such as a 408, or a fault. */
  if (!request || request->answered) {
    lose(base, 0);
    return;
  }
  self->heard = true;
  eddy__transfer_progress(request);
  eddy_bytes rest = input;
  int status = parse(self, &rest);
  eddy_stream_consume(base->stream, input.size - rest.size);
  if (status < 0)
    fail(self, status);
  else if (!request->answered)
    base->paused = eddy__buffer_size(&request->received) >= EDDY_STREAM_BUFFER;
  else if (request->head->status == 101 && request->request.upgrades)
    hand_over(self);
  else if (rest.size > 0)
    finish(self, false);
  else
    finish_when_sent(self);
}

static void resume(connection *base, transfer *request, size_t size) {
  if (base->paused && eddy__buffer_size(&request->received) < EDDY_STREAM_BUFFER) {
    base->paused = false;
    eddy__connection_listen(base);
  }
}

const connection_type eddy__http1 = {
    .size = sizeof(http1),
    .open = open_http1,
    .start = start,
    .send = send_more,
    .resume = resume,
    .abandon = abandon,
    .receive = receive,
    .flushed = flushed,
    .lose = lose,
    .free = free_http1,
};

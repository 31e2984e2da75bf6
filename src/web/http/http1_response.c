/* Framing a response in HTTP/1.1, and what only that can do: upgrades, and files without a copy. */
#include "http1.h"

#include <eddy/lowlevel/send_file.h>
#include <sys/param.h>

#define LITERAL(string) ((eddy_bytes){string, sizeof(string) - 1})

/* Up to this size, copying a body behind its head costs less than a write of two pieces. */
enum { SMALL_BODY = 1024 };

enum { FILE_SLICE = 4 * EDDY_STREAM_BUFFER };

static text *start_head(http1 *self) {
  const exchange *exchange = &self->exchange;
  text *head = &self->buffers->framing;
  text_clear(head);
  text_print(head, "HTTP/1.1 ");
  text_print_number(head, exchange->status, 10);
  text_print(head, " ");
  text_print(head, eddy_http_reason(exchange->status));
  text_print(head, "\r\n");
  if (!exchange->has_date) {
    text_print(head, "Date: ");
    text_append(head, eddy__http_date(exchange->connection->server), HTTP_DATE_SIZE - 1);
    text_print(head, "\r\n");
  }
  if (exchange->fields->size > 0)
    text_append(head, exchange->fields->data, exchange->fields->size);
  return head;
}

static int end_head(http1 *self) {
  text_print(&self->buffers->framing, "\r\n");
  return self->buffers->framing.failed || self->exchange.fields->failed ? -ENOMEM : 0;
}

static body_framing describe_body(const exchange *exchange, text *head) {
  if (needs_default_type(exchange))
    text_print(head, "Content-Type: " DEFAULT_CONTENT_TYPE "\r\n");
  if (exchange->length >= 0) {
    text_print(head, "Content-Length: ");
    text_print_number(head, exchange->length, 10);
    text_print(head, "\r\n");
    return BODY_COUNTED;
  }
  if (exchange->message->minor_version == 0)
    return BODY_UNTIL_CLOSE;
  text_print(head, "Transfer-Encoding: chunked\r\n");
  return BODY_CHUNKED;
}

/* Puts the head in the `framing` buffer, and settles how the body is framed. */
static int compose_head(http1 *self) {
  exchange *exchange = &self->exchange;
  assert(exchange->message || exchange->last);
  text *head = start_head(self);
  body_framing framing =
      status_has_body(exchange->status) ? describe_body(exchange, head) : BODY_COUNTED;
  self->framing = exchange->bodiless ? BODY_COUNTED : framing;
  exchange->last |= self->framing == BODY_UNTIL_CLOSE || is_stopping(exchange);
  if (exchange->last)
    text_print(head, "Connection: close\r\n");
  else if (exchange->message->minor_version == 0)
    text_print(head, "Connection: keep-alive\r\n");
  return end_head(self);
}

static eddy_bytes framing_of(const http1 *self) {
  return (eddy_bytes){self->buffers->framing.data, self->buffers->framing.size};
}

static void begin_waiting(exchange *exchange) {
  eddy__http_limit_wait(exchange, &exchange->write_deadline,
                        options_of(exchange)->transfer_timeout);
}

static void end_waiting(exchange *exchange) {
  eddy__http_set_deadline(exchange, &exchange->write_deadline, EDDY_FOREVER);
}

static int write_in_time(http1 *self, const eddy_bytes pieces[3]) {
  exchange *exchange = &self->exchange;
  size_t size = pieces[0].size + pieces[1].size + pieces[2].size;
  bool may_wait = eddy_stream_unsent(self->stream) + size > EDDY_STREAM_BUFFER;
  if (may_wait)
    begin_waiting(exchange);
  int status = size == pieces[0].size ? eddy_write(self->stream, pieces[0].data, size)
                                      : eddy_writev(self->stream, pieces, 3);
  if (may_wait)
    end_waiting(exchange);
  exchange->broken |= status < 0 && may_wait && size > EDDY_STREAM_BUFFER;
  return eddy__http_note_client_error(exchange, status);
}

static int send_now(http1 *self, eddy_bytes bytes) {
  if (bytes.size == 0)
    return 0;
  return eddy__http_note_client_error(&self->exchange,
                                      eddy_write_now(self->stream, bytes.data, bytes.size));
}

/* If it waits, it sends the body in slices, each with a time limit of its own. */
static int send_framed(http1 *self, eddy_bytes before, eddy_bytes body, eddy_bytes after,
                       bool wait) {
  if (!wait) {
    int status = send_now(self, before) ?: send_now(self, body) ?: send_now(self, after);
    self->exchange.broken |= status < 0;
    return status;
  }
  for (size_t done = 0;; done += EDDY_STREAM_BUFFER) {
    bool first = done == 0, final = body.size <= EDDY_STREAM_BUFFER;
    eddy_bytes pieces[] = {{before.data, first ? before.size : 0},
                           {body.data, MIN(body.size, EDDY_STREAM_BUFFER)},
                           {after.data, final ? after.size : 0}};
    int status = write_in_time(self, pieces);
    self->exchange.broken |= status < 0 && !first;
    self->exchange.written += status < 0 ? done : 0;
    if (status < 0 || final)
      return status;
    body.data += EDDY_STREAM_BUFFER;
    body.size -= EDDY_STREAM_BUFFER;
  }
}

int eddy__http1_send_continue(exchange *exchange) {
  return send_now(http1_of(exchange), LITERAL("HTTP/1.1 100 Continue\r\n\r\n"));
}

int eddy__http1_respond(exchange *exchange, eddy_bytes body, bool wait) {
  http1 *self = http1_of(exchange);
  text *head = &self->buffers->framing;
  EDDY_TRY(compose_head(self));
  if (body.size > 0 && body.size <= SMALL_BODY) {
    text_append(head, body.data, body.size);
    body.size = 0;
  }
  return head->failed ? -ENOMEM : send_framed(self, framing_of(self), body, LITERAL(""), wait);
}

int eddy__http1_begin(exchange *exchange) {
  http1 *self = http1_of(exchange);
  return compose_head(self) ?: send_now(self, framing_of(self));
}

int eddy__http1_write(exchange *exchange, eddy_bytes bytes, bool wait) {
  http1 *self = http1_of(exchange);
  assert(bytes.size > 0); /* an empty chunk would end the body */
  if (self->framing != BODY_CHUNKED)
    return send_framed(self, LITERAL(""), bytes, LITERAL(""), wait);
  text *size_line = &self->buffers->framing; /* the head has made it large enough */
  text_clear(size_line);
  text_print_number(size_line, bytes.size, 16);
  text_print(size_line, "\r\n");
  return send_framed(self, framing_of(self), bytes, LITERAL("\r\n"), wait);
}

int eddy__http1_end(exchange *exchange) {
  http1 *self = http1_of(exchange);
  if (self->framing == BODY_CHUNKED) {
    eddy_bytes trailers = {exchange->fields->data, exchange->fields->size};
    return send_framed(self, LITERAL("0\r\n"), trailers, LITERAL("\r\n"), true);
  }
  /* Heads are sent without waiting, and must not pile up for a client that reads none. */
  if (eddy_stream_unsent(self->stream) <= EDDY_STREAM_BUFFER)
    return 0;
  begin_waiting(exchange);
  int status = eddy_flush(self->stream);
  end_waiting(exchange);
  return eddy__http_note_client_error(exchange, status);
}

static int send_slice(http1 *self, eddy_file *file, int64_t offset, size_t size) {
  exchange *exchange = &self->exchange;
  begin_waiting(exchange);
  exchange->writing = true;
  ssize_t sent = eddy_send_file(self->stream, file, offset, size);
  exchange->writing = false;
  end_waiting(exchange);
  if (sent == -ENOTSUP)
    return -ENOTSUP;
  exchange->written += MAX(sent, 0);
  exchange->broken |= sent != (ssize_t)size;
  if (sent < 0)
    return sent == -EIO ? -EIO : eddy__http_note_client_error(exchange, (int)sent);
  return exchange->broken ? eddy_fail(-ENODATA, "a file shrank while it was being sent") : 0;
}

int eddy__http_send_file(eddy_http_request *request, eddy_file *file, int64_t offset,
                         int64_t size) {
  exchange *exchange = request->exchange;
  EDDY_TRY(eddy__http_check_write(exchange, size));
  if (exchange->bodiless)
    return 0;
  if (exchange->protocol != &eddy__http1 || exchange->length < 0)
    return -ENOTSUP;
  for (int64_t done = 0; done < size; done += FILE_SLICE) {
    int status = send_slice(http1_of(exchange), file, offset + done, MIN(size - done, FILE_SLICE));
    EDDY_TRY(status == -ENOTSUP && done > 0 ? -EIO : status);
  }
  return 0;
}

int eddy_http_upgrade(eddy_http_request *request, const char *protocol, eddy_stream **stream) {
  EDDY_TRY(check_handle(request));
  exchange *exchange = request->exchange;
  bool tunnel = strcmp(exchange->message->method, "CONNECT") == 0;
  if (exchange->stage != RESPONSE_UNSENT)
    return already_begun();
  if (!exchange->message->upgrade || !exchange->received)
    return eddy_fail(-EINVAL, "the request asks for no upgrade, or its body is unread");
  if (!tunnel)
    EDDY_TRY(eddy_http_check_field("Upgrade", protocol));
  assert(exchange->protocol == &eddy__http1);
  http1 *self = http1_of(exchange);
  exchange->status = tunnel ? 200 : 101;
  text *head = start_head(self);
  if (!tunnel) {
    eddy__http_print_field(head, "Connection", "Upgrade");
    eddy__http_print_field(head, "Upgrade", protocol);
  }
  EDDY_TRY(end_head(self));
  EDDY_TRY(send_now(self, framing_of(self)));
  exchange->stage = RESPONSE_UPGRADED;
  exchange->last = true;
  if (self->watch)
    eddy_cancel(self->watch);
  eddy_stream_lend(self->stream, "eddy_http_upgrade()");
  *stream = self->stream;
  return 0;
}

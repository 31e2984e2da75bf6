/* The HTTP parser. The input is parsed as requests, or as responses if it starts like one. */
#include "fuzz.h"

#include <eddy/http_codec.h>

/* The messages that have ended, written out again. */
typedef struct {
  eddy_http_parser *parser;
  buffer messages, body;
  bool in_message, failed;
} transcript;

static void write_fields(buffer *out, eddy_http_fields fields) {
  for (const eddy_http_field *field = fields.items; fields.count--; field++) {
    CHECK(eddy_http_check_field(field->name, field->value) == 0);
    size_t size = strlen(field->value);
    CHECK(!size || (!strchr(" \t", field->value[0]) && !strchr(" \t", field->value[size - 1])));
    append_format(out, "%s:%s\r\n", field->name, field->value);
  }
  append(out, "\r\n", 2);
}

/* Whoever reads the headers for themselves finds the body where we did. */
static void check_request(const eddy_http_message *message) {
  const char *length = eddy_http_find(message->headers, "Content-Length");
  const char *coding = eddy_http_find(message->headers, "Transfer-Encoding");
  CHECK(*message->target && !strpbrk(message->target, " \t\r\n"));
  CHECK(!length || (!coding && *length && !length[strspn(length, "0123456789")]));
  CHECK(message->length == (coding ? EDDY_HTTP_UNKNOWN_LENGTH : strtoll(length ?: "0", NULL, 10)));
}

static void write_message(transcript *self, const eddy_http_message *message, bool until_close) {
  buffer *out = &self->messages;
  if (message->method)
    append_format(out, "%s %s HTTP/1.%d\r\n", message->method, message->target,
                  message->minor_version);
  else
    append_format(out, "HTTP/1.%d %03d %s\r\n", message->minor_version, message->status,
                  message->reason);
  write_fields(out, message->headers);
  bool chunked = message->length == EDDY_HTTP_UNKNOWN_LENGTH && !until_close;
  if (chunked && self->body.size)
    append_format(out, "%zx\r\n", self->body.size);
  append(out, self->body.data, self->body.size);
  if (chunked) {
    append_format(out, "%s0\r\n", self->body.size ? "\r\n" : "");
    write_fields(out, message->trailers);
  }
}

static void take_event(transcript *self, eddy_http_event event, bool at_close) {
  const eddy_http_message *message = eddy_http_parser_message(self->parser);
  if (event.kind == EDDY_HTTP_MORE)
    return;
  CHECK(self->in_message == (event.kind != EDDY_HTTP_HEAD));
  self->in_message = event.kind != EDDY_HTTP_END;
  if (event.kind == EDDY_HTTP_HEAD) {
    self->body.size = 0;
    if (message->method)
      check_request(message);
  } else if (event.kind == EDDY_HTTP_BODY) {
    CHECK(event.body.size);
    append(&self->body, event.body.data, event.body.size);
  } else {
    CHECK(message->length < 0 || (size_t)message->length == self->body.size);
    write_message(self, message, at_close);
  }
}

static bool feed(transcript *self, eddy_bytes bytes) {
  eddy_http_event event;
  do {
    ssize_t used = eddy_http_parse(self->parser, bytes.data, bytes.size, &event);
    if (used < 0) {
      CHECK((used == -EPROTO || used == -EMSGSIZE) && is_explained(used));
      CHECK(eddy_http_parser_fault(self->parser).status >= 400);
      return false;
    }
    CHECK((size_t)used <= bytes.size);
    take(&bytes, used);
    take_event(self, event, false);
  } while (event.kind != EDDY_HTTP_MORE);
  CHECK(bytes.size == 0);
  return true;
}

static transcript parse(eddy_bytes input, eddy_http_parser_options options, size_t piece) {
  transcript self = {0};
  CHECK(eddy_http_parser_new(&options, &self.parser) == 0);
  while (input.size && !self.failed)
    self.failed = !feed(&self, take(&input, piece));
  eddy_http_event event;
  int result = eddy_http_parse_end(self.parser, &event);
  CHECK(result < 0 ? is_explained(result) : !self.failed);
  take_event(&self, event, true);
  self.failed = result < 0;
  CHECK(self.failed || !self.in_message);
  eddy_http_parser_free(self.parser);
  buffer_free(&self.body);
  return self;
}

static void check_same(const transcript *expected, transcript actual, bool failed) {
  CHECK(same(contents(expected->messages), contents(actual.messages)) && actual.failed == failed);
  buffer_free(&actual.messages);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  eddy_bytes input = {(const char *)data, size};
  eddy_http_parser_options options = {.responses = starts(input, "HTTP"), .max_head_size = 200};
  transcript whole = parse(input, options, SIZE_MAX);
  check_same(&whole, parse(input, options, 1), whole.failed);
  check_same(&whole, parse(input, options, 2 + size % 29), whole.failed);
  options.max_head_size = 0;
  check_same(&whole, parse(contents(whole.messages), options, SIZE_MAX), false);
  buffer_free(&whole.messages);
  return 0;
}

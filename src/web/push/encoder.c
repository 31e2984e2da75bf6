/* An event is lines of "name: value", and then an empty line. A browser drops one space after the
 * colon, so that space is always written, and a value's own leading space survives. */
#include "encoder.h"

#include "utf8.h"

#include <eddy/scope.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <sys/param.h>

static int check_line(const char *name, const char *value) {
  if (value && strpbrk(value, "\r\n"))
    return eddy_fail(-EINVAL, "the %s of an event holds a line break", name);
  if (value && !eddy__is_utf8(value, strlen(value)))
    return eddy_fail(-EILSEQ, "the %s of an event is not UTF-8", name);
  return 0;
}

int eddy__check_event(const eddy_server_event *event) {
  EDDY_TRY(check_line("type", event->type));
  EDDY_TRY(check_line("id", event->id));
  if (event->retry < 0)
    return eddy_fail(-EINVAL, "the retry time of an event is negative");
  if (!eddy__is_utf8(event->data.data, event->data.size))
    return eddy_fail(-EILSEQ, "the data of an event is not UTF-8");
  return 0;
}

static void write_out(event_encoder *self, const char *bytes, size_t size) {
  if (self->status < 0 || size == 0)
    return;
  self->status = eddy_http_write(self->request, bytes, size);
  self->wrote |= self->status == 0;
}

int eddy__encoder_flush(event_encoder *self) {
  write_out(self, self->buffer, self->size);
  self->size = 0;
  return self->status;
}

static inline void put(event_encoder *self, const char *bytes, size_t size) {
  if (size > sizeof self->buffer - self->size)
    eddy__encoder_flush(self);
  if (size > sizeof self->buffer) {
    write_out(self, bytes, size);
    return;
  }
  memcpy(self->buffer + self->size, bytes, size);
  self->size += size;
}

static inline void print(event_encoder *self, const char *text) { put(self, text, strlen(text)); }

static void print_field(event_encoder *self, const char *label, const char *value) {
  print(self, label);
  print(self, value);
  print(self, "\n");
}

static const char *find(char byte, const char *from, const char *end) {
  return memchr(from, byte, end - from) ?: end;
}

/* The browser joins the lines with LF, so data that ends in a break has a last, empty line. */
static void put_lines(event_encoder *self, eddy_bytes data) {
  const char *line = data.data ?: "", *end = line + data.size;
  /* Each search goes on from its last find, or many lines would take quadratic time. */
  const char *cr = find('\r', line, end), *lf = find('\n', line, end);
  for (;;) {
    const char *line_end = MIN(cr, lf);
    print(self, "data: ");
    put(self, line, line_end - line);
    print(self, "\n");
    if (line_end == end || self->status < 0)
      return;
    bool is_crlf = lf != end && lf - cr == 1;
    line = line_end + (is_crlf ? 2 : 1);
    cr = cr < line ? find('\r', line, end) : cr;
    lf = lf < line ? find('\n', line, end) : lf;
  }
}

void eddy__encode_event(event_encoder *self, const eddy_server_event *event) {
  if (event->type)
    print_field(self, "event: ", event->type);
  if (event->id)
    print_field(self, "id: ", event->id);
  if (event->retry) {
    char milliseconds[24];
    snprintf(milliseconds, sizeof milliseconds, "%" PRId64, (event->retry - 1) / EDDY_MS(1) + 1);
    print_field(self, "retry: ", milliseconds);
  }
  if (event->data.data || event->type || !(event->id || event->retry))
    put_lines(self, event->data);
  print(self, "\n");
}

static void put_base64(event_encoder *self, const unsigned char *bytes, size_t size) {
  enum { GROUPS = 64 }; /* of three bytes, which become four */
  unsigned char letters[4 * GROUPS + 1];
  for (size_t at = 0; at < size; at += 3 * GROUPS)
    put(self, (char *)letters,
        EVP_EncodeBlock(letters, bytes + at, (int)MIN(size - at, 3 * GROUPS)));
}

void eddy__encode_message(event_encoder *self, eddy_message message) {
  if (message.binary) {
    print(self, "event: binary\ndata: ");
    put_base64(self, (const unsigned char *)message.data, message.size);
    print(self, "\n\n");
  } else {
    eddy__encode_event(self, &(eddy_server_event){.data = {message.data, message.size}});
  }
}

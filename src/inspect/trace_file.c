#include "trace_file.h"
#include "sys/traces.h"

#include <eddy/lowlevel/descriptor.h>
#include <eddy/stats.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* No single put() is longer than LONGEST_PIECE, since users' text goes a byte at a time. */
enum { FLUSH_SIZE = 64 << 10, LONGEST_PIECE = 128 };

static const char ending[] = "\n]}\n";

/* An event is written only when it is whole, so the buffer grows for a long one. */
static bool make_room(trace_file *self) {
  if (!self->failure && self->capacity - self->size < LONGEST_PIECE) {
    char *text = realloc(self->text, self->capacity + FLUSH_SIZE);
    if (text) {
      self->text = text;
      self->capacity += FLUSH_SIZE;
    } else {
      self->failure = -ENOMEM;
    }
  }
  return !self->failure;
}

__attribute__((format(printf, 2, 3))) static void put(trace_file *self, const char *format, ...) {
  if (!make_room(self))
    return;
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(self->text + self->size, LONGEST_PIECE, format, arguments);
  va_end(arguments);
  assert(size >= 0 && size < LONGEST_PIECE);
  self->size += (size_t)size;
}

static void write_pending(trace_file *self, bool with_ending) {
  if (with_ending)
    put(self, "%s", ending);
  if (!self->failure)
    self->failure = eddy_write_blocking(sys_descriptor_of(self->handle), self->text, self->size);
  self->size = 0;
}

void eddy__trace_flush(trace_file *self) {
  if (self->size == 0)
    return;
  write_pending(self, self->seekable);
  if (self->seekable && !self->failure)
    eddy__sys_trace_step_back(self->handle, sizeof ending - 1);
}

static void put_string(trace_file *self, const char *key, const char *text) {
  put(self, "\"%s\":\"", key);
  for (const unsigned char *each = (const unsigned char *)text; *each; each++) {
    if (*each < ' ' || *each == '"' || *each == '\\')
      put(self, "\\u%04x", *each);
    else if (make_room(self))
      self->text[self->size++] = (char)*each;
  }
  put(self, "\"");
}

/* In microseconds. Not with %f, whose decimal point is the locale's. */
static void put_time(trace_file *self, const char *key, eddy_time time) {
  put(self, ",\"%s\":%jd.%03d", key, (intmax_t)(time / 1000), (int)(time % 1000));
}

static void begin_event(trace_file *self, char kind, const char *category, const char *name,
                        trace_point at) {
  if (self->size >= FLUSH_SIZE)
    eddy__trace_flush(self);
  put(self, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\",", kind, self->process,
      at.thread, category);
  put_string(self, "name", name);
  put_time(self, "ts", at.time - self->origin);
}

void eddy__trace_slice(trace_file *self, const trace_slice *slice, eddy_time end) {
  begin_event(self, 'X', slice->category, slice->name, slice->start);
  put_time(self, "dur", end - slice->start.time);
  put(self, ",\"args\":{\"turn\":%ju%s", (uintmax_t)slice->turn, slice->site ? "," : "");
  if (slice->site)
    put_string(self, "site", slice->site);
  put(self, "}}");
}

void eddy__trace_arrow(trace_file *self, trace_point from, trace_point to) {
  uintmax_t id = ++self->arrows;
  begin_event(self, 's', "flow", "scheduled", from);
  put(self, ",\"id\":%ju}", id);
  begin_event(self, 'f', "flow", "scheduled", to);
  put(self, ",\"id\":%ju,\"bp\":\"e\"}", id);
}

void eddy__trace_thread_name(trace_file *self, int thread, const char *name) {
  begin_event(self, 'M', "__metadata", "thread_name", (trace_point){self->origin, thread});
  put(self, ",\"args\":{\"name\":\"%s\"}}", name);
}

int eddy__trace_file_open(trace_file *self, const char *path) {
  *self = (trace_file){.process = eddy__sys_process_id(), .origin = eddy_real_now()};
  int status = eddy__sys_trace_open(path, &self->handle);
  if (status < 0)
    return status;
  self->is_open = true;
  self->seekable = eddy__sys_trace_step_back(self->handle, 0) == 0;
  put(self,
      "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\","
      "\"args\":{\"name\":\"eddy\"}}",
      self->process);
  eddy__trace_flush(self);
  return self->failure ? eddy__trace_file_close(self) : 0;
}

int eddy__trace_file_close(trace_file *self) {
  write_pending(self, true);
  free(self->text);
  self->is_open = false;
  int closed = eddy__sys_close(self->handle);
  return self->failure ?: closed;
}

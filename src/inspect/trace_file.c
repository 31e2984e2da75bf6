#include "trace_file.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <eddy/stats.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 << 10 };

static const char ending[] = "\n]}\n";

static void write_pending(trace_file *self, bool with_ending) {
  if (with_ending)
    (void)fputs(ending, self->pending);
  if (!self->failure)
    self->failure = fflush(self->pending) || ferror(self->pending)
                        ? -ENOMEM
                        : eddy_write_blocking(self->fd, self->text, self->size);
  rewind(self->pending);
}

void eddy__trace_flush(trace_file *self) {
  if (ftell(self->pending) == 0)
    return;
  write_pending(self, self->seekable);
  if (self->seekable && !self->failure)
    lseek(self->fd, -(off_t)(sizeof ending - 1), SEEK_CUR);
}

static void put_string(FILE *out, const char *key, const char *text) {
  (void)fprintf(out, "\"%s\":\"", key);
  for (const unsigned char *each = (const unsigned char *)text; *each; each++) {
    if (*each < ' ' || *each == '"' || *each == '\\')
      (void)fprintf(out, "\\u%04x", *each);
    else
      (void)putc_unlocked(*each, out);
  }
  (void)putc_unlocked('"', out);
}

/* In microseconds. Not with %f, whose decimal point is the locale's. */
static void put_time(FILE *out, const char *key, eddy_time time) {
  (void)fprintf(out, ",\"%s\":%jd.%03d", key, (intmax_t)(time / 1000), (int)(time % 1000));
}

static void begin_event(trace_file *self, char kind, const char *category, const char *name,
                        trace_point at) {
  if (ftell(self->pending) >= BUFFER_SIZE)
    eddy__trace_flush(self);
  (void)fprintf(self->pending, ",\n{\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,\"cat\":\"%s\",", kind,
                self->process, at.thread, category);
  put_string(self->pending, "name", name);
  put_time(self->pending, "ts", at.time - self->origin);
}

void eddy__trace_slice(trace_file *self, const trace_slice *slice, eddy_time end) {
  begin_event(self, 'X', slice->category, slice->name, slice->start);
  put_time(self->pending, "dur", end - slice->start.time);
  (void)fprintf(self->pending, ",\"args\":{\"turn\":%ju%s", (uintmax_t)slice->turn,
                slice->site ? "," : "");
  if (slice->site)
    put_string(self->pending, "site", slice->site);
  (void)fputs("}}", self->pending);
}

void eddy__trace_arrow(trace_file *self, trace_point from, trace_point to) {
  uintmax_t id = ++self->arrows;
  begin_event(self, 's', "flow", "scheduled", from);
  (void)fprintf(self->pending, ",\"id\":%ju}", id);
  begin_event(self, 'f', "flow", "scheduled", to);
  (void)fprintf(self->pending, ",\"id\":%ju,\"bp\":\"e\"}", id);
}

void eddy__trace_thread_name(trace_file *self, pid_t thread, const char *name) {
  begin_event(self, 'M', "__metadata", "thread_name", (trace_point){self->origin, thread});
  (void)fprintf(self->pending, ",\"args\":{\"name\":\"%s\"}}", name);
}

int eddy__trace_file_open(trace_file *self, const char *path) {
  *self = (trace_file){.process = getpid(), .origin = eddy_real_now()};
  self->fd = TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (self->fd < 0)
    return -errno;
  self->seekable = lseek(self->fd, 0, SEEK_CUR) >= 0;
  self->pending = open_memstream(&self->text, &self->size);
  if (!self->pending) {
    close(self->fd);
    return -ENOMEM;
  }
  (void)fprintf(self->pending,
                "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\","
                "\"args\":{\"name\":\"eddy\"}}",
                self->process);
  eddy__trace_flush(self);
  return self->failure ? eddy__trace_file_close(self) : 0;
}

int eddy__trace_file_close(trace_file *self) {
  write_pending(self, true);
  (void)fclose(self->pending);
  free(self->text);
  self->pending = NULL;
  return close(self->fd) < 0 && !self->failure ? -errno : self->failure;
}

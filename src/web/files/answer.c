/* Answering with a file: its headers, and the whole of it, a range or several.
 *
 * A large file may change while it is being sent. So the last bytes of each range are copied, and
 * go out only if the file is still the same after they were read. Otherwise the client gets less
 * than the stated length, and knows that it does not have the file. */
#include "files.h"

#include <eddy/cleanup.h>
#include <eddy/task.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  PIECE_SIZE = EDDY_STREAM_BUFFER,
  RANGE_TEXT_SIZE = sizeof "bytes -/" + 3 * sizeof "9223372036854775807",
  LINES_SIZE = 320, /* for our own header lines, whose longest type has 40 characters */
};

typedef struct {
  eddy_http_request *request;
  const eddy_http_files_options *options;
  const source *from;
} answer;

int eddy__files_answer_plainly(eddy_http_request *request, int status) {
  const char *reason = eddy_http_reason(status);
  return eddy_http_respond(request, status, reason, strlen(reason));
}

/* --- Bodies --- */

static int copy_range(const answer *self, byte_range range) {
  char *buffer = malloc(MIN(range.size, PIECE_SIZE));
  if (!buffer)
    return -ENOMEM;
  EDDY_DEFER(free, buffer);
  while (range.size > 0) {
    int64_t size = MIN(range.size, PIECE_SIZE);
    ssize_t count = eddy_file_read(self->from->file, buffer, size, range.start);
    EDDY_TRY(count < 0 ? count : count < size ? -ESTALE : 0);
    range = (byte_range){range.start + size, range.size - size};
    if (range.size == 0)
      EDDY_TRY(eddy__files_check_unchanged(self->from));
    EDDY_TRY(eddy_http_write(self->request, buffer, size));
  }
  return 0;
}

static int send_from_file(const answer *self, byte_range range) {
  if (range.size <= LARGEST_COPY || self->options->always_copy)
    return copy_range(self, range);
  int status = eddy__http_send_file(self->request, self->from->file, range.start, range.size - 1);
  if (status == 0)
    return copy_range(self, (byte_range){range.start + range.size - 1, 1});
  if (status == -ENODATA)
    return -ESTALE;
  return status == -ENOTSUP ? copy_range(self, range) : status;
}

static int send_range(const answer *self, byte_range range) {
  assert(range.size > 0 && range.start + range.size <= self->from->version.size);
  if (self->from->contents)
    return eddy_http_write(self->request, self->from->contents + range.start, range.size);
  int status = send_from_file(self, range);
  return status == -ESTALE ? eddy_fail(-ESTALE, "the file %s changed while it was being sent",
                                       eddy_http_path(self->request))
                           : status;
}

static int send_one_range(const answer *self, int status, byte_range range) {
  if (self->from->contents)
    return eddy_http_respond(self->request, status, self->from->contents + range.start, range.size);
  EDDY_TRY(eddy_http_begin(self->request, status, range.size));
  return strcmp(eddy_http_method(self->request), "HEAD") == 0 ? 0 : send_range(self, range);
}

/* --- Headers --- */

static char *add_line(char *end, const char *start, const char *value) {
  return stpcpy(stpcpy(stpcpy(end, start), value), "\r\n");
}

/* A 304 repeats only what a cache needs to update its copy. `type` may be NULL. */
static int add_headers(const answer *self, int status, const char *type) {
  const char *cache_control = self->options->cache_control;
  char lines[LINES_SIZE];
  char *end = add_line(lines, "ETag: ", self->from->version.etag);
  if (!cache_control)
    end = stpcpy(end, "Cache-Control: no-cache\r\n");
  else if (*cache_control)
    EDDY_TRY(eddy_http_add_header(self->request, "Cache-Control", cache_control));
  if (status != 304) {
    end = add_line(end, "Last-Modified: ", self->from->last_modified);
    end = stpcpy(end, "Accept-Ranges: bytes\r\nX-Content-Type-Options: nosniff\r\n");
  }
  if (type)
    end = add_line(end, "Content-Type: ", type);
  return eddy__http_add_lines(self->request, (eddy_bytes){lines, end - lines}, type != NULL);
}

static const char *describe_range(const answer *self, byte_range range,
                                  char text[RANGE_TEXT_SIZE]) {
  snprintf(text, RANGE_TEXT_SIZE, "bytes %" PRId64 "-%" PRId64 "/%" PRId64, range.start,
           range.start + range.size - 1, self->from->version.size);
  return text;
}

/* --- Several ranges --- */

/* The boundary is the ETag without its quotes. A file cannot hold that on purpose, since it depends
 * on the moment when the file was written. */
#define BOUNDARY(self) ETAG_SIZE - 3, (self)->from->version.etag + 1

/* Writes what goes before the range at `index`, or after the last. Returns its size. */
static int describe_part(const answer *self, const range_list *ranges, size_t index,
                         char text[LINES_SIZE]) {
  if (index == ranges->count)
    return snprintf(text, LINES_SIZE, "\r\n--%.*s--\r\n", BOUNDARY(self));
  char range[RANGE_TEXT_SIZE];
  return snprintf(text, LINES_SIZE, "\r\n--%.*s\r\nContent-Type: %s\r\nContent-Range: %s\r\n\r\n",
                  BOUNDARY(self), self->from->type,
                  describe_range(self, ranges->items[index], range));
}

static int send_several_ranges(const answer *self, const range_list *ranges) {
  char text[LINES_SIZE];
  int64_t length = describe_part(self, ranges, ranges->count, text);
  for (size_t i = 0; i < ranges->count; i++)
    length += describe_part(self, ranges, i, text) + ranges->items[i].size;
  snprintf(text, sizeof text, "multipart/byteranges; boundary=%.*s", BOUNDARY(self));
  EDDY_TRY(add_headers(self, 206, text));
  EDDY_TRY(eddy_http_begin(self->request, 206, length));
  for (size_t i = 0; i < ranges->count; i++) {
    EDDY_TRY(eddy_http_write(self->request, text, describe_part(self, ranges, i, text)));
    EDDY_TRY(send_range(self, ranges->items[i]));
  }
  return eddy_http_write(self->request, text, describe_part(self, ranges, ranges->count, text));
}

int eddy__files_answer(eddy_http_request *request, const eddy_http_files_options *options,
                       const source *from) {
  answer self = {request, options, from};
  range_list ranges;
  char text[RANGE_TEXT_SIZE];
  int status =
      eddy__files_choose_status(eddy_http_request_message(request), &from->version, &ranges);
  if (status == 416) {
    snprintf(text, sizeof text, "bytes */%" PRId64, from->version.size);
    EDDY_TRY(eddy_http_add_header(request, "Content-Range", text));
  }
  if (status >= 400)
    return eddy__files_answer_plainly(request, status);
  if (status == 304)
    return add_headers(&self, status, NULL) ?: eddy_http_respond(request, status, "", 0);

  bool typed = eddy__http_has_type(request);
  if (status == 206 && ranges.count > 1 && !typed)
    return send_several_ranges(&self, &ranges);
  EDDY_TRY(add_headers(&self, status, typed ? NULL : from->type));
  /* Several ranges need a type of their own. If the handler has set one, the whole file goes. */
  if (status == 200 || ranges.count > 1)
    return send_one_range(&self, 200, (byte_range){0, from->version.size});
  EDDY_TRY(
      eddy_http_add_header(request, "Content-Range", describe_range(&self, ranges.items[0], text)));
  return send_one_range(&self, 206, ranges.items[0]);
}

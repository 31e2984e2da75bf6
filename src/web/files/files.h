/* The parts of the static file server. handler.c says how they fit together. */
#ifndef EDDY_WEB_FILES_H
#define EDDY_WEB_FILES_H

#include "../http/private.h"

#include <assert.h>
#include <eddy/http_files.h>

/* --- types.c --- */

/* Returns the Content-Type for a file's name. */
const char *eddy__files_type(const char *path);

/* --- conditions.c --- */

enum { ETAG_SIZE = sizeof "\"0123456789abcdef\"", MOST_RANGES = 16 };

/* What tells one version of a file from another. */
typedef struct {
  int64_t size;
  int64_t modified;     /* in seconds */
  char etag[ETAG_SIZE]; /* with its quotes */
} file_version;

typedef struct {
  int64_t start, size;
} byte_range;

typedef struct {
  size_t count;
  byte_range items[MOST_RANGES];
} range_list;

/* Returns the status that a GET or HEAD calls for: 200, 206, 304, 412 or 416. For a 206 it gives
 * ranges that lie in the file, are not empty, and add up to no more than its size. */
int eddy__files_choose_status(const eddy_http_message *request, const file_version *version,
                              range_list *ranges);

/* --- source.c --- */

/* Up to this size, a file is read whole and a range is copied. Requests can then share it. */
enum { LARGEST_COPY = 64 * 1024 };

/* One version of a file, ready to be sent. Requests may share a small one. */
typedef struct {
  file_version version;
  char last_modified[HTTP_DATE_SIZE];
  const char *type;
  char *contents;  /* of a small file, or else NULL */
  eddy_file *file; /* a large one, or else NULL */

  /* The rest is source.c's. */
  eddy_file_info info;
  const struct source_name *name; /* while others may join */
  struct eddy_event *loaded;      /* once another has */
  unsigned users;
} source;

typedef struct source_name {
  const char *folder, *path;
  unsigned flags; /* as for eddy_file_open_inside() */
} source_name;

/* Gives the file as it is at some moment during this call, for the caller to release. Fails as
 * eddy_file_open_inside() or reading does, or with -ESTALE if it keeps changing. */
int eddy__files_open(const source_name *name, source **result);
void eddy__files_release(source *self);

/* Fails with -ESTALE if the open file may no longer hold that version. */
int eddy__files_check_unchanged(const source *self);

/* --- answer.c --- */

/* Answers a GET or HEAD of the file. */
int eddy__files_answer(eddy_http_request *request, const eddy_http_files_options *options,
                       const source *from);

/* Answers with a status, and its name as the body. */
int eddy__files_answer_plainly(eddy_http_request *request, int status);

#endif

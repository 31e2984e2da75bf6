/* A file of Chrome trace events. It is whole JSON after every write, so it survives any end of the
 * process: each write ends with the closing brackets, and the next one starts over them. */
#ifndef EDDY_INSPECT_TRACE_FILE_H
#define EDDY_INSPECT_TRACE_FILE_H

#include <eddy/base.h>
#include <stdio.h>

typedef struct trace_file {
  int fd;
  int failure; /* of the first write that failed, after which there are none */
  bool seekable;
  pid_t process;
  eddy_time origin;
  FILE *pending; /* writes to `text` */
  char *text;
  size_t size;
  uint64_t arrows;
} trace_file;

/* A moment on a thread. */
typedef struct trace_point {
  eddy_time time;
  pid_t thread;
} trace_point;

/* Its strings are borrowed. `site` may be NULL. */
typedef struct trace_slice {
  const char *category, *name, *site;
  trace_point start;
  uint64_t turn;
} trace_slice;

/* Each returns 0 or a negative errno value. The struct must stay in place while it is open. */
int eddy__trace_file_open(trace_file *self, const char *path);
int eddy__trace_file_close(trace_file *self);

void eddy__trace_slice(trace_file *self, const trace_slice *slice, eddy_time end);
void eddy__trace_arrow(trace_file *self, trace_point from, trace_point to);
void eddy__trace_thread_name(trace_file *self, pid_t thread, const char *name);

/* Writes the events that are held back. That also happens whenever they fill a small buffer. */
void eddy__trace_flush(trace_file *self);

#endif

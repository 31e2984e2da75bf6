/* A file of Chrome trace events. It is whole JSON after every write, so it survives any end of the
 * process: each write ends with the closing brackets, and the next one starts over them. */
#ifndef EDDY_INSPECT_TRACE_FILE_H
#define EDDY_INSPECT_TRACE_FILE_H

#include "sys/sys.h"

typedef struct trace_file {
  sys_handle handle;
  int failure; /* of the first write that failed, after which there are none */
  bool is_open, seekable;
  int process;
  eddy_time origin;
  char *text; /* the events that are not yet written */
  size_t size, capacity;
  uint64_t arrows;
} trace_file;

/* A moment on a thread. */
typedef struct trace_point {
  eddy_time time;
  int thread;
} trace_point;

/* Its strings are borrowed. `site` may be NULL. */
typedef struct trace_slice {
  const char *category, *name, *site;
  trace_point start;
  uint64_t turn;
} trace_slice;

/* Each returns 0 or a negative errno value. */
int eddy__trace_file_open(trace_file *self, const char *path);
int eddy__trace_file_close(trace_file *self);

void eddy__trace_slice(trace_file *self, const trace_slice *slice, eddy_time end);
void eddy__trace_arrow(trace_file *self, trace_point from, trace_point to);
void eddy__trace_thread_name(trace_file *self, int thread, const char *name);

/* Writes the events that are held back. That also happens whenever they fill a small buffer. */
void eddy__trace_flush(trace_file *self);

#endif

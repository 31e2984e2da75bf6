/* The process's standard output and error, as scripts write them. Any thread. */
#ifndef EDDY_JS_OUTPUT_H
#define EDDY_JS_OUTPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes to `fd`. If that is 1 or 2 and a full pipe or socket, the rest is queued instead, and this
 * blocks only while the queue is at its bound. Returns how many bytes now wait there, or a failure.
 * It may raise SIGPIPE. */
int64_t eddy__js_output_write(int fd, const void *bytes, size_t size);

/* Returns how many bytes are queued for `fd`. */
size_t eddy__js_output_queued(int fd);

/* True if anything is queued. A signal handler may call it. */
bool eddy__js_output_is_pending(void);

/* Blocks until what is now queued for `fd` has been written. Returns 0, or once only the failure
 * for which queued bytes were dropped. */
int eddy__js_output_await(int fd);

/* Blocks until what is now queued has been written: for the file at `path`, or if that is NULL for
 * the one that `fd` is open on. Whoever writes there by other means calls it first, to keep order.
 */
void eddy__js_output_flush_file(int fd, const char *path);

/* Blocks until all that is now queued has been written. */
void eddy__js_output_flush(void);

/* Forgets what descriptors 1 and 2 are, for when they may be closed or replaced. */
void eddy__js_output_forget(void);

#endif

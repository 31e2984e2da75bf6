/* Reading and writing a stream of bytes: a connected socket, a pipe, a terminal or a file.
 * completions.h has the rules for the requests. None of this raises SIGPIPE, or changes how the
 * handle behaves for other processes that have it. */
#ifndef EDDY_SYS_STREAMS_H
#define EDDY_SYS_STREAMS_H

#include "completions.h"
#include "devices.h"

#ifdef __linux__
#include "linux/stream_types.h"
#endif

typedef struct sys_stream sys_stream;

/* Gives the memory for a read that had to wait, and its size. It is called just before bytes are
 * stored, and if any are, the completion follows at once. So the memory need not be set aside while
 * the read waits. NULL makes the read fail with -ENOMEM. */
typedef void *sys_buffer_source(sys_stream *stream, size_t *size);

/* Embed it, zeroed. Set `get_buffer`, and each request's `complete`. */
struct sys_stream {
  sys_handle handle;
  sys_request read_request, write_request;
  sys_buffer_source *get_buffer;
  sys_stream_state os;
};

/* Takes over `handle`. Unless it is `shared`, nobody else will change how it behaves. */
void eddy__sys_stream_init(sys_stream *stream, sys_handle handle, sys_handle_kind kind,
                           bool shared);

/* Says that the handle is shared from now on. */
void eddy__sys_stream_share(sys_stream *stream);

/* Closes the handle. Both requests must be idle. */
void eddy__sys_stream_close(sys_stream *stream);

/* --- Sockets, pipes and terminals --- */

/* Starts `read_request` as one read, which gives a count, or 0 at the end. Input that is already
 * there goes to `buffer`. If the read has to wait, `buffer` is not kept, and the input goes where
 * `get_buffer` says. Fails with -ENOTSUP for a device that the OS cannot wait for. */
int64_t eddy__sys_stream_read(sys_backend *backend, sys_stream *stream, void *buffer, size_t size);

/* Starts `read_request` as a request that repeats, on a socket. It completes with the count and the
 * bytes of whatever arrives, and last with 0 at the end. Only a failure can come at once. */
int64_t eddy__sys_stream_receive(sys_backend *backend, sys_stream *stream);

/* Starts `write_request` as one write, which waits for room and gives how many of the bytes were
 * written, at least 1. With `batch`, it may be queued until the next wait, so that one system call
 * carries the output of many streams. Fails as a read does. */
int64_t eddy__sys_stream_write(sys_backend *backend, sys_stream *stream, const void *bytes,
                               size_t size, bool batch);

/* Writes what the OS takes without waiting, and returns the count, or -EAGAIN if that is nothing.
 * `write_request` must be idle. It needs no backend, so it also works while the process exits. */
int64_t eddy__sys_stream_write_now(sys_stream *stream, const void *bytes, size_t size);

/* --- From a file to a socket, without a copy. `write_request` must be idle. --- */

/* True if the OS can do that for this stream without waiting for the peer. */
bool eddy__sys_stream_takes_files(const sys_stream *stream);

/* True if the OS is known to have all of that part of the file in memory. `size` is not 0. */
bool eddy__sys_file_is_cached(sys_handle file, int64_t offset, size_t size);

/* Sends what the socket takes at once, and waits for the disk if need be. Returns the count, 0 at
 * the file's end, -EAGAIN if there is no room, or -ENOTSUP for such a file. Any thread. */
int64_t eddy__sys_stream_send_file(const sys_stream *stream, sys_handle file, int64_t offset,
                                   size_t size);

/* Starts `write_request` as a wait for room, which gives 0. */
int64_t eddy__sys_stream_wait_for_room(sys_backend *backend, sys_stream *stream);

/* --- Files, at their present position. Any thread. Each returns a count. --- */

/* Reads only what the OS has in memory, and gives -EAGAIN if the disk might be needed. */
int64_t eddy__sys_stream_read_cached(const sys_stream *stream, void *buffer, size_t size);

/* These block the thread until the disk has answered. */
int64_t eddy__sys_stream_read_blocking(const sys_stream *stream, void *buffer, size_t size);
int64_t eddy__sys_stream_write_blocking(const sys_stream *stream, const void *bytes, size_t size);

#endif

/* Streams: one type for sockets, pipes, terminals, standard input and output, and TLS.
 *
 * Reading. One read may wait at a time; a second fails with -EBUSY. A read that is cancelled has
 * taken nothing. Once buffered input is used up, the end of input or a failure sticks. A socket
 * receives ahead from its first read until EDDY_STREAM_BUFFER bytes are unread, so to pause a
 * stream, just stop reading it. Other streams take bytes from the kernel only for a waiting read,
 * though a file, or what lies beneath TLS, finishes into the buffer a read that was cancelled.
 *
 * Writing. Success means that the bytes were sent or copied into a bounded buffer, which goes out
 * before the loop next waits, and keeps the loop alive until it has. exit() sends it too, but for a
 * stream with a close timeout gives up once no peer has taken anything for 2 s. Writes go out whole
 * and in the order they were started. A failure sticks: later writes, flushes and the close return
 * it. A write that is cancelled has sent nothing, unless it was larger than the buffer and partly
 * sent. Then it breaks the stream, which fails with -ECONNABORTED from there on. Output that is
 * lost for want of memory fails the input too, since its answer would never come. Nothing raises
 * SIGPIPE.
 *
 * A callback form borrows the caller's bytes until it calls back, and gives its count, if it has
 * one, as a number. An open stream does not keep the loop alive, but a waiting read does, unless
 * its id is given to eddy_unref(). */
#ifndef EDDY_STREAM_H
#define EDDY_STREAM_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef struct eddy_stream eddy_stream;

enum { EDDY_STREAM_BUFFER = 64 * 1024 };

/* Borrowed bytes. */
typedef struct eddy_bytes {
  const char *data;
  size_t size;
} eddy_bytes;

/* Waits for input and copies up to `size` bytes of it. Returns the count, or 0 at the end. Fails
 * with -EINVAL if `size` is 0. */
ssize_t eddy_read(eddy_stream *stream, void *buffer, size_t size);
#define eddy_read(...) EDDY_SITED(eddy_read, __VA_ARGS__)
eddy_id eddy_read_cb(eddy_stream *stream, void *buffer, size_t size, eddy_callback *callback,
                     void *data);
#define eddy_read_cb(...) EDDY_SITED(eddy_read_cb, __VA_ARGS__)

/* Reads `size` bytes and returns `size`, or 0 if the input ends before the first. If it ends later,
 * fails with -ENODATA and leaves the bytes unread. Even a read that fails may write to `buffer`,
 * which nobody else may change meanwhile. */
ssize_t eddy_read_exact(eddy_stream *stream, void *buffer, size_t size);
#define eddy_read_exact(...) EDDY_SITED(eddy_read_exact, __VA_ARGS__)
eddy_id eddy_read_exact_cb(eddy_stream *stream, void *buffer, size_t size, eddy_callback *callback,
                           void *data);
#define eddy_read_exact_cb(...) EDDY_SITED(eddy_read_exact_cb, __VA_ARGS__)

/* Reads a line with its "\n", which only the last line may lack, and adds a NUL. Returns its
 * length, or 0 at the end. Fails with -EMSGSIZE if it does not fit. Any failure leaves the start of
 * the line unread, for eddy_read() to take. */
ssize_t eddy_read_line(eddy_stream *stream, char *line, size_t capacity);
#define eddy_read_line(...) EDDY_SITED(eddy_read_line, __VA_ARGS__)
eddy_id eddy_read_line_cb(eddy_stream *stream, char *line, size_t capacity, eddy_callback *callback,
                          void *data);
#define eddy_read_line_cb(...) EDDY_SITED(eddy_read_line_cb, __VA_ARGS__)

/* Reading in place. Waits until at least `wanted` bytes are unread, and returns how many there are,
 * which is fewer only at the end of input. It takes none of them. `bytes`, unless NULL, gets what
 * eddy_stream_unread() would; a callback calls that itself. */
ssize_t eddy_peek(eddy_stream *stream, size_t wanted, const char **bytes);
#define eddy_peek(...) EDDY_SITED(eddy_peek, __VA_ARGS__)
eddy_id eddy_peek_cb(eddy_stream *stream, size_t wanted, eddy_callback *callback, void *data);
#define eddy_peek_cb(...) EDDY_SITED(eddy_peek_cb, __VA_ARGS__)

/* Returns the bytes that have arrived and are unread. They stay in place, even once consumed and
 * across awaits, until the stream is next read, peeked, pushed back or closed, or this is called
 * again. */
eddy_bytes eddy_stream_unread(eddy_stream *stream);

/* Drops `size` unread bytes, or all of them if there are fewer. */
void eddy_stream_consume(eddy_stream *stream, size_t size);

/* Copies bytes in front of the unread input. Fails with -ENOMEM. */
int eddy_stream_push_back(eddy_stream *stream, const void *bytes, size_t size);

/* Writes all of `bytes`, and waits while the buffer has no room for them. Returns 0. Fails with
 * -EPIPE once the peer has gone or after eddy_shutdown(). */
int eddy_write(eddy_stream *stream, const void *bytes, size_t size);
#define eddy_write(...) EDDY_SITED(eddy_write, __VA_ARGS__)
eddy_id eddy_write_cb(eddy_stream *stream, const void *bytes, size_t size, eddy_callback *callback,
                      void *data);
#define eddy_write_cb(...) EDDY_SITED(eddy_write_cb, __VA_ARGS__)

/* Writes the pieces as one write. The callback form copies the array, but not the bytes. */
int eddy_writev(eddy_stream *stream, const eddy_bytes *pieces, size_t count);
#define eddy_writev(...) EDDY_SITED(eddy_writev, __VA_ARGS__)
eddy_id eddy_writev_cb(eddy_stream *stream, const eddy_bytes *pieces, size_t count,
                       eddy_callback *callback, void *data);
#define eddy_writev_cb(...) EDDY_SITED(eddy_writev_cb, __VA_ARGS__)

/* Writes without waiting, from a task or not, by letting the buffer grow past its bound. The caller
 * does the bounding, with eddy_stream_unsent() and eddy_flush(). Fails as eddy_write() does, with
 * -ENOMEM, or with -EBUSY while another write waits. */
int eddy_write_now(eddy_stream *stream, const void *bytes, size_t size);

/* Returns how many written bytes the kernel does not have yet, those of waiting writes included. */
size_t eddy_stream_unsent(const eddy_stream *stream);

/* Waits until the kernel has all that was written before. Returns 0 or the stream's failure. */
int eddy_flush(eddy_stream *stream);
#define eddy_flush(...) EDDY_SITED(eddy_flush, __VA_ARGS__)
eddy_id eddy_flush_cb(eddy_stream *stream, eddy_callback *callback, void *data);
#define eddy_flush_cb(...) EDDY_SITED(eddy_flush_cb, __VA_ARGS__)

/* Flushes, and ends the output, so that the peer reads the end. Reading goes on. On a pipe or file,
 * whose reader sees the end only at the close, it just flushes. Cancelling ends only the wait. */
int eddy_shutdown(eddy_stream *stream);
#define eddy_shutdown(...) EDDY_SITED(eddy_shutdown, __VA_ARGS__)
eddy_id eddy_shutdown_cb(eddy_stream *stream, eddy_callback *callback, void *data);
#define eddy_shutdown_cb(...) EDDY_SITED(eddy_shutdown_cb, __VA_ARGS__)

/* Writes all that `from` gives to `to`, and flushes. Closes neither. Returns the count. */
int64_t eddy_copy(eddy_stream *from, eddy_stream *to);
#define eddy_copy(...) EDDY_SITED(eddy_copy, __VA_ARGS__)
eddy_id eddy_copy_cb(eddy_stream *from, eddy_stream *to, eddy_callback *callback, void *data);
#define eddy_copy_cb(...) EDDY_SITED(eddy_copy_cb, __VA_ARGS__)

/* Flushes and frees the stream, which must not be used again whatever the result. A waiting read
 * fails with -ECANCELED; waiting writes go out first. Returns 0 or the failure of the output.
 *
 * If the flush is cancelled, or outlasts the close timeout (-ETIMEDOUT), the connection is reset,
 * so that the peer cannot mistake a part for the whole. Where closing could make the kernel drop
 * what was sent, a socket stays half-open in the background, discarding input. That keeps the
 * loop alive only until the peer has the output, and for at most 2 s. The task form allows
 * NULL. */
int eddy_close(eddy_stream *stream);
#define eddy_close(...) EDDY_SITED(eddy_close, __VA_ARGS__)
eddy_id eddy_close_cb(eddy_stream *stream, eddy_callback *callback, void *data);
#define eddy_close_cb(...) EDDY_SITED(eddy_close_cb, __VA_ARGS__)

/* Closes in the background, from a task or not, cancelled or not. Output that a disk refuses, and
 * of which no call has told, is an uncaught failure. Nobody learns of any other outcome. This is
 * what happens to a stream that is dropped as a value, or left open when its loop is freed or
 * its domain fails. NULL is allowed. */
void eddy_stream_release(eddy_stream *stream);

/* Frees the stream at once: drops unsent output, fails waiting reads and writes with -ECANCELED,
 * and resets a TCP connection. NULL is allowed. */
void eddy_stream_reset(eddy_stream *stream);

/* Sets how long a close may take to flush. The default is 30 s, or EDDY_FOREVER for a file and
 * for what eddy_stream_open() makes. Returns the timeout that it had. */
eddy_time eddy_stream_set_close_timeout(eddy_stream *stream, eddy_time timeout);

/* Returns a value that owns `stream`, as callbacks get one. A promise, channel or queue that is
 * given the value takes the stream out of its domain. */
eddy_value eddy_stream_value(eddy_stream *stream);

/* Makes a stream of a stream socket, pipe, terminal or file. On success the stream owns `fd`.
 * Nothing changes for others who share the open file: it is not made non-blocking. Fails with
 * -EBADF, -ENOMEM, -EISDIR, or -EPROTOTYPE for another kind of socket. */
int eddy_stream_adopt(int fd, eddy_stream **stream);
#define eddy_stream_adopt(...) EDDY_SITED(eddy_stream_adopt, __VA_ARGS__)

/* Adopts a duplicate of `fd`, such as 0, 1 or 2, which itself stays open. */
int eddy_stream_open(int fd, eddy_stream **stream);
#define eddy_stream_open(...) EDDY_SITED(eddy_stream_open, __VA_ARGS__)

/* Makes a pipe, or a pair of connected unix sockets. The caller closes both ends. */
int eddy_pipe(eddy_stream **reader, eddy_stream **writer);
#define eddy_pipe(...) EDDY_SITED(eddy_pipe, __VA_ARGS__)
int eddy_socket_pair(eddy_stream **first, eddy_stream **second);
#define eddy_socket_pair(...) EDDY_SITED(eddy_socket_pair, __VA_ARGS__)

/* Returns the descriptor under the stream, borrowed, for options that eddy lacks, or -ENOTSUP.
 * Reading or writing it directly would bypass the buffers. */
int eddy_stream_descriptor(const eddy_stream *stream);

/* Flushes, stops receiving, and returns a duplicate of the descriptor for the caller to own. From
 * then on the stream only gives what it had already received, and closing it leaves the connection
 * alone. Fails with -EBUSY while a read waits, and -ENOTSUP for a stream such as TLS. */
int eddy_stream_hand_over(eddy_stream *stream);
#define eddy_stream_hand_over(...) EDDY_SITED(eddy_stream_hand_over, __VA_ARGS__)
eddy_id eddy_stream_hand_over_cb(eddy_stream *stream, eddy_callback *callback, void *data);
#define eddy_stream_hand_over_cb(...) EDDY_SITED(eddy_stream_hand_over_cb, __VA_ARGS__)

/* Returns a flow (flow.h) of the stream's lines, as owned strings without their "\n" or "\r\n",
 * and without a byte order mark at the start. It borrows `stream`. It fails with -EMSGSIZE at a
 * line of more than `longest` bytes, and with -EILSEQ at one that holds a NUL. */
struct eddy_flow *eddy_stream_lines(eddy_stream *stream, size_t longest);

EDDY_END_DECLS

#endif

/* The inside of a stream.
 *
 * A stream buffers, queues and cancels. Its *transport* (eddy/lowlevel/transport.h) only moves
 * bytes: to a socket, pipe or file (descriptor.h), or to a `lower` stream, as TLS does. The stream
 * is three state machines, each explained at the top of its file: the input in read.c, the output
 * in write.c, and closing in close.c. */
#ifndef EDDY_IO_STREAM_H
#define EDDY_IO_STREAM_H

#include "../complete.h"
#include "byte_queue.h"
#include "loop/private.h"
#include "sys/streams.h"

#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/transport.h>

/* What a transport on a descriptor does beyond the public interface. It differs from the others in
 * that it can leave a request with the OS. If its read gives -EAGAIN, it has set `receiving` and
 * will deliver the input by itself, or else it will wake the stream. Its write never leaves a
 * request, so after -EAGAIN from that, the stream must use `send`. */
typedef struct {
  /* Returns how many of the bytes went out. Or it keeps them and returns EDDY_PENDING, to call
   * eddy__stream_sent() later, or returns -EAGAIN, to wake the stream later. `batch` is as for
   * eddy__sys_stream_write(). */
  int64_t (*send)(void *state, const void *bytes, size_t size, bool batch);
  /* After the last flush: returns 0 once closing cannot lose what was sent, or else when to ask
   * again, and says whether that is worth keeping the loop alive for. May be NULL. */
  eddy_time (*linger)(void *state, bool *keeps_loop_alive);
  /* Cancels all requests. Returns 0 once the transport can be closed, or -EAGAIN. */
  int (*stop)(void *state, bool reset);
  bool is_file; /* no peer can hold its output up, so a close need not be cut short */
} stream_driver;

typedef enum { NOT_RECEIVING, RECEIVING_ON_DEMAND, RECEIVING_AHEAD } receive_state;
typedef enum { NOT_SENDING, SENDING_BUFFER, SENDING_DIRECTLY } send_state;
typedef enum { OUTPUT_OPEN, OUTPUT_ENDING, OUTPUT_ENDED } output_stage;

typedef enum {
  STREAM_OPEN,
  STREAM_FLUSHING,
  STREAM_LINGERING,
  STREAM_STOPPING,
  STREAM_CLOSED,
} stream_stage;

struct eddy_stream {
  eddy_resource resource; /* first, for eddy_resource_value() */
  const eddy_transport *transport;
  void *state;
  /* Both are NULL unless the stream is on a descriptor. `io` is part of `state`. */
  const stream_driver *driver;
  sys_stream *io;
  eddy_stream *lower, *upper;
  const char *lender; /* who alone may close it, or NULL */

  /* Narrow, as there is a stream for each idle connection. */
  stream_stage stage : 8;
  output_stage output_stage : 8;
  receive_state receiving : 8;
  send_state sending : 8;
  bool input_ended;    /* by a failure, if there is an `input_error` */
  bool input_borrowed; /* the user may hold pointers into `input` */
  bool draining;       /* `outgoing` may still list bytes that the transport has just taken */
  bool resetting;
  bool output_error_reported; /* a caller has had it, or has given up on the output */

  struct read_op *reader;
  struct read_op *peeker; /* a task's peek, until the task has taken its pointer */
  eddy_runnable *waker;   /* waits in place of a `reader`, for `waker_wanted` bytes */
  size_t waker_wanted;
  byte_queue input;
  byte_queue
      old_input; /* the memory that `input` had when it was borrowed, if it has grown since */
  eddy_error *input_error;

  byte_queue gathered; /* follows `outgoing`, which must not move while it is being sent */
  byte_queue outgoing;
  eddy_link writers;   /* waiting writes, flushes and shutdowns */
  size_t waiting_size; /* the bytes that they have left */
  uint64_t drained;    /* how many bytes have left the two buffers */
  eddy_error *output_error;

  eddy_flusher flusher;
  /* Open, and so keeping the loop alive, while output is unsent or a close is under way. It runs at
   * the deadlines of a close, and at last to free the stream. */
  eddy_runnable runnable;
  eddy_exit_flusher *exit_flusher; /* the loop's, which counts the streams whose runnable is open */
  struct close_op *closer;
  eddy_time close_timeout;
};

/* stream.c */

/* Opens the stream's runnable if it is not open. */
void eddy__stream_hold_loop(eddy_stream *stream);

/* Closes the stream's runnable. */
static inline void eddy__stream_release_loop(eddy_stream *stream) {
  assert(stream->runnable.context);
  eddy_runnable_close(&stream->runnable);
  eddy__exit_flusher_count(stream->exit_flusher, -1);
}

/* Wakes the stream before the loop next waits, for callers that may be inside one of its calls. */
static inline void eddy__stream_wake_soon(eddy_stream *stream) {
  eddy__flush_soon(&stream->flusher);
}

/* read.c */

static inline bool eddy__stream_has_reader(const eddy_stream *stream) {
  return stream->reader || stream->waker;
}

/* Completes the waiting read, if it can be. */
void eddy__stream_serve_reader(eddy_stream *stream);

/* Takes what was received ahead: a count of `bytes`, which it copies, 0 or a failure. */
void eddy__stream_receive(eddy_stream *stream, int64_t result, const char *bytes);

/* For a request on demand. The first gives the memory for its input, or NULL. The second takes its
 * result: the count that it stored there, 0 or a failure. */
void *eddy__stream_input_space(eddy_stream *stream, size_t *size);
void eddy__stream_input_stored(eddy_stream *stream, int64_t result);

/* Cancels a request on demand, if nothing waits for it any more. A layer such as TLS may need input
 * at any time, even in order to write. */
static inline void eddy__stream_cancel_unwanted_input(eddy_stream *stream) {
  if (stream->receiving == RECEIVING_ON_DEMAND && !eddy__stream_has_reader(stream) &&
      !stream->upper)
    eddy__sys_cancel(&stream->io->read_request);
}

/* Waits, as a read, until the stream is NOT_RECEIVING. */
int eddy__stream_await_input_idle(eddy_stream *stream);

/* Fails the waiting read, and drops all input. */
void eddy__stream_abandon_input(eddy_stream *stream);

/* write.c */

/* Sends what it can. Returns 0 if all has gone out, -EAGAIN, or the stream's failure. */
int eddy__stream_advance_output(eddy_stream *stream);

/* The same for what is in the buffers alone, and not for the writes that wait. */
int eddy__stream_send_buffered(eddy_stream *stream);

/* Takes the result of the driver's pending send. -ECANCELED only means that nothing went out. */
void eddy__stream_sent(eddy_stream *stream, int64_t result);

/* Takes over `error`, and makes it the output's failure unless that has one. Fails what waits. */
void eddy__stream_fail_output(eddy_stream *stream, eddy_error *error);

/* Returns, once, an error for output that a disk has refused, if no caller has been told. Otherwise
 * NULL: a peer that has left is no failure of the program's. */
eddy_error *eddy__stream_take_unreported_error(eddy_stream *stream);

/* close.c */

/* Fails with -EBADF unless the stream is its user's to close or to give away. */
int eddy__stream_check_owned(const eddy_stream *stream);

/* The close function of the stream's resource. */
void eddy__stream_close_resource(eddy_resource *resource);

/* Takes a close as far as it can go. */
void eddy__stream_advance_close(eddy_stream *stream);

/* The run function of the stream's runnable. */
int eddy__stream_run(eddy_runnable *runnable);

/* exit.c */

/* Returns what flushes this loop's streams at exit(), or NULL without memory. */
eddy_exit_flusher *eddy__streams_exit_flusher(void);

#endif

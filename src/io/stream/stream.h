/* The inside of a stream. */
#ifndef EDDY_IO_STREAM_H
#define EDDY_IO_STREAM_H

#include "../complete.h"
#include "byte_queue.h"
#include "loop/private.h"

#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/transport.h>

/* What a transport on a descriptor does beyond the public interface. Such a transport may also push
 * input, with eddy__stream_receive(). A function that gives -EAGAIN wakes the stream later. */
typedef struct {
  /* Like the transport's write, but may keep `bytes` and return EDDY_PENDING, to call
   * eddy__stream_sent() later. That lets one system call carry the output of many streams. */
  int64_t (*send)(void *state, const void *bytes, size_t size);
  /* After the last flush: returns 0 once closing cannot lose what was sent, or else when to ask
   * again, and says whether that is worth keeping the loop alive for. May be NULL. */
  eddy_time (*linger)(void *state, bool *urgent);
  /* Ends all requests. Returns 0 once the transport can be closed, or -EAGAIN. */
  int (*stop)(void *state, bool reset);
  bool never_stalls; /* no peer can hold its output up, so a close need not be cut short */
} stream_driver;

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
  const stream_driver *driver; /* NULL unless the stream is on a descriptor */
  void *state;
  eddy_stream *lower, *upper;
  const char *lender; /* who alone may close it, or NULL */
  stream_stage stage;
  output_stage output_stage;
  bool receiving;   /* the transport will push input, so there is no need to ask it */
  bool input_ended; /* by a failure, if there is an `input_error` */
  bool lent;        /* the user may hold pointers into `input` */
  bool sending;     /* the driver has the front of `outgoing` */
  bool draining;    /* `outgoing` may still list bytes that the transport has just taken */
  bool resetting;
  bool output_error_told; /* a caller has had it, or has given up on the output */

  struct read_op *reader;
  struct read_op *peeker; /* a task's peek, until the task has taken its pointer */
  byte_queue input;
  byte_queue outgrown; /* what `input` was when it was lent */
  eddy_error *input_error;

  byte_queue gathered; /* follows `outgoing`, which must not move while it is being sent */
  byte_queue outgoing;
  eddy_link writers; /* waiting writes, flushes and shutdowns */
  size_t waiting_size;
  uint64_t drained; /* how many bytes have left the two buffers */
  eddy_error *output_error;

  eddy_flusher flusher;
  /* Keeps the loop alive while output is unsent or a close is under way. It runs at the deadlines
   * of a close, and at last to free the stream. */
  eddy_runnable keeper;
  eddy_exit_flusher *exit_flusher; /* the loop's, which counts the open keepers */
  struct close_op *closer;
  eddy_time close_timeout;
};

/* stream.c */

/* Opens the keeper if it is not open. */
void eddy__stream_keep(eddy_stream *stream);

/* Closes the keeper, which must be open. */
static inline void eddy__stream_stop_keeping(eddy_stream *stream) {
  eddy_runnable_close(&stream->keeper);
  eddy__exit_flusher_count(stream->exit_flusher, -1);
}

/* Wakes the stream before the loop next waits, for callers that may be inside one of its calls. */
static inline void eddy__stream_wake_soon(eddy_stream *stream) {
  eddy__flush_soon(&stream->flusher);
}

/* read.c */

/* Completes the waiting read, if it can be. */
void eddy__stream_serve_reader(eddy_stream *stream);

/* Takes a read's result from the transport: a count of `bytes`, 0 or a failure. */
void eddy__stream_receive(eddy_stream *stream, int64_t result, const char *bytes);

/* Waits, as a read, until the transport pushes no more. */
int eddy__stream_await_quiet(eddy_stream *stream);

/* Fails the waiting read, and drops all input. */
void eddy__stream_abandon_input(eddy_stream *stream);

/* write.c */

/* Moves output along. Returns 0 if all has gone out, -EAGAIN, or the stream's failure. */
int eddy__stream_pump(eddy_stream *stream);

/* The same for what is in the buffers alone, and not for the writes that wait. */
int eddy__stream_send_buffered(eddy_stream *stream);

/* Takes the outcome of the driver's send. */
void eddy__stream_sent(eddy_stream *stream, int64_t result);

/* Makes `error`, which it takes over, stick unless another does, and fails what waits. */
void eddy__stream_fail_output(eddy_stream *stream, eddy_error *error);

/* Returns, once, an error for output that a disk has refused, if no caller has been told. Otherwise
 * NULL: a peer that has left is no failure of the program's. */
eddy_error *eddy__stream_take_loss(eddy_stream *stream);

/* close.c */

/* Fails with -EBADF unless the stream is its user's to close or to give away. */
int eddy__stream_check_owned(const eddy_stream *stream);

/* The close function of the stream's resource. */
void eddy__stream_close_resource(eddy_resource *resource);

/* Takes a close as far as it can go. */
void eddy__stream_advance_close(eddy_stream *stream);

/* The keeper's run function. */
int eddy__stream_run_keeper(eddy_runnable *keeper);

/* exit.c */

/* Returns what flushes this loop's streams at exit(), or NULL without memory. */
eddy_exit_flusher *eddy__streams_exit_flusher(void);

#endif

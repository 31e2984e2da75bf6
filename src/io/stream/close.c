/* Closing a stream. `stage` only moves forward:
 *
 *     OPEN --close--> FLUSHING --all sent--> LINGERING --> STOPPING --no request--> CLOSED
 *                        \--failure, timeout, cancellation or reset--^
 *
 * - FLUSHING: the waiting read has failed, and input is dropped from here on. Buffered output and
 *   waiting writes go out, for up to `close_timeout`.
 * - LINGERING: the kernel has all the output, so eddy_close() returns. A socket may stay open for a
 *   while, lest the kernel drop that output (socket.c). Other streams pass straight through.
 * - STOPPING: the OS's requests are cancelled. They use the handle and the buffers, so neither can
 *   go until they have completed. With `resetting`, the peer gets a reset and not a clean end.
 * - CLOSED: the transport is gone. The memory is freed in the close phase of the loop.
 *
 * In every stage but OPEN, the stream's runnable is open and no read waits. Any event only calls
 * eddy__stream_advance_close(), which goes through as many stages as it can. */
#include "stream.h"

#include <eddy/task.h>

typedef struct close_op {
  eddy_op op;
  eddy_stream *stream;  /* until the close starts */
  eddy_stream *closing; /* from then on */
} close_op;

static void complete_close_op(eddy_stream *stream) {
  close_op *close = stream->closer;
  stream->closer = NULL;
  if (close && stream->output_error)
    eddy_op_fail(&close->op, eddy_error_retain(stream->output_error));
  else if (close)
    eddy_op_complete(&close->op, 0);
}

static void enter_stage(eddy_stream *stream, stream_stage stage) {
  assert(stream->stage != STREAM_OPEN && stage >= stream->stage);
  stream->stage = stage;
  eddy_runnable_unschedule(&stream->runnable);
}

/* Only a stage that has to wait pays for a timer. */
static void set_stage_deadline(eddy_stream *stream, eddy_time deadline) {
  if (deadline != EDDY_FOREVER && eddy_list_empty(&stream->runnable.link))
    eddy_runnable_schedule_at(&stream->runnable, deadline);
}

static int flush_for_close(eddy_stream *stream) {
  int result = eddy__stream_advance_output(stream);
  /* A descriptor gets no shutdown, which would end the output of all who share it. The last close
   * of it does that. */
  if (result < 0 || stream->driver || stream->output_stage != OUTPUT_OPEN)
    return result;
  stream->output_stage = OUTPUT_ENDING;
  return eddy__stream_advance_output(stream);
}

static void close_transport(eddy_stream *stream) {
  assert(!stream->receiving && !stream->sending && eddy_list_empty(&stream->writers));
  enter_stage(stream, STREAM_CLOSED);
  stream->transport->close(stream->state);
  stream->state = NULL;
  stream->io = NULL;
  if (stream->lower) {
    stream->lower->upper = NULL;
    stream->lower->output_error_reported |= stream->output_error != NULL;
    (stream->resetting ? eddy_stream_reset : eddy_stream_release)(stream->lower);
    stream->lower = NULL;
  }
  complete_close_op(stream);
  /* Later, since callers up the stack may still look at the stream. */
  eddy_runnable_schedule(&stream->runnable, EDDY_PHASE_CLOSE);
}

static void stop_lingering(eddy_stream *stream) {
  eddy_resource_forget(&stream->resource);
  eddy_runnable_set_referenced(&stream->runnable, true);
  enter_stage(stream, STREAM_STOPPING);
}

void eddy__stream_close_resource(eddy_resource *resource) {
  eddy_stream *stream = EDDY_CONTAINER(resource, eddy_stream, resource);
  if (stream->stage != STREAM_LINGERING || stream->runnable.referenced) {
    eddy_stream_release(stream);
    return;
  }
  stop_lingering(stream);
  eddy__stream_advance_close(stream);
}

/* The stream lingers on for as long as the loop has other reasons to run. It becomes a resource
 * again, so that freeing the loop ends the lingering. */
static void linger_in_background(eddy_stream *stream) {
  eddy_runnable_set_referenced(&stream->runnable, false);
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  const char *site = stream->resource.site;
  eddy_resource_open(&stream->resource, "closing socket", eddy__stream_close_resource);
  stream->resource.site = site;
  stream->resource.state = EDDY_RESOURCE_CLOSED;
  eddy_context_enter(caller);
}

void eddy__stream_advance_close(eddy_stream *stream) {
  assert(stream->stage != STREAM_OPEN && stream->runnable.context && !stream->reader);
  const stream_driver *driver = stream->driver;
  if (stream->stage == STREAM_FLUSHING) {
    int result = flush_for_close(stream);
    if (result == -EAGAIN) {
      set_stage_deadline(stream, eddy_deadline(stream->close_timeout));
      return;
    }
    stream->resetting = result < 0;
    enter_stage(stream, stream->resetting ? STREAM_STOPPING : STREAM_LINGERING);
  }
  if (stream->stage == STREAM_LINGERING) {
    bool may_linger = driver && driver->linger && !stream->input_ended;
    bool keeps_loop_alive = true;
    eddy_time until = may_linger ? driver->linger(stream->state, &keeps_loop_alive) : 0;
    if (until) {
      if (!keeps_loop_alive && stream->runnable.referenced)
        linger_in_background(stream);
      set_stage_deadline(stream, until);
      complete_close_op(stream);
      return;
    }
    stop_lingering(stream);
  }
  if (stream->stage == STREAM_STOPPING &&
      (!driver || driver->stop(stream->state, stream->resetting) == 0))
    close_transport(stream);
}

int eddy__stream_check_owned(const eddy_stream *stream) {
  int status = eddy_resource_check(&stream->resource);
  if (status < 0 || !(stream->lender || stream->upper))
    return status;
  return eddy_fail(-EBADF,
                   "the %s is only borrowed from %s%s, and must not be closed or given away",
                   stream->resource.name, stream->upper ? "its " : "",
                   stream->upper ? stream->upper->resource.name : stream->lender);
}

static int mark_closed(eddy_stream *stream) {
  bool open = eddy_context_current() && stream->resource.state == EDDY_RESOURCE_OPEN;
  if (open && eddy__stream_check_owned(stream) < 0)
    return eddy_print_mistake(-EBADF);
  return eddy_resource_mark_closed(&stream->resource);
}

static void begin_close(eddy_stream *stream) {
  assert(stream->stage == STREAM_OPEN);
  eddy__stream_abandon_input(stream);
  eddy__stream_hold_loop(stream);
  stream->stage = STREAM_FLUSHING;
}

static void abort_close(eddy_stream *stream, int code, const char *reason) {
  eddy__stream_fail_output(stream, eddy_error_new(code, NULL, "%s", reason));
  stream->resetting = true;
  enter_stage(stream, STREAM_STOPPING);
  eddy__stream_advance_close(stream);
}

static void free_memory(void *stream) { eddy_dealloc(stream, sizeof(eddy_stream)); }

static void free_stream(eddy_stream *stream) {
  eddy_error *unreported = eddy__stream_take_unreported_error(stream);
  eddy__stream_release_loop(stream);
  eddy_list_remove(&stream->flusher.link);
  queue_clear(&stream->gathered);
  queue_clear(&stream->outgoing);
  eddy_error_release(stream->input_error);
  eddy_error_release(stream->output_error);
  eddy_resource_retire(eddy_pointer(stream, free_memory));
  if (unreported)
    eddy_context_fail(eddy_context_background(), unreported, false);
}

int eddy__stream_run(eddy_runnable *runnable) {
  eddy_stream *stream = EDDY_CONTAINER(runnable, eddy_stream, runnable);
  if (stream->stage == STREAM_CLOSED) {
    free_stream(stream);
  } else if (stream->stage == STREAM_FLUSHING) {
    abort_close(stream, -ETIMEDOUT, "the peer did not take the output before the close timeout");
  } else {
    eddy__stream_advance_close(stream);
  }
  return 0;
}

static void close_in_background(eddy_stream *stream, bool reset) {
  if (!stream)
    return;
  /* This often runs while a failure is being returned. */
  eddy_error *current = eddy_error_swap(NULL);
  if (mark_closed(stream) == 0) {
    begin_close(stream);
    stream->output_error_reported |= reset;
    if (reset)
      abort_close(stream, -ECANCELED, "the stream was reset");
    else
      eddy__stream_advance_close(stream);
  }
  eddy_error_release(eddy_error_swap(current));
}

void eddy_stream_release(eddy_stream *stream) { close_in_background(stream, false); }

void eddy_stream_reset(eddy_stream *stream) { close_in_background(stream, true); }

eddy_time eddy_stream_set_close_timeout(eddy_stream *stream, eddy_time timeout) {
  eddy_time previous = stream->close_timeout;
  stream->close_timeout = timeout;
  return previous;
}

static bool close_can_be_cancelled(const eddy_stream *stream) {
  return !stream->driver || !stream->driver->is_file;
}

static int64_t start_close(eddy_op *op) {
  close_op *close = (close_op *)op;
  eddy_stream *stream = close->closing = close->stream;
  close->stream = NULL;
  int status = mark_closed(stream);
  if (status < 0)
    return status;
  begin_close(stream);
  stream->output_error_reported = true;
  if (eddy_cancelled() && close_can_be_cancelled(stream)) {
    /* A pipe or terminal cannot be reset, and should at least get what it can take at once. */
    eddy__stream_advance_output(stream);
    abort_close(stream, -ECANCELED, "the close was cancelled");
  } else {
    eddy__stream_advance_close(stream);
  }
  if (stream->stage == STREAM_LINGERING || stream->stage == STREAM_CLOSED)
    return stream->output_error ? eddy_rethrow(eddy_error_retain(stream->output_error)) : 0;
  stream->closer = close;
  return EDDY_PENDING;
}

static void cancel_close(eddy_op *op) {
  eddy_stream *stream = ((close_op *)op)->closing;
  if (stream->stage == STREAM_FLUSHING && close_can_be_cancelled(stream))
    abort_close(stream, -ECANCELED, "the close was cancelled");
}

/* Even a close that could not start frees the stream. */
static void finish_close(eddy_op *op) { eddy_stream_release(((close_op *)op)->stream); }

static const eddy_op_type close_type = {
    .name = "close",
    .size = sizeof(close_op),
    .start = start_close,
    .cancel = cancel_close,
    .finish = finish_close,
    .must_start = true,
    .phase = EDDY_PHASE_CLOSE,
};

int(eddy_close)(eddy_stream *stream) {
  return stream ? (int)eddy_op_await(&close_type, &(close_op){.stream = stream}.op) : 0;
}

eddy_id(eddy_close_cb)(eddy_stream *stream, eddy_callback *callback, void *data) {
  return eddy_op_submit(&close_type, &(close_op){.stream = stream}.op, callback, data);
}

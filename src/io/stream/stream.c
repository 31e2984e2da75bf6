/* Making a stream, and waking it. */
#include "stream.h"

#define DEFAULT_CLOSE_TIMEOUT EDDY_SECONDS(30)

static const eddy_runnable_type runnable_type = {.name = "stream output", .run = eddy__stream_run};

void eddy__stream_hold_loop(eddy_stream *stream) {
  if (stream->runnable.context)
    return;
  eddy_runnable_open(&stream->runnable, &runnable_type, eddy_context_background());
  eddy__exit_flusher_count(stream->exit_flusher, 1);
}

void eddy_stream_wake(eddy_stream *stream) {
  if (stream->stage != STREAM_OPEN) {
    eddy__stream_advance_close(stream);
    return;
  }
  if (eddy__stream_has_reader(stream) && (!stream->receiving || stream->input_ended))
    eddy__stream_serve_reader(stream);
  eddy__stream_cancel_unwanted_input(stream);
  if (stream->runnable.context)
    eddy__stream_advance_output(stream);
  if (stream->upper)
    eddy_stream_wake(stream->upper);
}

static void wake_flusher(eddy_flusher *flusher) {
  eddy_stream_wake(EDDY_CONTAINER(flusher, eddy_stream, flusher));
}

int(eddy_stream_new)(const eddy_transport *transport, void *state, eddy_stream *lower,
                     eddy_stream **made) {
  if (!eddy_context_current())
    return eddy_fail(-EPERM, "a stream needs a loop on this thread");
  if (lower && !lower->upper && eddy__stream_check_owned(lower) < 0)
    return -EBADF;
  if (lower &&
      (eddy__stream_has_reader(lower) || lower->upper || !eddy_list_empty(&lower->writers)))
    return eddy_fail(-EBUSY, "the lower stream is in use");
  eddy_exit_flusher *exit_flusher = eddy__streams_exit_flusher();
  eddy_stream *stream = exit_flusher ? eddy_alloc(sizeof *stream) : NULL;
  if (!stream)
    return -ENOMEM;
  *stream = (eddy_stream){
      .transport = transport,
      .state = state,
      .lower = lower,
      .flusher.flush = wake_flusher,
      .exit_flusher = exit_flusher,
      .close_timeout = lower ? lower->close_timeout : DEFAULT_CLOSE_TIMEOUT,
  };
  eddy_list_init(&stream->writers);
  eddy_list_init(&stream->flusher.link);
  eddy_resource_open(&stream->resource, transport->name, eddy__stream_close_resource);
  if (lower) {
    eddy_resource_forget(&lower->resource);
    lower->upper = stream;
  }
  *made = stream;
  return 0;
}

void eddy_stream_lend(eddy_stream *stream, const char *lender) { stream->lender = lender; }

void *eddy_stream_state(const eddy_stream *stream, const eddy_transport *transport) {
  return stream->transport == transport ? stream->state : NULL;
}

eddy_value eddy_stream_value(eddy_stream *stream) {
  return stream ? eddy_resource_value(&stream->resource) : eddy_number(0);
}

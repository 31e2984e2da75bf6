/* A stream's output.
 *
 *     waiting writes --copy--> gathered --> outgoing --> transport
 *            \--a large piece, while both buffers are empty--^
 *
 * Small writes are copied to `gathered`, and so succeed at once. Before the loop next waits, that
 * becomes `outgoing` and is sent. The two hold up to EDDY_STREAM_BUFFER bytes, unless
 * eddy_write_now() adds more. A write that finds no room waits in `writers`, as do flushes and
 * shutdowns, and only the first there makes progress. `sending` says what memory the OS has:
 *
 * - NOT_SENDING: none. A transport that is not on a descriptor is always in this state.
 * - SENDING_BUFFER: `outgoing`, which must not move or be freed until eddy__stream_sent().
 * - SENDING_DIRECTLY: the caller's memory or file of the first writer, which must not complete
 *   until then, even if it is cancelled or the output fails. Both buffers are empty.
 *
 * A shutdown takes `output_stage` from OPEN to ENDING once all before it has gone out, and to ENDED
 * once the transport has marked the end. At any stage the output may fail. The first failure stays
 * in `output_error`: unsent bytes are dropped, and all waiting and later writes get it.
 *
 * A write that fits the buffer is taken whole or not at all, so cancelling it does no harm. If a
 * larger one is cancelled after a part has gone out, the output fails, since the peer would take
 * the next write for the missing part. */
#include "write.h"

#include <eddy/task.h>
#include <stdlib.h>

/* From this size up, a system call of its own costs less than a copy or a turn's delay. */
enum { LARGE_SIZE = 32 * 1024 };

static bool has_data(const write_op *write) {
  return write->kind == WRITE_BYTES || write->kind == WRITE_FILE;
}

static size_t buffered(const eddy_stream *stream) {
  return queue_size(&stream->gathered) + queue_size(&stream->outgoing);
}

static size_t room(const eddy_stream *stream) {
  return EDDY_STREAM_BUFFER - MIN(buffered(stream), EDDY_STREAM_BUFFER);
}

static int output_failure(const eddy_stream *stream) {
  return eddy_rethrow(eddy_error_retain(stream->output_error));
}

/* For a result that goes to the caller of a write, who then knows of the failure. */
static int note_reported(eddy_stream *stream, int result) {
  stream->output_error_reported |= result < 0 && stream->output_error;
  return result;
}

static int check_writable(eddy_stream *stream) {
  if (stream->output_error)
    return note_reported(stream, output_failure(stream));
  return stream->output_stage == OUTPUT_OPEN ? 0 : eddy_fail(-EPIPE, "the output was shut down");
}

static void complete_write(write_op *write, int64_t result) {
  assert(write->stream->waiting_size >= write->size);
  write->stream->waiting_size -= write->size;
  eddy__complete_with_details(&write->op, result);
}

static write_op *first_writer(const eddy_stream *stream) {
  return eddy_list_empty(&stream->writers) ? NULL : (write_op *)EDDY_OP_OF(stream->writers.next);
}

/* The peer knows nothing of output that we lost for want of memory, so a read could wait for ever
 * for its answer. */
static void fail_input_too(eddy_stream *stream) {
  int code = eddy_error_code(stream->output_error);
  if ((code != -ENOMEM && code != -ENOBUFS) || stream->input_ended || stream->stage != STREAM_OPEN)
    return;
  stream->input_ended = true;
  stream->input_error = eddy_error_retain(stream->output_error);
  eddy__stream_wake_soon(stream);
}

void eddy__stream_fail_output(eddy_stream *stream, eddy_error *error) {
  if (stream->output_error) {
    eddy_error_release(error);
  } else {
    stream->output_error = error;
    fail_input_too(stream);
  }
  stream->output_error_reported |= !eddy_list_empty(&stream->writers);
  if (stream->sending)
    eddy__sys_cancel(&stream->io->write_request);
  /* What the OS still has is left for eddy__stream_sent(), which calls this again. */
  if (stream->sending == SENDING_DIRECTLY)
    return;
  for (write_op *write; (write = first_writer(stream));)
    eddy_op_fail(&write->op, eddy_error_retain(stream->output_error));
  stream->waiting_size = 0;
  queue_clear(&stream->gathered);
  if (!stream->sending)
    queue_clear(&stream->outgoing);
}

eddy_error *eddy__stream_take_unreported_error(eddy_stream *stream) {
  int code = stream->output_error ? eddy_error_code(stream->output_error) : 0;
  bool is_file = stream->driver && stream->driver->is_file;
  bool by_disk = code == -ENOSPC || code == -EDQUOT || (is_file && code < 0 && code != -ECANCELED);
  if (!by_disk || stream->output_error_reported)
    return NULL;
  stream->output_error_reported = true;
  return eddy_error_new(code, eddy_error_retain(stream->output_error),
                        "output to the stream that was opened at %s is lost",
                        stream->resource.site ?: "an unknown place");
}

/* If `result` is a failure of the transport, fails the output. Returns `result`. */
static int record_failure(eddy_stream *stream, int result) {
  if (result >= 0 || result == -EAGAIN)
    return result;
  eddy__stream_fail_output(stream, eddy_error_take(result));
  return output_failure(stream);
}

static void flush_soon(eddy_stream *stream) {
  if (eddy_list_empty(&stream->flusher.link))
    eddy__stream_wake_soon(stream);
  if (!stream->runnable.context)
    eddy__stream_hold_loop(stream);
}

static int gather(eddy_stream *stream, const void *bytes, size_t size) {
  if (queue_append(&stream->gathered, bytes, size) < 0)
    return -ENOMEM;
  flush_soon(stream);
  return 0;
}

/* The transport does not keep `bytes`. */
static ssize_t write_to_transport(eddy_stream *stream, const char *bytes, size_t size) {
  assert(!stream->sending);
  if (stream->lower) {
    if (room(stream->lower) == 0)
      return -EAGAIN;
    size = MIN(size, EDDY_TRANSPORT_BATCH);
  }
  return stream->transport->write(stream->state, bytes, size);
}

/* The OS may keep `bytes`. Then `sending` becomes `state`, and the result is -EAGAIN. */
static ssize_t start_send(eddy_stream *stream, const char *bytes, size_t size, send_state state) {
  if (!stream->driver)
    return write_to_transport(stream, bytes, size);
  assert(!stream->sending);
  /* A close should not have to wait a turn for its last bytes. */
  bool batch = size < LARGE_SIZE && stream->stage == STREAM_OPEN;
  int64_t count = stream->driver->send(stream->state, bytes, size, batch);
  if (count != EDDY_PENDING)
    return count;
  stream->sending = state;
  return -EAGAIN;
}

static void drop_sent(eddy_stream *stream, size_t count) {
  assert(count <= queue_size(&stream->outgoing));
  stream->outgoing.start += count;
  stream->drained += count;
}

static int send_buffers(eddy_stream *stream) {
  byte_queue *outgoing = &stream->outgoing;
  while (!stream->sending) {
    if (queue_size(outgoing) == 0) {
      queue_clear(outgoing);
      if (queue_size(&stream->gathered) == 0)
        return 0;
      *outgoing = stream->gathered;
      stream->gathered = (byte_queue){0};
    }
    ssize_t count = start_send(stream, queue_front(outgoing), queue_size(outgoing), SENDING_BUFFER);
    if (count < 0)
      return (int)count;
    drop_sent(stream, count);
  }
  return -EAGAIN;
}

/* Hands the buffers to the transport. Returns 0 once they are empty, -EAGAIN or a failure. */
static int drain(eddy_stream *stream) {
  stream->draining = true;
  int result = send_buffers(stream);
  stream->draining = false;
  return result;
}

/* Like drain(), all the way to the kernel, and with the end of output if that is due. */
static int flush_all_levels(eddy_stream *stream) {
  const eddy_transport *transport = stream->transport;
  int result = drain(stream);
  if (result == 0 && stream->output_stage == OUTPUT_ENDING) {
    result = transport->shutdown ? transport->shutdown(stream->state) : 0;
    if (result == 0)
      stream->output_stage = OUTPUT_ENDED;
    if (result == 0 && stream->lower && stream->stage == STREAM_OPEN)
      stream->lower->output_stage = MAX(stream->lower->output_stage, OUTPUT_ENDING);
  }
  if (result == 0 && transport->flush)
    result = transport->flush(stream->state);
  return result == 0 && stream->lower ? eddy__stream_advance_output(stream->lower) : result;
}

void eddy__stream_consume_written(write_op *write, size_t count) {
  assert(count <= write->piece.size);
  if (write->kind == WRITE_BYTES)
    write->piece.data += count;
  write->piece.size -= count;
  write->size -= count;
  write->stream->waiting_size -= count;
  write->begun = true;
}

static void complete_cancelled(write_op *write) {
  eddy_stream *stream = write->stream;
  /* A shutdown that has begun goes on by itself. */
  complete_write(write, write->begun && write->kind == WRITE_SHUTDOWN ? 0 : -ECANCELED);
  if (write->begun && has_data(write))
    eddy__stream_fail_output(
        stream, eddy_error_new(-ECONNABORTED, NULL, "a write was cancelled after a part was sent"));
  eddy__stream_wake_soon(stream);
}

void eddy__stream_sent(eddy_stream *stream, int64_t result) {
  assert(stream->sending);
  write_op *direct = stream->sending == SENDING_DIRECTLY ? first_writer(stream) : NULL;
  assert(!direct || buffered(stream) == 0);
  stream->sending = NOT_SENDING;
  int64_t count = result == -ECANCELED ? 0 : result;
  if (count < 0 || stream->output_error) {
    eddy__stream_fail_output(stream, count < 0 ? eddy_error_take((int)count) : NULL);
  } else if (!direct) {
    drop_sent(stream, count);
  } else {
    if (count > 0)
      eddy__stream_consume_written(direct, count);
    if (direct->cancelled && direct->size > 0)
      complete_cancelled(direct);
  }
}

/* Returns 0 once all of the write is sent or buffered, -EAGAIN, or a failure. */
static int advance_bytes(write_op *write) {
  eddy_stream *stream = write->stream;
  if (stream->sending == SENDING_DIRECTLY)
    return -EAGAIN;
  while (write->size > 0) {
    while (write->piece.size == 0)
      write->piece = *write->later_pieces++;
    size_t space = room(stream);
    bool whole = write->size <= EDDY_STREAM_BUFFER && !write->begun;
    bool copy = write->size <= space || (!whole && space > 0 && write->piece.size < LARGE_SIZE);
    ssize_t count = -EAGAIN;
    if (write->piece.size >= LARGE_SIZE && buffered(stream) == 0)
      count = copy ? write_to_transport(stream, write->piece.data, write->piece.size)
                   : start_send(stream, write->piece.data, write->piece.size, SENDING_DIRECTLY);
    if (count == -EAGAIN && copy) {
      count = (ssize_t)MIN(write->piece.size, space);
      if (gather(stream, write->piece.data, count) < 0)
        return -ENOMEM;
    }
    if (count >= 0)
      eddy__stream_consume_written(write, count);
    else if (count != -EAGAIN || buffered(stream) == 0 || (count = drain(stream)) < 0)
      return (int)count;
  }
  return 0;
}

static void set_mark(write_op *flush, eddy_stream *level) {
  flush->level = level;
  flush->mark = level->drained + buffered(level);
}

/* Does not wait for empty buffers, which a steady eddy_write_now() could put off for ever. */
static int advance_flush(write_op *flush) {
  if (!flush->level)
    set_mark(flush, flush->stream);
  int result = flush_all_levels(flush->stream);
  while (result == -EAGAIN && flush->level->drained >= flush->mark) {
    eddy_stream *level = flush->level;
    if (level->output_stage == OUTPUT_ENDING || level->transport->flush)
      break;
    if (!level->lower)
      return 0;
    set_mark(flush, level->lower);
  }
  return result;
}

static int advance(write_op *write) {
  eddy_stream *stream = write->stream;
  if (write->kind == WRITE_BYTES)
    return advance_bytes(write);
  if (write->kind == WRITE_FILE)
    return drain(stream) ?: eddy__stream_advance_file(write);
  if (write->kind == WRITE_FLUSH)
    return advance_flush(write);
  if (stream->output_stage == OUTPUT_OPEN) {
    int result = flush_all_levels(stream);
    if (result < 0)
      return result;
    stream->output_stage = OUTPUT_ENDING;
    write->begun = true;
  }
  return flush_all_levels(stream);
}

static int serve_writers(eddy_stream *stream) {
  for (write_op *write; (write = first_writer(stream));) {
    int result = has_data(write) ? check_writable(stream) : 0;
    int progress = result == 0 ? advance(write) : 0;
    if (progress < 0)
      return progress;
    complete_write(write, result);
  }
  return 0;
}

int eddy__stream_advance_output(eddy_stream *stream) {
  int result = stream->output_error
                   ? output_failure(stream)
                   : record_failure(stream, serve_writers(stream) ?: flush_all_levels(stream));
  if (result == -EAGAIN)
    eddy__stream_hold_loop(stream);
  else if (stream->stage == STREAM_OPEN && stream->runnable.context)
    eddy__stream_release_loop(stream);
  return result;
}

int eddy__stream_send_buffered(eddy_stream *stream) {
  return stream->output_error ? output_failure(stream)
                              : record_failure(stream, flush_all_levels(stream));
}

static int measure(write_op *write) {
  write->size = write->piece.size;
  for (size_t i = 0; i < write->later_count; i++)
    if (__builtin_add_overflow(write->size, write->later_pieces[i].size, &write->size))
      return eddy_fail(-EOVERFLOW, "the pieces of a write are too large");
  return 0;
}

static int copy_pieces(write_op *write) {
  write->copied_pieces = calloc(write->later_count, sizeof(eddy_bytes));
  if (!write->copied_pieces)
    return -ENOMEM;
  write->later_pieces =
      memcpy(write->copied_pieces, write->later_pieces, write->later_count * sizeof(eddy_bytes));
  return 0;
}

int64_t eddy__stream_start_write(eddy_op *op) {
  write_op *write = (write_op *)op;
  eddy_stream *stream = write->stream;
  if (eddy_resource_check(&stream->resource) < 0)
    return -EBADF;
  int result = has_data(write) || stream->output_error ? check_writable(stream) : 0;
  result = result ?: measure(write);
  bool first = eddy_list_empty(&stream->writers);
  if (result == 0 && write->borrows_pieces && (!first || write->size > room(stream)))
    result = copy_pieces(write);
  if (result < 0)
    return result;

  stream->waiting_size += write->size;
  result = first ? record_failure(stream, advance(write)) : -EAGAIN;
  if (result != -EAGAIN)
    return note_reported(stream, result);
  eddy_list_push(&stream->writers, &op->runnable.link);
  eddy__stream_hold_loop(stream);
  return EDDY_PENDING;
}

void eddy__stream_cancel_write(eddy_op *op) {
  write_op *write = (write_op *)op;
  eddy_stream *stream = write->stream;
  if (stream->sending == SENDING_DIRECTLY && write == first_writer(stream)) {
    write->cancelled = true;
    eddy__sys_cancel(&stream->io->write_request);
  } else {
    complete_cancelled(write);
  }
}

static void finish_write(eddy_op *op) { free(((write_op *)op)->copied_pieces); }

static const eddy_op_type write_type = {
    .name = "write",
    .size = sizeof(write_op),
    .start = eddy__stream_start_write,
    .cancel = eddy__stream_cancel_write,
    .finish = finish_write,
};

/* True if a write only adds to gathered bytes that are already due to go out, and so needs no
 * operation. It then never yields, but cannot starve the loop: the memory soon fills up, and the
 * next write is an operation again. */
static bool can_just_append(const eddy_stream *stream, size_t size) {
  return stream->resource.state == EDDY_RESOURCE_OPEN && queue_size(&stream->gathered) > 0 &&
         size <= queue_room(&stream->gathered) && size <= room(stream) &&
         eddy_list_empty(&stream->writers) && stream->output_stage == OUTPUT_OPEN &&
         eddy_task_current() && !eddy_cancelled();
}

int(eddy_write)(eddy_stream *stream, const void *bytes, size_t size) {
  if (can_just_append(stream, size))
    return queue_append(&stream->gathered, bytes, size);
  write_op write = {.stream = stream, .piece = {bytes, size}};
  return (int)eddy_op_await(&write_type, &write.op);
}

eddy_id(eddy_write_cb)(eddy_stream *stream, const void *bytes, size_t size, eddy_callback *callback,
                       void *data) {
  write_op write = {.stream = stream, .piece = {bytes, size}};
  return eddy_op_submit(&write_type, &write.op, callback, data);
}

int(eddy_writev)(eddy_stream *stream, const eddy_bytes *pieces, size_t count) {
  write_op write = {.stream = stream, .later_pieces = pieces, .later_count = count};
  return (int)eddy_op_await(&write_type, &write.op);
}

eddy_id(eddy_writev_cb)(eddy_stream *stream, const eddy_bytes *pieces, size_t count,
                        eddy_callback *callback, void *data) {
  write_op write = {
      .stream = stream, .later_pieces = pieces, .later_count = count, .borrows_pieces = count > 0};
  return eddy_op_submit(&write_type, &write.op, callback, data);
}

int(eddy_flush)(eddy_stream *stream) {
  return (int)eddy_op_await(&write_type, &(write_op){.stream = stream, .kind = WRITE_FLUSH}.op);
}

eddy_id(eddy_flush_cb)(eddy_stream *stream, eddy_callback *callback, void *data) {
  write_op flush = {.stream = stream, .kind = WRITE_FLUSH};
  return eddy_op_submit(&write_type, &flush.op, callback, data);
}

int(eddy_shutdown)(eddy_stream *stream) {
  return (int)eddy_op_await(&write_type, &(write_op){.stream = stream, .kind = WRITE_SHUTDOWN}.op);
}

eddy_id(eddy_shutdown_cb)(eddy_stream *stream, eddy_callback *callback, void *data) {
  write_op shutdown = {.stream = stream, .kind = WRITE_SHUTDOWN};
  return eddy_op_submit(&write_type, &shutdown.op, callback, data);
}

/* A waiting flush does not mind later bytes. */
static bool only_flushes_wait(const eddy_stream *stream) {
  EDDY_LIST_EACH (link, &stream->writers) {
    if (((write_op *)EDDY_OP_OF(link))->kind != WRITE_FLUSH)
      return false;
  }
  return true;
}

int eddy_write_now(eddy_stream *stream, const void *bytes, size_t size) {
  int result = eddy_resource_check(&stream->resource) ?: check_writable(stream);
  if (result < 0)
    return result;
  if (!only_flushes_wait(stream))
    return eddy_fail(-EBUSY, "another write to the stream is waiting");
  ssize_t sent =
      size >= LARGE_SIZE && buffered(stream) == 0 ? write_to_transport(stream, bytes, size) : 0;
  if (sent < 0 && sent != -EAGAIN)
    return note_reported(stream, record_failure(stream, (int)sent));
  sent = MAX(sent, 0);
  result = gather(stream, (const char *)bytes + sent, size - sent);
  if (result == 0 && room(stream) == 0)
    result = drain(stream);
  return result == -EAGAIN ? 0 : note_reported(stream, record_failure(stream, result));
}

size_t eddy_stream_unsent(const eddy_stream *stream) {
  size_t unsent = buffered(stream) + stream->waiting_size;
  return stream->lower ? unsent + eddy_stream_unsent(stream->lower) : unsent;
}

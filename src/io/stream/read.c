/* A stream's input, and how a read is cancelled.
 *
 * Two things may be waiting, and each has a life of its own. The *read* is the caller's operation:
 * `stream->reader`, at most one, or in its place the `waker` of eddy_try_peek(). The *request* is
 * what the OS has been asked for. It belongs to the stream and not to the read, and
 * `stream->receiving` says which kind is active:
 *
 * - NOT_RECEIVING: none. A read that needs input calls the transport, which may start one.
 * - RECEIVING_AHEAD: one that brings input whether or not a read waits. A socket that only we use
 *   has one until its buffer is full (socket.c). A file's read on the pool is one too (file.c).
 * - RECEIVING_ON_DEMAND: a single read of a pipe, a terminal, or a socket that is shared, or in
 *   bulk mode (socket.c).
 *   It runs only while a read waits, since other input may be meant for another process.
 *
 * No request holds the caller's buffer while it waits. It brings its bytes in the OS's memory, or
 * asks eddy__stream_input_space() where they go at the moment when it has them. Bytes that no read
 * takes stay in `stream->input`. The end of input, or a failure, comes after those and is final.
 *
 * A read is cancelled like this:
 *
 * 1. Its scope is cancelled or times out, and loop/context.c asks each runnable in it to end. Or
 *    eddy_cancel() asks just this one.
 * 2. loop/op.c looks whether the read is still pending. If it has completed, and its task has only
 *    not run yet, nothing happens: the caller gets the bytes. Otherwise it calls cancel_read().
 * 3. cancel_read() detaches the read from the stream, and completes it with -ECANCELED. It need not
 *    wait for the kernel, which does not have the buffer. The task or callback runs later, from the
 *    loop.
 * 4. A request that receives ahead goes on, and what it brings waits in `stream->input` for the
 *    next read. One on demand is cancelled, so that what arrives stays in the kernel, unless a
 *    layer such as TLS lies above, which may need input at any time.
 * 5. Cancelling a request only asks (sys/completions.h): it stays active until its last completion.
 *    On Linux that brings no bytes, but any that did would go to `stream->input` too. A new read
 *    that starts meanwhile waits for that completion, and then starts a new request.
 *
 * So a cancelled read has taken nothing, and no byte is lost. A read that needs many arrivals, for
 * a line or an exact size, leaves them in `stream->input` until it has them all. The exception is a
 * large exact read, which *collects* them in the caller's buffer to save a copy. If it is
 * cancelled, it copies them back.
 *
 * eddy_file_read() is no stream, and does lend its buffer: see io/fs/request.c. */
#include "stream.h"

#include <eddy/task.h>

/* The least that a transport is asked for: a whole TLS record. A read that is this large bypasses
 * the stream's buffer. */
enum { FILL_SIZE = 16 * 1024 };

/* An exact read that finds more than this unread does not collect. Otherwise one that is cancelled
 * and tried again and again would copy all of it back and forth each time. */
enum { MOST_MOVED = 4 * EDDY_STREAM_BUFFER };

typedef enum { READ_SOME, READ_EXACT, READ_LINE, READ_PEEK, READ_AWAIT_IDLE } read_kind;

typedef struct read_op {
  eddy_op op;
  eddy_stream *stream;
  read_kind kind;
  char *buffer;
  size_t size;
  size_t scanned; /* of the unread bytes, how many are known to hold no newline */
  bool collects;
  size_t collected; /* bytes in `buffer` that still count as the front of the unread input */
} read_op;

/* Pointers from eddy_stream_unread() may become invalid from here on. */
static void end_borrowing(eddy_stream *stream) {
  if (stream->old_input.memory)
    queue_clear(&stream->old_input);
  stream->input_borrowed = false;
}

static int reserve_input(eddy_stream *stream, size_t room) {
  if (queue_room(&stream->input) >= room)
    return 0;
  if (eddy__queue_grow(&stream->input, room, stream->input_borrowed ? &stream->old_input : NULL) <
      0)
    return -ENOMEM;
  stream->input_borrowed = false;
  return 0;
}

static void end_input(eddy_stream *stream, int64_t result) {
  if (result < 0 && !stream->input_ended)
    stream->input_error = eddy_error_take((int)result);
  stream->input_ended = true;
}

/* Into new memory, since `bytes` may well point into the old. */
static int prepend_input(eddy_stream *stream, const void *bytes, size_t size) {
  byte_queue *input = &stream->input, joined = {0};
  if (size > PTRDIFF_MAX || queue_reserve(&joined, size + queue_size(input)) < 0)
    return -ENOMEM;
  queue_append(&joined, bytes, size);
  queue_append(&joined, queue_front(input), queue_size(input));
  end_borrowing(stream);
  queue_clear(input);
  *input = joined;
  return 0;
}

/* Makes the stream's buffer hold all the unread input again. NULL is allowed. */
static void stop_collecting(read_op *read) {
  if (!read)
    return;
  if (read->collected > 0 && prepend_input(read->stream, read->buffer, read->collected) < 0) {
    /* Those bytes are lost. Fail even input that had ended well, and drop what came after them. */
    queue_clear(&read->stream->input);
    read->stream->input_ended = read->stream->input_error;
    end_input(read->stream, -ENOMEM);
  }
  read->collects = false;
  read->collected = 0;
}

static int64_t take(read_op *read, size_t size) {
  queue_take(&read->stream->input, read->buffer + read->collected, size - read->collected);
  return (int64_t)size;
}

static int64_t take_line(read_op *read, bool at_end) {
  const char *front = queue_front(&read->stream->input);
  size_t unread = queue_size(&read->stream->input);
  size_t limit = MIN(unread, read->size - 1);
  const char *newline = memchr(front + read->scanned, '\n', limit - read->scanned);
  read->scanned = limit;
  if (!newline && unread > limit)
    return eddy_fail(-EMSGSIZE, "a line is longer than %zu bytes", limit);
  if (!newline && !at_end)
    return EDDY_PENDING;
  size_t size = newline ? (size_t)(newline - front) + 1 : unread;
  read->buffer[size] = '\0';
  return take(read, size);
}

/* Gives the read's result from what is buffered, or EDDY_PENDING if it needs more. */
static int64_t take_buffered(read_op *read) {
  eddy_stream *stream = read->stream;
  size_t unread = read->collected + queue_size(&stream->input);
  if (stream->input_ended && unread < read->size && read->collects) {
    stop_collecting(read);
    unread = queue_size(&stream->input);
  }
  bool at_end = stream->input_ended && !stream->input_error;
  switch (read->kind) {
  case READ_SOME:
    return unread > 0 || at_end ? take(read, MIN(unread, read->size)) : EDDY_PENDING;
  case READ_EXACT:
    if (unread >= read->size || (at_end && unread == 0))
      return take(read, MIN(unread, read->size));
    return at_end ? eddy_fail(-ENODATA, "input ended after %zu of %zu bytes", unread, read->size)
                  : EDDY_PENDING;
  case READ_LINE:
    return take_line(read, at_end);
  case READ_PEEK:
    return unread >= read->size || at_end ? (int64_t)unread : EDDY_PENDING;
  default:
    return stream->receiving ? EDDY_PENDING : 0;
  }
}

/* True if the next bytes go straight to the buffer of `read`, which may be NULL. */
static bool bypasses_buffer(const eddy_stream *stream, const read_op *read) {
  return read && (read->kind == READ_SOME || read->collects) && queue_size(&stream->input) == 0 &&
         read->size - read->collected >= FILL_SIZE;
}

/* Returns where the next bytes go, or NULL without memory. */
static void *input_space(eddy_stream *stream, read_op *read, size_t *size) {
  byte_queue *input = &stream->input;
  if (read && read->collects)
    read->collected = (size_t)take(read, read->collected + queue_size(input));
  if (bypasses_buffer(stream, read)) {
    *size = read->size - read->collected;
    return read->buffer + read->collected;
  }
  /* Each call on a descriptor is a system call, so new memory has room for more. */
  bool roomy = stream->driver && queue_room(input) < FILL_SIZE;
  if (reserve_input(stream, roomy ? 3 * FILL_SIZE : FILL_SIZE) < 0)
    return NULL;
  *size = queue_room(input);
  return input->memory + input->end;
}

/* Takes the result of reading into what input_space() gave. */
static void add_input(eddy_stream *stream, read_op *read, int64_t result) {
  if (result <= 0)
    end_input(stream, result);
  else if (bypasses_buffer(stream, read))
    read->collected += result;
  else
    stream->input.end += result;
  assert(stream->input.end <= stream->input.capacity && (!read || read->collected <= read->size));
}

/* Gives the read's result, asking the transport for input as need be, or else EDDY_PENDING. */
static int64_t attempt(read_op *read) {
  eddy_stream *stream = read->stream;
  for (;;) {
    int64_t result = take_buffered(read);
    if (result != EDDY_PENDING)
      return result;
    if (stream->input_error && read->kind != READ_AWAIT_IDLE)
      return eddy_rethrow(eddy_error_retain(stream->input_error));
    if (stream->receiving)
      break;
    size_t size;
    void *space = input_space(stream, read, &size);
    result = space ? stream->transport->read(stream->state, space, size) : -ENOMEM;
    if (result == -EAGAIN)
      break;
    add_input(stream, read, result);
  }
  if (queue_size(&stream->input) == 0 && !stream->input_borrowed)
    queue_clear(&stream->input);
  return EDDY_PENDING;
}

static void schedule_waker(eddy_stream *stream) {
  eddy_runnable_schedule(stream->waker, EDDY_PHASE_POLL);
  stream->waker = NULL;
}

/* The waker's owner learns the result from its next peek. */
static void serve_waker(eddy_stream *stream) {
  read_op peek = {.stream = stream, .kind = READ_PEEK, .size = stream->waker_wanted};
  if (queue_size(&stream->input) < peek.size && !stream->input_ended) {
    eddy_error *current = eddy_error_swap(NULL);
    int64_t result = attempt(&peek);
    eddy_error_release(eddy_error_swap(current));
    if (result == EDDY_PENDING)
      return;
  }
  schedule_waker(stream);
}

void eddy__stream_serve_reader(eddy_stream *stream) {
  if (stream->waker) {
    serve_waker(stream);
    return;
  }
  read_op *read = stream->reader;
  assert(read && read->op.result == EDDY_PENDING && stream->stage == STREAM_OPEN);
  int64_t result = attempt(read);
  if (result == EDDY_PENDING)
    return;
  stream->reader = NULL;
  eddy__complete_with_details(&read->op, result);
  eddy__stream_cancel_unwanted_input(stream);
}

static bool takes_input(const eddy_stream *stream) {
  return stream->stage == STREAM_OPEN && !stream->input_ended;
}

static void announce_input(eddy_stream *stream) {
  /* A full wake would also send gathered output, earlier than need be. */
  if (stream->stage != STREAM_OPEN || stream->upper)
    eddy_stream_wake(stream);
  else if (eddy__stream_has_reader(stream))
    eddy__stream_serve_reader(stream);
}

void *eddy__stream_input_space(eddy_stream *stream, size_t *size) {
  return input_space(stream, stream->reader, size);
}

void eddy__stream_input_stored(eddy_stream *stream, int64_t result) {
  if (result <= 0 || takes_input(stream))
    add_input(stream, stream->reader, result);
  announce_input(stream);
}

void eddy__stream_receive(eddy_stream *stream, int64_t result, const char *bytes) {
  read_op *read = stream->reader;
  if (result <= 0) {
    end_input(stream, result);
  } else if (takes_input(stream)) {
    size_t size = (size_t)result;
    if (read && read->kind == READ_SOME && queue_size(&stream->input) == 0) {
      size_t taken = MIN(size, read->size);
      memcpy(read->buffer, bytes, taken);
      stream->reader = NULL;
      eddy_op_complete(&read->op, (int64_t)taken);
      bytes += taken;
      size -= taken;
    }
    if (reserve_input(stream, size) < 0)
      end_input(stream, -ENOMEM);
    else
      queue_append(&stream->input, bytes, size);
  }
  announce_input(stream);
}

void eddy__stream_abandon_input(eddy_stream *stream) {
  if (stream->reader)
    eddy_op_fail(&stream->reader->op, eddy_error_new(-ECANCELED, NULL, "the stream was closed"));
  if (stream->waker)
    schedule_waker(stream);
  if (stream->peeker)
    stream->peeker->stream = NULL;
  stream->reader = stream->peeker = NULL;
  eddy__stream_cancel_unwanted_input(stream);
  end_borrowing(stream);
  queue_clear(&stream->input);
}

static int64_t begin(read_op *read) {
  if (eddy_resource_check(&read->stream->resource) < 0)
    return -EBADF;
  if (eddy__stream_has_reader(read->stream))
    return eddy_fail(-EBUSY, "another read of the stream is waiting");
  if (read->size == 0 && (read->kind == READ_SOME || read->kind == READ_LINE))
    return eddy_fail(-EINVAL, "the buffer for a read is empty");
  end_borrowing(read->stream);
  read->collects = read->kind == READ_EXACT && read->size > EDDY_STREAM_BUFFER &&
                   queue_size(&read->stream->input) <= MOST_MOVED;
  return attempt(read);
}

static int64_t start_read(eddy_op *op) {
  read_op *read = (read_op *)op;
  int64_t result = begin(read);
  if (result == EDDY_PENDING)
    read->stream->reader = read;
  return result;
}

static void cancel_read(eddy_op *op) {
  read_op *read = (read_op *)op;
  eddy_stream *stream = read->stream;
  assert(stream->reader == read);
  stop_collecting(read);
  stream->reader = NULL;
  eddy_op_complete(op, -ECANCELED);
  eddy__stream_cancel_unwanted_input(stream);
}

static const eddy_op_type read_type = {
    .name = "read",
    .size = sizeof(read_op),
    .start = start_read,
    .cancel = cancel_read,
};

static ssize_t await_read(eddy_stream *stream, read_kind kind, void *buffer, size_t size) {
  read_op read = {.stream = stream, .kind = kind, .buffer = buffer, .size = size};
  return eddy_op_await(&read_type, &read.op);
}

static eddy_id submit_read(eddy_stream *stream, read_kind kind, void *buffer, size_t size,
                           eddy_callback *callback, void *data) {
  read_op read = {.stream = stream, .kind = kind, .buffer = buffer, .size = size};
  return eddy_op_submit(&read_type, &read.op, callback, data);
}

ssize_t(eddy_read)(eddy_stream *stream, void *buffer, size_t size) {
  return await_read(stream, READ_SOME, buffer, size);
}

eddy_id(eddy_read_cb)(eddy_stream *stream, void *buffer, size_t size, eddy_callback *callback,
                      void *data) {
  return submit_read(stream, READ_SOME, buffer, size, callback, data);
}

ssize_t(eddy_read_exact)(eddy_stream *stream, void *buffer, size_t size) {
  return await_read(stream, READ_EXACT, buffer, size);
}

eddy_id(eddy_read_exact_cb)(eddy_stream *stream, void *buffer, size_t size, eddy_callback *callback,
                            void *data) {
  return submit_read(stream, READ_EXACT, buffer, size, callback, data);
}

ssize_t(eddy_read_line)(eddy_stream *stream, char *line, size_t capacity) {
  return await_read(stream, READ_LINE, line, capacity);
}

eddy_id(eddy_read_line_cb)(eddy_stream *stream, char *line, size_t capacity,
                           eddy_callback *callback, void *data) {
  return submit_read(stream, READ_LINE, line, capacity, callback, data);
}

ssize_t(eddy_peek)(eddy_stream *stream, size_t wanted, const char **bytes) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (stream->peeker)
    return eddy_fail(-EBUSY, "another read of the stream is waiting");
  read_op peek = {.stream = stream, .kind = READ_PEEK, .size = wanted};
  stream->peeker = &peek;
  ssize_t result = eddy_op_await(&read_type, &peek.op);
  /* The stream can be closed between the completion and this task's turn. */
  if (!peek.stream)
    return result < 0 ? result : eddy_fail(-ECANCELED, "the stream was closed");
  stream->peeker = NULL;
  if (result < 0)
    return result;
  eddy_bytes unread = eddy_stream_unread(stream);
  if (bytes)
    *bytes = unread.data;
  return (ssize_t)unread.size;
}

eddy_id(eddy_peek_cb)(eddy_stream *stream, size_t wanted, eddy_callback *callback, void *data) {
  return submit_read(stream, READ_PEEK, NULL, wanted, callback, data);
}

int eddy__stream_await_input_idle(eddy_stream *stream) {
  return (int)await_read(stream, READ_AWAIT_IDLE, NULL, 0);
}

static ssize_t try_now(read_op *read) {
  eddy_stream *stream = read->stream;
  int64_t result = begin(read);
  if (result != EDDY_PENDING)
    return result;
  /* A read that waits often follows, and can use the request. If none does, the wake cancels it. */
  if (stream->receiving == RECEIVING_ON_DEMAND && !stream->upper)
    eddy__stream_wake_soon(stream);
  return -EAGAIN;
}

ssize_t eddy_try_read(eddy_stream *stream, void *buffer, size_t size) {
  return try_now(&(read_op){.stream = stream, .buffer = buffer, .size = size});
}

ssize_t eddy_try_peek(eddy_stream *stream, size_t wanted, eddy_runnable *waker) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  stream->waker = NULL;
  ssize_t result = try_now(&(read_op){.stream = stream, .kind = READ_PEEK, .size = wanted});
  if (result == -EAGAIN) {
    stream->waker = waker;
    stream->waker_wanted = wanted;
  }
  return result;
}

eddy_bytes eddy_stream_unread(eddy_stream *stream) {
  stop_collecting(stream->reader);
  end_borrowing(stream);
  if (queue_size(&stream->input) == 0 && stream->input.memory)
    queue_clear(&stream->input);
  stream->input_borrowed = true;
  return (eddy_bytes){queue_front(&stream->input), queue_size(&stream->input)};
}

void eddy_stream_consume(eddy_stream *stream, size_t size) {
  stop_collecting(stream->reader);
  stream->input.start += MIN(size, queue_size(&stream->input));
  if (stream->reader)
    stream->reader->scanned = 0;
}

int eddy_stream_push_back(eddy_stream *stream, const void *bytes, size_t size) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (size == 0)
    return 0;
  stop_collecting(stream->reader);
  EDDY_TRY(prepend_input(stream, bytes, size));
  if (stream->reader)
    stream->reader->scanned = 0;
  if (eddy__stream_has_reader(stream))
    eddy__stream_serve_reader(stream);
  return 0;
}

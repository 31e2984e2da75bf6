/* The transport for files. What may wait for a disk is done on the pool. The pool gets a buffer of
 * its own, so that the read or write that asked can be cancelled at once. */
#include "descriptor.h"
#include "sys/threads.h"

#include <eddy/pool.h>
#include <stdlib.h>

typedef struct disk_request {
  descriptor *owner;
  size_t size;
  /* An exit does not wait for the pool, whose threads may all be busy, but does the write itself.
   * With these two, each byte is written once, whichever thread comes first. */
  sys_mutex lock;
  size_t written;
  char bytes[];
} disk_request;

static disk_request *new_request(descriptor *owner, size_t size) {
  disk_request *request = malloc(sizeof *request + size);
  if (request)
    *request = (disk_request){owner, size, .lock = SYS_MUTEX_INIT};
  return request;
}

/* From the pool, -EAGAIN says that no thread could start. The stream would take it to mean that it
 * will be woken, and wait for ever. */
static int as_failure(int64_t code) { return code == -EAGAIN ? -ENOMEM : (int)code; }

/* Takes over `request`, which `done` frees. */
static int submit(disk_request *request, eddy_fn *work, eddy_callback *done) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id id = eddy_work_cb(EDDY_LANE_BLOCKING, work, request, done, request);
  eddy_context_enter(caller);
  if (id > 0)
    return 0;
  free(request);
  return as_failure(id);
}

static int read_from_disk(void *data) {
  disk_request *request = data;
  return (int)eddy__sys_stream_read_blocking(&request->owner->io, request->bytes, request->size);
}

static int end_read(int error, eddy_value count, void *data) {
  disk_request *request = data;
  eddy_stream *stream = request->owner->stream;
  stream->receiving = NOT_RECEIVING;
  eddy__stream_receive(stream, as_failure(error) ?: count.number, request->bytes);
  free(request);
  return 0;
}

static ssize_t file_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  /* A write holds the file's position, and even a cached read would wait for that. */
  if (self->writing)
    return -EAGAIN;
  ssize_t count = eddy__sys_stream_read_cached(&self->io, buffer, size);
  if (count != -EAGAIN)
    return count;
  disk_request *request = new_request(self, EDDY_STREAM_BUFFER);
  int result = request ? submit(request, read_from_disk, end_read) : -ENOMEM;
  self->stream->receiving = result == 0 ? RECEIVING_AHEAD : NOT_RECEIVING;
  return result ?: -EAGAIN;
}

static int write_to_disk(void *data) {
  disk_request *request = data;
  int result = 0;
  eddy__sys_lock(&request->lock);
  while (result == 0 && request->written < request->size) {
    size_t done = request->written;
    int64_t count = eddy__sys_stream_write_blocking(&request->owner->io, request->bytes + done,
                                                    request->size - done);
    if (count > 0)
      request->written += count;
    else
      result = (int)count ?: -EIO;
  }
  eddy__sys_unlock(&request->lock);
  return result;
}

static int end_write(int error, eddy_value unused, void *data) {
  descriptor *self = ((disk_request *)data)->owner;
  free(data);
  self->writing = NULL;
  if (error)
    eddy__stream_fail_output(self->stream, eddy_error_take(as_failure(error)));
  eddy_stream_wake(self->stream);
  return 0;
}

static int file_flush(void *state) {
  const descriptor *self = state;
  if (!self->writing)
    return 0;
  return self->exiting ? write_to_disk(self->writing) : -EAGAIN;
}

static ssize_t file_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  int result = file_flush(self);
  if (result < 0)
    return result;
  /* Only writing at once keeps the order with stdio, and between standard output and error. */
  if (self->standard_output || self->exiting)
    return eddy__sys_stream_write_blocking(&self->io, bytes, size);
  size = MIN(size, EDDY_TRANSPORT_BATCH);
  disk_request *request = new_request(self, size);
  if (!request)
    return -ENOMEM;
  memcpy(request->bytes, bytes, size);
  result = submit(request, write_to_disk, end_write);
  if (result < 0)
    return result;
  self->writing = request;
  eddy__stream_hold_loop(self->stream);
  return (ssize_t)size;
}

static int64_t file_send(void *state, const void *bytes, size_t size, bool batch) {
  return file_write(state, bytes, size);
}

static int file_stop(void *state, bool reset) {
  return file_flush(state) ?: eddy__descriptor_stop(state, reset);
}

static const eddy_transport transport = {
    .name = "stream",
    .read = file_read,
    .write = file_write,
    .flush = file_flush,
    .close = eddy__descriptor_close,
};

static const stream_driver driver = {.send = file_send, .stop = file_stop, .is_file = true};

int eddy__file_stream(sys_handle handle, sys_handle_kind kind, descriptor_origin origin,
                      eddy_stream **stream) {
  int result = eddy__descriptor_open(handle, kind, origin, &transport, &driver, stream);
  if (result < 0)
    return result;
  ((descriptor *)(*stream)->state)->standard_output = kind == SYS_HANDLE_OUTPUT_FILE;
  /* A slow disk is no reason to drop output. */
  eddy_stream_set_close_timeout(*stream, EDDY_FOREVER);
  return 0;
}

/* The transport for files. Readiness means nothing for them, so what may wait for a disk is done on
 * the pool. It has memory of its own there, and the call that asked can be cancelled at once. */
#include "descriptor.h"

#include <eddy/pool.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct disk_request {
  descriptor *owner;
  size_t size;
  /* An exit does not wait for the pool, whose threads may all be busy, but does the write itself.
   */
  pthread_mutex_t lock;
  size_t written;
  char bytes[];
} disk_request;

static disk_request *new_request(descriptor *owner, size_t size) {
  disk_request *request = malloc(sizeof *request + size);
  if (request)
    *request = (disk_request){owner, size, .lock = PTHREAD_MUTEX_INITIALIZER};
  return request;
}

/* From the pool, -EAGAIN says that no thread starts. A stream would take it as a promise to wake.
 */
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
  ssize_t count = read(request->owner->fd, request->bytes, request->size);
  return count < 0 ? -errno : (int)count;
}

static int end_read(int error, eddy_value count, void *data) {
  disk_request *request = data;
  eddy_stream *stream = request->owner->stream;
  stream->receiving = false;
  eddy__stream_receive(stream, as_failure(error) ?: count.number, request->bytes);
  free(request);
  return 0;
}

static ssize_t file_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  /* A write holds the file's position, and even a cached read would wait for that. */
  if (self->writing)
    return -EAGAIN;
  ssize_t count = preadv2(self->fd, &(struct iovec){buffer, size}, 1, -1, RWF_NOWAIT);
  if (count >= 0 || (errno != EAGAIN && errno != EOPNOTSUPP && errno != EPERM))
    return count < 0 ? -errno : count;
  disk_request *request = new_request(self, EDDY_STREAM_BUFFER);
  int result = request ? submit(request, read_from_disk, end_read) : -ENOMEM;
  self->stream->receiving = result == 0;
  return result ?: -EAGAIN;
}

static int write_to_disk(void *data) {
  disk_request *request = data;
  int result = 0;
  pthread_mutex_lock(&request->lock);
  while (result == 0 && request->written < request->size) {
    size_t done = request->written;
    ssize_t count = write(request->owner->fd, request->bytes + done, request->size - done);
    if (count > 0)
      request->written += count;
    else
      result = count < 0 ? -errno : -EIO;
  }
  pthread_mutex_unlock(&request->lock);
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
  /* Only writing at once keeps the order with stdio, and with the other of the two outputs. */
  if (self->standard || self->exiting) {
    ssize_t count = TEMP_FAILURE_RETRY(write(self->fd, bytes, size));
    return count < 0 ? -errno : count;
  }
  size = MIN(size, EDDY_TRANSPORT_BATCH);
  disk_request *request = new_request(self, size);
  if (!request)
    return -ENOMEM;
  memcpy(request->bytes, bytes, size);
  result = submit(request, write_to_disk, end_write);
  if (result < 0)
    return result;
  self->writing = request;
  eddy__stream_keep(self->stream);
  return (ssize_t)size;
}

static int64_t file_send(void *state, const void *bytes, size_t size) {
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

static const stream_driver driver = {.send = file_send, .stop = file_stop, .never_stalls = true};

int eddy__file_stream(int fd, descriptor_origin origin, bool standard, eddy_stream **stream) {
  int result = eddy__descriptor_open(fd, origin, &transport, &driver, stream);
  if (result < 0)
    return result;
  ((descriptor *)(*stream)->state)->standard = standard;
  /* A slow disk is no reason to drop output. */
  eddy_stream_set_close_timeout(*stream, EDDY_FOREVER);
  return 0;
}

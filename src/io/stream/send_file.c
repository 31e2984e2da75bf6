/* Sending a part of a file. It is a write like any other (write.c), and once it is the first and
 * the buffers are empty, it goes round two steps:
 *
 *     send a slice --some is left--> wait for room --> send a slice ...
 *
 * A slice that the OS is known to have in memory is sent on the loop. Any other is sent from the
 * pool, where the call may wait for the disk but never for the peer. Waiting for room after every
 * slice lets the loop turn, however fast the peer is.
 *
 * The stream is SENDING_DIRECTLY during a wait or a slice, so that neither this write nor the
 * socket can go away under the pool's thread. */
#include "../fs/request.h"
#include "descriptor.h"
#include "write.h"

#include <eddy/lowlevel/send_file.h>
#include <eddy/task.h>

enum { SLICE_SIZE = 1 << 20 };

typedef struct {
  write_op write;
  eddy_file *file;
  int64_t end; /* the offset after the last byte */
  size_t wanted;
  sys_handle handle; /* open once the file is held */
  eddy_id work;      /* of a slice on the pool, or 0 */
  bool needs_room, at_end, refused;
} send_op;

static descriptor *socket_of(const send_op *self) { return self->write.stream->state; }

static int64_t next_offset(const send_op *self) { return self->end - (int64_t)self->write.size; }

static size_t next_size(const send_op *self) { return MIN(self->write.size, SLICE_SIZE); }

static int send_slice(void *data) {
  const send_op *self = data;
  int64_t count = eddy__sys_stream_send_file(&socket_of(self)->io, self->handle, next_offset(self),
                                             next_size(self));
  return (int)count;
}

/* Returns how many bytes went out, or a failure of the stream. */
static int64_t note_slice(send_op *self, int64_t result) {
  self->needs_room = true;
  self->at_end = result == 0;
  self->refused = result == -ENOTSUP && !self->write.begun;
  return result == -EAGAIN || self->refused ? 0 : result;
}

/* From the pool, -EAGAIN would say that no thread could start. */
static int send_slice_from_pool(void *data) {
  int result = send_slice(data);
  return result == -EAGAIN ? -EBUSY : result;
}

static int end_slice_from_pool(int error, eddy_value count, void *data) {
  send_op *self = data;
  int64_t result = error == -EAGAIN ? -ENOMEM : error == -EBUSY ? -EAGAIN : error ?: count.number;
  self->work = 0;
  eddy__descriptor_send_done(&socket_of(self)->io.write_request, note_slice(self, result), NULL);
  return 0;
}

static int start_slice_on_pool(send_op *self) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id id =
      eddy_work_cb(EDDY_LANE_BLOCKING, send_slice_from_pool, self, end_slice_from_pool, self);
  eddy_context_enter(caller);
  if (id < 0)
    return id == -EAGAIN ? -ENOMEM : (int)id;
  self->work = id;
  self->write.stream->sending = SENDING_DIRECTLY;
  return -EAGAIN;
}

static int wait_for_room(send_op *self) {
  sys_stream *io = &socket_of(self)->io;
  self->needs_room = false;
  io->write_request.complete = eddy__descriptor_send_done;
  int64_t result = eddy__sys_stream_wait_for_room(eddy__backend(), io);
  if (result != SYS_PENDING)
    return (int)result;
  self->write.stream->sending = SENDING_DIRECTLY;
  return -EAGAIN;
}

int eddy__stream_advance_file(write_op *write) {
  send_op *self = (send_op *)write;
  assert(!write->stream->sending && !self->work);
  while (write->size > 0 && !self->at_end && !self->refused) {
    int status = self->needs_room ? wait_for_room(self) : 0;
    if (status < 0)
      return status;
    if (!eddy__sys_file_is_cached(self->handle, next_offset(self), next_size(self)))
      return start_slice_on_pool(self);
    int64_t count =
        eddy__descriptor_note_write(socket_of(self), note_slice(self, send_slice(self)));
    if (count < 0)
      return (int)count;
    if (count > 0)
      eddy__stream_consume_written(write, count);
  }
  return 0;
}

static int64_t start_sending(eddy_op *op) {
  send_op *self = (send_op *)op;
  eddy_stream *stream = self->write.stream;
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (self->end < 0)
    return eddy_fail(-EINVAL, "the offset of a file to send is negative");
  /* Whoever shares a socket could make it block at any time. */
  if (!stream->driver || socket_of(self)->origin == ORIGIN_SHARED ||
      !eddy__sys_stream_takes_files(stream->io))
    return -ENOTSUP;
  int descriptor = eddy__file_hold(self->file);
  EDDY_TRY(descriptor);
  self->handle = sys_handle_of_descriptor(descriptor);
  return eddy__stream_start_write(op);
}

static void cancel_sending(eddy_op *op) {
  eddy_id work = ((send_op *)op)->work;
  eddy__stream_cancel_write(op);
  if (work)
    eddy_cancel(work);
}

static void finish_sending(eddy_op *op) {
  send_op *self = (send_op *)op;
  assert(!self->work);
  if (sys_handle_is_open(self->handle))
    eddy__file_release(self->file);
  if (op->result == 0)
    op->result = self->refused ? -ENOTSUP : (int64_t)(self->wanted - self->write.size);
}

static const eddy_op_type send_type = {
    .name = "send file",
    .size = sizeof(send_op),
    .start = start_sending,
    .cancel = cancel_sending,
    .finish = finish_sending,
};

static send_op describe(eddy_stream *to, eddy_file *file, int64_t offset, size_t size) {
  size = offset < 0 ? 0 : MIN(size, (size_t)(INT64_MAX - offset));
  return (send_op){
      .write = {.stream = to, .kind = WRITE_FILE, .piece.size = size},
      .file = file,
      .end = offset + (int64_t)size,
      .wanted = size,
      .handle = SYS_NO_HANDLE,
  };
}

ssize_t(eddy_send_file)(eddy_stream *to, eddy_file *file, int64_t offset, size_t size) {
  send_op self = describe(to, file, offset, size);
  return eddy_op_await(&send_type, &self.write.op);
}

eddy_id(eddy_send_file_cb)(eddy_stream *to, eddy_file *file, int64_t offset, size_t size,
                           eddy_callback *callback, void *data) {
  send_op self = describe(to, file, offset, size);
  return eddy_op_submit(&send_type, &self.write.op, callback, data);
}

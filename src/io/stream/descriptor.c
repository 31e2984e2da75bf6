/* Making a stream of a descriptor, and getting the descriptor back. */
#include "descriptor.h"
#include "sys/sockets.h"

#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>

static void *get_input_buffer(sys_stream *io, size_t *size) {
  return eddy__stream_input_space(EDDY_CONTAINER(io, descriptor, io)->stream, size);
}

int eddy__descriptor_open(sys_handle handle, sys_handle_kind kind, descriptor_origin origin,
                          const eddy_transport *transport, const stream_driver *driver,
                          eddy_stream **stream) {
  if (!eddy_context_current())
    return eddy_fail(-EPERM, "a stream needs a loop on this thread");
  descriptor *self = eddy_alloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (descriptor){.origin = origin, .io.get_buffer = get_input_buffer};
  eddy_list_init(&self->exposed_link);
  int result = eddy_stream_new(transport, self, NULL, &self->stream);
  if (result < 0) {
    eddy_dealloc(self, sizeof *self);
    return result;
  }
  eddy__sys_stream_init(&self->io, handle, kind, origin == ORIGIN_SHARED);
  self->stream->driver = driver;
  self->stream->io = &self->io;
  *stream = self->stream;
  return 0;
}

descriptor *eddy__descriptor_of(const eddy_stream *stream) {
  while (stream->lower)
    stream = stream->lower;
  return stream->driver ? stream->state : NULL;
}

int eddy__stream_handle(const eddy_stream *stream, sys_handle *handle) {
  if (eddy_resource_check(&stream->resource) < 0)
    return -EBADF;
  const descriptor *self = eddy__descriptor_of(stream);
  *handle = self ? self->io.handle : SYS_NO_HANDLE;
  return self ? 0 : eddy_fail(-ENOTSUP, "the stream has no descriptor");
}

void eddy__descriptor_close(void *state) {
  descriptor *self = state;
  eddy_list_remove(&self->exposed_link);
  eddy__sys_stream_close(&self->io);
  eddy_dealloc(self, sizeof *self);
}

static int adopt(sys_handle handle, descriptor_origin origin, eddy_stream **stream) {
  int kind = eddy__sys_handle_kind(handle);
  switch (kind) {
  case SYS_HANDLE_FILE:
  case SYS_HANDLE_OUTPUT_FILE:
    return eddy__file_stream(handle, kind, origin, stream);
  case SYS_HANDLE_DEVICE:
    return eddy__device_stream(handle, origin, stream);
  case SYS_HANDLE_STREAM_SOCKET:
    return eddy__socket_stream(handle, origin, stream);
  case SYS_HANDLE_OTHER_SOCKET:
    return eddy_fail(-EPROTOTYPE, "descriptor %d is not a stream socket",
                     sys_descriptor_of(handle));
  case SYS_HANDLE_DIRECTORY:
    return -EISDIR;
  default:
    return kind;
  }
}

int(eddy_stream_adopt)(int fd, eddy_stream **stream) {
  return adopt(sys_handle_of_descriptor(fd), ORIGIN_ADOPTED, stream);
}

int(eddy_stream_open)(int fd, eddy_stream **stream) {
  sys_handle copy;
  int result = eddy__sys_handle_duplicate(sys_handle_of_descriptor(fd), &copy);
  if (result < 0)
    return result;
  result = adopt(copy, ORIGIN_SHARED, stream);
  if (result < 0)
    eddy__sys_close(copy);
  else /* A pager may take any time over a program's last output. */
    eddy_stream_set_close_timeout(*stream, EDDY_FOREVER);
  return result;
}

static int adopt_pair(const sys_handle ends[2], eddy_stream **first, eddy_stream **second) {
  int result = adopt(ends[0], ORIGIN_CONNECTED, first);
  if (result < 0)
    eddy__sys_close(ends[0]);
  else if ((result = adopt(ends[1], ORIGIN_CONNECTED, second)) < 0)
    eddy_stream_release(*first);
  if (result < 0)
    eddy__sys_close(ends[1]);
  return result;
}

int(eddy_pipe)(eddy_stream **reader, eddy_stream **writer) {
  sys_handle ends[2];
  return eddy__sys_pipe_open(&ends[0], &ends[1]) ?: adopt_pair(ends, reader, writer);
}

int(eddy_socket_pair)(eddy_stream **first, eddy_stream **second) {
  sys_handle ends[2];
  return eddy__sys_socket_pair(&ends[0], &ends[1]) ?: adopt_pair(ends, first, second);
}

int(eddy_stream_hand_over)(eddy_stream *stream) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (!stream->driver)
    return eddy_fail(-ENOTSUP, "a %s stream cannot be handed over", stream->transport->name);
  if (eddy__stream_has_reader(stream))
    return eddy_fail(-EBUSY, "a read of the stream is waiting");
  descriptor *self = stream->state;
  EDDY_TRY(eddy_flush(stream) ?: eddy_resource_check(&stream->resource));
  eddy__sys_cancel(&self->io.read_request);
  EDDY_TRY(eddy__stream_await_input_idle(stream) ?: eddy_resource_check(&stream->resource));
  sys_handle copy;
  int result = eddy__sys_handle_duplicate(self->io.handle, &copy);
  if (result < 0)
    return result;
  self->origin = ORIGIN_SHARED;
  stream->input_ended = true;
  stream->output_stage = OUTPUT_ENDED;
  return sys_descriptor_of(copy);
}

static void drop_descriptor(void *number) {
  eddy__sys_close(sys_handle_of_descriptor((int)(eddy_value){.pointer = number}.number));
}

static int64_t hand_over_steps(void *arguments, eddy_value *result) {
  int fd = eddy_stream_hand_over(*(eddy_stream **)arguments);
  if (fd < 0)
    return fd;
  *result = (eddy_value){.number = fd, .drop = drop_descriptor};
  return 0;
}

eddy_id(eddy_stream_hand_over_cb)(eddy_stream *stream, eddy_callback *callback, void *data) {
  return eddy_task_submit("hand over", hand_over_steps, &stream, sizeof(eddy_stream *), callback,
                          data);
}

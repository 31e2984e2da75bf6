/* Descriptors into streams, and out again. */
#include "descriptor.h"
#include "sys/linux/requests.h"

#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

int eddy__descriptor_open(int fd, descriptor_origin origin, const eddy_transport *transport,
                          const stream_driver *driver, eddy_stream **stream) {
  if (!eddy_context_current())
    return eddy_fail(-EPERM, "a stream needs a loop on this thread");
  descriptor *self = eddy_alloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (descriptor){
      .fd = fd,
      .origin = origin,
      .in = {.os.fd = fd, .os.events = EDDY_READABLE},
      .out = {.os.fd = fd, .os.events = EDDY_WRITABLE},
  };
  eddy_list_init(&self->exposure);
  int result = eddy_stream_new(transport, self, NULL, &self->stream);
  if (result < 0) {
    eddy_dealloc(self, sizeof *self);
    return result;
  }
  self->stream->driver = driver;
  *stream = self->stream;
  return 0;
}

descriptor *eddy__descriptor_of(const eddy_stream *stream) {
  while (stream->lower)
    stream = stream->lower;
  return stream->driver ? stream->state : NULL;
}

static void report_ready(sys_request *io, int64_t result, const void *bytes) {
  bool input = io->os.events == EDDY_READABLE;
  descriptor *self =
      input ? EDDY_CONTAINER(io, descriptor, in) : EDDY_CONTAINER(io, descriptor, out);
  if (result == -ECANCELED) {
    eddy__stream_wake_soon(self->stream);
  } else if (result < 0 && input) {
    eddy__stream_receive(self->stream, result, NULL);
  } else {
    if (result < 0)
      eddy__stream_sent(self->stream, result);
    eddy_stream_wake(self->stream);
  }
}

int eddy__descriptor_wait(descriptor *self, sys_request *io) {
  if (self->exiting)
    return -EAGAIN;
  io->os.kind = REQUEST_POLL;
  io->complete = report_ready;
  int64_t result = eddy__linux_start(eddy__backend(), io);
  if (result == EDDY_PENDING)
    return -EAGAIN;
  return result < 0 ? (int)result : eddy_fail(-ENOTSUP, "the device cannot be waited for");
}

int eddy__descriptor_stop(void *state, bool reset) {
  descriptor *self = state;
  eddy__sys_cancel(&self->in);
  eddy__sys_cancel(&self->out);
  bool busy =
      sys_request_active(&self->in) || sys_request_active(&self->out) || self->stream->receiving;
  return busy ? -EAGAIN : 0;
}

void eddy__descriptor_close(void *state) {
  descriptor *self = state;
  eddy_list_remove(&self->exposure);
  close(self->fd);
  eddy_dealloc(self, sizeof *self);
}

static bool is_at(int fd, const struct stat *file) {
  struct stat status;
  return fstat(fd, &status) == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

static int adopt(int fd, descriptor_origin origin, eddy_stream **stream) {
  struct stat status;
  if (fstat(fd, &status) < 0)
    return -errno;
  if (S_ISDIR(status.st_mode))
    return -EISDIR;
  if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
    return eddy__file_stream(
        fd, origin, is_at(STDOUT_FILENO, &status) || is_at(STDERR_FILENO, &status), stream);
  if (!S_ISSOCK(status.st_mode))
    return eddy__device_stream(fd, origin, stream);
  int type = 0;
  getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  if (type != SOCK_STREAM)
    return eddy_fail(-EPROTOTYPE, "descriptor %d is not a stream socket", fd);
  return eddy__socket_stream(fd, origin, stream);
}

int(eddy_stream_adopt)(int fd, eddy_stream **stream) { return adopt(fd, ORIGIN_ADOPTED, stream); }

/* Never 0, 1 or 2, where a closed standard descriptor would catch stray output. */
static int duplicate(int fd) {
  int copy = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return copy < 0 ? -errno : copy;
}

int(eddy_stream_open)(int fd, eddy_stream **stream) {
  int copy = duplicate(fd);
  if (copy < 0)
    return copy;
  int result = adopt(copy, ORIGIN_SHARED, stream);
  if (result < 0)
    close(copy);
  else /* A pager may take any time over a program's last output. */
    eddy_stream_set_close_timeout(*stream, EDDY_FOREVER);
  return result;
}

static int adopt_pair(const int fds[2], eddy_stream **first, eddy_stream **second) {
  int result = adopt(fds[0], ORIGIN_CONNECTED, first);
  if (result < 0)
    close(fds[0]);
  else if ((result = adopt(fds[1], ORIGIN_CONNECTED, second)) < 0)
    eddy_stream_release(*first);
  if (result < 0)
    close(fds[1]);
  return result;
}

int(eddy_pipe)(eddy_stream **reader, eddy_stream **writer) {
  int fds[2];
  return pipe2(fds, O_NONBLOCK | O_CLOEXEC) < 0 ? -errno : adopt_pair(fds, reader, writer);
}

int(eddy_socket_pair)(eddy_stream **first, eddy_stream **second) {
  int fds[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, fds) < 0)
    return -errno;
  return adopt_pair(fds, first, second);
}

int(eddy_stream_hand_over)(eddy_stream *stream) {
  EDDY_TRY(eddy_resource_check(&stream->resource));
  if (!stream->driver)
    return eddy_fail(-ENOTSUP, "a %s stream cannot be handed over", stream->transport->name);
  if (stream->reader)
    return eddy_fail(-EBUSY, "a read of the stream is waiting");
  descriptor *self = stream->state;
  EDDY_TRY(eddy_flush(stream) ?: eddy_resource_check(&stream->resource));
  eddy__sys_cancel(&self->in);
  EDDY_TRY(eddy__stream_await_quiet(stream) ?: eddy_resource_check(&stream->resource));
  int copy = duplicate(self->fd);
  if (copy < 0)
    return copy;
  self->origin = ORIGIN_SHARED;
  stream->input_ended = true;
  stream->output_stage = OUTPUT_ENDED;
  return copy;
}

static void drop_descriptor(void *number) { close((int)(eddy_value){.pointer = number}.number); }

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

/* A read or write that has to wait is a non-blocking call, made when the descriptor is ready. So
 * the kernel has no buffer of ours meanwhile, and a request that is cancelled has moved nothing. */
#include "sys/streams.h"
#include "hangup.h"
#include "requests.h"

#include <sys/socket.h>

void eddy__sys_stream_init(sys_stream *stream, sys_handle handle, sys_handle_kind kind,
                           bool shared) {
  stream->handle = handle;
  stream->read_request.os.fd = stream->write_request.os.fd = stream->os.device.fd = handle.os;
  stream->read_request.os.events = EDDY_READABLE;
  stream->write_request.os.events = EDDY_WRITABLE;
  stream->os.is_socket = kind == SYS_HANDLE_STREAM_SOCKET;
  /* Whoever shares the file may clear the flag at any time. */
  stream->os.device.nonblocking =
      kind == SYS_HANDLE_DEVICE && !shared && (fcntl(handle.os, F_GETFL) & O_NONBLOCK);
}

void eddy__sys_stream_share(sys_stream *stream) { stream->os.device.nonblocking = false; }

void eddy__sys_stream_close(sys_stream *stream) {
  assert(!sys_request_active(&stream->read_request) && !sys_request_active(&stream->write_request));
  eddy_nowait_release(&stream->os.device);
  eddy__sys_close(stream->handle);
}

static int64_t attempt_read(sys_request *request) {
  sys_stream *stream = EDDY_CONTAINER(request, sys_stream, read_request);
  int fd = stream->handle.os;
  size_t size = request->os.size;
  void *buffer = request->os.buffer ?: stream->get_buffer(stream, &size);
  if (!buffer)
    return -ENOMEM;
  if (stream->os.is_socket)
    return or_errno(recv(fd, buffer, size, MSG_DONTWAIT));
  ssize_t count = eddy_nowait_transfer(&stream->os.device, EDDY_READABLE, buffer, size);
  return count == 0 && eddy__pipe_has_more(fd) ? -EAGAIN : eddy__end_at_hangup(fd, count);
}

int64_t eddy__sys_stream_read(sys_backend *backend, sys_stream *stream, void *buffer, size_t size) {
  sys_request *request = &stream->read_request;
  request->os.attempt = attempt_read;
  request->os.buffer = buffer;
  request->os.size = size;
  int64_t result = eddy__linux_attempt(backend, request);
  request->os.buffer = NULL;
  return result;
}

int64_t eddy__sys_stream_receive(sys_backend *backend, sys_stream *stream) {
  assert(stream->os.is_socket);
  stream->read_request.os.kind = REQUEST_RECEIVE;
  return eddy__linux_start(backend, &stream->read_request);
}

int64_t eddy__sys_stream_write_now(sys_stream *stream, const void *bytes, size_t size) {
  assert(!sys_request_active(&stream->write_request));
  if (stream->os.is_socket)
    return or_errno(send(stream->handle.os, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL));
  eddy_sigpipe_guard guard;
  eddy_sigpipe_block(&guard);
  ssize_t count = eddy_nowait_transfer(&stream->os.device, EDDY_WRITABLE, (void *)bytes, size);
  eddy_sigpipe_restore(&guard, count == -EPIPE);
  return count;
}

static int64_t attempt_write(sys_request *request) {
  return eddy__sys_stream_write_now(EDDY_CONTAINER(request, sys_stream, write_request),
                                    request->os.buffer, request->os.size);
}

int64_t eddy__sys_stream_write(sys_backend *backend, sys_stream *stream, const void *bytes,
                               size_t size, bool batch) {
  sys_request *request = &stream->write_request;
  request->os.attempt = attempt_write;
  request->os.buffer = (void *)bytes;
  request->os.size = size;
  if (!batch || !stream->os.is_socket)
    return eddy__linux_attempt(backend, request);
  request->os.kind = REQUEST_SEND;
  int64_t result = eddy__linux_start(backend, request);
  return result == -EAGAIN ? eddy__linux_attempt_when_ready(backend, request) : result;
}

int64_t eddy__sys_stream_read_cached(const sys_stream *stream, void *buffer, size_t size) {
  int64_t count = or_errno(
      read_with_flags(stream->handle.os, &(struct iovec){buffer, size}, 1, -1, RWF_NOWAIT));
  /* Some file systems refuse the flag, and some sandboxes the call. */
  return count == -EOPNOTSUPP || count == -EPERM ? -EAGAIN : count;
}

int64_t eddy__sys_stream_read_blocking(const sys_stream *stream, void *buffer, size_t size) {
  return or_errno(TEMP_FAILURE_RETRY(read(stream->handle.os, buffer, size)));
}

int64_t eddy__sys_stream_write_blocking(const sys_stream *stream, const void *bytes, size_t size) {
  return or_errno(TEMP_FAILURE_RETRY(write(stream->handle.os, bytes, size)));
}

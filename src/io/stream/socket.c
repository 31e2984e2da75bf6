/* The transport for TCP and unix sockets.
 *
 * A socket that eddy made has its input pushed by one lasting request, which suits small messages.
 * Once its reader lags, it is read on demand instead. That leaves the backlog in the kernel, where
 * it slows the sender, and spares large reads a copy. It goes back when the input thins out. */
#include "../net/net.h"
#include "descriptor.h"
#include "sys/linux/requests.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>

enum { SMALL_MESSAGE = 2048 };
#define LINGER_TIME EDDY_SECONDS(2)
#define DELIVERY_TIME EDDY_SECONDS(30)
#define FIRST_DELIVERY_CHECK EDDY_MS(5)

static bool is_ours(const descriptor *self) { return self->origin >= ORIGIN_CONNECTED; }

static void report_received(sys_request *io, int64_t result, const void *bytes) {
  descriptor *self = EDDY_CONTAINER(io, descriptor, in);
  eddy_stream *stream = self->stream;
  stream->receiving = sys_request_active(io);
  if (result == -ECANCELED) {
    eddy__stream_wake_soon(stream);
    return;
  }
  eddy__stream_receive(stream, result ?: self->lost, bytes);
  if (stream->stage == STREAM_OPEN && queue_size(&stream->input) >= EDDY_STREAM_BUFFER) {
    self->bulk = true;
    if (stream->receiving)
      eddy__sys_cancel(io);
  }
}

static int start_receiving(descriptor *self) {
  self->in.os.kind = REQUEST_RECEIVE;
  self->in.complete = report_received;
  int64_t result = eddy__linux_start(eddy__backend(), &self->in);
  self->stream->receiving = result == EDDY_PENDING;
  return result == EDDY_PENDING ? -EAGAIN : (int)result;
}

static ssize_t socket_read(void *state, void *buffer, size_t size) {
  descriptor *self = state;
  if (sys_request_active(&self->in))
    return -EAGAIN;
  if (is_ours(self) && !self->bulk)
    return start_receiving(self);
  ssize_t count = recv(self->fd, buffer, size, MSG_DONTWAIT);
  if (count < 0)
    return errno == EAGAIN ? eddy__descriptor_wait(self, &self->in) : -errno;
  /* One small read may be just the tail of a large message. */
  bool small = count < SMALL_MESSAGE;
  self->bulk = !(small && self->last_was_small);
  self->last_was_small = small;
  return count ?: self->lost;
}

static int64_t send_outcome(descriptor *self, int64_t result) {
  /* The kernel tells only one call of a reset. If that was a send, reads see a clean end. */
  if (result == -ECONNRESET || result == -ETIMEDOUT)
    self->lost = (int)result;
  self->has_sent = true;
  return result == -EAGAIN ? eddy__descriptor_wait(self, &self->out) : result;
}

static ssize_t socket_write(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  if (sys_request_active(&self->out) && !self->exiting)
    return -EAGAIN;
  ssize_t count = send(self->fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
  return send_outcome(self, count < 0 ? -errno : count);
}

static void report_sent(sys_request *io, int64_t result, const void *bytes) {
  descriptor *self = EDDY_CONTAINER(io, descriptor, out);
  result = send_outcome(self, result);
  eddy__stream_sent(self->stream, result == -EAGAIN ? 0 : result);
  if (result == -ECANCELED)
    eddy__stream_wake_soon(self->stream);
  else
    eddy_stream_wake(self->stream);
}

static int64_t socket_send(void *state, const void *bytes, size_t size) {
  descriptor *self = state;
  if (sys_request_active(&self->out) || self->exiting)
    return socket_write(state, bytes, size);
  self->out.os.kind = REQUEST_SEND;
  self->out.complete = report_sent;
  self->out.os.buffer = (void *)bytes;
  self->out.os.size = size;
  return send_outcome(self, eddy__linux_start(eddy__backend(), &self->out));
}

static int socket_shutdown(void *state) {
  const descriptor *self = state;
  /* A peer that has already gone needs no telling. */
  return shutdown(self->fd, SHUT_WR) < 0 && errno != ENOTCONN ? -errno : 0;
}

static bool is_delivered(const descriptor *self) {
  int unacknowledged = 0;
  return ioctl(self->fd, SIOCOUTQ, &unacknowledged) < 0 || unacknowledged == 0 ||
         eddy__get_option(self->fd, SO_DOMAIN) == AF_UNIX;
}

/* Input that meets a closed socket draws a reset, which drops output that is still on its way. A
 * server stays even once its output has arrived, so that a client that is still sending gets as far
 * as reading it. */
static eddy_time socket_linger(void *state, bool *urgent) {
  descriptor *self = state;
  if (!self->has_sent || !is_ours(self))
    return 0;
  bool delivered = is_delivered(self);
  if (delivered && self->origin != ORIGIN_ACCEPTED)
    return 0;
  eddy_time now = eddy_now();
  if (!self->lingering) {
    if (shutdown(self->fd, SHUT_WR) < 0)
      return 0;
    self->lingering = true;
    self->linger_start = now;
  }
  eddy_time elapsed = now - self->linger_start;
  eddy_time left = (elapsed < LINGER_TIME || delivered ? LINGER_TIME : DELIVERY_TIME) - elapsed;
  if (left <= 0 || (!sys_request_active(&self->in) && start_receiving(self) != -EAGAIN))
    return 0;
  *urgent = !delivered && elapsed < LINGER_TIME;
  /* No event tells of an acknowledgement, so we look again, less and less often. */
  return now + (delivered ? left : MIN(left, MAX(elapsed / 2, FIRST_DELIVERY_CHECK)));
}

void eddy__socket_arm_reset(int fd) {
  setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
}

static int socket_stop(void *state, bool reset) {
  const descriptor *self = state;
  if (reset && self->origin != ORIGIN_SHARED)
    eddy__socket_arm_reset(self->fd);
  return eddy__descriptor_stop(state, reset);
}

static const eddy_transport transport = {
    .name = "socket",
    .read = socket_read,
    .write = socket_write,
    .shutdown = socket_shutdown,
    .close = eddy__descriptor_close,
};

static const stream_driver driver = {
    .send = socket_send, .linger = socket_linger, .stop = socket_stop};

int eddy__socket_stream(int fd, descriptor_origin origin, eddy_stream **stream) {
  return eddy__descriptor_open(fd, origin, &transport, &driver, stream);
}

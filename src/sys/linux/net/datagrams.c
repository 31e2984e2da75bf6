/* Datagrams move in non-blocking calls, made when the socket is ready. So the kernel has no buffer
 * of ours while a request waits, and a datagram that nobody wants yet stays in its queue. */
#include "sys/datagrams.h"
#include "../requests.h"
#include "sockaddr.h"

#include <netinet/udp.h>
#include <string.h>

enum { MOST_IN_BATCH = 32, LARGEST_SEGMENT = 1472 /* what Ethernet carries whole */ };

typedef struct {
  struct mmsghdr headers[MOST_IN_BATCH];
  struct iovec bodies[MOST_IN_BATCH];
  system_address peers[MOST_IN_BATCH];
  _Alignas(struct cmsghdr) char segment_sizes[MOST_IN_BATCH][CMSG_SPACE(sizeof(uint16_t))];
} batch;

static void describe(batch *batch, unsigned index, const eddy_datagram *datagram, bool sending) {
  system_address *peer = &batch->peers[index];
  if (sending)
    *peer = eddy__linux_to_sockaddr(&datagram->peer);
  else
    peer->size = sizeof peer->storage;
  bool addressed = !sending || datagram->peer.family != EDDY_FAMILY_ANY;
  batch->bodies[index] =
      (struct iovec){datagram->data, sending ? datagram->size : datagram->capacity};
  batch->headers[index].msg_hdr = (struct msghdr){
      .msg_name = addressed ? &peer->any : NULL,
      .msg_namelen = addressed ? peer->size : 0,
      .msg_iov = &batch->bodies[index],
      .msg_iovlen = 1,
  };
}

static bool continues_run(const struct msghdr *run, const struct msghdr *next) {
  size_t size = next->msg_iov->iov_len;
  return size == run->msg_iov->iov_len && size > 0 && size <= LARGEST_SEGMENT &&
         next->msg_namelen == run->msg_namelen &&
         (!run->msg_name || memcmp(next->msg_name, run->msg_name, run->msg_namelen) == 0);
}

/* Makes one message of each run of datagrams of one size to one peer. It passes through the network
 * stack once, and is cut up again at its end. Returns how many messages there are. */
static unsigned join_runs(batch *batch, unsigned count) {
  unsigned last = 0;
  for (unsigned i = 1; i < count; i++) {
    struct msghdr *run = &batch->headers[last].msg_hdr;
    if (!continues_run(run, &batch->headers[i].msg_hdr)) {
      batch->headers[++last] = batch->headers[i];
    } else if (run->msg_iovlen++ == 1) {
      run->msg_control = memset(batch->segment_sizes[last], 0, sizeof *batch->segment_sizes);
      run->msg_controllen = sizeof *batch->segment_sizes;
      struct cmsghdr *option = run->msg_control;
      *option = (struct cmsghdr){
          .cmsg_len = CMSG_LEN(sizeof(uint16_t)), .cmsg_level = SOL_UDP, .cmsg_type = UDP_SEGMENT};
      memcpy(CMSG_DATA(option), &(uint16_t){run->msg_iov->iov_len}, sizeof(uint16_t));
    }
  }
  return last + 1;
}

static int send_batch(sys_datagram_socket *self, eddy_datagram *datagrams, unsigned count) {
  for (;; self->os.segments = false) {
    batch batch;
    for (unsigned i = 0; i < count; i++)
      describe(&batch, i, &datagrams[i], true);
    unsigned messages = self->os.segments ? join_runs(&batch, count) : count;
    int sent = sendmmsg(self->handle.os, batch.headers, messages, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent == (int)messages)
      return (int)count;
    if (sent >= 0)
      return (int)(batch.headers[sent].msg_hdr.msg_iov - batch.bodies);
    /* A route with small packets refuses segments, as do some devices and socket options. */
    bool refused = errno == EINVAL || errno == EIO || errno == EMSGSIZE;
    if (!refused || batch.headers[0].msg_hdr.msg_iovlen == 1)
      return -errno;
  }
}

static int receive_batch(sys_datagram_socket *self, eddy_datagram *datagrams, unsigned count) {
  batch batch;
  for (unsigned i = 0; i < count; i++)
    describe(&batch, i, &datagrams[i], false);
  int received = recvmmsg(self->handle.os, batch.headers, count, MSG_DONTWAIT, NULL);
  for (int i = 0; i < received; i++) {
    const struct msghdr *header = &batch.headers[i].msg_hdr;
    datagrams[i].size = batch.headers[i].msg_len;
    datagrams[i].truncated = header->msg_flags & MSG_TRUNC;
    datagrams[i].peer = eddy__linux_from_sockaddr(header->msg_name, header->msg_namelen);
  }
  return received < 0 ? -errno : received;
}

static int64_t attempt_transfer(sys_request *request) {
  bool sending = request->os.events == EDDY_WRITABLE;
  sys_datagram_socket *self = sending ? EDDY_CONTAINER(request, sys_datagram_socket, output)
                                      : EDDY_CONTAINER(request, sys_datagram_socket, input);
  eddy_datagram *datagrams = request->os.buffer;
  size_t count = request->os.size, total = 0;
  int moved;
  do {
    moved = (sending ? send_batch : receive_batch)(self, datagrams + total,
                                                   MIN(count - total, MOST_IN_BATCH));
    total += MAX(moved, 0);
  } while (moved == MOST_IN_BATCH && total < count);
  return total > 0 ? (int64_t)total : moved;
}

void eddy__sys_datagram_init(sys_datagram_socket *self, sys_handle handle) {
  self->handle = handle;
  self->input.os = self->output.os =
      (sys_request_state){.fd = handle.os, .attempt = attempt_transfer, .holds_address = true};
  self->input.os.events = EDDY_READABLE;
  self->output.os.events = EDDY_WRITABLE;
  /* Other kinds of socket, and old kernels, would send a joined message whole. */
  self->os.segments =
      getsockopt(handle.os, SOL_UDP, UDP_SEGMENT, &(int){0}, &(socklen_t){sizeof(int)}) == 0;
}

static int64_t start_transfer(sys_backend *backend, sys_request *request, eddy_datagram *datagrams,
                              size_t count) {
  request->os.buffer = datagrams;
  request->os.size = count;
  return eddy__linux_attempt(backend, request);
}

int64_t eddy__sys_datagram_send(sys_backend *backend, sys_datagram_socket *self,
                                const eddy_datagram *datagrams, size_t count) {
  return start_transfer(backend, &self->output, (eddy_datagram *)datagrams, count);
}

int64_t eddy__sys_datagram_receive(sys_backend *backend, sys_datagram_socket *self,
                                   eddy_datagram *datagrams, size_t count) {
  return start_transfer(backend, &self->input, datagrams, count);
}

int eddy__sys_datagram_connect(sys_handle handle, const eddy_address *peer) {
  system_address system = eddy__linux_to_sockaddr(peer);
  return (int)or_errno(connect(handle.os, &system.any, system.size));
}

int eddy__sys_datagram_membership(sys_handle handle, bool join, const eddy_address *group,
                                  uint32_t interface_index, const eddy_address *source) {
  int level = group->family == EDDY_IPV6 ? IPPROTO_IPV6 : IPPROTO_IP;
  /* A group_req is the front of this. Its padding goes to the kernel too, and Valgrind checks it.
   */
  struct group_source_req request;
  memset(&request, 0, sizeof request);
  request.gsr_interface = interface_index;
  request.gsr_group = eddy__linux_to_sockaddr(group).storage;
  if (!source) {
    int name = join ? MCAST_JOIN_GROUP : MCAST_LEAVE_GROUP;
    return (int)or_errno(setsockopt(handle.os, level, name, &request, sizeof(struct group_req)));
  }
  request.gsr_source = eddy__linux_to_sockaddr(source).storage;
  int name = join ? MCAST_JOIN_SOURCE_GROUP : MCAST_LEAVE_SOURCE_GROUP;
  return (int)or_errno(setsockopt(handle.os, level, name, &request, sizeof request));
}

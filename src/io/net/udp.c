/* UDP sockets. Datagrams move in batches, in calls that never block, so the kernel never holds a
 * caller's buffer and an unread datagram stays in the kernel's queue. */
#include "loop/private.h"
#include "net.h"
#include "sys/linux/requests.h"

#include <eddy/io.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <eddy/udp.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_IN_BATCH = 32, LARGEST_SEGMENT = 1472 /* what Ethernet carries whole */ };

/* Sending or receiving: the operations that wait, and the poll that they wait for. */
typedef struct {
  sys_request io;
  eddy_link waiters;
  eddy_udp *udp;
} direction;

struct eddy_udp {
  eddy_resource resource; /* first, for EDDY_AUTO */
  direction in, out;
  eddy_runnable keeper; /* open from the close to the last report */
  bool segments;        /* the kernel can cut one message into datagrams */
};

typedef struct {
  eddy_op op;
  eddy_udp *udp;
  direction *direction;
  eddy_datagram *datagrams;
  size_t count;
} transfer_op;

typedef struct {
  struct mmsghdr headers[MOST_IN_BATCH];
  struct iovec bodies[MOST_IN_BATCH];
  system_address peers[MOST_IN_BATCH];
  _Alignas(struct cmsghdr) char segment_sizes[MOST_IN_BATCH][CMSG_SPACE(sizeof(uint16_t))];
} batch;

static void describe(batch *batch, unsigned index, const eddy_datagram *datagram, bool sending) {
  system_address *peer = &batch->peers[index];
  if (sending)
    *peer = eddy__address_to_system(&datagram->peer);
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
      *option = (struct cmsghdr){CMSG_LEN(sizeof(uint16_t)), SOL_UDP, UDP_SEGMENT};
      memcpy(CMSG_DATA(option), &(uint16_t){run->msg_iov->iov_len}, sizeof(uint16_t));
    }
  }
  return last + 1;
}

static int send_batch(eddy_udp *udp, eddy_datagram *datagrams, unsigned count) {
  for (;; udp->segments = false) {
    batch batch;
    for (unsigned i = 0; i < count; i++)
      describe(&batch, i, &datagrams[i], true);
    unsigned messages = udp->segments ? join_runs(&batch, count) : count;
    int sent = sendmmsg(udp->out.io.os.fd, batch.headers, messages, MSG_DONTWAIT | MSG_NOSIGNAL);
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

static int receive_batch(eddy_udp *udp, eddy_datagram *datagrams, unsigned count) {
  batch batch;
  for (unsigned i = 0; i < count; i++)
    describe(&batch, i, &datagrams[i], false);
  int received = recvmmsg(udp->in.io.os.fd, batch.headers, count, MSG_DONTWAIT, NULL);
  for (int i = 0; i < received; i++) {
    const struct msghdr *header = &batch.headers[i].msg_hdr;
    datagrams[i].size = batch.headers[i].msg_len;
    datagrams[i].truncated = header->msg_flags & MSG_TRUNC;
    datagrams[i].peer = eddy__address_from_system(header->msg_name, header->msg_namelen);
  }
  return received < 0 ? -errno : received;
}

/* Returns how many datagrams moved, a failure, or EDDY_PENDING once the poll is started. */
static int64_t attempt(const transfer_op *transfer) {
  direction *way = transfer->direction;
  size_t total = 0;
  int moved;
  do {
    moved = (way == &way->udp->out ? send_batch : receive_batch)(
        way->udp, transfer->datagrams + total, MIN(transfer->count - total, MOST_IN_BATCH));
    total += MAX(moved, 0);
  } while (moved == MOST_IN_BATCH && total < transfer->count);
  if (total > 0 || moved != -EAGAIN)
    return total > 0 ? (int64_t)total : moved;
  return sys_request_active(&way->io) ? EDDY_PENDING : eddy__linux_start(eddy__backend(), &way->io);
}

static void free_if_idle(eddy_udp *udp) {
  if (sys_request_active(&udp->in.io) || sys_request_active(&udp->out.io))
    return;
  eddy_runnable_close(&udp->keeper);
  eddy_resource_retire(eddy_pointer(udp, free));
}

static void report_ready(sys_request *io, int64_t ready, const void *bytes) {
  direction *way = EDDY_CONTAINER(io, direction, io);
  if (way->udp->keeper.context) {
    free_if_idle(way->udp);
    return;
  }
  while (!eddy_list_empty(&way->waiters)) {
    eddy_op *op = EDDY_OP_OF(way->waiters.next);
    int64_t result = ready < 0 ? ready : attempt((transfer_op *)op);
    if (result == EDDY_PENDING)
      return;
    eddy_op_complete(op, result);
  }
}

static int64_t start_transfer(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  eddy_link *waiters = &transfer->direction->waiters;
  if (eddy_resource_check(&transfer->udp->resource) < 0)
    return -EBADF;
  if (transfer->count == 0)
    return eddy_fail(-EINVAL, "the batch of datagrams is empty");
  int64_t result = eddy_list_empty(waiters) ? attempt(transfer) : EDDY_PENDING;
  if (result == EDDY_PENDING)
    eddy_list_push(waiters, &op->runnable.link);
  return result;
}

static const eddy_op_type send_type = {
    .name = "udp send", .size = sizeof(transfer_op), .start = start_transfer};
static const eddy_op_type receive_type = {
    .name = "udp receive", .size = sizeof(transfer_op), .start = start_transfer};

ssize_t(eddy_udp_send)(eddy_udp *udp, const eddy_datagram *datagrams, size_t count) {
  transfer_op send = {.udp = udp, &udp->out, (eddy_datagram *)datagrams, count};
  return eddy_op_await(&send_type, &send.op);
}

eddy_id(eddy_udp_send_cb)(eddy_udp *udp, const eddy_datagram *datagrams, size_t count,
                          eddy_callback *callback, void *data) {
  transfer_op send = {.udp = udp, &udp->out, (eddy_datagram *)datagrams, count};
  return eddy_op_submit(&send_type, &send.op, callback, data);
}

ssize_t(eddy_udp_receive)(eddy_udp *udp, eddy_datagram *datagrams, size_t count) {
  transfer_op receive = {.udp = udp, &udp->in, datagrams, count};
  return eddy_op_await(&receive_type, &receive.op);
}

eddy_id(eddy_udp_receive_cb)(eddy_udp *udp, eddy_datagram *datagrams, size_t count,
                             eddy_callback *callback, void *data) {
  transfer_op receive = {.udp = udp, &udp->in, datagrams, count};
  return eddy_op_submit(&receive_type, &receive.op, callback, data);
}

static void stop(direction *way) {
  while (!eddy_list_empty(&way->waiters))
    eddy_op_complete(EDDY_OP_OF(way->waiters.next), -ECANCELED);
  eddy__sys_cancel(&way->io);
}

void eddy_udp_close(eddy_udp *udp) {
  static const eddy_runnable_type keeper_type = {.name = "udp close"};
  if (!udp || eddy_resource_mark_closed(&udp->resource) < 0)
    return;
  stop(&udp->in);
  stop(&udp->out);
  eddy_io_submit();
  close(udp->in.io.os.fd);
  eddy_runnable_open(&udp->keeper, &keeper_type, eddy_context_background());
  free_if_idle(udp);
}

static void close_resource(eddy_resource *resource) {
  eddy_udp_close(EDDY_CONTAINER(resource, eddy_udp, resource));
}

static void init_direction(direction *way, eddy_udp *udp, int fd, unsigned events) {
  way->io = (sys_request){.os.kind = REQUEST_POLL,
                          .os.fd = fd,
                          .os.events = events,
                          .complete = report_ready,
                          .os.holds_address = true};
  way->udp = udp;
  eddy_list_init(&way->waiters);
}

int(eddy_udp_adopt)(int fd, eddy_udp **made) {
  if (!eddy_context_current())
    return eddy_fail(-EPERM, "a socket needs a loop on this thread");
  int type = eddy__get_option(fd, SO_TYPE);
  if (type != SOCK_DGRAM)
    return type < 0 ? type : eddy_fail(-EPROTOTYPE, "descriptor %d is not a datagram socket", fd);
  eddy_udp *udp = calloc(1, sizeof *udp);
  if (!udp)
    return -ENOMEM;
  init_direction(&udp->in, udp, fd, EDDY_READABLE);
  init_direction(&udp->out, udp, fd, EDDY_WRITABLE);
  /* Other kinds of socket, and old kernels, would send a joined message whole. */
  udp->segments = getsockopt(fd, SOL_UDP, UDP_SEGMENT, &(int){0}, &(socklen_t){sizeof(int)}) == 0;
  eddy_resource_open(&udp->resource, "udp socket", close_resource);
  *made = udp;
  return 0;
}

int(eddy_udp_open)(const char *text, const eddy_udp_options *options, eddy_udp **udp) {
  eddy_udp_options given = options ? *options : (eddy_udp_options){0};
  eddy_address address;
  EDDY_TRY(eddy__parse_local_address(text, &address));
  int fd = address.family == EDDY_UNIX ? -EAFNOSUPPORT : eddy__socket(address.family, SOCK_DGRAM);
  if (fd < 0)
    return eddy__fail_at(fd, "bind to", &address);
  bind_options binding = {given.reuse_address, given.reuse_port, given.ipv6_only};
  int result = eddy__bind(fd, &address, binding) ?: eddy_udp_adopt(fd, udp);
  if (result == 0)
    return 0;
  close(fd);
  return eddy__fail_at(result, "bind to", &address);
}

int eddy_udp_descriptor(const eddy_udp *udp) {
  return eddy_resource_check(&udp->resource) ?: udp->in.io.os.fd;
}

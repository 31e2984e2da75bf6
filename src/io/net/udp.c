/* UDP sockets.
 *
 * Sending and receiving each have a queue of operations and one request to the OS. The request is
 * active exactly while the queue is not empty, and works on the datagrams of the first operation.
 * When it completes, so does that operation, and the request is started for the next.
 *
 * The OS may be using the first operation's buffers. So cancelling that one cancels the request,
 * and it ends with the request's result. Any other is cancelled at once. Nothing is received ahead:
 * a datagram that no operation waits for stays in the kernel's queue.
 *
 * Closing cancels both requests and closes the socket. Each request's completion then cancels the
 * rest of its queue, and the memory is freed after the last. */
#include "loop/private.h"
#include "net.h"
#include "sys/datagrams.h"

#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <stdlib.h>

struct eddy_udp {
  eddy_resource resource; /* first, for EDDY_AUTO */
  sys_datagram_socket io;
  eddy_link senders, receivers;
  eddy_runnable closing; /* keeps the loop alive from the close to the last completion */
};

typedef struct {
  eddy_op op;
  eddy_udp *udp;
  bool sending;
  eddy_datagram *datagrams;
  size_t count;
} transfer_op;

static eddy_link *queue_of(eddy_udp *udp, bool sending) {
  return sending ? &udp->senders : &udp->receivers;
}

static sys_request *request_of(eddy_udp *udp, bool sending) {
  return sending ? &udp->io.output : &udp->io.input;
}

/* Returns how many datagrams moved, a failure, or EDDY_PENDING. */
static int64_t start_request(const transfer_op *transfer) {
  sys_datagram_socket *io = &transfer->udp->io;
  return transfer->sending
             ? eddy__sys_datagram_send(eddy__backend(), io, transfer->datagrams, transfer->count)
             : eddy__sys_datagram_receive(eddy__backend(), io, transfer->datagrams,
                                          transfer->count);
}

static void free_if_idle(eddy_udp *udp) {
  if (sys_request_active(&udp->io.input) || sys_request_active(&udp->io.output))
    return;
  assert(eddy_list_empty(&udp->senders) && eddy_list_empty(&udp->receivers));
  eddy_runnable_close(&udp->closing);
  eddy_resource_retire(eddy_pointer(udp, free));
}

static void serve_queue(eddy_udp *udp, eddy_link *queue, int64_t result) {
  assert(!eddy_list_empty(queue));
  bool closed = udp->resource.state != EDDY_RESOURCE_OPEN;
  while (result != EDDY_PENDING) {
    eddy_op_complete(EDDY_OP_OF(queue->next), result);
    if (eddy_list_empty(queue))
      break;
    const transfer_op *next = (transfer_op *)EDDY_OP_OF(queue->next);
    /* A scope cancels its operations one at a time, and this one's turn may be still to come. */
    result = closed || next->op.runnable.context->cancelled ? -ECANCELED : start_request(next);
  }
  if (udp->closing.context)
    free_if_idle(udp);
}

static void send_done(sys_request *request, int64_t result, const void *bytes) {
  eddy_udp *udp = EDDY_CONTAINER(request, eddy_udp, io.output);
  serve_queue(udp, &udp->senders, result);
}

static void receive_done(sys_request *request, int64_t result, const void *bytes) {
  eddy_udp *udp = EDDY_CONTAINER(request, eddy_udp, io.input);
  serve_queue(udp, &udp->receivers, result);
}

static int64_t start_transfer(eddy_op *op) {
  transfer_op *transfer = (transfer_op *)op;
  if (eddy_resource_check(&transfer->udp->resource) < 0)
    return -EBADF;
  if (transfer->count == 0)
    return eddy_fail(-EINVAL, "the batch of datagrams is empty");
  eddy_link *queue = queue_of(transfer->udp, transfer->sending);
  assert(eddy_list_empty(queue) !=
         sys_request_active(request_of(transfer->udp, transfer->sending)));
  int64_t result = eddy_list_empty(queue) ? start_request(transfer) : EDDY_PENDING;
  if (result == EDDY_PENDING)
    eddy_list_push(queue, &op->runnable.link);
  return result;
}

static void cancel_transfer(eddy_op *op) {
  const transfer_op *transfer = (transfer_op *)op;
  if (queue_of(transfer->udp, transfer->sending)->next == &op->runnable.link)
    eddy__sys_cancel(request_of(transfer->udp, transfer->sending));
  else
    eddy_op_complete(op, -ECANCELED);
}

static const eddy_op_type send_type = {
    .name = "udp send",
    .size = sizeof(transfer_op),
    .start = start_transfer,
    .cancel = cancel_transfer,
};

static const eddy_op_type receive_type = {
    .name = "udp receive",
    .size = sizeof(transfer_op),
    .start = start_transfer,
    .cancel = cancel_transfer,
};

ssize_t(eddy_udp_send)(eddy_udp *udp, const eddy_datagram *datagrams, size_t count) {
  transfer_op send = {.udp = udp, .sending = true, (eddy_datagram *)datagrams, count};
  return eddy_op_await(&send_type, &send.op);
}

eddy_id(eddy_udp_send_cb)(eddy_udp *udp, const eddy_datagram *datagrams, size_t count,
                          eddy_callback *callback, void *data) {
  transfer_op send = {.udp = udp, .sending = true, (eddy_datagram *)datagrams, count};
  return eddy_op_submit(&send_type, &send.op, callback, data);
}

ssize_t(eddy_udp_receive)(eddy_udp *udp, eddy_datagram *datagrams, size_t count) {
  transfer_op receive = {.udp = udp, .sending = false, datagrams, count};
  return eddy_op_await(&receive_type, &receive.op);
}

eddy_id(eddy_udp_receive_cb)(eddy_udp *udp, eddy_datagram *datagrams, size_t count,
                             eddy_callback *callback, void *data) {
  transfer_op receive = {.udp = udp, .sending = false, datagrams, count};
  return eddy_op_submit(&receive_type, &receive.op, callback, data);
}

void eddy_udp_close(eddy_udp *udp) {
  static const eddy_runnable_type closing_type = {.name = "udp close"};
  if (!udp || eddy_resource_mark_closed(&udp->resource) < 0)
    return;
  eddy__sys_cancel(&udp->io.input);
  eddy__sys_cancel(&udp->io.output);
  eddy_io_submit();
  eddy__sys_close(udp->io.handle);
  eddy_runnable_open(&udp->closing, &closing_type, eddy_context_background());
  free_if_idle(udp);
}

static void close_resource(eddy_resource *resource) {
  eddy_udp_close(EDDY_CONTAINER(resource, eddy_udp, resource));
}

static int adopt(sys_handle handle, eddy_udp **made) {
  if (!eddy_context_current())
    return eddy_fail(-EPERM, "a socket needs a loop on this thread");
  int type = eddy__sys_socket_type(handle);
  if (type < 0)
    return type;
  if (type != SYS_SOCKET_DATAGRAM)
    return eddy_fail(-EPROTOTYPE, "descriptor %d is not a datagram socket",
                     sys_descriptor_of(handle));
  eddy_udp *udp = calloc(1, sizeof *udp);
  if (!udp)
    return -ENOMEM;
  eddy__sys_datagram_init(&udp->io, handle);
  udp->io.input.complete = receive_done;
  udp->io.output.complete = send_done;
  eddy_list_init(&udp->senders);
  eddy_list_init(&udp->receivers);
  eddy_resource_open(&udp->resource, "udp socket", close_resource);
  *made = udp;
  return 0;
}

int(eddy_udp_adopt)(int fd, eddy_udp **udp) { return adopt(sys_handle_of_descriptor(fd), udp); }

int(eddy_udp_open)(const char *text, const eddy_udp_options *options, eddy_udp **udp) {
  eddy_udp_options given = options ? *options : (eddy_udp_options){0};
  eddy_address address;
  EDDY_TRY(eddy__parse_local_address(text, &address));
  sys_handle handle;
  int result = address.family == EDDY_UNIX
                   ? -EAFNOSUPPORT
                   : eddy__sys_socket_open(address.family, SYS_SOCKET_DATAGRAM, &handle);
  if (result < 0)
    return eddy__fail_at(result, "bind to", &address);
  sys_bind_options binding = {given.reuse_address, given.reuse_port, given.ipv6_only};
  result = eddy__sys_bind(handle, &address, binding) ?: adopt(handle, udp);
  if (result == 0)
    return 0;
  eddy__sys_close(handle);
  return eddy__fail_at(result, "bind to", &address);
}

int eddy_udp_descriptor(const eddy_udp *udp) {
  return eddy_resource_check(&udp->resource) ?: sys_descriptor_of(udp->io.handle);
}

/* binding:udp: the handle of a UDP socket. It calls onmessage(errno, buffer, sender), and its
 * methods return a negative errno value if they fail. */
#include "net/net.h"

#include <eddy/udp.h>
#include <sys/socket.h>

enum { LARGEST_DATAGRAM = 64 * 1024 };

typedef struct js_udp {
  js_handle handle;
  eddy_udp *udp;
  js_watch input;
  eddy_datagram received;
  uint8_t room[LARGEST_DATAGRAM];
} js_udp;

static const js_handle_type UDP;

static void close_udp(js_handle *handle) { eddy_udp_close(((js_udp *)handle)->udp); }

static int datagram_arrived(int error, eddy_value result, void *data);

static bool receive_next(js_udp *self) {
  self->received = (eddy_datagram){.data = self->room, .capacity = sizeof self->room};
  return eddy__js_watch_started(
      &self->input, &self->handle,
      eddy_udp_receive_cb(self->udp, &self->received, 1, datagram_arrived, self));
}

static int datagram_arrived(int error, eddy_value result, void *data) {
  js_udp *self = data;
  self->input.id = 0;
  if (!self->handle.closed && error != -ECANCELED) {
    JSContext *ctx = eddy__js_context(self->handle.js);
    JSValue arguments[] = {JS_NewInt32(ctx, error),
                           eddy__js_buffer_copy(ctx, self->room, self->received.size),
                           eddy__js_address_new(ctx, &self->received.peer)};
    if (!receive_next(self))
      arguments[0] = JS_EXCEPTION;
    eddy__js_handle_emit(&self->handle, "onmessage", JS_COUNT(arguments), arguments);
  }
  eddy__js_handle_release(&self->handle);
  return 0;
}

/* open(host, port, reuseAddress, ipv6Only) binds a socket, and starts receiving. */
JS_FUNCTION(open_udp) {
  eddy__js_mark_site(ctx);
  eddy_udp_options options = {.reuse_address = JS_ToBool(ctx, argv[2]),
                              .ipv6_only = JS_ToBool(ctx, argv[3])};
  eddy_address address;
  eddy_udp *udp = NULL;
  int result = eddy__js_address_read(ctx, argv[0], argv[1], &address)
                   ?: eddy_udp_open(eddy_address_format(&address).text, &options, &udp);
  if (result < 0)
    return JS_NewInt32(ctx, result);
  js_udp *handle = eddy__js_handle_new(ctx, &UDP);
  if (!handle) {
    eddy_udp_close(udp);
    return JS_EXCEPTION;
  }
  handle->udp = udp;
  if (receive_next(handle))
    return handle->handle.object;
  JS_FreeValue(ctx, handle->handle.object);
  return JS_EXCEPTION;
}

typedef struct send_request {
  js_request request;
  eddy_datagram datagram;
} send_request;

static void free_datagram(JSContext *ctx, js_request *request) {
  js_free(ctx, ((send_request *)request)->datagram.data);
}

/* send(bytes, host, port, callback) copies the bytes. Without a host they go to the peer. */
JS_FUNCTION(send_datagram) {
  static const js_request_type SEND = {"send", sizeof(send_request), .finish = free_datagram};
  js_bytes bytes;
  const js_udp *handle =
      eddy__js_bytes(ctx, argv[0], &bytes) ? eddy__js_handle_get(ctx, self, &UDP) : NULL;
  send_request *send = handle ? eddy__js_request_new(ctx, &SEND, argv[3]) : NULL;
  if (!send)
    return JS_EXCEPTION;
  eddy_datagram *datagram = &send->datagram;
  *datagram = (eddy_datagram){.data = js_malloc(ctx, bytes.size + 1), .size = bytes.size};
  int result = datagram->data ? 0 : -ENOMEM;
  if (result == 0)
    memcpy(datagram->data, bytes.data, bytes.size);
  if (result == 0 && !JS_IsUndefined(argv[1]))
    result = eddy__js_address_read(ctx, argv[1], argv[2], &datagram->peer);
  eddy_id id = result ?: eddy_udp_send_cb(handle->udp, datagram, 1, eddy__js_request_done, send);
  return eddy__js_request_started(&send->request, id);
}

/* connect(host, port), or connect() to undo that. */
JS_FUNCTION(connect_udp) {
  const js_udp *handle = eddy__js_handle_get(ctx, self, &UDP);
  if (!handle)
    return JS_EXCEPTION;
  if (JS_IsUndefined(argv[0]))
    return JS_NewInt32(ctx, eddy_udp_connect(handle->udp, NULL));
  eddy_address peer;
  int result = eddy__js_address_read(ctx, argv[0], argv[1], &peer);
  return JS_NewInt32(ctx, result ?: eddy_udp_connect(handle->udp, &peer));
}

enum { LOCAL, PEER };

static JSValue get_address(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int end) {
  const js_udp *handle = eddy__js_handle_get(ctx, self, &UDP);
  if (!handle)
    return JS_EXCEPTION;
  eddy_address address;
  int result =
      (end == PEER ? eddy_udp_peer_address : eddy_udp_local_address)(handle->udp, &address);
  return result < 0 ? JS_NewInt32(ctx, result) : eddy__js_address_new(ctx, &address);
}

enum { BROADCAST, HOPS, MULTICAST_HOPS, MULTICAST_LOOP, RECEIVE_BUFFER, SEND_BUFFER, REFERENCED };

/* Sets the size unless it is 0, and returns what it is. */
static int buffer_size(const js_udp *self, int option, int size) {
  int fd = eddy_udp_descriptor(self->udp);
  socklen_t length = sizeof size;
  if (size != 0 && setsockopt(fd, SOL_SOCKET, option, &size, length) < 0)
    return -errno;
  return getsockopt(fd, SOL_SOCKET, option, &size, &length) < 0 ? -errno : size;
}

static int apply_number(js_udp *self, int which, int number) {
  switch (which) {
  case BROADCAST:
    return eddy_udp_set_broadcast(self->udp, number);
  case HOPS:
    return eddy_udp_set_hops(self->udp, number);
  case MULTICAST_HOPS:
    return eddy_udp_set_multicast_hops(self->udp, number);
  case MULTICAST_LOOP:
    return eddy_udp_set_multicast_loop(self->udp, number);
  case REFERENCED:
    eddy__js_watch_set_referenced(&self->input, number);
    return 0;
  default:
    return buffer_size(self, which == SEND_BUFFER ? SO_SNDBUF : SO_RCVBUF, number);
  }
}

static JSValue set_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                          int which) {
  int32_t number;
  js_udp *handle = JS_ToInt32(ctx, &number, argv[0]) ? NULL : eddy__js_handle_get(ctx, self, &UDP);
  return handle ? JS_NewInt32(ctx, apply_number(handle, which, number)) : JS_EXCEPTION;
}

enum { SET_INTERFACE, JOIN, LEAVE };

/* Takes (interfaceName, group, source), each of which may be undefined. */
static JSValue multicast(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                         int what) {
  const js_udp *handle = eddy__js_handle_get(ctx, self, &UDP);
  if (!handle)
    return JS_EXCEPTION;
  const char *texts[3];
  int result = eddy__js_texts_read(ctx, argv, JS_COUNT(texts), texts) ? 0 : -ENOMEM;
  if (result == 0 && what == SET_INTERFACE)
    result = eddy_udp_set_multicast_interface(handle->udp, texts[0]);
  else if (result == 0)
    result = (what == JOIN ? eddy_udp_join : eddy_udp_leave)(handle->udp, texts[1] ?: "", texts[0],
                                                             texts[2]);
  eddy__js_texts_free(ctx, JS_COUNT(texts), texts);
  return JS_NewInt32(ctx, result);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("send", 4, send_datagram),
    JS_CFUNC_DEF("connect", 2, connect_udp),
    JS_CFUNC_MAGIC_DEF("localAddress", 0, get_address, LOCAL),
    JS_CFUNC_MAGIC_DEF("peerAddress", 0, get_address, PEER),
    JS_CFUNC_MAGIC_DEF("setBroadcast", 1, set_number, BROADCAST),
    JS_CFUNC_MAGIC_DEF("setTTL", 1, set_number, HOPS),
    JS_CFUNC_MAGIC_DEF("setMulticastTTL", 1, set_number, MULTICAST_HOPS),
    JS_CFUNC_MAGIC_DEF("setMulticastLoopback", 1, set_number, MULTICAST_LOOP),
    JS_CFUNC_MAGIC_DEF("receiveBuffer", 1, set_number, RECEIVE_BUFFER),
    JS_CFUNC_MAGIC_DEF("sendBuffer", 1, set_number, SEND_BUFFER),
    JS_CFUNC_MAGIC_DEF("setReferenced", 1, set_number, REFERENCED),
    JS_CFUNC_MAGIC_DEF("setMulticastInterface", 3, multicast, SET_INTERFACE),
    JS_CFUNC_MAGIC_DEF("addMembership", 3, multicast, JOIN),
    JS_CFUNC_MAGIC_DEF("dropMembership", 3, multicast, LEAVE),
};

static const js_handle_type UDP = {"UDP", sizeof(js_udp), METHODS, JS_COUNT(METHODS),
                                   .close = close_udp};

JS_BINDING(udp) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("open", 4, open_udp)};
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

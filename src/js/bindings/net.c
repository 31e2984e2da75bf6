/* binding:net: makes the handles of connections and listeners. In place of a handle, a function
 * that fails returns a negative errno value. */
#include "net/net.h"
#include "engine/output.h"

#include <unistd.h>

JS_FUNCTION(new_stream) {
  eddy__js_mark_site(ctx);
  return eddy__js_stream_new(ctx, NULL);
}

/* Takes over a descriptor, except that the standard three stay open. */
JS_FUNCTION(adopt) {
  eddy__js_mark_site(ctx);
  int32_t fd;
  if (JS_ToInt32(ctx, &fd, argv[0]))
    return JS_EXCEPTION;
  if (fd == STDOUT_FILENO || fd == STDERR_FILENO)
    eddy__js_output_flush_file(fd, NULL);
  eddy_stream *stream;
  int result = fd <= STDERR_FILENO ? eddy_stream_open(fd, &stream) : eddy_stream_adopt(fd, &stream);
  return result < 0 ? JS_NewInt32(ctx, result) : eddy__js_stream_new(ctx, stream);
}

/* Returns two handles that are connected to each other. */
JS_FUNCTION(new_pair) {
  eddy__js_mark_site(ctx);
  eddy_stream *first, *second;
  int result = eddy_socket_pair(&first, &second);
  if (result < 0)
    return eddy__js_throw_system(ctx, result, "socketpair", JS_UNDEFINED);
  JSValue ends[] = {eddy__js_stream_new(ctx, first), eddy__js_stream_new(ctx, second)};
  bool made = !JS_IsException(ends[0]) && !JS_IsException(ends[1]);
  JSValue pair = made ? JS_NewArray(ctx) : JS_EXCEPTION;
  for (int i = 0; i < JS_COUNT(ends); i++) {
    if (JS_IsException(pair))
      JS_FreeValue(ctx, ends[i]);
    else
      JS_SetPropertyUint32(ctx, pair, i, ends[i]);
  }
  return pair;
}

/* listen(host, port, backlog, ipv6Only, reusePort) */
JS_FUNCTION(listen_on) {
  eddy__js_mark_site(ctx);
  eddy_listen_options options = {.ipv6_only = JS_ToBool(ctx, argv[3]),
                                 .reuse_port = JS_ToBool(ctx, argv[4])};
  if (JS_ToInt32(ctx, &options.backlog, argv[2]))
    return JS_EXCEPTION;
  eddy_address address;
  eddy_listener *listener = NULL;
  int result = eddy__js_address_read(ctx, argv[0], argv[1], &address)
                   ?: eddy_listen_on(&address, &options, &listener);
  return result < 0 ? JS_NewInt32(ctx, result) : eddy__js_listener_new(ctx, listener);
}

JS_FUNCTION(adopt_listener) {
  eddy__js_mark_site(ctx);
  int32_t fd;
  if (JS_ToInt32(ctx, &fd, argv[0]))
    return JS_EXCEPTION;
  eddy_listener *listener;
  int result = eddy_listener_adopt(fd, &listener);
  return result < 0 ? JS_NewInt32(ctx, result) : eddy__js_listener_new(ctx, listener);
}

/* Returns an IP address as [its usual spelling, a Buffer of its bytes], or undefined. */
JS_FUNCTION(parse_ip) {
  eddy_address address;
  if (eddy__js_address_read(ctx, argv[0], JS_NewInt32(ctx, 0), &address) < 0)
    return JS_UNDEFINED;
  JSValue bytes = eddy__js_buffer_copy(ctx, address.ip, address.family == EDDY_IPV4 ? 4 : 16);
  if (JS_IsException(bytes))
    return bytes;
  JSValue parts = JS_NewArray(ctx);
  JS_SetPropertyUint32(ctx, parts, 0, JS_NewString(ctx, eddy_address_host(&address).text));
  JS_SetPropertyUint32(ctx, parts, 1, bytes);
  return parts;
}

/* Returns 4, 6 or 0. */
JS_FUNCTION(ip_version) {
  eddy_address address;
  if (eddy__js_address_read(ctx, argv[0], JS_NewInt32(ctx, 0), &address) < 0)
    return JS_NewInt32(ctx, 0);
  return JS_NewInt32(ctx, address.family == EDDY_IPV4 ? 4 : 6);
}

JS_BINDING(net) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("newStream", 0, new_stream),
      JS_CFUNC_DEF("newPair", 0, new_pair),
      JS_CFUNC_DEF("adopt", 1, adopt),
      JS_CFUNC_DEF("listen", 5, listen_on),
      JS_CFUNC_DEF("adoptListener", 1, adopt_listener),
      JS_CFUNC_DEF("parseIp", 1, parse_ip),
      JS_CFUNC_DEF("ipVersion", 1, ip_version),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

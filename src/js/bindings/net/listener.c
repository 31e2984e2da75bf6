/* The handle of a listener. It calls onconnection(errno, streamHandle) for each client. */
#include "net.h"

typedef struct js_listener {
  js_handle handle;
  eddy_listener *listener;
  js_watch clients;
} js_listener;

static const js_handle_type LISTENER;

static void close_listener(js_handle *handle) {
  eddy_listener_close(((js_listener *)handle)->listener);
}

static int accepted(int error, eddy_value result, void *data);

static bool accept_next(js_listener *self) {
  return eddy__js_watch_started(&self->clients, &self->handle,
                                eddy_accept_cb(self->listener, accepted, self));
}

static int accepted(int error, eddy_value result, void *data) {
  js_listener *self = data;
  self->clients.id = 0;
  if (!self->handle.closed && error != -ECANCELED) {
    JSContext *ctx = eddy__js_context(self->handle.js);
    JSValue arguments[] = {JS_NewInt32(ctx, error), JS_UNDEFINED};
    if (!error) {
      arguments[1] = eddy__js_stream_new(ctx, eddy_value_take(&result).pointer);
      if (!accept_next(self))
        arguments[0] = JS_EXCEPTION;
    }
    eddy__js_handle_emit(&self->handle, "onconnection", JS_COUNT(arguments), arguments);
  }
  eddy_value_drop(result);
  eddy__js_handle_release(&self->handle);
  return 0;
}

JS_FUNCTION(local_address) {
  const js_listener *listener = eddy__js_handle_get(ctx, self, &LISTENER);
  return listener ? eddy__js_address_new(ctx, eddy_listener_address(listener->listener))
                  : JS_EXCEPTION;
}

JS_FUNCTION(set_referenced) {
  js_listener *listener = eddy__js_handle_get(ctx, self, &LISTENER);
  if (!listener)
    return JS_EXCEPTION;
  eddy__js_watch_set_referenced(&listener->clients, JS_ToBool(ctx, argv[0]));
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("localAddress", 0, local_address),
    JS_CFUNC_DEF("setReferenced", 1, set_referenced),
};

static const js_handle_type LISTENER = {"listener", sizeof(js_listener), METHODS, JS_COUNT(METHODS),
                                        .close = close_listener};

JSValue eddy__js_listener_new(JSContext *ctx, eddy_listener *listener) {
  js_listener *self = eddy__js_handle_new(ctx, &LISTENER);
  if (!self) {
    eddy_listener_close(listener);
    return JS_EXCEPTION;
  }
  self->listener = listener;
  if (accept_next(self))
    return self->handle.object;
  JS_FreeValue(ctx, self->handle.object);
  return JS_EXCEPTION;
}

/* binding:signals: listeners, and the names of signals. */
#include "binding.h"

#include <eddy/signal.h>

typedef struct listener {
  js_handle handle;
  eddy_id id;
} listener;

static void close_listener(js_handle *handle) { eddy_cancel(((listener *)handle)->id); }

static int heard(void *data) {
  eddy__js_handle_emit(data, "onsignal", 0, NULL);
  return 0;
}

/* Listening does not keep the loop alive, and ends with the handle. */
JS_FUNCTION(listen_for) {
  eddy__js_mark_site(ctx);
  static const js_handle_type LISTENER = {"signal", sizeof(listener), .close = close_listener};
  int32_t number;
  listener *added = JS_ToInt32(ctx, &number, argv[0]) ? NULL : eddy__js_handle_new(ctx, &LISTENER);
  if (!added)
    return JS_EXCEPTION;
  eddy_id id = added->id = eddy_watch_signal(number, heard, added);
  if (id < 0) {
    JS_FreeValue(ctx, added->handle.object);
    return eddy__js_throw_system(ctx, (int)id, "uv_signal_start", JS_UNDEFINED);
  }
  eddy_unref(id);
  return added->handle.object;
}

/* Returns the name without "SIG", or undefined. */
JS_FUNCTION(signal_name) {
  int32_t number;
  if (JS_ToInt32(ctx, &number, argv[0]))
    return JS_EXCEPTION;
  const char *name = sigabbrev_np(number);
  return name ? JS_NewString(ctx, name) : JS_UNDEFINED;
}

JS_BINDING(signals) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("listen", 1, listen_for),
      JS_CFUNC_DEF("signalName", 1, signal_name),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

/* The handle behind fs.watch(). */
#include "fs.h"

#include <eddy/watch.h>

typedef struct watch {
  js_handle handle;
  eddy_fs_watcher *watcher;
} watch;

static const js_handle_type WATCH;

static void close_watch(js_handle *handle) { eddy_fs_watcher_close(((watch *)handle)->watcher); }

static JSValue convert_change(JSContext *ctx, js_request *request, eddy_value *result) {
  eddy_change *change = result->pointer;
  JSValue name = eddy__js_fs_name(ctx, &(eddy_value){.pointer = change->name}, true);
  JSValue pair = JS_IsException(name) ? name : JS_NewArray(ctx);
  if (JS_IsException(pair)) {
    JS_FreeValue(ctx, name);
    return pair;
  }
  JS_SetPropertyUint32(ctx, pair, 0, JS_NewBool(ctx, change->events != EDDY_CHANGE_CONTENT));
  JS_SetPropertyUint32(ctx, pair, 1, name);
  return pair;
}

JS_FUNCTION(next_change) {
  static const js_request_type NEXT = {.syscall = "watch", .convert = convert_change};
  watch *own = eddy__js_handle_get(ctx, self, &WATCH);
  js_request *request = own ? eddy__js_request_new(ctx, &NEXT, argv[0]) : NULL;
  if (!request)
    return JS_EXCEPTION;
  request->kept = JS_DupValue(ctx, self);
  eddy_id id = eddy_fs_watcher_next_cb(own->watcher, eddy__js_request_done, request);
  return eddy__js_request_started(request, id);
}

static const JSCFunctionListEntry METHODS[] = {JS_CFUNC_DEF("next", 1, next_change)};
static const js_handle_type WATCH = {"FSEvent", sizeof(watch), METHODS, JS_COUNT(METHODS),
                                     .close = close_watch};

JSValue eddy__js_fs_watch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  eddy__js_mark_site(ctx);
  const char *path = JS_ToCString(ctx, argv[0]);
  watch *added = path ? eddy__js_handle_new(ctx, &WATCH) : NULL;
  int status = added ? eddy_fs_watch(path, &added->watcher) : 0;
  JS_FreeCString(ctx, path);
  if (status == 0)
    return added ? added->handle.object : JS_EXCEPTION;
  JS_FreeValue(ctx, added->handle.object);
  return eddy__js_throw_system(ctx, status, "watch", argv[0]);
}

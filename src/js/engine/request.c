/* Turns an operation's eddy_callback into a script's callback or promise. */
#include "engine/runtime.h"

#include <eddy/lowlevel/op.h>

static void free_request(js_request *request) {
  eddy_js *js = request->js;
  if (request->type->finish)
    request->type->finish(js->ctx, request);
  eddy__js_callback_free(js->rt, &request->callback);
  JS_FreeValue(js->ctx, request->reject);
  JS_FreeValue(js->ctx, request->path);
  JS_FreeValue(js->ctx, request->dest);
  JS_FreeValue(js->ctx, request->kept);
  js_free(js->ctx, request);
  eddy_context_release(&js->context);
}

void *eddy__js_request_new(JSContext *ctx, const js_request_type *type, JSValueConst callback) {
  if (eddy__js_of(ctx)->script.exact_sites)
    eddy__js_mark_site(ctx);
  js_request *request = js_mallocz(ctx, type->size ?: sizeof *request);
  if (!request)
    return NULL;
  request->promise = request->reject = JS_UNDEFINED;
  if (JS_IsFunction(ctx, callback)) {
    request->callback = eddy__js_callback(ctx, callback);
  } else {
    JSValue settlers[2];
    request->promise = JS_NewPromiseCapability(ctx, settlers);
    if (JS_IsException(request->promise)) {
      js_free(ctx, request);
      return NULL;
    }
    request->callback = (js_callback){settlers[0], JS_UNDEFINED};
    request->reject = settlers[1];
  }
  request->syscall = type->syscall;
  request->path = request->dest = request->kept = JS_UNDEFINED;
  request->type = type;
  request->js = eddy__js_of(ctx);
  eddy_context_hold(&request->js->context);
  return request;
}

static void deliver(js_request *request, int error, eddy_value *result) {
  eddy_js *js = request->js;
  JSValue value;
  if (error)
    value = eddy__js_system_error(js->ctx, error, request->syscall, request->path, request->dest);
  else if (request->type->convert)
    value = request->type->convert(js->ctx, request, result);
  else
    value = JS_NewInt64(js->ctx, result->number);
  bool failed = error || JS_IsException(value);
  if (JS_IsException(value))
    value = JS_GetException(js->ctx);

  if (!JS_IsUndefined(request->reject)) {
    js_callback reject = {request->reject, JS_UNDEFINED};
    eddy__js_call(js, failed ? &reject : &request->callback, JS_UNDEFINED, 1, &value);
  } else if (failed) {
    eddy__js_call(js, &request->callback, JS_UNDEFINED, 1, &value);
  } else {
    JSValue arguments[] = {JS_NULL, value};
    eddy__js_call(js, &request->callback, JS_UNDEFINED, JS_IsUndefined(value) ? 1 : 2, arguments);
  }
}

int eddy__js_request_done(int error, eddy_value result, void *data) {
  js_request *request = data;
  if (!request->js->stopped)
    deliver(request, error, &result);
  eddy_value_drop(result);
  free_request(request);
  return 0;
}

typedef struct failed_start {
  eddy_op op;
  int error;
} failed_start;

static int64_t repeat_failure(eddy_op *op) { return ((failed_start *)op)->error; }

/* Finding the script's line would add a quarter to the time of a cached file's read. So only a
 * request that has to wait for something outside the loop, and could keep that alive, pays for it.
 */
static void give_site(eddy_js *js, eddy_runnable *runnable) {
  const eddy_op *op = runnable ? eddy_runnable_op(runnable) : NULL;
  if (!op)
    return;
  if (op->result == EDDY_PENDING && (!op->type->passive || op->type->phase == EDDY_PHASE_POLL))
    eddy__js_mark_site(js->ctx);
  runnable->site = eddy_site;
}

JSValue eddy__js_request_started(js_request *request, eddy_id id) {
  static const eddy_op_type FAILED_START = {
      .name = "failed start", .size = sizeof(failed_start), .start = repeat_failure};
  eddy_js *js = request->js;
  JSValue promise = request->promise;
  if (id < 0) {
    failed_start failure = {.error = (int)id};
    id = eddy_op_submit(&FAILED_START, &failure.op, eddy__js_request_done, request);
  }
  if (id < 0) {
    JS_FreeValue(js->ctx, promise);
    free_request(request);
    return js->stopped ? eddy__js_throw_stop(js->ctx) : JS_ThrowOutOfMemory(js->ctx);
  }
  give_site(js, eddy_runnable_find(id));
  return JS_IsUndefined(promise) ? JS_NewBigInt64(js->ctx, id) : promise;
}

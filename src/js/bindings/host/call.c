/* The host's calls of a script's functions. The caller may be a task, where no script may run, so
 * a call is copied into a runnable. A handle then carries the C promise until the script answers.
 */
#include "host.h"

#include <stdlib.h>

typedef struct reply {
  js_handle handle;
  eddy_promise *promise;
} reply;

/* Cancelling does nothing to a promise that has settled. */
static void give_up(eddy_promise *promise) {
  eddy_promise_cancel(promise);
  eddy_promise_release(promise);
}

static void close_reply(js_handle *handle) { give_up(((reply *)handle)->promise); }

static const js_handle_type REPLY;

/* Copying can run a script, which may end the runtime, so the handle is looked up afterwards. */
JS_FUNCTION(resolve) {
  eddy_js_value *value = eddy__js_to_host(ctx, argv[0]);
  const reply *answered = value ? eddy__js_handle_get(ctx, self, &REPLY) : NULL;
  eddy_resolve(answered ? answered->promise : NULL, eddy_pointer(value, free));
  return answered ? JS_UNDEFINED : JS_EXCEPTION;
}

JS_FUNCTION(reject) {
  eddy_error *error = eddy__js_host_error(ctx, argv[0]);
  const reply *answered = eddy__js_handle_get(ctx, self, &REPLY);
  eddy_reject(answered ? answered->promise : NULL, error);
  return answered ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry METHODS[] = {JS_CFUNC_DEF("resolve", 1, resolve),
                                               JS_CFUNC_DEF("reject", 1, reject)};
static const js_handle_type REPLY = {"reply", sizeof(reply), METHODS, JS_COUNT(METHODS),
                                     .close = close_reply};

typedef struct queued_call {
  eddy_runnable runnable;
  eddy_js *js;
  eddy_promise *promise;
  size_t count;
  eddy_js_value *values[]; /* the name, and then the arguments */
} queued_call;

static void end_call(eddy_runnable *runnable) {
  queued_call *call = (queued_call *)runnable;
  eddy_runnable_close(runnable);
  give_up(call->promise);
  while (call->count > 0)
    free(call->values[--call->count]);
  free(call);
}

/* JSON is left as text and listed for lib to parse, so that a mistake in it rejects the call. */
static bool fill_lists(const queued_call *call, JSValueConst values, JSValueConst json_indexes) {
  JSContext *ctx = call->js->ctx;
  for (uint32_t i = 0, json_count = 0; i < call->count; i++) {
    eddy_js_value given = *call->values[i];
    if (given.type == EDDY_JS_JSON) {
      given.type = EDDY_JS_STRING;
      if (JS_SetPropertyUint32(ctx, json_indexes, json_count++, JS_NewUint32(ctx, i)) < 0)
        return false;
    }
    JSValue value = eddy__js_from_host(ctx, given);
    if (JS_IsException(value) || JS_SetPropertyUint32(ctx, values, i, value) < 0)
      return false;
  }
  return true;
}

static int run_call(eddy_runnable *runnable) {
  queued_call *call = (queued_call *)runnable;
  eddy_js *js = call->js;
  reply *answer = eddy__js_handle_new(js->ctx, &REPLY);
  JSValue arguments[] = {answer ? answer->handle.object : JS_EXCEPTION, JS_NewArray(js->ctx),
                         JS_NewArray(js->ctx)};
  if (answer) {
    answer->promise = call->promise;
    call->promise = NULL;
  } else if (!js->stopped) {
    eddy_reject(call->promise, eddy_error_take(-ENOMEM));
  }
  bool filled = answer && fill_lists(call, arguments[1], arguments[2]);
  end_call(runnable);
  if (filled) {
    eddy__js_call_lib(js, HOST_MODULE, "call", JS_COUNT(arguments), arguments);
    return 0;
  }
  JS_FreeValue(js->ctx, JS_GetException(js->ctx));
  if (answer)
    eddy_reject(answer->promise, eddy_error_take(-ENOMEM));
  for (int i = 0; i < JS_COUNT(arguments); i++)
    JS_FreeValue(js->ctx, arguments[i]);
  return 0;
}

eddy_promise *(eddy_js_call)(eddy_js *js, const char *name, const eddy_js_value *arguments,
                             size_t count) {
  static const eddy_runnable_type CALL = {"call into JavaScript", run_call, end_call, false};
  eddy_promise *promise = eddy_promise_new();
  if (!promise || js->context.cancelled) {
    eddy_promise_cancel(promise);
    return promise;
  }
  queued_call *call = malloc(sizeof *call + (count + 1) * sizeof(eddy_js_value *));
  if (!call) {
    eddy_promise_release(promise);
    return NULL;
  }
  *call = (queued_call){.js = js, .promise = promise};
  eddy_runnable_open(&call->runnable, &CALL, &js->context);
  for (; call->count <= count; call->count++) {
    eddy_js_value value = call->count == 0 ? eddy_js_string(name) : arguments[call->count - 1];
    if (!(call->values[call->count] = eddy__js_host_copy(value))) {
      end_call(&call->runnable);
      return NULL;
    }
  }
  eddy_runnable_schedule(&call->runnable, EDDY_PHASE_PENDING);
  return eddy_promise_retain(promise);
}

/* The host's functions, as scripts call them. */
#include "host.h"

#include <eddy/task.h>
#include <stdlib.h>

typedef struct exposed {
  eddy_js_function *function;
  void *data;
} exposed;

struct eddy_js_invocation {
  JSContext *ctx;
  eddy_js_value **arguments;
  size_t count;
  JSValue result;
};

size_t eddy_js_argument_count(const eddy_js_invocation *call) { return call->count; }

eddy_js_value eddy_js_argument(const eddy_js_invocation *call, size_t index) {
  return index < call->count ? *call->arguments[index] : (eddy_js_value){.data = ""};
}

static int set_result(eddy_js_invocation *call, JSValue result) {
  JS_FreeValue(call->ctx, call->result);
  call->result = result;
  return 0;
}

int eddy_js_return(eddy_js_invocation *call, eddy_js_value value) {
  return set_result(call, eddy__js_from_host(call->ctx, value));
}

static JSValue throw_failure(JSContext *ctx, int code) {
  JSValue error = eddy__js_error(ctx, code);
  return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

typedef struct awaited {
  js_request request;
  eddy_js_converter *convert;
  int failure;
} awaited;

static JSValue convert_outcome(JSContext *ctx, js_request *request, eddy_value *result) {
  const awaited *self = (awaited *)request;
  if (self->failure)
    return throw_failure(ctx, self->failure);
  return self->convert ? eddy__js_from_host(ctx, self->convert(*result))
                       : JS_NewInt64(ctx, result->number);
}

/* A request would word a failure as a system call's, and lose the host's message. */
static int on_settled(int failure, eddy_value result, void *request) {
  ((awaited *)request)->failure = failure;
  return eddy__js_request_done(0, result, request);
}

int eddy_js_return_promise(eddy_js_invocation *call, eddy_promise *promise,
                           eddy_js_converter *convert) {
  static const js_request_type AWAITED = {
      .syscall = "await", .size = sizeof(awaited), .convert = convert_outcome};
  awaited *self = eddy__js_request_new(call->ctx, &AWAITED, JS_UNDEFINED);
  if (!self) {
    eddy_promise_release(promise);
    return set_result(call, JS_EXCEPTION);
  }
  self->convert = convert;
  eddy_id id = eddy_await_cb(promise, on_settled, self);
  return set_result(call, eddy__js_request_started(&self->request, id));
}

/* Copying an argument can run a script, and the host's function can free the runtime. */
static JSValue invoke(eddy_js_invocation *call, const exposed *target) {
  const eddy_js *js = eddy__js_of(call->ctx);
  int status = js->stopped ? 0 : target->function(call, target->data);
  if (js->stopped)
    set_result(call, eddy__js_throw_stop(call->ctx));
  else if (status < 0)
    set_result(call, throw_failure(call->ctx, status));
  return call->result;
}

static JSValue call_host(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
                         JSValue *bound) {
  size_t size;
  const exposed *target = (exposed *)JS_GetArrayBuffer(ctx, &size, *bound);
  eddy_js_invocation call = {ctx, js_malloc(ctx, (argc + 1) * sizeof(void *)), 0, JS_UNDEFINED};
  if (!call.arguments)
    return JS_EXCEPTION;
  size_t wanted = argc;
  while (call.count < wanted &&
         (call.arguments[call.count] = eddy__js_to_host(ctx, argv[call.count])))
    call.count++;
  JSValue result = call.count == wanted ? invoke(&call, target) : JS_EXCEPTION;
  while (call.count > 0)
    free(call.arguments[--call.count]);
  js_free(ctx, call.arguments);
  return result;
}

int eddy_js_expose(eddy_js *js, const char *name, eddy_js_function *function, void *data) {
  EDDY_TRY(eddy__js_check_caller());
  if (js->stopped)
    return eddy_fail(-ECANCELED, "the script has ended");
  JSContext *ctx = js->ctx;
  exposed target = {function, data};
  JSValue bound = JS_NewArrayBufferCopy(ctx, (uint8_t *)&target, sizeof target);
  JSValue outcome = JS_NewObjectProto(ctx, JS_NULL);
  JSValue arguments[] = {JS_NewString(ctx, name),
                         JS_NewCFunctionData(ctx, call_host, 0, 0, 1, &bound),
                         JS_DupValue(ctx, outcome)};
  bool built = !JS_IsException(bound);
  for (int i = 0; i < JS_COUNT(arguments); i++)
    built = built && !JS_IsException(arguments[i]);
  if (built)
    eddy__js_call_lib(js, HOST_MODULE, "expose", JS_COUNT(arguments), arguments);
  for (int i = 0; !built && i < JS_COUNT(arguments); i++)
    JS_FreeValue(ctx, arguments[i]);
  bool done = built && JS_ToBool(ctx, JS_GetPropertyStr(ctx, outcome, "done"));
  JS_FreeValue(ctx, outcome);
  JS_FreeValue(ctx, bound);
  if (!built)
    return -ENOMEM;
  return done ? 0 : eddy_fail(-EINVAL, "scripts cannot be given a function named \"%s\"", name);
}

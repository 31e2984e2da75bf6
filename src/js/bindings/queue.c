/* binding:queue: keyed queues. A queue emits onstart(attempt, item, count) and, for a pushed entry
 * that fails, onfail(item, error). An attempt emits onstop() if it is cut short. */
#include "own/own.h"

#include <eddy/queue.h>
#include <eddy/task.h>
#include <stdlib.h>

typedef struct queue_handle {
  js_handle handle;
  eddy_queue *queue;
  eddy_context *home;
} queue_handle;

typedef struct attempt_handle {
  js_handle handle;
  queue_handle *owner;   /* while the context is set */
  eddy_context *context; /* until the attempt is over */
  eddy_id id, watch;
} attempt_handle;

static const js_handle_type QUEUE, ATTEMPT;

/* A script's value in the queue. It keeps the runtime's memory, and an item its queue too. */
typedef struct box {
  JSContext *ctx;
  eddy_context *home;
  JSValue value, queue;
  bool pushed; /* of an item */
  bool thrown; /* of an outcome */
} box;

static void drop_box(void *pointer) {
  box *self = pointer;
  JS_FreeValue(self->ctx, self->value);
  JS_FreeValue(self->ctx, self->queue);
  eddy_context_release(self->home);
  free(self);
}

static box *new_box(JSContext *ctx, const queue_handle *owner, JSValueConst value) {
  box *made = malloc(sizeof *made);
  if (!made) {
    JS_ThrowOutOfMemory(ctx);
    return NULL;
  }
  *made = (box){ctx, owner->home, JS_DupValue(ctx, value), .queue = JS_UNDEFINED};
  eddy_context_hold(owner->home);
  return made;
}

static JSValue unbox(eddy_value boxed) {
  const box *self = boxed.pointer;
  return self ? JS_DupValue(self->ctx, self->value) : JS_UNDEFINED;
}

static JSValue to_outcome(JSContext *ctx, own_request *request, eddy_value *result) {
  const box *outcome = result->pointer;
  return outcome && outcome->thrown ? JS_Throw(ctx, unbox(*result)) : unbox(*result);
}

static int on_attempt_over(int error, eddy_value result, void *data) {
  attempt_handle *attempt = data;
  bool cut_short = attempt->context != NULL;
  attempt->context = NULL;
  if (cut_short)
    eddy__js_handle_emit(&attempt->handle, "onstop", 0, NULL);
  eddy__js_handle_release(&attempt->handle);
  return 0;
}

static int process(eddy_queue_entry *entry, void *data) {
  queue_handle *self = data;
  JSContext *ctx = eddy__js_context(self->handle.js);
  attempt_handle *attempt = eddy__js_handle_new(ctx, &ATTEMPT);
  if (!attempt) {
    JS_FreeValue(ctx, JS_GetException(ctx));
    return -ENOMEM;
  }
  /* A sleep in the attempt's context ends when that is cancelled, and keeps it until then. */
  eddy_id watch = attempt->watch = eddy_sleep_cb(EDDY_FOREVER, on_attempt_over, attempt);
  if (watch < 0) {
    JS_FreeValue(ctx, attempt->handle.object);
    return (int)watch;
  }
  eddy__js_handle_retain(&attempt->handle);
  attempt->owner = self;
  attempt->context = eddy_context_current();
  attempt->id = entry->id;
  JSValue arguments[] = {attempt->handle.object, unbox(entry->item),
                         JS_NewUint32(ctx, entry->attempts)};
  eddy__js_handle_emit(&self->handle, "onstart", JS_COUNT(arguments), arguments);
  return 0;
}

static void on_finished(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                        void *data) {
  const box *item = entry->item.pointer, *outcome = result.pointer;
  queue_handle *self = data;
  int code = error ? eddy_error_code(error) : 0;
  bool failed = error ? code != -ECANCELED && code != -ESHUTDOWN : outcome->thrown;
  if (!failed || !item || !item->pushed || self->handle.closed)
    return;
  JSValue arguments[] = {unbox(entry->item),
                         error ? eddy__js_error(item->ctx, eddy_rethrow(eddy_error_retain(error)))
                               : unbox(result)};
  eddy__js_handle_emit(&self->handle, "onfail", JS_COUNT(arguments), arguments);
}

/* (value, thrown, retry). An exception cannot travel as a failure, so the last is an outcome. */
JS_FUNCTION(finish) {
  attempt_handle *attempt = eddy__js_handle_get(ctx, self, &ATTEMPT);
  if (!attempt || !attempt->context || attempt->context->cancelled)
    return attempt ? JS_UNDEFINED : JS_EXCEPTION;
  box *outcome = new_box(ctx, attempt->owner, argv[0]);
  if (!outcome)
    return JS_EXCEPTION;
  outcome->thrown = JS_ToBool(ctx, argv[1]);
  attempt->context = NULL;
  eddy_cancel(attempt->watch);
  eddy_queue_finish(attempt->id, JS_ToBool(ctx, argv[2]) ? -EAGAIN : 0,
                    eddy_pointer(outcome, drop_box));
  return JS_UNDEFINED;
}

typedef enum action { ADD, PUSH, WAIT, IDLE, INVALIDATE, CANCEL, STATE } action;

static eddy_id start(eddy_queue *queue, action chosen, eddy_key key, const eddy_queue_item *item,
                     own_request *request) {
  if (chosen == ADD)
    return eddy_queue_add_cb(queue, key, item, eddy__js_own_done, request);
  if (chosen == PUSH)
    return eddy_queue_push_cb(queue, key, item, eddy__js_own_done, request);
  return chosen == WAIT ? eddy_queue_wait_cb(queue, key, eddy__js_own_done, request)
                        : eddy_queue_idle_cb(queue, eddy__js_own_done, request);
}

/* (key, item, caller, callback). The caller is the attempt on whose behalf this waits, if any. */
static JSValue await(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int chosen) {
  queue_handle *owner = eddy__js_handle_get(ctx, self, &QUEUE);
  bool has_caller = JS_IsObject(argv[2]);
  attempt_handle *caller = owner && has_caller ? eddy__js_handle_get(ctx, argv[2], &ATTEMPT) : NULL;
  own_bytes key;
  if (!owner || (has_caller && !caller) || !eddy__js_own_borrow(ctx, argv[0], &key))
    return JS_EXCEPTION;
  own_request *request = eddy__js_own_request(ctx, to_outcome, argv[3]);
  box *boxed = request && chosen <= PUSH ? new_box(ctx, owner, argv[1]) : NULL;
  eddy_queue_item item = {eddy_pointer(boxed, drop_box), 0};
  if (boxed) {
    boxed->queue = JS_DupValue(ctx, self);
    boxed->pushed = chosen == PUSH;
    item.priority = (int)eddy__js_own_integer(ctx, argv[1], "priority");
  }
  eddy_id id = -ENOMEM;
  if (request && (boxed || chosen > PUSH)) {
    request->request.kept = JS_DupValue(ctx, self);
    eddy_context *outer =
        eddy_context_enter(caller && caller->context ? caller->context : owner->home);
    id = start(owner->queue, chosen, (eddy_key){key.data, key.size}, &item, request);
    eddy_context_enter(outer);
  }
  eddy__js_own_return(ctx, &key);
  return request ? eddy__js_request_started(&request->request, id) : JS_EXCEPTION;
}

/* (key) */
static JSValue touch(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int chosen) {
  queue_handle *owner = eddy__js_handle_get(ctx, self, &QUEUE);
  own_bytes bytes;
  if (!owner || !eddy__js_own_borrow(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  eddy_key key = {bytes.data, bytes.size};
  int result = chosen == STATE    ? (int)eddy_queue_state_of(owner->queue, key)
               : chosen == CANCEL ? eddy_queue_cancel(owner->queue, key)
                                  : eddy_queue_invalidate(owner->queue, key);
  eddy__js_own_return(ctx, &bytes);
  return JS_NewInt32(ctx, result);
}

JS_FUNCTION(stop) {
  queue_handle *owner = eddy__js_handle_get(ctx, self, &QUEUE);
  return owner ? JS_NewInt32(ctx, eddy_queue_stop(owner->queue)) : JS_EXCEPTION;
}

JS_FUNCTION(set_limit) {
  uint32_t limit;
  queue_handle *owner =
      JS_ToUint32(ctx, &limit, argv[0]) ? NULL : eddy__js_handle_get(ctx, self, &QUEUE);
  return owner ? JS_NewInt32(ctx, eddy_queue_set_limit(owner->queue, limit)) : JS_EXCEPTION;
}

JS_FUNCTION(count) {
  queue_handle *owner = eddy__js_handle_get(ctx, self, &QUEUE);
  if (!owner)
    return JS_EXCEPTION;
  eddy_queue_counts counts = eddy_queue_count(owner->queue);
  JSValue object = JS_NewObject(ctx);
  JS_SetPropertyStr(ctx, object, "waiting", JS_NewInt64(ctx, (int64_t)counts.waiting));
  JS_SetPropertyStr(ctx, object, "running", JS_NewInt64(ctx, (int64_t)counts.running));
  JS_SetPropertyStr(ctx, object, "remembered", JS_NewInt64(ctx, (int64_t)counts.remembered));
  JS_SetPropertyStr(ctx, object, "limit", JS_NewInt64(ctx, (int64_t)counts.limit));
  return object;
}

static void close_queue(js_handle *handle) { eddy_queue_close(((queue_handle *)handle)->queue); }

/* The queue cancels the attempt's work, which here is only the watch. */
static void close_attempt(js_handle *handle) {}

static const JSCFunctionListEntry ATTEMPT_METHODS[] = {JS_CFUNC_DEF("finish", 3, finish)};
static const JSCFunctionListEntry QUEUE_METHODS[] = {
    JS_CFUNC_MAGIC_DEF("add", 4, await, ADD),
    JS_CFUNC_MAGIC_DEF("push", 4, await, PUSH),
    JS_CFUNC_MAGIC_DEF("wait", 4, await, WAIT),
    JS_CFUNC_MAGIC_DEF("idle", 4, await, IDLE),
    JS_CFUNC_MAGIC_DEF("invalidate", 1, touch, INVALIDATE),
    JS_CFUNC_MAGIC_DEF("cancel", 1, touch, CANCEL),
    JS_CFUNC_MAGIC_DEF("state", 1, touch, STATE),
    JS_CFUNC_DEF("stop", 0, stop),
    JS_CFUNC_DEF("setLimit", 1, set_limit),
    JS_CFUNC_DEF("count", 0, count),
};

static const js_handle_type ATTEMPT = {"queue entry", sizeof(attempt_handle), ATTEMPT_METHODS,
                                       JS_COUNT(ATTEMPT_METHODS), .close = close_attempt};
static const js_handle_type QUEUE = {"queue", sizeof(queue_handle), QUEUE_METHODS,
                                     JS_COUNT(QUEUE_METHODS), .close = close_queue};

/* (options, parent) */
JS_FUNCTION(create) {
  queue_handle *parent = JS_IsObject(argv[1]) ? eddy__js_handle_get(ctx, argv[1], &QUEUE) : NULL;
  queue_handle *made = parent || !JS_IsObject(argv[1]) ? eddy__js_handle_new(ctx, &QUEUE) : NULL;
  if (!made)
    return JS_EXCEPTION;
  JSValueConst given = argv[0];
  eddy_queue_options options = {
      .callback = process,
      .on_finished = on_finished,
      .data = made,
      .parent = parent ? parent->queue : NULL,
      .limit = (size_t)eddy__js_own_integer(ctx, given, "limit"),
      .capacity = (size_t)eddy__js_own_integer(ctx, given, "capacity"),
      .max_results = (size_t)eddy__js_own_integer(ctx, given, "maxResults"),
      .forget = eddy__js_own_integer(ctx, given, "forget"),
      .rate = (size_t)eddy__js_own_integer(ctx, given, "rate"),
      .period = eddy__js_own_time(ctx, given, "period"),
      .timeout = eddy__js_own_time(ctx, given, "timeout"),
      .retries = (unsigned)eddy__js_own_integer(ctx, given, "retries"),
      .backoff = eddy__js_own_time(ctx, given, "backoff"),
      .max_backoff = eddy__js_own_time(ctx, given, "maxBackoff"),
  };
  made->home = eddy_context_current();
  int result = eddy_queue_new(&options, &made->queue);
  if (result == 0)
    return made->handle.object;
  JS_FreeValue(ctx, made->handle.object);
  return eddy__js_own_throw(ctx, result);
}

JS_BINDING(queue) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("create", 2, create)};
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

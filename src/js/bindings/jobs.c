/* binding:jobs: job stores. A method's first argument names a queue, and its last is a callback. */
#include "jobs/jobs.h"
#include "engine/shared_library.h"

#include <stdlib.h>

// clang-format off
#define JOBS_FUNCTIONS(X) \
  X(eddy_jobs_open_cb) X(eddy_jobs_close) X(eddy_jobs_queue_get) X(eddy_jobs_list_queues_cb) \
  X(eddy_jobs_add_cb) X(eddy_jobs_read_cb) X(eddy_jobs_get_status_cb) X(eddy_jobs_wait_cb) \
  X(eddy_jobs_retry_cb) X(eddy_jobs_cancel_cb) X(eddy_jobs_clean_cb) X(eddy_jobs_set_paused_cb) \
  X(eddy_jobs_set_limits_cb) X(eddy_jobs_set_keep_failed_cb)
// clang-format on
SHARED_LIBRARY(jobs, EDDY_LIBRARY("jobs"), JOBS_FUNCTIONS)

typedef struct store_handle {
  js_handle handle;
  eddy_jobs_store *store;
} store_handle;

static const js_handle_type STORE;

static void close_store(js_handle *handle) {
  jobs.eddy_jobs_close(((store_handle *)handle)->store);
}

eddy_jobs_queue *eddy__js_jobs_queue(JSContext *ctx, JSValueConst store, JSValueConst name) {
  const char *text = JS_ToCString(ctx, name);
  store_handle *opened = text ? eddy__js_handle_get(ctx, store, &STORE) : NULL;
  eddy_jobs_queue *queue = NULL;
  int result = opened ? jobs.eddy_jobs_queue_get(opened->store, text, &queue) : 0;
  JS_FreeCString(ctx, text);
  if (result < 0)
    eddy__js_own_throw(ctx, result);
  return result < 0 ? NULL : queue;
}

typedef enum action {
  ADD,
  READ,
  STATUS,
  WAIT,
  RETRY,
  CANCEL,
  CLEAN,
  PAUSE,
  KEEP_FAILED,
  LIMIT
} action;

/* Where a call's strings and bytes are borrowed from, until it has started. */
typedef struct loans {
  own_bytes *each;
  size_t count;
} loans;

/* Takes over `value`. Leaves the bytes empty if it is undefined. */
static bool borrow(JSContext *ctx, loans *taken, JSValue value, own_bytes *bytes) {
  *bytes = (own_bytes){0};
  bool lent = JS_IsUndefined(value) || eddy__js_own_borrow(ctx, value, bytes);
  if (lent && bytes->data)
    taken->each[taken->count++] = *bytes;
  JS_FreeValue(ctx, value);
  return lent;
}

/* The argument has `items`, and beside them `options`, where a gap means the same as before. */
static eddy_id start_add(JSContext *ctx, eddy_jobs_queue *queue, JSValueConst argument,
                         loans *taken, own_request *request) {
  size_t count = request->count;
  int64_t *numbers = request->memory =
      malloc(count * (sizeof *numbers + sizeof(eddy_jobs_spec)) + 1);
  if (!numbers)
    return -ENOMEM;
  eddy_jobs_spec *specs = (eddy_jobs_spec *)(numbers + count), spec = {0};
  JSValue items = JS_GetPropertyStr(ctx, argument, "items");
  JSValue all_options = JS_GetPropertyStr(ctx, argument, "options");
  bool valid = true;
  for (uint32_t i = 0; i < count && valid; i++) {
    own_bytes bytes;
    JSValue options = JS_GetPropertyUint32(ctx, all_options, i);
    if (JS_IsObject(options)) {
      valid = borrow(ctx, taken, JS_GetPropertyStr(ctx, options, "id"), &bytes);
      spec = (eddy_jobs_spec){.id = bytes.data,
                              .priority = (int32_t)eddy__js_own_integer(ctx, options, "priority"),
                              .delay = eddy__js_own_time(ctx, options, "delay"),
                              .policy = read_policy(ctx, options)};
    }
    JS_FreeValue(ctx, options);
    valid &= borrow(ctx, taken, JS_GetPropertyUint32(ctx, items, i), &bytes);
    spec.item = bytes.data;
    spec.item_size = bytes.size;
    specs[i] = spec;
  }
  JS_FreeValue(ctx, items);
  JS_FreeValue(ctx, all_options);
  return valid ? jobs.eddy_jobs_add_cb(queue, specs, count, numbers, eddy__js_own_done, request)
               : -EINVAL;
}

static JSValue to_numbers(JSContext *ctx, own_request *request, eddy_value *result) {
  JSValue numbers = JS_NewArray(ctx), outcome = JS_NewObject(ctx);
  for (uint32_t i = 0; i < request->count; i++)
    JS_SetPropertyUint32(ctx, numbers, i, JS_NewInt64(ctx, ((int64_t *)request->memory)[i]));
  JS_SetPropertyStr(ctx, outcome, "added", JS_NewInt64(ctx, result->number));
  JS_SetPropertyStr(ctx, outcome, "numbers", numbers);
  return outcome;
}

static eddy_id start_filtered(JSContext *ctx, eddy_jobs_queue *queue, action chosen,
                              JSValueConst argument, loans *taken, own_request *request) {
  own_bytes id;
  if (!borrow(ctx, taken, JS_GetPropertyStr(ctx, argument, "id"), &id))
    return -EINVAL;
  eddy_jobs_query query = {
      .filter = {.states = (unsigned)eddy__js_own_integer(ctx, argument, "states"),
                 .number = eddy__js_own_integer(ctx, argument, "number"),
                 .id = id.data,
                 .older_than = eddy__js_own_time(ctx, argument, "olderThan")},
      .cursor = eddy__js_own_integer(ctx, argument, "cursor"),
      .follow = eddy__js_own_integer(ctx, argument, "follow")};
  if (chosen == READ)
    return jobs.eddy_jobs_read_cb(queue, &query, eddy__js_own_done, request);
  __auto_type change = chosen == RETRY    ? jobs.eddy_jobs_retry_cb
                       : chosen == CANCEL ? jobs.eddy_jobs_cancel_cb
                                          : jobs.eddy_jobs_clean_cb;
  return change(queue, &query.filter, eddy__js_own_done, request);
}

static eddy_id start(JSContext *ctx, eddy_jobs_queue *queue, action chosen, JSValueConst argument,
                     loans *taken, own_request *request) {
  switch (chosen) {
  case ADD:
    return start_add(ctx, queue, argument, taken, request);
  case STATUS:
    return jobs.eddy_jobs_get_status_cb(queue, eddy__js_own_done, request);
  case WAIT:
    return jobs.eddy_jobs_wait_cb(queue, eddy__js_own_done, request);
  case PAUSE:
    return jobs.eddy_jobs_set_paused_cb(queue, eddy__js_own_integer(ctx, argument, "paused"),
                                        eddy__js_own_done, request);
  case KEEP_FAILED:
    return jobs.eddy_jobs_set_keep_failed_cb(
        queue, eddy__js_own_integer(ctx, argument, "keepFailed"), eddy__js_own_done, request);
  case LIMIT:
    return jobs.eddy_jobs_set_limits_cb(
        queue,
        &(eddy_jobs_limits){eddy__js_own_integer(ctx, argument, "concurrency"),
                            eddy__js_own_integer(ctx, argument, "rate"),
                            eddy__js_own_time(ctx, argument, "period"),
                            eddy__js_own_integer(ctx, argument, "keep")},
        eddy__js_own_done, request);
  default:
    return start_filtered(ctx, queue, chosen, argument, taken, request);
  }
}

/* (queue, argument, callback) */
static JSValue act(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int chosen) {
  static own_convert *const CONVERTS[LIMIT + 1] = {
      [ADD] = to_numbers, [READ] = eddy__js_jobs_page, [STATUS] = eddy__js_jobs_status};
  eddy_jobs_queue *queue = eddy__js_jobs_queue(ctx, self, argv[0]);
  own_request *request = queue ? eddy__js_own_request(ctx, CONVERTS[chosen], argv[2]) : NULL;
  if (!request)
    return JS_EXCEPTION;
  request->count = (uint32_t)eddy__js_own_integer(ctx, argv[1], "count");
  loans taken = {malloc((2 * request->count + 1) * sizeof *taken.each), 0};
  eddy_id id = taken.each ? start(ctx, queue, chosen, argv[1], &taken, request) : -ENOMEM;
  while (taken.count)
    eddy__js_own_return(ctx, &taken.each[--taken.count]);
  free(taken.each);
  return eddy__js_request_started(&request->request, id);
}

JS_FUNCTION(list_queues) {
  store_handle *opened = eddy__js_handle_get(ctx, self, &STORE);
  own_request *request = opened ? eddy__js_own_request(ctx, eddy__js_jobs_names, argv[0]) : NULL;
  if (!request)
    return JS_EXCEPTION;
  eddy_id id = jobs.eddy_jobs_list_queues_cb(opened->store, eddy__js_own_done, request);
  return eddy__js_request_started(&request->request, id);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_MAGIC_DEF("add", 3, act, ADD),
    JS_CFUNC_MAGIC_DEF("read", 3, act, READ),
    JS_CFUNC_MAGIC_DEF("status", 3, act, STATUS),
    JS_CFUNC_MAGIC_DEF("wait", 3, act, WAIT),
    JS_CFUNC_MAGIC_DEF("retry", 3, act, RETRY),
    JS_CFUNC_MAGIC_DEF("cancel", 3, act, CANCEL),
    JS_CFUNC_MAGIC_DEF("clean", 3, act, CLEAN),
    JS_CFUNC_MAGIC_DEF("pause", 3, act, PAUSE),
    JS_CFUNC_MAGIC_DEF("limit", 3, act, LIMIT),
    JS_CFUNC_DEF("queues", 1, list_queues),
    JS_CFUNC_MAGIC_DEF("keepFailed", 3, act, KEEP_FAILED),
    JS_CFUNC_DEF("worker", 2, eddy__js_jobs_worker),
};

static const js_handle_type STORE = {"job store", sizeof(store_handle), METHODS, JS_COUNT(METHODS),
                                     .close = close_store};

static JSValue to_store(JSContext *ctx, own_request *request, eddy_value *result) {
  store_handle *opened = eddy__js_handle_new(ctx, &STORE);
  if (!opened)
    return JS_EXCEPTION;
  opened->store = eddy_value_take(result).pointer;
  return opened->handle.object;
}

/* (location, options) gives a promise. */
JS_FUNCTION(open_store) {
  if (!eddy__js_loaded(ctx, jobs_load()))
    return JS_EXCEPTION;
  eddy_jobs_store_options options = {eddy__js_own_integer(ctx, argv[1], "mustExist"),
                                     eddy__js_own_time(ctx, argv[1], "patience")};
  const char *location = JS_ToCString(ctx, argv[0]);
  own_request *request = location ? eddy__js_own_request(ctx, to_store, JS_UNDEFINED) : NULL;
  eddy_id id = request ? jobs.eddy_jobs_open_cb(location, &options, eddy__js_own_done, request) : 0;
  JS_FreeCString(ctx, location);
  return request ? eddy__js_request_started(&request->request, id) : JS_EXCEPTION;
}

JS_BINDING(jobs) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("open", 2, open_store)};
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

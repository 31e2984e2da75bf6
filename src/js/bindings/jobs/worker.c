/* A worker's handle. It emits onjob(slot, item, number, attempt, id), onstop(slot, reason),
 * ontrouble(error) and onend(error). Scripts name an attempt by its slot, which can be checked. */
#include "engine/shared_library.h"
#include "jobs.h"

#include <stdlib.h>

// clang-format off
#define WORKER_FUNCTIONS(X) \
  X(eddy_jobs_worker_new) X(eddy_jobs_worker_run_cb) X(eddy_jobs_worker_stop) \
  X(eddy_jobs_worker_free) X(eddy_jobs_attempt_job) X(eddy_jobs_write) X(eddy_jobs_log) \
  X(eddy_jobs_give_up) X(eddy_jobs_finish) X(eddy_jobs_stop_reason) X(eddy_jobs_on_stop)
// clang-format on
SHARED_LIBRARY(jobs, EDDY_LIBRARY("jobs"), WORKER_FUNCTIONS)

typedef struct slot {
  eddy_jobs_attempt *attempt;
  struct worker_handle *owner;
  struct slot *next_free;
} slot;

typedef struct worker_handle {
  js_handle handle;
  eddy_jobs_worker *worker;
  slot *slots, *free_slots;
  uint32_t slots_used;
} worker_handle;

static const js_handle_type WORKER;

static void end_attempt(slot *place, int result) {
  jobs.eddy_jobs_finish(place->attempt, result);
  place->attempt = NULL;
  place->next_free = place->owner->free_slots;
  place->owner->free_slots = place;
}

/* No script will finish the attempts any more, so their jobs are handed back. */
static void close_worker(js_handle *handle) {
  worker_handle *self = (worker_handle *)handle;
  if (self->worker)
    jobs.eddy_jobs_worker_stop(self->worker, 0);
  for (uint32_t i = 0; i < self->slots_used; i++)
    if (self->slots[i].attempt)
      end_attempt(&self->slots[i], 0);
  free(self->slots);
}

static void on_stop(eddy_jobs_attempt *attempt, void *data) {
  const slot *place = data;
  JSContext *ctx = eddy__js_context(place->owner->handle.js);
  JSValue arguments[] = {JS_NewInt64(ctx, place - place->owner->slots),
                         JS_NewInt32(ctx, jobs.eddy_jobs_stop_reason(attempt))};
  eddy__js_handle_emit(&place->owner->handle, "onstop", JS_COUNT(arguments), arguments);
}

static int on_job(eddy_jobs_attempt *attempt, void *data) {
  worker_handle *self = data;
  slot *place = self->free_slots ?: &self->slots[self->slots_used++];
  self->free_slots = place->next_free;
  *place = (slot){attempt, self, NULL};
  jobs.eddy_jobs_on_stop(attempt, on_stop, place);
  const eddy_jobs_job *job = jobs.eddy_jobs_attempt_job(attempt);
  JSContext *ctx = eddy__js_context(self->handle.js);
  JSValue arguments[] = {JS_NewInt64(ctx, place - self->slots),
                         eddy__js_decode(ctx, (const uint8_t *)job->item, job->item_size, JS_UTF8),
                         JS_NewInt64(ctx, job->number), JS_NewInt64(ctx, job->attempts + 1),
                         stored_text(ctx, job->id)};
  eddy__js_handle_emit(&self->handle, "onjob", JS_COUNT(arguments), arguments);
  return 0;
}

static void emit_error(worker_handle *self, const char *name, int code) {
  JSContext *ctx = eddy__js_context(self->handle.js);
  JSValue error = code && !self->handle.closed ? eddy__js_error(ctx, code) : JS_UNDEFINED;
  eddy__js_handle_emit(&self->handle, name, 1, &error);
}

static void on_trouble(const eddy_error *error, void *data) {
  emit_error(data, "ontrouble", eddy_rethrow(eddy_error_retain((eddy_error *)error)));
}

static int on_end(int error, eddy_value result, void *data) {
  worker_handle *self = data;
  jobs.eddy_jobs_worker_free(self->worker);
  self->worker = NULL;
  emit_error(self, "onend", error);
  eddy__js_handle_close(&self->handle);
  eddy__js_handle_release(&self->handle);
  return 0;
}

static slot *find_slot(JSContext *ctx, JSValueConst object, JSValueConst number) {
  uint32_t index;
  worker_handle *self =
      JS_ToUint32(ctx, &index, number) ? NULL : eddy__js_handle_get(ctx, object, &WORKER);
  if (self && index < self->slots_used && self->slots[index].attempt)
    return &self->slots[index];
  if (self)
    JS_ThrowRangeError(ctx, "the job has ended");
  return NULL;
}

/* (slot, output) */
JS_FUNCTION(succeed) {
  slot *place = find_slot(ctx, self, argv[0]);
  own_bytes output = {0};
  if (!place || (!JS_IsUndefined(argv[1]) && !eddy__js_own_borrow(ctx, argv[1], &output)))
    return JS_EXCEPTION;
  end_attempt(place,
              output.size ? jobs.eddy_jobs_write(place->attempt, output.data, output.size) : 0);
  eddy__js_own_return(ctx, &output);
  return JS_UNDEFINED;
}

/* (slot, message, log, retry) */
JS_FUNCTION(fail) {
  size_t log_size;
  const char *message = JS_ToCString(ctx, argv[1]);
  const char *log = message ? JS_ToCStringLen(ctx, &log_size, argv[2]) : NULL;
  slot *place = log ? find_slot(ctx, self, argv[0]) : NULL;
  if (place) {
    jobs.eddy_jobs_log(place->attempt, log, log_size);
    if (!JS_ToBool(ctx, argv[3]))
      jobs.eddy_jobs_give_up(place->attempt);
    end_attempt(place, eddy_fail(-ECHILD, "%s", message));
  }
  JS_FreeCString(ctx, message);
  JS_FreeCString(ctx, log);
  return place ? JS_UNDEFINED : JS_EXCEPTION;
}

/* (slot) */
JS_FUNCTION(item_bytes) {
  const slot *place = find_slot(ctx, self, argv[0]);
  if (!place)
    return JS_EXCEPTION;
  const eddy_jobs_job *job = jobs.eddy_jobs_attempt_job(place->attempt);
  return eddy__js_buffer_copy(ctx, job->item, job->item_size);
}

/* ({grace}) */
JS_FUNCTION(stop) {
  eddy_time grace = eddy__js_own_time(ctx, argv[0], "grace");
  worker_handle *handle = eddy__js_handle_get(ctx, self, &WORKER);
  if (handle && handle->worker)
    jobs.eddy_jobs_worker_stop(handle->worker, grace);
  return handle ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("succeed", 2, succeed),
    JS_CFUNC_DEF("fail", 4, fail),
    JS_CFUNC_DEF("bytes", 1, item_bytes),
    JS_CFUNC_DEF("stop", 1, stop),
};

static const js_handle_type WORKER = {"job worker", sizeof(worker_handle), METHODS,
                                      JS_COUNT(METHODS), .close = close_worker};

static eddy_id start(JSContext *ctx, worker_handle *self, eddy_jobs_queue *queue,
                     JSValueConst given) {
  eddy_jobs_worker_options options = {
      .callback = on_job,
      .on_trouble = on_trouble,
      .data = self,
      .concurrency = (uint32_t)eddy__js_own_integer(ctx, given, "concurrency") ?: 1,
      .drain = eddy__js_own_integer(ctx, given, "drain"),
      .policy = read_policy(ctx, given),
      .lease = eddy__js_own_time(ctx, given, "lease"),
      .output_limit = (size_t)eddy__js_own_integer(ctx, given, "maxOutput"),
  };
  self->slots = calloc(options.concurrency, sizeof *self->slots);
  int result = self->slots ? jobs_load() : -ENOMEM;
  if (result < 0 || (result = jobs.eddy_jobs_worker_new(queue, &options, &self->worker)) < 0)
    return result;
  eddy_id id = jobs.eddy_jobs_worker_run_cb(self->worker, on_end, self);
  if (id < 0) {
    jobs.eddy_jobs_worker_free(self->worker);
    self->worker = NULL;
  }
  return id;
}

JSValue eddy__js_jobs_worker(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  eddy__js_mark_site(ctx);
  eddy_jobs_queue *queue = eddy__js_jobs_queue(ctx, self, argv[0]);
  worker_handle *made = queue ? eddy__js_handle_new(ctx, &WORKER) : NULL;
  if (!made)
    return JS_EXCEPTION;
  eddy_id id = start(ctx, made, queue, argv[1]);
  if (id < 0) {
    JS_FreeValue(ctx, made->handle.object);
    return eddy__js_own_throw(ctx, (int)id);
  }
  eddy__js_handle_retain(&made->handle);
  return made->handle.object;
}

/* What a store tells, as script objects. Times are in milliseconds. */
#include "jobs.h"

typedef struct figure {
  const char *name;
  double value;
} figure;

#define FIGURES(ctx, ...)                                                                          \
  to_object(ctx, (figure[]){__VA_ARGS__}, sizeof((figure[]){__VA_ARGS__}) / sizeof(figure))

static JSValue to_object(JSContext *ctx, const figure *figures, size_t count) {
  JSValue object = JS_NewObject(ctx);
  for (size_t i = 0; i < count; i++)
    JS_SetPropertyStr(ctx, object, figures[i].name, JS_NewFloat64(ctx, figures[i].value));
  return object;
}

static double in_ms(eddy_time time) { return (double)time / 1e6; }

JSValue eddy__js_jobs_names(JSContext *ctx, own_request *request, eddy_value *result) {
  const eddy_jobs_names *names = result->pointer;
  JSValue list = JS_NewArray(ctx);
  for (uint32_t i = 0; i < names->count; i++)
    JS_SetPropertyUint32(ctx, list, i, stored_text(ctx, names->names[i]));
  return list;
}

static JSValue to_job(JSContext *ctx, const eddy_jobs_job *job) {
  JSValue object = FIGURES(ctx, {"number", job->number}, {"state", job->state},
                           {"priority", job->priority}, {"attempts", job->attempts},
                           {"addedAt", in_ms(job->added_at)}, {"duration", in_ms(job->duration)});
  JS_SetPropertyStr(ctx, object, "id", stored_text(ctx, job->id));
  JS_SetPropertyStr(ctx, object, "error", stored_text(ctx, job->error ? job->message : NULL));
  JS_SetPropertyStr(ctx, object, "item", eddy__js_buffer_copy(ctx, job->item, job->item_size));
  JS_SetPropertyStr(ctx, object, "output",
                    eddy__js_buffer_copy(ctx, job->output, job->output_size));
  JS_SetPropertyStr(ctx, object, "log", eddy__js_buffer_copy(ctx, job->log, job->log_size));
  return object;
}

JSValue eddy__js_jobs_page(JSContext *ctx, own_request *request, eddy_value *result) {
  const eddy_jobs_page *page = result->pointer;
  JSValue jobs = JS_NewArray(ctx), object = FIGURES(ctx, {"cursor", page->cursor});
  for (uint32_t i = 0; i < page->count; i++)
    JS_SetPropertyUint32(ctx, jobs, i, to_job(ctx, &page->jobs[i]));
  JS_SetPropertyStr(ctx, object, "jobs", jobs);
  return object;
}

static JSValue to_worker(JSContext *ctx, const eddy_jobs_worker_info *worker) {
  JSValue object =
      FIGURES(ctx, {"pid", worker->pid}, {"concurrency", worker->concurrency},
              {"running", worker->running}, {"finished", worker->finished}, {"rate", worker->rate});
  JS_SetPropertyStr(ctx, object, "host", stored_text(ctx, worker->host));
  return object;
}

JSValue eddy__js_jobs_status(JSContext *ctx, own_request *request, eddy_value *result) {
  const eddy_jobs_status *status = result->pointer;
  const eddy_jobs_limits *limits = &status->limits;
  JSValue object = FIGURES(ctx, {"waiting", status->waiting}, {"running", status->running},
                           {"done", status->done}, {"failed", status->failed},
                           {"cancelled", status->cancelled}, {"delayed", status->delayed},
                           {"rate", status->rate}, {"elapsed", in_ms(status->elapsed)},
                           {"bytes", status->bytes}, {"keepFailed", status->keep_failed});
  JS_SetPropertyStr(ctx, object, "eta",
                    status->eta < 0 ? JS_NULL : JS_NewFloat64(ctx, in_ms(status->eta)));
  JS_SetPropertyStr(ctx, object, "paused", JS_NewBool(ctx, status->paused));
  JS_SetPropertyStr(ctx, object, "limits",
                    FIGURES(ctx, {"concurrency", limits->concurrency}, {"rate", limits->rate},
                            {"period", in_ms(limits->period)}, {"keep", limits->keep}));
  JSValue workers = JS_NewArray(ctx);
  for (uint32_t i = 0; i < status->worker_count; i++)
    JS_SetPropertyUint32(ctx, workers, i, to_worker(ctx, &status->workers[i]));
  JS_SetPropertyStr(ctx, object, "workers", workers);
  return object;
}

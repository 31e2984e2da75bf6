/* What the files of binding:jobs share. */
#ifndef EDDY_JS_JOBS_H
#define EDDY_JS_JOBS_H

#include "../buffer/text.h"
#include "../own/own.h"

#include <eddy/jobs.h>
#include <string.h>

/* Returns the queue that a store's method names by its first argument, or NULL if it threw. */
eddy_jobs_queue *eddy__js_jobs_queue(JSContext *ctx, JSValueConst store, JSValueConst name);

/* store.worker(queue, options) */
JSValue eddy__js_jobs_worker(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);

static inline eddy_jobs_policy read_policy(JSContext *ctx, JSValueConst options) {
  return (eddy_jobs_policy){(int32_t)eddy__js_own_integer(ctx, options, "retries"),
                            eddy__js_own_time(ctx, options, "backoff"),
                            eddy__js_own_time(ctx, options, "timeout")};
}

/* What a store holds need not be UTF-8. NULL gives undefined. */
static inline JSValue stored_text(JSContext *ctx, const char *text) {
  return text ? eddy__js_decode(ctx, (const uint8_t *)text, strlen(text), JS_UTF8) : JS_UNDEFINED;
}

/* Each is the `convert` of a request. */
JSValue eddy__js_jobs_names(JSContext *ctx, own_request *request, eddy_value *result);
JSValue eddy__js_jobs_page(JSContext *ctx, own_request *request, eddy_value *result);
JSValue eddy__js_jobs_status(JSContext *ctx, own_request *request, eddy_value *result);

#endif

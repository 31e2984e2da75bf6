/* Operators that act on how the upstream ended. */
#include "../retry.h"
#include "flow.h"

/* Runs the upstream. Stores its failure, for the caller to release, and returns 0 if that is one
 * to recover from: not a cancellation, and not one that came back from downstream. */
static int run_recoverable(const eddy_flow *flow, eddy__sink *out, eddy_error **failure) {
  eddy_emitter watch = eddy__emitter_open(out);
  int result = eddy__run(flow->upstream, &watch.sink);
  *failure = NULL;
  if (watch.failure || result == 0 || result == -ECANCELED)
    return eddy__emitter_close(&watch, result);
  *failure = eddy_error_take(result);
  return 0;
}

/* Calls the user's function with `error` current, so that returning its code passes it on. */
static int call_ending(const eddy_flow *flow, eddy_error *error, eddy_emitter *emitter) {
  eddy_error_release(eddy_error_swap(eddy_error_retain(error)));
  int result = flow->ending(error, emitter, flow->data);
  if (result >= 0)
    eddy_error_release(eddy_error_swap(NULL));
  return eddy__emitter_close(emitter, result);
}

static int run_catch(const eddy_flow *flow, eddy__sink *out) {
  eddy_error *failure;
  int result = run_recoverable(flow, out, &failure);
  if (!failure)
    return result;
  eddy_emitter emitter = eddy__emitter_open(out);
  result = call_ending(flow, failure, &emitter);
  eddy_error_release(failure);
  return result;
}

eddy_flow *eddy_flow_catch(eddy_flow *flow, eddy_ending_fn *handle, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_catch, .ending = handle, .data = data});
}

static int run_on_completion(const eddy_flow *flow, eddy__sink *out) {
  int result = eddy__run(flow->upstream, out);
  /* An emitter that has already failed refuses items, and keeps the failure whatever happens. */
  eddy_emitter emitter = eddy__emitter_open(out);
  emitter.failure = eddy__failure_add(NULL, result);
  return call_ending(flow, emitter.failure, &emitter);
}

eddy_flow *eddy_flow_on_completion(eddy_flow *flow, eddy_ending_fn *action, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_on_completion, .ending = action, .data = data});
}

static int run_retry(const eddy_flow *flow, eddy__sink *out) {
  for (unsigned earlier = 0;; earlier++) {
    eddy_error *failure;
    int result = run_recoverable(flow, out, &failure);
    if (!failure)
      return result;
    EDDY_TRY(eddy__retry_wait(&flow->retry, earlier, failure));
  }
}

eddy_flow *eddy_flow_retry(eddy_flow *flow, const eddy_flow_retry_options *options) {
  eddy_flow_retry_options given = options ? *options : (eddy_flow_retry_options){0};
  eddy_retry_options chosen = {.attempts =
                                   given.retries ? MAX(given.retries + 1, given.retries) : 0,
                               .backoff = given.backoff,
                               .factor = given.factor,
                               .max_backoff = given.max_backoff,
                               .when = given.when,
                               .data = given.data,
                               .jitter = -1};
  const char *fault = eddy__retry_complete_options(&chosen);
  if (fault)
    return eddy__flow_invalid(flow, fault);
  return eddy__flow_operator(flow, (eddy_flow){run_retry, .retry = chosen});
}

/* A flow's lifetime, and the contract between a producer and the rest of the chain. */
#include "flow.h"

#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/steps.h>
#include <stdlib.h>

eddy_flow *eddy__flow_source(eddy_flow model) {
  eddy_flow *flow = malloc(sizeof *flow);
  if (!flow) {
    eddy_value_drop(model.owned);
    eddy_flow_release(model.upstream);
    return NULL;
  }
  *flow = model;
  flow->references = 1;
  eddy_value_park(flow->owned);
  return flow;
}

eddy_flow *eddy__flow_operator(eddy_flow *upstream, eddy_flow model) {
  if (!upstream) {
    eddy_value_drop(model.owned);
    return NULL;
  }
  model.upstream = upstream;
  return eddy__flow_source(model);
}

eddy_flow *eddy__flow_invalid(eddy_flow *flow, const char *reason) {
  eddy_flow_release(flow);
  return eddy_flow_failed(eddy_error_new(-EINVAL, NULL, "%s", reason));
}

eddy_flow *eddy_flow_retain(eddy_flow *flow) {
  eddy_check_alive(flow);
  if (flow)
    flow->references++;
  return flow;
}

static void destroy_flow(teardown_link *dead) {
  eddy_flow *flow = EDDY_CONTAINER(dead, eddy_flow, dead);
  do {
    eddy_flow *upstream = flow->upstream;
    eddy_value_drop(flow->owned);
    free(flow);
    flow = upstream;
  } while (flow && --flow->references == 0);
}

/* What a flow owns can be more flows, as in a merge of merges. */
void eddy_flow_release(eddy_flow *flow) {
  eddy_check_alive(flow);
  static __thread teardown flows;
  if (flow && --flow->references == 0)
    tear_down(&flows, &flow->dead, destroy_flow);
}

int eddy__chain_too_long(void) {
  return eddy_fail(-EOVERFLOW,
                   "the flow is too long or too deeply nested for a stack of %zu KiB; "
                   "collect it in a task with a larger stack_size",
                   eddy__fiber->system.stack.size >> 10);
}

void eddy__flow_drop(void *flow) { eddy_flow_release(flow); }

static int run_upstream(const eddy_flow *flow, eddy__sink *out) {
  return eddy__run(flow->upstream, out);
}

eddy_flow *eddy_flow_own(eddy_flow *flow, eddy_value value) {
  return eddy__flow_operator(flow, (eddy_flow){run_upstream, .owned = value});
}

int eddy__run_once(eddy_flow *flow, eddy__sink *out) {
  if (!flow)
    return -ENOMEM;
  int result = (int)EDDY_ONE_AWAIT(eddy__run(flow, out));
  eddy_flow_release(flow);
  return result;
}

int eddy__push_result(eddy__sink *sink, int status, eddy_value result) {
  if (status >= 0)
    return eddy__push(sink, result);
  eddy_value_drop(result);
  return status;
}

int eddy__run_expanded(const eddy_flow *flow, eddy_value item, eddy__sink *out) {
  int result = eddy__run_once(flow->expand(&item, flow->data), out);
  eddy_value_drop(item);
  return result;
}

int eddy__unless_stopped(int result, bool stopped) {
  if (!stopped || result != -ECANCELED)
    return result;
  eddy_error_release(eddy_error_swap(NULL));
  return 0;
}

/* ---- Failures ---- */

/* True if `error` says all that `other` does: it is `other`, wraps it, or has it beside it. */
static bool includes(const eddy_error *error, const eddy_error *other) {
  for (; error; error = eddy_error_cause(error)) {
    if (error == other)
      return true;
    for (size_t i = 0; eddy_error_other(error, i); i++)
      if (eddy_error_other(error, i) == other)
        return true;
  }
  return false;
}

eddy_error *eddy__failure_add(eddy_error *failure, int result) {
  if (result >= 0)
    return failure;
  eddy_error *later = eddy_error_take(result);
  if (!failure)
    return later;
  if (result != -ECANCELED &&
      (eddy_error_code(failure) == -ECANCELED || includes(later, failure))) {
    eddy_error_release(failure);
    return later;
  }
  if (result == -ECANCELED || includes(failure, later)) {
    eddy_error_release(later);
    return failure;
  }
  return eddy_error_add(failure, later);
}

int eddy__failure_throw(eddy_error *failure) { return failure ? eddy_rethrow(failure) : 0; }

/* ---- Emitters ---- */

/* Remembers the failure, so that a producer cannot swallow it. */
__attribute__((cold)) static int record_failure(eddy_emitter *emitter, int result) {
  emitter->failure = eddy__failure_add(emitter->failure, result);
  return eddy_rethrow(eddy_error_retain(emitter->failure));
}

__attribute__((always_inline)) static inline int forward(eddy__sink *sink, eddy_value item) {
  eddy_emitter *emitter = (eddy_emitter *)sink;
  int result = eddy__push(sink->next, item);
  return result < 0 ? record_failure(emitter, result) : 0;
}

/* Not forward() itself: GCC 16 may see that eddy__push() calls this pointer, and refuses to inline
 * an always_inline function into itself. */
static int accept_item(eddy__sink *sink, eddy_value item) { return forward(sink, item); }

eddy_emitter eddy__emitter_open(eddy__sink *next) {
  return (eddy_emitter){{accept_item, .next = next}, eddy_task_current(), NULL};
}

int eddy__emitter_close(eddy_emitter *emitter, int result) {
  if (emitter->failure)
    return eddy_rethrow(eddy__failure_add(emitter->failure, result));
  return result < 0 ? result : 0;
}

__attribute__((always_inline)) static inline int check_emitter(eddy_emitter *emitter) {
  if (!USUALLY(eddy_task_current() == emitter->task))
    return eddy_fail(-EPERM, "only the producer's own task may emit; see eddy_flow_from_sender()");
  if (!USUALLY(emitter->failure == NULL))
    return eddy_rethrow(eddy_error_retain(emitter->failure));
  int result = eddy_checkpoint();
  return result < 0 ? record_failure(emitter, result) : 0;
}

int eddy_emit(eddy_emitter *out, eddy_value item) {
  int result = check_emitter(out);
  if (USUALLY(result == 0))
    return forward(&out->sink, item);
  eddy_value_drop(item);
  return result;
}

int eddy_emit_all(eddy_emitter *out, eddy_flow *flow) {
  int result = check_emitter(out);
  if (result == 0)
    return eddy__run_once(flow, &out->sink);
  eddy_flow_release(flow);
  return result;
}

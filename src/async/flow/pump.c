#include "pump.h"
#include "../task.h"

#include <eddy/select.h>

static int collect_flow(eddy__pump *pump) {
  eddy__channel_sink end = eddy__sink_to_channel(pump->channel);
  return eddy__run(pump->flow, &end.sink);
}

eddy__pump eddy__pump_of(const eddy_flow *flow, eddy_channel_options options) {
  return (eddy__pump){collect_flow, flow, .options = options};
}

static int pump_task(void *data) {
  eddy__pump *pump = data;
  EDDY_SCOPE(scope, .name = "flow");
  pump->scope = scope;
  /* Hides the scope from the task's awaits, so that they give plain -ECANCELED (cause.c). Otherwise
   * a catch upstream could swallow a worker's failure, which the join must report. */
  running_task()->innermost = NULL;
  eddy_error *failure = eddy__failure_add(NULL, pump->produce(pump));
  if (failure)
    eddy_scope_cancel(scope);
  pump->failure = eddy__failure_add(failure, eddy_scope_join(scope));
  if (pump->failure && pump->partner)
    eddy__pump_cancel(pump->partner);
  return eddy_channel_close(pump->channel, eddy_error_retain(pump->failure));
}

int eddy__pump_start(eddy__pump *pump) {
  static const eddy_task_options options = {.name = "flow producer", .eager = true};
  assert(!pump->task && !pump->channel);
  EDDY_TRY(eddy_channel_new(&pump->options, &pump->channel));
  /* The task does not count toward a scope's limit. It could otherwise wait for the slot of its own
   * collector, for ever. */
  eddy_context *collector = eddy_context_current();
  if (collector->cancelled)
    return -ECANCELED;
  return eddy__task_launch(collector, false, pump_task, pump, &options, &pump->task);
}

void eddy__pump_cancel(eddy__pump *pump) {
  if (pump->task)
    eddy_task_cancel(pump->task);
}

int eddy__pump_stop(eddy__pump *pump, int result) {
  eddy_error *failure = eddy__failure_add(NULL, result);
  eddy__pump_cancel(pump);
  if (pump->task)
    failure = eddy__failure_add(failure, eddy_task_join(pump->task));
  pump->task = NULL;
  /* The producer's cancellation is no failure. A collector that was cancelled reports its own. */
  if (pump->failure && eddy_error_code(pump->failure) == -ECANCELED)
    eddy_error_release(pump->failure);
  else
    failure = eddy__failure_add(failure, eddy__failure_throw(pump->failure));
  eddy_channel_release(pump->channel);
  return eddy__failure_throw(failure);
}

int eddy__pump_run(eddy__pump *pump, eddy__sink *out) {
  int result = eddy__pump_start(pump);
  if (result == 0)
    result = eddy__drain(pump->channel, out);
  return eddy__pump_stop(pump, result);
}

int eddy__pump_receive(eddy__pump *pump, eddy_value *item, eddy_time timeout) {
  eddy_case next = {.receive = pump->channel};
  int chosen = eddy_select(&next, 1, timeout);
  if (chosen < 0)
    return chosen == -ETIMEDOUT ? EDDY__TIMED_OUT : chosen;
  if (next.result > 0)
    *item = next.value;
  return next.result;
}

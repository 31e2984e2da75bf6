/* The callback forms of the collectors: each runs the task form in a new task. */
#include <eddy/hot_flow.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>

typedef struct {
  eddy_flow *flow;
  eddy_item_fn *action;
  eddy_fold_fn *fold;
  void *data;
  void *target; /* a total, channel or shared flow */
} collection;

static eddy_id submit(eddy_steps *steps, collection call, eddy_callback *callback, void *data) {
  eddy_id id = eddy_task_submit("collect", steps, &call, sizeof call, callback, data);
  if (id < 0)
    eddy_flow_release(call.flow);
  return id;
}

static int64_t collect(void *arguments, eddy_value *result) {
  const collection *call = arguments;
  return eddy_flow_collect(call->flow, call->action, call->data);
}

eddy_id eddy_flow_collect_cb(eddy_flow *flow, eddy_item_fn *action, void *action_data,
                             eddy_callback *callback, void *data) {
  return submit(collect, (collection){flow, .action = action, .data = action_data}, callback, data);
}

static int64_t first(void *arguments, eddy_value *result) {
  return eddy_flow_first(((collection *)arguments)->flow, result);
}

eddy_id eddy_flow_first_cb(eddy_flow *flow, eddy_callback *callback, void *data) {
  return submit(first, (collection){.flow = flow}, callback, data);
}

static int64_t fold_items(void *arguments, eddy_value *result) {
  const collection *call = arguments;
  return eddy_flow_fold(call->flow, call->target, call->fold, call->data);
}

eddy_id eddy_flow_fold_cb(eddy_flow *flow, eddy_value *total, eddy_fold_fn *fold, void *fold_data,
                          eddy_callback *callback, void *data) {
  collection call = {flow, .fold = fold, .data = fold_data, .target = total};
  return submit(fold_items, call, callback, data);
}

static int64_t count(void *arguments, eddy_value *result) {
  return eddy_flow_count(((collection *)arguments)->flow);
}

eddy_id eddy_flow_count_cb(eddy_flow *flow, eddy_callback *callback, void *data) {
  return submit(count, (collection){.flow = flow}, callback, data);
}

static int64_t to_array(void *arguments, eddy_value *result) {
  eddy_items *items;
  EDDY_TRY(eddy_flow_to_array(((collection *)arguments)->flow, &items));
  *result = eddy_pointer(items, eddy_items_free);
  return 0;
}

eddy_id eddy_flow_to_array_cb(eddy_flow *flow, eddy_callback *callback, void *data) {
  return submit(to_array, (collection){.flow = flow}, callback, data);
}

static int64_t to_channel(void *arguments, eddy_value *result) {
  const collection *call = arguments;
  eddy_channel *channel = eddy_channel_retain(call->target);
  int status = eddy_flow_to_channel(call->flow, channel);
  eddy_channel_release(channel);
  return status;
}

eddy_id eddy_flow_to_channel_cb(eddy_flow *flow, eddy_channel *channel, eddy_callback *callback,
                                void *data) {
  return submit(to_channel, (collection){flow, .target = channel}, callback, data);
}

static int64_t to_shared(void *arguments, eddy_value *result) {
  const collection *call = arguments;
  return eddy_flow_to_shared(call->flow, call->target);
}

eddy_id eddy_flow_to_shared_cb(eddy_flow *flow, eddy_shared *shared, eddy_callback *callback,
                               void *data) {
  return submit(to_shared, (collection){flow, .target = shared}, callback, data);
}

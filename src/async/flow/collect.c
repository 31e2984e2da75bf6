/* The ends of a chain. */
#include "flow.h"

#include <stdlib.h>

static int collect(eddy_flow *flow, eddy__sink *sink) {
  int result = eddy_task_current() ? eddy_checkpoint()
                                   : eddy_fail(-EPERM, "a flow can be collected only in a task; "
                                                       "see eddy_flow_collect_cb()");
  if (result == 0)
    return eddy__run_once(flow, sink);
  eddy_flow_release(flow);
  return result;
}

typedef struct {
  eddy__sink sink;
  eddy_item_fn *action;
  void *data;
} collector;

static int accept_collect(eddy__sink *sink, eddy_value item) {
  collector *end = (collector *)sink;
  int result = end->action ? end->action(&item, end->data) : 0;
  eddy_value_drop(item);
  return result < 0 ? result : 0;
}

int eddy_flow_collect(eddy_flow *flow, eddy_item_fn *action, void *data) {
  return collect(flow, &(collector){{.accept = accept_collect}, action, data}.sink);
}

typedef struct {
  eddy_value item;
  bool found;
} finder;

static int keep_first(eddy_value *item, void *data) {
  *(finder *)data = (finder){eddy_value_take(item), true};
  return 0;
}

int eddy_flow_first(eddy_flow *flow, eddy_value *item) {
  finder first = {0};
  int result = eddy_flow_collect(eddy_flow_take(flow, 1), keep_first, &first);
  if (result < 0) {
    eddy_value_drop(first.item);
    return result;
  }
  if (!first.found)
    return eddy_fail(-ENODATA, "the flow has no items");
  *item = first.item;
  return 0;
}

int eddy_flow_fold(eddy_flow *flow, eddy_value *total, eddy_fold_fn *fold, void *data) {
  eddy_flow end = {.fold = fold, .data = data, .total = total};
  return collect(flow, &(eddy__sink){.step = STEP_FOLD, .flow = &end});
}

static int add_one(eddy_value *count, eddy_value *item, void *data) {
  count->number++;
  return 0;
}

int64_t eddy_flow_count(eddy_flow *flow) {
  eddy_value count = eddy_number(0);
  int result = eddy_flow_fold(flow, &count, add_one, NULL);
  return result < 0 ? result : count.number;
}

static int append(eddy_value *item, void *items) {
  return eddy__items_add(items, eddy_value_take(item));
}

int eddy_flow_to_array(eddy_flow *flow, eddy_items **items) {
  eddy_items *gathered = calloc(1, sizeof *gathered);
  if (!gathered) {
    eddy_flow_release(flow);
    return -ENOMEM;
  }
  int result = eddy_flow_collect(flow, append, &gathered);
  if (result < 0)
    eddy_items_free(gathered);
  else
    *items = gathered;
  return result;
}

static int accept_send(eddy__sink *sink, eddy_value item) {
  return eddy_channel_send(((eddy__channel_sink *)sink)->channel, item);
}

eddy__channel_sink eddy__sink_to_channel(eddy_channel *channel) {
  return (eddy__channel_sink){{.accept = accept_send}, channel};
}

int eddy_flow_to_channel(eddy_flow *flow, eddy_channel *channel) {
  eddy__channel_sink end = eddy__sink_to_channel(channel);
  eddy_error *failure = eddy__failure_add(NULL, collect(flow, &end.sink));
  eddy_channel_close(channel, eddy_error_retain(failure));
  return eddy__failure_throw(failure);
}

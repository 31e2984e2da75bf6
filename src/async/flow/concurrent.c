/* Operators that start a task for each item. */
#include "pump.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <eddy/pool.h>
#include <eddy/sync.h>
#include <stdlib.h>

enum { DEFAULT_LIMIT = 16, MERGE_BUFFER = 64 };

typedef struct worker worker;

/* One collection. The pump's task collects the upstream, and starts a worker for each item. */
typedef struct {
  eddy__pump pump;
  eddy_fn *work;
  bool latest_only;      /* a new item cancels the worker before it */
  eddy__sink input;      /* takes the upstream's items */
  eddy_semaphore *slots; /* the limit */
  eddy_link workers;     /* in the order of their items */
  size_t worker_count;
} worker_group;

struct worker {
  eddy_link link;
  worker_group *group;
  eddy_task *task;
  eddy_value item, result;
  bool has_result;
};

static worker *first_worker(worker_group *group) {
  return eddy_list_empty(&group->workers) ? NULL
                                          : EDDY_CONTAINER(group->workers.next, worker, link);
}

static void worker_free(worker *self) {
  eddy_list_remove(&self->link);
  assert(self->group->worker_count > 0);
  self->group->worker_count--;
  eddy_value_drop(self->item);
  eddy_value_drop(self->result);
  eddy_dealloc(self, sizeof *self);
}

static int start_worker(eddy__sink *sink, eddy_value item) {
  /* Eager, so that a worker that never waits costs no trip through the loop. */
  static const eddy_task_options options = {.name = "flow item", .eager = true};
  worker_group *own = EDDY_CONTAINER(sink, worker_group, input);
  if (own->latest_only && first_worker(own) && first_worker(own)->task)
    eddy_task_cancel(first_worker(own)->task);
  int result = eddy_semaphore_acquire(own->slots);
  worker *added = result == 0 ? eddy_alloc(sizeof *added) : NULL;
  if (!added) {
    eddy_value_drop(item);
    return result < 0 ? result : -ENOMEM;
  }
  *added = (worker){.group = own, .item = item};
  eddy_list_push(&own->workers, &added->link);
  own->worker_count++;
  return eddy_task_start(own->pump.scope, own->work, added, &options, NULL);
}

static int start_workers(eddy__pump *pump) {
  return eddy__run(pump->flow->upstream, &((worker_group *)pump)->input);
}

static int run_group(worker_group *group, const eddy_flow *flow, eddy__sink *out) {
  size_t limit = flow->concurrency.limit ? flow->concurrency.limit : DEFAULT_LIMIT;
  EDDY_TRY(eddy_semaphore_new(limit, &group->slots));
  group->pump.produce = start_workers;
  group->pump.flow = flow;
  group->input.accept = start_worker;
  eddy_list_init(&group->workers);
  int result = eddy__pump_run(&group->pump, out);
  while (first_worker(group))
    worker_free(first_worker(group));
  eddy_semaphore_free(group->slots);
  return result;
}

/* ---- Mapping ----
 * An item keeps its slot until the collector takes the result. So the limit bounds the results that
 * wait too, and the channel needs no bound of its own. */

static int deliver(worker *self) {
  int result = eddy_channel_try_send(self->group->pump.channel, eddy_value_take(&self->result));
  worker_free(self);
  return result;
}

/* `status` is what the user's function returned. */
static int finish_map(worker *self, int status) {
  if (status < 0)
    return status;
  worker_group *own = self->group;
  if (own->pump.flow->concurrency.unordered)
    return deliver(self);
  self->has_result = true;
  while (first_worker(own) && first_worker(own)->has_result)
    EDDY_TRY(deliver(first_worker(own)));
  return 0;
}

static int call_map(void *data) {
  worker *self = data;
  const eddy_flow *flow = self->group->pump.flow;
  return flow->map(&self->item, &self->result, flow->data);
}

static int map_in_task(void *self) { return finish_map(self, call_map(self)); }

static int map_on_pool(void *self) {
  return finish_map(self, eddy_work(EDDY_LANE_CPU, call_map, self));
}

typedef struct {
  eddy__sink sink;
  worker_group group;
} mapper;

static int accept_result(eddy__sink *sink, eddy_value result) {
  eddy_semaphore_release(((mapper *)sink)->group.slots);
  return eddy__push(sink->next, result);
}

static int run_mapper(const eddy_flow *flow, eddy__sink *out, eddy_fn *work) {
  mapper map = {{accept_result, flow, .next = out},
                {.pump.options.capacity = EDDY_UNLIMITED, .work = work}};
  return run_group(&map.group, flow, &map.sink);
}

static int run_map_concurrent(const eddy_flow *flow, eddy__sink *out) {
  return run_mapper(flow, out, map_in_task);
}

static int run_map_on_pool(const eddy_flow *flow, eddy__sink *out) {
  return run_mapper(flow, out, map_on_pool);
}

static eddy_flow *add_mapper(eddy_flow *flow, eddy__run_fn *run, eddy_map_fn *map, void *data,
                             const eddy_map_options *options) {
  eddy_map_options chosen = options ? *options : (eddy_map_options){0};
  return eddy__flow_operator(flow,
                             (eddy_flow){run, .map = map, .data = data, .concurrency = chosen});
}

eddy_flow *eddy_flow_map_concurrent(eddy_flow *flow, eddy_map_fn *map, void *data,
                                    const eddy_map_options *options) {
  return add_mapper(flow, run_map_concurrent, map, data, options);
}

eddy_flow *eddy_flow_map_on_pool(eddy_flow *flow, eddy_map_fn *map, void *data,
                                 const eddy_map_options *options) {
  return add_mapper(flow, run_map_on_pool, map, data, options);
}

/* ---- Flattening ---- */

typedef struct {
  eddy__sink sink;
  const worker_group *group;
  size_t streak; /* items since it last yielded */
} inner_sink;

/* A flow that never waits yields once it has sent its part of the buffer. Otherwise the first to
 * run would fill all of it each time, and the others would get only one item in a round. */
static int send_in_turn(eddy__sink *sink, eddy_value item) {
  inner_sink *self = (inner_sink *)sink;
  EDDY_TRY(eddy_channel_send(self->group->pump.channel, item));
  size_t workers = self->group->worker_count;
  if (workers == 1 || (++self->streak + 1) * workers <= MERGE_BUFFER)
    return 0;
  self->streak = 0;
  return eddy_yield();
}

static int collect_expanded(void *data) {
  worker *self = data;
  worker_group *own = self->group;
  self->task = eddy_task_current();
  inner_sink end = {{.accept = send_in_turn}, .group = own};
  int result = eddy__run_expanded(own->pump.flow, eddy_value_take(&self->item), &end.sink);
  worker_free(self);
  eddy_semaphore_release(own->slots);
  return result;
}

static int run_flat_map_merge(const eddy_flow *flow, eddy__sink *out) {
  return run_group(&(worker_group){.pump.options.capacity = MERGE_BUFFER, .work = collect_expanded},
                   flow, out);
}

eddy_flow *eddy_flow_flat_map_merge(eddy_flow *flow, eddy_expand_fn *expand, void *data,
                                    size_t limit) {
  return eddy__flow_operator(flow, (eddy_flow){run_flat_map_merge, .expand = expand, .data = data,
                                               .concurrency.limit = limit});
}

/* There is no buffer, so that a slow collector is not handed items that are out of date. */
static int run_flat_map_latest(const eddy_flow *flow, eddy__sink *out) {
  return run_group(&(worker_group){.work = collect_expanded, .latest_only = true}, flow, out);
}

eddy_flow *eddy_flow_flat_map_latest(eddy_flow *flow, eddy_expand_fn *expand, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_flat_map_latest, .expand = expand, .data = data,
                                               .concurrency.limit = 1});
}

static eddy_flow *item_as_flow(eddy_value *item, void *data) {
  return eddy_flow_retain(item->pointer);
}

eddy_flow *eddy_flow_merge(eddy_flow *const *flows, size_t count) {
  eddy_items *owned = calloc(1, sizeof *owned);
  bool complete = owned != NULL;
  for (size_t i = 0; i < count; i++)
    if (eddy__items_add(&owned, eddy_pointer(flows[i], eddy__flow_drop)) < 0 || !flows[i])
      complete = false;
  eddy_flow *each = complete ? eddy_flow_from_values(owned->items, count) : NULL;
  each = eddy_flow_own(each, eddy_pointer(owned, eddy_items_free));
  return eddy_flow_flat_map_merge(each, item_as_flow, NULL, count);
}

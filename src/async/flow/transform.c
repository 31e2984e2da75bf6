/* Operators that change items in the collector's task. */
#include "flow.h"

static int run_map(const eddy_flow *flow, eddy__sink *out) {
  return eddy__run(flow->upstream, &(eddy__sink){.step = STEP_MAP, .flow = flow, .next = out});
}

eddy_flow *eddy_flow_map(eddy_flow *flow, eddy_map_fn *map, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_map, .map = map, .data = data});
}

static int run_filter(const eddy_flow *flow, eddy__sink *out) {
  return eddy__run(flow->upstream, &(eddy__sink){.step = STEP_FILTER, .flow = flow, .next = out});
}

eddy_flow *eddy_flow_filter(eddy_flow *flow, eddy_item_fn *keep, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_filter, .action = keep, .data = data});
}

static int run_stateless(const eddy_flow *flow, eddy__sink *out) {
  return eddy__run(flow->upstream, &(eddy__sink){flow->accept, flow, .next = out});
}

static eddy_flow *stateless(eddy_flow *upstream, eddy_flow model) {
  model.run = run_stateless;
  return eddy__flow_operator(upstream, model);
}

static int accept_transform(eddy__sink *sink, eddy_value item) {
  eddy_emitter emitter = eddy__emitter_open(sink->next);
  int result = sink->flow->transform(&item, &emitter, sink->flow->data);
  eddy_value_drop(item);
  return eddy__emitter_close(&emitter, result);
}

eddy_flow *eddy_flow_transform(eddy_flow *flow, eddy_transform_fn *transform, void *data) {
  return stateless(flow,
                   (eddy_flow){.accept = accept_transform, .transform = transform, .data = data});
}

static int accept_on_each(eddy__sink *sink, eddy_value item) {
  int status = sink->flow->action(&item, sink->flow->data);
  return eddy__push_result(sink->next, status, item);
}

eddy_flow *eddy_flow_on_each(eddy_flow *flow, eddy_item_fn *action, void *data) {
  return stateless(flow, (eddy_flow){.accept = accept_on_each, .action = action, .data = data});
}

static int accept_concat(eddy__sink *sink, eddy_value item) {
  return eddy__run_expanded(sink->flow, item, sink->next);
}

eddy_flow *eddy_flow_flat_map_concat(eddy_flow *flow, eddy_expand_fn *expand, void *data) {
  return stateless(flow, (eddy_flow){.accept = accept_concat, .expand = expand, .data = data});
}

/* ---- Operators that keep a value ---- */

typedef struct {
  eddy__sink sink;
  eddy_value kept;
  bool has_kept;
} stateful_sink;

static int push_total(stateful_sink *scan) {
  eddy_value copy = {0};
  EDDY_TRY(eddy__item_copy(scan->sink.flow->type, scan->kept, &copy));
  return eddy__push(scan->sink.next, copy);
}

static int accept_scan(eddy__sink *sink, eddy_value item) {
  stateful_sink *scan = (stateful_sink *)sink;
  int status = sink->flow->fold(&scan->kept, &item, sink->flow->data);
  eddy_value_drop(item);
  return status < 0 ? status : push_total(scan);
}

static int run_scan(const eddy_flow *flow, eddy__sink *out) {
  stateful_sink scan = {.sink = {accept_scan, flow, .next = out}};
  EDDY_TRY(eddy__item_copy(flow->type, flow->owned, &scan.kept));
  int result = push_total(&scan);
  if (result == 0)
    result = eddy__run(flow->upstream, &scan.sink);
  eddy_value_drop(scan.kept);
  return result;
}

eddy_flow *eddy_flow_scan(eddy_flow *flow, eddy_value initial, const eddy_item_type *type,
                          eddy_fold_fn *fold, void *data) {
  return eddy__flow_operator(
      flow, (eddy_flow){run_scan, .fold = fold, .data = data, .owned = initial, .type = type});
}

static int accept_distinct(eddy__sink *sink, eddy_value item) {
  stateful_sink *previous = (stateful_sink *)sink;
  if (previous->has_kept && eddy__item_equal(sink->flow->type, previous->kept, item)) {
    eddy_value_drop(item);
    return 0;
  }
  eddy_value_drop(eddy_value_take(&previous->kept));
  previous->has_kept = true;
  int status = eddy__item_copy(sink->flow->type, item, &previous->kept);
  return eddy__push_result(sink->next, status, item);
}

static int run_distinct(const eddy_flow *flow, eddy__sink *out) {
  stateful_sink previous = {.sink = {accept_distinct, flow, .next = out}};
  int result = eddy__run(flow->upstream, &previous.sink);
  eddy_value_drop(previous.kept);
  return result;
}

eddy_flow *eddy_flow_distinct_until_changed(eddy_flow *flow, const eddy_item_type *type) {
  return eddy__flow_operator(flow, (eddy_flow){run_distinct, .type = type});
}

typedef struct {
  eddy__sink sink;
  eddy_items *chunk;
} chunker;

static int push_chunk(chunker *state) {
  eddy_value chunk = eddy_pointer(state->chunk, eddy_items_free);
  state->chunk = NULL;
  return eddy__push(state->sink.next, chunk);
}

static int accept_chunked(eddy__sink *sink, eddy_value item) {
  chunker *state = (chunker *)sink;
  EDDY_TRY(eddy__items_add(&state->chunk, item));
  return state->chunk->count == sink->flow->count ? push_chunk(state) : 0;
}

static int run_chunked(const eddy_flow *flow, eddy__sink *out) {
  chunker state = {.sink = {accept_chunked, flow, .next = out}};
  int result = eddy__run(flow->upstream, &state.sink);
  if (result == 0 && state.chunk)
    return push_chunk(&state);
  eddy_items_free(state.chunk);
  return result;
}

eddy_flow *eddy_flow_chunked(eddy_flow *flow, size_t size) {
  if (size == 0)
    return eddy__flow_invalid(flow, "a chunk needs a size of at least 1");
  return eddy__flow_operator(flow, (eddy_flow){run_chunked, .count = size});
}

/* ---- Operators that pass on a part ---- */

typedef struct {
  eddy__sink sink;
  size_t left;
  bool stopped;
} partial_sink;

static int stop(partial_sink *part) {
  part->stopped = true;
  return -ECANCELED;
}

static int run_partial(const eddy_flow *flow, eddy__sink *out, eddy__accept_fn *accept) {
  partial_sink part = {{accept, flow, .next = out}, .left = flow->count};
  int result = eddy__run(flow->upstream, &part.sink);
  return eddy__unless_stopped(result, part.stopped);
}

static int accept_take(eddy__sink *sink, eddy_value item) {
  partial_sink *part = (partial_sink *)sink;
  int result = eddy__push(sink->next, item);
  return result == 0 && --part->left == 0 ? stop(part) : result;
}

static int run_take(const eddy_flow *flow, eddy__sink *out) {
  return flow->count ? run_partial(flow, out, accept_take) : 0;
}

eddy_flow *eddy_flow_take(eddy_flow *flow, size_t count) {
  return eddy__flow_operator(flow, (eddy_flow){run_take, .count = count});
}

static int accept_take_while(eddy__sink *sink, eddy_value item) {
  int keep = sink->flow->action(&item, sink->flow->data);
  return eddy__push_result(sink->next, keep ? keep : stop((partial_sink *)sink), item);
}

static int run_take_while(const eddy_flow *flow, eddy__sink *out) {
  return run_partial(flow, out, accept_take_while);
}

eddy_flow *eddy_flow_take_while(eddy_flow *flow, eddy_item_fn *keep, void *data) {
  return eddy__flow_operator(flow, (eddy_flow){run_take_while, .action = keep, .data = data});
}

static int accept_drop(eddy__sink *sink, eddy_value item) {
  partial_sink *part = (partial_sink *)sink;
  if (part->left == 0)
    return eddy__push(sink->next, item);
  part->left--;
  eddy_value_drop(item);
  return 0;
}

static int run_drop(const eddy_flow *flow, eddy__sink *out) {
  return run_partial(flow, out, accept_drop);
}

eddy_flow *eddy_flow_drop(eddy_flow *flow, size_t count) {
  return eddy__flow_operator(flow, (eddy_flow){run_drop, .count = count});
}

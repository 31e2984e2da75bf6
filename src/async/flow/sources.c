/* Flows that start a chain and run in the collector's task. Those that never wait make a checkpoint
 * for each item, so that they can be cancelled and cannot starve the loop. */
#include "flow.h"

#include <stdlib.h>

static int run_function(const eddy_flow *flow, eddy__sink *out) {
  eddy_emitter emitter = eddy__emitter_open(out);
  return eddy__emitter_close(&emitter, flow->produce(&emitter, flow->data));
}

eddy_flow *eddy_flow_new(eddy_produce_fn *produce, void *data) {
  return eddy__flow_source((eddy_flow){run_function, .produce = produce, .data = data});
}

static int offer(eddy__sink *out, eddy_value item) {
  return eddy__push_result(out, eddy_checkpoint(), item);
}

static int run_range(const eddy_flow *flow, eddy__sink *out) {
  int result = 0;
  for (int64_t i = flow->range.first; i < flow->range.end && result == 0; i++)
    result = offer(out, eddy_number(i));
  return result;
}

eddy_flow *eddy_flow_range(int64_t first, int64_t end) {
  return eddy__flow_source((eddy_flow){run_range, .range = {first, end}});
}

static int run_array(const eddy_flow *flow, eddy__sink *out) {
  int result = 0;
  for (size_t i = 0; i < flow->array.count && result == 0; i++)
    result = offer(out, eddy_pointer((char *)flow->data + i * flow->array.size, NULL));
  return result;
}

eddy_flow *eddy_flow_from_array(const void *array, size_t count, size_t size) {
  return eddy__flow_source((eddy_flow){run_array, .data = (void *)array, .array = {count, size}});
}

static int run_values(const eddy_flow *flow, eddy__sink *out) {
  const eddy_value *values = flow->owned.pointer;
  int result = 0;
  for (size_t i = 0; i < flow->count && result == 0; i++)
    result = offer(out, values[i]);
  return result;
}

eddy_flow *eddy_flow_from_values(const eddy_value *values, size_t count) {
  eddy_value *borrowed = calloc(count ? count : 1, sizeof *borrowed);
  if (!borrowed)
    return NULL;
  for (size_t i = 0; i < count; i++)
    borrowed[i].number = values[i].number;
  return eddy__flow_source(
      (eddy_flow){run_values, .owned = eddy_pointer(borrowed, free), .count = count});
}

static int run_generator(const eddy_flow *flow, eddy__sink *out) {
  eddy_generator *generator;
  EDDY_TRY(eddy_generator_new(flow->generate, flow->data, &generator));
  eddy_value item;
  int result;
  while ((result = eddy_generator_next(generator, &item)) > 0 && (result = offer(out, item)) == 0)
    continue;
  eddy_error *failure = eddy__failure_add(NULL, result);
  eddy_generator_free(generator);
  return eddy__failure_throw(failure);
}

eddy_flow *eddy_flow_from_generator(eddy_generator_fn *body, void *data) {
  return eddy__flow_source((eddy_flow){run_generator, .generate = body, .data = data});
}

int eddy__drain(eddy_channel *channel, eddy__sink *out) {
  eddy_value item;
  int result;
  while ((result = eddy_channel_receive(channel, &item)) > 0 &&
         (result = eddy__push(out, item)) == 0)
    continue;
  return result;
}

static int run_channel(const eddy_flow *flow, eddy__sink *out) {
  return eddy__drain(flow->owned.pointer, out);
}

static void drop_channel(void *channel) { eddy_channel_release(channel); }

eddy_flow *eddy_flow_from_channel(eddy_channel *channel) {
  eddy_value owned = eddy_pointer(eddy_channel_retain(channel), drop_channel);
  return eddy__flow_source((eddy_flow){run_channel, .owned = owned});
}

static int run_failed(const eddy_flow *flow, eddy__sink *out) {
  return eddy_rethrow(eddy_error_retain(flow->owned.pointer));
}

static void drop_error(void *error) { eddy_error_release(error); }

eddy_flow *eddy_flow_failed(eddy_error *error) {
  return eddy__flow_source((eddy_flow){run_failed, .owned = eddy_pointer(error, drop_error)});
}

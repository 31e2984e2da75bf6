/* Flows that start a chain and run in the collector's task. Those that never wait make checkpoints,
 * so that they can be cancelled and cannot starve the loop. */
#include "flow.h"

#include <stdlib.h>

static int run_function(const eddy_flow *flow, eddy__sink *out) {
  eddy_emitter emitter = eddy__emitter_open(out);
  return eddy__emitter_close(&emitter, flow->produce(&emitter, flow->data));
}

eddy_flow *eddy_flow_new(eddy_produce_fn *produce, void *data) {
  return eddy__flow_source((eddy_flow){run_function, .produce = produce, .data = data});
}

/* Emits evenly spaced numbers, which may be addresses. A checkpoint costs as much as a short chain,
 * so most items only look for a cancellation. */
static int run_sequence(const eddy_flow *flow, eddy__sink *out) {
  enum { ITEMS_A_CHECKPOINT = 16 };
  const bool *cancelled = &eddy_context_current()->cancelled;
  uint64_t next = flow->sequence.first, left = flow->sequence.count;
  while (left) {
    EDDY_TRY(eddy_checkpoint());
    uint64_t pause_at = left > ITEMS_A_CHECKPOINT ? left - ITEMS_A_CHECKPOINT : 0;
    do {
      int result = eddy__push(out, eddy_number((int64_t)next));
      if (!USUALLY(result == 0))
        return result;
      next += flow->sequence.stride;
    } while (USUALLY(--left != pause_at && !*cancelled));
  }
  return 0;
}

eddy_flow *eddy_flow_range(int64_t first, int64_t end) {
  uint64_t count = first < end ? (uint64_t)end - (uint64_t)first : 0;
  return eddy__flow_source((eddy_flow){run_sequence, .sequence = {first, 1, count}});
}

eddy_flow *eddy_flow_from_array(const void *array, size_t count, size_t size) {
  return eddy__flow_source((eddy_flow){run_sequence, .sequence = {(uintptr_t)array, size, count}});
}

static int load_number(eddy_value *item, eddy_value *result, void *data) {
  result->number = *(int64_t *)item->pointer;
  return 0;
}

eddy_flow *eddy_flow_from_values(const eddy_value *values, size_t count) {
  int64_t *numbers = calloc(count ? count : 1, sizeof *numbers);
  if (!numbers)
    return NULL;
  for (size_t i = 0; i < count; i++)
    numbers[i] = values[i].number;
  eddy_flow *flow = eddy_flow_from_array(numbers, count, sizeof *numbers);
  return eddy_flow_own(eddy_flow_map(flow, load_number, NULL), eddy_pointer(numbers, free));
}

static int run_generator(const eddy_flow *flow, eddy__sink *out) {
  eddy_generator *generator;
  EDDY_TRY(eddy_generator_new(flow->generate, flow->data, &generator));
  eddy_value item;
  int result;
  while ((result = eddy_generator_next(generator, &item)) > 0 &&
         (result = eddy__push_result(out, eddy_checkpoint(), item)) == 0)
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

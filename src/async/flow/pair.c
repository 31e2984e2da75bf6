/* Operators over two flows, each in a pump of its own. */
#include "pump.h"

#include <eddy/select.h>

typedef struct {
  eddy__pump pump;
  eddy_value item;
  bool has_item;
  bool ended;
} side;

/* Waits for one of the sides that are `wanted`, and replaces its item or marks it as ended.
 * Returns 1 for an item, 0 for an end, or a failure. */
static int advance(side sides[2], bool first_wanted, bool second_wanted) {
  eddy_case cases[] = {{.receive = first_wanted ? sides[0].pump.channel : NULL},
                       {.receive = second_wanted ? sides[1].pump.channel : NULL}};
  int chosen = eddy_select(cases, 2, EDDY_FOREVER);
  if (chosen < 0)
    return chosen;
  side *moved = &sides[chosen];
  moved->ended = cases[chosen].result <= 0;
  if (!moved->ended) {
    eddy_value_drop(moved->item);
    moved->item = cases[chosen].value;
    moved->has_item = true;
  }
  return cases[chosen].result;
}

typedef int pairing_fn(const eddy_flow *flow, side sides[2], eddy__sink *out);

static int zip(const eddy_flow *flow, side sides[2], eddy__sink *out) {
  int more;
  while ((more = advance(sides, !sides[0].has_item, !sides[1].has_item)) > 0) {
    if (!sides[0].has_item || !sides[1].has_item)
      continue;
    eddy_value result = {0};
    int status = flow->pair(&sides[0].item, &sides[1].item, &result, flow->data);
    for (int i = 0; i < 2; i++) {
      eddy_value_drop(eddy_value_take(&sides[i].item));
      sides[i].has_item = false;
    }
    EDDY_TRY(eddy__push_result(out, status, result));
  }
  return more;
}

static eddy_value borrow(eddy_value item) { return eddy_number(item.number); }

static int combine(const eddy_flow *flow, side sides[2], eddy__sink *out) {
  while (!sides[0].ended || !sides[1].ended) {
    int more = advance(sides, !sides[0].ended, !sides[1].ended);
    EDDY_TRY(more);
    if (!more || !sides[0].has_item || !sides[1].has_item)
      continue;
    eddy_value first = borrow(sides[0].item), second = borrow(sides[1].item), result = {0};
    int status = flow->pair(&first, &second, &result, flow->data);
    EDDY_TRY(eddy__push_result(out, status, result));
  }
  return 0;
}

static int run_pairing(const eddy_flow *flow, eddy__sink *out, pairing_fn *pairing) {
  side sides[] = {{.pump = eddy__pump_of(flow->upstream, (eddy_channel_options){0})},
                  {.pump = eddy__pump_of(flow->owned.pointer, (eddy_channel_options){0})}};
  sides[0].pump.partner = &sides[1].pump;
  sides[1].pump.partner = &sides[0].pump;
  int result = eddy__pump_start(&sides[0].pump);
  if (result == 0 && !sides[0].pump.failure)
    result = eddy__pump_start(&sides[1].pump);
  if (result == 0)
    result = pairing(flow, sides, out);
  /* Cancel both before waiting for either. */
  eddy__pump_cancel(&sides[1].pump);
  for (int i = 0; i < 2; i++) {
    result = eddy__pump_stop(&sides[i].pump, result);
    eddy_value_drop(sides[i].item);
  }
  return result;
}

static int run_zip(const eddy_flow *flow, eddy__sink *out) { return run_pairing(flow, out, zip); }

static int run_combine(const eddy_flow *flow, eddy__sink *out) {
  return run_pairing(flow, out, combine);
}

static eddy_flow *add_pairing(eddy_flow *first, eddy_flow *second, eddy__run_fn *run,
                              eddy_pair_fn *pair, void *data) {
  if (!second) {
    eddy_flow_release(first);
    return NULL;
  }
  eddy_value owned = eddy_pointer(second, eddy__flow_drop);
  return eddy__flow_operator(first, (eddy_flow){run, .pair = pair, .data = data, .owned = owned});
}

eddy_flow *eddy_flow_zip(eddy_flow *first, eddy_flow *second, eddy_pair_fn *pair, void *data) {
  return add_pairing(first, second, run_zip, pair, data);
}

eddy_flow *eddy_flow_combine(eddy_flow *first, eddy_flow *second, eddy_pair_fn *pair, void *data) {
  return add_pairing(first, second, run_combine, pair, data);
}

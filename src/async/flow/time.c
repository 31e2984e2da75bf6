/* Operators that watch the clock while a pump runs the upstream. */
#include "pump.h"

typedef struct {
  eddy__pump pump;
  eddy_time duration;
  eddy__sink *out;
  eddy_value held;
  bool holding;
} timing;

/* Receives the next item in place of the one held. Returns as eddy__pump_receive() does. */
static int hold_next(timing *state, eddy_time timeout) {
  eddy_value item;
  int result = eddy__pump_receive(&state->pump, &item, timeout);
  if (result == 1) {
    eddy_value_drop(state->held);
    state->held = item;
    state->holding = true;
  }
  return result;
}

static int push_held(timing *state) {
  if (!state->holding)
    return 0;
  state->holding = false;
  return eddy__push(state->out, eddy_value_take(&state->held));
}

static int debounce(timing *state) {
  int result;
  do {
    result = hold_next(state, state->holding ? state->duration : EDDY_FOREVER);
    if (result == 0 || result == EDDY__TIMED_OUT)
      EDDY_TRY(push_held(state));
  } while (result > 0);
  return result;
}

static int sample(timing *state) {
  eddy_time start = eddy_now();
  for (;;) {
    /* Ticks that passed while the collector was busy are skipped, so the grid holds. */
    eddy_time tick = eddy_deadline(state->duration - (eddy_now() - start) % state->duration);
    for (eddy_time left; (left = tick - eddy_now()) > 0;) {
      int result = hold_next(state, left);
      if (result <= 0)
        return result;
    }
    EDDY_TRY(push_held(state));
  }
}

static int time_out(timing *state) {
  int result;
  while ((result = hold_next(state, state->duration)) == 1)
    EDDY_TRY(push_held(state));
  if (result == EDDY__TIMED_OUT)
    return eddy_fail(-ETIMEDOUT, "the flow gave no item for %g ms",
                     (double)state->duration / EDDY_MS(1));
  return result;
}

static int run_timing(const eddy_flow *flow, eddy__sink *out, bool conflate,
                      int (*watch)(timing *)) {
  timing state = {eddy__pump_of(flow->upstream, (eddy_channel_options){.conflate = conflate}),
                  flow->duration, .out = out};
  int result = eddy__pump_start(&state.pump);
  if (result == 0)
    result = watch(&state);
  eddy_value_drop(state.held);
  return eddy__pump_stop(&state.pump, result);
}

static int run_debounce(const eddy_flow *flow, eddy__sink *out) {
  return run_timing(flow, out, false, debounce);
}

eddy_flow *eddy_flow_debounce(eddy_flow *flow, eddy_time quiet) {
  if (quiet < 0)
    return eddy__flow_invalid(flow, "a debounce needs a time that is not negative");
  return quiet ? eddy__flow_operator(flow, (eddy_flow){run_debounce, .duration = quiet}) : flow;
}

static int run_sample(const eddy_flow *flow, eddy__sink *out) {
  return run_timing(flow, out, true, sample);
}

eddy_flow *eddy_flow_sample(eddy_flow *flow, eddy_time period) {
  if (period <= 0)
    return eddy__flow_invalid(flow, "sampling needs a positive period");
  return eddy__flow_operator(flow, (eddy_flow){run_sample, .duration = period});
}

static int run_timeout(const eddy_flow *flow, eddy__sink *out) {
  return run_timing(flow, out, false, time_out);
}

eddy_flow *eddy_flow_timeout(eddy_flow *flow, eddy_time limit) {
  if (limit <= 0)
    return eddy__flow_invalid(flow, "a timeout needs a positive limit");
  return eddy__flow_operator(flow, (eddy_flow){run_timeout, .duration = limit});
}

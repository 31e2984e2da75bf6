/* The node10 profile. Node 10 differs from Node 20 in two ways here:
 *
 * - It runs ticks and microtasks after a batch of callbacks, not after each. A batch is the due
 *   timers of one group, or the immediates of one turn.
 * - Each group of timers has a system timer (an alarm, in round.h) of its own. Node 20 has one for
 *   all groups. */
#include "bindings/timers/round.h"

typedef struct node10_state {
  eddy_runnable batch_end; /* open from a turn's first immediate until its last has run */
  eddy_js *js;
} node10_state;

static void hold_ticks(eddy_js *js) { js->holding |= JS_HOLD_BATCH; }

static int end_immediates(eddy_runnable *runnable) {
  eddy_runnable_close(runnable);
  eddy__js_release_ticks(EDDY_CONTAINER(runnable, node10_state, batch_end)->js, JS_HOLD_BATCH);
  return 0;
}

static void before_immediate(eddy_js *js) {
  static const eddy_runnable_type BATCH_END = {"end of immediates", end_immediates,
                                               eddy_runnable_close, false};
  node10_state *state = js->profile_state;
  if (state->batch_end.context)
    return;
  hold_ticks(js);
  state->js = js;
  eddy_runnable_open(&state->batch_end, &BATCH_END, &js->context);
  state->batch_end.internal = true;
  /* The close phase comes right after the last immediate of this turn. */
  eddy_runnable_schedule(&state->batch_end, EDDY_PHASE_CLOSE);
}

/* Only the group's own timers make it set its alarm again, and it reads the clock to do so. */
static void after_timer(js_round *round, bool group_has_more) {
  if (group_has_more)
    round->clock = eddy_now();
  js_round_fired(round, group_has_more);
}

/* That alarm is never set for less than 1 ms, even if the group's next timer is due sooner. */
static eddy_time next_due(const js_round *round, eddy_time due) {
  return due < round->not_before ? round->not_before : due;
}

/* A group's alarm is removed with its last timer, so a cleared timer causes no further round. */
static void after_round(js_round *round) { round->alarm = EDDY_FOREVER; }

const js_profile eddy__js_node10_profile = {
    .module = "internal/profiles/node10",
    .state = &(const js_state_type){sizeof(node10_state), NULL},
    .before_timer = hold_ticks,
    .before_immediate = before_immediate,
    .after_timer = after_timer,
    .after_round = after_round,
    .next_due = next_due,
};

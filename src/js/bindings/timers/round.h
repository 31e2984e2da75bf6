/* A round is one pass over the due timers. Only those that were due at its start fire in it, and a
 * turn usually has one.
 *
 * Node has one system timer, which we call its alarm, set for the earliest of a script's timers. If
 * the alarm has passed by the time the last timer's ticks and microtasks have run, Node makes
 * another round, ahead of immediates. It judges that by a cached clock, which moves only when a
 * timer is started. Scripts can see the resulting order, so we model that clock and alarm. */
#ifndef EDDY_JS_ROUND_H
#define EDDY_JS_ROUND_H

#include "scheduled.h"

typedef struct js_round {
  eddy_runnable end;    /* open during a round */
  eddy_time now;        /* when the round began */
  eddy_time clock;      /* Node's cached one */
  eddy_time alarm;      /* a deadline that it was set for, even if that timer has been cleared */
  eddy_time not_before; /* when the next round may start; EDDY_FOREVER within a callback */
  bool repeated;        /* this is not the turn's first round */
  bool expects_more;    /* another timer was due when the last one returned */
} js_round;

static inline void js_round_begin(js_round *round, bool repeated) {
  round->now = round->clock = eddy_now();
  round->alarm = round->not_before = EDDY_FOREVER;
  round->repeated = repeated;
  round->expects_more = false;
}

/* Only the first timer of a group sets the alarm. For others, `deadline` is EDDY_FOREVER. */
static inline void js_round_started(js_round *round, eddy_time start, eddy_time deadline) {
  round->clock = start > round->clock ? start : round->clock;
  round->alarm = deadline < round->alarm ? deadline : round->alarm;
}

/* Clearing a timer does not take back the alarm that was set for it. */
static inline void js_round_cleared(js_round *round, eddy_time deadline) {
  if (round->not_before != EDDY_FOREVER)
    js_round_started(round, 0, deadline);
}

/* A timer's callback is about to run. */
static inline void js_round_firing(js_round *round) { round->not_before = EDDY_FOREVER; }

/* A timer's callback has returned. If other timers wait, the alarm is set anew for them. */
static inline void js_round_fired(js_round *round, bool others_wait) {
  round->not_before = others_wait ? round->clock + EDDY_MS(1) : 0;
  if (others_wait)
    round->alarm = EDDY_FOREVER;
}

/* False for nearly every round, and cheap. */
static inline bool js_round_may_repeat(const js_round *round) {
  return round->clock >= round->not_before && round->clock - round->now >= EDDY_MS(1);
}

static inline bool js_round_repeats(const js_round *round, eddy_time earliest) {
  return js_round_may_repeat(round) && (earliest <= round->clock || round->alarm <= round->clock);
}

#endif

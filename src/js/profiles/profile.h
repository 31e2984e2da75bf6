/* A profile makes a script order its callbacks as another runtime would.
 *
 * The code of timers, immediates and ticks is Node 20's behaviour. This table is every point at
 * which a profile may depart from it, and a zero field means that it does not. Each profile has a
 * file in this folder and, for what scripts can see of it, a module in lib/internal/profiles. */
#ifndef EDDY_JS_PROFILE_H
#define EDDY_JS_PROFILE_H

#include "binding.h"

struct js_round;

typedef struct js_profile {
  /* A module of lib. Its install() is called once Node's globals are in place. */
  const char *module;
  /* What the hooks keep, in eddy_js.profile_state. It starts out zeroed. */
  const js_state_type *state;

  /* A timer may have a delay of 0 ms, which Node makes 1 ms. */
  bool allows_zero_delay;
  /* Returns when a timer that starts `now` is due. With this hook each timer is scheduled by
   * itself, and not in the group of its delay (timers/group.h), so there are no rounds either. */
  eddy_time (*timer_deadline)(eddy_js *js, eddy_time now, int32_t milliseconds);

  /* Called before each callback. To delay ticks and microtasks, they set JS_HOLD_BATCH, which is
   * cleared when a group has fired its last due timer, or else by eddy__js_release_ticks(). */
  void (*before_timer)(eddy_js *js);
  void (*before_immediate)(eddy_js *js);

  /* These correct the model of Node's system timer (timers/round.h), after Node 20's rules have
   * been applied. The first follows each callback, and the second precedes the decision whether to
   * make another round. */
  void (*after_timer)(struct js_round *round, bool group_has_more);
  void (*after_round)(struct js_round *round);
  /* Returns when a group that has just fired is to run again. Its next timer is due at `due`. */
  eddy_time (*next_due)(const struct js_round *round, eddy_time due);
} js_profile;

/* Calls a hook of the runtime's profile, if it has that one. */
#define JS_PROFILE_HOOK(js, hook, ...)                                                             \
  ((js)->profile.hook ? (js)->profile.hook(__VA_ARGS__) : (void)0)

extern const js_profile eddy__js_node10_profile, eddy__js_browser_profile;

/* Gives a new runtime the profile that its options name. Returns false without memory. */
bool eddy__js_profile_install(eddy_js *js);

#endif

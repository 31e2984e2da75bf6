/* The browser profile's order of timers: by deadline, whatever their delays. The rest of HTML's
 * event loop is in lib/internal/profiles/browser.js. */
#include "engine/runtime.h"

typedef struct browser_state {
  eddy_time last_fired; /* when the latest timer's callback began, or 0 before the first */
} browser_state;

/* A browser queues a timer of 0 ms at once, but looks for other due timers only between tasks. So
 * it must run before any that became due during the present task. */
static eddy_time timer_deadline(eddy_js *js, eddy_time now, int32_t milliseconds) {
  const browser_state *state = js->profile_state;
  return milliseconds ? now + EDDY_MS(milliseconds) : state->last_fired ?: js->origin;
}

static void before_timer(eddy_js *js) {
  browser_state *state = js->profile_state;
  state->last_fired = eddy_now();
}

const js_profile eddy__js_browser_profile = {
    .module = "internal/profiles/browser",
    .state = &(const js_state_type){sizeof(browser_state), NULL},
    .allows_zero_delay = true,
    .timer_deadline = timer_deadline,
    .before_timer = before_timer,
};

/* The limit on one callback's time. The engine's interrupts look at the clock, so no thread or
 * signal is needed. It is the real clock, since a virtual one stands still during a callback. */
#include "engine/runtime.h"

#include <eddy/stats.h>

bool eddy__js_time_begin(eddy_js *js) {
  if (js->deadline)
    return false;
  if (__builtin_add_overflow(eddy_real_now(), js->time_limit, &js->deadline))
    js->deadline = EDDY_FOREVER;
  return true;
}

void eddy__js_time_check(eddy_js *js) {
  if (eddy_real_now() < js->deadline)
    return;
  /* The report has time of its own, but a script's getter must not be able to hang it. */
  if (js->overtime) {
    eddy__js_stop(js, 1);
    return;
  }
  js->overtime = true;
  js->deadline = eddy_real_now() + EDDY_SECONDS(1);
  JSValue limit = JS_NewFloat64(js->ctx, (double)js->time_limit / EDDY_MS(1));
  eddy__js_call_lib(js, "internal/lifecycle", "outOfTime", 1, &limit);
}

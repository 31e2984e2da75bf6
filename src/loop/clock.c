#include "host.h"
#include "sys/clocks.h"

eddy_time eddy_real_now(void) { return eddy__sys_now(); }

eddy_time eddy_now(void) {
  const eddy_loop *loop = eddy__loop;
  return loop && loop->options.virtual_time ? loop->virtual_now : eddy__sys_now();
}

eddy_time eddy_deadline(eddy_time delay) {
  eddy_time deadline;
  return __builtin_add_overflow(eddy_now(), MAX(delay, 0), &deadline) ? EDDY_FOREVER : deadline;
}

int eddy_clock_advance(eddy_time duration) {
  eddy_loop *loop = eddy__loop;
  if (!loop)
    return eddy__no_loop();
  if (!loop->options.virtual_time)
    return eddy_fail(-EINVAL, "only a virtual clock can be advanced");
  eddy_time now = eddy_deadline(duration);
  if (duration < 0 || now == EDDY_FOREVER)
    return eddy_fail(-EINVAL, "the clock moves only forward, and not to its end");
  loop->virtual_now = now;
  tell_host(loop);
  return 0;
}

#include "host.h"

#include <time.h>

eddy_time eddy_real_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return EDDY_SECONDS(now.tv_sec) + now.tv_nsec;
}

eddy_time eddy_now(void) {
  const eddy_loop *loop = eddy__loop;
  return loop && loop->options.virtual_time ? loop->virtual_now : eddy_real_now();
}

eddy_time eddy__burst_clock_renew(burst_clock *clock, uint64_t cycles) {
  eddy_time now = eddy_real_now();
  /* Only a counter that has just kept pace with the clock is trusted. */
  bool kept_pace = (int64_t)(cycles - clock->cycles) > now - clock->reading;
  clock->lifetime = kept_pace ? BURST_CYCLES : 0;
  clock->cycles = cycles;
  return clock->reading = now;
}

eddy_time eddy_deadline(eddy_time delay) { return deadline_in(eddy__loop, delay); }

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

#include "sys/clocks.h"
#include "timespec.h"

eddy_time eddy__sys_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return EDDY_SECONDS(now.tv_sec) + now.tv_nsec;
}

void eddy__sys_sleep(eddy_time duration) {
  struct timespec length = timespec_of(duration);
  nanosleep(&length, NULL);
}

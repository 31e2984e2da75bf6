#ifndef EDDY_SYS_LINUX_TIMESPEC_H
#define EDDY_SYS_LINUX_TIMESPEC_H

#include <eddy/base.h>
#include <time.h>

static inline struct timespec timespec_of(eddy_time time) {
  return (struct timespec){time / EDDY_SECONDS(1), time % EDDY_SECONDS(1)};
}

#endif

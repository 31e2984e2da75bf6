/* What tells a host that the loop has work. A loop has none of this until its host asks. */
#ifndef EDDY_LOOP_HOST_H
#define EDDY_LOOP_HOST_H

#include "loop.h"

/* A run begins, or has ended. Only for a loop whose `host` is set. */
void eddy__host_run_begins(eddy_loop *loop);
void eddy__host_run_ended(eddy_loop *loop);

/* Brings the descriptor up to date with what the host has done since the last run. */
__attribute__((cold)) void eddy__host_review(eddy_loop *loop);

/* Call it after any change to the ready work or the timers that observers do not see. */
static inline void tell_host(eddy_loop *loop) {
  if (UNLIKELY(loop->host_waits))
    eddy__host_review(loop);
}

/* Ends the waker and closes the descriptor, if there are any. */
void eddy__host_close(eddy_loop *loop);

#endif

/* Observers: seeing every callback of a loop, for building a tracer or a profiler. */
#ifndef EDDY_LOWLEVEL_OBSERVER_H
#define EDDY_LOWLEVEL_OBSERVER_H

#include <eddy/lowlevel/runnable.h>

EDDY_BEGIN_DECLS

/* When a piece of pool work ran, by the real clock, and on which of the kernel's threads. */
typedef struct eddy_work_span {
  eddy_time began, ended;
  int thread;
} eddy_work_span;

/* Sees every callback. Embed it. The functions may be NULL, and must not start or end runnables. */
typedef struct eddy_observer {
  eddy_link link;
  void (*scheduled)(struct eddy_observer *observer, const eddy_runnable *runnable,
                    eddy_phase phase);
  void (*before)(struct eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase);
  void (*after)(struct eddy_observer *observer); /* the runnable may be gone by now */
  void (*opened)(struct eddy_observer *observer, const eddy_runnable *runnable);
  /* The runnable's pool work, which was started while there was an observer, has come back. */
  void (*worked)(struct eddy_observer *observer, const eddy_runnable *runnable,
                 const eddy_work_span *span);
  void (*waiting)(struct eddy_observer *observer); /* the loop is about to wait in the kernel */
} eddy_observer;

/* Adds an observer, until eddy_list_remove() on its link. */
void eddy_observe(eddy_observer *observer);

EDDY_END_DECLS

#endif

/* For a host of another language: sharing the order of microtasks with its engine, and ending the
 * process in the middle of a callback. script.h makes diagnosis speak of its scripts. */
#ifndef EDDY_LOWLEVEL_HOST_H
#define EDDY_LOWLEVEL_HOST_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

/* A script engine's own microtask queue, which the loop's microtasks then share. */
typedef struct eddy_microtask_engine {
  /* True if the engine has a microtask queued. */
  bool (*pending)(void *data);
  /* Runs the engine's first microtask. */
  eddy_fn *run;
  /* Queues an engine microtask that calls eddy_microtask_run_next(). */
  void (*hold_place)(void *data);
  void *data;
} eddy_microtask_engine;

/* Copies `engine` into the loop. NULL detaches it. */
void eddy_microtask_engine_set(const eddy_microtask_engine *engine);

/* Says that the engine may have queued a microtask outside a run, so that a host that waits is
 * woken. */
void eddy_microtask_engine_notify(void);

/* Runs the first of the loop's own microtasks, if there is one. Only for an engine's microtask. */
void eddy_microtask_run_next(void);

/* Sends buffered output and submits queued requests now, for a callback after which the loop may
 * never run again. */
void eddy_flush_now(void);

EDDY_END_DECLS

#endif

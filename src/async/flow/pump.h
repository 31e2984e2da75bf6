/* A pump runs a producer in a task and scope of its own, and hands its items to the collector
 * through a channel. Every concurrent operator is built on it.
 *
 *     new --start--> running --its scope ends--> channel closed --stop--> stopped
 *
 * Stopping cancels a producer that still runs, and always waits for its task, because the pump lies
 * in the collector's stack frame.
 *
 * The collector stays outside that scope. So a failure upstream never cancels the collector in the
 * middle of an item, and what the collector starts does not end with the operator. */
#ifndef EDDY_ASYNC_FLOW_PUMP_H
#define EDDY_ASYNC_FLOW_PUMP_H

#include "flow.h"

typedef struct eddy__pump eddy__pump;

/* Sends items to the pump's channel, itself or from tasks that it spawns. */
typedef int eddy__pump_fn(eddy__pump *pump);

/* Set the first three fields. Operators with more state embed it. */
struct eddy__pump {
  eddy__pump_fn *produce;
  const eddy_flow *flow;
  eddy_channel_options options;
  eddy_channel *channel; /* closed, with the failure if any, once the scope has ended */
  eddy_scope *scope;     /* for the tasks of the producer, while it runs */
  eddy_task *task;
  eddy__pump *partner; /* cancelled if this one fails; may be NULL */
  eddy_error *failure;
};

/* Returns a pump that collects `flow` into a channel that has these options. */
eddy__pump eddy__pump_of(const eddy_flow *flow, eddy_channel_options options);

/* Starts the producer. Whatever this returns, the caller must call eddy__pump_stop(). */
int eddy__pump_start(eddy__pump *pump);

/* Cancels the producer, if it is running. */
void eddy__pump_cancel(eddy__pump *pump);

/* Cancels the producer and waits for it. Returns `result` together with the producer's failure. */
int eddy__pump_stop(eddy__pump *pump, int result);

/* Starts the pump, pushes all its items to `out`, and stops it. */
int eddy__pump_run(eddy__pump *pump, eddy__sink *out);

/* Like eddy_channel_receive(), but returns EDDY__TIMED_OUT if nothing comes within `timeout`. That
 * is no errno value, because the producer can fail with any of those. */
#define EDDY__TIMED_OUT 2
int eddy__pump_receive(eddy__pump *pump, eddy_value *item, eddy_time timeout);

#endif

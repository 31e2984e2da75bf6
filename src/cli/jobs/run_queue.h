/* Which queue a run gets: run_queue.c explains it. */
#ifndef EDDY_CLI_JOBS_RUN_QUEUE_H
#define EDDY_CLI_JOBS_RUN_QUEUE_H

#include "console.h"

typedef struct run_queue {
  eddy_jobs_input *input;
  bool resumed;
  phrase series;     /* the name that the queues of equal runs start with */
  int64_t ordinal;   /* among those; 0 for a queue that the user named */
  int64_t discarded; /* the ordinal of an interrupted run that --fresh gave up */
  eddy_time began;
} run_queue;

/* Returns 1 if the store has an equal run, or with `only_interrupted`, if the last one was that. */
int cli_run_queue_exists(const invocation *call, bool only_interrupted);

/* Sets the invocation's queue, and opens its input, which the caller closes. */
int cli_run_queue_open(invocation *call, run_queue *self);

/* For a run that has come to its end: deletes the results of the equal runs that it replaces. */
void cli_run_queue_supersede(const invocation *call, const run_queue *self);

#endif

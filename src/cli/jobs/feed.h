/* Giving a run's items to its queue: feed.c explains it. */
#ifndef EDDY_CLI_JOBS_FEED_H
#define EDDY_CLI_JOBS_FEED_H

#include "items.h"
#include "report.h"
#include "run_queue.h"
#include "work.h"

#include <time.h>

typedef struct feeder {
  supervisor *supervisor;
  printer *printer;
  const run_queue *queue;
  batch batch;
  time_t began;
  eddy_time trimmed_at;
  bool store_failed; /* and so the reading failed, through no fault of the input */
  bool bad_input;    /* the reading stopped at a fault, which the user has been told */
} feeder;

/* Adds all of an input that is no stream. */
int cli_feed_whole(feeder *self);

/* A task: adds a stream's items as they come, and then lets the worker drain the queue. */
int cli_feed_stream(void *feeder);

/* Deletes the results that have been printed and need not be kept. */
int cli_feed_trim(feeder *self);

#endif

/* Giving a run's items to its queue. A file is added whole before any job starts. A stream is added
 * beside the work, and may never end, so two things bound what it takes.
 *
 * Reading stays only so far ahead of printing. Each item between the two is in the store, so a
 * reader of the output that stalls or leaves holds up the writer of the input, as in any pipeline.
 *
 * Behind the printer, results are kept for --resume, until --keep or their age has them deleted. */
#include "feed.h"
#include "console.h"
#include "location.h"

/* Most lists are shorter, and so get a total and an ETA at once. */
enum { ITEMS_AHEAD = 10 * 1000, BYTES_AHEAD = 32 << 20 };

/* One slow job holds up the printing of all after it, which should not idle the other slots. */
enum { AHEAD_OF_SLOW_JOB = 10 };

#define ROOM_PERIOD EDDY_MS(20)
#define TRIM_PERIOD EDDY_SECONDS(1)

static void mention_reuse(const feeder *self) {
  const batch *added = &self->batch;
  if (!added->stored) {
    if (!added->call->quiet)
      cli_say("the input holds no items");
  } else if (added->known) {
    cli_say("resuming: %lld of %lld items are done already", (long long)added->known,
            (long long)added->stored);
  } else if (self->queue->resumed) {
    cli_say("there is nothing to resume, so every item runs");
  }
}

int cli_feed_whole(feeder *self) {
  EDDY_TRY(cli_batch_store_all(&self->batch));
  mention_reuse(self);
  return 0;
}

static int trim(feeder *self, int64_t count, eddy_time older_than) {
  int64_t deleted;
  EDDY_TRY(deleted = eddy_jobs_input_trim(self->queue->input, count, older_than));
  self->supervisor->call->totals.trimmed += deleted;
  return 0;
}

int cli_feed_trim(feeder *self) {
  const invocation *call = self->supervisor->call;
  self->trimmed_at = eddy_now();
  if (call->keep_printed)
    EDDY_TRY(trim(self, self->printer->printed - call->keep_printed, 0));
  /* A younger run must keep the old results that it has reused, for the next run to reuse too. */
  bool expires = call->origin == STORE_OF_RUNS || call->origin == STORE_TEMPORARY;
  if (expires && EDDY_SECONDS(time(NULL) - self->began) > RUN_LIFE)
    EDDY_TRY(trim(self, self->printer->printed, RUN_LIFE));
  return 0;
}

static int has_room(const feeder *self) {
  const invocation *call = self->supervisor->call;
  const batch *added = &self->batch;
  int64_t item_size = added->stored_bytes / MAX(added->stored, 1) + 1;
  int64_t ahead = MAX(MIN(ITEMS_AHEAD, BYTES_AHEAD / item_size), 2 * call->jobs);
  int64_t unprinted = added->stored - MAX(self->printer->printed, self->printer->caught_up_with);
  if (unprinted < ahead)
    return true;
  if (unprinted >= AHEAD_OF_SLOW_JOB * ahead || !self->printer->reading)
    return false;
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  return status->waiting - status->delayed < ahead / 2;
}

static int store_batch(feeder *self) {
  for (int room; self->batch.count && (room = has_room(self)) <= 0;)
    EDDY_TRY(room ?: eddy_sleep(ROOM_PERIOD));
  /* Ctrl-C ends the writer too, so what looks like the end of the input may be half a line. */
  if (is_stopping(self->supervisor))
    return -ECANCELED;
  if (!self->batch.count)
    return 0;
  EDDY_TRY(cli_batch_store(&self->batch));
  self->supervisor->call->totals.items = self->batch.stored;
  eddy_event_set(self->printer->fed);
  return eddy_now() - self->trimmed_at < TRIM_PERIOD ? 0 : cli_feed_trim(self);
}

static int store_before_reading(void *data) {
  feeder *self = data;
  int result = store_batch(self);
  self->store_failed = result < 0;
  return result;
}

static int read_stream(feeder *self) {
  item_reader *items = self->supervisor->call->items;
  cli_items_stream(items, store_before_reading, self);
  eddy_bytes item;
  int found, full;
  while ((found = cli_items_next(items, &item)) > 0) {
    EDDY_TRY(full = cli_batch_add(&self->batch, item));
    if (full)
      EDDY_TRY(store_batch(self));
  }
  if (found == 0 || self->store_failed || eddy_cancelled())
    return found;
  cli_say_error(found);
  self->bad_input = true;
  /* The earlier items have turned out to be bad too. */
  if (found == -EDOM) {
    self->batch.count = 0;
    cli_halt(self->supervisor, HALT_SOON);
  }
  return 0;
}

/* The items before a bad line all run, so that what is done does not depend on timing. */
int cli_feed_stream(void *data) {
  feeder *self = data;
  int result = read_stream(self) ?: store_batch(self);
  if (result < 0)
    return result == -ECANCELED ? 0 : result;
  self->supervisor->call->totals.growing = false;
  if (!self->bad_input)
    mention_reuse(self);
  cli_supervisor_drain(self->supervisor);
  cli_halt_if_due(self->supervisor);
  return 0;
}

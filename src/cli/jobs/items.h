/* The input of `run` and `add`, as the items of jobs. */
#ifndef EDDY_CLI_JOBS_ITEMS_H
#define EDDY_CLI_JOBS_ITEMS_H

#include "command.h"

/* --- items.c --- */

typedef struct item_reader item_reader;

/* Opens the input, as `call->items`, which the caller closes even after a failure. It reads and
 * checks all the items, or of a run's pipe, the first. Sets the invocation's `totals`. */
int cli_items_open(invocation *call);
void cli_items_close(item_reader *self);

/* Call once the store is open, before reading on in a stream. `fn` is then called whenever what has
 * come is used up, before more is waited for. */
void cli_items_stream(item_reader *self, eddy_fn *fn, void *data);

/* Returns 1 and the next item, which lasts until the next call, or 0 at the end. */
int cli_items_next(item_reader *self, eddy_bytes *item);

/* --- combinations.c: the items after ::: --- */

typedef struct combinations combinations;

/* Refuses the separators that GNU parallel has beside ::: and we lack. */
int cli_combinations_check(const invocation *call);

/* The caller frees the result with free(), even after a failure. */
int cli_combinations_new(const invocation *call, combinations **made);

/* Returns 1 and the next record, which lasts until the next call, or 0 at the end. */
int cli_combinations_next(combinations *self, record *next);

/* --- batch.c: items on their way to the store --- */

typedef struct batch {
  const invocation *call;
  eddy_jobs_input *input; /* or NULL, to add to the invocation's queue */
  eddy_jobs_spec *specs;
  char *room;
  size_t count, size;
  int64_t stored, stored_bytes;
  int64_t known; /* of those stored, how many the queue had already */
} batch;

/* Copies an item. Returns 1 if the batch must be stored before it takes another. */
int cli_batch_add(batch *self, eddy_bytes item);

/* Stores the items, if there are any, and empties the batch. */
int cli_batch_store(batch *self);

/* Stores all of the invocation's items. */
int cli_batch_store_all(batch *self);

void cli_batch_free(batch *self);

#endif

/* What the files of libeddy-jobs share. All decisions are made in this folder; store/ only stores.
 * Each of these files opens with an explanation:
 *
 *     policy.c    a job's states
 *     worker.c    a worker, and what it asks of the store next
 *     exchange.c  recording results and claiming jobs
 *     attempt.c   one try at one job
 *     lease.c     the lease that keeps a worker's jobs its own
 *     recover.c   how a dead worker's jobs are recovered
 *     input.c     resuming a list of items */
#ifndef EDDY_JOBS_INTERNAL_H
#define EDDY_JOBS_INTERNAL_H

#include "store/store.h"

#include <assert.h>
#include <eddy/lowlevel/jobs_pool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* open.c */

/* Opens a store that no domain or loop closes by itself. */
int eddy__jobs_open(const char *location, const eddy_jobs_store_options *options,
                    eddy_jobs_store **store);

static inline eddy_jobs_store *hold_store(eddy_jobs_store *store) {
  store->holds++;
  return store;
}

void eddy__jobs_release(eddy_jobs_store *const *store);

/* Keeps the store open until the end of the block. */
#define HOLD_STORE(store)                                                                          \
  eddy_jobs_store *const held_store __attribute__((cleanup(eddy__jobs_release), unused)) =         \
      hold_store(store)

/* Starts a task that no scope of the user's waits for or cancels. */
int eddy__jobs_background(const char *name, eddy_fn *fn, void *data);

/* numbers.c */

/* Remembers the highest job number that a reply shows to have been given out. */
void eddy__numbers_note(eddy_jobs_queue *queue, const jobs_reply *reply);

/* True if the job has the number of one that Redis has lost. */
bool eddy__numbers_reused(const eddy_jobs_queue *queue, const job_state *state, micros now);

/* Call it with each reply while waiting for a queue, and with `reset` for the first. Fails with
 * -ESTALE if Redis has lost jobs that it had at the previous reply. */
int eddy__numbers_check_newest(eddy_jobs_queue *queue, const queue_summary *summary, bool reset);

/* input.c. Once another input has taken over the queue, the workers and readers of ours must stop,
 * or they would run and print the other's jobs. Unless this store has an input open on the queue,
 * these two do nothing. */

/* Fails with -ESTALE if a reply shows that the input has been replaced. */
int eddy__input_check(const eddy_jobs_queue *queue, const queue_summary *summary);

/* Asks the store, which also shows if it has lost the input altogether. */
int eddy__input_confirm(eddy_jobs_queue *queue);

/* add.c */

/* Fails with a message unless every spec can be added. */
int eddy__jobs_check_specs(const eddy_jobs_spec *specs, size_t count);

/* Returns a copy of the specs in one block, for free(), or NULL. Each gets `key_room` writable
 * bytes as its key or, if that is 0, its id. */
job_addition *eddy__jobs_additions(const eddy_jobs_spec *specs, size_t count, size_t key_room);

/* Returns how many of the first additions make one request. */
size_t eddy__jobs_batch(const job_addition *jobs, size_t count);

/* choice.c: a filter in the store's terms, which owns its memory. */

typedef struct {
  unsigned stages;
  int64_t number;
  bool has_id;
  char id[EDDY_JOBS_NAME_MAX + 2]; /* an overlong id stays too long to match */
  micros older_than;
  micros added_at;       /* of the job with that number, once it has been seen */
  eddy_bytes key_prefix; /* borrowed; needs a `detail` with the body */
  bool shelved;          /* chooses among the shelved jobs instead of the others */
  bool follow;
  job_detail detail;
  int64_t limit;
  int64_t from, until;
  bool exhausted;
} job_choice;

/* `filter` may be NULL. If it names no states, the choice has `stages`. */
job_choice eddy__jobs_choose(const eddy_jobs_filter *filter, unsigned stages);

/* Replies with the next chosen jobs, which may be none even though the choice is not exhausted.
 * Fails with -ESTALE if its number has come to name another job. */
int eddy__jobs_next(eddy_jobs_queue *queue, job_choice *choice, jobs_reply *reply);

/* Returns the room that eddy__jobs_view() needs for a job's bytes. */
size_t eddy__jobs_view_size(const job_record *record);

/* Fills in the public form of a job. Returns the end of what it copied into `room`. */
char *eddy__jobs_view(const job_record *record, eddy_jobs_job *job, char *room);

/* change.c */

/* Applies changes from outside any worker, in as many requests as that takes. */
int eddy__jobs_apply(eddy_jobs_queue *queue, job_change *changes, size_t count);

/* Deletes the chosen jobs, whatever their stage. */
int64_t eddy__jobs_delete(eddy_jobs_queue *queue, job_choice choice);

/* Lets the store give back the space of deleted jobs. That may mean moving the other jobs, so with
 * `if_cheap` it keeps the space for later ones unless few are left. */
int eddy__jobs_shrink(eddy_jobs_store *store, bool if_cheap);

/* The first tells whether a queue has more ended jobs than its `keep` or `keep_failed` allows. The
 * second deletes the earliest of them. */
bool eddy__jobs_is_over_bounds(const queue_summary *summary);
int eddy__jobs_prune(eddy_jobs_queue *queue, const queue_summary *summary);

/* policy.c: what becomes of a job. */

static inline bool has_retry_left(const job_state *state, const eddy_jobs_policy *policy) {
  return (int64_t)state->attempts < policy->retries;
}

job_change eddy__jobs_on_success(const job_state *state, micros duration, const job_result *result);
job_change eddy__jobs_on_failure(const job_state *state, micros duration, const job_result *result,
                                 const eddy_jobs_policy *policy);
job_change eddy__jobs_on_hand_back(const job_state *state);
/* `held` is how many jobs the dead worker had. */
job_change eddy__jobs_on_death(const job_state *state, size_t held);
job_change eddy__jobs_on_retry(const job_state *state);
job_change eddy__jobs_on_cancel(const job_state *state);
job_change eddy__jobs_on_clean(const job_state *state);

/* Makes a new job done as `original` was, at the same moment. */
job_change eddy__jobs_on_copy(const job_state *state, const job_record *original, micros now);

#endif

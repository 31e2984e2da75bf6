/* Leases. A worker or an open input is a holder: it belongs to its queue for as long as it renews
 * one lease, which covers every job that it has claimed. The stored formats call holders `members`.
 *
 * lease.c explains a lease's states, and recover.c what happens when its holder dies. */
#ifndef EDDY_JOBS_LEASE_H
#define EDDY_JOBS_LEASE_H

#include "internal.h"

#include <pthread.h>
#include <stdatomic.h>

#define DEFAULT_LEASE EDDY_SECONDS(15)

/* holder.c: what a holder stores about itself, as JSON. */

typedef struct holder_info {
  bool input;         /* it is an open input, and runs no jobs */
  char machine[80];   /* equal for processes that share process ids; empty if unknown */
  int64_t birth;      /* its start time, which tells it from a later process with its id */
  int64_t recipe;     /* of an input: the start of its digest; 0 if unknown */
  int64_t fresh_from; /* of a fresh input: its recipe's jobs before this position are void */
  micros lease;       /* its length; 0 if unknown */
  eddy_jobs_worker_info info;
} holder_info;

/* Describes this process. */
holder_info eddy__holder_self(eddy_jobs_store *store);

/* Returns JSON for the caller to free, or NULL. */
char *eddy__holder_encode(const holder_info *about);

/* What the holder's JSON lacks is zero. */
holder_info eddy__holder_decode(const lease_holder *holder);

/* True if the holder's process was on the machine of `self`, and has ended. */
bool eddy__holder_died(const holder_info *about, const holder_info *self);

/* True unless the holder is evicted, its lease had expired by `now`, or its process has died. A
 * `now` of 0 ignores the lease. */
bool eddy__holder_is_alive(const lease_holder *holder, const holder_info *about,
                           const holder_info *self, micros now);

/* When the store's clock is set back, a dead holder's lease seems to last that much longer. True if
 * this lease ends further ahead than its length allows, and we have `watched` for a whole length
 * without seeing a renewal correct that. */
bool eddy__holder_expired_by_our_clock(const lease_holder *holder, const holder_info *about,
                                       micros now, eddy_time watched);

/* recover.c */

typedef struct {
  const holder_info *self;
  micros expiry_cutoff; /* on the store's clock: leases that had expired by then count; or 0 */
  eddy_time watched;    /* for how long we have been in touch with the store, its clock steady */
  bool thorough;        /* also checks the processes of holders that have no job */
} reap_options;

/* Requeues the jobs of every holder that is dead, and then deletes the ended jobs beyond the
 * queue's `keep` and `keep_failed`. Returns how many holders are alive. */
int64_t eddy__jobs_reap(eddy_jobs_queue *queue, reap_options how);

/* The same, for a worker that is starting or ending. It checks every holder's process, but takes no
 * expired lease for a death, since it cannot know whether the store has just been away. */
int eddy__jobs_reap_thoroughly(eddy_jobs_queue *queue);

/* Evicts one holder, unless it has renewed since `holder` was read, and requeues its jobs. */
int eddy__jobs_recover(eddy_jobs_queue *queue, const lease_holder *holder, bool delete_record);

/* lease.c */

/* Shared between the holder's thread and the heartbeat thread. Each group of fields has one writer,
 * except where it says otherwise. */
typedef struct {
  /* Fixed once it has begun. */
  eddy_jobs_queue *queue;
  char *location; /* a copy, since the store's may change as it learns of other nodes */
  int64_t id;
  eddy_time length;
  holder_info about;
  pthread_t thread;
  int wake_fd;
  /* Written by the heartbeat thread. */
  _Atomic eddy_time renewed_at;       /* when the last renewal that succeeded was sent */
  _Atomic eddy_time unanswered_since; /* first try of the pending renewal, or EDDY_FOREVER */
  /* Goes up when others have taken jobs from the holder, or the store may have lost writes. */
  _Atomic int64_t reconcile_count;
  _Atomic int64_t slowdown; /* multiplies the time between looks for dead holders */
  _Atomic bool evicted;     /* the holder sets it too, when the store refuses a request */
  _Atomic int failure;      /* why the thread could not run, if it ended before its first renewal */
  bool renewed;             /* at least once; only the thread reads this */
  _Atomic(eddy_error *) trouble; /* the holder takes it, and reports it */
  /* Written by the holder. */
  _Atomic int64_t finished; /* jobs, for the status */
  _Atomic bool busy;        /* it holds jobs */
  _Atomic bool stopping;
  _Atomic bool queue_active; /* the queue has running jobs, or ended ones to prune */
  /* The thread sets each before a long sleep. When `busy`, or `queue_active`, becomes true, the
   * holder clears the flag and wakes the thread. */
  _Atomic bool renewer_asleep, reaper_asleep;
  /* Only the holder uses this. */
  bool abandoned; /* its record stays in the store, as evicted, once it has ended */
} jobs_lease;

/* True for four fifths of the lease. The last fifth is the time to stop our attempts in, before
 * other workers may take the jobs. */
static inline bool lease_is_valid(const jobs_lease *lease, eddy_time now) {
  return !lease->evicted && now - lease->renewed_at < lease->length - lease->length / 5;
}

/* Joins the queue, and starts the thread. `about` is eddy__holder_self(), to which a worker or an
 * input has added its own fields. */
int eddy__lease_begin(eddy_jobs_queue *queue, eddy_time length, holder_info about,
                      jobs_lease **lease);

/* Tells the heartbeat thread whether the holder has jobs, and whether the queue has any to recover
 * or prune. Without either, the thread mostly sleeps. */
void eddy__lease_set_activity(jobs_lease *lease, bool busy, bool queue_active);

/* Stops renewing, even in a cancelled scope, then tries to leave the queue, and frees the lease.
 * Jobs that it still holds come back as if it had died. NULL is allowed. */
void eddy__lease_end(jobs_lease *lease);

/* Frees a lease without a task. It blocks the thread for a moment, and the lease runs out later. */
void eddy__lease_drop(jobs_lease *lease);

#endif

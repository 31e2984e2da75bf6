/* A worker has two halves. worker.c and exchange.c talk to the store, from one task. attempt.c runs
 * handlers, from the loop, so that they go on while the store is slow or away. Those files explain
 * the states. */
#ifndef EDDY_JOBS_WORKER_H
#define EDDY_JOBS_WORKER_H

#include "lease.h"

#include <eddy/lowlevel/runnable.h>

struct eddy_jobs_attempt {
  eddy_link link;         /* in the worker's `queued`, `running` or `ended` */
  eddy_link pending_link; /* in its `pending_stops` until `on_stop` is called, or in `deferred` */
  eddy_jobs_worker *worker;
  job_state state; /* as the claim left it */
  eddy_jobs_job job;
  eddy_jobs_policy policy;
  eddy_time since; /* when it was claimed, and then when it started */
  eddy_id timer;
  eddy_scope *scope; /* of a task handler */
  void (*on_stop)(eddy_jobs_attempt *attempt, void *data);
  void *stop_data;
  eddy_jobs_stop stop;
  bool ended; /* its handler has finished */
  bool defers_failure;
  bool revoked;    /* the job is no longer ours, so its outcome is not sent */
  int write_error; /* output was lost */
  byte_buffer output, log;
  char *message;
  job_result result;
  job_change change; /* once it has ended */
  char room[];       /* for the item and id */
};

typedef struct {
  eddy_link attempts;
  size_t count;
} attempt_list;

struct eddy_jobs_worker {
  eddy_jobs_queue *queue;
  eddy_jobs_worker_options options;
  eddy_runnable dispatcher; /* starts handlers; its cancellation stops the worker */
  eddy_scope *scope;        /* of task handlers */
  eddy_event *wake;         /* there may be something to tell or ask the store */
  jobs_lease *lease;
  bool lapsed; /* the lease was not valid at the last check */
  bool used;
  eddy_id ticker;
  bool ticks_slowly; /* while it holds no job */

  attempt_list queued, running, ended;
  eddy_link pending_stops;
  eddy_error *trouble;        /* for the next tick to report */
  eddy_jobs_attempt *alone;   /* a suspect that needs the worker to itself */
  int64_t suspects, cohort;   /* how many are queued or running, and their least cohort */
  eddy_time typical_duration; /* 0 if unknown */

  /* machine_trouble.c */
  attempt_list deferred; /* failed attempts that are still in `running`, but take no slot */
  size_t withheld_slots; /* slots that stay empty during a shortage */
  eddy_id regain_timer;
  eddy_time shortage_ends;

  /* What the store said last. */
  eddy_event *nothing_to_claim; /* set while it has no more jobs for us */
  int64_t stamp;                /* see queue_summary */
  eddy_time claim_at;           /* when it may have more without a new stamp, as a delay ends */
  bool drained;                 /* no job of the queue is waiting or running */
  bool limited;                 /* the queue is paused, or has a rate or concurrency limit */
  bool queue_active;            /* see jobs_lease */

  /* Reasons to compare our attempts with the jobs that the store says we hold. The counts are the
   * store's and the lease's, as of the last comparison. */
  uint64_t disconnects;
  int64_t reconcile_count;
  bool must_reconcile;

  bool stopping;
  eddy_time stopped_at, grace_end;
  eddy_scope *step; /* of the step under way, so that the tick can cancel it */
  eddy_time step_began, ticked_at;
  eddy_time failing_since; /* or 0 */
  int failed_heartbeats;   /* in a row */
  eddy_error *failure;
  bool gave_up; /* on the store; outcomes are dropped from now on */
};

static inline size_t held_count(const eddy_jobs_worker *worker) {
  return worker->queued.count + worker->running.count + worker->ended.count;
}

/* How many attempts may be in the list `running` at present. */
static inline size_t slot_count(const eddy_jobs_worker *worker) {
  return worker->options.concurrency - worker->withheld_slots + worker->deferred.count;
}

static inline bool has_valid_lease(const eddy_jobs_worker *worker, eddy_time now) {
  return worker->lease && lease_is_valid(worker->lease, now);
}

#define ATTEMPT_OF(pointer) EDDY_CONTAINER(pointer, eddy_jobs_attempt, link)

/* Queues a claimed job. Fails with -ENOMEM. */
int eddy__attempt_queue(eddy_jobs_worker *worker, const job_record *record, eddy_time now);

/* Asks a running attempt to stop. Calls no user code. */
void eddy__attempt_stop(eddy_jobs_attempt *attempt, eddy_jobs_stop reason);

/* Moves a running attempt, whose `change` is set, to `ended`. */
void eddy__attempt_end(eddy_jobs_attempt *attempt);

/* Ends a queued attempt, so that its job goes back to the queue. */
void eddy__attempt_hand_back(eddy_jobs_attempt *attempt);

/* Hands back the last queued attempts until `kept` are left. */
void eddy__attempts_hand_back(eddy_jobs_worker *worker, size_t kept);

/* Hands back the queued attempts, and stops the running ones. */
void eddy__attempts_stop(eddy_jobs_worker *worker, eddy_jobs_stop reason);

/* Frees the first `count` ended attempts. */
void eddy__attempts_forget(eddy_jobs_worker *worker, size_t count);

/* Has the dispatcher start what it can, from the loop. */
void eddy__attempts_dispatch_soon(eddy_jobs_worker *worker);

/* The dispatcher's run function. */
int eddy__attempts_dispatch(eddy_runnable *dispatcher);

/* machine_trouble.c */

/* Reports a shortage once, and runs fewer attempts for a while. Takes over `cause`. */
void eddy__worker_throttle(eddy_jobs_worker *worker, eddy_error *cause);

/* Moves a failed attempt to `ended` a moment later, or returns false if it cannot. */
bool eddy__attempt_defer(eddy_jobs_attempt *attempt, eddy_time duration);

/* Ends the worker with a failure, unless it has one. Every job is handed back. */
void eddy__worker_fail(eddy_jobs_worker *worker, int result);

/* exchange.c */

/* Returns how many more jobs the worker would take, once `recording` ended ones are recorded. */
size_t eddy__worker_wanted(const eddy_jobs_worker *worker, size_t recording);

/* Records ended attempts and claims new jobs, in one request. Fails with -ESTALE if the worker has
 * been evicted. */
int eddy__worker_exchange(eddy_jobs_worker *worker);

/* Stops the attempts whose jobs are no longer ours, and hands back the jobs that the store has
 * given us in a reply that never arrived. */
int eddy__worker_reconcile(eddy_jobs_worker *worker);

#endif

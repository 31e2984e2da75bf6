/* A worker has two halves. worker.c talks to the store, from one task. attempt.c runs handlers,
 * from the loop, so that they go on while the store is slow or away. An attempt moves through the
 * lists `queued`, `running` and `ended`, and is freed once the store has heard of its end. */
#ifndef EDDY_JOBS_WORKER_H
#define EDDY_JOBS_WORKER_H

#include "lease.h"

#include <eddy/lowlevel/runnable.h>

struct eddy_jobs_attempt {
  eddy_link link;
  eddy_link notice; /* in the worker's `notices` while `on_stop` is due, or among its `deferred` */
  eddy_jobs_worker *worker;
  job_state state;
  eddy_jobs_job job;
  eddy_jobs_policy policy;
  eddy_time since; /* when it was claimed, and then when it started */
  eddy_id timer;
  eddy_scope *scope; /* of a task handler */
  void (*on_stop)(eddy_jobs_attempt *attempt, void *data);
  void *stop_data;
  eddy_jobs_stop stop;
  bool ended;
  bool defers_failure;
  bool disowned;   /* the store must not hear of it again */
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
  bool lapsed; /* the lease was not safe at the last tick */
  bool used;
  eddy_id ticker;
  bool ticks_slowly; /* while it holds no job */

  attempt_list queued, running, ended;
  eddy_link notices;
  eddy_error *trouble;        /* for the next tick to report */
  eddy_jobs_attempt *alone;   /* a suspect that needs the worker to itself */
  int64_t suspects, cohort;   /* among the queued and running, and the least of their cohorts */
  eddy_time typical_duration; /* 0 if unknown */

  /* setback.c */
  attempt_list deferred; /* failures that still count as running, but take up no place */
  size_t withheld;       /* places that stay empty during a shortage */
  eddy_id regain_timer;
  eddy_time shortage_ends;

  /* What the store said last. */
  eddy_event *dry; /* set while it has no more jobs for us */
  int64_t stamp;
  eddy_time claim_at; /* when it may have more anyway */
  bool drained, limited, queue_active;

  /* When one of these moves on, the store's idea of what we hold may differ from ours. */
  uint64_t breaks;
  int64_t doubts;
  bool in_doubt;

  bool stopping;
  eddy_time stopped_at, grace_end;
  eddy_scope *step; /* of the present talk with the store */
  eddy_time step_began, ticked_at;
  eddy_time failing_since; /* or 0 */
  int failed_keepers;      /* in a row */
  eddy_error *failure;
  bool gave_up; /* on the store */
};

static inline size_t held_count(const eddy_jobs_worker *worker) {
  return worker->queued.count + worker->running.count + worker->ended.count;
}

/* How many attempts may be in the list `running` at present. */
static inline size_t place_count(const eddy_jobs_worker *worker) {
  return worker->options.concurrency - worker->withheld + worker->deferred.count;
}

static inline bool lease_is_safe(const eddy_jobs_worker *worker, eddy_time now) {
  return worker->lease && lease_holds(worker->lease, now);
}

#define ATTEMPT_OF(pointer) EDDY_CONTAINER(pointer, eddy_jobs_attempt, link)

/* Queues a claimed job. Fails with -ENOMEM. */
int eddy__attempt_queue(eddy_jobs_worker *worker, const job_record *record, eddy_time now);

/* Asks a running attempt to stop. Calls no user code. */
void eddy__attempt_stop(eddy_jobs_attempt *attempt, eddy_jobs_stop reason);

/* Ends a running attempt with its `change`. */
void eddy__attempt_retire(eddy_jobs_attempt *attempt);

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

/* setback.c: trouble that is the machine's. */

/* Reports a shortage once, and runs fewer attempts for a while. Takes over `cause`. */
void eddy__setback_shortage(eddy_jobs_worker *worker, eddy_error *cause);

/* Retires a failed attempt a moment later, or returns false if it cannot. */
bool eddy__setback_defer(eddy_jobs_attempt *attempt, eddy_time duration);

/* Ends the worker with a failure, unless it has one. Every job is handed back. */
void eddy__worker_fail(eddy_jobs_worker *worker, int result);

/* exchange.c: the worker's talks with the store. Each may fail with -ESTALE. */

/* Returns how many more jobs the worker would take, once `settling` ended ones are recorded. */
size_t eddy__worker_wanted(const eddy_jobs_worker *worker, size_t settling);

/* Records ended attempts and claims new jobs, in one request. */
int eddy__worker_exchange(eddy_jobs_worker *worker);

/* Stops attempts whose jobs the store has taken away, and hands back jobs that it gave us
 * unbeknown. */
int eddy__worker_reconcile(eddy_jobs_worker *worker);

#endif

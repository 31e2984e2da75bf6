/* Leases. A worker or an input is a member of its queue for as long as it renews one lease, which
 * covers every job that it holds. */
#ifndef EDDY_JOBS_LEASE_H
#define EDDY_JOBS_LEASE_H

#include "internal.h"

#include <pthread.h>
#include <stdatomic.h>

#define DEFAULT_LEASE EDDY_SECONDS(15)

/* member.c: what a member says about itself. */

typedef struct {
  bool input;         /* it holds the queue's input, and runs no jobs */
  char machine[80];   /* equal where process ids mean the same; empty if unknown */
  int64_t birth;      /* tells the process from a later one with its id */
  int64_t recipe;     /* of an input: the start of its digest; 0 if unknown */
  int64_t fresh_from; /* of a fresh input: its recipe's jobs before this position are void */
  micros lease;       /* its length; 0 if unknown */
  eddy_jobs_worker_info info;
} member_about;

/* Describes this process. */
member_about eddy__member_self(void);

/* Returns JSON for the caller to free, or NULL. */
char *eddy__member_encode(const member_about *about);

/* What the member's JSON lacks is zero. */
member_about eddy__member_decode(const jobs_member *member);

/* True if the member's process was on the machine of `self`, and has ended. */
bool eddy__member_died(const member_about *about, const member_about *self);

/* True unless the member is evicted, has let its lease end, or has died. */
bool eddy__member_present(const jobs_member *member, const member_about *about,
                          const member_about *self, micros now);

/* True if the lease was last renewed before the store's clock was set back, and we have since
 * `watched` for as long as it lasts. By the clock it would end that much too late. */
bool eddy__member_left_behind(const jobs_member *member, const member_about *about, micros now,
                              eddy_time watched);

/* recover.c */

typedef struct {
  const member_about *self;
  micros moment;     /* on the store's clock; a lease that had ended by then is over. May be 0. */
  eddy_time watched; /* for how long the store has been there, and its clock steady */
  bool thorough;     /* also looks for the processes of members that hold no job */
} tending;

/* Returns the jobs of members that have died, been evicted or lost their lease. Then keeps the
 * queue within its bounds. Returns how many members are left. */
int64_t eddy__jobs_tend(eddy_jobs_queue *queue, tending how);

/* The same for a worker that comes or goes: thorough, but with no right to judge leases. */
int eddy__jobs_tend_thoroughly(eddy_jobs_queue *queue);

/* Evicts a member unless it has renewed since, returns its jobs, and if `forget` unlists it. */
int eddy__jobs_recover(eddy_jobs_queue *queue, const jobs_member *member, bool forget);

/* lease.c */

/* A thread of its own renews it, so that a handler may block the loop. */
typedef struct {
  /* Fixed once it has begun. */
  eddy_jobs_queue *queue;
  char *location; /* a copy, since the store's may change as it learns of other nodes */
  int64_t id;
  eddy_time length;
  member_about about;
  pthread_t thread;
  int wake_fd;
  /* From the thread. */
  _Atomic eddy_time renewed_at;       /* when the last renewal that succeeded was sent */
  _Atomic eddy_time unanswered_since; /* the first try at the present renewal, or EDDY_FOREVER */
  _Atomic int64_t
      doubts; /* goes up when jobs were taken from it, or the store may have lost some */
  _Atomic int64_t spacing; /* how many times less often to look at the store, as others look too */
  _Atomic bool evicted;
  _Atomic int failure; /* why the keeper could not run, if it ended before its first renewal */
  bool renewed;        /* ever; only the keeper uses this */
  _Atomic(eddy_error *) trouble; /* the reader takes it */
  /* From the holder. */
  _Atomic int64_t finished;
  _Atomic bool busy, stopping;
  _Atomic bool queue_active; /* it has running jobs, or too many ended ones */
  /* The thread sets these while it sleeps on unless `busy`, or `queue_active`, wakes it. */
  _Atomic bool renewals_rest, tending_rests;
  bool abandoned; /* its end leaves it listed, as evicted */
} jobs_lease;

/* True until a margin before others may take the jobs. */
static inline bool lease_holds(const jobs_lease *lease, eddy_time now) {
  return !lease->evicted && now - lease->renewed_at < lease->length - lease->length / 5;
}

/* Joins the queue. `about` is eddy__member_self(), with what tells a worker or an input. */
int eddy__lease_begin(eddy_jobs_queue *queue, eddy_time length, member_about about,
                      jobs_lease **lease);

/* Says whether the holder has jobs, and whether the queue needs looking after. Without either, the
 * thread does little. */
void eddy__lease_set_pace(jobs_lease *lease, bool busy, bool queue_active);

/* Stops renewing, even in a cancelled scope, then tries to leave the queue, and frees the lease.
 * Jobs that it still holds come back as if it had died. NULL is allowed. */
void eddy__lease_end(jobs_lease *lease);

/* Frees a lease without a task. It blocks the thread for a moment, and the lease runs out later. */
void eddy__lease_drop(jobs_lease *lease);

#endif

/* The keyed queue's parts. The states of a queue, an entry, an attempt and a waiter are each
 * explained at the top of the file of that name.
 *
 * Processors, hooks and drops are user code, and may call back into the queue. So each is called
 * only while the state is consistent, entries are reference-counted, and a queue that still has
 * entries to end is freed only by its own runnable. */
#ifndef EDDY_QUEUE_INTERNAL_H
#define EDDY_QUEUE_INTERNAL_H

#include "sys/macros.h"
#include "table.h"

#include <eddy/loop.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>

typedef struct queue_attempt queue_attempt;
typedef struct queue_waiter queue_waiter;

typedef enum {
  ENTRY_QUEUED,
  ENTRY_BACKING_OFF,
  ENTRY_RUNNING,
  ENTRY_DONE,
  ENTRY_FAILED
} entry_state;

/* There may be millions, so whatever only a running entry needs is in its attempt. */
typedef struct queue_entry {
  union {
    eddy_link link;         /* queued at the default priority, or remembered */
    size_t heap_index;      /* queued at another priority */
    queue_attempt *attempt; /* running, or backing off */
  };
  eddy_value value;   /* the item; once finished, the result or the error */
  eddy_link *waiters; /* the first of a circular list that has no head, or NULL */
  int priority;
  uint16_t attempts;
  uint8_t state;
  uint8_t references : 3; /* one each: while listed, while unfinished, for an add */
  bool listed : 1;        /* in the table */
  bool awaited : 1;
  eddy__stored_key key;
} queue_entry;

enum { MAX_RETRIES = UINT16_MAX - 1 };

/* The entries that wait to start. The default priority costs a list; only others pay for a heap. */
typedef struct queue_backlog {
  eddy_link plain;
  struct ranked_entry *heap;
  size_t heap_count, heap_capacity;
  uint64_t arrivals;
} queue_backlog;

/* A limit, and the queues that share it. */
typedef struct queue_slots {
  size_t limit, taken;
  eddy_link ready;    /* queues with an entry to start, oldest queue first */
  eddy_link resuming; /* attempts whose wait is over, and that need a slot again */
  size_t references;
  uint64_t queues_made;
} queue_slots;

struct eddy_queue {
  eddy_resource resource; /* first, for EDDY_AUTO */
  /* Starts entries. Its context is the queue's scope, and it is referenced while the queue is busy.
   * It is closed once the queue has ended and is idle. */
  eddy_runnable runnable;
  eddy_loop *loop;
  eddy_queue_options options;

  queue_slots *slots;
  eddy_link ready;
  uint64_t rank;

  eddy__table table;
  queue_backlog backlog;
  eddy_link attempts;
  eddy_link results; /* least recently used first */
  size_t waiting, running, remembered;
  eddy_link producers; /* that wait for room */
  eddy_link idle_waiters;

  eddy_time *rate_window; /* when each of the latest starts ceases to count; circular */
  size_t rate_next;

  int stop_code; /* what adds fail with, or 0 */
  bool awake;    /* the runnable is running, or about to */
  bool throttled;
  bool ended; /* every entry has been cancelled */
  bool closed;
};

typedef enum {
  ATTEMPT_ACTIVE,
  ATTEMPT_UNWINDING, /* it has failed, and its work has yet to end */
  ATTEMPT_OVER,      /* it no longer runs for its entry */
} attempt_phase;

/* One run of the processor. */
struct queue_attempt {
  eddy_queue_entry view;
  eddy_context context;   /* of all that the processor starts */
  eddy_runnable runnable; /* the timeout, the end of unwinding, and then the delay before a retry */
  eddy_link link;
  queue_entry *entry;
  eddy_error *error;
  attempt_phase phase;
  bool cancelled;

  bool has_slot;
  size_t waits;       /* its pending waits on queues under the same limit */
  queue_waiter *held; /* the last of those, which has its answer but needs a slot */
  eddy_link resuming;
  queue_attempt *next_visited; /* for the search for a cycle of waits; otherwise NULL */
};

static inline bool eddy__entry_finished(const queue_entry *entry) {
  return entry->state >= ENTRY_DONE;
}

/* Fills `view` in place: returned by value, it is copied with loads that stall. */
static inline void eddy__entry_view(eddy_queue *queue, const queue_entry *entry,
                                    eddy_queue_entry *view) {
  view->queue = queue;
  view->key = eddy__key_of(&entry->key);
  view->item.number = entry->value.number;
  view->item.drop = NULL;
  view->attempts = entry->attempts;
  view->id = 0;
}

static inline bool eddy__queue_has_room(const eddy_queue *queue) {
  return !queue->options.capacity || queue->waiting < queue->options.capacity;
}

static inline bool eddy__queue_is_idle(const eddy_queue *queue) {
  return !queue->waiting && !queue->running && eddy_list_empty(&queue->producers);
}

/* queue.c */

/* Has the queue's runnable run soon. */
void eddy__queue_wake(eddy_queue *queue);
/* Returns the error that a stopped or ended queue gives. */
eddy_error *eddy__queue_stop_error(const eddy_queue *queue);

/* entry.c */

queue_entry *eddy__entry_find(const eddy_queue *queue, eddy_key key);
/* Finds or adds the entry of `key`, for the caller to release. A new one takes the item's value.
 * Fails with a bare -EAGAIN if there is no room, or if other producers wait and this is not the
 * `first` of them. */
int eddy__entry_obtain(eddy_queue *queue, eddy_key key, eddy_queue_item *item, bool first,
                       queue_entry **entry);
void eddy__entry_release(queue_entry *entry);
/* Takes the entry out of the table, if it is there. That frees a finished one. */
void eddy__entry_forget(eddy_queue *queue, queue_entry *entry);
/* Counts as a use of a remembered entry. */
void eddy__entry_touch(eddy_queue *queue, queue_entry *entry);
/* Ends an entry that is not in the backlog and has no attempt. Takes over `error` and `result`. */
void eddy__entry_settle(eddy_queue *queue, queue_entry *entry, eddy_error *error,
                        eddy_value result);
/* Ends a waiting entry. Takes over `error`. */
void eddy__entry_discard(eddy_queue *queue, queue_entry *entry, eddy_error *error);

/* backlog.c */

int eddy__backlog_push(queue_backlog *backlog, queue_entry *entry);
void eddy__backlog_remove(queue_backlog *backlog, queue_entry *entry);
/* Moves an entry behind the others of its new priority. On failure, nothing has changed. */
int eddy__backlog_move(queue_backlog *backlog, queue_entry *entry, int priority);
queue_entry *eddy__backlog_first(const queue_backlog *backlog);

/* attempt.c */

/* Takes `entry` out of the backlog and runs it, in a slot that must be free. */
void eddy__attempt_start(eddy_queue *queue, queue_entry *entry);
/* Cancels a running attempt, and with it its entry. Runs no user code. */
void eddy__attempt_cancel(queue_attempt *attempt);
/* Frees the attempt of an entry that is backing off. */
void eddy__attempt_free(queue_attempt *attempt);
/* Returns the running attempt under `slots` that the caller works for, or NULL. */
queue_attempt *eddy__attempt_current(const queue_slots *slots);

/* slots.c: none of these runs user code. */

int eddy__slots_join(eddy_queue *queue);
void eddy__slots_leave(eddy_queue *queue);
/* Notes whether the queue has an entry to start, and hands out free slots. */
void eddy__slots_update(eddy_queue *queue);
/* Returns the queue that may start an entry now, or NULL. */
eddy_queue *eddy__slots_next(const queue_slots *slots);
void eddy__slots_acquire(queue_attempt *attempt);
void eddy__slots_release(queue_attempt *attempt);
/* Delivers `waiter`, which has its answer, once the attempt has a slot again. */
void eddy__slots_reacquire(queue_attempt *attempt, queue_waiter *waiter);
/* Delivers the held answer, if there is one, without waiting for a slot. */
void eddy__slots_deliver_held(queue_attempt *attempt);

/* waiter.c */

void eddy__waiter_deliver(queue_waiter *waiter);
/* Answers all who wait for an entry that has just finished. */
void eddy__waiters_answer(queue_entry *entry);
/* Answers all who wait for room, or for idleness. Borrows `error`, which may be NULL. */
void eddy__waiters_answer_list(eddy_link *list, eddy_error *error);
/* Lets in the first waiting producer, if it can go on. Returns whether it could. */
bool eddy__waiters_admit(eddy_queue *queue);

/* result.c */

/* Makes `value` reference-counted, so that eddy__result_retain() can give it more owners, each of
 * whom drops it. Leaves it as it was on failure. */
int eddy__result_make_counted(eddy_value *value);
eddy_value eddy__result_retain(eddy_value value);

#endif

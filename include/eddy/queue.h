/* The keyed queue: a limited number of entries run at once, and each key runs only once.
 *
 *     EDDY_TRY(eddy_queue_new(&(eddy_queue_options){.task = compile, .limit = 8}, &queue));
 *     EDDY_TRY(eddy_queue_add(queue, eddy_key_text("main.c"), NULL, &object));
 *
 * Adding a key that is waiting or running joins its entry, and a finished key gives its remembered
 * result or failure. An entry that ends with -ECANCELED or -ETIMEDOUT is not remembered.
 *
 * Entries run in the scope where the queue was made, whoever added them, so cancelling a waiter
 * detaches only that waiter. That scope waits for a busy queue, and its cancellation ends the queue
 * for good. An entry gives up its slot while it waits for another under the same limit.
 *
 * A function here that returns a code fails with -EPERM on another thread than the queue's. */
#ifndef EDDY_QUEUE_H
#define EDDY_QUEUE_H

#include <eddy/error.h>
#include <string.h>

EDDY_BEGIN_DECLS

typedef struct eddy_queue eddy_queue;

/* Any bytes, up to EDDY_KEY_MAX of them. The queue copies them, and ends its copy with a zero. */
typedef struct eddy_key {
  const char *data;
  size_t size;
} eddy_key;

#define EDDY_KEY_MAX INT32_MAX

/* Returns a key that borrows `text`. */
static inline eddy_key eddy_key_text(const char *text) {
  eddy_key key = {text, strlen(text)};
  return key;
}

/* What may come with a key. */
typedef struct eddy_queue_item {
  eddy_value value; /* for the processor; dropped when the entry ends, or unused if the key joins */
  int priority;     /* higher starts first; joining can raise an entry's, and never lowers it */
} eddy_queue_item;

/* An entry as processors and hooks see it. What it points to is borrowed until the processor has
 * given its outcome, or the hook has returned. */
typedef struct eddy_queue_entry {
  eddy_queue *queue;
  eddy_key key;
  eddy_value item;
  unsigned attempts; /* how often it has started, this time included */
  eddy_id id;        /* for a processor: names this attempt to eddy_queue_finish() */
} eddy_queue_entry;

/* A processor that runs as a task. It stores its result, which starts out empty, or fails. */
typedef int eddy_queue_task(const eddy_queue_entry *entry, eddy_value *result, void *data);

/* A processor in callback style. It returns a failure, or else gives the outcome, at once or later,
 * to eddy_queue_done() or eddy_queue_finish(). A failure in anything that it starts is the entry's
 * too, and cancels the rest. After a failure or a cancellation, no outcome is needed. */
typedef int eddy_queue_processor(eddy_queue_entry *entry, void *data);

/* Hooks run in the queue's scope and borrow their arguments. They may use the queue, but must not
 * suspend. `error` is NULL on success. */
typedef void eddy_queue_hook(const eddy_queue_entry *entry, void *data);
typedef void eddy_queue_outcome_hook(const eddy_queue_entry *entry, eddy_error *error,
                                     eddy_value result, void *data);

typedef struct eddy_queue_options {
  eddy_queue_task *task; /* exactly one of these two */
  eddy_queue_processor *callback;
  void *data;           /* for the processor and the hooks */
  eddy_drop *drop_data; /* called on `data` once the queue is closed and its entries have ended */

  size_t limit; /* most entries running at once; default: 1 */
  /* Shares that queue's limit, and starts an entry only when no older queue under it can. */
  eddy_queue *parent;
  size_t capacity;    /* most entries waiting to start before producers wait; default: no bound */
  size_t max_results; /* most outcomes remembered, by latest use; default: no bound */
  bool forget;        /* remembers none */

  size_t rate;           /* most starts in any `period`; default: no bound */
  eddy_time period;      /* default: a second */
  eddy_time timeout;     /* cancels an attempt after this long; it then fails with -ETIMEDOUT */
  unsigned retries;      /* after a failure other than -ECANCELED; at most 65,534 */
  eddy_time backoff;     /* before the first retry, and doubled for each later one */
  eddy_time max_backoff; /* where the doubling stops; default: nowhere */

  eddy_queue_hook *on_added;            /* for each new entry; not for a key that joins one */
  eddy_queue_hook *on_started;          /* before each attempt */
  eddy_queue_outcome_hook *on_finished; /* once for each entry, however it ends */
} eddy_queue_options;

/* Makes a queue in the current scope, for the caller to close. It is a resource of the enclosing
 * domain. Fails with -ENOMEM, -ECANCELED, or -EINVAL for options that contradict each other. */
int eddy_queue_new(const eddy_queue_options *options, eddy_queue **queue);
#define eddy_queue_new(...) EDDY_SITED(eddy_queue_new, __VA_ARGS__)

/* Cancels every entry, and frees the queue once they have ended. Does not wait. Other queues under
 * the same limit go on. Safe from processors and hooks. NULL is allowed. */
void eddy_queue_close(eddy_queue *queue);

/* Adds `key` or joins its entry, and waits for the outcome. `item` and `result` may be NULL. Takes
 * over the item's value, even on failure.
 *
 * Pass the result to eddy_value_drop(), on the loop's thread and before the loop is freed. All who
 * wait for a key share one object, which is freed when they and the queue have dropped it.
 *
 * Fails with the entry's failure, with -ECANCELED if the caller or the entry is cancelled,
 * -ESHUTDOWN if the queue is stopped, -EDEADLK if an entry would come to wait for itself, -E2BIG
 * for too long a key, or -ENOMEM. */
int eddy_queue_add(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                   eddy_value *result);
#define eddy_queue_add(...) EDDY_SITED(eddy_queue_add, __VA_ARGS__)
eddy_id eddy_queue_add_cb(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                          eddy_callback *callback, void *data);
#define eddy_queue_add_cb(...) EDDY_SITED(eddy_queue_add_cb, __VA_ARGS__)

/* Like eddy_queue_add(), but waits only for room. If an entry fails that nobody has waited for, and
 * there is no `on_finished` hook, the failure goes to the queue's scope. */
int eddy_queue_push(eddy_queue *queue, eddy_key key, const eddy_queue_item *item);
#define eddy_queue_push(...) EDDY_SITED(eddy_queue_push, __VA_ARGS__)
eddy_id eddy_queue_push_cb(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                           eddy_callback *callback, void *data);
#define eddy_queue_push_cb(...) EDDY_SITED(eddy_queue_push_cb, __VA_ARGS__)

/* Like eddy_queue_push(), but needs no task, and fails with -EAGAIN if there is no room. */
int eddy_queue_try_push(eddy_queue *queue, eddy_key key, const eddy_queue_item *item);
#define eddy_queue_try_push(...) EDDY_SITED(eddy_queue_try_push, __VA_ARGS__)

/* Like eddy_queue_add(), but adds nothing: an absent key fails with -ENOENT. Works after a stop. */
int eddy_queue_wait(eddy_queue *queue, eddy_key key, eddy_value *result);
#define eddy_queue_wait(...) EDDY_SITED(eddy_queue_wait, __VA_ARGS__)
eddy_id eddy_queue_wait_cb(eddy_queue *queue, eddy_key key, eddy_callback *callback, void *data);
#define eddy_queue_wait_cb(...) EDDY_SITED(eddy_queue_wait_cb, __VA_ARGS__)

/* Waits until this queue has nothing waiting or running. Returns 0, -ECANCELED if the caller is
 * cancelled, or -EDEADLK in one of the queue's own entries. */
int eddy_queue_idle(eddy_queue *queue);
#define eddy_queue_idle(...) EDDY_SITED(eddy_queue_idle, __VA_ARGS__)
eddy_id eddy_queue_idle_cb(eddy_queue *queue, eddy_callback *callback, void *data);
#define eddy_queue_idle_cb(...) EDDY_SITED(eddy_queue_idle_cb, __VA_ARGS__)

/* Gives the outcome of `entry`, from its processor or from work that the processor started. It is
 * an eddy_callback, so an operation can end the entry. Takes over `result`, and returns 0. Only the
 * first outcome counts. Work that is still going on after a success goes on in the queue's scope.
 * Another thread gets -EPERM, and must post the outcome to the loop instead. */
int eddy_queue_done(int error, eddy_value result, void *entry);

/* The same from anywhere on the loop's thread, at any time, by the entry's `id`. Takes over
 * `result`, even on failure. Fails with -ENOENT if the attempt has ended or was cancelled. */
int eddy_queue_finish(eddy_id id, int error, eddy_value result);

/* Forgets `key`, so that adding it runs it anew. If it is waiting, its waiters get -ECANCELED. If
 * it is running, it runs on for those who already wait. Fails with -ENOENT if it is absent. */
int eddy_queue_invalidate(eddy_queue *queue, eddy_key key);

/* Cancels and forgets the entry of `key`. Its waiters get -ECANCELED, once its work has ended.
 * Fails with -ENOENT unless it is waiting or running. */
int eddy_queue_cancel(eddy_queue *queue, eddy_key key);

/* Fails waiting entries, waiting producers and all later adds with -ESHUTDOWN. Running entries go
 * on, without retries. Other queues under the same limit go on too. */
int eddy_queue_stop(eddy_queue *queue);

/* Changes the limit, also for the queues that share it. Running entries are not disturbed, and 0
 * pauses. */
int eddy_queue_set_limit(eddy_queue *queue, size_t limit);

typedef enum eddy_queue_state {
  EDDY_QUEUE_ABSENT,
  EDDY_QUEUE_WAITING, /* for its first attempt or a retry */
  EDDY_QUEUE_RUNNING,
  EDDY_QUEUE_DONE,
  EDDY_QUEUE_FAILED,
} eddy_queue_state;

/* Returns the state of `key`. */
eddy_queue_state eddy_queue_state_of(const eddy_queue *queue, eddy_key key);

typedef struct eddy_queue_counts {
  size_t waiting;
  size_t running; /* those that have given up their slot to wait for another included */
  size_t remembered;
  size_t limit;
} eddy_queue_counts;

/* Returns how many entries this queue has in each state, and its present limit. */
eddy_queue_counts eddy_queue_count(const eddy_queue *queue);

EDDY_END_DECLS

#endif

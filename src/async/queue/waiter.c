/* The operations that wait: for an outcome, for room, or for the queue to be idle.
 *
 *     parked --> answered --> delivered
 *
 * A parked waiter is in one list: its entry's waiters, the queue's producers, or those who wait for
 * idleness. A producer that is let in may park again, for the outcome. Only a parked waiter can be
 * cancelled. Delivering completes the operation, and normally follows the answer at once.
 *
 * A processor may itself wait for the queue. Its attempt then releases its slot, or else a full
 * queue would deadlock, and the answer to its last wait is held until it has a slot again
 * (slots.c). A wait that would close a cycle of entries fails with -EDEADLK. */
#include "internal.h"
#include "loop/private.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/task.h>

struct queue_waiter {
  eddy_op op;
  eddy_queue *queue;
  eddy_key key;
  eddy_queue_item item;
  char *key_copy;         /* made only if it has to wait for room */
  queue_entry *entry;     /* whose outcome it is parked for */
  queue_attempt *attempt; /* on whose behalf it waits */
  eddy_error *error;
  bool wants_outcome;
  bool found_full; /* which -EAGAIN alone does not tell: an entry can fail so too */
  bool parked;     /* in a list, where a cancellation can answer it */
};

static queue_waiter *waiter_of(eddy_link *link) { return (queue_waiter *)EDDY_OP_OF(link); }

void eddy__waiter_deliver(queue_waiter *waiter) {
  assert(!waiter->parked);
  if (waiter->error)
    eddy_op_fail(&waiter->op, waiter->error);
  else
    eddy_op_complete(&waiter->op, 0);
}

static void unpark(queue_waiter *waiter) {
  eddy_link *link = &waiter->op.runnable.link;
  if (waiter->entry && waiter->entry->waiters == link)
    waiter->entry->waiters = eddy_list_empty(link) ? NULL : link->next;
  eddy_list_remove(link);
  waiter->entry = NULL;
  waiter->parked = false;
}

/* Takes over `error`, which may be NULL. */
static void answer(queue_waiter *waiter, eddy_error *error) {
  unpark(waiter);
  waiter->error = error;
  queue_attempt *attempt = waiter->attempt;
  assert(!attempt || attempt->waits > 0);
  if (attempt && !--attempt->waits && attempt->phase == ATTEMPT_ACTIVE)
    eddy__slots_reacquire(attempt, waiter);
  else
    eddy__waiter_deliver(waiter);
}

/* Stores a finished entry's result in the waiter, or returns a reference to its error. */
static eddy_error *copy_outcome(queue_waiter *waiter, const queue_entry *entry) {
  if (entry->state == ENTRY_FAILED)
    return eddy_error_retain(entry->value.pointer);
  waiter->op.value = eddy__result_retain(entry->value);
  return NULL;
}

void eddy__waiters_answer(queue_entry *entry) {
  while (entry->waiters) {
    queue_waiter *waiter = waiter_of(entry->waiters);
    answer(waiter, copy_outcome(waiter, entry));
  }
}

void eddy__waiters_answer_list(eddy_link *list, eddy_error *error) {
  while (!eddy_list_empty(list))
    answer(waiter_of(list->next), eddy_error_retain(error));
}

/* Appends the unvisited attempts that wait for `entry` to a chain whose last points to itself. */
static queue_attempt *visit_dependants(const queue_entry *entry, queue_attempt *last) {
  eddy_link *link = entry->waiters;
  while (link) {
    queue_attempt *dependant = waiter_of(link)->attempt;
    if (dependant && dependant->phase == ATTEMPT_ACTIVE && !dependant->next_visited) {
      last->next_visited = dependant;
      last = dependant->next_visited = dependant;
    }
    link = link->next == entry->waiters ? NULL : link->next;
  }
  return last;
}

/* True if `entry` is the attempt's own, or waits for it through any number of others. */
static bool depends_on(const queue_entry *entry, queue_attempt *attempt) {
  if (entry->state != ENTRY_RUNNING || !entry->attempt->waits)
    return entry == attempt->entry;
  queue_attempt *last = attempt->next_visited = attempt;
  for (queue_attempt *at = attempt; !entry->attempt->next_visited; at = at->next_visited) {
    last = visit_dependants(at->entry, last);
    if (at == last)
      break;
  }
  bool found = entry->attempt->next_visited != NULL;
  for (queue_attempt *at = attempt, *next; (next = at->next_visited); at = next)
    at->next_visited = NULL;
  return found;
}

static int64_t await_outcome(queue_waiter *waiter, queue_entry *entry) {
  entry->awaited = true;
  if (eddy__entry_finished(entry)) {
    eddy_error *error = copy_outcome(waiter, entry);
    return error ? eddy_rethrow(error) : 0;
  }
  if (waiter->op.runnable
          .cancelled) /* by a hook, when it was not parked and so could not be answered */
    return -ECANCELED;
  queue_attempt *attempt = waiter->attempt;
  if (attempt && attempt->phase != ATTEMPT_OVER && depends_on(entry, attempt))
    return eddy_fail(-EDEADLK, "\"%.200s\" depends on itself through \"%.200s\"",
                     attempt->view.key.data, entry->key.data);
  if (entry->waiters)
    eddy_list_push(entry->waiters, &waiter->op.runnable.link);
  else
    entry->waiters = &waiter->op.runnable.link;
  waiter->entry = entry;
  waiter->parked = true;
  return EDDY_PENDING;
}

static int64_t enter(queue_waiter *waiter, bool first) {
  queue_entry *entry;
  int64_t result = eddy__entry_obtain(waiter->queue, waiter->key, &waiter->item, first, &entry);
  waiter->found_full = result == -EAGAIN;
  if (result < 0)
    return result;
  if (waiter->wants_outcome)
    result = await_outcome(waiter, entry);
  eddy__entry_release(entry);
  return result;
}

bool eddy__waiters_admit(eddy_queue *queue) {
  if (eddy_list_empty(&queue->producers))
    return false;
  queue_waiter *waiter = waiter_of(queue->producers.next);
  if (!eddy__queue_has_room(queue) && !eddy__entry_find(queue, waiter->key))
    return false;
  unpark(waiter);
  int64_t result = enter(waiter, true);
  if (result != EDDY_PENDING)
    answer(waiter, result < 0 ? eddy_error_take((int)result) : NULL);
  return true;
}

static int64_t park(queue_waiter *waiter, eddy_link *list) {
  eddy_list_push(list, &waiter->op.runnable.link);
  waiter->parked = true;
  return EDDY_PENDING;
}

static int64_t try_adding(queue_waiter *waiter) {
  int64_t result = enter(waiter, false);
  if (!waiter->found_full)
    return result;
  waiter->key_copy = eddy_alloc(waiter->key.size + 1);
  if (!waiter->key_copy)
    return -ENOMEM;
  if (waiter->key.size)
    memcpy(waiter->key_copy, waiter->key.data, waiter->key.size);
  waiter->key.data = waiter->key_copy;
  return park(waiter, &waiter->queue->producers);
}

static int64_t try_waiting(queue_waiter *waiter) {
  queue_entry *entry = eddy__entry_find(waiter->queue, waiter->key);
  if (!entry)
    return eddy_fail(-ENOENT, "the key is not in the queue");
  eddy__entry_touch(waiter->queue, entry);
  return await_outcome(waiter, entry);
}

static int64_t try_idling(queue_waiter *waiter) {
  if (waiter->attempt && waiter->attempt->view.queue == waiter->queue)
    return eddy_fail(-EDEADLK, "an entry cannot wait for its own queue to be idle");
  return eddy__queue_is_idle(waiter->queue) ? 0 : park(waiter, &waiter->queue->idle_waiters);
}

/* An attempt that has to wait gives up its slot, or what it waits for might never get one. */
static inline int64_t start(eddy_op *op, int64_t (*try)(queue_waiter *)) {
  queue_waiter *waiter = (queue_waiter *)op;
  int64_t result = eddy__loop_check(EDDY_ALIVE(waiter->queue)->loop);
  if (result < 0)
    return result;
  waiter->attempt = eddy__attempt_current(waiter->queue->slots);
  result = try(waiter);
  if (result != EDDY_PENDING)
    waiter->attempt = NULL;
  if (waiter->attempt) {
    eddy_context_hold(&waiter->attempt->context);
    waiter->attempt->waits++;
    eddy__slots_release(waiter->attempt);
  }
  return result;
}

static int64_t start_adding(eddy_op *op) { return start(op, try_adding); }
static int64_t start_waiting(eddy_op *op) { return start(op, try_waiting); }
static int64_t start_idling(eddy_op *op) { return start(op, try_idling); }

static void cancel(eddy_op *op) {
  queue_waiter *waiter = (queue_waiter *)op;
  if (!waiter->parked)
    return;
  if (!waiter->entry) /* those behind a producer may be able to go on */
    eddy__queue_wake(waiter->queue);
  answer(waiter, eddy_error_new(-ECANCELED, NULL, "the wait for the queue was cancelled"));
}

static void finish(eddy_op *op) {
  queue_waiter *waiter = (queue_waiter *)op;
  if (waiter->key_copy)
    eddy_dealloc(waiter->key_copy, waiter->key.size + 1);
  eddy_value_drop(waiter->item.value);
  if (waiter->attempt)
    eddy_context_release(&waiter->attempt->context);
}

#define WAITER_TYPE(name, start)                                                                   \
  { name, sizeof(queue_waiter), start, cancel, finish, .passive = true }

static const eddy_op_type adding = WAITER_TYPE("queue add", start_adding);
static const eddy_op_type waiting = WAITER_TYPE("queue wait", start_waiting);
static const eddy_op_type idling = WAITER_TYPE("queue idle", start_idling);

static eddy_queue_item item_or_default(const eddy_queue_item *item) {
  return item ? *item : (eddy_queue_item){0};
}

#define WAITER(...) (&(queue_waiter){.queue = queue, __VA_ARGS__}.op)

static int await(const eddy_op_type *type, eddy_op *op, eddy_value *result) {
  int code = (int)eddy_op_await(type, op);
  eddy_value value = code < 0 ? eddy_number(0) : op->value;
  if (result)
    *result = value;
  else
    eddy_value_drop(value);
  return code;
}

int(eddy_queue_add)(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                    eddy_value *result) {
  return await(&adding, WAITER(.key = key, .item = item_or_default(item), .wants_outcome = true),
               result);
}

eddy_id(eddy_queue_add_cb)(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                           eddy_callback *callback, void *data) {
  return eddy_op_submit(&adding,
                        WAITER(.key = key, .item = item_or_default(item), .wants_outcome = true),
                        callback, data);
}

int(eddy_queue_push)(eddy_queue *queue, eddy_key key, const eddy_queue_item *item) {
  return await(&adding, WAITER(.key = key, .item = item_or_default(item)), NULL);
}

eddy_id(eddy_queue_push_cb)(eddy_queue *queue, eddy_key key, const eddy_queue_item *item,
                            eddy_callback *callback, void *data) {
  return eddy_op_submit(&adding, WAITER(.key = key, .item = item_or_default(item)), callback, data);
}

int(eddy_queue_try_push)(eddy_queue *queue, eddy_key key, const eddy_queue_item *item) {
  eddy_queue_item own = item_or_default(item);
  queue_entry *entry;
  int result = eddy__loop_check(EDDY_ALIVE(queue)->loop);
  if (result == 0)
    result = eddy__entry_obtain(queue, key, &own, false, &entry);
  if (result == 0)
    eddy__entry_release(entry);
  eddy_value_drop(own.value);
  return result == -EAGAIN ? eddy_fail(-EAGAIN, "the queue is full") : result;
}

int(eddy_queue_wait)(eddy_queue *queue, eddy_key key, eddy_value *result) {
  return await(&waiting, WAITER(.key = key), result);
}

eddy_id(eddy_queue_wait_cb)(eddy_queue *queue, eddy_key key, eddy_callback *callback, void *data) {
  return eddy_op_submit(&waiting, WAITER(.key = key), callback, data);
}

int(eddy_queue_idle)(eddy_queue *queue) { return await(&idling, WAITER(), NULL); }

eddy_id(eddy_queue_idle_cb)(eddy_queue *queue, eddy_callback *callback, void *data) {
  return eddy_op_submit(&idling, WAITER(), callback, data);
}

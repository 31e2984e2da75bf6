/* The queue as a whole: making it, the runnable that starts its entries, and ending it.
 *
 *     accepting --eddy_queue_stop()--> stopped
 *     either of those --a close, or its scope's cancellation--> ended
 *
 * A stopped queue fails its waiting entries and later adds with `stop_code`. An ended one has
 * cancelled its running entries too, and closes its runnable once they are gone. It is freed when
 * that has happened and the user has closed it, in either order.
 *
 * Only the runnable starts entries, so a processor never runs inside a call that adds one. */
#include "internal.h"
#include "loop/private.h"

#include <stdlib.h>

/* If processors finish at once, timers and I/O get to run after this many. */
enum { STEPS_PER_TURN = 128 };

void eddy__queue_wake(eddy_queue *queue) {
  if (queue->awake)
    return;
  queue->awake = true;
  eddy_runnable_set_referenced(&queue->runnable, true);
  eddy_runnable_schedule(&queue->runnable, EDDY_PHASE_PENDING);
}

eddy_error *eddy__queue_stop_error(const eddy_queue *queue) {
  return eddy_error_new(queue->stop_code, NULL, "the queue was %s",
                        queue->stop_code == -ESHUTDOWN ? "stopped" : "closed or cancelled");
}

static void discard_waiting(eddy_queue *queue) {
  eddy_error *error = eddy__queue_stop_error(queue);
  eddy__queue_wake(queue);
  eddy__waiters_answer_list(&queue->producers, error);
  for (queue_entry *entry; (entry = eddy__backlog_first(&queue->backlog));)
    eddy__entry_discard(queue, entry, eddy_error_retain(error));

  /* Hooks may end any attempt meanwhile, so those that are backing off are set apart first. */
  eddy_link backing_off;
  eddy_list_init(&backing_off);
  for (eddy_link *link = queue->attempts.next, *next; link != &queue->attempts; link = next) {
    next = link->next;
    if (EDDY_CONTAINER(link, queue_attempt, link)->entry->state == ENTRY_BACKING_OFF) {
      eddy_list_remove(link);
      eddy_list_push(&backing_off, link);
    }
  }
  for (eddy_link *link; (link = eddy_list_pop(&backing_off));)
    eddy__entry_discard(queue, EDDY_CONTAINER(link, queue_attempt, link)->entry,
                        eddy_error_retain(error));
  eddy_error_release(error);
}

static void end(eddy_queue *queue) {
  assert(!queue->ended);
  queue->ended = true;
  queue->stop_code = -ECANCELED;
  EDDY_LIST_EACH (link, &queue->attempts)
    eddy_runnable_cancel(&EDDY_CONTAINER(link, queue_attempt, link)->runnable);
  discard_waiting(queue);
}

static void destroy(eddy_queue *queue) {
  assert(eddy__queue_is_idle(queue) && eddy_list_empty(&queue->attempts));
  for (eddy_link *link; (link = eddy_list_pop(&queue->results));)
    eddy__entry_release(EDDY_CONTAINER(link, queue_entry, link));
  eddy_value data = eddy_pointer(queue->options.data, queue->options.drop_data);
  eddy__slots_leave(queue);
  eddy__table_free(&queue->table);
  free(queue->backlog.heap);
  free(queue->rate_window);
  eddy_resource_retire(eddy_pointer(queue, free));
  eddy_value_drop(data);
}

/* Counts a start against the rate limit, if that allows one now. */
static bool within_rate(eddy_queue *queue) {
  if (!queue->rate_window)
    return true;
  eddy_time *oldest = &queue->rate_window[queue->rate_next];
  if (*oldest > eddy_now())
    return false;
  *oldest = eddy_deadline(queue->options.period);
  queue->rate_next = (queue->rate_next + 1) % queue->options.rate;
  return true;
}

/* Does one thing, which may run user code. Returns false if there was nothing to do. */
static bool step(eddy_queue *queue) {
  if (queue->runnable.cancelled && !queue->ended)
    end(queue);
  if (eddy__waiters_admit(queue))
    return true;
  if (eddy__slots_next(queue->slots) != queue)
    return false;
  if (within_rate(queue)) {
    eddy__attempt_start(queue, eddy__backlog_first(&queue->backlog));
    return true;
  }
  queue->throttled = true;
  eddy__slots_update(queue);
  return false;
}

static void become_idle(eddy_queue *queue) {
  eddy__waiters_answer_list(&queue->idle_waiters, NULL);
  if (!queue->ended) {
    eddy_runnable_set_referenced(&queue->runnable, false);
    return;
  }
  eddy_runnable_close(&queue->runnable);
  if (queue->closed)
    destroy(queue);
}

static int run(eddy_runnable *runnable) {
  eddy_queue *queue = EDDY_CONTAINER(runnable, eddy_queue, runnable);
  queue->awake = true;
  queue->throttled = false;
  eddy__slots_update(queue);
  for (int steps = 1; step(queue); steps++) {
    if (steps == STEPS_PER_TURN) {
      eddy_runnable_schedule(runnable, EDDY_PHASE_IMMEDIATES);
      return 0;
    }
  }
  queue->awake = false;
  if (queue->throttled)
    eddy_runnable_schedule_at(runnable, queue->rate_window[queue->rate_next]);
  else if (eddy__queue_is_idle(queue))
    become_idle(queue);
  return 0;
}

/* Ending entries runs user code, which a cancel function must not. The runnable will do it. */
static void cancel_runnable(eddy_runnable *runnable) {
  eddy_queue *queue = EDDY_CONTAINER(runnable, eddy_queue, runnable);
  queue->stop_code = -ECANCELED;
  eddy__queue_wake(queue);
  eddy__slots_update(queue);
}

static const eddy_runnable_type queue_runnable = {"queue", run, cancel_runnable, .passive = true};

void eddy_queue_close(eddy_queue *queue) {
  eddy_check_alive(queue);
  if (!queue || queue->closed || eddy_resource_mark_closed(&queue->resource) < 0)
    return;
  queue->closed = true;
  if (!queue->runnable.context)
    destroy(queue);
  else if (!queue->ended)
    end(queue);
}

static void close_resource(eddy_resource *resource) {
  eddy_queue_close(EDDY_CONTAINER(resource, eddy_queue, resource));
}

static int check_options(const eddy_queue_options *options) {
  if (!options || !options->task == !options->callback)
    return eddy_fail(-EINVAL, "a queue needs either `task` or `callback`");
  if (options->parent && options->limit)
    return eddy_fail(-EINVAL, "a child queue shares its parent's limit, and cannot have its own");
  if (options->forget && options->max_results)
    return eddy_fail(-EINVAL, "a queue cannot have both `forget` and `max_results`");
  if (options->period < 0 || options->timeout < 0 || options->backoff < 0 ||
      options->max_backoff < 0)
    return eddy_fail(-EINVAL, "a queue's durations cannot be negative");
  if (options->retries > MAX_RETRIES)
    return eddy_fail(-EINVAL, "a queue can retry at most %d times", MAX_RETRIES);
  return options->parent ? eddy__loop_check(EDDY_ALIVE(options->parent)->loop) : 0;
}

static int allocate_parts(eddy_queue *queue) {
  if (queue->options.rate) {
    queue->rate_window = calloc(queue->options.rate, sizeof *queue->rate_window);
    if (!queue->rate_window)
      return -ENOMEM;
  }
  int result = eddy__table_init(&queue->table);
  return result < 0 ? result : eddy__slots_join(queue);
}

int(eddy_queue_new)(const eddy_queue_options *options, eddy_queue **queue) {
  eddy_context *context = eddy_context_current();
  if (!context)
    return eddy_fail(-EPERM, "a queue needs a loop on this thread");
  int result = context->cancelled ? -ECANCELED : check_options(options);
  if (result < 0)
    return result;
  eddy_queue *made = malloc(sizeof *made);
  if (!made)
    return -ENOMEM;
  *made = (eddy_queue){.loop = eddy_loop_current(), .options = *options};
  if (!options->period)
    made->options.period = EDDY_SECONDS(1);
  eddy_list_init(&made->ready);
  eddy_list_init(&made->backlog.plain);
  eddy_list_init(&made->attempts);
  eddy_list_init(&made->results);
  eddy_list_init(&made->producers);
  eddy_list_init(&made->idle_waiters);
  result = allocate_parts(made);
  if (result < 0) {
    made->options.drop_data = NULL;
    destroy(made);
    return result;
  }
  eddy_runnable_open(&made->runnable, &queue_runnable, context);
  eddy_runnable_set_referenced(&made->runnable, false);
  eddy_resource_open(&made->resource, "queue", close_resource);
  *queue = made;
  return 0;
}

static int find_entry(eddy_queue *queue, eddy_key key, queue_entry **entry) {
  int result = eddy__loop_check(EDDY_ALIVE(queue)->loop);
  if (result < 0)
    return result;
  *entry = eddy__entry_find(queue, key);
  return *entry ? 0 : -ENOENT;
}

int eddy_queue_invalidate(eddy_queue *queue, eddy_key key) {
  queue_entry *entry;
  int result = find_entry(queue, key, &entry);
  if (result < 0)
    return result;
  if (entry->state == ENTRY_RUNNING || eddy__entry_finished(entry))
    eddy__entry_forget(queue, entry);
  else
    eddy__entry_discard(queue, entry, eddy_error_new(-ECANCELED, NULL, "the key was invalidated"));
  return 0;
}

int eddy_queue_cancel(eddy_queue *queue, eddy_key key) {
  queue_entry *entry;
  int result = find_entry(queue, key, &entry);
  if (result < 0)
    return result;
  if (eddy__entry_finished(entry))
    return -ENOENT;
  if (entry->state == ENTRY_RUNNING)
    eddy_runnable_cancel(&entry->attempt->runnable);
  else
    eddy__entry_discard(queue, entry, eddy_error_new(-ECANCELED, NULL, "the key was cancelled"));
  return 0;
}

int eddy_queue_stop(eddy_queue *queue) {
  int result = eddy__loop_check(EDDY_ALIVE(queue)->loop);
  if (result < 0 || queue->stop_code)
    return result;
  queue->stop_code = -ESHUTDOWN;
  discard_waiting(queue);
  return 0;
}

int eddy_queue_set_limit(eddy_queue *queue, size_t limit) {
  int result = eddy__loop_check(EDDY_ALIVE(queue)->loop);
  if (result < 0)
    return result;
  queue->slots->limit = limit;
  eddy__slots_update(queue);
  return 0;
}

eddy_queue_state eddy_queue_state_of(const eddy_queue *queue, eddy_key key) {
  static const eddy_queue_state states[] = {[ENTRY_QUEUED] = EDDY_QUEUE_WAITING,
                                            [ENTRY_BACKING_OFF] = EDDY_QUEUE_WAITING,
                                            [ENTRY_RUNNING] = EDDY_QUEUE_RUNNING,
                                            [ENTRY_DONE] = EDDY_QUEUE_DONE,
                                            [ENTRY_FAILED] = EDDY_QUEUE_FAILED};
  const queue_entry *entry = eddy__entry_find(queue, key);
  return entry ? states[entry->state] : EDDY_QUEUE_ABSENT;
}

eddy_queue_counts eddy_queue_count(const eddy_queue *queue) {
  eddy_check_alive(queue);
  return (eddy_queue_counts){queue->waiting, queue->running, queue->remembered,
                             queue->slots->limit};
}

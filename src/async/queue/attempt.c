/* An attempt: one run of the processor, with its timeout, outcome and retry.
 *
 *     active --success-----------------------------------> over
 *            \--failure--> unwinding --its work has ended--^
 *
 * All that the processor starts is in the attempt's context. A success ends the entry at once, and
 * work that is left goes on. A failure, timeout or cancellation first cancels that work and waits
 * for it, so that a retry never overlaps it and the item outlives it. If a retry is due, the
 * attempt then stays on to time the delay. Its one runnable serves all three states: it is the
 * timeout, the end of unwinding, and the end of the delay. */
#include "../retry.h"
#include "internal.h"
#include "loop/private.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>

static const eddy_runnable_type attempt_runnable;
static const eddy_context_type attempt_context;

/* Takes over `error`. Runs no user code. */
static void fail(queue_attempt *attempt, eddy_error *error) {
  if (attempt->phase == ATTEMPT_UNWINDING) {
    if (eddy_error_code(error) == -ECANCELED)
      eddy_error_release(error);
    else
      attempt->error = eddy_error_add(attempt->error, error);
    return;
  }
  assert(attempt->phase == ATTEMPT_ACTIVE);
  attempt->phase = ATTEMPT_UNWINDING;
  attempt->error = error;
  eddy_runnable_unschedule(&attempt->runnable);
  eddy__slots_deliver_held(attempt);
  eddy_context_cancel(&attempt->context);
  eddy_context_release(&attempt->context);
}

static void detach(queue_attempt *attempt) {
  eddy_list_remove(&attempt->link);
  eddy_runnable_close(&attempt->runnable);
}

/* Takes over `result`. */
static void succeed(queue_attempt *attempt, eddy_value result) {
  assert(attempt->phase == ATTEMPT_ACTIVE && attempt->entry->state == ENTRY_RUNNING);
  attempt->phase = ATTEMPT_OVER;
  eddy__slots_release(attempt);
  detach(attempt);
  eddy__entry_settle(attempt->view.queue, attempt->entry, NULL, result);
  eddy_context_release(&attempt->context);
}

static void on_failure(eddy_context *context, eddy_error *error) {
  queue_attempt *attempt = EDDY_CONTAINER(context, queue_attempt, context);
  if (attempt->phase == ATTEMPT_OVER)
    eddy_context_fail(context->parent, error, false);
  else
    fail(attempt, error);
}

static void on_drained(eddy_context *context) {
  queue_attempt *attempt = EDDY_CONTAINER(context, queue_attempt, context);
  assert(attempt->phase != ATTEMPT_ACTIVE);
  eddy_context_close(context);
  if (attempt->phase == ATTEMPT_OVER)
    eddy_dealloc(attempt, sizeof *attempt);
  else
    eddy_runnable_schedule(&attempt->runnable, EDDY_PHASE_PENDING);
}

void eddy__attempt_free(queue_attempt *attempt) {
  detach(attempt);
  eddy_error_release(attempt->error);
  eddy_dealloc(attempt, sizeof *attempt);
}

static eddy_time backoff(const eddy_queue_options *options, unsigned attempts) {
  eddy_retry_options doubling = {.backoff = options->backoff,
                                 .factor = 2,
                                 .max_backoff = options->max_backoff ?: EDDY_FOREVER};
  return eddy__retry_delay(&doubling, attempts - 1);
}

static void retry_or_settle(queue_attempt *attempt) {
  eddy_queue *queue = attempt->view.queue;
  queue_entry *entry = attempt->entry;
  attempt->phase = ATTEMPT_OVER;
  eddy__slots_release(attempt);
  if (entry->attempts <= queue->options.retries && !attempt->cancelled && !queue->stop_code &&
      eddy_error_code(attempt->error) != -ECANCELED) {
    entry->state = ENTRY_BACKING_OFF;
    queue->running--;
    queue->waiting++;
    eddy_runnable_schedule_at(&attempt->runnable,
                              eddy_deadline(backoff(&queue->options, entry->attempts)));
    return;
  }
  eddy_error *error = eddy_error_retain(attempt->error);
  eddy__attempt_free(attempt);
  eddy__entry_settle(queue, entry, error, eddy_number(0));
}

static void requeue(queue_attempt *attempt) {
  eddy_queue *queue = attempt->view.queue;
  queue_entry *entry = attempt->entry;
  assert(entry->state == ENTRY_BACKING_OFF);
  eddy__attempt_free(attempt);
  entry->state = ENTRY_QUEUED;
  if (eddy__backlog_push(&queue->backlog, entry) < 0)
    eddy__entry_settle(queue, entry, eddy_error_take(-ENOMEM), eddy_number(0));
  else
    eddy__slots_update(queue);
}

static int run(eddy_runnable *runnable) {
  queue_attempt *attempt = EDDY_CONTAINER(runnable, queue_attempt, runnable);
  switch (attempt->phase) {
  case ATTEMPT_ACTIVE:
    fail(attempt, eddy_error_new(-ETIMEDOUT, NULL, "the queue's entry ran past its timeout"));
    break;
  case ATTEMPT_UNWINDING:
    retry_or_settle(attempt);
    break;
  case ATTEMPT_OVER:
    requeue(attempt);
    break;
  }
  return 0;
}

void eddy__attempt_cancel(queue_attempt *attempt) {
  attempt->cancelled = true;
  eddy__entry_forget(attempt->view.queue, attempt->entry);
  fail(attempt, eddy_error_new(-ECANCELED, NULL, "the queue's entry was cancelled"));
}

/* An entry that is backing off is left to the queue, whose own runnable is cancelled with the scope
 * too. */
static void cancel_runnable(eddy_runnable *runnable) {
  queue_attempt *attempt = EDDY_CONTAINER(runnable, queue_attempt, runnable);
  if (attempt->phase != ATTEMPT_OVER)
    eddy__attempt_cancel(attempt);
}

static const eddy_runnable_type attempt_runnable = {"queue entry", run, cancel_runnable,
                                                    .passive = true};
static const eddy_context_type attempt_context = {"queue entry", on_drained, on_failure};

int eddy_queue_done(int error, eddy_value result, void *entry) {
  queue_attempt *attempt = EDDY_CONTAINER(entry, queue_attempt, view);
  if (eddy__loop_check_tag(EDDY_ALIVE(attempt)->context.loop_tag) < 0) {
    eddy_value_drop(result);
    return -EPERM;
  }
  if (error >= 0 && attempt->phase == ATTEMPT_ACTIVE) {
    error = eddy__result_make_counted(&result);
    if (error == 0) {
      succeed(attempt, result);
      return 0;
    }
  }
  if (error < 0 && attempt->phase != ATTEMPT_OVER)
    fail(attempt, eddy_error_take(error));
  eddy_value_drop(result);
  return 0;
}

int eddy_queue_finish(eddy_id id, int error, eddy_value result) {
  eddy_runnable *runnable = eddy_loop_current() ? eddy_runnable_find(id) : NULL;
  if (runnable && runnable->type == &attempt_runnable) {
    queue_attempt *attempt = EDDY_CONTAINER(runnable, queue_attempt, runnable);
    if (attempt->phase == ATTEMPT_ACTIVE)
      return eddy_queue_done(error, result, &attempt->view);
  }
  eddy_value_drop(result);
  return eddy_loop_current() ? -ENOENT : -EPERM;
}

static int64_t run_task(void *arguments, eddy_value *result) {
  const eddy_queue_entry *view = *(eddy_queue_entry **)arguments;
  const eddy_queue_options *options = &view->queue->options;
  int code = options->task(view, result, options->data);
  return code < 0 ? code : 0;
}

static int64_t call_processor(eddy_queue_entry *view) {
  const eddy_queue_options *options = &view->queue->options;
  if (options->callback)
    return options->callback(view, options->data);
  return eddy_task_submit("queue entry", run_task, &view, sizeof(void *), eddy_queue_done, view);
}

static void process(queue_attempt *attempt) {
  const eddy_queue_options *options = &attempt->view.queue->options;
  if (options->timeout)
    eddy_runnable_schedule_at(&attempt->runnable, eddy_deadline(options->timeout));
  if (options->on_started)
    options->on_started(&attempt->view, options->data);
  if (attempt->phase != ATTEMPT_ACTIVE)
    return;
  eddy_context *outer = eddy_context_enter(&attempt->context);
  int64_t result = call_processor(&attempt->view);
  if (result < 0)
    on_failure(&attempt->context, eddy_error_take((int)result));
  eddy_context_enter(outer);
}

void eddy__attempt_start(eddy_queue *queue, queue_entry *entry) {
  assert(entry->state == ENTRY_QUEUED && queue->slots->taken < queue->slots->limit);
  queue_attempt *attempt = eddy_alloc(sizeof *attempt);
  if (!attempt) {
    eddy__entry_discard(queue, entry, eddy_error_take(-ENOMEM));
    return;
  }
  eddy__backlog_remove(&queue->backlog, entry);
  queue->waiting--;
  queue->running++;
  entry->state = ENTRY_RUNNING;
  entry->attempt = attempt;
  entry->attempts++;

  /* Field by field, because the context and the runnable need no clearing. */
  eddy__entry_view(queue, entry, &attempt->view);
  attempt->entry = entry;
  attempt->error = NULL;
  attempt->phase = ATTEMPT_ACTIVE;
  attempt->cancelled = false;
  attempt->waits = 0;
  attempt->held = NULL;
  attempt->next_visited = NULL;
  eddy_list_push(&queue->attempts, &attempt->link);
  eddy__slots_acquire(attempt);
  eddy__slots_update(queue);

  eddy_site_set(queue->runnable.site);
  eddy_runnable_open(&attempt->runnable, &attempt_runnable, queue->runnable.context);
  eddy_context_open(&attempt->context, &attempt_context, queue->runnable.context,
                    (eddy_context_options){0});
  eddy_context_hold(&attempt->context); /* the outcome may come before the processor returns */
  attempt->view.id = eddy_runnable_id(&attempt->runnable);
  if (attempt->view.id < 0)
    fail(attempt, eddy_error_take((int)attempt->view.id));
  else
    process(attempt);
  eddy_context_release(&attempt->context);
}

queue_attempt *eddy__attempt_current(const queue_slots *slots) {
  for (eddy_context *context = eddy_context_current(); context; context = context->parent) {
    if (context->type != &attempt_context)
      continue;
    queue_attempt *attempt = EDDY_CONTAINER(context, queue_attempt, context);
    if (attempt->phase != ATTEMPT_OVER && attempt->view.queue->slots == slots)
      return attempt;
  }
  return NULL;
}

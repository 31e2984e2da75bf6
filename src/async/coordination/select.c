/* Select: one wait (channel.c) that is in several places at once.
 *
 * It first tries its cases, in random order. If none is ready, it enters each channel's list,
 * watches each promise and starts a timer. Whichever of those decides the wait first completes it,
 * and the others then find it decided and do nothing. So exactly one case happens, or none. All of
 * them are withdrawn when the operation finishes. */
#include <eddy/lowlevel/memory.h>
#include <eddy/select.h>

#include "../promise/promise.h"
#include "channel.h"

#include <eddy/task.h>
#include <limits.h>
#include <stdlib.h>

/* How one case waits: in a channel's list, or as a runnable that watches a promise. */
typedef struct {
  eddy__waiter waiter;
  eddy_runnable watch;
} branch;

enum { FEW_CASES = 4 };

typedef struct {
  eddy__wait wait;
  eddy_case *cases;
  size_t count;
  eddy_time timeout;
  eddy_runnable timer;
  branch *branches; /* one a case, once it waits */
  eddy_channel *
      *locked_channels; /* the cross-thread channels, in the order of locking; may repeat */
  size_t locked_count;
  eddy_error *case_error;
  uint32_t *order; /* of the cases' indices, in which they are tried */
  uint32_t order_of_few[FEW_CASES];
} select_op;

static eddy_channel *channel_of(const eddy_case *option) {
  return option->receive ? option->receive : option->send;
}

static bool is_cross_thread(const eddy_case *option) {
  return channel_of(option) && eddy__channel_is_cross_thread(channel_of(option));
}

/* ---- Locking ----
 * All channels are locked at once, so that no thread can make a case ready after it was tried and
 * before the select waits for it. Every select locks in the order of addresses, so that two cannot
 * deadlock. */

static int by_address(const void *a, const void *b) {
  uintptr_t first = (uintptr_t) * (eddy_channel *const *)a;
  uintptr_t second = (uintptr_t) * (eddy_channel *const *)b;
  return (first > second) - (first < second);
}

static int list_channels_to_lock(select_op *select) {
  for (size_t i = 0; i < select->count; i++) {
    if (!is_cross_thread(&select->cases[i]))
      continue;
    if (!select->locked_channels &&
        !(select->locked_channels = calloc(select->count, sizeof(eddy_channel *))))
      return -ENOMEM;
    select->locked_channels[select->locked_count++] = channel_of(&select->cases[i]);
  }
  if (select->locked_channels)
    qsort(select->locked_channels, select->locked_count, sizeof(eddy_channel *), by_address);
  return 0;
}

static void for_each_locked(select_op *select, void (*action)(eddy_channel *)) {
  for (size_t i = 0; i < select->locked_count; i++)
    if (i == 0 || select->locked_channels[i] != select->locked_channels[i - 1])
      action(select->locked_channels[i]);
}

/* ---- Trying ---- */

static int check_cases(const select_op *select) {
  if (select->count > INT_MAX)
    return eddy_fail(-EINVAL, "select has more than %d cases", INT_MAX);
  for (size_t i = 0; i < select->count; i++) {
    const eddy_case *option = &select->cases[i];
    if (!!option->receive + !!option->send + !!option->promise > 1)
      return eddy_fail(-EINVAL, "case %zu of select sets more than one of its fields", i);
    if (channel_of(option) && eddy__channel_check(channel_of(option)) < 0)
      return -EPERM;
    if (check_promise(option->promise) < 0)
      return -EPERM;
  }
  return 0;
}

/* Pseudo-random, because plain rotation falls into step with a loop of several selects. */
static uint32_t random_below(uint64_t *state, uint32_t bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return ((*state >> 32) * bound) >> 32;
}

/* Every order must be as likely. With only a random start, the case that follows a long run of idle
 * ones would nearly always come before its neighbour. */
static int shuffle(select_op *select) {
  static const eddy_loop_state_type generator = {.size = sizeof(uint64_t)};
  uint64_t *state = eddy_loop_state(&generator);
  uint32_t *order =
      select->count <= FEW_CASES ? select->order_of_few : eddy_alloc(select->count * sizeof *order);
  select->order = order;
  if (!state || !order)
    return -ENOMEM;
  for (uint32_t i = 0; i < select->count; i++) {
    uint32_t place = random_below(state, i + 1);
    order[i] = i;
    order[i] = order[place];
    order[place] = i;
  }
  return 0;
}

static int try_case(eddy_case *option, bool locked, eddy__after_unlock *after) {
  if (channel_of(option) && !locked)
    return eddy__channel_move(channel_of(option), &option->value, option->send != NULL, after);
  if (option->receive)
    return eddy__channel_get(option->receive, &option->value, after);
  if (option->send)
    return eddy__channel_put(option->send, &option->value, after);
  if (option->promise && eddy_promise_settled(option->promise))
    return eddy_promise_peek(option->promise, &option->value);
  return EDDY__NOT_READY;
}

/* Records the outcome of the chosen case. Its error is made current when the select ends. */
static int choose(select_op *select, size_t index, int result) {
  select->cases[index].result = result;
  if (result < 0)
    select->case_error = eddy_error_take(result);
  return (int)index;
}

/* Returns the index of the case that it completed, or -ETIMEDOUT. */
static int try_cases(select_op *select, bool locked, eddy__after_unlock *after) {
  for (size_t i = 0; i < select->count; i++) {
    size_t index = select->order[i];
    int result = try_case(&select->cases[index], locked, after);
    if (result != EDDY__NOT_READY)
      return choose(select, index, result);
  }
  return -ETIMEDOUT;
}

/* ---- Waiting ---- */

static void channel_ready(eddy__waiter *waiter) {
  select_op *select = (select_op *)waiter->wait;
  size_t index = EDDY_CONTAINER(waiter, branch, waiter) - select->branches;
  assert(index < select->count);
  select->cases[index].result = waiter->result;
  select->case_error = waiter->error;
  eddy_op_complete(&select->wait.op, (int64_t)index);
}

static int promise_ready(eddy_runnable *runnable) {
  branch *watcher = EDDY_CONTAINER(runnable, branch, watch);
  select_op *select = (select_op *)watcher->waiter.wait;
  size_t index = watcher - select->branches;
  if (eddy__wait_decide(&select->wait))
    eddy_op_complete(&select->wait.op,
                     choose(select, index, try_case(&select->cases[index], false, NULL)));
  return 0;
}

static int time_is_up(eddy_runnable *runnable) {
  select_op *select = EDDY_CONTAINER(runnable, select_op, timer);
  if (eddy__wait_decide(&select->wait))
    eddy_op_complete(&select->wait.op, -ETIMEDOUT);
  return 0;
}

/* Neither is cancelled by itself: both end with the operation. */
static const eddy_runnable_type watch_type = {"select promise", promise_ready, .passive = true};
static const eddy_runnable_type timer_type = {"select timeout", time_is_up, .passive = false};

static void wait_for_case(select_op *select, eddy_case *option, branch *own) {
  *own = (branch){.waiter = {.wait = &select->wait, .value = &option->value}};
  if (option->receive) {
    eddy__waiter_enqueue(&own->waiter, option->receive, &option->receive->receivers);
  } else if (option->send) {
    eddy__waiter_enqueue(&own->waiter, option->send, &option->send->senders);
  } else if (option->promise) {
    eddy_runnable_open(&own->watch, &watch_type, select->wait.op.runnable.context);
    eddy__promise_watch(option->promise, &own->watch);
  }
}

static int64_t wait_for_cases(select_op *select) {
  if (select->locked_channels && eddy__wait_open_port(&select->wait) < 0)
    return -ENOMEM;
  if (select->count && !(select->branches = eddy_alloc(select->count * sizeof(branch))))
    return -ENOMEM;
  select->wait.complete = channel_ready;
  for (size_t i = 0; i < select->count; i++)
    wait_for_case(select, &select->cases[select->order[i]], &select->branches[select->order[i]]);
  if (select->timeout != EDDY_FOREVER) {
    eddy_runnable_open(&select->timer, &timer_type, select->wait.op.runnable.context);
    eddy_runnable_schedule_at(&select->timer, eddy_deadline(select->timeout));
  }
  return EDDY_PENDING;
}

/* ---- The operation ---- */

/* Another thread may have made a case ready meanwhile, so this tries again with every lock held. */
static int64_t lock_and_wait(select_op *select, eddy__after_unlock *after) {
  if (list_channels_to_lock(select) < 0)
    return -ENOMEM;
  for_each_locked(select, eddy__channel_lock);
  int64_t result = select->locked_channels ? try_cases(select, true, after) : -ETIMEDOUT;
  if (result == -ETIMEDOUT)
    result = wait_for_cases(select);
  for_each_locked(select, eddy__channel_unlock);
  return result;
}

static int64_t select_start(eddy_op *op) {
  select_op *select = (select_op *)op;
  int64_t result = check_cases(select) ?: shuffle(select);
  if (result < 0)
    return result;
  eddy__after_unlock after = {0};
  result = try_cases(select, false, &after);
  if (result == -ETIMEDOUT && select->timeout > 0)
    result = lock_and_wait(select, &after);
  eddy__after_unlock_run(&after);
  return result;
}

static void close_if_open(eddy_runnable *runnable) {
  if (runnable->context)
    eddy_runnable_close(runnable);
}

static void select_finish(eddy_op *op) {
  select_op *select = (select_op *)op;
  if (select->branches) {
    for (size_t i = 0; i < select->count; i++) {
      eddy__waiter_dequeue(&select->branches[i].waiter);
      close_if_open(&select->branches[i].watch);
    }
    eddy_dealloc(select->branches, select->count * sizeof(branch));
  }
  close_if_open(&select->timer);
  eddy_port_release(select->wait.port);
  free(select->locked_channels);
  if (select->order && select->count > FEW_CASES)
    eddy_dealloc(select->order, select->count * sizeof *select->order);
  if (op->result >= 0 && select->cases[op->result].receive && select->cases[op->result].result > 0)
    eddy_value_unpark(select->cases[op->result].value);
  if (select->case_error)
    eddy_rethrow(select->case_error);
}

static const eddy_op_type select_type = {"select",          sizeof(select_op), select_start,
                                         eddy__wait_cancel, select_finish,     .passive = true};

int eddy_select(eddy_case *cases, size_t count, eddy_time timeout) {
  select_op select = {.cases = cases, .count = count, .timeout = timeout};
  return (int)eddy_op_await(&select_type, &select.wait.op);
}

eddy_id eddy_select_cb(eddy_case *cases, size_t count, eddy_time timeout, eddy_callback *callback,
                       void *data) {
  select_op select = {.cases = cases, .count = count, .timeout = timeout};
  return eddy_op_submit(&select_type, &select.wait.op, callback, data);
}

/* The start of the poll phase: hand batched work over, decide how long to wait, and collect. */
#include "host.h"

void eddy__flush_soon(eddy_flusher *flusher) {
  if (!eddy_list_empty(&flusher->link))
    return;
  eddy_list_push(&eddy__loop->flushers, &flusher->link);
  tell_host(eddy__loop);
}

static void run_flushers(eddy_loop *loop) {
  /* One flusher may feed another, as TLS does a socket. One that keeps asking waits a turn. */
  enum { MOST_ROUNDS = 4 };
  eddy_context *outer = loop->context;
  loop->context = &loop->background;
  for (int round = 0; round < MOST_ROUNDS && !eddy_list_empty(&loop->flushers); round++) {
    eddy_link due;
    eddy_list_init(&due);
    eddy_list_splice(&due, &loop->flushers);
    for (eddy_link *link; (link = eddy_list_pop(&due));) {
      eddy_flusher *flusher = EDDY_CONTAINER(link, eddy_flusher, link);
      flusher->flush(flusher);
    }
  }
  loop->context = outer;
}

void eddy_flush_now(void) {
  eddy_loop *loop = eddy__loop;
  run_flushers(loop);
  eddy__sys_backend_submit(loop->backend);
}

static inline bool has_ready_work(const eddy_loop *loop) {
  /* Watchers, and unreferenced immediates, are no reason to stay awake. */
  enum { LET_LOOP_WAIT = PHASE_BIT(PREPARE) | PHASE_BIT(CHECK) | PHASE_BIT(IMMEDIATES) };
  if (any_referenced(&loop->queues[EDDY_PHASE_IMMEDIATES]) || !eddy_list_empty(&loop->flushers))
    return true;
  for (unsigned marked = loop->marked & ~LET_LOOP_WAIT; marked; marked &= marked - 1)
    if (!eddy_list_empty(&loop->queues[__builtin_ctz(marked)]))
      return true;
  return false;
}

static bool timer_is_due(eddy_loop *loop) {
  eddy_time next = eddy__wheel_next(&loop->timers);
  return next != EDDY_FOREVER && next <= eddy_now();
}

bool eddy__has_work_now(eddy_loop *loop) {
  return loop->stopping || !eddy_list_empty(&loop->batch) || has_ready_work(loop) ||
         engine_pending(loop) || inbox_has_messages(&loop->inbox) || timer_is_due(loop);
}

static inline void collect(eddy_loop *loop, eddy_time timeout) {
  inbox *inbox = &loop->inbox;
  if (timeout) {
    if (is_observed(loop))
      eddy__observe_wait(loop);
    eddy__count_time(loop, &loop->busy_time);
    atomic_store(&inbox->sleeping, true);
  }
  int status = eddy__sys_backend_wait(loop->backend, inbox_has_messages(inbox) ? 0 : timeout);
  if (timeout) {
    atomic_store_explicit(&inbox->sleeping, false, memory_order_relaxed);
    eddy__count_time(loop, &loop->idle_time);
  }
  if (UNLIKELY(status < 0))
    eddy__report(
        loop, eddy_error_new(status, NULL, "cannot wait for I/O: %s", eddy__sys_error_text(status)),
        false);
  if (inbox_has_messages(inbox))
    eddy__inbox_deliver(inbox);
}

static void wait_in_virtual_time(eddy_loop *loop) {
  eddy_time next = eddy__wheel_next(&loop->timers);
  if (next > loop->virtual_now && (next == EDDY_FOREVER || loop->work_in_flight)) {
    collect(loop, EDDY_FOREVER);
    return;
  }
  collect(loop, 0);
  if (next > loop->virtual_now && !has_ready_work(loop))
    loop->virtual_now = next;
}

static void wait_for_work(eddy_loop *loop) {
  eddy_time wake = eddy__wheel_next(&loop->timers), timeout = EDDY_FOREVER;
  if (wake != EDDY_FOREVER) {
    eddy_time now = eddy_real_now();
    wake = wake > now ? coalesce_plan_wake(&loop->coalescing, wake, now) : now;
    timeout = wake - now;
  }
  /* Short work, or the next post of an exchange, comes sooner than this could sleep and wake.
   * Two threads that pass lines through a small channel run nearly four times as fast for it. */
  bool expects_message = loop->work_in_flight || loop->inbox.had_posts;
  if (timeout && expects_message && !inbox_has_messages(&loop->inbox)) {
    loop->inbox.had_posts = false;
    eddy__sys_backend_submit(loop->backend);
    if (has_ready_work(loop) || eddy__spin(&loop->inbox.spinner, inbox_has_messages, &loop->inbox))
      timeout = 0;
  }
  collect(loop, timeout);
  if (timeout && loop->recent_time >= wake)
    coalesce_note_wake(&loop->coalescing, loop->recent_time);
}

void eddy__poll(eddy_loop *loop, bool may_wait) {
  if (!eddy_list_empty(&loop->flushers))
    run_flushers(loop);
  if (!may_wait || has_ready_work(loop) || loop->stopping || !eddy_loop_alive(loop))
    collect(loop, 0);
  else if (loop->options.virtual_time)
    wait_in_virtual_time(loop);
  else
    wait_for_work(loop);
}

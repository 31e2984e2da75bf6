/* What the loop tells of itself: to observers as it happens, and in figures when asked. */
#include "loop.h"

#define TELL_OBSERVERS(loop, event, ...)                                                           \
  EDDY_LIST_EACH (link, &(loop)->observers) {                                                      \
    eddy_observer *observer = EDDY_CONTAINER(link, eddy_observer, link);                           \
    if (observer->event)                                                                           \
      observer->event(observer, ##__VA_ARGS__);                                                    \
  }

void eddy_observe(eddy_observer *observer) {
  eddy_list_push(&eddy__loop->observers, &observer->link);
}

void eddy__observe_opening(eddy_loop *loop, const eddy_runnable *runnable) {
  TELL_OBSERVERS(loop, opened, runnable);
}

void eddy__observe_scheduling(eddy_loop *loop, const eddy_runnable *runnable, eddy_phase phase) {
  TELL_OBSERVERS(loop, scheduled, runnable, phase);
}

void eddy__observe_before(eddy_loop *loop, const eddy_runnable *runnable, eddy_phase phase) {
  TELL_OBSERVERS(loop, before, runnable, phase);
}

void eddy__observe_after(eddy_loop *loop) { TELL_OBSERVERS(loop, after); }

void eddy__observe_work(eddy_loop *loop, const eddy_runnable *runnable,
                        const eddy_work_span *span) {
  TELL_OBSERVERS(loop, worked, runnable, span);
}

void eddy__observe_wait(eddy_loop *loop) { TELL_OBSERVERS(loop, waiting); }

void eddy__count_time(eddy_loop *loop, eddy_time *total) {
  eddy_time now = eddy_real_now();
  if (total)
    *total += now - loop->recent_time;
  loop->recent_time = now;
}

uint64_t eddy__turn(void) { return eddy__loop->turns; }

static size_t length_of(const eddy_link *list) {
  size_t length = 0;
  EDDY_LIST_EACH (link, list)
    length += !EDDY_RUNNABLE_OF(link)->internal;
  return length;
}

eddy_loop_stats eddy_stats(void) {
  eddy_loop *loop = eddy__loop;
  /* A signal's handler may ask while the loop waits. */
  bool busy = loop->running && !atomic_load(&loop->inbox.sleeping);
  if (loop->running || loop->turns)
    eddy__count_time(loop, busy ? &loop->busy_time : &loop->idle_time);
  eddy_loop_stats stats = {.turns = loop->turns, .busy = loop->busy_time, .idle = loop->idle_time};
  for (int phase = 0; phase < EDDY_PHASE_COUNT; phase++)
    stats.ready[phase] = length_of(&loop->queues[phase]);
  stats.ready[loop->phase] += length_of(&loop->batch);
  eddy__pool_stats(loop, &stats);
  return stats;
}

/* Collecting garbage at times when the engine would not.
 *
 * The engine looks for cycles only as its heap grows, so what a burst leaves behind would stay for
 * as long as the script is then idle. Once callbacks have run on a heap that is not small, a
 * background timer waits for the loop to be idle, and collects. It waits longer after each time
 * that it finds little, and is not started again until a callback has run. */
#include "engine/runtime.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/stats.h>
#include <sys/param.h>

#define WORTH_COLLECTING ((size_t)4 << 20)
#define SHORTEST_WAIT EDDY_SECONDS(1)
#define LONGEST_WAIT EDDY_SECONDS(300)

/* The loop is idle if it works for less than a part in so many. */
enum { IDLE_RATIO = 50 };

void eddy__js_collect(eddy_js *js) {
  /* Only the second run sees to the weak references to what the first has freed. */
  JS_RunGC(js->rt);
  JS_RunGC(js->rt);
  eddy_trim_memory();
}

static int collect_if_idle(eddy_runnable *runnable);

static void wait_for_idle(eddy_js *js, eddy_time wait) {
  static const eddy_runnable_type TYPE = {.name = "garbage collector", .run = collect_if_idle};
  js->collector.wait = wait;
  js->collector.busy_before = eddy_stats().busy;
  eddy_runnable_schedule_background(&js->collector.runnable, &TYPE, wait);
}

static int collect_if_idle(eddy_runnable *runnable) {
  eddy_js *js = EDDY_CONTAINER(runnable, eddy_js, collector.runnable);
  js_collector *self = &js->collector;
  if ((eddy_stats().busy - self->busy_before) * IDLE_RATIO > self->wait) {
    wait_for_idle(js, self->wait);
    return 0;
  }
  eddy_runnable_close(runnable);
  size_t size_before = js->heap_size;
  eddy_time start = eddy_real_now();
  eddy_context_hold(&js->context); /* a finalizer may release the last other hold */
  JS_RunGC(js->rt);
  bool found_much = js->heap_size < size_before - size_before / 8;
  if (found_much)
    eddy__js_collect(js);
  self->least_wait = MAX(SHORTEST_WAIT, (eddy_real_now() - start) * 10);
  self->wait = found_much ? self->least_wait : MAX(self->least_wait, self->wait * 2);
  self->wait = MIN(self->wait, LONGEST_WAIT);
  self->collected_size = js->heap_size;
  self->notice_above = js->heap_size < WORTH_COLLECTING ? js->heap_size + WORTH_COLLECTING / 2 : 0;
  eddy_context_release(&js->context);
  return 0;
}

void eddy__js_collector_open(eddy_js *js) {
  js->collector = (js_collector){.least_wait = SHORTEST_WAIT, .notice_above = WORTH_COLLECTING};
}

void eddy__js_collect_when_idle(eddy_js *js) {
  js_collector *self = &js->collector;
  size_t grown = self->collected_size + MAX(WORTH_COLLECTING / 2, self->collected_size / 8);
  bool has_grown = js->heap_size > grown;
  self->notice_above = has_grown ? SIZE_MAX : grown;
  wait_for_idle(js, has_grown ? self->least_wait : self->wait);
}

void eddy__js_collector_close(eddy_js *js) {
  js->collector.notice_above = SIZE_MAX;
  if (js->collector.runnable.context)
    eddy_runnable_close(&js->collector.runnable);
}

/* Metrics, and the explanation of C callbacks. */
#include "support.h"

#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static eddy_metrics read_metrics(void) {
  eddy_metrics metrics;
  assert_ok(eddy_metrics_read(&metrics));
  return metrics;
}

static void assert_close_above(eddy_time value, eddy_time exact) {
  assert_in_range(value, exact, exact + exact / 16);
}

VIRTUAL_TEST(a_stall_weighs_on_the_delay_by_its_length) {
  assert_ok(eddy_delay_sampling_start(0));
  assert_int_equal(eddy_delay_sampling_start(0), -EBUSY);
  assert_ok(eddy_sleep(EDDY_MS(805)));
  assert_int_equal(read_metrics().delay.samples, 80);
  assert_int_equal(read_metrics().delay.max, 0);

  /* The next 20 samples are 195, 185, ... 5 ms late. */
  assert_ok(eddy_clock_advance(EDDY_MS(200)));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  eddy_metrics metrics = read_metrics();
  assert_int_equal(metrics.delay.samples, 100);
  assert_int_equal(metrics.delay.p50, 0);
  assert_close_above(metrics.delay.p90, EDDY_MS(95));
  assert_close_above(metrics.delay.p99, EDDY_MS(185));
  assert_int_equal(metrics.delay.max, EDDY_MS(195));

  eddy_delay_sampling_stop();
  assert_int_equal(read_metrics().delay.samples, 0);
  return eddy_delay_sampling_start(EDDY_SECONDS(1));
}

TASK_TEST(time_is_busy_or_idle) {
  eddy_time start = eddy_now();
  eddy_loop_stats first = eddy_stats();
  burn(EDDY_MS(20));
  eddy_loop_stats burnt = eddy_stats();
  assert_true(burnt.busy - first.busy >= EDDY_MS(20));
  assert_int_equal(burnt.idle, first.idle);

  while (eddy_stats().idle - burnt.idle < EDDY_MS(20))
    assert_ok(eddy_sleep(EDDY_MS(20)));
  eddy_metrics last = read_metrics();
  assert_true(last.loop.busy + last.loop.idle - first.busy - first.idle <= eddy_now() - start);
  assert_true(last.busy_share > 0 && last.busy_share < 1);
  return 0;
}

static int block(void *gate) { return sem_wait(gate); }

static int nothing(void *data) { return 0; }

TASK_TEST_WITH(queues_and_lanes_have_depths, .blocking_threads = 2) {
  sem_t gate;
  sem_init(&gate, 0, 0);
  EDDY_SCOPE(scope, .name = NULL);
  for (int i = 0; i < 5; i++)
    assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, block, &gate, NULL, NULL));
  while (read_metrics().loop.blocking.busy < 2)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  for (int i = 0; i < 3; i++)
    assert_ok(eddy_immediate(nothing, NULL));
  assert_ok(eddy_next_tick(nothing, NULL));
  assert_ok(eddy_timeout(1, nothing, NULL));
  assert_ok(eddy_spawn(scope, nothing, NULL));

  eddy_metrics metrics = read_metrics();
  assert_int_equal(metrics.loop.blocking.in_flight, 5);
  assert_int_equal(metrics.loop.blocking.threads, 2);
  assert_int_equal(metrics.loop.cpu.in_flight, 0);
  assert_int_equal(metrics.loop.ready[EDDY_PHASE_IMMEDIATES], 3);
  assert_int_equal(metrics.loop.ready[EDDY_PHASE_TICKS], 1);
  assert_int_equal(metrics.timers, 1);
  assert_int_equal(metrics.tasks, 2);
  for (int i = 0; i < 5; i++)
    sem_post(&gate);
  return eddy_scope_join(scope);
}

static void each_callback_is_explained(void **state) {
  char *text, *wanted;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  eddy_loop *loop;
  assert_ok(eddy_loop_new(&(eddy_loop_options){.virtual_time = true}, &loop));
  assert_ok(eddy_explain_start(out));
  const int line = __LINE__;
  assert_ok(eddy_timeout(EDDY_MS(5), nothing, NULL));
  assert_ok(eddy_spawn(NULL, nothing, NULL));
  assert_ok(eddy_next_tick(nothing, NULL));
  assert_ok(eddy_loop_finish(loop));
  eddy_explain_stop();
  assert_ok(eddy_immediate(nothing, NULL));
  assert_ok(eddy_loop_finish(loop));
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(fclose(out), 0);
  assert_ok(asprintf(&wanted,
                     "eddy: turn 0   ticks      tick at %s:%d\n"
                     "eddy: turn 1   pending    task \"nothing\": start at %s:%d\n"
                     "eddy: turn 2   timers     timer at %s:%d\n",
                     __FILE__, line + 3, __FILE__, line + 2, __FILE__, line + 1));
  assert_string_equal(text, wanted);
  free(wanted);
  free(text);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stall_weighs_on_the_delay_by_its_length),
      cmocka_unit_test(time_is_busy_or_idle),
      cmocka_unit_test(queues_and_lanes_have_depths),
      cmocka_unit_test(each_callback_is_explained),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The frame budget. */
#include "support.h"

#include <eddy/list.h>
#include <string.h>

static eddy_loop *new_loop(bool virtual_time) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(&(eddy_loop_options){.virtual_time = virtual_time}, &loop));
  return loop;
}

/* --- Seeded programs: each callback logs its number, takes some time and starts more. --- */

enum { MOST_STARTS = 400, MOST_LOGGED = 16 * MOST_STARTS, SEEDS = 300, CHECK_WATCHER = -1 };

typedef struct trace {
  int count;
  int order[MOST_LOGGED];
} trace;

static struct {
  uint64_t seed;
  int starts;
  eddy_id last;
  trace trace;
} program;

static int log_number(void *number) {
  assert_true(program.trace.count < MOST_LOGGED);
  program.trace.order[program.trace.count++] = (int)(intptr_t)number;
  return 0;
}

static void start_something(void);

static int step(void *number) {
  log_number(number);
  assert_ok(eddy_clock_advance(EDDY_US(random_below(&program.seed, 20))));
  for (uint32_t more = random_below(&program.seed, 4); more > 0; more--)
    start_something();
  return 0;
}

static int step_after(eddy_value *value, eddy_value *result, void *number) { return step(number); }

static int step_as_task(void *number) {
  step(number);
  EDDY_TRY(eddy_yield());
  step(number);
  EDDY_TRY(eddy_await(eddy_resolved(eddy_number(0)), NULL));
  return step(number);
}

static void start_something(void) {
  if (program.starts == MOST_STARTS)
    return;
  void *number = (void *)(intptr_t)program.starts++;
  eddy_port *port;
  switch (random_below(&program.seed, 8)) {
  case 0:
    program.last = eddy_timeout(EDDY_US(random_below(&program.seed, 300)), step, number);
    break;
  case 1:
    program.last = eddy_immediate(step, number);
    break;
  case 2:
    program.last = eddy_next_tick(step, number);
    break;
  case 3:
    program.last = eddy_microtask(step, number);
    break;
  case 4:
    eddy_promise_release(eddy_then(eddy_resolved(eddy_number(0)), step_after, number));
    break;
  case 5:
    assert_ok(eddy_task_start(NULL, step_as_task, number, NULL, NULL));
    break;
  case 6:
    assert_ok(eddy_port_open(&port));
    assert_ok(eddy_post(port, step, number));
    assert_ok(eddy_post(port, step, number));
    eddy_port_release(port);
    break;
  default:
    eddy_cancel(program.last);
  }
}

static int end_watchers(void *watchers) {
  return eddy_cancel(((eddy_id *)watchers)[0]) ?: eddy_cancel(((eddy_id *)watchers)[1]);
}

/* Keeps the loop from resting, where only an unbroken run would move the virtual clock. */
static int beat(void *watchers) {
  assert_ok(eddy_clock_advance(EDDY_US(10)));
  if (eddy_now() > EDDY_MS(10))
    return end_watchers(watchers);
  return eddy_immediate(beat, watchers) < 0 ? -ENOMEM : 0;
}

static trace run_program(uint64_t seed, bool sliced) {
  eddy_loop *loop = new_loop(true);
  memset(&program, 0, sizeof program);
  program.seed = seed;
  eddy_id watchers[] = {eddy_watch_check(log_number, (void *)CHECK_WATCHER),
                        eddy_watch_prepare(log_number, (void *)(CHECK_WATCHER - 1))};
  assert_ok(eddy_immediate(beat, watchers));
  for (int i = 0; i < 8; i++)
    start_something();
  int left = EDDY_WORK_READY;
  while (sliced && left == EDDY_WORK_READY)
    left = eddy_loop_run_for(loop, EDDY_US(random_below(&seed, 3) * random_below(&seed, 40)));
  assert_ok(left);
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_ok(eddy_loop_free(loop));
  return program.trace;
}

static void random_slices_keep_the_order_of_one_run(void **state) {
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    trace whole = run_program(seed, false), sliced = run_program(seed, true);
    if (memcmp(&whole, &sliced, sizeof whole) != 0)
      fail_msg("seed %d: slices changed the order", (int)seed);
  }
}

/* --- Floods --- */

static struct {
  eddy_id (*start)(eddy_fn *fn, void *data);
  eddy_time cost;
  int count;
} flood;

static int again(void *data) {
  flood.count++;
  if (flood.cost)
    assert_ok(eddy_clock_advance(flood.cost));
  flood.start(again, NULL);
  return 0;
}

static eddy_id timeout_now(eddy_fn *fn, void *data) { return eddy_timeout(0, fn, data); }

static eddy_id (*const FLOODS[])(eddy_fn *, void *) = {eddy_microtask, eddy_next_tick,
                                                       eddy_immediate, timeout_now};

static eddy_loop *start_flood(size_t kind, bool virtual_time, eddy_time cost) {
  eddy_loop *loop = new_loop(virtual_time);
  flood.start = FLOODS[kind];
  flood.cost = cost;
  flood.count = 0;
  assert_ok(flood.start(again, NULL));
  return loop;
}

static void a_budget_is_overrun_by_at_most_one_callback(void **state) {
  for (size_t kind = 0; kind < COUNT(FLOODS); kind++) {
    eddy_loop *loop = start_flood(kind, true, EDDY_US(7));
    for (int frame = 0; frame < 50; frame++) {
      eddy_time start = eddy_now();
      assert_int_equal(eddy_loop_run_for(loop, EDDY_MS(2)), EDDY_WORK_READY);
      assert_in_range(eddy_now() - start, flood.cost, EDDY_MS(2) + flood.cost - 1);
    }
    assert_ok(eddy_loop_free(loop));
  }
}

/* In seconds, so that the real clock cannot end the budget first. */
static void a_budget_is_used_up(void **state) {
  for (size_t kind = 0; kind < COUNT(FLOODS); kind++) {
    eddy_loop *loop = start_flood(kind, true, EDDY_SECONDS(7));
    assert_int_equal(eddy_loop_run_for(loop, EDDY_SECONDS(700)), EDDY_WORK_READY);
    assert_int_equal(flood.count, 100);
    assert_int_equal(eddy_loop_run_for(loop, 0), EDDY_WORK_READY);
    assert_int_equal(flood.count, 101);
    assert_ok(eddy_loop_free(loop));
  }
}

static void real_time_ends_a_budget_on_either_clock(void **state) {
  for (int virtual_time = 0; virtual_time < 2; virtual_time++) {
    eddy_loop *loop = start_flood(0, virtual_time, 0);
    assert_ok(eddy_immediate(note, "starved"));
    for (int frame = 0; frame < 3; frame++)
      assert_int_equal(eddy_loop_run_for(loop, EDDY_MS(2)), EDDY_WORK_READY);
    assert_notes("");
    assert_ok(eddy_loop_free(loop));
  }
}

/* --- Rest --- */

static void watchers_see_the_frames_between_work_as_one_wait(void **state) {
  eddy_loop *loop = new_loop(true);
  assert_ok(eddy_watch_prepare(note, "prepare"));
  assert_ok(eddy_watch_check(note, "check"));
  assert_ok(eddy_timeout(EDDY_MS(5), note, "timer"));
  for (int frame = 0; frame < 10; frame++) {
    assert_int_equal(eddy_loop_run_for(loop, EDDY_FOREVER), EDDY_WORK_WAITING);
    assert_ok(eddy_clock_advance(EDDY_MS(1)));
  }
  assert_notes("prepare check timer prepare");
  assert_ok(eddy_loop_free(loop));
}

static int run_inside(void *loop) {
  assert_int_equal(eddy_loop_run_for(loop, 0), -EBUSY);
  return note("refused");
}

static void a_callback_cannot_run_its_own_loop(void **state) {
  eddy_loop *loop = new_loop(false);
  assert_ok(eddy_immediate(run_inside, loop));
  assert_int_equal(eddy_loop_run_for(loop, EDDY_FOREVER), EDDY_WORK_NONE);
  assert_notes("refused");
  assert_ok(eddy_loop_free(loop));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_slices_keep_the_order_of_one_run),
      cmocka_unit_test(a_budget_is_overrun_by_at_most_one_callback),
      cmocka_unit_test(a_budget_is_used_up),
      cmocka_unit_test(real_time_ends_a_budget_on_either_clock),
      cmocka_unit_test(watchers_see_the_frames_between_work_as_one_wait),
      cmocka_unit_test(a_callback_cannot_run_its_own_loop),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Random trees of scopes, domains, tasks, timers and promises that fail and are cancelled at random
 * points. Nothing outlives its scope, no limit is passed, no failure is dropped, each value is
 * freed once, and nothing hangs. */
#include "support.h"

#include <stdlib.h>

enum { MOST_FAILURES = 4096, DEEPEST = 4 };

/* Lives in the frame of the function that declared the scope. */
typedef struct frame {
  int depth;
  size_t limit, running, unfinished;
} frame;

static uint64_t seed;
static int values, failures;
static bool seen[MOST_FAILURES];

static uint32_t roll(uint32_t bound) { return random_below(&seed, bound); }

static int plant_failure(void) { return eddy_fail(-EIO, "%d", failures++); }

static int see(eddy_error *error, void *data) {
  if (eddy_error_code(error) == -EIO)
    seen[strtol(eddy_error_message(error), NULL, 10)] = true;
  for (size_t i = 0; eddy_error_other(error, i); i++)
    see(eddy_error_other(error, i), NULL);
  return 0;
}

static void drop_value(void *value) {
  values--;
  free(value);
}

static eddy_value new_value(void) {
  values++;
  return eddy_pointer(malloc(1), drop_value);
}

static eddy_promise *random_promise(int depth);

static int produce(eddy_value *result, void *data) {
  EDDY_TRY(eddy_sleep(roll(10)));
  *result = new_value();
  return roll(6) ? 0 : -ERANGE;
}

static int transform(eddy_value *value, eddy_value *result, void *data) {
  *result = roll(3) ? new_value() : eddy_promise_value(random_promise(1));
  return roll(8) ? 0 : -ERANGE;
}

static int recover(eddy_error *error, eddy_value *result, void *data) {
  return transform(NULL, result, NULL);
}

static int do_nothing(void *data) { return 0; }

static eddy_promise *random_combination(int depth) {
  eddy_promise *shared = random_promise(depth);
  eddy_promise *members[] = {eddy_promise_retain(shared), random_promise(depth), shared};
  eddy_promise *(*rules[])(eddy_promise *const *, size_t) = {eddy_all, eddy_all_settled, eddy_race,
                                                             eddy_any};
  return rules[roll(COUNT(rules))](members, COUNT(members));
}

static eddy_promise *random_promise(int depth) {
  eddy_promise *promise;
  switch (roll(depth ? 8 : 3)) {
  case 0:
    return eddy_resolved(new_value());
  case 1:
    return EDDY_PROMISE(eddy_sleep_cb, roll(10));
  case 2:
    return eddy_async(produce, NULL);
  case 3:
    return eddy_then(random_promise(depth - 1), transform, NULL);
  case 4:
    return eddy_catch(random_promise(depth - 1), recover, NULL);
  case 5:
    return eddy_finally(random_promise(depth - 1), do_nothing, NULL);
  case 6:
    promise = random_promise(depth - 1);
    eddy_promise_cancel(promise);
    return promise;
  default:
    return random_combination(depth - 1);
  }
}

static int random_scope(void *outer);

static int child(void *data) {
  frame *scope = data;
  assert_true(++scope->running <= scope->limit || scope->limit == 0);
  int status = eddy_sleep(roll(10));
  if (scope->depth < DEEPEST && roll(2))
    status = random_scope(scope);
  else if (roll(3) == 0)
    status = plant_failure();
  scope->running--;
  scope->unfinished--;
  return status;
}

static int fire(void *data) { return roll(8) ? 0 : plant_failure(); }

static void finish_timer(void *scope) { ((frame *)scope)->unfinished--; }

static int start_child(eddy_scope *scope, frame *frame) {
  eddy_task *task = NULL;
  eddy_task_options options = {.eager = roll(2)};
  frame->unfinished++;
  int status = eddy_task_start(scope, child, frame, &options, roll(3) ? NULL : &task);
  frame->unfinished -= status < 0;
  if (!task)
    return status;
  if (roll(2))
    eddy_task_cancel(task);
  if (roll(2))
    return eddy_task_join(task);
  eddy_task_release(task);
  return 0;
}

static int random_step(eddy_scope *scope, frame *frame) {
  eddy_id id;
  switch (roll(10)) {
  case 0:
    id = eddy_timeout(roll(20), fire, frame);
    frame->unfinished += eddy_own_data(id, finish_timer) == 0;
    if (roll(2))
      eddy_unref(id);
    return 0;
  case 1:
    eddy_promise_release(random_promise(3));
    return 0;
  case 2:
    return eddy_await(random_promise(3), NULL);
  case 3:
    return frame->depth < DEEPEST ? eddy_domain_run(random_scope, frame) : 0;
  case 4:
    if (roll(3) == 0)
      eddy_scope_cancel(scope);
    return eddy_sleep(roll(10));
  default:
    return start_child(scope, frame);
  }
}

static int fill_scope(frame *frame) {
  EDDY_SCOPE(scope, .limit = frame->limit, .timeout = roll(2) ? roll(40) : 0,
             .shield = roll(6) == 0, .supervise = roll(4) == 0, .on_error = roll(6) ? NULL : see);
  for (uint32_t steps = roll(7); steps; steps--)
    EDDY_TRY(random_step(scope, frame));
  return roll(5) ? eddy_scope_join(scope) : 0;
}

static int random_scope(void *outer) {
  frame own = {.depth = outer ? ((frame *)outer)->depth + 1 : 0, .limit = roll(4)};
  int status = fill_scope(&own);
  assert_int_equal(own.unfinished, 0);
  return status;
}

static void random_trees_keep_the_rules(void **state) {
  eddy_loop_options options = {
      .virtual_time = true, .on_uncaught = see, .on_unhandled_rejection = see};
  int planted = 0;
  for (uint64_t first = 1; first <= 3000; first++) {
    seed = first;
    failures = 0;
    run_task(&options, random_scope, NULL);
    assert_int_equal(values, 0);
    for (int i = 0; i < failures; i++) {
      if (!seen[i])
        fail_msg("seed %d dropped failure %d", (int)first, i);
      seen[i] = false;
    }
    planted += failures;
  }
  assert_true(planted > 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_trees_keep_the_rules)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Task-local values, as work on the pool sees them. THREADED */
#include "support.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static const char request_key;

static void drop_word(void *word) {
  note(word);
  free(word);
}

static void bind_word(const char *word) {
  assert_ok(eddy_local_set(&request_key, eddy_pointer(strdup(word), drop_word)));
}

/* It returns a failure, since cmocka's assertions work on one thread only. */
static int expect_word(void *word) {
  const char *bound = eddy_local_get(&request_key).pointer ?: "nothing";
  return strcmp(bound, word) == 0 ? 0 : eddy_fail(-EINVAL, "the work saw %s", bound);
}

static int bind_and_work(void *word) {
  bind_word(word);
  return eddy_work(EDDY_LANE_BLOCKING, expect_word, word);
}

TASK_TEST(work_sees_the_values_of_its_own_caller) {
  static char *const words[] = {"one", "two", "three", "four"};
  EDDY_SCOPE(scope);
  for (size_t i = 0; i < COUNT(words); i++)
    assert_ok(eddy_spawn(scope, bind_and_work, words[i]));
  assert_ok(eddy_scope_join(scope));
  take_notes();
  assert_ok(eddy_work(EDDY_LANE_BLOCKING, expect_word, "nothing"));
  return 0;
}

static int map_expecting(eddy_value *item, eddy_value *result, void *word) {
  return expect_word(word);
}

static int ignore(eddy_value *item, void *data) { return 0; }

static int work_expecting(const eddy_queue_entry *entry, eddy_value *result, void *word) {
  return eddy_work(EDDY_LANE_CPU, expect_word, word);
}

TASK_TEST(so_does_work_of_a_flow_and_of_a_queue) {
  EDDY_SCOPE(scope);
  bind_word("bound");
  eddy_flow *flow = eddy_flow_map_on_pool(eddy_flow_range(0, 100), map_expecting, "bound", NULL);
  assert_ok(eddy_flow_collect(flow, ignore, NULL));
  eddy_queue *queue;
  assert_ok(eddy_queue_new(&(eddy_queue_options){.task = work_expecting, .data = "bound"}, &queue));
  assert_ok(eddy_queue_add(queue, eddy_key_text("key"), NULL, NULL));
  eddy_queue_close(queue);
  assert_ok(eddy_scope_join(scope));
  assert_notes("bound");
  return 0;
}

static int expect_old_after(void *rebound) {
  while (!atomic_load((atomic_bool *)rebound))
    sched_yield();
  return expect_word("old");
}

static int pass_on(int error, eddy_value result, void *data) { return error; }

TASK_TEST(work_keeps_a_value_that_its_caller_binds_anew) {
  atomic_bool rebound = false;
  EDDY_SCOPE(scope);
  bind_word("old");
  assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, expect_old_after, &rebound, pass_on, NULL));
  bind_word("new");
  assert_notes("");
  atomic_store(&rebound, true);
  assert_ok(eddy_scope_join(scope));
  assert_notes("old new");
  return 0;
}

static int expect_once_cancelled(void *started) {
  atomic_store((atomic_bool *)started, true);
  while (!eddy_cancelled())
    sched_yield();
  return expect_word("bound");
}

TASK_TEST(cancelled_work_keeps_the_values_until_it_ends) {
  atomic_bool started = false;
  EDDY_SCOPE(scope);
  bind_word("bound");
  assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, expect_once_cancelled, &started, pass_on, NULL));
  while (!atomic_load(&started))
    assert_ok(eddy_sleep(EDDY_MS(1)));
  /* Most of these are cancelled before they start. */
  for (int i = 0; i < 100; i++)
    assert_ok(eddy_work_cb(EDDY_LANE_CPU, expect_word, "bound", pass_on, NULL));
  eddy_scope_cancel(scope);
  assert_notes("");
  assert_ok(eddy_scope_join(scope));
  assert_notes("bound");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(work_sees_the_values_of_its_own_caller),
      cmocka_unit_test(so_does_work_of_a_flow_and_of_a_queue),
      cmocka_unit_test(work_keeps_a_value_that_its_caller_binds_anew),
      cmocka_unit_test(cancelled_work_keeps_the_values_until_it_ends),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

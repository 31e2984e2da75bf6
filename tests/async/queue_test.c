#include "support.h"

#include <eddy/lowlevel/memory.h>
#include <pthread.h>

#define KEY(text) eddy_key_text(text)
#define NEW_QUEUE(name, ...)                                                                       \
  eddy_queue *name;                                                                                \
  assert_ok(eddy_queue_new(&(eddy_queue_options){__VA_ARGS__}, &(name)))

static void note_at(const char *word) {
  char text[64];
  snprintf(text, sizeof text, "%s@%d", word, (int)(eddy_now() / EDDY_MS(1)));
  note(text);
}

/* Takes 10 ms. A key that starts with '!' fails, and one that starts with '~' never ends. */
static int work(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  const char *key = entry->key.data;
  note_at(key);
  EDDY_TRY(eddy_sleep(key[0] == '~' ? EDDY_FOREVER : EDDY_MS(10)));
  *result = entry->item;
  return key[0] == '!' ? eddy_fail(-EIO, "attempt %u", entry->attempts) : 0;
}

static int note_answer(int error, eddy_value result, void *data) {
  eddy_value_drop(result);
  return note(error ? (char *)eddy_code_name(error) : "ok");
}

static void add_soon(eddy_queue *queue, const char *key) {
  assert_ok(eddy_queue_add_cb(queue, KEY(key), NULL, note_answer, NULL));
}

static void push(eddy_queue *queue, const char *key, int priority) {
  assert_ok(eddy_queue_push(queue, KEY(key), &(eddy_queue_item){.priority = priority}));
}

static int add(eddy_queue *queue, const char *key) {
  return eddy_queue_add(queue, KEY(key), NULL, NULL);
}

static void pass(int milliseconds) { assert_ok(eddy_sleep(EDDY_MS(milliseconds))); }

static int expect_when_idle(eddy_queue *queue, const char *notes) {
  assert_ok(eddy_queue_idle(queue));
  pass(1);
  assert_notes(notes);
  eddy_queue_close(queue);
  return 0;
}

static void assert_failure(int code, int expected, const char *message) {
  assert_int_equal(code, expected);
  eddy_error *error = eddy_error_take(code);
  assert_string_equal(eddy_error_message(error), message);
  eddy_error_release(error);
}

static void note_drop(void *word) { note(word); }

VIRTUAL_TEST(runs_in_order_within_the_limit) {
  NEW_QUEUE(queue, .task = work, .limit = 2);
  for (const char *key = "abcde"; *key; key++)
    assert_ok(eddy_queue_try_push(queue, (eddy_key){key, 1}, NULL));
  assert_notes("");
  return expect_when_idle(queue, "a@0 b@0 c@10 d@10 e@20");
}

VIRTUAL_TEST(a_key_joins_and_is_remembered) {
  NEW_QUEUE(queue, .task = work);
  eddy_value result;
  assert_int_equal(eddy_queue_wait(queue, KEY("a"), NULL), -ENOENT);
  assert_ok(eddy_queue_push(queue, KEY("a"), &(eddy_queue_item){.value = eddy_number(7)}));
  assert_int_equal(eddy_queue_state_of(queue, KEY("a")), EDDY_QUEUE_WAITING);
  pass(1);
  assert_int_equal(eddy_queue_state_of(queue, KEY("a")), EDDY_QUEUE_RUNNING);
  for (int i = 0; i < 2; i++) {
    eddy_queue_item unused = {.value = eddy_pointer("dropped", note_drop)};
    assert_ok(eddy_queue_add(queue, KEY("a"), &unused, &result));
    assert_int_equal(result.number, 7);
    assert_failure(add(queue, "!b"), -EIO, "attempt 1");
  }
  assert_int_equal(eddy_queue_state_of(queue, KEY("a")), EDDY_QUEUE_DONE);
  assert_int_equal(eddy_queue_state_of(queue, KEY("!b")), EDDY_QUEUE_FAILED);
  assert_notes("a@0 dropped !b@10 dropped");
  add_soon(queue, "a");
  assert_notes("");
  return expect_when_idle(queue, "ok");
}

VIRTUAL_TEST(invalidating_a_queued_key_tells_its_waiters) {
  NEW_QUEUE(queue, .task = work);
  push(queue, "a", 0);
  add_soon(queue, "b");
  assert_ok(eddy_queue_wait_cb(queue, KEY("b"), note_answer, NULL));
  pass(1);
  assert_ok(eddy_queue_invalidate(queue, KEY("b")));
  assert_int_equal(eddy_queue_invalidate(queue, KEY("b")), -ENOENT);
  return expect_when_idle(queue, "a@0 ECANCELED ECANCELED");
}

VIRTUAL_TEST(an_invalidated_key_runs_anew) {
  NEW_QUEUE(queue, .task = work);
  add_soon(queue, "a");
  pass(1);
  assert_ok(eddy_queue_invalidate(queue, KEY("a")));
  pass(19);
  assert_ok(add(queue, "a"));
  assert_ok(eddy_queue_invalidate(queue, KEY("a")));
  assert_ok(add(queue, "a"));
  return expect_when_idle(queue, "a@0 ok a@20 a@30");
}

VIRTUAL_TEST(stop_refuses_what_has_not_started) {
  NEW_QUEUE(queue, .task = work, .capacity = 1, .retries = 3);
  add_soon(queue, "!a");
  add_soon(queue, "b");
  add_soon(queue, "c");
  pass(1);
  assert_ok(eddy_queue_stop(queue));
  assert_failure(add(queue, "d"), -ESHUTDOWN, "the queue was stopped");
  assert_failure(eddy_queue_wait(queue, KEY("!a"), NULL), -EIO, "attempt 1");
  return expect_when_idle(queue, "!a@0 ESHUTDOWN ESHUTDOWN EIO");
}

VIRTUAL_TEST(the_limit_changes_while_it_runs) {
  NEW_QUEUE(queue, .task = work);
  for (const char *key = "abcde"; *key; key++)
    assert_ok(eddy_queue_push(queue, (eddy_key){key, 1}, NULL));
  pass(5);
  assert_ok(eddy_queue_set_limit(queue, 3));
  pass(1);
  assert_ok(eddy_queue_set_limit(queue, 0));
  pass(94);
  assert_ok(eddy_queue_set_limit(queue, 1));
  return expect_when_idle(queue, "a@0 b@5 c@5 d@100 e@110");
}

VIRTUAL_TEST(a_parent_goes_first_and_may_close_first) {
  NEW_QUEUE(parent, .task = work);
  NEW_QUEUE(child, .task = work, .parent = parent);
  push(child, "c1", 9);
  push(child, "c2", 0);
  assert_ok(add(parent, "p"));
  eddy_queue_close(parent);
  return expect_when_idle(child, "p@0 c1@10 c2@20");
}

VIRTUAL_TEST(priorities_order_the_line) {
  NEW_QUEUE(queue, .task = work);
  push(queue, "low", -1);
  push(queue, "plain", 0);
  push(queue, "raised", -5);
  push(queue, "high1", 2);
  push(queue, "high2", 2);
  push(queue, "raised", 1);
  push(queue, "high1", -9);
  return expect_when_idle(queue, "high1@0 high2@10 raised@20 plain@30 low@40");
}

VIRTUAL_TEST(the_rate_holds_in_every_window) {
  NEW_QUEUE(queue, .task = work, .limit = 9, .rate = 2, .period = EDDY_MS(100));
  push(queue, "a", 0);
  pass(90);
  for (const char *key = "bcde"; *key; key++)
    assert_ok(eddy_queue_push(queue, (eddy_key){key, 1}, NULL));
  return expect_when_idle(queue, "a@0 b@90 c@100 d@190 e@200");
}

VIRTUAL_TEST(a_timed_out_entry_is_not_remembered) {
  NEW_QUEUE(queue, .task = work, .timeout = EDDY_MS(50));
  assert_int_equal(add(queue, "~a"), -ETIMEDOUT);
  assert_int_equal(add(queue, "~a"), -ETIMEDOUT);
  assert_ok(add(queue, "b"));
  return expect_when_idle(queue, "~a@0 ~a@50 b@100");
}

VIRTUAL_TEST(retries_back_off_without_a_slot) {
  NEW_QUEUE(queue, .task = work, .retries = 3, .backoff = EDDY_MS(100),
            .max_backoff = EDDY_MS(300));
  push(queue, "b", -1);
  assert_failure(add(queue, "!a"), -EIO, "attempt 4");
  return expect_when_idle(queue, "!a@0 b@10 !a@110 !a@320 !a@630");
}

VIRTUAL_TEST(cancelling_an_entry_forgets_it) {
  NEW_QUEUE(queue, .task = work, .retries = 1);
  add_soon(queue, "a");
  pass(1);
  assert_ok(eddy_queue_cancel(queue, KEY("a")));
  assert_ok(add(queue, "a"));
  assert_int_equal(eddy_queue_cancel(queue, KEY("a")), -ENOENT);
  return expect_when_idle(queue, "a@0 a@1 ECANCELED");
}

static int add_with_timeout(eddy_queue *queue, const char *key) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  EDDY_TRY(add(queue, key));
  return eddy_scope_join(scope);
}

VIRTUAL_TEST(cancelling_a_waiter_detaches_only_that_waiter) {
  NEW_QUEUE(queue, .task = work);
  assert_int_equal(add_with_timeout(queue, "a"), -ETIMEDOUT);
  assert_ok(add(queue, "a"));
  return expect_when_idle(queue, "a@0");
}

VIRTUAL_TEST(producers_wait_for_room) {
  NEW_QUEUE(queue, .task = work, .capacity = 1);
  push(queue, "a", 0);
  assert_failure(eddy_queue_try_push(queue, KEY("x"), NULL), -EAGAIN, "the queue is full");
  assert_ok(eddy_queue_try_push(queue, KEY("a"), NULL));
  push(queue, "b", 0);
  assert_int_equal(add_with_timeout(queue, "never"), -ETIMEDOUT);
  push(queue, "c", 0);
  assert_int_equal(eddy_now(), EDDY_MS(10));
  return expect_when_idle(queue, "a@0 b@10 c@20");
}

VIRTUAL_TEST(the_least_recently_used_result_goes) {
  NEW_QUEUE(queue, .task = work, .max_results = 2);
  for (const char *key = "abacab"; *key; key++)
    assert_ok(eddy_queue_add(queue, (eddy_key){key, 1}, NULL, NULL));
  assert_int_equal(eddy_queue_count(queue).remembered, 2);
  return expect_when_idle(queue, "a@0 b@10 c@20 b@30");
}

static int give_object(eddy_queue_entry *entry, void *object) {
  return eddy_queue_done(0, eddy_pointer(object, note_drop), entry);
}

VIRTUAL_TEST(a_result_lives_until_its_last_owner_drops_it) {
  NEW_QUEUE(queue, .callback = give_object, .data = "freed");
  eddy_value first, second;
  assert_ok(eddy_queue_add(queue, KEY("a"), NULL, &first));
  assert_ok(eddy_await(EDDY_PROMISE(eddy_queue_add_cb, queue, KEY("a"), NULL), &second));
  eddy_queue_close(queue);
  pass(1);
  eddy_value_drop(first);
  assert_notes("");
  eddy_value_drop(second);
  assert_notes("freed");
  return 0;
}

static void on_added(const eddy_queue_entry *entry, void *data) { note("added"); }

static void on_started(const eddy_queue_entry *entry, void *data) { note("started"); }

static void on_finished(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                        void *data) {
  note(error ? "failed" : "finished");
  eddy_queue_close(entry->queue);
}

VIRTUAL_TEST(hooks_see_each_step_and_may_close_the_queue) {
  NEW_QUEUE(queue, .task = work, .on_added = on_added, .on_started = on_started,
            .on_finished = on_finished, .data = "data", .drop_data = note_drop);
  push(queue, "a", 0);
  push(queue, "a", 0);
  push(queue, "b", 0);
  pass(50);
  assert_notes("added added started a@0 finished failed data");
  return 0;
}

/* Each key depends on the one that its digit names: "a1" on keys[1]. */
static int depend(const eddy_queue_entry *entry, eddy_value *result, void *keys) {
  char digit = entry->key.data[1];
  if (digit)
    EDDY_TRY(add(entry->queue, ((char **)keys)[digit - '0']));
  return work(entry, result, NULL);
}

VIRTUAL_TEST(a_waiting_entry_lends_its_slot_and_gets_it_back_first) {
  char *keys[] = {"a1", "b2", "c"};
  NEW_QUEUE(queue, .task = depend, .data = keys);
  push(queue, "a1", 0);
  push(queue, "z", -1);
  return expect_when_idle(queue, "c@0 b2@10 a1@20 z@30");
}

VIRTUAL_TEST(a_cycle_fails_instead_of_hanging) {
  char *keys[] = {"a1", "b2", "c0", "d3"};
  NEW_QUEUE(queue, .task = depend, .data = keys);
  assert_failure(add(queue, "a1"), -EDEADLK, "\"c0\" depends on itself through \"a1\"");
  assert_int_equal(add(queue, "d3"), -EDEADLK);
  return expect_when_idle(queue, "");
}

static int await_idle(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  return eddy_queue_idle(entry->queue);
}

VIRTUAL_TEST(an_entry_cannot_wait_for_idleness) {
  NEW_QUEUE(queue, .task = await_idle);
  assert_int_equal(add(queue, "a"), -EDEADLK);
  return expect_when_idle(queue, "");
}

static int fail_later(void *data) { return eddy_fail(-EIO, "from a timer"); }

static int start_timers(eddy_queue_entry *entry, void *id) {
  *(eddy_id *)id = entry->id;
  EDDY_TRY(eddy_timeout(EDDY_MS(1), fail_later, NULL));
  EDDY_TRY(eddy_timeout(EDDY_MS(2), note, "sibling"));
  return 0;
}

VIRTUAL_TEST(a_failure_in_the_processors_work_is_the_entrys) {
  eddy_id id;
  NEW_QUEUE(queue, .callback = start_timers, .data = &id);
  assert_failure(add(queue, "a"), -EIO, "from a timer");
  pass(5);
  assert_int_equal(eddy_queue_finish(id, 0, eddy_pointer("late", note_drop)), -ENOENT);
  return expect_when_idle(queue, "late");
}

static int push_and_leave(void *key) {
  NEW_QUEUE(queue, .task = work, .data = "closed", .drop_data = note_drop);
  push(queue, key, 0);
  push(queue, "~next", 0);
  return 0;
}

VIRTUAL_TEST(a_failure_that_nobody_awaits_reaches_the_domain) {
  assert_failure(eddy_domain_run(push_and_leave, "!a"), -EIO, "attempt 1");
  assert_notes("!a@0 closed");
  return 0;
}

VIRTUAL_TEST(the_scope_waits_for_the_queue_and_its_cancellation_ends_it) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(15));
  NEW_QUEUE(queue, .task = work);
  push(queue, "a", 0);
  push(queue, "b", 0);
  push(queue, "c", 0);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_int_equal(add(queue, "a"), -ECANCELED);
  return expect_when_idle(queue, "a@0 b@10");
}

static int spawn_child(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  EDDY_TRY(eddy_spawn(NULL, fail_later, NULL));
  return eddy_sleep(EDDY_FOREVER);
}

VIRTUAL_TEST(a_spawned_task_belongs_to_its_entry) {
  NEW_QUEUE(queue, .task = spawn_child);
  assert_int_equal(add(queue, "a"), -EIO);
  return expect_when_idle(queue, "");
}

static int echo_item(eddy_queue_entry *entry, void *data) {
  return eddy_queue_done(0, entry->item, entry);
}

VIRTUAL_TEST(keys_are_bytes) {
  enum { KEYS = 3000 };
  static const char zeros[KEYS];
  NEW_QUEUE(queue, .callback = echo_item);
  for (size_t size = 0; size < KEYS; size++) {
    eddy_queue_item item = {eddy_number((int64_t)size), (int)(size * 7919 % 100) - 50};
    assert_ok(eddy_queue_try_push(queue, (eddy_key){size ? zeros : NULL, size}, &item));
  }
  for (size_t size = 1; size < KEYS; size += 2)
    assert_ok(eddy_queue_invalidate(queue, (eddy_key){zeros, size}));
  for (size_t size = 0; size < KEYS; size++) {
    eddy_value result;
    assert_int_equal(eddy_queue_wait(queue, (eddy_key){zeros, size}, &result),
                     size % 2 ? -ENOENT : 0);
    assert_int_equal(result.number, size % 2 ? 0 : size);
  }
  assert_int_equal(eddy_queue_try_push(queue, (eddy_key){zeros, SIZE_MAX}, NULL), -E2BIG);
  return expect_when_idle(queue, "");
}

static int check_order(eddy_queue_entry *entry, void *latest) {
  assert_true(entry->item.number > *(int64_t *)latest);
  *(int64_t *)latest = entry->item.number;
  return eddy_queue_done(0, eddy_number(0), entry);
}

VIRTUAL_TEST(many_priorities_keep_their_order_through_removals) {
  enum { KEYS = 2000 };
  int64_t latest = INT64_MIN;
  uint64_t seed = 1;
  NEW_QUEUE(queue, .callback = check_order, .data = &latest);
  for (int i = 0; i < KEYS; i++) {
    int priority = (int)random_below(&seed, 41) - 20, earlier = (int)random_below(&seed, KEYS);
    eddy_queue_item item = {eddy_number(i - priority * KEYS), priority};
    assert_ok(eddy_queue_try_push(queue, (eddy_key){(char *)&i, sizeof i}, &item));
    eddy_queue_cancel(queue, (eddy_key){(char *)&earlier, sizeof earlier});
  }
  size_t waiting = eddy_queue_count(queue).waiting;
  assert_ok(eddy_queue_idle(queue));
  assert_int_equal(eddy_queue_count(queue).remembered, waiting);
  return expect_when_idle(queue, "");
}

VIRTUAL_TEST(keys_can_share_one_counted_object) {
  NEW_QUEUE(queue, .callback = give_object, .data = "released");
  assert_ok(add(queue, "a"));
  assert_ok(add(queue, "b"));
  assert_ok(eddy_queue_invalidate(queue, KEY("a")));
  assert_notes("released");
  assert_ok(eddy_queue_invalidate(queue, KEY("b")));
  return expect_when_idle(queue, "released");
}

static void *push_from_afar(void *queue) {
  return eddy_error_take(eddy_queue_try_push(queue, KEY("a"), NULL));
}

VIRTUAL_TEST(misuse_is_refused) {
  NEW_QUEUE(queue, .task = work);
  const eddy_queue_options wrong[] = {{0},
                                      {.task = work, .callback = echo_item},
                                      {.task = work, .parent = queue, .limit = 2},
                                      {.task = work, .forget = true, .max_results = 1},
                                      {.task = work, .timeout = -1}};
  eddy_queue *other;
  for (size_t i = 0; i < COUNT(wrong); i++)
    assert_int_equal(eddy_queue_new(&wrong[i], &other), -EINVAL);
  pthread_t thread;
  void *refused;
  assert_int_equal(pthread_create(&thread, NULL, push_from_afar, queue), 0);
  assert_int_equal(pthread_join(thread, &refused), 0);
  assert_int_equal(eddy_error_code(refused), -EPERM);
  eddy_error_release(refused);
  return expect_when_idle(queue, "");
}

static void drop_kept(void *value) { eddy_value_drop(*(eddy_value *)value); }

static int keep_a_result(void *data) {
  static const eddy_loop_state_type kept = {sizeof(eddy_value), drop_kept};
  NEW_QUEUE(queue, .callback = give_object, .data = "freed");
  return eddy_queue_add(queue, KEY("a"), NULL, eddy_loop_state(&kept));
}

static void a_result_can_be_dropped_as_the_loop_is_freed(void **state) {
  run_task(NULL, keep_a_result, NULL);
  assert_notes("freed");
}

static void freeing_the_loop_closes_the_queue(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(&(eddy_loop_options){.virtual_time = true}, &loop));
  NEW_QUEUE(queue, .task = work, .data = "closed", .drop_data = note_drop);
  add_soon(queue, "a");
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  add_soon(queue, "b");
  assert_ok(eddy_loop_free(loop));
  assert_notes("a@0 ok ECANCELED closed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(runs_in_order_within_the_limit),
      cmocka_unit_test(a_key_joins_and_is_remembered),
      cmocka_unit_test(invalidating_a_queued_key_tells_its_waiters),
      cmocka_unit_test(an_invalidated_key_runs_anew),
      cmocka_unit_test(stop_refuses_what_has_not_started),
      cmocka_unit_test(the_limit_changes_while_it_runs),
      cmocka_unit_test(a_parent_goes_first_and_may_close_first),
      cmocka_unit_test(priorities_order_the_line),
      cmocka_unit_test(the_rate_holds_in_every_window),
      cmocka_unit_test(a_timed_out_entry_is_not_remembered),
      cmocka_unit_test(retries_back_off_without_a_slot),
      cmocka_unit_test(cancelling_an_entry_forgets_it),
      cmocka_unit_test(cancelling_a_waiter_detaches_only_that_waiter),
      cmocka_unit_test(producers_wait_for_room),
      cmocka_unit_test(the_least_recently_used_result_goes),
      cmocka_unit_test(a_result_lives_until_its_last_owner_drops_it),
      cmocka_unit_test(hooks_see_each_step_and_may_close_the_queue),
      cmocka_unit_test(a_waiting_entry_lends_its_slot_and_gets_it_back_first),
      cmocka_unit_test(a_cycle_fails_instead_of_hanging),
      cmocka_unit_test(an_entry_cannot_wait_for_idleness),
      cmocka_unit_test(a_failure_in_the_processors_work_is_the_entrys),
      cmocka_unit_test(a_failure_that_nobody_awaits_reaches_the_domain),
      cmocka_unit_test(the_scope_waits_for_the_queue_and_its_cancellation_ends_it),
      cmocka_unit_test(a_spawned_task_belongs_to_its_entry),
      cmocka_unit_test(keys_are_bytes),
      cmocka_unit_test(many_priorities_keep_their_order_through_removals),
      cmocka_unit_test(keys_can_share_one_counted_object),
      cmocka_unit_test(misuse_is_refused),
      cmocka_unit_test(a_result_can_be_dropped_as_the_loop_is_freed),
      cmocka_unit_test(freeing_the_loop_closes_the_queue),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

static eddy_semaphore *semaphore;
static eddy_mutex *mutex;
static eddy_event *event;

static void settle(void) { assert_ok(eddy_sleep(EDDY_MS(1))); }

static int note_outcome(int result, char *name) {
  return note(result < 0 ? (char *)eddy_code_name(result) : name);
}

static int acquire(void *name) { return note_outcome(eddy_semaphore_acquire(semaphore), name); }

static int await_event(void *name) { return note_outcome(eddy_event_wait(event), name); }

VIRTUAL_TEST(permits_go_to_waiters_in_order) {
  assert_ok(eddy_semaphore_new(1, &semaphore));
  char *names[] = {"a", "b", "c", "d"};
  for (size_t i = 0; i < COUNT(names); i++)
    assert_ok(eddy_spawn(NULL, acquire, names[i]));
  settle();
  assert_notes("a");
  assert_ok(eddy_semaphore_release(semaphore));
  assert_int_equal(eddy_semaphore_try_acquire(semaphore), -EAGAIN);
  assert_ok(eddy_semaphore_release(semaphore));
  eddy_semaphore_free(semaphore);
  settle();
  assert_notes("b c EPIPE");
  return 0;
}

VIRTUAL_TEST(a_cancelled_waiter_takes_no_permit) {
  assert_ok(eddy_semaphore_new(0, &semaphore));
  eddy_task *first, *second;
  assert_ok(eddy_task_start(NULL, acquire, "a", NULL, &first));
  assert_ok(eddy_task_start(NULL, acquire, "b", NULL, &second));
  settle();
  eddy_task_cancel(first);
  assert_ok(eddy_semaphore_release(semaphore));
  eddy_task_cancel(second); /* too late: it has the permit, and must learn so */
  assert_ok(eddy_task_join(first));
  assert_ok(eddy_task_join(second));
  assert_notes("ECANCELED b");
  assert_int_equal(eddy_semaphore_try_acquire(semaphore), -EAGAIN);
  eddy_semaphore_free(semaphore);
  return 0;
}

static int hold_lock(void *name) {
  EDDY_LOCK(mutex);
  note(name);
  EDDY_TRY(eddy_sleep(EDDY_MS(10)));
  return note(name);
}

VIRTUAL_TEST(a_lock_is_released_however_its_block_is_left) {
  assert_ok(eddy_mutex_new(&mutex));
  EDDY_SCOPE(scope, .timeout = EDDY_MS(15));
  assert_ok(eddy_spawn(scope, hold_lock, "a"));
  assert_ok(eddy_spawn(scope, hold_lock, "b"));
  assert_ok(eddy_spawn(scope, hold_lock, "c"));
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_notes("a a b");
  assert_int_equal(eddy_mutex_unlock(mutex), -EINVAL);
  assert_ok(eddy_mutex_try_lock(mutex));
  assert_int_equal(eddy_mutex_try_lock(mutex), -EAGAIN);
  eddy_mutex_free(mutex);
  return 0;
}

VIRTUAL_TEST(an_event_wakes_all_even_if_it_is_reset_at_once) {
  assert_ok(eddy_event_new(&event));
  assert_ok(eddy_spawn(NULL, await_event, "a"));
  assert_ok(eddy_spawn(NULL, await_event, "b"));
  settle();
  assert_ok(eddy_event_set(event));
  assert_ok(eddy_event_reset(event));
  assert_false(eddy_event_is_set(event));
  assert_ok(eddy_spawn(NULL, await_event, "c"));
  settle();
  assert_notes("a b");
  assert_ok(eddy_event_set(event));
  assert_ok(eddy_event_wait(event));
  assert_true(eddy_event_is_set(event));
  eddy_event_free(event);
  settle();
  assert_notes("c");
  return 0;
}

VIRTUAL_TEST(each_wait_has_a_callback_form) {
  assert_ok(eddy_semaphore_new(0, &semaphore));
  assert_ok(eddy_mutex_new(&mutex));
  assert_ok(eddy_event_new(&event));
  assert_ok(eddy_mutex_lock(mutex));
  eddy_promise *waits[] = {EDDY_PROMISE(eddy_semaphore_acquire_cb, semaphore),
                           EDDY_PROMISE(eddy_mutex_lock_cb, mutex),
                           EDDY_PROMISE(eddy_event_wait_cb, event)};
  settle();
  for (size_t i = 0; i < COUNT(waits); i++)
    assert_false(eddy_promise_settled(waits[i]));
  assert_ok(eddy_semaphore_release(semaphore));
  assert_ok(eddy_mutex_unlock(mutex));
  assert_ok(eddy_event_set(event));
  assert_ok(eddy_await(eddy_all(waits, COUNT(waits)), NULL));
  eddy_semaphore_free(semaphore);
  eddy_mutex_free(mutex);
  eddy_event_free(event);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(permits_go_to_waiters_in_order),
      cmocka_unit_test(a_cancelled_waiter_takes_no_permit),
      cmocka_unit_test(a_lock_is_released_however_its_block_is_left),
      cmocka_unit_test(an_event_wakes_all_even_if_it_is_reset_at_once),
      cmocka_unit_test(each_wait_has_a_callback_form),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* THREADED: a loop's objects refuse another thread, with or without a loop, and stay as they were.
 */
#include "support.h"

#include <pthread.h>

typedef struct {
  eddy_loop *loop;
  eddy_scope *scope;
  eddy_task *task;
  eddy_promise *promise;
  eddy_generator *generator;
  eddy_queue_entry *entry;
  eddy_shared *shared;
  int accepted; /* calls that did not fail with -EPERM */
} objects;

static int sleep_a_while(void *data) { return eddy_sleep(EDDY_SECONDS(1)); }

static int yield_one(eddy_generator *generator, void *data) {
  return eddy_generator_yield(generator, eddy_number(1));
}

static int keep_entry(eddy_queue_entry *entry, void *data) {
  ((objects *)data)->entry = entry;
  return 0;
}

static int misuse(void *data) {
  objects *of = data;
  eddy_value value;
  int64_t results[] = {
      eddy_loop_stop(of->loop),
      eddy_scope_cancel(of->scope),
      eddy_scope_set_deadline(of->scope, 1),
      eddy_scope_call(of->scope, sleep_a_while, NULL),
      eddy_scope_join(of->scope),
      eddy_scope_join_cb(of->scope, NULL, NULL),
      eddy_spawn(of->scope, sleep_a_while, NULL),
      eddy_task_cancel(of->task),
      eddy_task_join(of->task),
      eddy_task_join_cb(of->task, NULL, NULL),
      eddy_resolve(of->promise, eddy_number(1)),
      eddy_reject(of->promise, eddy_error_take(-EIO)),
      eddy_promise_cancel(of->promise),
      eddy_promise_peek(of->promise, &value),
      eddy_await(of->promise, NULL),
      eddy_await_cb(of->promise, NULL, NULL),
      eddy_await(eddy_finally(of->promise, sleep_a_while, NULL), NULL),
      eddy_await(eddy_race(&of->promise, 1), NULL),
      eddy_select(&(eddy_case){.promise = of->promise}, 1, 0),
      eddy_generator_next(of->generator, &value),
      eddy_queue_done(0, eddy_number(1), of->entry),
      eddy_shared_emit(of->shared, eddy_number(1)),
  };
  for (size_t i = 0; i < COUNT(results); i++)
    of->accepted += results[i] != -EPERM;
  return 0;
}

static void *misuse_from_a_thread(void *data) {
  misuse(data);
  ((objects *)data)->accepted += eddy_main(misuse, data);
  return NULL;
}

VIRTUAL_TEST(objects_refuse_another_thread) {
  objects own = {.loop = eddy_loop_current(), .promise = eddy_promise_new()};
  eddy_queue *queue;
  assert_ok(eddy_scope_new(NULL, &own.scope));
  assert_ok(eddy_task_start(own.scope, sleep_a_while, NULL, NULL, &own.task));
  assert_ok(eddy_generator_new(yield_one, NULL, &own.generator));
  assert_ok(eddy_shared_new(NULL, &own.shared));
  assert_ok(eddy_queue_new(&(eddy_queue_options){.callback = keep_entry, .data = &own}, &queue));
  assert_ok(eddy_queue_push(queue, eddy_key_text("key"), NULL));
  assert_ok(eddy_sleep(1));

  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, misuse_from_a_thread, &own), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_int_equal(own.accepted, 0);

  eddy_value value;
  assert_ok(eddy_resolve(own.promise, eddy_number(2)));
  assert_ok(eddy_await(own.promise, &value));
  assert_int_equal(value.number, 2);
  assert_int_equal(eddy_generator_next(own.generator, &value), 1);
  assert_int_equal(eddy_queue_state_of(queue, eddy_key_text("key")), EDDY_QUEUE_RUNNING);
  assert_ok(eddy_task_join(own.task));
  eddy_generator_free(own.generator);
  eddy_shared_free(own.shared);
  eddy_queue_close(queue);
  return eddy_scope_join(own.scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(objects_refuse_another_thread)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The pool, ports, and loops on several threads. THREADED */
#include "support.h"

#include <eddy/lowlevel/op.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static int increment(void *counter) { return atomic_fetch_add((atomic_int *)counter, 1) >= 0; }

static int count_result(int error, eddy_value result, void *total) {
  *(int *)total += (int)result.number;
  return error;
}

TASK_TEST(all_work_runs_and_calls_back_once) {
  atomic_int runs = 0;
  int total = 0;
  EDDY_SCOPE(scope, .name = "work");
  for (int i = 0; i < 20000; i++)
    assert_ok(eddy_work_cb(i % 2, increment, &runs, count_result, &total));
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(runs, 20000);
  assert_int_equal(total, 20000);
  return 0;
}

static int fail_on_pool(void *data) { return eddy_fail(-EDOM, "from the pool"); }

TASK_TEST(a_failure_keeps_its_details) {
  assert_int_equal(eddy_work(EDDY_LANE_CPU, fail_on_pool, NULL), -EDOM);
  eddy_error *error = eddy_error_take(-EDOM);
  assert_string_equal(eddy_error_message(error), "from the pool");
  eddy_error_release(error);
  return 0;
}

static int wait_for(void *semaphore) { return sem_wait(semaphore); }

TASK_TEST_WITH(blocked_work_holds_up_no_other, .cpu_threads = 1) {
  sem_t gate;
  atomic_int runs = 0;
  sem_init(&gate, 0, 0);
  EDDY_SCOPE(scope, .name = "blocked");
  assert_ok(eddy_work_cb(EDDY_LANE_CPU, wait_for, &gate, NULL, NULL));
  for (int i = 0; i < 10; i++)
    assert_ok(eddy_work_cb(EDDY_LANE_BLOCKING, wait_for, &gate, NULL, NULL));
  assert_int_equal(eddy_work(EDDY_LANE_BLOCKING, increment, &runs), 1);
  for (int i = 0; i < 11; i++)
    sem_post(&gate);
  return eddy_scope_join(scope);
}

static int meet(void *barrier) {
  pthread_barrier_wait(barrier);
  return 0;
}

/* The meeting ends only if the threads that had left the tiny work to one come back. */
TASK_TEST_WITH(every_thread_serves_again_after_tiny_work, .cpu_threads = 3) {
  pthread_barrier_t barrier;
  atomic_int runs = 0;
  pthread_barrier_init(&barrier, NULL, 3);
  for (int round = 1; round <= 10; round++) {
    EDDY_SCOPE(scope, .name = "tiny");
    for (int i = 0; i < 3000; i++)
      assert_ok(eddy_work_cb(EDDY_LANE_CPU, increment, &runs, NULL, NULL));
    for (int i = 0; i < 3; i++)
      assert_ok(eddy_work_cb(EDDY_LANE_CPU, meet, &barrier, NULL, NULL));
    assert_ok(eddy_scope_join(scope));
    assert_int_equal(runs, 3000 * round);
  }
  return pthread_barrier_destroy(&barrier);
}

static int run_until_cancelled(void *started) {
  *(atomic_int *)started = 1;
  while (!eddy_cancelled())
    usleep(100);
  return 7;
}

static int note_outcome(int error, eddy_value result, void *data) {
  return note(error == -ECANCELED ? "never-ran" : result.number == 7 ? "finished" : "wrong");
}

TASK_TEST_WITH(cancelling_awaits_started_work_and_drops_the_rest, .cpu_threads = 1) {
  atomic_int started = 0, runs = 0;
  EDDY_SCOPE(scope, .name = "cancelled");
  assert_ok(eddy_work_cb(EDDY_LANE_CPU, run_until_cancelled, &started, note_outcome, NULL));
  eddy_id queued = eddy_work_cb(EDDY_LANE_CPU, increment, &runs, note_outcome, NULL);
  while (!started)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_ok(eddy_cancel(queued));
  eddy_scope_cancel(scope);
  assert_ok(eddy_scope_join(scope));
  assert_notes("never-ran finished");
  assert_int_equal(runs, 0);
  return 0;
}

static sem_t stall_began, stall_gate, stall_dropped;

static int stall(void *data) {
  sem_post(&stall_began);
  return sem_wait(&stall_gate);
}

static void drop_stall(void *data) { sem_post(&stall_dropped); }

static int64_t start_stall(eddy_op *op) {
  return eddy_work_start_detached(op, stall, eddy_pointer(NULL, drop_stall));
}

static int abandon_stall(void *data) {
  static const eddy_op_type type = {"stall", sizeof(eddy_op), start_stall,
                                    .cancel = eddy_work_cancel};
  eddy_id id = eddy_op_submit(&type, &(eddy_op){0}, note_outcome, NULL);
  sem_wait(&stall_began);
  return eddy_cancel(id);
}

static void detached_work_outlives_its_loop(void **state) {
  sem_init(&stall_began, 0, 0);
  sem_init(&stall_gate, 0, 0);
  sem_init(&stall_dropped, 0, 0);
  run_task(NULL, abandon_stall, NULL);
  assert_notes("never-ran");
  sem_post(&stall_gate);
  assert_int_equal(sem_wait(&stall_dropped), 0);
}

static int take_a_while(void *data) { return usleep(20000); }

VIRTUAL_TEST(virtual_time_stands_still_for_pool_work) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  assert_ok(eddy_work(EDDY_LANE_BLOCKING, take_a_while, NULL));
  assert_int_equal(eddy_now(), 0);
  return eddy_scope_join(scope);
}

enum { POSTERS = 3, POSTS = 50000 };
static intptr_t next_post[POSTERS];

static int receive_post(void *data) {
  intptr_t number = (intptr_t)data;
  assert_int_equal(number / POSTERS, next_post[number % POSTERS]++);
  return 0;
}

typedef struct {
  pthread_t thread;
  eddy_port *port;
  intptr_t index, accepted;
} poster;

static void *post_many(void *data) {
  poster *self = data;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  while (self->accepted < POSTS &&
         !eddy_post(self->port, receive_post, (void *)(self->accepted * POSTERS + self->index)))
    self->accepted++;
  eddy_port_release(self->port);
  return NULL;
}

static void post_from_threads(bool free_early) {
  eddy_loop *loop;
  eddy_port *port;
  poster posters[POSTERS];
  memset(next_post, 0, sizeof next_post);
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_port_open(&port));
  for (int i = 0; i < POSTERS; i++) {
    posters[i] = (poster){.port = eddy_port_retain(port), .index = i};
    assert_int_equal(pthread_create(&posters[i].thread, NULL, post_many, &posters[i]), 0);
  }
  eddy_port_release(port);
  assert_ok(eddy_loop_run(loop, free_early ? EDDY_RUN_ONCE : EDDY_RUN_UNTIL_DONE));
  assert_ok(eddy_loop_free(loop));
  for (int i = 0; i < POSTERS; i++) {
    pthread_join(posters[i].thread, NULL);
    assert_int_equal(next_post[i], free_early ? posters[i].accepted : POSTS);
  }
}

static void posts_run_in_order(void **state) { post_from_threads(false); }

static void every_accepted_post_runs_even_as_the_loop_is_freed(void **state) {
  for (int round = 0; round < 10; round++)
    post_from_threads(true);
}

static int note_with_tick(void *word) {
  eddy_next_tick(note, "tick");
  return note(word);
}

TASK_TEST(each_post_is_a_callback) {
  eddy_port *port;
  EDDY_SCOPE(scope, .name = "port");
  assert_ok(eddy_port_open(&port));
  assert_ok(eddy_post(port, note_with_tick, "a"));
  assert_ok(eddy_post(port, note_with_tick, "b"));
  eddy_port_release(port);
  assert_ok(eddy_scope_join(scope));
  assert_notes("a tick b tick");
  return 0;
}

static int use_own_loop(void *runs) {
  for (int i = 0; i < 100; i++)
    assert_ok(eddy_work(EDDY_LANE_CPU, increment, runs));
  return eddy_sleep(EDDY_MS(1));
}

static void *run_own_loop(void *runs) {
  run_task(NULL, use_own_loop, runs);
  return NULL;
}

static void each_thread_has_its_own_loop(void **state) {
  pthread_t threads[4];
  atomic_int runs = 0;
  for (size_t i = 0; i < COUNT(threads); i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_own_loop, &runs), 0);
  for (size_t i = 0; i < COUNT(threads); i++)
    pthread_join(threads[i], NULL);
  assert_int_equal(runs, 400);
}

static void *adopt_loop(void *loop) {
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), -EPERM);
  assert_ok(eddy_loop_bind(loop));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_ok(eddy_loop_free(loop));
  assert_int_equal(eddy_immediate(note, "the thread ends with this error untaken"), -EPERM);
  return NULL;
}

static void a_loop_moves_to_another_thread(void **state) {
  eddy_loop *loop;
  pthread_t thread;
  atomic_int runs = 0;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, use_own_loop, &runs));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_ONCE), 1);
  assert_ok(eddy_loop_unbind(loop));
  assert_int_equal(pthread_create(&thread, NULL, adopt_loop, loop), 0);
  pthread_join(thread, NULL);
  assert_int_equal(runs, 100);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(all_work_runs_and_calls_back_once),
      cmocka_unit_test(a_failure_keeps_its_details),
      cmocka_unit_test(blocked_work_holds_up_no_other),
      cmocka_unit_test(every_thread_serves_again_after_tiny_work),
      cmocka_unit_test(cancelling_awaits_started_work_and_drops_the_rest),
      cmocka_unit_test(detached_work_outlives_its_loop),
      cmocka_unit_test(virtual_time_stands_still_for_pool_work),
      cmocka_unit_test(posts_run_in_order),
      cmocka_unit_test(every_accepted_post_runs_even_as_the_loop_is_freed),
      cmocka_unit_test(each_post_is_a_callback),
      cmocka_unit_test(each_thread_has_its_own_loop),
      cmocka_unit_test(a_loop_moves_to_another_thread),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Channels between threads. THREADED */
#include "tokens.h"

#include <pthread.h>

enum { ITEMS = 20000 };

static eddy_channel *channel;

static void open_channel(size_t capacity) {
  assert_ok(eddy_channel_new(&(eddy_channel_options){capacity, .cross_thread = true}, &channel));
}

static pthread_t start_thread(void *(*body)(void *), void *data) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, body, data), 0);
  return thread;
}

static int to_token(eddy_value *item, eddy_value *result, void *data) {
  *result = token(item->number);
  return 0;
}

static int produce(void *count) {
  return eddy_flow_to_channel(eddy_flow_map(eddy_flow_range(0, *(int *)count), to_token, NULL),
                              channel);
}

static void *produce_on_a_loop(void *count) {
  run_task(NULL, produce, count);
  return NULL;
}

static int check_order(eddy_value *item, void *next) {
  assert_int_equal(token_peek(*item), (*(int *)next)++);
  return 0;
}

/* The loop has nothing else to do, so only the wait keeps it alive. */
TASK_TEST(a_stream_between_loops_keeps_its_order) {
  const size_t capacities[] = {0, 1, 100, EDDY_UNLIMITED};
  for (size_t i = 0; i < COUNT(capacities); i++) {
    open_channel(capacities[i]);
    int count = capacities[i] > 1 ? ITEMS : 300, next = 0;
    pthread_t thread = start_thread(produce_on_a_loop, &count);
    assert_ok(eddy_flow_collect(eddy_flow_from_channel(channel), check_order, &next));
    assert_int_equal(next, count);
    assert_int_equal(pthread_join(thread, NULL), 0);
    eddy_channel_release(channel);
  }
  return 0;
}

static void *produce_without_a_loop(void *own) {
  for (int i = 1; i <= 3; i++)
    assert_ok(eddy_channel_try_send(own, token(i)));
  assert_ok(eddy_channel_close(own, eddy_error_new(-EIO, NULL, "unplugged")));
  eddy_channel_release(own);
  return NULL;
}

static int subscribe(eddy_channel *own, void *thread) {
  *(pthread_t *)thread = start_thread(produce_without_a_loop, eddy_channel_retain(own));
  return 0;
}

VIRTUAL_TEST(a_plain_thread_can_feed_a_flow) {
  pthread_t thread;
  eddy_channel_options options = {.cross_thread = true};
  assert_flow(eddy_flow_from_callbacks(subscribe, NULL, &thread, &options), "1 2 3 EIO");
  assert_int_equal(pthread_join(thread, NULL), 0);
  return 0;
}

static int wait_for_ever(void *data) {
  return eddy_channel_receive(channel, &(eddy_value){0}) == -ECANCELED ? note("cancelled") : -EIO;
}

static void a_loop_can_be_freed_while_it_waits(void **state) {
  open_channel(1);
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, wait_for_ever, NULL));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_NO_WAIT), 1);
  assert_ok(eddy_loop_free(loop));
  assert_notes("cancelled");
  assert_ok(eddy_channel_try_send(channel, token(1)));
  eddy_channel_release(channel);
}

static eddy_state *watched;

static int intrude(void *semaphore) {
  assert_int_equal(eddy_state_set(watched, eddy_number(1)), -EPERM);
  assert_int_equal(eddy_channel_send(channel, token(1)), -EPERM);
  assert_int_equal(eddy_channel_try_receive(channel, &(eddy_value){0}), -EPERM);
  assert_int_equal(eddy_channel_close(channel, NULL), -EPERM);
  assert_int_equal(eddy_select(&(eddy_case){.receive = channel}, 1, 0), -EPERM);
  assert_int_equal(eddy_semaphore_acquire(semaphore), -EPERM);
  assert_int_equal(eddy_semaphore_release(semaphore), -EPERM);
  return 0;
}

static void *intrude_on_a_loop(void *semaphore) {
  run_task(NULL, intrude, semaphore);
  return NULL;
}

TASK_TEST(what_belongs_to_one_loop_refuses_other_threads) {
  eddy_semaphore *semaphore;
  assert_ok(eddy_semaphore_new(1, &semaphore));
  assert_ok(eddy_state_new(eddy_number(0), NULL, &watched));
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = 1}, &channel));
  assert_int_equal(pthread_join(start_thread(intrude_on_a_loop, semaphore), NULL), 0);
  eddy_channel_release(channel);
  eddy_semaphore_free(semaphore);
  eddy_state_free(watched);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOKEN_TEST(a_stream_between_loops_keeps_its_order),
      TOKEN_TEST(a_plain_thread_can_feed_a_flow),
      TOKEN_TEST(a_loop_can_be_freed_while_it_waits),
      TOKEN_TEST(what_belongs_to_one_loop_refuses_other_threads),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

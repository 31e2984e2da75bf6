/* Faults in the loop, and in tasks and all that is built on them. */
#include "faults.h"

#include <eddy/embed.h>
#include <eddy/inspect.h>
#include <eddy/pool.h>
#include <eddy/task.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static atomic_int calls;

static void reset(void) { calls = 0; }

static int count_call(void *data) {
  calls++;
  return 0;
}

/* An item on the heap, so that one which is lost shows as a leak. */
static int box(int64_t number, eddy_value *item) {
  int64_t *boxed = malloc(sizeof *boxed);
  if (!boxed)
    return -ENOMEM;
  *boxed = number;
  *item = eddy_pointer(boxed, free);
  return 0;
}

static int64_t inside(eddy_value item) { return *(int64_t *)item.pointer; }

static int timers(void *data) {
  /* Enough to make the table of ids grow. */
  for (int i = 0; i < 70; i++)
    EDDY_TRY(eddy_timeout(EDDY_US(i), count_call, NULL));
  EDDY_TRY(eddy_immediate(count_call, NULL));
  EDDY_TRY(eddy_next_tick(count_call, NULL));
  EDDY_TRY(eddy_microtask(count_call, NULL));
  eddy_id never = eddy_interval(EDDY_SECONDS(1000), count_call, NULL);
  EDDY_TRY(never);
  EDDY_TRY(eddy_sleep(EDDY_US(200)));
  EDDY_TRY(eddy_sleep(EDDY_US(200)));
  EXPECT(calls == 73);
  return eddy_cancel(never);
}

static int add_copy(void *number) {
  calls += *(int *)number;
  return 0;
}

static int fail_at_first(void *attempts) { return ++*(int *)attempts == 1 ? -EDOM : 0; }

static int copies_and_retries(void *data) {
  EDDY_SCOPE(scope);
  for (int i = 1; i <= 3; i++)
    EDDY_TRY(eddy_spawn_copy(scope, add_copy, &i));
  int attempts = 0;
  EDDY_TRY(eddy_retry(fail_at_first, &attempts, NULL));
  EDDY_TRY(eddy_scope_join(scope));
  EXPECT(calls == 6 && attempts == 2);
  return 0;
}

static int post_home(void *port) { return eddy_post(port, count_call, NULL); }

static int refuse(void *data) { return eddy_fail(-EDOM, "refused on purpose"); }

static int work_once(void *data) { return eddy_work(EDDY_LANE_CPU, count_call, NULL); }

static int pool(void *data) {
  EDDY_SCOPE(scope, .name = "pool");
  for (int i = 0; i < 4; i++)
    EDDY_TRY(eddy_spawn(scope, work_once, NULL));
  eddy_port *port;
  EDDY_TRY(eddy_port_open(&port));
  int result = eddy_work(EDDY_LANE_BLOCKING, post_home, port);
  eddy_port_release(port);
  EDDY_TRY(result);
  result = eddy_work(EDDY_LANE_BLOCKING, refuse, NULL);
  EXPECT(result < 0);
  EDDY_TRY(result == -EDOM ? 0 : result);
  EDDY_TRY(eddy_scope_join(scope));
  EXPECT(calls == 5);
  return 0;
}

static int count_locked(void *mutex) {
  EDDY_LOCK(mutex);
  EXPECT(inside(eddy_local_get(&calls)) == 7);
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return count_call(NULL);
}

static int take_turns(eddy_mutex *mutex) {
  eddy_value local;
  EDDY_TRY(box(7, &local));
  EDDY_TRY(eddy_local_set(&calls, local));
  EDDY_SCOPE(scope, .limit = 10, .timeout = EDDY_SECONDS(1));
  /* More than the first region of stacks holds. */
  for (int i = 0; i < 12; i++)
    EDDY_TRY(eddy_spawn(scope, count_locked, mutex));
  eddy_task *task;
  EDDY_TRY(eddy_task_start(scope, count_locked, mutex, &(eddy_task_options){.stack_size = 1 << 20},
                           &task));
  EDDY_TRY(eddy_task_join(task));
  return eddy_scope_join(scope);
}

static int time_out(void) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  EDDY_TRY(eddy_sleep(EDDY_FOREVER));
  return 0;
}

static int fail_later(void *data) {
  EDDY_TRY(eddy_timeout(EDDY_MS(1), refuse, NULL));
  return eddy_sleep(EDDY_FOREVER);
}

static int tasks(void *data) {
  eddy_mutex *mutex;
  EDDY_TRY(eddy_report_overflows());
  EDDY_TRY(eddy_mutex_new(&mutex));
  int result = take_turns(mutex);
  eddy_mutex_free(mutex);
  EDDY_TRY(result);
  EXPECT(calls == 13);
  result = time_out();
  EXPECT(result < 0);
  EDDY_TRY(result == -ETIMEDOUT ? 0 : result);
  result = eddy_await(EDDY_PROMISE(eddy_domain_run_cb, fail_later, NULL), NULL);
  EXPECT(result < 0);
  return result == -EDOM ? 0 : result;
}

static int box_later(eddy_value *result, void *data) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return box(1, result);
}

static int add_one(eddy_value *item, eddy_value *result, void *data) {
  return box(inside(*item) + 1, result);
}

static int recover(eddy_error *error, eddy_value *result, void *data) {
  return eddy_error_code(error) == -EDOM ? box(10, result) : eddy_rethrow(eddy_error_retain(error));
}

static int adopt(eddy_value *item, eddy_value *result, void *data) {
  eddy_promise *inner = eddy_async(box_later, NULL);
  *result = eddy_promise_value(inner);
  return 0;
}

static eddy_promise *refusal(void) { return eddy_rejected(eddy_error_new(-EDOM, NULL, "no")); }

static int promises(void *data) {
  eddy_promise *rivals[] = {refusal(), eddy_async(box_later, NULL)};
  eddy_promise *runners[] = {eddy_async(box_later, NULL), EDDY_PROMISE(eddy_sleep_cb, EDDY_MS(9))};
  eddy_promise *parts[] = {
      eddy_finally(eddy_then(eddy_async(box_later, NULL), add_one, NULL), count_call, NULL),
      eddy_catch(refusal(), recover, NULL),
      eddy_then(EDDY_PROMISE(eddy_sleep_cb, EDDY_MS(1)), adopt, NULL),
      eddy_any(rivals, 2),
  };
  eddy_value all;
  note_result(eddy_await(eddy_all_settled((eddy_promise *[]){eddy_race(runners, 2)}, 1), NULL));
  EDDY_TRY(eddy_await(eddy_all(parts, COUNT(parts)), &all));
  const eddy_outcomes *outcomes = all.pointer;
  static const int64_t expected[] = {2, 10, 1, 1};
  for (size_t i = 0; i < COUNT(expected); i++)
    EXPECT(inside(outcomes->items[i].value) == expected[i]);
  eddy_value_drop(all);
  EXPECT(calls == 1);
  return 0;
}

enum { ITEMS = 20 };

static int send_items(void *channel) {
  for (int i = 1; i <= ITEMS; i++) {
    eddy_value item;
    EDDY_TRY(box(i, &item));
    EDDY_TRY(eddy_channel_send(channel, item));
  }
  return eddy_channel_close(channel, NULL);
}

static int receive_items(eddy_channel *channel) {
  EDDY_SCOPE(scope, .name = "channel");
  EDDY_TRY(eddy_spawn(scope, send_items, channel));
  for (int64_t next = 1;; next++) {
    eddy_case cases[] = {{.receive = channel}, {0}};
    EDDY_TRY(eddy_select(cases, COUNT(cases), EDDY_SECONDS(1000)));
    EDDY_TRY(cases[0].result);
    EXPECT(cases[0].result ? inside(cases[0].value) == next : next == ITEMS + 1);
    if (!cases[0].result)
      return eddy_scope_join(scope);
    eddy_value_drop(cases[0].value);
  }
}

static int channels(void *data) {
  static const eddy_channel_options kinds[] = {
      {.capacity = 0}, {.capacity = EDDY_UNLIMITED}, {.capacity = 2, .cross_thread = true}};
  for (size_t i = 0; i < COUNT(kinds); i++) {
    eddy_channel *channel;
    EDDY_TRY(eddy_channel_new(&kinds[i], &channel));
    int result = receive_items(channel);
    eddy_channel_release(channel);
    EDDY_TRY(result);
  }
  return 0;
}

static int generate(eddy_generator *generator, void *data) {
  for (int i = 1; i <= 3; i++) {
    eddy_value item;
    EDDY_TRY(box(i, &item));
    EDDY_TRY(eddy_generator_yield(generator, item));
  }
  return 0;
}

static eddy_flow *one_to_three(eddy_value *item, void *data) {
  return eddy_flow_from_generator(generate, NULL);
}

static int send_to(eddy_channel *channel, void *data) { return send_items(channel); }

static int add_pair(eddy_value *first, eddy_value *second, eddy_value *result, void *data) {
  return box(inside(*first) + inside(*second), result);
}

static int add_up(eddy_value *total, eddy_value *item, void *data) {
  total->number += inside(*item);
  return 0;
}

static int expect_sum(eddy_flow *flow, int64_t sum) {
  eddy_value total = eddy_number(0);
  EDDY_TRY(eddy_await(EDDY_PROMISE(eddy_flow_fold_cb, flow, &total, add_up, NULL), NULL));
  EXPECT(total.number == sum);
  return 0;
}

static int flows(void *data) {
  eddy_flow *parts[] = {one_to_three(NULL, NULL), one_to_three(NULL, NULL)};
  eddy_flow *flow = eddy_flow_flat_map_merge(eddy_flow_merge(parts, 2), one_to_three, NULL, 2);
  flow = eddy_flow_map_concurrent(eddy_flow_buffer(flow, 2), add_one, NULL, NULL);
  flow = eddy_flow_zip(flow, eddy_flow_from_sender(send_to, NULL, NULL), add_pair, NULL);
  EDDY_TRY(expect_sum(eddy_flow_timeout(flow, EDDY_SECONDS(1)), 6 * 9 + 171));

  flow = eddy_flow_debounce(one_to_three(NULL, NULL), EDDY_MS(5));
  flow = eddy_flow_map_on_pool(eddy_flow_flat_map_latest(flow, one_to_three, NULL), add_one, NULL,
                               NULL);
  flow = eddy_flow_combine(flow, eddy_flow_take(one_to_three(NULL, NULL), 1), add_pair, NULL);
  return expect_sum(eddy_flow_debounce(flow, EDDY_MS(5)), 5);
}

static const char keys[] = "abcdefghijklmnopqrst";

/* Each entry fails once, and the first few wait for a later one. */
static int build(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  if (entry->attempts == 1)
    return -EDOM;
  int index = entry->key.data[0] - keys[0];
  if (index < 3)
    EDDY_TRY(eddy_queue_add(entry->queue, (eddy_key){&keys[index + 1], 1}, NULL, NULL));
  return box(index, result);
}

static int ask_for_each(void *queue) {
  EDDY_SCOPE(scope, .name = "askers");
  for (int i = (int)strlen(keys) - 1; i >= 4; i--) {
    eddy_queue_item item = {.priority = i % 3};
    EDDY_TRY(box(i, &item.value));
    EDDY_TRY(eddy_queue_push(queue, (eddy_key){&keys[i], 1}, &item));
  }
  for (int i = 0; keys[i]; i++) {
    eddy_value result;
    EDDY_TRY(eddy_queue_add(queue, (eddy_key){&keys[i], 1}, NULL, &result));
    EXPECT(inside(result) == i);
    eddy_value_drop(result);
  }
  return eddy_queue_idle(queue);
}

static int queue(void *data) {
  eddy_queue_options options = {.task = build,
                                .limit = 3,
                                .capacity = 10,
                                .rate = 10,
                                .timeout = EDDY_SECONDS(60),
                                .retries = 2,
                                .backoff = EDDY_MS(1)};
  eddy_queue *made;
  EDDY_TRY(eddy_queue_new(&options, &made));
  int result = ask_for_each(made);
  eddy_queue_close(made);
  return result;
}

static int diagnosis(void *data) {
  eddy_metrics metrics;
  EDDY_TRY(eddy_trace_start("trace.json"));
  EDDY_TRY(eddy_explain_start(stderr));
  EDDY_TRY(eddy_delay_sampling_start(0));
  EDDY_TRY(eddy_stall_report_start(EDDY_SECONDS(1000)));
  EDDY_TRY(eddy_dump_on_signal(SIGUSR2));
  EDDY_TRY(eddy_timeout(0, count_call, NULL));
  EDDY_TRY(eddy_sleep(EDDY_US(100)));
  EDDY_TRY(eddy_dump(stderr));
  EDDY_TRY(eddy_metrics_read(&metrics));
  EXPECT(metrics.tasks == 1);
  return eddy_trace_stop();
}

static int sleep_and_work(void *data) {
  EDDY_TRY(eddy_sleep(EDDY_US(100)));
  return work_once(NULL);
}

static void wake_host(void *wakes) { sem_post(wakes); }

static int drive(eddy_loop *loop, sem_t *wakes) {
  EDDY_TRY(eddy_loop_descriptor(loop));
  EDDY_TRY(eddy_loop_set_waker(loop, wake_host, wakes));
  EDDY_TRY(eddy_spawn(NULL, sleep_and_work, NULL));
  for (int left = EDDY_WORK_READY; left != EDDY_WORK_NONE;) {
    sem_wait(wakes);
    EDDY_TRY(left = eddy_loop_run_for(loop, EDDY_MS(1)));
  }
  return 0;
}

static int embedding(void) {
  eddy_loop *loop;
  sem_t wakes;
  sem_init(&wakes, 0, 0);
  EDDY_TRY(eddy_loop_new(&noting_loop, &loop));
  note_result(drive(loop, &wakes));
  return eddy_loop_free(loop);
}

static void expect_one_call(bool failed) { EXPECT(failed || calls == 1); }

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"timers", timers, .before = reset},
      {"pool", pool, .before = reset},
      {"tasks", tasks, .before = reset, .virtual_time = true},
      {"copies", copies_and_retries, .before = reset, .virtual_time = true},
      /* A rejection that no handler could be attached to is reported as unhandled. */
      {"promises", promises, .before = reset, .consequences = {EDOM}, .virtual_time = true},
      {"channels", channels, .virtual_time = true},
      {"flows", flows, .virtual_time = true},
      {"queue", queue, .virtual_time = true},
      {"diagnosis", diagnosis, .before = reset, .after = expect_one_call},
      {"embedding", .run = embedding, .before = reset, .after = expect_one_call},
  };
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

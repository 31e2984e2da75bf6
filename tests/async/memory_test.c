/* What flows ask of the allocator and the scheduler, and what flows and queues do when memory runs
 * out. */
#include "libc.h"
#include "support.h"

#include <eddy/lowlevel/observer.h>
#include <eddy/lowlevel/runnable.h>
#include <stdlib.h>

static long allocations, doomed_allocation;

/* The next allocator in line: a sanitizer's if there is one, or else the C library's. */
void *__interceptor_malloc(size_t size) __attribute__((weak));
void *__interceptor_calloc(size_t count, size_t size) __attribute__((weak));

/* These run before a sanitizer is ready. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread", "undefined")))

UNCHECKED void *malloc(size_t size) {
  if (++allocations == doomed_allocation)
    return NULL;
  return (__interceptor_malloc ?: LIBC(malloc))(size);
}

UNCHECKED void *calloc(size_t count, size_t size) {
  if (++allocations == doomed_allocation)
    return NULL;
  return (__interceptor_calloc ?: LIBC(calloc))(count, size);
}

UNCHECKED void *reallocarray(void *old, size_t count, size_t size) {
  return ++allocations == doomed_allocation ? NULL : realloc(old, count * size);
}

static long alive;

static void drop_item(void *pointer) { alive--; }

static eddy_value new_item(void) {
  alive++;
  return eddy_pointer(&alive, drop_item);
}

static int produce(eddy_emitter *out, void *count) {
  for (long i = 0; i < *(long *)count; i++)
    EDDY_TRY(eddy_emit(out, new_item()));
  return 0;
}

static int replace(eddy_value *item, eddy_value *result, void *data) {
  *result = new_item();
  return 0;
}

static int keep(eddy_value *item, void *data) { return 1; }

static int pass_on(eddy_value *item, eddy_emitter *out, void *data) {
  return eddy_emit(out, eddy_value_take(item));
}

static int do_nothing(eddy_error *error, eddy_emitter *out, void *data) { return 0; }

static long callbacks;

static void count_callback(eddy_observer *observer, const eddy_runnable *runnable,
                           eddy_phase phase) {
  callbacks++;
}

TASK_TEST(a_plain_chain_makes_no_switch_and_no_allocation_for_an_item) {
  long count = 100000;
  eddy_flow *flow = eddy_flow_new(produce, &count);
  flow = eddy_flow_filter(eddy_flow_map(flow, replace, NULL), keep, NULL);
  flow = eddy_flow_on_each(eddy_flow_transform(flow, pass_on, NULL), keep, NULL);
  flow = eddy_flow_take_while(eddy_flow_take(flow, SIZE_MAX), keep, NULL);
  flow = eddy_flow_catch(eddy_flow_retry(eddy_flow_drop(flow, 1), NULL), do_nothing, NULL);
  assert_true(allocations > 0);

  eddy_observer observer = {.before = count_callback};
  eddy_observe(&observer);
  allocations = 0;
  assert_int_equal(eddy_flow_count(flow), count - 1);
  assert_int_equal(allocations, 0);
  eddy_list_remove(&observer.link);
  /* The only switches are those in which a busy task lets the loop poll. */
  assert_in_range(callbacks, 1, count / 50);
  return 0;
}

static eddy_flow *expand(eddy_value *item, void *count) { return eddy_flow_new(produce, count); }

static int pair(eddy_value *first, eddy_value *second, eddy_value *result, void *data) {
  return replace(first, result, data);
}

static int collect_a_long_chain(size_t *count) {
  long three = 3;
  eddy_flow *parts[] = {eddy_flow_new(produce, &three), eddy_flow_range(0, 3)};
  eddy_flow *flow = eddy_flow_flat_map_merge(eddy_flow_merge(parts, 2), expand, &three, 2);
  flow = eddy_flow_map_concurrent(eddy_flow_buffer(flow, 2), replace, NULL, NULL);
  flow = eddy_flow_zip(flow, eddy_flow_range(0, 100), pair, NULL);
  flow = eddy_flow_chunked(eddy_flow_timeout(flow, EDDY_SECONDS(1)), 4);
  eddy_items *items;
  EDDY_TRY(eddy_flow_to_array(flow, &items));
  *count = items->count;
  eddy_items_free(items);
  return 0;
}

VIRTUAL_TEST(any_allocation_of_a_flow_may_fail) {
  bool reached = true;
  long failures = 0;
  for (long nth = 1; reached; nth++) {
    size_t count = 0;
    doomed_allocation = allocations + nth;
    int result = collect_a_long_chain(&count);
    reached = allocations >= doomed_allocation;
    doomed_allocation = 0;
    assert_int_equal(result < 0 ? result : (int)count, result < 0 ? -ENOMEM : 5);
    assert_int_equal(alive, 0);
    failures += result < 0;
  }
  assert_true(failures > 20);
  return 0;
}

enum { KEYS = 30 };

typedef struct {
  int waiting, succeeded, unfinished;
} tally;

/* Results are told apart by address, so each needs its own. */
static char results[KEYS];

static eddy_key key_of(int number) {
  return (eddy_key){&"abcdefghijklmnopqrstuvwxyz0123"[number], 1};
}

/* Each entry fails once, and the first few wait for a later one. */
static int build(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  int number = (int)((char *)entry->item.pointer - results);
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  if (entry->attempts == 1)
    return -EIO;
  if (number < 3)
    EDDY_TRY(eddy_queue_wait(entry->queue, key_of(number + 1), NULL));
  alive++;
  *result = eddy_pointer(entry->item.pointer, drop_item);
  return 0;
}

static void count_added(const eddy_queue_entry *entry, void *data) {
  ((tally *)data)->unfinished++;
}

static void count_finished(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                           void *data) {
  ((tally *)data)->unfinished--;
}

static int count_answer(int error, eddy_value result, void *data) {
  tally *counts = data;
  counts->waiting--;
  counts->succeeded += error == 0;
  eddy_value_drop(result);
  return 0;
}

static int use_a_queue(void *data) {
  tally *counts = data;
  eddy_queue_options options = {.task = build,
                                .data = counts,
                                .limit = 3,
                                .capacity = KEYS - 5,
                                .rate = 10,
                                .timeout = EDDY_SECONDS(60),
                                .retries = 1,
                                .on_added = count_added,
                                .on_finished = count_finished};
  eddy_queue *queue;
  if (eddy_queue_new(&options, &queue) < 0)
    return 0;
  /* The second round joins the entries of the first, and raises their priorities. */
  for (int i = 0; i < 2 * KEYS; i++) {
    alive++;
    eddy_queue_item item = {eddy_pointer(&results[i % KEYS], drop_item), i / KEYS * (i % 4)};
    counts->waiting += eddy_queue_add_cb(queue, key_of(i % KEYS), &item, count_answer, counts) > 0;
  }
  assert_ok(eddy_queue_idle(queue));
  eddy_queue_close(queue);
  return 0;
}

static int use_a_doomed_queue(void *data) {
  long *nth = data;
  tally counts = {0};
  EDDY_SCOPE(scope, .name = "queue");
  doomed_allocation = allocations + *nth;
  use_a_queue(&counts);
  assert_ok(eddy_scope_join(scope));
  bool reached = allocations >= doomed_allocation;
  doomed_allocation = 0;
  assert_int_equal(counts.waiting, 0);
  assert_int_equal(counts.unfinished, 0);
  assert_int_equal(alive, 0);
  if (!reached)
    assert_int_equal(counts.succeeded, 2 * KEYS);
  *nth = reached ? *nth + 1 : -*nth;
  return 0;
}

/* Each run has a new loop, so that the loop's own tables have to grow again. */
static void any_allocation_of_a_queue_may_fail(void **state) {
  long nth = 1;
  while (nth > 0)
    run_task(&(eddy_loop_options){.virtual_time = true}, use_a_doomed_queue, &nth);
  assert_true(-nth > 8);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_plain_chain_makes_no_switch_and_no_allocation_for_an_item),
      cmocka_unit_test(any_allocation_of_a_flow_may_fail),
      cmocka_unit_test(any_allocation_of_a_queue_may_fail),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

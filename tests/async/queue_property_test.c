/* Random operations on a family of queues, also from their own processors and hooks. */
#include "support.h"

#include <stdlib.h>

enum { SEEDS = 400, STEPS = 250, QUEUES = 3, KEYS = 10, MOST_WAITERS = 4096 };

typedef struct {
  eddy_queue *queue; /* NULL once closed */
  eddy_queue_options options;
  eddy_scope *scope;
  int added, finished, starts;
  eddy_time started_at[3];
  bool freed;
} member;

typedef struct {
  eddy_id id;
  int answers;
} waiter;

static struct {
  uint64_t seed;
  member members[QUEUES];
  waiter waiters[MOST_WAITERS];
  int waiter_count, values, depth;
  size_t working, limit; /* the highest so far, since lowering it disturbs nobody */
  uint32_t top_limit;
  bool meddling;
  eddy_id attempts[8];
} world;

static long successes, failures, cycles;

static uint32_t below(uint32_t bound) { return random_below(&world.seed, bound); }

static eddy_time random_delay(void) { return EDDY_MS(below(8)); }

static eddy_key random_key(void) { return (eddy_key){&"abcdefghij"[below(KEYS)], 1}; }

static void free_value(void *pointer) {
  world.values--;
  free(pointer);
}

static eddy_value new_value(eddy_key key) {
  char *letter = malloc(1);
  assert_non_null(letter);
  *letter = key.data[0];
  world.values++;
  return eddy_pointer(letter, free_value);
}

static void check_value(eddy_value value, eddy_key key) {
  assert_int_equal(*(char *)value.pointer, key.data[0]);
}

static int on_answer(int error, eddy_value result, void *data) {
  waiter *self = data;
  assert_true(self->id > 0); /* so the start has returned */
  assert_int_equal(++self->answers, 1);
  if (result.drop)
    assert_in_range(*(char *)result.pointer, 'a', 'a' + KEYS);
  eddy_value_drop(result);
  *(error ? &failures : &successes) += 1;
  return 0;
}

static void start_waiter(eddy_queue *queue, eddy_key key) {
  if (world.waiter_count == MOST_WAITERS)
    return;
  waiter *self = &world.waiters[world.waiter_count++];
  uint32_t kind = below(10);
  eddy_queue_item item = {.priority = below(2) ? 0 : (int)below(5) - 2};
  if (kind < 8)
    item.value = new_value(key);
  self->id = kind < 6   ? eddy_queue_add_cb(queue, key, &item, on_answer, self)
             : kind < 8 ? eddy_queue_push_cb(queue, key, &item, on_answer, self)
             : kind < 9 ? eddy_queue_wait_cb(queue, key, on_answer, self)
                        : eddy_queue_idle_cb(queue, on_answer, self);
}

static void set_limit(eddy_queue *queue, size_t limit) {
  assert_ok(eddy_queue_set_limit(queue, limit));
  if (limit > world.limit)
    world.limit = limit;
}

static void close_member(member *self) {
  eddy_queue *queue = self->queue;
  self->queue = NULL;
  eddy_queue_close(queue);
}

static void end_somehow(member *self) {
  uint32_t how = below(3);
  if (how == 0)
    assert_ok(eddy_queue_stop(self->queue));
  else if (how == 1)
    eddy_scope_cancel(self->scope);
  else
    close_member(self);
}

static void act(void) {
  member *self = &world.members[below(QUEUES)];
  eddy_queue *queue = self->queue;
  eddy_key key = random_key();
  uint32_t choice = below(200);
  if (!queue)
    return;
  if (choice < 90)
    start_waiter(queue, key);
  else if (choice < 105)
    eddy_queue_try_push(queue, key, &(eddy_queue_item){.value = new_value(key)});
  else if (choice < 150)
    eddy_queue_invalidate(queue, key);
  else if (choice < 165)
    eddy_queue_cancel(queue, key);
  else if (choice < 185 && world.waiter_count)
    eddy_cancel(world.waiters[world.waiter_count - 1 - below(world.waiter_count) % 16].id);
  else if (choice < 190)
    eddy_cancel(world.attempts[below(COUNT(world.attempts))]);
  else if (choice < 199)
    set_limit(queue, below(world.top_limit + 1));
  else
    end_somehow(self);
}

/* Hooks act too, to a bounded depth. */
static void meddle(void) {
  if (!world.meddling || world.depth > 2 || below(5))
    return;
  world.depth++;
  act();
  world.depth--;
}

static void on_added(const eddy_queue_entry *entry, void *data) {
  member *self = data;
  self->added++;
  if (self->options.capacity && !self->options.retries)
    assert_true(eddy_queue_count(entry->queue).waiting <= self->options.capacity);
  meddle();
  assert_int_equal(strlen(entry->key.data), 1);
}

static void on_started(const eddy_queue_entry *entry, void *data) {
  member *self = data;
  assert_in_range(entry->attempts, 1, self->options.retries + 1);
  if (self->options.rate) {
    eddy_time *earlier = &self->started_at[self->starts % self->options.rate];
    if ((size_t)self->starts++ >= self->options.rate)
      assert_true(eddy_now() - *earlier >= self->options.period);
    *earlier = eddy_now();
  }
  world.attempts[below(COUNT(world.attempts))] = entry->id;
  meddle();
}

static void on_finished(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                        void *data) {
  member *self = data;
  self->finished++;
  if (self->options.max_results)
    assert_true(eddy_queue_count(entry->queue).remembered <= self->options.max_results);
  meddle();
  check_value(entry->item, entry->key);
  if (!error && result.pointer)
    check_value(result, entry->key);
}

static void on_freed(void *data) {
  member *self = data;
  assert_false(self->freed);
  self->freed = true;
}

static int hold_a_slot(void) {
  if (eddy_cancelled())
    return -ECANCELED;
  assert_true(++world.working <= world.limit);
  int result = eddy_sleep(random_delay());
  world.working--;
  return result;
}

static int await_dependency(eddy_queue *queue) {
  EDDY_SCOPE(scope, .timeout = below(2) ? random_delay() : 0);
  eddy_key key = random_key();
  eddy_value value;
  int result = eddy_queue_add(queue, key, &(eddy_queue_item){.value = new_value(key)}, &value);
  if (result == 0 && value.pointer)
    check_value(value, key);
  eddy_value_drop(value);
  cycles += result == -EDEADLK;
  return eddy_scope_join(scope);
}

static int task(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  EDDY_TRY(hold_a_slot());
  eddy_queue *other = world.members[below(QUEUES)].queue;
  if (other && below(2)) {
    await_dependency(other);
    EDDY_TRY(hold_a_slot());
  }
  check_value(entry->item, entry->key);
  *result = new_value(entry->key);
  return below(4) ? 0 : -EIO;
}

static int finish_later(void *data) {
  eddy_queue_entry *entry = data;
  return below(4) ? eddy_queue_done(0, new_value(entry->key), entry) : -EIO;
}

static int process(eddy_queue_entry *entry, void *data) {
  assert_true(world.working < world.limit);
  meddle();
  if (below(3) == 0)
    return finish_later(entry);
  EDDY_TRY(below(2) ? eddy_timeout(random_delay(), finish_later, entry)
                    : eddy_sleep_cb(random_delay(), eddy_queue_done, entry));
  return 0;
}

static int make_queue(void *data) {
  member *self = data;
  bool as_task = below(2), forget = !below(5);
  self->options = (eddy_queue_options){
      .task = as_task ? task : NULL,
      .callback = as_task ? NULL : process,
      .data = self,
      .drop_data = on_freed,
      .parent = world.members[0].queue,
      .capacity = below(4),
      .max_results = forget ? 0 : below(4),
      .forget = forget,
      .rate = below(2) ? 0 : below(COUNT(self->started_at)) + 1,
      .period = EDDY_MS(5),
      .timeout = below(2) ? 0 : random_delay(),
      .retries = below(3),
      .backoff = random_delay(),
      .on_added = on_added,
      .on_started = on_started,
      .on_finished = on_finished,
  };
  return eddy_queue_new(&self->options, &self->queue);
}

static int play(void *data) {
  for (member *self = world.members; self < world.members + QUEUES; self++) {
    assert_ok(eddy_scope_new(NULL, &self->scope));
    assert_ok(eddy_scope_call(self->scope, make_queue, self));
  }
  for (int step = 0; step < STEPS; step++) {
    act();
    if (below(3) == 0)
      assert_ok(below(3) ? eddy_sleep(random_delay()) : eddy_yield());
  }
  world.meddling = false;
  bool drain = below(2);
  for (member *self = world.members; self < world.members + QUEUES; self++) {
    if (self->queue && drain) {
      set_limit(self->queue, 1);
      assert_ok(eddy_queue_idle(self->queue));
    }
    close_member(self);
  }
  for (member *self = world.members; self < world.members + QUEUES; self++) {
    assert_ok(eddy_scope_join(self->scope));
    assert_true(self->freed);
    assert_int_equal(self->added, self->finished);
  }
  return 0;
}

static void random_operations_keep_every_promise(void **state) {
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    memset(&world, 0, sizeof world);
    world.seed = seed;
    world.limit = 1;
    world.top_limit = 1 + below(4);
    world.meddling = seed % 2;
    run_task(&(eddy_loop_options){.virtual_time = true}, play, NULL);
    assert_int_equal(world.values, 0);
    for (int i = 0; i < world.waiter_count; i++)
      assert_int_equal(world.waiters[i].answers, world.waiters[i].id > 0);
  }
  assert_true(successes > SEEDS && failures > SEEDS && cycles > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_operations_keep_every_promise)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "../../src/loop/coalesce.h"
#include "support.h"

#include <eddy/list.h>
#include <eddy/lowlevel/observer.h>

static int check_not_early(void *deadline) {
  assert_true(eddy_now() >= *(eddy_time *)deadline);
  *(eddy_time *)deadline = 0;
  return 0;
}

TASK_TEST(a_sleep_after_long_work_is_not_cut_short) {
  burn(EDDY_MS(400));
  eddy_time start = eddy_now();
  assert_ok(eddy_sleep(EDDY_MS(200)));
  assert_true(eddy_now() - start >= EDDY_MS(200));
  return 0;
}

TASK_TEST(no_short_timer_fires_early) {
  static eddy_time deadlines[10000];
  uint64_t seed = 1;
  EDDY_SCOPE(scope, .name = "timers");
  for (size_t i = 0; i < COUNT(deadlines); i++) {
    eddy_time delay = random_below(&seed, EDDY_MS(20));
    deadlines[i] = eddy_now() + delay;
    assert_ok(eddy_timeout(delay, check_not_early, &deadlines[i]));
  }
  assert_ok(eddy_scope_join(scope));
  for (size_t i = 0; i < COUNT(deadlines); i++)
    assert_int_equal(deadlines[i], 0);
  return 0;
}

static int rests;

static void count_rest(eddy_observer *observer) { rests++; }

static int do_nothing(void *data) { return 0; }

TASK_TEST(dense_timers_share_wake_ups) {
  eddy_observer observer = {.waiting = count_rest};
  eddy_time start = eddy_now();
  EDDY_SCOPE(scope, .name = "dense");
  for (int i = 0; i < 2000; i++)
    assert_ok(eddy_timeout_at(start + EDDY_MS(10) + i * EDDY_US(100), do_nothing, NULL));
  eddy_observe(&observer);
  assert_ok(eddy_scope_join(scope));
  eddy_list_remove(&observer.link);
  assert_in_range(rests, 0, 50 + (eddy_now() - start) / EDDY_MS(1));
  return 0;
}

static void sparse_and_short_timers_are_not_held_back(void **state) {
  coalescing timers = {0};
  eddy_time now = EDDY_SECONDS(1);
  for (int i = 0; i < 100; i++) {
    now += i < 90 ? EDDY_MS(2) : EDDY_US(10);
    coalesce_note_wake(&timers, now);
    assert_int_equal(coalesce_plan_wake(&timers, now + 1, now), now + 1);
  }
  for (int i = 0; i < 20; i++)
    coalesce_note_wake(&timers, now);
  assert_int_equal(coalesce_plan_wake(&timers, now + 1, now), now + EDDY_MS(1));
  coalesce_note_timer(&timers, now + EDDY_US(200));
  assert_int_equal(coalesce_plan_wake(&timers, now + EDDY_US(200), now), now + EDDY_US(200));
  assert_int_equal(coalesce_plan_wake(&timers, now + 1, now), now + EDDY_US(50));
}

typedef struct {
  eddy_id id;
  int count;
} ticker;

static int tick_late(void *data) {
  ticker *self = data;
  assert_int_equal(eddy_now(), ++self->count * EDDY_MS(10));
  assert_ok(eddy_clock_advance(EDDY_MS(self->count % 10)));
  return self->count == 1000 ? eddy_cancel(self->id) : 0;
}

VIRTUAL_TEST(an_interval_holds_its_grid) {
  ticker self = {0};
  EDDY_SCOPE(scope, .name = "interval");
  self.id = eddy_interval(EDDY_MS(10), tick_late, &self);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(self.count, 1000);
  return 0;
}

static int tick_very_late(void *data) {
  ticker *self = data;
  assert_int_equal(eddy_now(), EDDY_MS(10 + 40 * self->count++));
  assert_ok(eddy_clock_advance(EDDY_MS(35)));
  return self->count == 3 ? eddy_cancel(self->id) : 0;
}

VIRTUAL_TEST(missed_ticks_are_skipped) {
  ticker self = {0};
  EDDY_SCOPE(scope, .name = "interval");
  self.id = eddy_interval(EDDY_MS(10), tick_very_late, &self);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(self.count, 3);
  assert_int_equal(eddy_interval(0, note, "never"), -EINVAL);
  return 0;
}

static int replace_self(void *id) {
  assert_ok(eddy_cancel(*(eddy_id *)id));
  assert_int_equal(eddy_timer_restart(*(eddy_id *)id, 0), -ENOENT);
  assert_ok(eddy_timeout(EDDY_MS(1), note, "new"));
  assert_ok(eddy_cancel(*(eddy_id *)id));
  return note("old");
}

VIRTUAL_TEST(a_timer_clears_itself_and_starts_another) {
  eddy_id id = eddy_interval(EDDY_MS(1), replace_self, &id);
  assert_ok(eddy_sleep(EDDY_SECONDS(1)));
  assert_notes("old new");
  return 0;
}

static int restart_twice(void *data) {
  ticker *self = data;
  return ++self->count < 3 ? eddy_timer_restart(self->id, EDDY_SECONDS(3600)) : 0;
}

VIRTUAL_TEST(a_timer_restarts_itself) {
  ticker self = {0};
  EDDY_SCOPE(scope, .name = "restarts");
  self.id = eddy_timeout(0, restart_twice, &self);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(eddy_now(), EDDY_SECONDS(7200));
  return 0;
}

/* A model of the order: each timer that fires must be the earliest, and oldest, of those left. */
enum { MODEL_SIZE = 600 };
static struct entry {
  eddy_id id;
  eddy_time deadline;
  bool live;
} entries[MODEL_SIZE];
static size_t entry_count;
static uint64_t model_seed;

static int fire_entry(void *data);

static void add_entry(void) {
  eddy_time delay = (eddy_time)random_below(&model_seed, 5) << random_below(&model_seed, 50);
  struct entry *entry = &entries[entry_count++];
  *entry = (struct entry){eddy_timeout(delay, fire_entry, entry), eddy_now() + delay, true};
}

static int fire_entry(void *data) {
  struct entry *fired = data;
  assert_true(fired->live && eddy_now() >= fired->deadline);
  for (struct entry *other = entries; other < entries + entry_count; other++)
    assert_false(other->live && other->deadline < fired->deadline + (other < fired));
  fired->live = false;
  struct entry *victim = &entries[random_below(&model_seed, entry_count)];
  if (victim != fired)
    assert_int_equal(eddy_cancel(victim->id), victim->live ? 0 : -ENOENT);
  victim->live = false;
  if (random_below(&model_seed, 4) == 0)
    assert_ok(eddy_clock_advance((eddy_time)1 << random_below(&model_seed, 48)));
  for (uint32_t more = random_below(&model_seed, 4); more && entry_count < MODEL_SIZE; more--)
    add_entry();
  return 0;
}

static int start_model(void *data) {
  for (entry_count = 0; entry_count < 100;)
    add_entry();
  return 0;
}

static void timers_fire_by_deadline_and_then_by_age(void **state) {
  for (uint64_t seed = 1; seed <= 100; seed++) {
    model_seed = seed;
    run_task(&(eddy_loop_options){.virtual_time = true}, start_model, NULL);
    for (size_t i = 0; i < entry_count; i++)
      assert_false(entries[i].live);
  }
}

static eddy_time last_deadline;

static void restart_some(int count) {
  while (count--) {
    struct entry *entry = &entries[random_below(&model_seed, MODEL_SIZE)];
    eddy_time deadline = eddy_now() + (random_below(&model_seed, EDDY_MS(40)) >> (count % 3 * 6));
    assert_int_equal(eddy_timer_restart_at(entry->id, deadline), entry->live ? 0 : -ENOENT);
    entry->deadline = deadline;
  }
}

static int restart_one(void *data) {
  restart_some(1);
  return 0;
}

static int fire_restarted(void *data) {
  struct entry *fired = data;
  assert_true(fired->live && fired->deadline >= last_deadline && eddy_now() >= fired->deadline);
  last_deadline = fired->deadline;
  fired->live = false;
  return eddy_next_tick(restart_one, NULL) < 0 ? -ENOMEM : 0;
}

/* Only on the real clock does a restarted timer stay where it lies. */
TASK_TEST(restarted_timers_fire_by_their_new_deadlines) {
  model_seed = 1;
  EDDY_SCOPE(scope, .name = "restarts");
  for (struct entry *entry = entries; entry < entries + MODEL_SIZE; entry++) {
    eddy_time deadline = eddy_now() + random_below(&model_seed, EDDY_MS(40));
    *entry = (struct entry){eddy_timeout_at(deadline, fire_restarted, entry), deadline, true};
  }
  restart_some(2 * MODEL_SIZE);
  assert_ok(eddy_scope_join(scope));
  for (size_t i = 0; i < MODEL_SIZE; i++)
    assert_false(entries[i].live);
  return 0;
}

TASK_TEST(long_deadlines_in_a_burst_keep_their_order_and_are_never_short) {
  eddy_time previous = 0;
  for (int i = 0; i < 100000; i++) {
    eddy_time before = eddy_now(), start = eddy_deadline(EDDY_SECONDS(1)) - EDDY_SECONDS(1);
    assert_in_range(start, before, eddy_now() + EDDY_US(11));
    assert_true(start > previous);
    previous = start;
  }
  return 0;
}

static void note_drop(void *word) { note("dropped"); }

VIRTUAL_TEST(owned_data_is_dropped_once) {
  assert_ok(eddy_own_data(eddy_timeout(1, note, "ran"), note_drop));
  eddy_id never = eddy_timeout(EDDY_FOREVER, note, "never");
  assert_ok(eddy_own_data(never, note_drop));
  assert_ok(eddy_sleep(EDDY_SECONDS(1)));
  assert_ok(eddy_cancel(never));
  assert_notes("ran dropped dropped");
  return 0;
}

static int sleep_by_name(void *name) {
  assert_ok(eddy_sleep(EDDY_US(10) + (*(char *)name - 'a')));
  return note(name);
}

/* Sleeps have no ids, so this loop sorts timers while it has no table of them. */
VIRTUAL_TEST(sleeps_a_nanosecond_apart_end_in_order) {
  EDDY_SCOPE(scope, .name = "sleeps");
  assert_ok(eddy_spawn(scope, sleep_by_name, "c"));
  assert_ok(eddy_spawn(scope, sleep_by_name, "b"));
  assert_ok(eddy_spawn(scope, sleep_by_name, "a"));
  assert_ok(eddy_scope_join(scope));
  assert_notes("a b c");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_sleep_after_long_work_is_not_cut_short),
      cmocka_unit_test(no_short_timer_fires_early),
      cmocka_unit_test(dense_timers_share_wake_ups),
      cmocka_unit_test(sparse_and_short_timers_are_not_held_back),
      cmocka_unit_test(an_interval_holds_its_grid),
      cmocka_unit_test(missed_ticks_are_skipped),
      cmocka_unit_test(a_timer_clears_itself_and_starts_another),
      cmocka_unit_test(a_timer_restarts_itself),
      cmocka_unit_test(timers_fire_by_deadline_and_then_by_age),
      cmocka_unit_test(restarted_timers_fire_by_their_new_deadlines),
      cmocka_unit_test(long_deadlines_in_a_burst_keep_their_order_and_are_never_short),
      cmocka_unit_test(owned_data_is_dropped_once),
      cmocka_unit_test(sleeps_a_nanosecond_apart_end_in_order),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

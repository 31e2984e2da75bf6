/* The operators that run their upstream in other tasks, and hot flows. */
#include "tokens.h"

static int take_10_ms(eddy_value *item, void *data) { return eddy_sleep(EDDY_MS(10)); }

static eddy_flow *slowly(eddy_flow *flow) { return eddy_flow_on_each(flow, take_10_ms, NULL); }

static int count_item(eddy_value *item, void *count) { return ++*(int *)count; }

VIRTUAL_TEST(buffer_overlaps_producer_and_collector) {
  assert_flow(slowly(script("+10 1 +10 2")), "1@20 2@40 end@40");
  assert_flow(slowly(eddy_flow_buffer(script("+10 1 +10 2"), 1)), "1@20 2@30 end@30");
  return 0;
}

VIRTUAL_TEST(buffer_bounds_the_producers_lead) {
  int produced = 0;
  eddy_flow *flow = eddy_flow_on_each(script("1 2 3 4 5 6 7 8"), count_item, &produced);
  assert_flow(eddy_flow_take(slowly(eddy_flow_buffer(flow, 2)), 1), "1@10 end@10");
  assert_int_equal(produced, 4); /* one collected, two buffered, one waiting to be sent */
  assert_notes("stopped");
  return 0;
}

VIRTUAL_TEST(a_failure_comes_after_the_buffered_items) {
  assert_flow(slowly(eddy_flow_buffer(script("1 2 !"), 4)), "1@10 2@20 EIO@20");
  eddy_error *error = eddy_error_take((int)eddy_flow_count(eddy_flow_buffer(script("+1 !"), 1)));
  assert_string_equal(eddy_error_message(error), "as scripted");
  assert_null(eddy_error_other(error, 0));
  eddy_error_release(error);
  return 0;
}

VIRTUAL_TEST(conflate_skips_to_the_latest) {
  assert_flow(slowly(eddy_flow_conflate(script("1 +3 2 +3 3 +6 4 +1 5"))), "1@10 3@20 5@30 end@30");
  return 0;
}

/* Takes as many milliseconds as the item says, and then fails if that is 13. */
static int sleep_for_item(eddy_value *item, eddy_value *result, void *data) {
  int status = eddy_sleep(EDDY_MS(token_peek(*item)));
  if (status < 0)
    note("cancelled");
  *result = eddy_value_take(item);
  return token_peek(*item) == 13 ? -EDOM : status;
}

static eddy_flow *mapped(const char *steps, size_t limit, bool unordered) {
  return eddy_flow_map_concurrent(script(steps), sleep_for_item, NULL,
                                  &(eddy_map_options){limit, unordered});
}

VIRTUAL_TEST(a_concurrent_map_keeps_its_limit_and_order) {
  assert_flow(mapped("30 10 25 1", 2, true), "10@10 30@30 1@31 25@35 end@35");
  assert_flow(mapped("30 10 25 1", 2, false), "30@30 10@30 25@55 1@55 end@55");
  assert_flow(mapped("30 10 25 1", 0, false), "30@30 10@30 25@30 1@30 end@30");
  return 0;
}

VIRTUAL_TEST(a_failed_map_cancels_the_rest) {
  assert_flow(mapped("5 50 13 6 +99 1", 4, false), "5@5 EDOM@13");
  assert_notes("stopped cancelled");
  assert_flow(eddy_flow_take(mapped("5 50", 4, false), 1), "5@5 end@5");
  assert_notes("cancelled");
  return 0;
}

static int square(eddy_value *item, eddy_value *result, void *data) {
  assert_null(eddy_loop_current());
  *result = token(token_peek(*item) * token_peek(*item));
  return token_peek(*item) == 13 ? -EDOM : 0;
}

VIRTUAL_TEST(a_map_runs_on_the_pool) {
  assert_flow(eddy_flow_map_on_pool(script("1 2 3 4"), square, NULL, NULL), "1 4 9 16 end");
  assert_flow(eddy_flow_map_on_pool(script("13 2 3"), square, NULL, NULL), "EDOM");
  return 0;
}

static eddy_flow *pick_script(eddy_value *item, void *data) {
  static const char *const scripts[] = {"+1 !", "10 +20 11", "20 +15 21", "30"};
  return script(scripts[token_peek(*item)]);
}

VIRTUAL_TEST(flat_map_merge_interleaves_up_to_its_limit) {
  assert_flow(eddy_flow_flat_map_merge(script("1 2 3"), pick_script, NULL, 2),
              "10 20 21@15 30@15 11@20 end@20");
  assert_flow(eddy_flow_flat_map_merge(script("1 0"), pick_script, NULL, 0), "10 EIO@1");
  assert_notes("stopped");
  return 0;
}

VIRTUAL_TEST(flat_map_latest_cancels_the_one_before) {
  assert_flow(eddy_flow_flat_map_latest(script("1 +5 2 +20 1"), pick_script, NULL),
              "10 20@5 21@20 10@25 11@45 end@45");
  assert_notes("stopped");
  assert_flow(eddy_flow_flat_map_latest(script("0 +5 3"), pick_script, NULL), "EIO@1");
  return 0;
}

VIRTUAL_TEST(merge_collects_all_at_once) {
  assert_flow(eddy_flow_merge((eddy_flow *[]){script("1 +20 3"), script("+10 2")}, 2),
              "1 2@10 3@20 end@20");
  assert_flow(eddy_flow_merge(NULL, 0), "end");
  return 0;
}

static int join_digits(eddy_value *first, eddy_value *second, eddy_value *result, void *data) {
  *result = token(10 * token_peek(*first) + token_peek(*second));
  return 0;
}

static eddy_flow *zipped(const char *first, const char *second) {
  return eddy_flow_zip(script(first), script(second), join_digits, NULL);
}

static eddy_flow *combined(const char *first, const char *second) {
  return eddy_flow_combine(script(first), script(second), join_digits, NULL);
}

VIRTUAL_TEST(zip_ends_with_the_shorter) {
  assert_flow(zipped("1 2 +99 3", "+5 7 +5 8"), "17@5 28@10 end@10");
  assert_notes("stopped");
  assert_flow(zipped("1", "7 8 9"), "17 end");
  assert_flow(zipped("1 +5 !", "+99 7"), "EIO@5");
  assert_flow(zipped("!", "7"), "EIO");
  assert_flow(zipped("+99 1", "!"), "EIO");
  return 0;
}

VIRTUAL_TEST(combine_pairs_the_latest) {
  assert_flow(combined("1 +2 2 +8 3", "+5 7 +10 8"), "27@5 37@10 38@15 end@15");
  assert_flow(combined("1 +99 2", "7 +5 !"), "17 EIO@5");
  assert_flow(combined("", "7"), "end");
  return 0;
}

/* ---- Time ---- */

VIRTUAL_TEST(debounce_waits_for_quiet) {
  assert_flow(eddy_flow_debounce(script("1 +9 2 +9 3 +15 4 +15 5"), EDDY_MS(10)),
              "3@28 4@43 5@48 end@48");
  assert_flow(eddy_flow_debounce(script("1 +5 !"), EDDY_MS(10)), "EIO@5");
  assert_flow(eddy_flow_debounce(script("1 2"), 0), "1 2 end");
  return 0;
}

VIRTUAL_TEST(sample_keeps_to_its_grid) {
  assert_flow(eddy_flow_sample(script("1 +4 2 +9 3 +20 4 +9 5"), EDDY_MS(10)),
              "2@10 3@20 4@40 end@42");
  assert_flow(slowly(eddy_flow_sample(script("1 +8 2 +1 3 +30"), EDDY_MS(7))), "1@17 3@31 end@39");
  assert_flow(eddy_flow_sample(script("1"), 0), "EINVAL");
  return 0;
}

VIRTUAL_TEST(timeout_counts_only_the_collectors_wait) {
  assert_flow(eddy_flow_timeout(script("+4 1 +4 2 +6 3"), EDDY_MS(5)), "1@4 2@8 ETIMEDOUT@13");
  assert_notes("stopped");
  assert_flow(slowly(eddy_flow_timeout(script("1 2"), EDDY_MS(5))), "1@10 2@20 end@20");
  return 0;
}

/* ---- Senders and callbacks ---- */

static int send_later(void *channel) {
  EDDY_TRY(eddy_sleep(EDDY_MS(5)));
  return eddy_channel_send(channel, token(2));
}

static int send_from_two_tasks(eddy_channel *channel, void *data) {
  EDDY_TRY(eddy_spawn(NULL, send_later, channel));
  return eddy_channel_send(channel, token(1));
}

VIRTUAL_TEST(a_sender_flow_ends_with_its_last_task) {
  assert_flow(eddy_flow_from_sender(send_from_two_tasks, NULL, NULL), "1 2@5 end@5");
  return 0;
}

static int ticks;

static int tick(void *channel) {
  if (++ticks == 3)
    return eddy_channel_close(channel, eddy_error_new(-EIO, NULL, "unplugged"));
  EDDY_TRY(eddy_channel_try_send(channel, token(ticks)));
  return eddy_channel_try_send(channel, token(ticks));
}

static int subscribe(eddy_channel *channel, void *data) {
  ticks = 0;
  EDDY_TRY(eddy_interval(EDDY_MS(5), tick, channel));
  return 0;
}

static int unsubscribe(eddy_channel *channel, void *data) { return note("unsubscribed"); }

VIRTUAL_TEST(a_callback_source_loses_nothing_and_is_unsubscribed) {
  eddy_flow *flow = eddy_flow_from_callbacks(subscribe, unsubscribe, NULL, NULL);
  assert_flow(eddy_flow_retain(flow), "1@5 1@5 2@10 2@10 EIO@15");
  assert_flow(eddy_flow_take(flow, 1), "1@5 end@5");
  assert_notes("unsubscribed unsubscribed");
  return 0;
}

/* ---- Hot flows ---- */

static eddy_shared *shared;

static int share_script(void *steps) {
  eddy_flow_to_shared(script(steps), shared);
  return 0;
}

static int count_slowly(void *count) {
  return eddy_flow_collect(slowly(eddy_shared_flow(shared)), count_item, count);
}

VIRTUAL_TEST(a_shared_flow_goes_at_the_pace_of_its_slowest_collector) {
  assert_ok(eddy_shared_new(&(eddy_shared_options){.capacity = 1, .type = &token_type}, &shared));
  int count = 0;
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, count_slowly, &count));
  assert_ok(eddy_spawn(scope, share_script, "1 2 3 4"));
  assert_flow(eddy_shared_flow(shared), "1 2 3@10 4@20 end@20");
  assert_int_equal(eddy_shared_collectors(shared), 1);
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(count, 4);
  eddy_shared_free(shared);
  return 0;
}

VIRTUAL_TEST(a_shared_flow_replays_and_passes_on_its_failure) {
  assert_ok(eddy_shared_new(&(eddy_shared_options){2, 1, &token_type}, &shared));
  for (int i = 1; i <= 3; i++)
    assert_ok(eddy_shared_try_emit(shared, token(i)));
  assert_ok(eddy_spawn(NULL, share_script, "+5 4 !"));
  assert_flow(eddy_shared_flow(shared), "2 3 4@5 EIO@5");
  assert_int_equal(eddy_shared_emit(shared, token(5)), -EPIPE);
  eddy_flow *late = eddy_shared_flow(shared);
  eddy_shared_free(shared);
  assert_flow(late, "3 4 EIO");
  return 0;
}

VIRTUAL_TEST(freeing_a_shared_flow_answers_its_emitters) {
  assert_ok(eddy_shared_new(&(eddy_shared_options){.capacity = 1, .type = &token_type}, &shared));
  int count = 0;
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn(scope, count_slowly, &count));
  assert_ok(eddy_spawn(scope, share_script, "1 2 3"));
  assert_ok(eddy_spawn(scope, share_script, "+1 4"));
  assert_ok(eddy_sleep(EDDY_MS(2)));
  assert_int_equal(eddy_shared_try_emit(shared, eddy_number(0)), -EAGAIN);
  eddy_shared_free(shared);
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_notes("stopped stopped");
  assert_ok(eddy_scope_join(scope));
  assert_int_equal(count, 2);
  return 0;
}

static int set_state(eddy_value *item, void *state) {
  return eddy_state_set(state, eddy_value_take(item));
}

static int drive_state(void *state) {
  int result = eddy_flow_collect(script("+1 1 2 +11 3 2 +20 2 4"), set_state, state);
  assert_int_equal(token_peek(eddy_state_get(state)), 4);
  eddy_state_free(state);
  return result;
}

VIRTUAL_TEST(a_state_flow_skips_and_never_repeats) {
  eddy_state *state;
  assert_int_equal(eddy_state_new(token(0), NULL, &state), -EINVAL);
  assert_ok(eddy_state_new(token(0), &token_type, &state));
  assert_ok(eddy_spawn(NULL, drive_state, state));
  assert_flow(slowly(eddy_state_flow(state)), "0@10 2@20 4@42 end@42");
  return 0;
}

static int collect_buffered(void *data) {
  assert_flow(eddy_flow_buffer(eddy_flow_buffer(script("1 +1 2"), 1), 1), "1 2@1 end@1");
  return 0;
}

VIRTUAL_TEST(a_producer_needs_no_place_under_the_limit_of_its_collector) {
  EDDY_SCOPE(scope, .limit = 1, .timeout = EDDY_SECONDS(1));
  assert_ok(eddy_spawn(scope, collect_buffered, NULL));
  return eddy_scope_join(scope);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOKEN_TEST(buffer_overlaps_producer_and_collector),
      TOKEN_TEST(buffer_bounds_the_producers_lead),
      TOKEN_TEST(a_failure_comes_after_the_buffered_items),
      TOKEN_TEST(conflate_skips_to_the_latest),
      TOKEN_TEST(a_concurrent_map_keeps_its_limit_and_order),
      TOKEN_TEST(a_failed_map_cancels_the_rest),
      TOKEN_TEST(a_map_runs_on_the_pool),
      TOKEN_TEST(flat_map_merge_interleaves_up_to_its_limit),
      TOKEN_TEST(flat_map_latest_cancels_the_one_before),
      TOKEN_TEST(merge_collects_all_at_once),
      TOKEN_TEST(zip_ends_with_the_shorter),
      TOKEN_TEST(combine_pairs_the_latest),
      TOKEN_TEST(debounce_waits_for_quiet),
      TOKEN_TEST(sample_keeps_to_its_grid),
      TOKEN_TEST(timeout_counts_only_the_collectors_wait),
      TOKEN_TEST(a_sender_flow_ends_with_its_last_task),
      TOKEN_TEST(a_callback_source_loses_nothing_and_is_unsubscribed),
      TOKEN_TEST(a_shared_flow_goes_at_the_pace_of_its_slowest_collector),
      TOKEN_TEST(a_shared_flow_replays_and_passes_on_its_failure),
      TOKEN_TEST(freeing_a_shared_flow_answers_its_emitters),
      TOKEN_TEST(a_state_flow_skips_and_never_repeats),
      TOKEN_TEST(a_producer_needs_no_place_under_the_limit_of_its_collector),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

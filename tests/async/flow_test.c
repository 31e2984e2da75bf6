/* The contract, and the operators that run in the collector's task. */
#include "tokens.h"

static int to_token(eddy_value *item, eddy_value *result, void *data) {
  *result = token(item->number);
  return 0;
}

static eddy_flow *as_tokens(eddy_flow *numbers) { return eddy_flow_map(numbers, to_token, NULL); }

static int is_odd(eddy_value *item, void *data) { return token_peek(*item) % 2 == 1; }

static int fail_at_two(eddy_value *item, void *data) {
  return token_peek(*item) == 2 ? eddy_fail(-EDOM, "two") : 1;
}

static int add(eddy_value *total, eddy_value *item, void *data) {
  *(int64_t *)total->pointer += token_peek(*item);
  return 0;
}

static void assert_fails_with(int result, const char *message) {
  assert_true(result < 0);
  eddy_error *error = eddy_error_take(result);
  assert_string_equal(eddy_error_message(error), message);
  assert_null(eddy_error_other(error, 0));
  eddy_error_release(error);
}

/* ---- The contract ---- */

static int note_run(eddy_emitter *out, void *collector) {
  assert_ptr_equal(eddy_task_current(), collector);
  note("run");
  return eddy_emit(out, token(1));
}

VIRTUAL_TEST(a_flow_is_cold_and_runs_in_the_collectors_task) {
  eddy_flow *flow = eddy_flow_own(eddy_flow_new(note_run, eddy_task_current()), token(0));
  assert_notes("");
  assert_flow(eddy_flow_retain(flow), "1 end");
  assert_flow(flow, "1 end");
  assert_notes("run run");
  return 0;
}

static int ignore_failures(eddy_emitter *out, void *data) {
  for (int i = 1; i <= 3; i++)
    note(eddy_emit(out, token(i)) < 0 ? "refused" : "taken");
  return 0;
}

VIRTUAL_TEST(a_producer_cannot_swallow_a_failure) {
  assert_fails_with(eddy_flow_collect(eddy_flow_new(ignore_failures, NULL), fail_at_two, NULL),
                    "two");
  assert_notes("taken refused refused");
  assert_flow(eddy_flow_take(eddy_flow_new(ignore_failures, NULL), 1), "1 end");
  return 0;
}

static int fail_in_clean_up(eddy_emitter *out, void *data) {
  assert_true(eddy_emit(out, token(2)) < 0);
  return eddy_fail(-EIO, "clean-up");
}

VIRTUAL_TEST(a_failure_of_the_clean_up_is_not_dropped) {
  assert_flow(eddy_flow_take(eddy_flow_new(fail_in_clean_up, NULL), 1), "2 EIO");
  eddy_error *error =
      eddy_error_take(eddy_flow_collect(eddy_flow_new(fail_in_clean_up, NULL), fail_at_two, NULL));
  assert_string_equal(eddy_error_message(error), "two");
  assert_string_equal(eddy_error_message(eddy_error_other(error, 0)), "clean-up");
  eddy_error_release(error);
  return 0;
}

static int emit_one(void *out) { return eddy_emit(out, token(1)); }

static int emit_from_a_child(eddy_emitter *out, void *data) {
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, emit_one, out));
  return eddy_scope_join(scope);
}

VIRTUAL_TEST(only_the_producers_task_may_emit) {
  assert_flow(eddy_flow_new(emit_from_a_child, NULL), "EPERM");
  return 0;
}

TASK_TEST(a_flow_that_never_waits_can_be_timed_out) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(2));
  assert_int_equal(eddy_flow_count(eddy_flow_range(0, INT64_MAX)), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  return 0;
}

VIRTUAL_TEST(null_passes_through_and_frees_the_rest) {
  assert_flow(eddy_flow_buffer(eddy_flow_own(eddy_flow_take(NULL, 1), token(1)), 1), "ENOMEM");
  assert_flow(eddy_flow_scan(NULL, token(0), &token_type, add, NULL), "ENOMEM");
  eddy_flow *owner = eddy_flow_own(script("1"), token(1));
  assert_flow(eddy_flow_zip(eddy_flow_retain(owner), NULL, NULL, NULL), "ENOMEM");
  assert_flow(eddy_flow_combine(NULL, eddy_flow_retain(owner), NULL, NULL), "ENOMEM");
  assert_flow(eddy_flow_merge((eddy_flow *[]){NULL, owner}, 2), "ENOMEM");
  return 0;
}

static void collecting_needs_a_task(void **state) {
  assert_int_equal(eddy_flow_count(eddy_flow_own(script("1"), token(1))), -EPERM);
  assert_int_equal(
      eddy_flow_collect_cb(eddy_flow_own(script(""), token(1)), NULL, NULL, NULL, NULL), -EPERM);
  eddy_error_release(eddy_error_swap(NULL));
}

/* ---- Building ---- */

static int element_to_token(eddy_value *item, eddy_value *result, void *data) {
  *result = token(*(short *)item->pointer);
  return 0;
}

static int count_up(eddy_generator *generator, void *data) {
  int result = 0;
  for (int i = 1; result == 0; i++)
    result = i < 4 ? eddy_generator_yield(generator, token(i)) : -ERANGE;
  note("cleaned");
  return result;
}

VIRTUAL_TEST(flows_come_from_ranges_arrays_and_generators) {
  assert_flow(as_tokens(eddy_flow_range(-1, 2)), "-1 0 1 end");
  assert_flow(eddy_flow_range(2, 1), "end");
  short array[] = {4, 5};
  assert_flow(eddy_flow_map(eddy_flow_from_array(array, 2, sizeof *array), element_to_token, NULL),
              "4 5 end");
  eddy_value lent = token(6);
  assert_flow(eddy_flow_from_values((eddy_value[]){lent, lent}, 2), "6 6 end");
  eddy_value_drop(lent);
  eddy_flow *generated = eddy_flow_from_generator(count_up, NULL);
  assert_flow(eddy_flow_retain(generated), "1 2 3 ERANGE");
  assert_flow(eddy_flow_take(generated, 2), "1 2 end");
  assert_notes("cleaned cleaned");
  return 0;
}

VIRTUAL_TEST(a_channel_carries_a_flow_and_its_failure) {
  eddy_channel *channel;
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = 4}, &channel));
  assert_fails_with(eddy_flow_to_channel(script("1 2 !"), channel), "as scripted");
  eddy_flow *flow = eddy_flow_from_channel(channel);
  eddy_channel_release(channel);
  assert_flow(flow, "1 2 EIO");
  return 0;
}

/* ---- Transforming ---- */

static int repeat(eddy_value *item, eddy_emitter *out, void *data) {
  for (int64_t i = 0; i < token_peek(*item); i++)
    EDDY_TRY(eddy_emit(out, token(token_peek(*item))));
  return 0;
}

static int make_then_fail(eddy_value *item, eddy_value *result, void *data) {
  *result = eddy_value_take(item);
  return -EDOM;
}

static eddy_flow *two_slowly(eddy_value *item, void *data) {
  return is_odd(item, NULL) ? script("7 +10 8") : script("9");
}

VIRTUAL_TEST(items_are_mapped_filtered_and_expanded) {
  assert_flow(eddy_flow_filter(script("1 2 3"), is_odd, NULL), "1 3 end");
  assert_flow(eddy_flow_filter(script("1 2 3"), fail_at_two, NULL), "1 EDOM");
  assert_flow(eddy_flow_on_each(script("1 4 2 3"), fail_at_two, NULL), "1 4 EDOM");
  assert_flow(eddy_flow_map(script("1"), make_then_fail, NULL), "EDOM");
  assert_flow(eddy_flow_transform(script("1 0 2"), repeat, NULL), "1 2 2 end");
  assert_flow(eddy_flow_flat_map_concat(script("1 2 3"), two_slowly, NULL),
              "7 8@10 9@10 7@10 8@20 end@20");
  return 0;
}

VIRTUAL_TEST(scan_starts_afresh_for_each_collection) {
  eddy_flow *totals = eddy_flow_scan(script("1 2 3"), token(10), &token_type, add, NULL);
  assert_flow(eddy_flow_buffer(eddy_flow_retain(totals), 8), "10 11 13 16 end");
  assert_flow(totals, "10 11 13 16 end");
  assert_flow(eddy_flow_scan(script("1"), token(10), NULL, add, NULL), "EINVAL");
  return 0;
}

static int digits_of_chunk(eddy_value *item, eddy_value *result, void *data) {
  eddy_items *chunk = item->pointer;
  int64_t digits = 0;
  for (size_t i = 0; i < chunk->count; i++)
    digits = 10 * digits + token_peek(chunk->items[i]);
  *result = token(digits);
  return 0;
}

static eddy_flow *chunks(const char *steps, size_t size) {
  return eddy_flow_map(eddy_flow_chunked(script(steps), size), digits_of_chunk, NULL);
}

VIRTUAL_TEST(chunked_ends_with_the_remainder) {
  assert_flow(chunks("1 2 3 4 5 6 7", 3), "123 456 7 end");
  assert_flow(chunks("1 2", 2), "12 end");
  assert_flow(chunks("1 2", SIZE_MAX), "12 end");
  assert_flow(chunks("1 2 3 !", 2), "12 EIO");
  assert_flow(chunks("1", 0), "EINVAL");
  return 0;
}

VIRTUAL_TEST(distinct_drops_only_neighbours) {
  assert_flow(eddy_flow_distinct_until_changed(script("0 0 1 1 0"), &token_type), "0 1 0 end");
  eddy_value numbers[] = {eddy_number(0), eddy_number(0), eddy_number(2)};
  assert_flow(as_tokens(eddy_flow_distinct_until_changed(eddy_flow_from_values(numbers, 3), NULL)),
              "0 2 end");
  assert_flow(eddy_flow_distinct_until_changed(script("1"), NULL), "EINVAL");
  return 0;
}

VIRTUAL_TEST(take_stops_the_producer_at_once) {
  assert_flow(eddy_flow_take(script("1 2 +10 3"), 2), "1 2 end");
  assert_flow(eddy_flow_take_while(script("1 3 4 5"), is_odd, NULL), "1 3 end");
  assert_notes("stopped stopped");
  assert_flow(eddy_flow_take(script("!"), 0), "end");
  assert_flow(eddy_flow_take(script("1 !"), 2), "1 EIO");
  assert_flow(eddy_flow_drop(script("1 2 3"), 2), "3 end");
  return 0;
}

static eddy_flow *first_two(eddy_value *item, void *data) {
  return eddy_flow_take(script("1 2 3"), 2);
}

VIRTUAL_TEST(an_inner_take_does_not_swallow_an_outer_one) {
  assert_flow(eddy_flow_take(eddy_flow_flat_map_concat(script("1 1 1"), first_two, NULL), 4),
              "1 2 1 2 end");
  return 0;
}

/* ---- Failure ---- */

static int fall_back(eddy_error *error, eddy_emitter *out, void *data) {
  note("caught");
  return eddy_emit_all(out, script("8 9"));
}

static int pass_on(eddy_error *error, eddy_emitter *out, void *data) {
  return eddy_error_code(error);
}

VIRTUAL_TEST(catch_sees_only_upstream_failures) {
  assert_flow(eddy_flow_catch(script("1 !"), fall_back, NULL), "1 8 9 end");
  assert_notes("caught");
  assert_fails_with(eddy_flow_collect(eddy_flow_catch(script("!"), pass_on, NULL), NULL, NULL),
                    "as scripted");
  assert_fails_with(
      eddy_flow_collect(eddy_flow_catch(script("2"), fall_back, NULL), fail_at_two, NULL), "two");
  assert_flow(eddy_flow_take(eddy_flow_catch(script("1 2"), fall_back, NULL), 1), "1 end");
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  assert_flow(eddy_flow_catch(script("+10"), fall_back, NULL), "ETIMEDOUT@5");
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_notes("stopped stopped stopped");
  return 0;
}

static bool never(eddy_error *error, void *data) { return false; }

VIRTUAL_TEST(retry_backs_off) {
  assert_flow(eddy_flow_retry(script("1 !"), NULL), "1 1@100 1@300 EIO@300");
  eddy_flow_retry_options options = {4, EDDY_MS(10), 3, .max_backoff = EDDY_MS(50)};
  assert_flow(eddy_flow_retry(script("1 !"), &options), "1 1@10 1@40 1@90 1@140 EIO@140");
  assert_flow(eddy_flow_retry(script("1 !"), &(eddy_flow_retry_options){1, .backoff = -1}),
              "1 1 EIO");
  assert_flow(eddy_flow_retry(script("1 !"), &(eddy_flow_retry_options){.when = never}), "1 EIO");
  assert_flow(eddy_flow_filter(eddy_flow_retry(script("1 2"), NULL), fail_at_two, NULL), "1 EDOM");
  assert_flow(eddy_flow_retry(script("!"), &(eddy_flow_retry_options){.retries = 1999}),
              "EIO@59751100");
  return 0;
}

static int note_ending(eddy_error *error, eddy_emitter *out, void *data) {
  note(error ? (char *)eddy_code_name(eddy_error_code(error)) : "well");
  eddy_emit(out, token(9));
  return 0;
}

static eddy_flow *noted(const char *steps) {
  return eddy_flow_on_completion(script(steps), note_ending, NULL);
}

VIRTUAL_TEST(on_completion_sees_every_ending_and_undoes_none) {
  assert_flow(noted("1"), "1 9 end");
  assert_flow(noted("1 !"), "1 EIO");
  assert_notes("well EIO");
  assert_fails_with(eddy_flow_collect(noted("2"), fail_at_two, NULL), "two");
  assert_flow(eddy_flow_take(noted("1 2"), 1), "1 end");
  assert_notes("stopped EDOM stopped ECANCELED");
  return 0;
}

/* ---- Collecting ---- */

VIRTUAL_TEST(collectors_give_their_results) {
  eddy_value value;
  assert_ok(eddy_flow_first(script("4 !"), &value));
  assert_int_equal(token_spend(value), 4);
  assert_int_equal(eddy_flow_first(script(""), &value), -ENODATA);
  assert_int_equal(eddy_flow_first(eddy_flow_new(fail_in_clean_up, NULL), &value), -EIO);

  value = token(10);
  assert_ok(eddy_flow_fold(script("1 2"), &value, add, NULL));
  assert_int_equal(token_spend(value), 13);
  assert_int_equal(eddy_flow_count(script("1 2 3")), 3);

  eddy_items *items;
  assert_int_equal(eddy_flow_to_array(script("1 !"), &items), -EIO);
  assert_ok(eddy_flow_to_array(as_tokens(eddy_flow_range(0, 100)), &items));
  assert_int_equal(items->count, 100);
  for (size_t i = 0; i < items->count; i++)
    assert_int_equal(token_peek(items->items[i]), i);
  eddy_items_free(items);

  eddy_promise *collected = EDDY_PROMISE(eddy_flow_collect_cb, script("+5 2"), fail_at_two, NULL);
  assert_fails_with(eddy_await(collected, NULL), "two");
  return 0;
}

static int add_token(eddy_value *total, eddy_value *item, void *data) {
  total->number += token_peek(*item);
  return 0;
}

VIRTUAL_TEST(each_end_has_a_callback_form) {
  eddy_value result, total = eddy_number(10);
  assert_ok(eddy_await(EDDY_PROMISE(eddy_flow_first_cb, script("+1 7 8")), &result));
  assert_int_equal(token_spend(result), 7);
  assert_int_equal(eddy_await(EDDY_PROMISE(eddy_flow_first_cb, script("")), NULL), -ENODATA);
  assert_ok(eddy_await(EDDY_PROMISE(eddy_flow_count_cb, script("1 +1 2")), &result));
  assert_int_equal(result.number, 2);
  assert_ok(
      eddy_await(EDDY_PROMISE(eddy_flow_fold_cb, script("1 2"), &total, add_token, NULL), NULL));
  assert_int_equal(total.number, 13);
  assert_ok(eddy_await(EDDY_PROMISE(eddy_flow_to_array_cb, script("1 +1 2 3")), &result));
  assert_int_equal(((eddy_items *)result.pointer)->count, 3);
  eddy_value_drop(result);

  eddy_channel *channel;
  assert_ok(eddy_channel_new(NULL, &channel));
  assert_ok(eddy_flow_to_channel_cb(script("1 +1 2"), channel, NULL, NULL));
  assert_flow(eddy_flow_from_channel(channel), "1 2@1 end@1");
  eddy_channel_release(channel);

  eddy_shared *shared;
  assert_ok(eddy_shared_new(&(eddy_shared_options){.replay = 1, .type = &token_type}, &shared));
  assert_ok(eddy_shared_emit_cb(shared, token(5), NULL, NULL));
  assert_ok(eddy_flow_to_shared_cb(script("+1 6"), shared, NULL, NULL));
  assert_flow(eddy_shared_flow(shared), "5 6@1 end@1");
  eddy_shared_free(shared);
  return 0;
}

static int fail_once_cancelled(eddy_emitter *out, void *data) {
  eddy_sleep(EDDY_FOREVER);
  return eddy_fail(-EIO, "the clean-up failed");
}

VIRTUAL_TEST(a_cancelled_retry_keeps_the_failure_of_the_clean_up) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  assert_flow(eddy_flow_retry(eddy_flow_new(fail_once_cancelled, NULL), NULL), "EIO@5");
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOKEN_TEST(a_flow_is_cold_and_runs_in_the_collectors_task),
      TOKEN_TEST(a_producer_cannot_swallow_a_failure),
      TOKEN_TEST(a_failure_of_the_clean_up_is_not_dropped),
      TOKEN_TEST(only_the_producers_task_may_emit),
      TOKEN_TEST(a_flow_that_never_waits_can_be_timed_out),
      TOKEN_TEST(null_passes_through_and_frees_the_rest),
      TOKEN_TEST(collecting_needs_a_task),
      TOKEN_TEST(flows_come_from_ranges_arrays_and_generators),
      TOKEN_TEST(a_channel_carries_a_flow_and_its_failure),
      TOKEN_TEST(items_are_mapped_filtered_and_expanded),
      TOKEN_TEST(scan_starts_afresh_for_each_collection),
      TOKEN_TEST(chunked_ends_with_the_remainder),
      TOKEN_TEST(distinct_drops_only_neighbours),
      TOKEN_TEST(take_stops_the_producer_at_once),
      TOKEN_TEST(an_inner_take_does_not_swallow_an_outer_one),
      TOKEN_TEST(catch_sees_only_upstream_failures),
      TOKEN_TEST(retry_backs_off),
      TOKEN_TEST(on_completion_sees_every_ending_and_undoes_none),
      TOKEN_TEST(collectors_give_their_results),
      TOKEN_TEST(a_cancelled_retry_keeps_the_failure_of_the_clean_up),
      TOKEN_TEST(each_end_has_a_callback_form),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Adding, reading and changing jobs, on each store. */
#include "fixture.h"

static int echo(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  return eddy_jobs_write(attempt, job->item, job->item_size);
}

TASK_TEST(items_and_output_keep_every_byte) {
  static char largest[EDDY_JOBS_ITEM_MAX];
  for (size_t i = 0; i < sizeof largest; i++)
    largest[i] = (char)(i * 7);
  const eddy_jobs_spec specs[] = {
      {.item = "a 'b' \"c\" $(d)\r\n", .item_size = 16},
      {.item = "\xef\xbb\xbf\0\xff", .item_size = 5},
      {.item = NULL},
      {.item = largest, .item_size = sizeof largest},
  };
  eddy_jobs_queue *queue = new_queue();
  int64_t numbers[COUNT(specs)];
  assert_int_equal(eddy_jobs_add(queue, specs, COUNT(specs), numbers), COUNT(specs));
  assert_ok(eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = echo, .drain = true}));
  for (size_t i = 0; i < COUNT(specs); i++) {
    const eddy_jobs_job *job = job_of(queue, numbers[i]);
    assert_int_equal(job->state, EDDY_JOBS_DONE);
    assert_int_equal(job->output_size, specs[i].item_size);
    assert_memory_equal(job->output, specs[i].item ?: "", specs[i].item_size);
  }
  return 0;
}

TASK_TEST(large_items_travel_in_bounded_batches) {
  enum { JOBS = 10 };
  static char item[EDDY_JOBS_ITEM_MAX];
  eddy_jobs_spec specs[JOBS];
  memset(item, 'x', sizeof item);
  for (int i = 0; i < JOBS; i++)
    specs[i] = (eddy_jobs_spec){.item = item, .item_size = sizeof item - i};
  eddy_jobs_queue *queue = new_queue();
  assert_int_equal(eddy_jobs_add(queue, specs, JOBS, NULL), JOBS);
  assert_ok(
      eddy_jobs_work(queue, &(eddy_jobs_worker_options){echo, .concurrency = JOBS, .drain = true}));
  eddy_jobs_page *page;
  assert_ok(eddy_jobs_read(queue, NULL, &page));
  assert_in_range(page->count, 1, 3);
  free(page);
  assert_all_right(queue, JOBS);
  assert_int_equal(eddy_jobs_clean(queue, NULL), JOBS);
  return 0;
}

TASK_TEST(a_bad_spec_adds_nothing) {
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_spec specs[] = {{.item = "a", .item_size = 1},
                            {.item = "", .item_size = EDDY_JOBS_ITEM_MAX + 1}};
  assert_failure(eddy_jobs_add(queue, specs, 2, NULL), -E2BIG, "over the limit");
  specs[1] = (eddy_jobs_spec){.id = ""};
  assert_failure(eddy_jobs_add(queue, specs, 2, NULL), -EINVAL, "id");
  assert_int_equal(status_of(queue)->waiting, 0);
  return 0;
}

TASK_TEST(an_id_is_added_once) {
  eddy_jobs_queue *queue = new_queue();
  const eddy_jobs_spec specs[] = {{"a", 1, .id = "x"}, {"b", 1, .id = "x"}, {"c", 1, .id = "y"}};
  int64_t numbers[3], again;
  assert_int_equal(eddy_jobs_add(queue, specs, 3, numbers), 2);
  assert_int_equal(numbers[0], numbers[1]);
  drain(queue, 1);
  assert_int_equal(eddy_jobs_add(queue, specs + 2, 1, &again), 0);
  assert_int_equal(again, numbers[2]);
  assert_string_equal(job_of(queue, again)->id, "y");
  assert_int_equal(eddy_jobs_clean(queue, &(eddy_jobs_filter){.id = "x"}), 1);
  assert_int_equal(eddy_jobs_add(queue, specs + 1, 1, NULL), 1);
  assert_string_equal(items_of(queue, 0), "c b");
  return 0;
}

TASK_TEST(priority_then_order_then_delay) {
  eddy_jobs_queue *queue = new_queue();
  const eddy_jobs_spec specs[] = {
      {"low", 3, .priority = -1}, {"a", 1, .priority = 0},   {"high", 4, .priority = 5},
      {"b", 1, .priority = 0},    {"mid", 3, .priority = 2},
  };
  assert_ok(eddy_jobs_add(queue, specs, COUNT(specs), NULL));
  drain(queue, 1);
  eddy_time began = eddy_now();
  assert_ok(eddy_jobs_add(queue, &(eddy_jobs_spec){"late", 4, .delay = EDDY_MS(300)}, 1, NULL));
  drain(queue, 1);
  assert_true(eddy_now() - began >= EDDY_MS(300));
  assert_string_equal(journal_starts(), "high mid a b low late");
  assert_string_equal(items_of(queue, 0), "low a high b mid late");
  return 0;
}

static int count_added(int error, eddy_value result, void *data) {
  *(int64_t *)data += error ?: result.number;
  return 0;
}

TASK_TEST(overlapping_adds_keep_their_order) {
  enum { CALLS = 5000 };
  static int64_t numbers[CALLS];
  eddy_jobs_queue *queue = new_queue();
  int64_t added = 0, cancelled = 0;
  eddy_jobs_spec spec = {.item = "a", .item_size = 1};
  assert_ok(eddy_cancel(eddy_jobs_add_cb(queue, &spec, 1, NULL, count_added, &cancelled)));
  for (int i = 0; i < CALLS; i++)
    assert_ok(eddy_jobs_add_cb(queue, &spec, 1, &numbers[i], count_added, &added));
  EVENTUALLY(added == CALLS);
  for (int i = 0; i < CALLS; i++)
    assert_int_equal(numbers[i], i + 1);
  assert_int_equal(cancelled, -ECANCELED);
  return 0;
}

TASK_TEST(cancel_retry_and_clean) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a fail b c");
  assert_ok(eddy_jobs_add(queue, &(eddy_jobs_spec){"d", 1, .delay = EDDY_FOREVER}, 1, NULL));
  assert_int_equal(status_of(queue)->delayed, 1);
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 3}), 1);
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 5}), 1);
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 99}), 0);
  drain(queue, 1);
  assert_string_equal(items_of(queue, EDDY_JOBS_CANCELLED), "b d");
  assert_string_equal(job_of(queue, 2)->message, "told to fail");
  assert_int_equal(job_of(queue, 2)->error, -EIO);
  assert_int_equal(eddy_jobs_cancel(queue, NULL), 0);

  assert_int_equal(eddy_jobs_retry(queue, NULL), 1);
  assert_string_equal(job_of(queue, 2)->message, "");
  assert_int_equal(eddy_jobs_retry(queue, &(eddy_jobs_filter){.number = 3}), 1);
  assert_int_equal(eddy_jobs_clean(queue, &(eddy_jobs_filter){.older_than = EDDY_SECONDS(900)}), 0);
  assert_int_equal(eddy_jobs_clean(queue, &(eddy_jobs_filter){.states = EDDY_JOBS_DONE}), 2);
  assert_int_equal(eddy_jobs_clean(queue, NULL), 1);
  assert_string_equal(items_of(queue, 0), "fail b");
  drain(queue, 1);
  assert_string_equal(journal_starts(), "a fail c fail b");
  return 0;
}

TASK_TEST(a_job_cancelled_and_retried_runs_once) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "n", 3000);
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.number = 2}), 1);
  assert_int_equal(eddy_jobs_retry(queue, &(eddy_jobs_filter){.number = 2}), 1);
  drain(queue, 3000);
  assert_int_equal(journal_count("start"), 3000);
  assert_all_right(queue, 3000);
  return 0;
}

TASK_TEST(growth_is_visible_and_can_be_bounded) {
  eddy_jobs_queue *queue = new_queue();
  add_numbered(queue, "n", 2000);
  assert_true(status_of(queue)->bytes > 50000);
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.keep = 3}));
  drain(queue, 50);
  assert_string_equal(items_of(queue, 0), "n-1997 n-1998 n-1999");
  assert_int_equal(status_of(queue)->done, 3);
  assert_int_equal(status_of(queue)->shelved, 0);
  return 0;
}

TASK_TEST(queues_are_listed_by_their_last_addition) {
  eddy_jobs_queue *first = new_queue(), *odd;
  assert_ok(eddy_jobs_queue_get(current_store(), "}odd {name} \xff", &odd));
  add_words(first, "a");
  add_words(odd, "a b");
  eddy_jobs_names *list;
  assert_ok(eddy_jobs_list_queues(current_store(), &list));
  assert_string_equal(list->names[0], eddy_jobs_queue_name(odd));
  assert_string_equal(list->names[1], eddy_jobs_queue_name(first));
  free(list);
  assert_int_equal(status_of(first)->waiting, 1);
  return 0;
}

static int drain_task(void *queue) {
  drain(queue, 3);
  return 0;
}

TASK_TEST(following_gives_results_in_order) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a sleep:300 fail sleep:100 b");
  EDDY_SCOPE(scope, .name = "test");
  assert_ok(eddy_spawn(scope, drain_task, queue));
  eddy_jobs_query query = {.follow = true, .limit = 2};
  for (size_t count = 1; count;) {
    eddy_jobs_page *page;
    assert_ok(eddy_jobs_read(queue, &query, &page));
    for (size_t i = 0; i < page->count; i++)
      note((void *)(page->jobs[i].error ? "failed" : page->jobs[i].output));
    query.cursor = page->cursor;
    count = page->count;
    free(page);
  }
  assert_notes("a sleep:300 failed sleep:100 b");
  assert_ok(eddy_jobs_wait(queue));
  assert_true(status_of(queue)->elapsed >= EDDY_MS(300));
  assert_true(status_of(queue)->rate > 0);
  return eddy_scope_join(scope);
}

/* Makes the words the queue's input, and returns how many were skipped. */
static int64_t set_input(eddy_jobs_queue *queue, const char *words, bool fresh) {
  eddy_jobs_input *input;
  assert_ok(eddy_jobs_input_open(queue, &(eddy_jobs_input_options){fresh, .wait = true}, &input));
  int64_t skipped = 0;
  for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
    skipped += eddy_jobs_input_add(input, &(eddy_jobs_spec){.item = words, .item_size = size}, 1);
  eddy_jobs_input_close(input);
  return skipped;
}

TASK_TEST(an_input_resumes_by_content) {
  eddy_jobs_queue *queue = new_queue();
  assert_int_equal(set_input(queue, "a b a fail", false), 0);
  drain(queue, 1);
  assert_int_equal(set_input(queue, "new a fail a a b unfinished", false), 3);
  assert_int_equal(set_input(queue, "top new a fail a a b", false), 3);
  assert_int_equal(status_of(queue)->waiting, 4);
  assert_int_equal(status_of(queue)->shelved, 1);
  drain(queue, 1);
  assert_string_equal(journal_starts(), "a b a fail top new fail a");
  assert_string_equal(items_of(queue, 0), "top new a fail a a b");
  assert_string_equal(items_of(queue, EDDY_JOBS_FAILED), "fail");
  return 0;
}

TASK_TEST(shelved_jobs_keep_their_results_until_cleaned) {
  eddy_jobs_queue *queue = new_queue();
  set_input(queue, "a b c", false);
  drain(queue, 1);
  assert_int_equal(set_input(queue, "b", false), 1);
  assert_all_right(queue, 1);
  assert_int_equal(set_input(queue, "c a", false), 2);
  assert_all_right(queue, 2);
  assert_int_equal(eddy_jobs_clean(queue, NULL), 3);
  assert_int_equal(set_input(queue, "a b", false), 0);
  assert_string_equal(journal_starts(), "a b c");
  return 0;
}

TASK_TEST(a_fresh_input_leaves_nothing_for_a_later_one_to_reuse) {
  eddy_jobs_queue *queue = new_queue();
  set_input(queue, "a b c", false);
  drain(queue, 1);
  assert_int_equal(set_input(queue, "b", true), 0);
  drain(queue, 1);
  assert_int_equal(set_input(queue, "a b c", false), 1);
  return 0;
}

TASK_TEST(the_holder_of_a_replaced_input_neither_works_nor_reads_the_new_one) {
  eddy_jobs_queue *queue = new_queue(), *same;
  eddy_jobs_input *input;
  eddy_jobs_store *other;
  eddy_jobs_page *page;
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  assert_ok(eddy_jobs_input_add(input, &(eddy_jobs_spec){.item = "a", .item_size = 1}, 1));
  /* As when its lease has ended during a suspension. */
  if (server_count)
    server_ask(servers, text("-c del 'eddy:{q:%s}:members'", eddy_jobs_queue_name(queue)));
  else
    shell(text("sqlite3 -cmd '.timeout 60000' %s 'DELETE FROM members'", location));
  assert_ok(eddy_jobs_open(location, NULL, &other));
  assert_ok(eddy_jobs_queue_get(other, eddy_jobs_queue_name(queue), &same));
  set_input(same, "b", false);
  eddy_jobs_worker_options options = {.task = obey, .drain = true};
  assert_failure(eddy_jobs_work(queue, &options), -ESTALE, "taken over");
  assert_failure(eddy_jobs_read(queue, NULL, &page), -ESTALE, "taken over");
  assert_int_equal(journal_count("start"), 0);
  return 0;
}

TASK_TEST(a_queue_is_removed_only_while_nobody_uses_it) {
  eddy_jobs_queue *kept = new_queue(), *queue = new_queue();
  add_words(kept, "other");
  eddy_jobs_input *input;
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  assert_ok(eddy_jobs_input_add(input, &(eddy_jobs_spec){.item = "a", .item_size = 1}, 1));
  drain(queue, 1);
  assert_failure(eddy_jobs_remove_queue(queue), -EBUSY, "in use");
  eddy_jobs_input_abandon(input);
  EVENTUALLY(status_of(queue)->interrupted);
  assert_all_right(queue, 1);

  assert_ok(eddy_jobs_remove_queue(queue));
  assert_false(status_of(queue)->exists);
  eddy_jobs_names *names;
  assert_ok(eddy_jobs_find_queues(current_store(), eddy_jobs_queue_name(queue), &names));
  assert_int_equal(names->count, 0);
  free(names);
  add_words(queue, "new");
  assert_string_equal(job_of(queue, 1)->output, "");
  assert_string_equal(items_of(kept, 0), "other");
  return 0;
}

static void append(eddy_jobs_input *input, const char *item) {
  eddy_jobs_spec spec = {.item = item, .item_size = strlen(item)};
  assert_int_equal(eddy_jobs_input_add(input, &spec, 1), 0);
}

TASK_TEST(trimming_deletes_only_the_ended_start_of_an_input) {
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_input *input;
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  assert_int_equal(eddy_jobs_input_trim(input, 5, 0), 0);
  append(input, "a");
  append(input, "fail");
  append(input, "a");
  append(input, "b");
  assert_int_equal(eddy_jobs_input_trim(input, 4, 0), 0);
  drain(queue, 1);
  assert_int_equal(eddy_jobs_input_trim(input, 4, EDDY_SECONDS(3600)), 0);
  assert_int_equal(eddy_jobs_retry(queue, NULL), 1);
  assert_int_equal(eddy_jobs_input_trim(input, 4, 0), 1);
  drain(queue, 1);
  assert_int_equal(eddy_jobs_input_trim(input, 2, 0), 1);
  assert_string_equal(items_of(queue, 0), "a b");

  /* An item that comes again gets a job, whether all, some or none of its earlier ones have gone.
   */
  append(input, "fail");
  append(input, "a");
  append(input, "a");
  append(input, "b");
  assert_string_equal(items_of(queue, EDDY_JOBS_WAITING), "fail a a b");
  eddy_jobs_input_close(input);
  return 0;
}

static int run_to_end(void *worker) { return eddy_jobs_worker_run(worker); }

TASK_TEST(a_worker_that_is_told_to_drain_first_works_what_was_just_added) {
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_worker *worker;
  assert_ok(eddy_jobs_worker_new(queue, &(eddy_jobs_worker_options){.task = obey}, &worker));
  {
    EDDY_SCOPE(scope);
    assert_ok(eddy_spawn(scope, run_to_end, worker));
    add_words(queue, "first");
    EVENTUALLY(status_of(queue)->done == 1);
    add_words(queue, "last");
    eddy_jobs_worker_drain(worker);
    assert_ok(eddy_scope_join(scope));
  }
  eddy_jobs_worker_free(worker);
  assert_all_right(queue, 2);
  return 0;
}

TASK_TEST(long_items_differ_by_their_ends) {
  eddy_jobs_queue *queue = new_queue();
  set_input(queue, text("%0200d %095d %096d", 1, 1, 1), false);
  drain(queue, 1);
  assert_int_equal(set_input(queue, text("%0200d %095d %096d %0200d", 2, 2, 2, 1), false), 1);
  return 0;
}

TASK_TEST(another_recipe_skips_nothing) {
  static const char *const recipes[] = {"wc", "cat", "wc"};
  eddy_jobs_queue *queue = new_queue();
  for (size_t i = 0; i < COUNT(recipes); i++) {
    eddy_jobs_input *input;
    eddy_jobs_input_options options = {.wait = true, .recipe = recipes[i]};
    assert_ok(eddy_jobs_input_open(queue, &options, &input));
    assert_int_equal(eddy_jobs_input_add(input, &(eddy_jobs_spec){"a", 1, .id = NULL}, 1), i == 2);
    eddy_jobs_input_close(input);
    drain(queue, 1);
  }
  return 0;
}

TASK_TEST(an_input_hides_neither_another_nor_added_jobs) {
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_input *first, *second;
  assert_ok(eddy_jobs_input_open(queue, NULL, &first));
  assert_failure(eddy_jobs_input_open(queue, NULL, &second), -EBUSY, "in use by process");
  eddy_jobs_input_close(first);
  add_words(queue, "a");
  assert_failure(eddy_jobs_input_open(queue, NULL, &second), -EEXIST, "another queue");
  return 0;
}

static eddy_value await(eddy_promise *promise) {
  eddy_value value;
  assert_ok(eddy_await(promise, &value));
  return value;
}

TASK_TEST(every_call_has_a_callback_form) {
  eddy_value store = await(EDDY_PROMISE(eddy_jobs_open_cb, location, NULL));
  eddy_jobs_queue *queue;
  assert_ok(eddy_jobs_queue_get(store.pointer, "callbacks", &queue));
  eddy_value input = await(EDDY_PROMISE(eddy_jobs_input_open_cb, queue, NULL));
  eddy_jobs_spec spec = {.item = "a", .item_size = 1};
  assert_int_equal(await(EDDY_PROMISE(eddy_jobs_input_add_cb, input.pointer, &spec, 1)).number, 0);
  eddy_value_drop(input);
  await(EDDY_PROMISE(eddy_jobs_set_paused_cb, queue, true));
  await(EDDY_PROMISE(eddy_jobs_set_limits_cb, queue, &(eddy_jobs_limits){.rate = 7}));
  assert_int_equal(await(EDDY_PROMISE(eddy_jobs_cancel_cb, queue, NULL)).number, 1);
  await(EDDY_PROMISE(eddy_jobs_wait_cb, queue));
  assert_int_equal(await(EDDY_PROMISE(eddy_jobs_retry_cb, queue, NULL)).number, 0);
  eddy_jobs_status *status = await(EDDY_PROMISE(eddy_jobs_get_status_cb, queue)).pointer;
  eddy_jobs_page *page = await(EDDY_PROMISE(eddy_jobs_read_cb, queue, NULL)).pointer;
  eddy_jobs_names *list = await(EDDY_PROMISE(eddy_jobs_list_queues_cb, store.pointer)).pointer;
  assert_true(status->paused && status->limits.rate == 7 && status->cancelled == 1);
  assert_string_equal(page->jobs->item, "a");
  assert_string_equal(list->names[0], "callbacks");
  free(status);
  free(page);
  free(list);
  eddy_promise *cleaned = EDDY_PROMISE(eddy_jobs_clean_cb, queue, NULL);
  eddy_value_drop(store);
  assert_int_equal(await(cleaned).number, 1);
  return 0;
}

static int use_and_fail(void *queue) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(100));
  eddy_jobs_wait(queue);
  eddy_scope_join(scope);
  add_words(queue, "b");
  return eddy_fail(-EIO, "planned");
}

TASK_TEST(a_failed_domain_leaves_an_outer_store_usable) {
  eddy_jobs_queue *queue = new_queue();
  add_words(queue, "a");
  assert_failure(eddy_domain_run(use_and_fail, queue), -EIO, "planned");
  drain(queue, 1);
  assert_all_right(queue, 2);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(items_and_output_keep_every_byte),
      cmocka_unit_test(large_items_travel_in_bounded_batches),
      cmocka_unit_test(a_bad_spec_adds_nothing),
      cmocka_unit_test(an_id_is_added_once),
      cmocka_unit_test(priority_then_order_then_delay),
      cmocka_unit_test(overlapping_adds_keep_their_order),
      cmocka_unit_test(cancel_retry_and_clean),
      cmocka_unit_test(a_job_cancelled_and_retried_runs_once),
      cmocka_unit_test(growth_is_visible_and_can_be_bounded),
      cmocka_unit_test(queues_are_listed_by_their_last_addition),
      cmocka_unit_test(following_gives_results_in_order),
      cmocka_unit_test(an_input_resumes_by_content),
      cmocka_unit_test(shelved_jobs_keep_their_results_until_cleaned),
      cmocka_unit_test(a_fresh_input_leaves_nothing_for_a_later_one_to_reuse),
      cmocka_unit_test(the_holder_of_a_replaced_input_neither_works_nor_reads_the_new_one),
      cmocka_unit_test(a_queue_is_removed_only_while_nobody_uses_it),
      cmocka_unit_test(trimming_deletes_only_the_ended_start_of_an_input),
      cmocka_unit_test(a_worker_that_is_told_to_drain_first_works_what_was_just_added),
      cmocka_unit_test(long_items_differ_by_their_ends),
      cmocka_unit_test(another_recipe_skips_nothing),
      cmocka_unit_test(an_input_hides_neither_another_nor_added_jobs),
      cmocka_unit_test(every_call_has_a_callback_form),
      cmocka_unit_test(a_failed_domain_leaves_an_outer_store_usable),
  };
  return run_on_each_store(tests, COUNT(tests));
}

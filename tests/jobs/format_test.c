/* Stores as each format wrote them. The files under formats/ never change: a new format adds its
 * own, and must still open these. */
#include "fixture.h"

static eddy_jobs_queue *queue_named(const char *name) {
  eddy_jobs_queue *queue;
  assert_ok(eddy_jobs_queue_get(current_store(), name, &queue));
  return queue;
}

static void check_added_jobs(eddy_jobs_queue *queue) {
  const eddy_jobs_job *job = job_of(queue, 1);
  assert_string_equal(job->id, "first");
  assert_string_equal(job->output, "output");
  assert_string_equal(job->log, "log");
  assert_int_equal(job->exit_status, 3);
  assert_int_equal(job_of(queue, 2)->error, -EIO);
  assert_string_equal(job_of(queue, 2)->message, "told to fail");
  assert_int_equal(status_of(queue)->delayed, 1);
  assert_int_equal(status_of(queue)->limits.concurrency, 5);
  assert_true(status_of(queue)->paused);
  assert_int_equal(eddy_jobs_add(queue, &(eddy_jobs_spec){.id = "first"}, 1, NULL), 0);
  assert_string_equal(items_of(queue, EDDY_JOBS_CANCELLED), "cancelled");

  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.id = "delayed"}), 1);
  assert_ok(eddy_jobs_set_paused(queue, false));
  drain(queue, 1);
  assert_int_equal(job_of(queue, 3)->deaths, 1);
  assert_string_equal(job_of(queue, 3)->output, "held");
  assert_string_equal(job_of(queue, 6)->output, text("%0300d", 7));
  assert_int_equal(job_of(queue, 7)->attempts, 2);
  assert_int_equal(job_of(queue, 7)->priority, 9);
}

static void check_input(eddy_jobs_queue *queue) {
  assert_string_equal(items_of(queue, EDDY_JOBS_DONE), "b a a");
  assert_int_equal(status_of(queue)->shelved, 1);
  const char *items[] = {"a", "a", "a", "b", text("%0200d", 1)};
  eddy_jobs_spec specs[COUNT(items)];
  for (size_t i = 0; i < COUNT(items); i++)
    specs[i] = (eddy_jobs_spec){.item = items[i], .item_size = strlen(items[i])};
  eddy_jobs_input *input;
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  assert_int_equal(eddy_jobs_input_add(input, specs, COUNT(specs)), 4);
}

static void load(int format) {
  if (server_count) {
    server_ask(servers, "flushall");
    server_ask(servers, text("< " SOURCE_FOLDER "jobs/formats/%d.redis", format));
  } else {
    shell(text("rm -f %s*; sqlite3 %s < " SOURCE_FOLDER "jobs/formats/%d.sql", location, location,
               format));
  }
  new_queue();
}

static const char *format_of(const char *queue) {
  return server_count ? server_ask(servers, text("hget 'eddy:{q:%s}:meta' format", queue))
                      : shell(text("sqlite3 %s 'PRAGMA user_version'", location));
}

TASK_TEST(format_1_opens_whole) {
  load(1);
  eddy_jobs_names *list;
  assert_ok(eddy_jobs_list_queues(current_store(), &list));
  assert_int_equal(list->count, 2);
  free(list);
  check_added_jobs(queue_named("added"));
  check_input(queue_named("input"));
  assert_string_equal(format_of("added"), "1");
  return 0;
}

TASK_TEST(a_queue_of_format_1_keeps_few_jobs_and_moves_to_format_2) {
  load(1);
  if (server_count)
    server_ask(servers, "hset 'eddy:{q:added}:meta' keep 1 paused 0");
  else
    shell(text("sqlite3 %s \"UPDATE queues SET keep = 1, paused = 0 WHERE name = 'added'\"",
               location));
  eddy_jobs_queue *queue = queue_named("added");
  assert_int_equal(eddy_jobs_cancel(queue, &(eddy_jobs_filter){.id = "delayed"}), 1);
  drain(queue, 1);
  assert_string_equal(format_of("added"), server_count ? "2" : "1");
  assert_int_equal(status_of(queue)->done, 1);
  assert_int_equal(job_of(queue, 6)->state, EDDY_JOBS_DONE);
  assert_string_equal(job_of(queue, 2)->message, "told to fail");
  assert_int_equal(status_of(queue)->cancelled, 2);
  assert_ok(eddy_jobs_set_keep_failed(queue, 100));
  assert_string_equal(format_of("added"), "2");
  assert_int_equal(status_of(queue)->keep_failed, 100);
  check_input(queue_named("input"));
  return 0;
}

TASK_TEST(format_2_opens_whole) {
  load(2);
  eddy_jobs_queue *queue = queue_named("kept");
  assert_int_equal(status_of(queue)->limits.keep, 2);
  assert_int_equal(status_of(queue)->keep_failed, 1);
  assert_string_equal(items_of(queue, 0), "a fail1 b c fail2");
  assert_string_equal(job_of(queue, 3)->output, "b");
  drain(queue, 1);
  assert_string_equal(items_of(queue, 0), "b c fail2");
  return 0;
}

TASK_TEST(a_file_of_format_1_shrinks_when_it_is_cleaned) {
  load(1);
  eddy_jobs_queue *queue = queue_named("large");
  add_numbered(queue, "n", 20000);
  int64_t bytes = status_of(queue)->bytes;
  assert_int_equal(eddy_jobs_cancel(queue, NULL), 20000);
  assert_int_equal(eddy_jobs_clean(queue, NULL), 20000);
  assert_in_range(status_of(queue)->bytes, 1, bytes / 10);
  assert_string_equal(format_of("input"), "1");
  check_input(queue_named("input"));
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(format_1_opens_whole),
      cmocka_unit_test(a_queue_of_format_1_keeps_few_jobs_and_moves_to_format_2),
      cmocka_unit_test(format_2_opens_whole),
      cmocka_unit_test(a_file_of_format_1_shrinks_when_it_is_cleaned),
  };
  const store_run runs[] = {{0, tests, COUNT(tests)}, {1, tests, COUNT(tests) - 1}};
  return run_on_stores(runs, COUNT(runs));
}

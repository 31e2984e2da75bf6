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

TASK_TEST(format_1_opens_whole) {
  if (server_count)
    server_ask(servers, "< " SOURCE_FOLDER "jobs/formats/1.redis");
  else
    shell(text("sqlite3 %s < " SOURCE_FOLDER "jobs/formats/1.sql", location));
  new_queue();
  eddy_jobs_names *list;
  assert_ok(eddy_jobs_list_queues(current_store(), &list));
  assert_int_equal(list->count, 2);
  free(list);
  check_added_jobs(queue_named("added"));
  check_input(queue_named("input"));
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(format_1_opens_whole)};
  const store_run runs[] = {{0, tests, COUNT(tests)}, {1, tests, COUNT(tests)}};
  return run_on_stores(runs, COUNT(runs));
}

/* Faults in durable jobs. After each run, a worker without faults finishes what is left: every job
 * that was accepted must then have ended once, with the right output or with the fault's error. */
#include "../jobs/servers.h"
#include "faults.h"

#include <eddy/jobs.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const items[] = {"one", "two", "three"};
enum { JOBS = COUNT(items) };

static server redis;
static const char *location;
static char queue_name[64];
static bool accepted;

static void use_store(const char *chosen) {
  static long runs;
  snprintf(queue_name, sizeof queue_name, "%d-%ld", getpid(), runs++);
  location = chosen;
  accepted = false;
}

static void use_sqlite(void) { use_store("jobs.db"); }

static void use_redis(void) { use_store(redis.url); }

static int repeat_item(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  if (job->item[0] == 'o' && job->attempts == 0)
    return eddy_fail(-EDOM, "a first attempt fails");
  eddy_jobs_log(attempt, "logged", 6);
  EDDY_TRY(eddy_jobs_write(attempt, job->item, job->item_size));
  return eddy_jobs_write(attempt, job->item, job->item_size);
}

static int work(eddy_jobs_queue *queue) {
  eddy_jobs_worker_options options = {.task = repeat_item,
                                      .concurrency = 2,
                                      .drain = true,
                                      .policy = {.retries = 3, .backoff = 1},
                                      .lease = EDDY_SECONDS(1)};
  return eddy_jobs_work(queue, &options);
}

static int check_results(eddy_jobs_queue *queue) {
  eddy_jobs_page *page;
  EDDY_TRY(eddy_jobs_read(queue, NULL, &page));
  EXPECT(accepted ? page->count == JOBS : page->count <= JOBS);
  for (size_t i = 0; i < page->count; i++) {
    const eddy_jobs_job *job = &page->jobs[i];
    char expected[16];
    snprintf(expected, sizeof expected, "%s%s", items[i], items[i]);
    EXPECT(strcmp(job->item, items[i]) == 0);
    EXPECT(job->state == EDDY_JOBS_DONE && strcmp(job->output, expected) == 0);
  }
  free(page);
  return 0;
}

static int finish(eddy_jobs_queue *queue) {
  EDDY_TRY(work(queue));
  return check_results(queue);
}

static void fill(eddy_jobs_spec specs[JOBS]) {
  for (size_t i = 0; i < JOBS; i++)
    specs[i] = (eddy_jobs_spec){.item = items[i], .item_size = strlen(items[i]), .id = items[i]};
}

static int add_and_finish(eddy_jobs_queue *queue) {
  eddy_jobs_spec specs[JOBS];
  eddy_jobs_status *status;
  fill(specs);
  int64_t added = eddy_jobs_add(queue, specs, JOBS, NULL);
  EDDY_TRY(added);
  EXPECT(added == JOBS);
  accepted = true;
  EDDY_TRY(finish(queue));
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  EXPECT(status->done + status->failed == JOBS && status->waiting + status->running == 0);
  free(status);
  return 0;
}

static int feed_and_finish(eddy_jobs_queue *queue, eddy_jobs_input *input) {
  eddy_jobs_spec specs[JOBS];
  fill(specs);
  EDDY_TRY(eddy_jobs_input_add(input, specs, JOBS));
  accepted = true;
  EDDY_TRY(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.concurrency = 2}));
  return finish(queue);
}

static int open_input(eddy_jobs_queue *queue) {
  eddy_jobs_input *input;
  EDDY_TRY(eddy_jobs_input_open(queue, &(eddy_jobs_input_options){.recipe = "repeat"}, &input));
  int result = feed_and_finish(queue, input);
  eddy_jobs_input_close(input);
  return result;
}

static int with_queue(int (*use)(eddy_jobs_queue *queue)) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  EDDY_TRY(eddy_jobs_open(location, NULL, &store));
  int result = eddy_jobs_queue_get(store, queue_name, &queue) ?: use(queue);
  eddy_jobs_close(store);
  return result;
}

static int adding(void *data) { return with_queue(add_and_finish); }

static int feeding(void *data) { return with_queue(open_input); }

static int finish_task(void *data) { return with_queue(finish); }

static void expect_nothing_lost(bool failed) {
  if (failed)
    EXPECT(eddy_main(finish_task, NULL) == 0);
}

int main(int argc, char **argv) {
  /* SQLite tries to read a file that it could not create, and tells only of that. */
  static const scenario scenarios[] = {
      {"sqlite", adding, .before = use_sqlite, .after = expect_nothing_lost,
       .consequences = {EIO, ENOENT}, .most_runs = 80},
      {"sqlite-input", feeding, .before = use_sqlite, .after = expect_nothing_lost,
       .consequences = {EIO, ENOENT}, .most_runs = 32},
      {"redis", adding, .before = use_redis, .after = expect_nothing_lost,
       .consequences = {ENOTCONN}, .most_runs = 80},
      {"redis-input", feeding, .before = use_redis, .after = expect_nothing_lost,
       .consequences = {ENOTCONN}, .most_runs = 32},
  };
  server_start(&redis, "");
  int status = sweep_all(scenarios, COUNT(scenarios), argc, argv);
  server_kill(&redis);
  return status;
}

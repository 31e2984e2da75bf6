/* 100,000 items that each wait 25 s: 29 days one after another, and half a minute here. Kill it and
 * start it again, and it carries on. Usage: slow-jobs STORE [ITEMS [SECONDS]] */
#include <eddy/eddy.h>
#include <eddy/jobs.h>
#include <stdlib.h>

static long items = 100000;
static double seconds = 25;

static int process(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  EDDY_TRY(eddy_sleep(EDDY_SECONDS(seconds))); /* stands for a slow request */
  return eddy_jobs_write(attempt, job->item, job->item_size);
}

static int app(void *location) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  EDDY_TRY(eddy_jobs_open(location, NULL, &store));
  EDDY_DEFER(eddy_jobs_close, store);
  EDDY_TRY(eddy_jobs_queue_get(store, "slow", &queue));

  /* Calls that overlap share commits, and an id keeps an item from being added twice. */
  EDDY_SCOPE(adding, .name = "adding");
  for (long i = 0; i < items; i++) {
    char item[32];
    size_t size = snprintf(item, sizeof item, "item-%ld", i);
    EDDY_TRY(
        eddy_jobs_add_cb(queue, &(eddy_jobs_spec){item, size, .id = item}, 1, NULL, NULL, NULL));
  }
  EDDY_TRY(eddy_scope_join(adding));

  eddy_jobs_worker_options options = {.task = process, .concurrency = items, .drain = true};
  EDDY_TRY(eddy_jobs_work(queue, &options));

  eddy_jobs_status *status;
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  printf("%ld done, %ld failed\n", (long)status->done, (long)status->failed);
  free(status);
  return 0;
}

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s FILE|redis://HOST [ITEMS [SECONDS]]\n", argv[0]);
    return 2;
  }
  items = argc > 2 ? strtol(argv[2], NULL, 10) : items;
  seconds = argc > 3 ? strtod(argv[3], NULL) : seconds;
  return eddy_main(app, argv[1]);
}

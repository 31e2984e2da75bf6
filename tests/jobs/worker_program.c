/* A worker for tests to kill: STORE QUEUE CONCURRENCY LEASE_MS drain|stay. SIGTERM stops it. */
#include "fixture.h"

#include <eddy/signal.h>

#define GRACE EDDY_SECONDS(1)

static int stop(void *worker) {
  eddy_jobs_worker_stop(worker, GRACE);
  return 0;
}

static void note_trouble(const eddy_error *error, void *data) {
  journal_write("trouble", eddy_error_message(error));
}

static int work(void *data) {
  char **arguments = data;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  eddy_jobs_worker *worker;
  eddy_jobs_worker_options options = {.task = obey,
                                      .on_trouble = note_trouble,
                                      .concurrency = strtoul(arguments[3], NULL, 10),
                                      .lease = EDDY_MS(strtol(arguments[4], NULL, 10)),
                                      .drain = strcmp(arguments[5], "drain") == 0};
  EDDY_TRY(eddy_jobs_open(arguments[1], NULL, &store));
  EDDY_TRY(eddy_jobs_queue_get(store, arguments[2], &queue));
  EDDY_TRY(eddy_jobs_worker_new(queue, &options, &worker));
  eddy_id listener = eddy_watch_signal(SIGTERM, stop, worker);
  int result = eddy_jobs_worker_run(worker);
  eddy_cancel(listener);
  eddy_jobs_worker_free(worker);
  return result;
}

int main(int count, char **arguments) { return count == 6 ? eddy_main(work, arguments) : 2; }

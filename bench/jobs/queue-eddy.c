/* add|drain|hold STORE JOBS CONCURRENCY. The first two print jobs a second. */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/jobs.h>
#include <string.h>

enum { PART = 1000 };

static long jobs, concurrency, handled;

static int add(eddy_jobs_queue *queue) {
  static eddy_jobs_spec specs[PART];
  static char items[PART][32];
  for (long added = 0, count; added < jobs; added += count) {
    for (count = 0; count < PART && added + count < jobs; count++) {
      int size = snprintf(items[count], sizeof *items, "item-%ld", added + count);
      specs[count] = (eddy_jobs_spec){.item = items[count], .item_size = size};
    }
    EDDY_TRY(eddy_jobs_add(queue, specs, count, NULL));
  }
  return 0;
}

static int do_nothing(eddy_jobs_attempt *attempt, void *data) {
  handled++;
  return 0;
}

static int announce_and_hold(eddy_jobs_attempt *attempt, void *data) {
  puts("started");
  return eddy_sleep(EDDY_FOREVER);
}

static int run(void *data) {
  char **arguments = data;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  EDDY_TRY(eddy_jobs_open(arguments[2], NULL, &store));
  EDDY_TRY(eddy_jobs_queue_get(store, "bench", &queue));
  double start = bench_now();
  EDDY_TRY(add(queue));
  if (strcmp(arguments[1], "hold") == 0) {
    puts("ready");
    return eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = announce_and_hold});
  }
  bool drain = strcmp(arguments[1], "drain") == 0;
  if (drain) {
    start = bench_now();
    EDDY_TRY(eddy_jobs_work(
        queue, &(eddy_jobs_worker_options){do_nothing, .concurrency = concurrency, .drain = true}));
  }
  double seconds = (bench_now() - start) / 1e9;
  eddy_jobs_status *status;
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  BENCH_CHECK(drain ? status->done == jobs && handled == jobs : status->waiting == jobs);
  free(status);
  return bench_report((double)jobs / seconds);
}

int main(int argc, char **argv) {
  concurrency = bench_argument(argc, argv, 4);
  jobs = strtol(argv[3], NULL, 10);
  setvbuf(stdout, NULL, _IOLBF, 0);
  return eddy_main(run, argv);
}

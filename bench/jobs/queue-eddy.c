/* add|drain|both|hold STORE JOBS CONCURRENCY [PART ITEM_SIZE]. The first three print jobs a second.
 * Each call adds PART jobs, whose items are padded to ITEM_SIZE. */
#include "bench.h"

#include <eddy/eddy.h>
#include <eddy/jobs.h>
#include <string.h>

enum { LARGEST_PART = 1000, LABEL_ROOM = 32 };

static long jobs, concurrency, handled, part = LARGEST_PART, item_size;

static int add(eddy_jobs_queue *queue) {
  static eddy_jobs_spec specs[LARGEST_PART];
  static char items[8 << 20];
  long room = item_size + LABEL_ROOM;
  BENCH_CHECK(part <= LARGEST_PART && part * room <= (long)sizeof items);
  for (long added = 0, count; added < jobs; added += count) {
    for (count = 0; count < part && added + count < jobs; count++) {
      char *item = items + count * room;
      int size = snprintf(item, room, "item-%ld", added + count);
      if (size < item_size)
        memset(item + size, 'x', item_size - size);
      specs[count] = (eddy_jobs_spec){.item = item, .item_size = item_size ?: size};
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
  bool drain = strcmp(arguments[1], "add") != 0;
  if (strcmp(arguments[1], "drain") == 0)
    start = bench_now();
  if (drain) {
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
  if (argc > 5) {
    part = bench_argument(argc, argv, 5);
    item_size = bench_argument(argc, argv, 6);
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  return eddy_main(run, argv);
}

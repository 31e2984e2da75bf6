#include "bench.h"

#include <eddy/eddy.h>

static long count, finished, total;

static int give_result(void *data) {
  eddy_queue_entry *entry = data;
  return eddy_queue_done(0, eddy_number((int64_t)entry->key.size), entry);
}

static int process(eddy_queue_entry *entry, void *data) {
  EDDY_TRY(eddy_next_tick(give_result, entry));
  return 0;
}

static void collect(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                    void *data) {
  BENCH_CHECK(!error);
  total += result.number;
  finished++;
}

/* Writes "item-NUMBER" so that it ends at `end`. snprintf() would take longer than the queue. */
static eddy_key make_key(char *end, long number) {
  static const char prefix[5] = "item-";
  char *start = end;
  do
    *--start = (char)('0' + number % 10);
  while (number /= 10);
  start = memcpy(start - sizeof prefix, prefix, sizeof prefix);
  return (eddy_key){start, (size_t)(end - start)};
}

static int app(void *data) {
  eddy_queue *queue;
  eddy_queue_options options = {.callback = process, .limit = 100, .on_finished = collect};
  EDDY_TRY(eddy_queue_new(&options, &queue));
  long expected = 0;
  double start = bench_now();
  for (long i = 0; i < count; i++) {
    char text[32];
    eddy_key key = make_key(text + sizeof text, i);
    expected += (long)key.size;
    EDDY_TRY(eddy_queue_try_push(queue, key, NULL));
  }
  EDDY_TRY(eddy_queue_idle(queue));
  double elapsed = bench_now() - start;

  BENCH_CHECK(finished == count && total == expected);
  BENCH_CHECK(eddy_queue_count(queue).remembered == (size_t)count);
  eddy_queue_close(queue);
  return bench_report(elapsed / (double)count);
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  return eddy_main(app, NULL);
}

#include "bench.h"

#include <eddy/eddy.h>
#include <pthread.h>

static long count;
static eddy_channel *channel;

static int produce(void *data) {
  for (long i = 0; i < count; i++)
    EDDY_TRY(eddy_channel_send(channel, eddy_number(i)));
  return eddy_channel_close(channel, NULL);
}

static void *producer_thread(void *data) {
  BENCH_CHECK(eddy_main(produce, NULL) == 0);
  return NULL;
}

static int consume(void *total) {
  eddy_value item;
  int more;
  while ((more = eddy_channel_receive(channel, &item)) > 0)
    *(long *)total += item.number;
  return more;
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  eddy_channel_options options = {.capacity = bench_argument(argc, argv, 2), .cross_thread = true};
  BENCH_CHECK(eddy_channel_new(&options, &channel) == 0);

  long total = 0;
  pthread_t producer;
  double start = bench_now();
  BENCH_CHECK(pthread_create(&producer, NULL, producer_thread, NULL) == 0);
  BENCH_CHECK(eddy_main(consume, &total) == 0);
  double elapsed = bench_now() - start;

  BENCH_CHECK(pthread_join(producer, NULL) == 0);
  eddy_channel_release(channel);
  BENCH_CHECK(total == count * (count - 1) / 2);
  return bench_report(elapsed / (double)count);
}

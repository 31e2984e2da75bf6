#include "wake.h"

#include <eddy/eddy.h>

static int receive(void *stream) {
  for (double sent; wake.received < wake.count; wake_record(sent))
    BENCH_CHECK(eddy_read_exact(stream, &sent, sizeof sent) == sizeof sent);
  return 0;
}

int main(int argc, char **argv) {
  eddy_loop *loop;
  eddy_stream *stream;
  BENCH_CHECK(eddy_loop_new(NULL, &loop) == 0);
  int fd = eddy_loop_descriptor(loop);
  BENCH_CHECK(fd >= 0 && eddy_stream_adopt(wake_start(argc, argv), &stream) == 0);
  BENCH_CHECK(eddy_task_start(NULL, receive, stream, NULL, NULL) == 0);
  while (wake.received < wake.count) {
    wake_wait(fd);
    BENCH_CHECK(eddy_loop_run_for(loop, EDDY_MS(2)) >= 0);
  }
  return wake_report();
}

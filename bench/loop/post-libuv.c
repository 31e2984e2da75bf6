/* uv_async_send() carries no data, so its users add a queue. This is the cheap kind: two arrays
 * that are swapped under a lock, with no allocation for a post and one wake-up for a batch. */
#include "bench.h"

#include <stdint.h>
#include <uv.h>

typedef struct post {
  void (*fn)(void *data);
  void *data;
} post;

typedef struct batch {
  post *posts;
  size_t length, capacity;
} batch;

static uv_async_t wake;
static batch draining;
static long count, received;

/* On cache lines of its own, away from what the loop writes for each post. */
static struct {
  _Alignas(128) uv_mutex_t lock;
  batch filling;
} shared;

static void send_post(post message) {
  uv_mutex_lock(&shared.lock);
  if (shared.filling.length == shared.filling.capacity) {
    shared.filling.capacity = shared.filling.capacity * 2 + 1024;
    post *grown = realloc(shared.filling.posts, shared.filling.capacity * sizeof *grown);
    BENCH_CHECK(grown);
    shared.filling.posts = grown;
  }
  size_t position = shared.filling.length++;
  shared.filling.posts[position] = message;
  uv_mutex_unlock(&shared.lock);
  if (position == 0)
    uv_async_send(&wake);
}

static void on_wake(uv_async_t *handle) {
  uv_mutex_lock(&shared.lock);
  batch full = shared.filling;
  shared.filling = (batch){draining.posts, 0, draining.capacity};
  draining = full;
  uv_mutex_unlock(&shared.lock);
  for (size_t i = 0; i < draining.length; i++)
    draining.posts[i].fn(draining.posts[i].data);
  if (received == count)
    uv_stop(handle->loop);
}

static void receive(void *number) { BENCH_CHECK((intptr_t)number == received++); }

static void produce(void *data) {
  for (intptr_t i = 0, end = count; i < end; i++)
    send_post((post){receive, (void *)i});
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  uv_loop_t *loop = uv_default_loop();
  BENCH_CHECK(uv_mutex_init(&shared.lock) == 0 && uv_async_init(loop, &wake, on_wake) == 0);

  double start = bench_now();
  uv_thread_t producer;
  BENCH_CHECK(uv_thread_create(&producer, produce, NULL) == 0);
  uv_run(loop, UV_RUN_DEFAULT);
  double elapsed = bench_now() - start;

  BENCH_CHECK(uv_thread_join(&producer) == 0 && received == count);
  return bench_report(elapsed / (double)count);
}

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
static uv_mutex_t lock;
static batch filling, draining;
static long count, received;

static void send_post(post message) {
  uv_mutex_lock(&lock);
  if (filling.length == filling.capacity) {
    filling.capacity = filling.capacity * 2 + 1024;
    post *grown = realloc(filling.posts, filling.capacity * sizeof *grown);
    BENCH_CHECK(grown);
    filling.posts = grown;
  }
  size_t position = filling.length++;
  filling.posts[position] = message;
  uv_mutex_unlock(&lock);
  if (position == 0)
    uv_async_send(&wake);
}

static void on_wake(uv_async_t *handle) {
  uv_mutex_lock(&lock);
  batch full = filling;
  filling = (batch){draining.posts, 0, draining.capacity};
  draining = full;
  uv_mutex_unlock(&lock);
  for (size_t i = 0; i < draining.length; i++)
    draining.posts[i].fn(draining.posts[i].data);
  if (received == count)
    uv_stop(handle->loop);
}

static void receive(void *number) { BENCH_CHECK((intptr_t)number == received++); }

static void produce(void *data) {
  for (intptr_t i = 0; i < count; i++)
    send_post((post){receive, (void *)i});
}

int main(int argc, char **argv) {
  count = bench_argument(argc, argv, 1);
  uv_loop_t *loop = uv_default_loop();
  BENCH_CHECK(uv_mutex_init(&lock) == 0 && uv_async_init(loop, &wake, on_wake) == 0);

  double start = bench_now();
  uv_thread_t producer;
  BENCH_CHECK(uv_thread_create(&producer, produce, NULL) == 0);
  uv_run(loop, UV_RUN_DEFAULT);
  double elapsed = bench_now() - start;

  BENCH_CHECK(uv_thread_join(&producer) == 0 && received == count);
  return bench_report(elapsed / (double)count);
}

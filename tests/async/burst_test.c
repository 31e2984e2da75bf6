/* What a burst has used goes back to the system, and what outlives the burst stays whole. */
#include "support.h"

#include <eddy/lowlevel/host.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where memory cannot be measured, small bursts still run, for the checker to see. */
enum { MANY = MEASURED ? 400000 : 20000, TASKS = MEASURED ? 3000 : 100, MIB = 1 << 20 };

static long resident(void) {
  char line[256];
  long kib = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status))
    if (strncmp(line, "RssAnon:", strlen("RssAnon:")) == 0)
      kib = strtol(line + strlen("RssAnon:"), NULL, 10);
  fclose(status);
  return kib << 10;
}

static long baseline;

static void begin_burst(void) {
  eddy_trim_memory();
  baseline = resident();
}

static void assert_grown(void) { assert_measured(resident() > baseline + 8L * MIB); }

static bool is_back(void) { return !MEASURED || resident() < baseline + 2L * MIB; }

static void assert_comes_back(void) {
  for (int i = 0; i < 600 && !is_back(); i++)
    assert_ok(eddy_sleep(EDDY_MS(50)));
  assert_measured(is_back());
}

static int nothing(void *data) { return 0; }

static eddy_id ids[MANY];

TASK_TEST(timers_and_their_ids_go_back_around_those_that_stay) {
  memset(ids, 1, sizeof ids);
  begin_burst();
  for (int i = 0; i < MANY; i++)
    assert_ok(ids[i] = eddy_timeout(EDDY_SECONDS(600), nothing, NULL));
  assert_grown();
  for (int i = 1; i <= MANY; i++)
    if (i % (MANY / 10))
      assert_ok(eddy_cancel(ids[i - 1]));
  assert_comes_back();

  /* Slots have lost their generations, and still no old id may name one of these. */
  eddy_trim_memory();
  EDDY_SCOPE(scope);
  for (int i = 0; i < MANY; i++)
    assert_ok(eddy_timeout(EDDY_SECONDS(600), nothing, NULL));
  for (int i = 1; i <= MANY; i++)
    assert_int_equal(eddy_cancel(ids[i - 1]), i % (MANY / 10) ? -ENOENT : 0);
  eddy_scope_cancel(scope);
  return 0;
}

static int use_stack_and_heap(void *kept) {
  volatile char frame[16 << 10];
  for (size_t i = 0; i < sizeof frame; i += 512)
    frame[i] = 1;
  char *volatile buffer = memset(malloc(4096), 1, 4096);
  *(void **)kept = *(void **)kept ?: malloc(1);
  int status = eddy_yield();
  free(buffer);
  return status;
}

static int run_tasks(void) {
  static void *kept[TASKS / 100];
  EDDY_SCOPE(scope);
  for (int i = 0; i < TASKS; i++)
    EDDY_TRY(eddy_spawn(scope, use_stack_and_heap, &kept[i / 100]));
  return eddy_scope_join(scope);
}

TASK_TEST(stacks_and_the_heap_of_malloc_go_back) {
  begin_burst();
  assert_ok(run_tasks());
  assert_grown();
  assert_comes_back();
  return run_tasks(); /* the loop ends before these are given back */
}

static int answer(const eddy_queue_entry *entry, eddy_value *result, void *data) { return 0; }

TASK_TEST(a_queue_and_a_channel_shrink_once_they_are_empty) {
  eddy_queue *queue;
  eddy_channel *channel;
  assert_ok(eddy_queue_new(&(eddy_queue_options){.task = answer, .forget = true}, &queue));
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = EDDY_UNLIMITED}, &channel));
  begin_burst();
  for (int i = 0; i < MANY / 2; i++) {
    eddy_queue_item item = {.priority = 1 + i % 3};
    assert_ok(eddy_queue_push(queue, (eddy_key){(const char *)&i, sizeof i}, &item));
  }
  for (int i = 0; i < MANY; i++)
    assert_ok(eddy_channel_try_send(channel, eddy_number(i)));
  assert_grown();
  assert_ok(eddy_queue_idle(queue));
  for (int i = 0; i <= MANY; i++) {
    eddy_value value;
    if (i == MANY)
      assert_ok(eddy_channel_try_send(channel, eddy_number(i)));
    assert_int_equal(eddy_channel_try_receive(channel, &value), 1);
    assert_int_equal(value.number, i);
  }
  assert_comes_back();
  eddy_channel_release(channel);
  eddy_queue_close(queue);
  return 0;
}

enum { PAIRS = MEASURED ? 300 : 40, MESSAGE = 48 << 10, ROUNDS = 4 };

static int receive_rounds(void *stream) {
  unsigned char bytes[1024];
  for (size_t at = 0; at < (size_t)ROUNDS * MESSAGE;) {
    ssize_t count = eddy_read(stream, bytes, sizeof bytes);
    assert_true(count > 0);
    for (ssize_t i = 0; i < count; i++, at++)
      if (bytes[i] != 1 + at % MESSAGE % 251)
        fail_msg("byte %zu is wrong", at);
  }
  return 0;
}

TASK_TEST(receive_buffers_go_back_and_no_byte_goes_with_them) {
  static unsigned char message[MESSAGE];
  static eddy_stream *readers[PAIRS], *writers[PAIRS];
  for (size_t i = 0; i < MESSAGE; i++)
    message[i] = (unsigned char)(1 + i % 251);
  begin_burst();
  EDDY_SCOPE(scope);
  for (int i = 0; i < PAIRS; i++) {
    assert_ok(eddy_socket_pair(&readers[i], &writers[i]));
    assert_ok(eddy_spawn(scope, receive_rounds, readers[i]));
  }
  for (int round = 0; round < ROUNDS; round++) {
    assert_ok(eddy_sleep(EDDY_MS(5)));
    for (int i = 0; i < PAIRS; i++)
      assert_ok(eddy_write(writers[i], message, MESSAGE));
    eddy_flush_now();
    if (round == ROUNDS / 2)
      eddy_trim_memory(); /* with the buffers full */
  }
  assert_ok(eddy_scope_join(scope));
  for (int i = 0; i < PAIRS; i++) {
    eddy_stream_release(readers[i]);
    eddy_stream_release(writers[i]);
  }
  baseline += MIB; /* the small group stays */
  assert_comes_back();
  return 0;
}

typedef struct piece {
  unsigned char *bytes;
  size_t size;
} piece;

static void assert_whole(const piece *checked, size_t size, unsigned char mark) {
  assert_int_equal((uintptr_t)checked->bytes % 16, 0);
  assert_true(checked->bytes[0] == mark && !memcmp(checked->bytes, checked->bytes + 1, size - 1));
}

TASK_TEST(blocks_stay_whole_through_any_mix_of_sizes_and_trims) {
  static piece pieces[MANY / 10];
  uint64_t seed = 1;
  for (int round = 0; round <= 12; round++) {
    uint32_t percent_kept = round == 12 ? 0 : (uint32_t[]){95, 1, 50}[round % 3];
    for (size_t i = 0; i < COUNT(pieces); i++) {
      piece *each = &pieces[i];
      size_t size = 1 + random_below(&seed, round % 2 ? 100 : 700);
      if (each->bytes)
        assert_whole(each, each->size, (unsigned char)i);
      if (random_below(&seed, 100) >= percent_kept) {
        eddy_dealloc(each->bytes, each->size);
        each->bytes = NULL;
        continue;
      }
      if (each->bytes) {
        each->bytes = eddy_realloc(each->bytes, each->size, size);
        assert_whole(each, size < each->size ? size : each->size, (unsigned char)i);
      }
      each->bytes = memset(each->bytes ?: eddy_alloc(size), (int)i, each->size = size);
    }
    eddy_trim_memory();
  }
  return 0;
}

TASK_TEST(memory_that_one_size_has_freed_serves_another) {
  static void *blocks[MANY / 4];
  begin_burst();
  for (size_t size = 128; size <= 512; size += 16) {
    size_t count = COUNT(blocks) * 128 / size;
    for (size_t i = 0; i < count; i++)
      blocks[i] = memset(eddy_alloc(size), 1, size);
    for (size_t i = 0; i < count; i++)
      eddy_dealloc(blocks[i], size);
  }
  assert_measured(resident() < baseline + 2L * (long)COUNT(blocks) * 128);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(timers_and_their_ids_go_back_around_those_that_stay),
      cmocka_unit_test(stacks_and_the_heap_of_malloc_go_back),
      cmocka_unit_test(a_queue_and_a_channel_shrink_once_they_are_empty),
      cmocka_unit_test(receive_buffers_go_back_and_no_byte_goes_with_them),
      cmocka_unit_test(blocks_stay_whole_through_any_mix_of_sizes_and_trims),
      cmocka_unit_test(memory_that_one_size_has_freed_serves_another),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Large queues, on each store. Sanitizers hold freed memory back, so they get a small one. */
#include "fixture.h"

#include <sys/resource.h>

enum { SAMPLE = 20000, MOST_GROWTH = 32 << 20 };

static long peak_memory(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

/* Seconds of user CPU, here and in the servers, which other load on the machine barely changes. */
static double cpu_used(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  double seconds = (double)usage.ru_utime.tv_sec + (double)usage.ru_utime.tv_usec / 1e6;
  for (int i = 0; i < server_count; i++)
    seconds += strtod(server_ask(&servers[i], "info cpu | sed -n 's/^used_cpu_user://p'"), NULL);
  return seconds;
}

static double cost_of_adding(eddy_jobs_queue *queue) {
  double before = cpu_used();
  add_numbered(queue, "sample", SAMPLE);
  return cpu_used() - before;
}

TASK_TEST(a_million_jobs_take_constant_memory_and_slow_nothing) {
  int jobs = SANITIZED || server_count > 1 ? SAMPLE : 1000000;
  eddy_jobs_queue *queue = new_queue();
  double when_empty = cost_of_adding(queue);
  long memory = peak_memory();
  add_numbered(queue, "n", jobs);
  assert_measured(peak_memory() - memory < MOST_GROWTH);
  /* A cost that grew with the queue would be 50 times the first. */
  assert_true(cost_of_adding(queue) < when_empty * 5 + 0.2);
  assert_int_equal(status_of(queue)->waiting, jobs + 2 * SAMPLE);
  return 0;
}

TASK_TEST(a_long_input_takes_constant_memory) {
  enum { PART = 2000, ITEM_SIZE = 200 };
  static eddy_jobs_spec specs[PART];
  static char items[PART][ITEM_SIZE];
  int parts = SANITIZED || server_count ? 10 : 100;
  eddy_jobs_queue *queue = new_queue();
  eddy_jobs_input *input;
  long memory = peak_memory();
  assert_ok(eddy_jobs_input_open(queue, NULL, &input));
  for (int part = 0; part < parts; part++) {
    for (int i = 0; i < PART; i++) {
      snprintf(items[i], ITEM_SIZE, "%09d", i % 2 ? part * PART + i : 0);
      specs[i] = (eddy_jobs_spec){.item = items[i], .item_size = ITEM_SIZE};
    }
    assert_int_equal(eddy_jobs_input_add(input, specs, PART), 0);
  }
  assert_int_equal(status_of(queue)->waiting, parts * PART);
  assert_measured(peak_memory() - memory < MOST_GROWTH);
  return 0;
}

/* One after another, these would outlast the test's time limit many times over. */
TASK_TEST(the_example_runs_its_slow_jobs_at_once) {
  const char *example = program_path("../examples/slow-jobs");
  assert_string_equal(shell(text("%s %s 5000 1", example, location)), "5000 done, 0 failed");
  assert_string_equal(shell(text("%s %s 5000 1000", example, location)), "5000 done, 0 failed");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_example_runs_its_slow_jobs_at_once),
      cmocka_unit_test(a_long_input_takes_constant_memory),
      cmocka_unit_test(a_million_jobs_take_constant_memory_and_slow_nothing),
  };
  return run_on_each_store(tests, COUNT(tests));
}

#include "support.h"

#include <dirent.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A failed assertion cannot longjmp out of a task's stack, so cmocka must abort instead. */
__attribute__((constructor)) static void abort_on_failure(void) {
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  setvbuf(stdout, NULL, _IOLBF, 0);
}

void check_ok(int64_t result, const char *text, const char *file, int line) {
  if (result >= 0)
    return;
  fprintf(stderr, "%s:%d: %s failed\n", file, line, text);
  eddy_error_print(eddy_error_take((int)result), stderr);
  abort();
}

static void skipped(void **state) { skip(); }

struct CMUnitTest unless(bool condition, struct CMUnitTest test) {
  return condition ? (struct CMUnitTest){.name = test.name, .test_func = skipped} : test;
}

static const char *skip_reason;

int skip_later(const char *reason) {
  skip_reason = reason;
  return 0;
}

void skip_if_asked(void) {
  if (!skip_reason)
    return;
  print_message("%s\n", skip_reason);
  skip_reason = NULL;
  skip();
}

typedef struct {
  eddy_fn *body;
  void *data;
  bool ended;
} test_task;

static int run_body(void *data) {
  test_task *task = data;
  int result = task->body(task->data);
  task->ended = true;
  return result;
}

void run_task(const eddy_loop_options *options, eddy_fn *body, void *data) {
  eddy_loop *loop;
  test_task task = {body, data, false};
  assert_ok(eddy_loop_new(options, &loop));
  assert_ok(eddy_spawn(NULL, run_body, &task));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_true(task.ended);
  assert_ok(eddy_loop_free(loop));
}

uint32_t random_below(uint64_t *seed, uint32_t bound) {
  *seed = *seed * 6364136223846793005u + 1442695040888963407u;
  uint64_t mixed = (*seed ^ (*seed >> 31)) * 0x9e3779b97f4a7c15u;
  return (uint32_t)((mixed >> 32) * bound >> 32);
}

static int count_entries(const char *path) {
  DIR *directory = opendir(path);
  if (!directory)
    abort();
  int count = 0;
  for (struct dirent *entry; (entry = readdir(directory));)
    count += entry->d_name[0] != '.';
  closedir(directory);
  return count;
}

int count_descriptors(void) { return count_entries("/proc/self/fd") - 1; }

int count_threads(void) { return count_entries("/proc/self/task"); }

static int count_busy_threads(void) {
  glob_t threads;
  assert_ok(glob("/proc/self/task/*/stat", 0, NULL, &threads));
  int count = 0;
  for (size_t i = 0; i < threads.gl_pathc; i++) {
    FILE *file = fopen(threads.gl_pathv[i], "re");
    char state;
    if (!file) /* it has ended */
      continue;
    count += fscanf(file, "%*s (%*[^)]) %c", &state) == 1 && state != 'S';
    fclose(file);
  }
  globfree(&threads);
  return count;
}

void await_sleeping_threads(void) {
  /* One look is not enough, as a thread may wake another that has already been looked at. */
  for (int tries = 0, quiet_looks = 0; quiet_looks < 3; tries++) {
    assert_true(tries < 60000);
    usleep(1000);
    quiet_looks = count_busy_threads() <= 1 ? quiet_looks + 1 : 0;
  }
}

void assert_descriptors_fall_to(int most) {
  for (int tries = 0; count_descriptors() > most; tries++) {
    assert_true(tries < 6000);
    usleep(10000);
    assert_ok(eddy_loop_run_for(eddy_loop_current(), EDDY_FOREVER));
  }
}

static eddy_time real_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return EDDY_SECONDS(now.tv_sec) + now.tv_nsec;
}

void burn(eddy_time duration) {
  eddy_time end = real_time() + duration;
  while (real_time() < end)
    continue;
}

static char notes[4096];
static size_t notes_size;

int note(void *word) {
  size_t room = sizeof notes - notes_size;
  size_t size = snprintf(notes + notes_size, room, "%s%s", notes_size ? " " : "", (char *)word);
  assert_true(size < room);
  notes_size += size;
  return 0;
}

const char *take_notes(void) {
  notes[notes_size] = '\0';
  notes_size = 0;
  return notes;
}

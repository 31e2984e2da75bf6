/* The harness must catch each kind of mistake, when it is planted on a path that only a fault
 * reaches. */
#include "faults.h"

#include <eddy/lowlevel/memory.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Keeps the compiler from taking allocations away. */
static void *volatile first, *volatile second;

static bool runs_out(void) {
  second = malloc(8);
  bool out = !second;
  free(second);
  return out;
}

static int sound(void) { return runs_out() ? -ENOMEM : 0; }

static int leak_memory(void) {
  first = malloc(8);
  if (!first || runs_out())
    return -ENOMEM;
  free(first);
  return 0;
}

static int leak_a_block_of_the_loop(void *data) {
  first = eddy_alloc(8);
  if (!first || runs_out())
    return -ENOMEM;
  eddy_dealloc(first, 8);
  return 0;
}

static int leak_descriptor(void) {
  int fd = open("/dev/null", O_RDONLY | O_NONBLOCK);
  if (fd < 0)
    return -errno;
  return runs_out() ? -ENOMEM : close(fd);
}

static int leak_mapping(void) {
  first = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return first == MAP_FAILED || runs_out() ? -ENOMEM : munmap(first, 4096);
}

static int trust_one_write(void) {
  int ends[2];
  char text[8] = "";
  if (pipe2(ends, O_NONBLOCK) < 0)
    return -errno;
  int result = write(ends[1], "whole", 5) < 0 || read(ends[0], text, 5) < 0 ? -errno : 0;
  close(ends[0]);
  close(ends[1]);
  EXPECT(result < 0 || strcmp(text, "whole") == 0);
  return result;
}

static int give_up_at_a_signal(void) {
  int fd = open("/dev/null", O_RDONLY);
  return fd < 0 ? -errno : close(fd);
}

static int blame_the_caller(void) { return runs_out() ? -EINVAL : 0; }

static int wait_for_good(void *data) {
  return runs_out() ? eddy_await(eddy_promise_retain(eddy_promise_new()), NULL) : 0;
}

static int crash(void) { return runs_out() ? raise(SIGKILL) : 0; }

static int need_a_new_kernel(void) {
  int result = madvise(NULL, 0, MADV_NOHUGEPAGE);
  return result < 0 ? -errno : 0;
}

static void assert_verdict(scenario planted, const char *verdict) {
  static char text[1 << 16];
  FILE *report = tmpfile();
  planted.name = "planted";
  unsigned rejected = sweep(&planted, report);
  rewind(report);
  text[fread(text, 1, sizeof text - 1, report)] = '\0';
  fclose(report);
  if (!strstr(text, verdict) || strstr(text, "no fault") || !rejected != (planted.run == sound))
    fail_msg("expected \"%s\" in:\n%s", verdict, text);
}

static void sound_code_passes(void **state) {
  assert_verdict((scenario){.run = sound}, "allocation 1,");
}

static void leaks_are_caught(void **state) {
  assert_verdict((scenario){.run = leak_memory}, "leak: 1 blocks");
  assert_verdict((scenario){.run = leak_descriptor}, "leak: 1 descriptors");
  assert_verdict((scenario){.run = leak_mapping}, "leak: 4096 mapped bytes");
}

/* On musl, the harness cannot turn off the loop's slabs, which hide such a leak. */
static void leaks_of_the_loops_blocks_are_caught(void **state) {
  assert_verdict((scenario){.task = leak_a_block_of_the_loop}, "leak: 1 blocks");
}

static void wrong_results_and_errors_are_caught(void **state) {
  assert_verdict((scenario){.run = trust_one_write}, "wrong result");
  assert_verdict((scenario){.run = give_up_at_a_signal}, "needless error");
  assert_verdict((scenario){.run = need_a_new_kernel}, "needless error");
  assert_verdict((scenario){.run = blame_the_caller}, "unclear error");
}

static void hangs_and_crashes_are_caught(void **state) {
  assert_verdict((scenario){.task = wait_for_good}, "hang");
  assert_verdict((scenario){.run = crash}, "Killed");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sound_code_passes),
      cmocka_unit_test(leaks_are_caught),
      UNLESS(ON_MUSL, cmocka_unit_test(leaks_of_the_loops_blocks_are_caught)),
      cmocka_unit_test(wrong_results_and_errors_are_caught),
      cmocka_unit_test(hangs_and_crashes_are_caught),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The limits of the C libraries in docs/limits.md, under a cap on memory and processor time. */
#include "support.h"

#include <eddy/jobs.h>
#include <eddy/tls.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PAST_ANY_PATH = PATH_MAX / 2 + 2 };

static char folder[] = P_tmpdir "/eddy-limits-XXXXXX";

static void assert_refused(int64_t result, int code, const char *words) {
  assert_int_equal(result, code);
  eddy_error *error = eddy_error_take(code);
  if (!strstr(eddy_error_message(error), words))
    fail_msg("\"%s\" is not in: %s", words, eddy_error_message(error));
  eddy_error_release(error);
}

static const char *letters(size_t count) {
  static char text[300];
  memset(text, 'a', count);
  text[count] = '\0';
  return text;
}

TASK_TEST(a_tree_that_is_too_deep_is_not_walked_or_removed) {
  for (int depth = 0; depth < PAST_ANY_PATH; depth++)
    assert_true(mkdir("d", 0700) == 0 && chdir("d") == 0);
  assert_int_equal(chdir(folder), 0);
  assert_int_equal(eddy_flow_count(eddy_fs_walk("d", NULL)), -ENAMETOOLONG);
  int result = eddy_fs_remove_all("d");
  assert_true(result == -ENAMETOOLONG || result == -EMFILE);
  return 0;
}

static int no_entry(const eddy_queue_entry *entry, eddy_value *result, void *data) { return 0; }

TASK_TEST(a_keyed_queue_has_a_most_retries) {
  eddy_queue *queue;
  eddy_queue_options options = {.task = no_entry, .retries = 65535};
  assert_refused(eddy_queue_new(&options, &queue), -EINVAL, "at most 65534");
  return 0;
}

TASK_TEST(tls_takes_no_long_name) {
  const eddy_tls_options cases[] = {{.host = letters(256)},
                                    {.host = "a", .protocols = letters(256)}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    eddy_stream *ours, *theirs;
    assert_ok(eddy_socket_pair(&ours, &theirs));
    assert_refused(eddy_tls_start(ours, &cases[i], &ours), -EINVAL, "longer than 255");
    assert_ok(eddy_close(theirs));
  }
  return 0;
}

static int no_job(eddy_jobs_attempt *attempt, void *data) { return 0; }

TASK_TEST(jobs_have_a_longest_id_and_output) {
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
  assert_ok(eddy_jobs_open("jobs.db", NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, "q", &queue));
  eddy_jobs_spec spec = {.id = letters(256)};
  assert_refused(eddy_jobs_add(queue, &spec, 1, NULL), -EINVAL, "1 to 255 bytes");
  eddy_jobs_worker_options options = {.task = no_job, .output_limit = (256 << 20) + 1};
  assert_refused(eddy_jobs_work(queue, &options), -EINVAL, "at most 268435456");
  eddy_jobs_close(store);
  return 0;
}

static int set_up(void **state) {
  return setrlimit(RLIMIT_CPU, &(struct rlimit){10, 10}) ||
         setrlimit(RLIMIT_DATA, &(struct rlimit){400 << 20, 400 << 20}) || !mkdtemp(folder) ||
         chdir(folder);
}

static int remove_folder(void *data) {
  eddy_process_output *output;
  EDDY_TRY(eddy_process_run((const char *[]){"rm", "-r", folder, NULL}, NULL, &output));
  free(output);
  return 0;
}

static int tear_down(void **state) {
  run_task(NULL, remove_folder, NULL);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tree_that_is_too_deep_is_not_walked_or_removed),
      cmocka_unit_test(a_keyed_queue_has_a_most_retries),
      cmocka_unit_test(tls_takes_no_long_name),
      cmocka_unit_test(jobs_have_a_longest_id_and_output),
  };
  return cmocka_run_group_tests(tests, set_up, tear_down);
}

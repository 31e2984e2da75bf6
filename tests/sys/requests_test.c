/* The rules of sys/completions.h, and what the loop adds to them. */
#include "loop/private.h"
#include "support.h"
#include "sys/linux/requests.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

typedef struct reader {
  sys_request request;
  char bytes[4];
  int attempts, completions;
  int64_t result;
} reader;

static int64_t attempt_read(sys_request *request) {
  reader *self = (reader *)request;
  self->attempts++;
  return or_errno(read(request->os.fd, self->bytes, 1));
}

static void note_completion(sys_request *request, int64_t result, const void *bytes) {
  reader *self = (reader *)request;
  self->completions++;
  self->result = result;
}

static int64_t start_read(reader *self, int fd) {
  *self = (reader){.request.complete = note_completion};
  self->request.os =
      (sys_request_state){.fd = fd, .events = EDDY_READABLE, .attempt = attempt_read};
  return eddy__linux_attempt(eddy__backend(), &self->request);
}

static void await_completion(const reader *self) {
  while (sys_request_active(&self->request))
    assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(self->completions, 1);
}

TASK_TEST(a_result_at_once_has_no_completion) {
  int ends[2];
  reader self;
  assert_ok(pipe2(ends, O_NONBLOCK));
  assert_int_equal(write(ends[1], "a", 1), 1);
  assert_int_equal(start_read(&self, ends[0]), 1);
  assert_false(sys_request_active(&self.request));
  assert_ok(eddy_sleep(EDDY_MS(1)));
  assert_int_equal(self.completions, 0);
  return close(ends[0]) | close(ends[1]);
}

TASK_TEST(a_request_goes_on_when_another_has_taken_the_bytes) {
  int ends[2];
  reader both[2];
  assert_ok(pipe2(ends, O_NONBLOCK));
  assert_int_equal(start_read(&both[0], ends[0]), SYS_PENDING);
  assert_int_equal(start_read(&both[1], ends[0]), SYS_PENDING);
  assert_int_equal(write(ends[1], "a", 1), 1);
  while (both[0].completions + both[1].completions == 0)
    assert_ok(eddy_sleep(EDDY_MS(1)));
  reader *loser = &both[both[0].completions];
  assert_true(sys_request_active(&loser->request));
  assert_int_equal(write(ends[1], "b", 1), 1);
  await_completion(loser);
  assert_string_equal(loser->bytes, "b");
  return close(ends[0]) | close(ends[1]);
}

TASK_TEST(a_cancelled_request_takes_nothing) {
  int ends[2];
  reader self;
  assert_ok(pipe2(ends, O_NONBLOCK));
  assert_int_equal(start_read(&self, ends[0]), SYS_PENDING);
  eddy_io_submit();
  assert_int_equal(write(ends[1], "a", 1), 1);
  eddy__sys_cancel(&self.request);
  await_completion(&self);
  assert_int_equal(self.result, -ECANCELED);
  assert_int_equal(self.attempts, 1);
  assert_int_equal(start_read(&self, ends[0]), 1);
  return close(ends[0]) | close(ends[1]);
}

TASK_TEST(a_file_is_read_at_its_offset_where_the_backend_can) {
  reader self = {.request.complete = note_completion};
  int fd = open("/proc/self/exe", O_RDONLY);
  self.request.os = (sys_request_state){REQUEST_READ, fd, self.bytes, .size = 3, .offset = 1};
  bool ring = strcmp(eddy_loop_backend(eddy_loop_current()), "uring") == 0;
  assert_int_equal(eddy__linux_start(eddy__backend(), &self.request),
                   ring ? SYS_PENDING : -ENOTSUP);
  if (ring)
    await_completion(&self);
  assert_string_equal(self.bytes, ring ? "ELF" : "");
  return close(fd);
}

static void a_flusher_that_keeps_asking_keeps_to_a_hosts_budget(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  eddy_flusher flusher = {.flush = eddy__flush_soon};
  eddy_list_init(&flusher.link);
  eddy__flush_soon(&flusher);
  assert_int_equal(eddy_loop_run_for(loop, EDDY_MS(2)), EDDY_WORK_READY);
  eddy_list_remove(&flusher.link);
  assert_ok(eddy_loop_free(loop));
}

static void error_names_are_glibcs(void **state) {
#ifdef __GLIBC__
  for (int code = 1; code < 200; code++)
    assert_string_equal(eddy_code_name(-code), strerrorname_np(code) ?: "UNKNOWN");
#else
  skip();
#endif
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_result_at_once_has_no_completion),
      cmocka_unit_test(a_request_goes_on_when_another_has_taken_the_bytes),
      cmocka_unit_test(a_cancelled_request_takes_nothing),
      cmocka_unit_test(a_file_is_read_at_its_offset_where_the_backend_can),
      cmocka_unit_test(a_flusher_that_keeps_asking_keeps_to_a_hosts_budget),
      cmocka_unit_test(error_names_are_glibcs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

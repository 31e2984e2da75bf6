/* eddy_spawn_copy(). A memory checker shows that each copy is freed, and not too early. */
#include "support.h"

typedef struct {
  char word[8];
  int number;
} message;

static int note_word(void *data) { return note(((message *)data)->word); }

TASK_TEST(each_task_gets_its_own_copy) {
  EDDY_SCOPE(scope, .limit = 1);
  message reused = {"a", 0};
  for (; reused.word[0] < 'd'; reused.word[0]++)
    assert_ok(eddy_spawn_copy(scope, note_word, &reused));
  assert_ok(eddy_spawn_copy(scope, note_word, &(message){.word = "literal", .number = 1}));
  const message *only = &reused;
  assert_ok(eddy_spawn_copy(NULL, note_word, only++));
  assert_ptr_equal(only, &reused + 1);
  assert_ok(eddy_scope_join(scope));
  assert_notes("a b c literal d");
  return 0;
}

typedef struct {
  _Alignas(256) int number;
} aligned;

static int check_alignment(void *data) {
  assert_int_equal((uintptr_t)data % _Alignof(aligned), 0);
  assert_string_equal(eddy_task_name(eddy_task_current()), "check_alignment");
  return 0;
}

TASK_TEST(the_copy_is_aligned_as_its_type) {
  for (int i = 0; i < 8; i++)
    assert_ok(eddy_spawn_copy(NULL, check_alignment, &(aligned){i}));
  return 0;
}

static int note_later(void *data) { return eddy_sleep(EDDY_SECONDS(2)) ?: note_word(data); }

static int leave_work_behind(void *data) {
  EDDY_TRY(eddy_timeout(EDDY_SECONDS(1), note_word, data));
  return eddy_spawn(NULL, note_later, data);
}

VIRTUAL_TEST(the_copy_lasts_for_work_that_outlives_the_function) {
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn_copy(scope, leave_work_behind, &(message){"kept", 0}));
  assert_ok(eddy_scope_join(scope));
  assert_notes("kept kept");
  return 0;
}

static int fail_as_told(void *data) { return -((message *)data)->number; }

TASK_TEST(a_failure_goes_to_the_scope_which_then_refuses) {
  EDDY_SCOPE(scope);
  assert_ok(eddy_spawn_copy(scope, fail_as_told, &(message){.number = EIO}));
  assert_int_equal(eddy_sleep(EDDY_FOREVER), -EIO);
  assert_int_equal(eddy_spawn_copy(scope, note_word, &(message){"never", 0}), -EIO);
  assert_int_equal(eddy_scope_join(scope), -EIO);
  assert_notes("");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_task_gets_its_own_copy),
      cmocka_unit_test(the_copy_is_aligned_as_its_type),
      cmocka_unit_test(the_copy_lasts_for_work_that_outlives_the_function),
      cmocka_unit_test(a_failure_goes_to_the_scope_which_then_refuses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

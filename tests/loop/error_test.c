#include "support.h"

#include <stdlib.h>
#include <string.h>

static void assert_prints(eddy_error *error, const char *expected) {
  char *text;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  eddy_error_print(error, file);
  assert_int_equal(fclose(file), 0);
  assert_string_equal(text, expected);
  free(text);
  eddy_error_release(error);
}

static void an_error_prints_as_a_chain(void **state) {
  eddy_site = "disk.c:1";
  eddy_error *other = (eddy_error_new)(-EIO, NULL, "a sibling");
  eddy_site = "app.c:2";
  assert_int_equal(eddy_wrap(5, "untouched"), 5);
  assert_int_equal(eddy_wrap(-ENOENT, "cannot load %s", "config"), -ENOENT);
  assert_prints(eddy_error_add(eddy_error_take(-ENOENT), other),
                "error: cannot load config (ENOENT) at app.c:2\n"
                "  also: a sibling (EIO) at disk.c:1\n"
                "  caused by: No such file or directory (ENOENT) at app.c:2\n");
}

static void details_belong_only_to_their_code(void **state) {
  eddy_fail(-EIO, "stale");
  eddy_error *error = eddy_error_take(-EPIPE);
  assert_string_equal(eddy_error_message(error), "Broken pipe");
  assert_null(eddy_error_swap(NULL));
  eddy_error_release(error);
}

static void a_long_message_is_whole(void **state) {
  eddy_error *error = eddy_error_new(-EIO, NULL, "%5000s", "end");
  assert_int_equal(strlen(eddy_error_message(error)), 5000);
  assert_non_null(strstr(eddy_error_site(error), "error_test.c:"));
  eddy_error_release(error);
}

static void adding_leaves_a_shared_error_as_it_was(void **state) {
  eddy_error *shared = eddy_error_new(-EIO, NULL, "shared");
  eddy_error *both = eddy_error_add(eddy_error_retain(shared), eddy_error_take(-EPIPE));
  assert_null(eddy_error_other(shared, 0));
  assert_int_equal(eddy_error_code(eddy_error_other(both, 0)), -EPIPE);
  assert_string_equal(eddy_error_message(both), "shared");
  eddy_error_release(shared);
  eddy_error_release(both);
}

static void a_code_that_is_not_negative_still_fails(void **state) {
  assert_int_equal(eddy_fail(EACCES, "no minus"), -EACCES);
  assert_int_equal(eddy_fail(0, "no errno"), -EINVAL);
  assert_int_equal(eddy_rethrow(eddy_error_new(EIO, NULL, "made")), -EIO);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_code_that_is_not_negative_still_fails),
      cmocka_unit_test(an_error_prints_as_a_chain),
      cmocka_unit_test(details_belong_only_to_their_code),
      cmocka_unit_test(a_long_message_is_whole),
      cmocka_unit_test(adding_leaves_a_shared_error_as_it_was),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

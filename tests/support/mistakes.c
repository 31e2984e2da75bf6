/* Checks that a mistake is named. */
#include "support.h"

#include <string.h>
#include <unistd.h>

static FILE *captured;
static int real_errors;

static void check_holds(const char *text, const char *words, const char *file, int line) {
  if (strstr(text, words))
    return;
  print_error("\"%s\" lacks \"%s\"\n", text, words);
  _fail(file, line);
}

void check_mistake(int64_t result, const char *words, const char *file, int line) {
  _assert_int_equal(result, -EBADF, file, line);
  eddy_error *error = eddy_error_take(-EBADF);
  check_holds(eddy_error_message(error), words, file, line);
  eddy_error_release(error);
}

void capture_errors(void) {
  captured = tmpfile();
  real_errors = dup(STDERR_FILENO);
  assert_true(captured && dup2(fileno(captured), STDERR_FILENO) >= 0);
}

void check_captured(const char *words, const char *file, int line) {
  char text[1024] = "";
  assert_ok(dup2(real_errors, STDERR_FILENO) | close(real_errors));
  assert_ok(pread(fileno(captured), text, sizeof text - 1, 0));
  assert_ok(fclose(captured));
  if (words)
    check_holds(text, words, file, line);
  else
    _assert_string_equal(text, "", file, line);
}

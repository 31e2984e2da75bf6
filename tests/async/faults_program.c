/* Goes wrong in the way that its argument names, for faults.test.mjs. */
#include <eddy/eddy.h>
#include <eddy/lowlevel/runnable.h>
#include <stdlib.h>
#include <string.h>

static volatile size_t unknown = 1;

__attribute__((noinline)) static size_t descend(size_t depth) { // NOLINT(misc-no-recursion)
  volatile size_t frame = depth;
  return unknown ? descend(depth + 1) + frame : 0;
}

static int recurse(void *data) { return (int)descend(0); }

static int huge_frame(void *data) {
  volatile char frame[8 << 20];
  frame[unknown] = 1;
  return frame[unknown];
}

__attribute__((noinline)) static int read_past_end(const volatile char *bytes) {
  return bytes[unknown * 8]; // NOLINT(clang-analyzer-*)
}

static int planted_bug(void *data) {
  char *bytes = calloc(8, 1);
  eddy_yield();
  int byte = read_past_end(bytes);
  free(bytes);
  return byte;
}

static int stuck(void *data) { return eddy_sleep(EDDY_FOREVER); }

static int failing(void *data) { return eddy_wrap(eddy_fail(-EIO, "inner"), "outer"); }

static int exit_with_failures(void) {
  eddy_task *forgotten, *joined;
  eddy_scope *scope;
  EDDY_TRY(eddy_task_start(NULL, failing, NULL, NULL, &forgotten));
  EDDY_TRY(eddy_task_start(NULL, failing, NULL, NULL, &joined));
  EDDY_TRY(eddy_scope_new(NULL, &scope));
  EDDY_TRY(eddy_spawn(scope, failing, NULL));
  EDDY_TRY(eddy_sleep(1));
  eddy_task_join(joined);
  eddy_flush_for_exit();
  exit(3);
}

static int app(void *name) {
  if (strcmp(name, "exit") == 0)
    return exit_with_failures();
  if (strcmp(name, "recurse") == 0)
    return eddy_spawn(NULL, recurse, NULL);
  if (strcmp(name, "huge_frame") == 0)
    return eddy_spawn(NULL, huge_frame, NULL);
  if (strcmp(name, "planted_bug") == 0)
    return eddy_spawn(NULL, planted_bug, NULL);
  if (strcmp(name, "stuck") == 0)
    return eddy_spawn(NULL, stuck, NULL);
  return eddy_spawn(NULL, failing, NULL);
}

int main(int argc, char **argv) { return argc == 2 ? eddy_main(app, argv[1]) : 2; }

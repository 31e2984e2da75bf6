/* Makes the mistake that its argument names, or none, for checkers.test.mjs. */
#include <eddy/eddy.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int nothing(void *data) { return 0; }

/* Leaves frames behind without returning from them, as a C++ exception does. */
static void jump_from(int depth, jmp_buf *target) { // NOLINT(misc-no-recursion)
  char frame[100];
  if (snprintf(frame, sizeof frame, "%d", depth) > 1)
    longjmp(*target, 1);
  if (depth < 100)
    jump_from(depth + 1, target);
}

static int count_up(eddy_generator *generator, void *data) {
  for (int i = 0;; i++)
    EDDY_TRY(eddy_generator_yield(generator, eddy_number(i)));
}

static int use_stack(void *data) {
  jmp_buf target;
  if (!setjmp(target))
    jump_from(0, &target);
  eddy_generator *generator;
  EDDY_TRY(eddy_generator_new(count_up, NULL, &generator));
  eddy_value value;
  int status = eddy_generator_next(generator, &value) == 1 ? eddy_yield() : -EIO;
  eddy_generator_free(generator);
  return status;
}

static int hold_memory(void *data) {
  void *volatile held = malloc(1);
  int status = eddy_sleep(EDDY_SECONDS(600));
  free(held);
  return status;
}

static int none(void *data) {
  for (int round = 0; round < 3; round++) {
    EDDY_SCOPE(scope);
    for (int i = 0; i < 40; i++)
      EDDY_TRY(eddy_spawn(scope, use_stack, NULL));
    EDDY_TRY(eddy_scope_join(scope));
  }
  eddy_contents *contents;
  EDDY_TRY(eddy_read_file("/proc/self/comm", &contents));
  printf("%d\n", strlen(contents->data) > 0);
  free(contents);
  EDDY_TRY(eddy_spawn(NULL, hold_memory, NULL));
  EDDY_TRY(eddy_yield());
  exit(0);
}

static int block(void *data) {
  volatile char *volatile bytes = eddy_alloc(32);
  eddy_dealloc((void *)bytes, 32);
  return bytes[20] == 1;
}

static int task(void *data) {
  eddy_task *joined;
  EDDY_TRY(eddy_task_start(NULL, nothing, NULL, NULL, &joined));
  EDDY_TRY(eddy_task_join(joined));
  return eddy_task_cancel(joined) < 0;
}

static int promise(void *data) {
  eddy_promise *awaited = eddy_resolved(eddy_number(1));
  EDDY_TRY(eddy_await(awaited, NULL));
  return eddy_await(awaited, NULL) < 0;
}

static int channel(void *data) {
  eddy_channel *released;
  EDDY_TRY(eddy_channel_new(NULL, &released));
  eddy_channel_release(released);
  return eddy_channel_try_send(released, eddy_number(1)) < 0;
}

static int mutex(void *data) {
  eddy_mutex *freed;
  EDDY_TRY(eddy_mutex_new(&freed));
  eddy_mutex_free(freed);
  return eddy_mutex_lock(freed) < 0;
}

static int getter(void *data) {
  eddy_event *freed;
  EDDY_TRY(eddy_event_new(&freed));
  eddy_event_free(freed);
  return eddy_event_is_set(freed);
}

static int error(void *data) {
  eddy_error *released = eddy_error_new(-EIO, NULL, "gone");
  eddy_error_release(released);
  return eddy_error_code(released) < 0;
}

static int app(void *name) {
  static const struct {
    const char *name;
    eddy_fn *make;
  } MISTAKES[] = {{"none", none},       {"block", block}, {"task", task},   {"promise", promise},
                  {"channel", channel}, {"mutex", mutex}, {"error", error}, {"getter", getter}};
  for (size_t i = 0; i < sizeof MISTAKES / sizeof *MISTAKES; i++)
    if (strcmp(name, MISTAKES[i].name) == 0)
      return MISTAKES[i].make(NULL);
  return -EINVAL;
}

int main(int argc, char **argv) { return argc == 2 ? eddy_main(app, argv[1]) : 2; }

/* Whatever a program can nest without end must not overflow a task's stack. */
#include "support.h"

#include <eddy/lowlevel/context.h>
#include <stdlib.h>
#include <string.h>

enum { DEEP = 30000 };

TASK_TEST(deep_errors_are_printed_and_released) {
  eddy_error *error = NULL;
  for (int i = 0; i < DEEP; i++)
    error = i % 2 ? eddy_error_new(-EIO, error, "wrapper")
                  : eddy_error_add(eddy_error_new(-EIO, NULL, "first"), error);
  char *text;
  size_t size, lines = 0;
  FILE *file = open_memstream(&text, &size);
  eddy_error_print(error, file);
  fclose(file);
  eddy_error_release(error);
  for (size_t i = 0; i < size; i++)
    lines += text[i] == '\n';
  assert_int_equal(lines, DEEP);
  assert_true(size / lines < 300);
  assert_non_null(strstr(text, "[depth 29999] caused by: first"));
  free(text);
  return 0;
}

static eddy_error *named(const char *name, eddy_error *cause) {
  eddy_site_set(NULL);
  return (eddy_error_new)(-EIO, cause, "%s", name);
}

static void others_are_printed_before_causes(void **state) {
  eddy_error *cause = eddy_error_add(named("d", named("f", NULL)), named("e", NULL));
  eddy_error *error = eddy_error_add(named("a", cause), named("b", named("c", NULL)));
  char text[256] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  eddy_error_print(error, file);
  fclose(file);
  eddy_error_release(error);
  assert_string_equal(text, "error: a (EIO)\n"
                            "  also: b (EIO)\n"
                            "    caused by: c (EIO)\n"
                            "  caused by: d (EIO)\n"
                            "    also: e (EIO)\n"
                            "  caused by: f (EIO)\n");
}

static int closed;

static void close_context(eddy_context *context) {
  eddy_context_close(context);
  closed++;
}

TASK_TEST(a_deep_tree_is_cancelled_and_ends_from_its_last_leaf) {
  static const eddy_context_type type = {.name = "level", .drained = close_context};
  eddy_context *levels = calloc(DEEP, sizeof *levels);
  for (int i = 0; i < DEEP; i++)
    eddy_context_open(&levels[i], &type, i ? &levels[i - 1] : eddy_context_current(),
                      (eddy_context_options){0});
  eddy_context_cancel(levels);
  assert_true(levels[DEEP - 1].cancelled);
  for (int i = 0; i < DEEP; i++)
    eddy_context_release(&levels[i]);
  assert_int_equal(closed, DEEP);
  free(levels);
  return 0;
}

static int add_one(eddy_value *value, eddy_value *result, void *data) {
  result->number = value->number + 1;
  return 0;
}

TASK_TEST(long_chains_and_folds_of_promises_settle_and_are_freed) {
  eddy_promise *chain = eddy_resolved(eddy_number(0)), *fold = eddy_resolved(eddy_number(0));
  for (int i = 0; i < DEEP; i++) {
    chain = eddy_then(chain, add_one, NULL);
    fold = eddy_all(&fold, 1);
  }
  eddy_value count;
  assert_ok(eddy_await(chain, &count));
  assert_int_equal(count.number, DEEP);
  return eddy_await(fold, NULL);
}

TASK_TEST(a_merge_of_merges_is_released) {
  eddy_flow *flow = eddy_flow_range(0, 1);
  for (int i = 0; i < DEEP; i++)
    flow = eddy_flow_merge(&flow, 1);
  eddy_flow_release(flow);
  return 0;
}

/* Takes far more stack on the way down than its operator does on the way up. */
static int pass_on_heavily(eddy_value *item, eddy_emitter *out, void *data) {
  volatile char room[2000];
  room[item->number] = 0;
  return eddy_emit(out, *item) + room[item->number];
}

static int64_t count_through(int maps, int transforms) {
  eddy_flow *flow = eddy_flow_range(0, 3);
  for (int i = 0; i < maps; i++)
    flow = eddy_flow_map(flow, add_one, NULL);
  for (int i = 0; i < transforms; i++)
    flow = eddy_flow_transform(flow, pass_on_heavily, NULL);
  return eddy_flow_count(flow);
}

static int count_through_many(void *data) { return (int)count_through(DEEP, 0); }

TASK_TEST(a_flow_that_outgrows_the_stack_is_refused) {
  assert_int_equal(count_through(200, 0), 3);
  assert_int_equal(count_through(DEEP, 0), -EOVERFLOW);
  /* ASan may keep the large frames elsewhere. */
  assert_true(count_through(0, 500) == -EOVERFLOW || SANITIZED);
  eddy_task *roomy;
  eddy_task_options options = {.stack_size = 32 << 20};
  assert_ok(eddy_task_start(NULL, count_through_many, NULL, &options, &roomy));
  assert_int_equal(eddy_task_join(roomy), 3);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(deep_errors_are_printed_and_released),
      cmocka_unit_test(others_are_printed_before_causes),
      cmocka_unit_test(a_deep_tree_is_cancelled_and_ends_from_its_last_leaf),
      cmocka_unit_test(long_chains_and_folds_of_promises_settle_and_are_freed),
      cmocka_unit_test(a_merge_of_merges_is_released),
      cmocka_unit_test(a_flow_that_outgrows_the_stack_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

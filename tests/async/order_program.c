/* Runs the program that a seed selects, and prints what ran. order.test.mjs has its twin in
 * JavaScript. Both draw from one sequence as they run, so any difference in order snowballs. */
#include "support.h"

#include <stdlib.h>

static uint32_t state;
static int labels;

static uint32_t roll(uint32_t bound) {
  state = state * 1664525 + 1013904223;
  return (state >> 16) % bound;
}

static void *new_label(void) { return (void *)(intptr_t)labels++; } // NOLINT(*-int-to-ptr)

static void start_something(void);

static int step(void *label) {
  printf("%d ", (int)(intptr_t)label);
  for (uint32_t count = roll(4); count && labels < 300; count--)
    start_something();
  return 0;
}

static eddy_promise *some_promise(uint32_t depth);

static int outcome(eddy_value *result) {
  uint32_t kind = roll(4);
  if (kind == 1 && labels < 300)
    *result = eddy_promise_value(some_promise(1));
  return kind == 0 ? -EIO : 0;
}

static int on_value(eddy_value *value, eddy_value *result, void *label) {
  step(label);
  return outcome(result);
}

static int on_error(eddy_error *error, eddy_value *result, void *label) {
  return on_value(NULL, result, label);
}

static int async_function(eddy_value *result, void *label) {
  step(label);
  EDDY_TRY(eddy_await(some_promise(0), NULL));
  return on_value(NULL, result, label);
}

static int resolve_later(void *promise) {
  eddy_resolve(promise, eddy_number(0));
  eddy_promise_release(promise);
  return 0;
}

static eddy_promise *combination(uint32_t depth) {
  eddy_promise *(*rules[])(eddy_promise *const *, size_t) = {eddy_all, eddy_all_settled, eddy_any,
                                                             eddy_race};
  uint32_t rule = roll(4), count = roll(3) + (rule == 3);
  eddy_promise *members[3];
  for (uint32_t i = 0; i < count; i++)
    members[i] = some_promise(depth);
  return rules[rule](members, count);
}

static eddy_promise *some_promise(uint32_t depth) {
  uint32_t kind = roll(depth ? 9 : 4);
  if (kind < 2)
    return kind ? eddy_rejected(eddy_error_take(-EIO)) : eddy_resolved(eddy_number(0));
  if (kind < 4) {
    eddy_promise *promise = eddy_promise_new();
    (kind == 2 ? eddy_next_tick : eddy_immediate)(resolve_later, eddy_promise_retain(promise));
    return promise;
  }
  if (kind == 4)
    return combination(depth - 1);
  if (kind == 5)
    return eddy_async(async_function, new_label());
  eddy_promise *source = some_promise(depth - 1);
  if (kind == 6)
    return eddy_then(source, on_value, new_label());
  return kind == 7 ? eddy_catch(source, on_error, new_label())
                   : eddy_finally(source, step, new_label());
}

static void start_something(void) {
  eddy_id (*starts[])(eddy_fn *, void *) = {eddy_next_tick, eddy_microtask, eddy_immediate};
  uint32_t kind = roll(6);
  if (kind < 3)
    starts[kind](step, new_label());
  else
    eddy_promise_release(some_promise(3));
}

static int begin(void *data) {
  for (int i = 0; i < 6; i++)
    start_something();
  return 0;
}

static int ignore(eddy_error *error, void *data) { return 0; }

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    state = strtoul(argv[i], NULL, 10);
    labels = 0;
    run_task(&(eddy_loop_options){.on_unhandled_rejection = ignore}, begin, NULL);
    printf("\n");
  }
  return 0;
}

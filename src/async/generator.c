/* A generator is a fiber that its consumer resumes for each value.
 *
 *     new --next--> running <--next, yield--> suspended
 *                   running --the body returns--> finished
 *
 * Freeing a suspended one resumes it a last time, with `closing` set. Each yield then fails rather
 * than suspends, so the body returns and its stack can be freed. */
#include "fiber.h"
#include "handle.h"
#include "loop/private.h"

#include <eddy/generator.h>
#include <eddy/loop.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>

struct eddy_generator {
  fiber fiber;
  eddy_loop *loop;
  eddy_generator_fn *body;
  void *data;
  eddy_value yielded;
  int result;
  bool started, running, closing;
};

int(eddy_generator_new)(eddy_generator_fn *body, void *data, eddy_generator **created) {
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  eddy_generator *generator = eddy_alloc(sizeof *generator);
  if (!generator)
    return -ENOMEM;
  *generator = (eddy_generator){.fiber = {.name = "generator", .site = eddy_site},
                                .loop = eddy_loop_current(),
                                .body = body,
                                .data = data};
  *created = generator;
  return 0;
}

static void run_body(fiber *fiber) {
  eddy_generator *generator = (eddy_generator *)fiber;
  generator->result = generator->body(generator, generator->data);
}

static int64_t give_result(fiber *fiber) {
  const eddy_generator *generator = (eddy_generator *)fiber;
  return generator->result < 0 ? generator->result : 0;
}

/* Returns 1 if the body has yielded, and else 0 or its failure. */
static int advance(eddy_generator *generator, int yield_result) {
  assert(generator->started && !generator->running);
  generator->running = true;
  int status = fiber_resume(&generator->fiber, yield_result);
  generator->running = false;
  return status;
}

int eddy_generator_next(eddy_generator *generator, eddy_value *value) {
  static const fiber_type type = {run_body, give_result};
  if (eddy__loop_check(EDDY_ALIVE(generator)->loop) < 0)
    return -EPERM;
  if (generator->running)
    return eddy_fail(-EBUSY, "a generator cannot ask for its own next value");
  if (generator->fiber.finished)
    return 0;
  if (!generator->started && eddy__fiber_prepare(&generator->fiber, 0, &type) < 0)
    return -ENOMEM;
  generator->started = true;
  int status = advance(generator, 0);
  if (status == 1)
    *value = generator->yielded;
  return status;
}

int eddy_generator_yield(eddy_generator *generator, eddy_value value) {
  bool inside = eddy__fiber == &generator->fiber;
  if (!inside || generator->closing) {
    eddy_value_drop(value);
    return inside ? -ECANCELED : eddy_fail(-EPERM, "only a generator's own body can yield");
  }
  generator->yielded = value;
  return fiber_suspend_int(&generator->fiber, 1);
}

void eddy_generator_free(eddy_generator *generator) {
  eddy_check_alive(generator);
  if (!generator)
    return;
  if (generator->running) {
    eddy__raise_misuse(
        eddy_error_new(-EBUSY, NULL, "a generator cannot be freed while its body runs"));
    return;
  }
  if (generator->started && !generator->fiber.finished) {
    eddy_error *outer = eddy_error_swap(NULL);
    generator->closing = true;
    int status = advance(generator, -ECANCELED);
    assert(generator->fiber.finished);
    if (status < 0 && status != -ECANCELED)
      eddy_raise(eddy_error_take(status));
    eddy_error_release(eddy_error_swap(outer));
  }
  eddy_dealloc(generator, sizeof *generator);
}

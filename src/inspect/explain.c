/* A line for each callback, as it begins. */
#include "async/private.h"
#include "inspect.h"
#include "loop/private.h"

#include <eddy/lowlevel/observer.h>

typedef struct explainer {
  eddy_observer observer;
  FILE *out; /* NULL while it is off */
} explainer;

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  if (!eddy__is_callback(runnable))
    return;
  FILE *out = ((explainer *)observer)->out;
  const eddy_task *task = eddy__runnable_task(runnable);
  const char *site = eddy__site_of(runnable);
  /* One call, so that an unbuffered stream gets one write. */
  (void)fprintf(out, "eddy: turn %-3ju %-10s %s%s%s%s%s%s\n", (uintmax_t)eddy__turn(),
                queue_name(phase), task ? "task \"" : "", task ? eddy_task_name(task) : "",
                task ? "\": " : "", eddy_runnable_name(runnable), site ? " at " : "", site ?: "");
}

static const eddy_loop_state_type explainer_type = {.size = sizeof(explainer)};

int eddy_explain_start(FILE *out) {
  explainer *self = eddy__inspect_state(&explainer_type);
  if (!self)
    return eddy__inspect_refuse();
  if (self->out)
    return eddy_fail(-EBUSY, "callbacks are already explained");
  *self = (explainer){.observer.before = before, .out = out};
  eddy_observe(&self->observer);
  eddy__want_exact_sites(1);
  return 0;
}

void eddy_explain_stop(void) {
  explainer *self = eddy__inspect_state(&explainer_type);
  if (!self || !self->out)
    return;
  eddy_list_remove(&self->observer.link);
  self->out = NULL;
  eddy__want_exact_sites(-1);
}

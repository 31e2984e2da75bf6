/* Naming a second close of a resource, or a use after the close.
 *
 * A closed object can only say that it is closed while its memory is not reused. So the memory of
 * the latest ones is kept for a while, which costs open objects nothing but the test of one field.
 */
#include "loop.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/resource.h>

enum { MOST_KEPT = 1024 };

void eddy__close_hooks_set(const close_hooks *hooks) { eddy__loop->close_hooks = hooks; }

typedef struct {
  eddy_value kept[MOST_KEPT];
  unsigned oldest;
  bool finished; /* another state may still close something as the loop is freed */
} quarantine;

static void empty_quarantine(void *state) {
  quarantine *self = state;
  self->finished = true;
  for (size_t i = 0; i < MOST_KEPT; i++)
    eddy_value_drop(self->kept[i]);
}

void eddy_resource_retire(eddy_value memory) {
  static const eddy_loop_state_type type = {sizeof(quarantine), empty_quarantine};
  quarantine *self = eddy_loop_state(&type);
  if (!self || self->finished) {
    eddy_value_drop(memory);
    return;
  }
  eddy_value *place = &self->kept[self->oldest++ % MOST_KEPT];
  const close_hooks *hooks = eddy__loop->close_hooks;
  if (!hooks || !hooks->keep(*place))
    eddy_value_drop(*place);
  *place = memory;
}

int eddy_resource_refuse(const eddy_resource *resource, const char *mistake) {
  if (resource->state != EDDY_RESOURCE_OPEN && resource->state != EDDY_RESOURCE_CLOSED)
    return eddy_fail(-EBADF, "an object that was closed long ago %s", mistake);
  return eddy_fail(-EBADF, "the %s that was opened at %s %s", resource->name,
                   resource->site ?: "an unknown place", mistake);
}

int eddy_print_mistake(int code) {
  eddy_error *error = eddy_error_take(code);
  (void)fprintf(stderr, "eddy: %s\n", eddy_error_message(error));
  return eddy_rethrow(error);
}

int eddy_resource_mark_closed(eddy_resource *resource) {
  eddy_check_alive(resource);
  if (!eddy__loop)
    return eddy_print_mistake(
        eddy_fail(-EPERM, "an object is closed on a thread with no loop; if its loop has been "
                          "freed, it was already closed then"));
  if (resource->state != EDDY_RESOURCE_OPEN)
    return eddy_print_mistake(eddy_resource_refuse(resource, "is closed twice"));
  resource->state = EDDY_RESOURCE_CLOSED;
  eddy_resource_forget(resource);
  if (eddy__loop->close_hooks)
    eddy__loop->close_hooks->closed(resource);
  return 0;
}

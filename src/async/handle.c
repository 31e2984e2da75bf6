/* Failures of tasks and scopes whose owner may have forgotten to join them. */
#include "handle.h"
#include "loop/private.h"

#include <eddy/lowlevel/memory.h>

typedef struct unjoined_list {
  eddy_link failures;
  eddy_exit_flusher *at_exit;
} unjoined_list;

static void free_list(void *list) { eddy__exit_flusher_free(((unjoined_list *)list)->at_exit); }

static const eddy_loop_state_type list_type = {sizeof(unjoined_list), free_list};

static void unlist(unjoined *self) {
  if (eddy_list_empty(&self->link))
    return;
  eddy_list_remove(&self->link);
  eddy__exit_flusher_count(((unjoined_list *)eddy_loop_state(&list_type))->at_exit, -1);
}

/* A process that exits does not free its loop, and no hook can run any more. */
static void print_all(void) {
  unjoined_list *list = eddy_loop_state(&list_type);
  while (!eddy_list_empty(&list->failures)) {
    unjoined *each = EDDY_CONTAINER(list->failures.next, unjoined, link);
    (void)fprintf(stderr, "eddy: the %s from %s was never joined\n", each->resource.name,
                  each->resource.site ?: "an unknown place");
    eddy_error_print(each->failure, stderr);
    unlist(each);
  }
}

void eddy__unjoined_open(unjoined *self, const char *name, const char *site, eddy_error *failure,
                         void (*report)(eddy_resource *resource)) {
  eddy_resource_open(&self->resource, name, report);
  self->resource.site = site;
  eddy_value_park(eddy_resource_value(&self->resource));
  self->failure = eddy_error_retain(failure);
  eddy_list_init(&self->link);

  unjoined_list *list = eddy_loop_state(&list_type);
  if (list && !list->at_exit) {
    eddy_list_init(&list->failures);
    list->at_exit = eddy__exit_flusher_new(print_all);
  }
  if (list && list->at_exit) {
    eddy_list_push(&list->failures, &self->link);
    eddy__exit_flusher_count(list->at_exit, 1);
  }
}

void eddy__unjoined_close(unjoined *self) {
  eddy_resource_forget(&self->resource);
  unlist(self);
  eddy_error_release(self->failure);
}

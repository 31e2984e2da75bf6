/* Failures that wait for the owner of a handle, who may have forgotten it. */
#include "handle.h"
#include "loop/private.h"

#include <eddy/lowlevel/memory.h>

typedef struct unclaimed_list {
  eddy_link failures;
  eddy_exit_flusher *at_exit;
} unclaimed_list;

static void free_list(void *list) { eddy__exit_flusher_free(((unclaimed_list *)list)->at_exit); }

static const eddy_loop_state_type list_type = {sizeof(unclaimed_list), free_list};

static void unlist(unclaimed *self) {
  if (eddy_list_empty(&self->link))
    return;
  eddy_list_remove(&self->link);
  eddy__exit_flusher_count(((unclaimed_list *)eddy_loop_state(&list_type))->at_exit, -1);
}

/* A process that exits does not free its loop, and no hook can run any more. */
static void print_all(void) {
  unclaimed_list *list = eddy_loop_state(&list_type);
  while (!eddy_list_empty(&list->failures)) {
    unclaimed *each = EDDY_CONTAINER(list->failures.next, unclaimed, link);
    (void)fprintf(stderr, "eddy: the %s from %s was never joined\n", each->resource.name,
                  each->resource.site ?: "an unknown place");
    eddy_error_print(each->failure, stderr);
    unlist(each);
  }
}

void eddy__unclaimed_open(unclaimed *self, const char *name, const char *site, eddy_error *failure,
                          void (*report)(eddy_resource *resource)) {
  eddy_resource_open(&self->resource, name, report);
  self->resource.site = site;
  eddy_value_park(eddy_resource_value(&self->resource));
  self->failure = eddy_error_retain(failure);
  eddy_list_init(&self->link);

  unclaimed_list *list = eddy_loop_state(&list_type);
  if (list && !list->at_exit) {
    eddy_list_init(&list->failures);
    list->at_exit = eddy__exit_flusher_new(print_all);
  }
  if (list && list->at_exit) {
    eddy_list_push(&list->failures, &self->link);
    eddy__exit_flusher_count(list->at_exit, 1);
  }
}

void eddy__unclaimed_close(unclaimed *self) {
  eddy_resource_forget(&self->resource);
  unlist(self);
  eddy_error_release(self->failure);
}

/* Goes through the tree of contexts, without recursion: it can be deeper than a task's stack. */
#include "async/private.h"
#include "inspect.h"

#include <eddy/lowlevel/resource.h>

typedef struct walk {
  eddy_activity_fn *visit;
  void *data;
  eddy_time now, real_now;
} walk;

static void describe_wait(const walk *self, const eddy_runnable *runnable, eddy_activity *item) {
  item->timed = runnable->timed;
  item->time = runnable->timed ? runnable->due - self->now : self->real_now - runnable->due;
  item->unreferenced = !runnable->referenced;
}

static int visit_context(const walk *self, eddy_context *context, unsigned depth) {
  const eddy_task *task = eddy__context_task(context);
  eddy_activity item = {.kind = task ? EDDY_ACTIVITY_TASK : EDDY_ACTIVITY_SCOPE,
                        .depth = depth,
                        .type = context->type->name,
                        .name = task ? eddy_task_name(task) : eddy__context_scope_name(context),
                        .site = context->site,
                        .cancelled = context->cancelled,
                        .returned = task && eddy__task_returned(task)};
  const eddy_runnable *awaited = task ? eddy__task_awaited(task) : NULL;
  if (awaited) {
    item.waits_in = eddy_runnable_name(awaited);
    item.wait_site = awaited->site;
    describe_wait(self, awaited, &item);
  }
  return self->visit(&item, self->data);
}

/* A task's own runnable is shown on the task's line. An unreferenced one is listed only if it is a
 * user's, and the OS or a timer could wake it. */
static bool is_listed(const eddy_runnable *runnable) {
  if (runnable->internal || eddy__runnable_task(runnable))
    return false;
  return runnable->referenced || (!runnable->type->passive && runnable->context->parent);
}

static int visit_runnables(const walk *self, const eddy_context *context, unsigned depth) {
  EDDY_LIST_EACH (link, &context->runnables) {
    const eddy_runnable *runnable = EDDY_CONTAINER(link, eddy_runnable, member);
    if (!is_listed(runnable))
      continue;
    eddy_activity item = {.kind = EDDY_ACTIVITY_RUNNABLE,
                          .depth = depth,
                          .type = eddy_runnable_name(runnable),
                          .site = eddy__site_of(runnable),
                          .cancelled = runnable->cancelled};
    describe_wait(self, runnable, &item);
    int status = self->visit(&item, self->data);
    if (status)
      return status;
  }
  return 0;
}

static int visit_resources(const walk *self, const eddy_context *context, unsigned depth) {
  if (context->parent && context->resources == context->parent->resources)
    return 0;
  EDDY_LIST_EACH (link, context->resources) {
    const eddy_resource *resource = EDDY_CONTAINER(link, eddy_resource, link);
    eddy_activity item = {.kind = EDDY_ACTIVITY_RESOURCE,
                          .depth = depth,
                          .type = resource->name,
                          .site = resource->site};
    int status = self->visit(&item, self->data);
    if (status)
      return status;
  }
  return 0;
}

static eddy_context *context_of(eddy_link *sibling) {
  return EDDY_CONTAINER(sibling, eddy_context, sibling);
}

/* The background context and its first child, the root, are in every loop and get no line. */
static bool is_shown(const eddy_context *context) {
  const eddy_context *parent = context->parent;
  return parent && (parent->parent || parent->children.next != &context->sibling);
}

int eddy_inspect(eddy_activity_fn *visit, void *data) {
  if (!eddy_loop_current())
    return eddy__inspect_refuse();
  const walk self = {visit, data, eddy_now(), eddy_real_now()};
  unsigned depth = 0;
  for (eddy_context *context = eddy_context_background();;) {
    int status = is_shown(context) ? visit_context(&self, context, depth++) : 0;
    status = status ?: visit_resources(&self, context, depth) ?: visit_runnables(&self, context, depth);
    if (status)
      return status;
    eddy_link *next = context->children.next;
    while (next == &context->children) {
      if (!context->parent)
        return 0;
      depth -= is_shown(context);
      next = context->sibling.next;
      context = context->parent;
    }
    context = context_of(next);
  }
}

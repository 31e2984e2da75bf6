/* Goes through the tree of contexts, without recursion: it can be deeper than a task's stack. */
#include "inspect.h"

#include <eddy/task_tree.h>

typedef struct walk {
  eddy_activity_fn *visit;
  void *data;
  eddy_time now, real_now;
} walk;

static void describe_wait(const walk *self, const eddy_job *job, eddy_activity *item) {
  item->timed = job->timed;
  item->time = job->timed ? job->due - self->now : self->real_now - job->due;
  item->unreferenced = !job->referenced;
}

static int visit_context(const walk *self, eddy_context *context, unsigned depth) {
  const eddy_task *task = eddy_context_task(context);
  eddy_activity item = {.kind = task ? EDDY_ACTIVITY_TASK : EDDY_ACTIVITY_SCOPE,
                        .depth = depth,
                        .type = context->type->name,
                        .name = task ? eddy_task_name(task) : eddy_context_scope_name(context),
                        .site = context->site,
                        .cancelled = context->cancelled,
                        .returned = task && eddy_task_returned(task)};
  const eddy_job *awaited = task ? eddy_task_awaited(task) : NULL;
  if (awaited) {
    item.waits_in = eddy_job_name(awaited);
    item.wait_site = awaited->site;
    describe_wait(self, awaited, &item);
  }
  return self->visit(&item, self->data);
}

/* An unreferenced job matters only if it is a user's, and could run by itself. */
static bool is_listed(const eddy_job *job) {
  if (job->internal || eddy_job_task(job))
    return false;
  return job->referenced || (!job->type->passive && job->context->parent);
}

static int visit_jobs(const walk *self, const eddy_context *context, unsigned depth) {
  EDDY_LIST_EACH (link, &context->jobs) {
    const eddy_job *job = EDDY_CONTAINER(link, eddy_job, member);
    if (!is_listed(job))
      continue;
    eddy_activity item = {.kind = EDDY_ACTIVITY_JOB,
                          .depth = depth,
                          .type = eddy_job_name(job),
                          .site = eddy__site_of(job),
                          .cancelled = job->cancelled};
    describe_wait(self, job, &item);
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

/* The background and its first child, the root, stand for the loop itself. */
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
    status = status ?: visit_resources(&self, context, depth) ?: visit_jobs(&self, context, depth);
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

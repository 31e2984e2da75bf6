/* The tree of contexts, and how cancellation goes down it.
 *
 * A context is reference-counted, and a reference is called a *hold*. Each open child has one, each
 * referenced runnable, the callback that is running in it, and whoever opened it. When the last is
 * released the context has *drained*: nothing in it is left to wait for. Its type is told, and
 * closes it, which releases its hold on its parent. That is how a scope knows that it has ended.
 *
 * Cancellation is sticky: `cancelled` is set once, on a context and on all below it that no shield
 * protects, and a context that is opened below a cancelled one starts out so. Each runnable in
 * those contexts is then asked to end, through its type's `cancel`. For an operation, op.c tells
 * what happens next. Whatever starts there later looks at the flag, and refuses to start. */
#include "loop.h"

/* The root drains only while the loop is being freed, which then has resources to close. */
static void top_drained(eddy_context *context) { eddy_loop_stop(eddy__loop); }

static const eddy_context_type background_type = {.name = "background", .drained = top_drained};
static const eddy_context_type root_type = {.name = "root", .drained = top_drained};

void eddy__contexts_init(eddy_loop *loop) {
  static atomic_uint loops_made;
  eddy_context *background = loop->context = &loop->background;
  *background = (eddy_context){.type = &background_type, .resources = &loop->resources, .holds = 1};
  background->loop_tag = (uint16_t)atomic_fetch_add(&loops_made, 1);
  eddy_list_init(&background->sibling);
  eddy_list_init(&background->children);
  eddy_list_init(&background->runnables);
  eddy_list_init(&loop->resources);
  eddy_context_open(&loop->root, &root_type, background, (eddy_context_options){0});
  loop->context = &loop->root;
}

eddy_context *eddy_context_current(void) { return eddy__loop ? eddy__loop->context : NULL; }

eddy_context *eddy_context_background(void) { return &eddy__loop->background; }

eddy_context *eddy_context_enter(eddy_context *context) {
  eddy_context *outer = eddy__loop->context;
  eddy__loop->context = context;
  return outer;
}

void eddy_context_open(eddy_context *context, const eddy_context_type *type, eddy_context *parent,
                       eddy_context_options options) {
  struct eddy_locals *locals = eddy__loop->context->locals;
  context->type = type;
  context->parent = parent;
  eddy_list_push(&parent->children, &context->sibling);
  eddy_list_init(&context->children);
  eddy_list_init(&context->runnables);
  context->resources = options.resources ?: parent->resources;
  context->locals = locals ? eddy__locals_retain(locals) : NULL;
  context->site = eddy_site;
  context->holds = 1;
  context->cancelled = parent->cancelled && !options.shield;
  context->shielded = options.shield;
  context->loop_tag = parent->loop_tag;
  eddy_context_hold(parent);
}

/* The end of a context can end its parent, and so on up a tree that is deeper than any stack. So
 * the outermost call goes up it in a loop, and those inside only leave it the next step. */
static void release_parent(eddy_loop *loop, eddy_context *parent) {
  if (parent->holds > 1 || loop->next_to_release) {
    release_context(parent);
    return;
  }
  loop->next_to_release = parent;
  if (loop->releasing_parents)
    return;
  loop->releasing_parents = true;
  while ((parent = loop->next_to_release)) {
    loop->next_to_release = NULL;
    release_context(parent);
  }
  loop->releasing_parents = false;
}

void eddy_context_close(eddy_context *context) {
  eddy_context *parent = context->parent;
  assert(eddy_list_empty(&context->children));
  eddy_list_remove(&context->sibling);
  for (eddy_link *link; (link = eddy_list_pop(&context->runnables));) {
    eddy_runnable *runnable = EDDY_CONTAINER(link, eddy_runnable, member);
    assert(!runnable->referenced);
    runnable->context = parent;
    eddy_list_push(&parent->runnables, link);
    if (parent->cancelled)
      eddy_runnable_cancel(runnable);
  }
  if (context->resources != parent->resources)
    eddy_list_splice(parent->resources, context->resources);
  if (context->locals)
    eddy__locals_release(context->locals);
  context->locals = NULL;
  release_parent(eddy__loop, parent);
}

void eddy__context_move_up(eddy_context *context, eddy_context *ancestor) {
  eddy_context *parent = context->parent;
  assert(ancestor->resources == parent->resources);
  eddy_list_remove(&context->sibling);
  eddy_list_push(&ancestor->children, &context->sibling);
  context->parent = ancestor;
  eddy_context_hold(ancestor);
  release_context(parent);
}

void eddy_context_release(eddy_context *context) { release_context(context); }

static void add_to_worklist(eddy_loop *loop, eddy_context *context) {
  context->cancelled = true;
  context->next_to_cancel = NULL;
  eddy_context_hold(context);
  *loop->cancel_tail = context;
  loop->cancel_tail = &context->next_to_cancel;
}

static void mark_cancelled(eddy_loop *loop, eddy_context *top) {
  add_to_worklist(loop, top);
  for (eddy_context *context = top; context; context = context->next_to_cancel)
    EDDY_LIST_EACH (link, &context->children) {
      eddy_context *child = EDDY_CONTAINER(link, eddy_context, sibling);
      if (!child->shielded && !child->cancelled)
        add_to_worklist(loop, child);
    }
}

/* Cancelling one runnable may close any other, so they leave a list of their own one at a time. */
static void cancel_runnables(eddy_context *context) {
  eddy_link remaining;
  eddy_list_init(&remaining);
  eddy_list_splice(&remaining, &context->runnables);
  for (eddy_link *link; (link = eddy_list_pop(&remaining));) {
    eddy_list_push(&context->runnables, link);
    eddy_runnable_cancel(EDDY_CONTAINER(link, eddy_runnable, member));
  }
}

/* The whole subtree is marked before any runnable hears of it. A worklist replaces recursion,
 * because trees and chains of joins can be deeper than a task's stack. */
void eddy_context_cancel(eddy_context *context) {
  eddy_loop *loop = eddy__loop;
  if (context->cancelled)
    return;
  if (loop->cancel_tail) {
    mark_cancelled(loop, context);
    return;
  }
  eddy_context *first, *next;
  loop->cancel_tail = &first;
  mark_cancelled(loop, context);
  for (context = first; context; context = context->next_to_cancel)
    cancel_runnables(context);
  loop->cancel_tail = NULL;
  for (context = first; context; context = next) {
    next = context->next_to_cancel;
    release_context(context);
  }
}

bool eddy_cancelled(void) {
  return eddy__loop ? eddy__loop->context->cancelled : eddy__work_cancelled();
}

/* Contexts: the tree that says whom each callback runs for. For building new kinds of scope or
 * resource; programs use scope.h.
 *
 * Every runnable captures the current context, and runs with it current again. Cancellation goes
 * down the tree and failures go up. Tasks, scopes and domains each embed one context.
 *
 * A context is reference-counted, and a reference is called a hold. It has drained once the last is
 * released, and so nothing in it is left to wait for. */
#ifndef EDDY_LOWLEVEL_CONTEXT_H
#define EDDY_LOWLEVEL_CONTEXT_H

#include <eddy/list.h>
#include <eddy/loop.h>

EDDY_BEGIN_DECLS

typedef struct eddy_context eddy_context;

typedef struct eddy_context_type {
  const char *name;
  /* The last hold is gone. Runs no user code, and sooner or later calls eddy_context_close(). Until
   * then an unreferenced runnable may run and hold the context anew, and this is called again. */
  void (*drained)(eddy_context *context);
  /* Takes over a failure from inside. If NULL, failures go to the parent. */
  void (*fail)(eddy_context *context, eddy_error *error);
} eddy_context_type;

/* Embed it, and treat the fields as read-only. */
struct eddy_context {
  const eddy_context_type *type;
  eddy_context *parent;
  eddy_link sibling;
  eddy_link children;
  eddy_link runnables;
  eddy_link *resources; /* where resources opened in here are listed */
  struct eddy_locals *locals;
  eddy_context *next_to_cancel;
  const char *site;
  uint32_t holds;
  bool cancelled;
  bool shielded;
  uint16_t loop_tag;
};

typedef struct eddy_context_options {
  bool shield;          /* the parent's cancellation stops here */
  eddy_link *resources; /* an empty list, if this context is to own resources */
} eddy_context_options;

/* Returns the current context, or NULL without a loop. Outside callbacks it is the root. */
eddy_context *eddy_context_current(void);

/* Returns the context of a library's own background work, such as a flush that outlives its writer.
 * Nothing cancels it, and eddy_loop_free() waits for its runnables, so they must end by themselves.
 * It is the top of the tree: the root is its child. */
eddy_context *eddy_context_background(void);

/* Makes `context` current and returns the one that was. The caller must have a hold on it. */
eddy_context *eddy_context_enter(eddy_context *context);

/* Adds `context` below `parent`, with one hold for the caller. It holds its parent until it is
 * closed, and has the local values of the current context. */
void eddy_context_open(eddy_context *context, const eddy_context_type *type, eddy_context *parent,
                       eddy_context_options options);

/* Takes a drained context out of the tree. Its unreferenced runnables and the resources that it
 * still owns pass to its parent. */
void eddy_context_close(eddy_context *context);

/* Keeps `context` from draining. Each referenced runnable and each child is a hold too. */
static inline void eddy_context_hold(eddy_context *context) { context->holds++; }

/* Gives up a hold. The context may be gone afterwards. */
void eddy_context_release(eddy_context *context);

/* Cancels, for good, the runnables in `context` and in all below it that no shield protects. */
void eddy_context_cancel(eddy_context *context);

/* Hands `error` to the nearest context, from `context` up, that takes failures, or else to the
 * loop's hook for uncaught errors or for rejections. Takes over the reference. A -ECANCELED in a
 * cancelled context is no failure, and is dropped. */
void eddy_context_fail(eddy_context *context, eddy_error *error, bool rejection);

/* Calls `handler` with `error`, and takes over the reference. Returns NULL if it was handled, or
 * else what the handler passed on, for the caller to release. */
eddy_error *eddy_error_offer(eddy_error *error, eddy_error_handler *handler, void *data);

EDDY_END_DECLS

#endif

/* Contexts: the tree that says whom each callback runs for. For building new kinds of scope or
 * resource; programs use scope.h.
 *
 * Every job captures the current context, and runs with it current again. Cancellation goes down
 * the tree and failures go up. Tasks, scopes and domains each embed one context. */
#ifndef EDDY_CONTEXT_H
#define EDDY_CONTEXT_H

#include <eddy/error.h>
#include <eddy/list.h>

EDDY_BEGIN_DECLS

typedef struct eddy_context eddy_context;

typedef struct eddy_context_type {
  const char *name;
  /* The last hold is gone. Runs no user code, and sooner or later calls eddy_context_close(). Until
   * then an unreferenced job may run and hold the context anew, and this is called again. */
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
  eddy_link jobs;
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

/* Like eddy_loop_check(), for an object that has room for the `loop_tag` of its context, but not
 * for a pointer. Tags repeat after 65,536 loops, and a mistake between two such goes unnoticed. */
int eddy_loop_check_tag(uint16_t loop_tag);

/* ASan's own check of one byte, which is NULL in a program without ASan. */
void eddy_asan_check_(uintptr_t address) __asm__("__asan_load1") __attribute__((weak));

/* Has ASan, if the program has it, report a `handle` that was freed. By itself it checks only code
 * that was compiled for it, which a library is not. NULL is fine. Any thread. */
static inline void eddy_check_alive(const void *handle) {
  if (__builtin_expect(eddy_asan_check_ != NULL, 0) && handle)
    eddy_asan_check_((uintptr_t)handle);
}

/* The same as an expression, whose value is `handle`. It is evaluated twice. */
#define EDDY_ALIVE(handle) (eddy_check_alive(handle), (handle))

/* Returns the context of a library's own housekeeping, such as a flush that outlives its writer.
 * Nothing cancels it, and eddy_loop_free() waits for its jobs, so they must end by themselves. It
 * is the top of the tree: the root is its child. */
eddy_context *eddy_context_background(void);

/* Makes `context` current and returns the one that was. The caller must have a hold on it. */
eddy_context *eddy_context_enter(eddy_context *context);

/* Adds `context` below `parent`, with one hold for the caller. It holds its parent until it is
 * closed, and has the local values of the current context. */
void eddy_context_open(eddy_context *context, const eddy_context_type *type, eddy_context *parent,
                       eddy_context_options options);

/* Takes a drained context out of the tree. Its unreferenced jobs and the resources that it still
 * owns pass to its parent. */
void eddy_context_close(eddy_context *context);

/* Makes `context` a child of an ancestor of its parent. Both must own the same resources. */
void eddy_context_move_up(eddy_context *context, eddy_context *ancestor);

/* Keeps `context` from draining. Each referenced job and each child is a hold too. */
static inline void eddy_context_hold(eddy_context *context) { context->holds++; }

/* Gives up a hold. The context may be gone afterwards. */
void eddy_context_release(eddy_context *context);

/* Cancels, for good, the jobs in `context` and in all below it that no shield protects. */
void eddy_context_cancel(eddy_context *context);

/* Hands `error` to the nearest context, from `context` up, that takes failures, or else to the
 * loop's hook for uncaught errors or for rejections. Takes over the reference. A -ECANCELED in a
 * cancelled context is no failure, and is dropped. */
void eddy_context_fail(eddy_context *context, eddy_error *error, bool rejection);

/* Something that stays open between operations, such as a socket. Embed it. */
typedef struct eddy_resource {
  eddy_link link;
  const char *name;
  const char *site;
  void (*close)(struct eddy_resource *resource);
  uint32_t state;
} eddy_resource;

/* Values that memory is unlikely to hold by chance. */
enum { EDDY_RESOURCE_OPEN = 0x6F70656E, EDDY_RESOURCE_CLOSED = 0x73687574 };

/* Lists `resource` with the nearest domain, or else the loop. If that domain fails or the loop is
 * freed, it calls `close` once its jobs have ended, newest resource first. `close` must not
 * suspend, and frees the object as its user would have. */
void eddy_resource_open(eddy_resource *resource, const char *name,
                        void (*close)(eddy_resource *resource));

/* Unlists `resource`: when it is closed, or when another object takes charge of closing it. Safe
 * to repeat, and to call from `close`. */
void eddy_resource_forget(eddy_resource *resource);

/* The first step of a user's close: unlists `resource` and marks it. If it is marked already, or
 * the thread has no loop, prints the mistake and fails with -EBADF or -EPERM. */
int eddy_resource_mark_closed(eddy_resource *resource);

/* Fails with -EBADF, and a message that says which resource it is and then `mistake`. */
int eddy_resource_refuse(const eddy_resource *resource, const char *mistake) __attribute__((cold));

/* The first step of any other call: fails with -EBADF if `resource` is marked as closed. */
static inline int eddy_resource_check(const eddy_resource *resource) {
  return EDDY_ALIVE(resource)->state == EDDY_RESOURCE_OPEN
             ? 0
             : eddy_resource_refuse(resource, "is used after it was closed");
}

/* Drops the memory of a closed resource, but only once the loop has retired 1,024 more, or is
 * freed. Until then the mark can be read. */
void eddy_resource_retire(eddy_value memory);

/* Prints the failure `code` to standard error, and returns it. It is for a caller's mistake in a
 * call whose result nobody looks at, such as a close. */
int eddy_print_mistake(int code) __attribute__((cold));

/* Closes every resource in a list that was given to eddy_context_open(). */
void eddy_resources_close(eddy_link *resources);

/* Returns a value that owns the object that begins with `resource`. Dropping it calls `close`. */
eddy_value eddy_resource_value(eddy_resource *resource);

/* Returns the resource that `value` owns, or NULL. */
eddy_resource *eddy_value_resource(eddy_value value);

/* Moves the resource that `value` owns, if any, from its domain to the loop, or else to the domain
 * of the current context. For the two functions below. */
void eddy_value_relist(eddy_value value, bool parked);

/* For whatever keeps a value and may outlive a domain, such as a promise or a channel. A domain
 * does not close a resource that is parked, or the keeper would close it again. Park a value when
 * it comes, and unpark it for whoever takes it out. Other values are left alone. */
static inline void eddy_value_park(eddy_value value) {
  if (value.drop)
    eddy_value_relist(value, true);
}

static inline void eddy_value_unpark(eddy_value value) {
  if (value.drop)
    eddy_value_relist(value, false);
}

EDDY_END_DECLS

#endif

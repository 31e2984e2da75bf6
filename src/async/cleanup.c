/* What EDDY_DEFER() and EDDY_AUTO do at the end of a block.
 *
 * A program may close an EDDY_AUTO variable's object by hand, and forget EDDY_MOVE(). The variable
 * then dangles. The loop keeps the memory of the latest closed resources, so that the mistake can
 * be named (loop/misuse.c), but a block can last longer than that. The address might by then be
 * another connection's, which the end of the block would close.
 *
 * A clean-up attribute does not tell where its variable is until the block ends. So each variable
 * has a guard, which *pins* what its task closes meanwhile: the memory of a pinned resource is not
 * reused until the guard ends. Only the first few are pinned, or a loop that closes files for ever
 * would grow for ever. */
#include "loop/private.h"
#include "private.h"
#include "task.h"

#include <eddy/cleanup.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/steps.h>
#include <string.h>

/* Closes by a task's children and callbacks count too, but leave room for the task's own. */
enum { MOST_PINS = 32, MOST_PINS_BY_OTHERS = 16, BUCKET_COUNT = 1021 };

typedef struct eddy_auto_pin {
  eddy_link link;             /* in its bucket */
  struct eddy_auto_pin *next; /* of the same guard */
  const void *resource;
  eddy_value memory; /* empty until the loop would have dropped it */
} pin;

/* The pins of all guards, by address. */
typedef struct pin_table {
  eddy_link buckets[BUCKET_COUNT];
} pin_table;

/* Returns NULL without memory. */
static eddy_link *bucket_of(const void *resource) {
  static const eddy_loop_state_type type = {.size = sizeof(pin_table)};
  pin_table *table = eddy_loop_state(&type);
  eddy_link *bucket = table ? &table->buckets[(uintptr_t)resource % BUCKET_COUNT] : NULL;
  if (bucket && !bucket->next)
    eddy_list_init(bucket);
  return bucket;
}

static void add_pin(eddy_auto_guard *guard, const void *resource) {
  eddy_link *bucket = bucket_of(resource);
  pin *added = bucket ? eddy_alloc(sizeof *added) : NULL;
  if (!added)
    return;
  *added = (pin){.next = guard->pins, .resource = resource};
  eddy_list_push(bucket, &added->link);
  guard->pins = added;
  guard->pin_count++;
}

/* The resource that a variable is closing at the end of its block, which is no mistake. */
static THREAD_LOCAL const void *being_closed;

static void pin_in_open_blocks(const void *resource) {
  if (resource == being_closed)
    return;
  for (eddy_context *context = eddy_context_current(); context; context = context->parent) {
    const eddy_task *task = eddy__context_task(context);
    unsigned most = task == running_task() ? MOST_PINS : MOST_PINS_BY_OTHERS;
    for (eddy_auto_guard *guard = task ? task->guards : NULL; guard; guard = guard->outer)
      if (guard->pin_count < most)
        add_pin(guard, resource);
  }
}

static bool keep_if_pinned(eddy_value memory) {
  eddy_link *bucket = memory.pointer ? bucket_of(memory.pointer) : NULL;
  if (!bucket)
    return false;
  EDDY_LIST_EACH (link, bucket) {
    pin *each = EDDY_CONTAINER(link, pin, link);
    if (each->resource == memory.pointer) {
      assert(!each->memory.drop);
      each->memory = memory;
      return true;
    }
  }
  return false;
}

eddy_auto_guard *eddy_auto_enter(eddy_auto_guard *guard) {
  static const close_hooks hooks = {pin_in_open_blocks, keep_if_pinned};
  eddy_task *task = running_task();
  if (!task)
    return NULL;
  eddy__close_hooks_set(&hooks);
  eddy_auto_guard *outer = task->guards;
  task->guards = guard;
  return outer;
}

void eddy_auto_leave(eddy_auto_guard *guard) {
  eddy_task *task = running_task();
  if (!task)
    return;
  task->guards = guard->outer;
  for (pin *each = guard->pins, *next; each; each = next) {
    next = each->next;
    eddy_list_remove(&each->link);
    /* Retired anew rather than dropped, since another guard may have pinned it too. */
    if (each->memory.drop)
      eddy_resource_retire(each->memory);
    eddy_dealloc(each, sizeof *each);
  }
}

/* What the function that is leaving the block may be about to return or report. */
typedef struct saved_failure {
  eddy_error *error;
  const char *site;
  int system_code;
} saved_failure;

static saved_failure save_failure(void) {
  return (saved_failure){.system_code = errno, .site = eddy_site, .error = eddy_error_swap(NULL)};
}

static void restore_failure(saved_failure saved) {
  eddy_error_release(eddy_error_swap(saved.error));
  eddy_site = saved.site;
  errno = saved.system_code;
}

static void report_mistake(const char *mistake) {
  const eddy_task *task = running_task();
  if (task && task->guards)
    (void)fprintf(stderr, "eddy: the EDDY_AUTO variable at %s %s\n", task->guards->site, mistake);
  else
    (void)fprintf(stderr, "eddy: an EDDY_AUTO variable %s\n", mistake);
}

void eddy_auto_close(void *variable) {
  eddy_resource *resource;
  memcpy((void *)&resource, variable, sizeof(void *));
  if (!resource)
    return;
  saved_failure saved = save_failure();
  if (!eddy_loop_current()) {
    report_mistake("ends on a thread with no loop; freeing a loop closes its objects");
  } else if (resource->state == EDDY_RESOURCE_OPEN) {
    being_closed = resource;
    resource->close(resource);
    being_closed = NULL;
  } else if (resource->state == EDDY_RESOURCE_CLOSED) {
    report_mistake("points to an object that is closed already; use EDDY_MOVE() to close it or "
                   "give it away");
  } else {
    report_mistake("points to nothing that it can close; for other types use EDDY_DEFER()");
  }
  restore_failure(saved);
}

/* cleanup.h has checked that the call is the same as one by the function's own type. */
#ifdef __clang__
__attribute__((no_sanitize("function", "cfi-icall")))
#endif
void eddy_deferred_run(const eddy_deferred *call) {
  /* Volatile, so that a link-time optimiser cannot see the two types either. */
  void (*volatile function)(intptr_t) = (void (*)(intptr_t))call->function;
  saved_failure saved = save_failure();
  /* The result is ignored. So an await in the function must not be given the scope's timeout or
   * failure, which would then count as reported. */
  eddy_scope *scope = eddy_one_await_begin();
  function(call->argument);
  eddy_one_await_end(scope, 0);
  restore_failure(saved);
}

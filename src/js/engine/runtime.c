/* A runtime's life: creation, the end of its script, and teardown.
 *
 *     running    From eddy_js_new(). All of the script's work is in the runtime's context.
 *     stopped    The script has exited, failed or passed a limit. halt() has closed its handles and
 *                cancelled its context. JavaScript frames may still be on the stack: they unwind,
 *                and can call nothing.
 *     draining   eddy_js_free() has released the host's hold on the context, after halting the
 *                runtime if it was still running. Cancelled requests still call back into C.
 *     torn down  The last hold has gone, and run_teardown() frees the engine from the loop.
 *
 * Invariants:
 * - A runtime halts once, and nothing enters JavaScript afterwards.
 * - Whatever may still use the heap holds the context: a call into JavaScript, a request, or a
 *   retained handle. So the heap is never freed under one of them.
 * - At teardown the runtime has stopped, and no handle is open and no tick held. */
#include "engine/mend.h"
#include "engine/output.h"
#include "engine/terminal_mode.h"

#include <eddy/lowlevel/host.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/task.h>
#include <signal.h>
#include <stdlib.h>

#define DEFAULT_STACK_SIZE ((size_t)1 << 20)

/* The loop's state: its runtime, if it has one. */
static const eddy_loop_state_type ATTACHED = {sizeof(eddy_js *), NULL};

typedef struct state {
  eddy_link link;
  const js_state_type *type;
  max_align_t data[];
} state;

JSContext *eddy__js_context(const eddy_js *js) { return js->ctx; }

bool eddy__js_stopped(const eddy_js *js) { return js->stopped; }

void *eddy__js_state(JSContext *ctx, const js_state_type *type) {
  eddy_js *js = eddy__js_of(ctx);
  EDDY_LIST_EACH (link, &js->states) {
    state *known = EDDY_CONTAINER(link, state, link);
    if (known->type == type)
      return known->data;
  }
  state *added = calloc(1, sizeof *added + type->size);
  if (!added) {
    JS_ThrowOutOfMemory(ctx);
    return NULL;
  }
  added->type = type;
  eddy_list_push(&js->states, &added->link);
  return added->data;
}

bool eddy__js_class_register(JSContext *ctx, JSClassID *id, const JSClassDef *definition) {
  JSRuntime *rt = JS_GetRuntime(ctx);
  JS_NewClassID(id);
  if (JS_IsRegisteredClass(rt, *id) || JS_NewClass(rt, *id, definition) == 0)
    return true;
  JS_ThrowOutOfMemory(ctx);
  return false;
}

/* The states' memory outlasts the heap's objects, whose finalizers may still look at it. */
static void free_engine(eddy_js *js) {
  EDDY_LIST_EACH (link, &js->states) {
    state *each = EDDY_CONTAINER(link, state, link);
    if (each->type->finish)
      each->type->finish(js->ctx, each->data);
  }
  eddy__js_builtins_close(js);
  JS_FreeValue(js->ctx, js->frame);
  JS_FreeValue(js->ctx, js->frame_hook);
  JS_FreeValue(js->ctx, js->error_class);
  JS_FreeAtom(js->ctx, js->stack_atom);
  JS_FreeContext(js->ctx);
  eddy__js_heap_free(js);
  for (eddy_link *link; (link = eddy_list_pop(&js->states));)
    free(EDDY_CONTAINER(link, state, link));
}

static int run_teardown(eddy_runnable *runnable) {
  eddy_js *js = EDDY_CONTAINER(runnable, eddy_js, teardown);
  assert(js->stopped && eddy_list_empty(&js->handles) && eddy_list_empty(&js->held_ticks));
  eddy_resources_close(&js->resources);
  eddy_context_close(&js->context);
  free_engine(js);
  eddy_runnable_close(runnable);
  free(js);
  return 0;
}

/* A finalizer may release the last hold while the engine is running, so the heap is freed later,
 * from the loop. */
static void drained(eddy_context *context) {
  static const eddy_runnable_type TEARDOWN = {.name = "JavaScript teardown", .run = run_teardown};
  eddy_js *js = EDDY_CONTAINER(context, eddy_js, context);
  if (js->teardown.context)
    return;
  eddy_runnable_open(&js->teardown, &TEARDOWN, eddy_context_background());
  eddy_runnable_schedule(&js->teardown, EDDY_PHASE_CLOSE);
}

static void halt(eddy_js *js) {
  assert(!js->stopped);
  if (js->queued_output)
    eddy__js_output_flush();
  eddy__js_output_forget();
  js->stopped = true;
  eddy_microtask_engine_set(NULL);
  eddy_script_attach(NULL);
  eddy__js_collector_close(js);
  eddy__js_handles_close(js);
  eddy_context_cancel(&js->context);
  /* What is left of the script can call nothing while it unwinds, so it has no effects. */
  JS_SetMaxStackSize(js->rt, 1);
  if (js->waiting)
    eddy_loop_stop(eddy_loop_current());
}

void eddy__js_stop(eddy_js *js, int status) {
  if (js->stopped)
    return;
  js->status = status & 0xff;
  if (js->options.on_exit) {
    /* The hook may end the process. */
    eddy__js_terminal_restore();
    eddy__js_output_flush();
    eddy_context *inner = eddy__js_enter_host(js);
    js->options.on_exit(js->status, js->options.data);
    eddy_context_enter(inner);
  }
  /* The hook may have freed this runtime, and given the loop another. */
  if (!js->stopped)
    halt(js);
}

void eddy__js_interrupt(eddy_js *js) { __atomic_store_n(&js->interrupted, true, __ATOMIC_RELAXED); }

/* The engine interrupts at every 10,000th jump or call, which in a loop may fall at the same place
 * each time, such as inside an async function that swallows it. A random few calls that fail at
 * once move that place. */
static void move_next_interrupt(eddy_js *js) {
  js->interrupt_seed = js->interrupt_seed * 1664525 + 1013904223;
  for (unsigned left = js->interrupt_seed >> 29; left > 0; left--)
    JS_Call(js->ctx, JS_UNDEFINED, JS_UNDEFINED, 0, NULL);
}

/* An async function turns even an uncatchable error into a rejection, and its caller runs on. So
 * a stopped script is interrupted again and again, until none of its frames is left. */
static int should_unwind(JSRuntime *rt, void *data) {
  eddy_js *js = data;
  if (__atomic_load_n(&js->interrupted, __ATOMIC_RELAXED))
    eddy__js_stop(js, 1);
  if (js->heap_full && !js->shaping_stack)
    eddy__js_heap_check(js);
  if (js->deadline && !js->shaping_stack)
    eddy__js_time_check(js);
  /* With no room for calls, a loop cannot hide from the interrupts in new async functions. */
  if (js->stopped) {
    JS_SetMaxStackSize(rt, 1);
    move_next_interrupt(js);
  }
  return js->stopped;
}

JS_BORROW(int, lre_check_stack_overflow, JSContext *ctx, size_t needed);

bool eddy__js_stack_has_room(JSContext *ctx) {
  /* Go a little past the engine's limit. Some of its own steps assume that a call of C cannot fail:
   * if the executor of a promise that `await` makes did, the promise would have no resolvers. */
  const size_t overdraft = 8 << 10;
  if (!JS_ENGINE(lre_check_stack_overflow)(ctx, -overdraft))
    return true;
  JS_ThrowInternalError(ctx, "stack overflow"); /* as the engine does; messages.c rewords it */
  return false;
}

JSValue eddy__js_throw_stop(JSContext *ctx) {
  JS_Throw(ctx, JS_UNDEFINED);
  JS_SetUncatchableException(ctx, true);
  return JS_EXCEPTION;
}

static JSValue new_string_list(JSContext *ctx, char *const *strings) {
  JSValue list = JS_NewArray(ctx);
  for (uint32_t i = 0; strings && strings[i]; i++)
    JS_SetPropertyUint32(ctx, list, i, JS_NewString(ctx, strings[i]));
  return list;
}

static bool new_engine(eddy_js *js) {
  js->rt = eddy__js_heap_new(js);
  js->ctx = js->rt ? eddy__js_realm_new(js) : NULL;
  if (!js->ctx) {
    if (js->rt)
      eddy__js_heap_free(js);
    return false;
  }
  JS_SetMaxStackSize(js->rt, js->options.stack_size ?: DEFAULT_STACK_SIZE);
  JS_SetInterruptHandler(js->rt, should_unwind, js);
  JSSharedArrayBufferFunctions shared_memory = eddy__js_shared_memory;
  shared_memory.sab_opaque = js;
  JS_SetSharedArrayBufferFunctions(js->rt, &shared_memory);
  JS_SetCanBlock(js->rt, js->options.time_limit <= 0); /* nothing interrupts Atomics.wait() */
  JSValue global = JS_GetGlobalObject(js->ctx);
  js->error_class = JS_GetPropertyStr(js->ctx, global, "Error");
  JS_FreeValue(js->ctx, global);
  js->stack_atom = JS_NewAtom(js->ctx, "stack");
  js->frame = js->frame_hook = JS_UNDEFINED;
  return true;
}

static bool bootstrap(eddy_js *js) {
  if (!eddy__js_builtins_open(js) || !eddy__js_rejections_track(js) || !eddy__js_sites_attach(js))
    return false;
  eddy__js_microtasks_attach(js);
  if (!eddy__js_run_script_mends(js->ctx))
    return false;
  JSValue arguments[] = {new_string_list(js->ctx, js->options.arguments),
                         new_string_list(js->ctx, js->options.host_arguments)};
  js->options.arguments = js->options.host_arguments = NULL;
  eddy__js_call_lib(js, "internal/bootstrap", "bootstrap", JS_COUNT(arguments), arguments);
  if (!eddy__js_profile_install(js))
    return false;
  if (js->options.memory_limit)
    js->heap_limit = js->options.memory_limit;
  js->time_limit = js->options.time_limit;
  return !js->stopped;
}

int eddy__js_check_caller(void) {
  return eddy_task_current() ? eddy_fail(-EPERM, "scripts cannot run on a task's stack") : 0;
}

/* The caller's own context could end first: it may even be that of a runtime being replaced. */
static eddy_context *root_context(void) {
  eddy_context *context = eddy_context_current();
  while (context->parent && context->parent != eddy_context_background())
    context = context->parent;
  return context;
}

static bool ignores_broken_pipes(void) {
  struct sigaction action;
  return sigaction(SIGPIPE, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

int eddy_js_new(const eddy_js_options *options, eddy_js **result) {
  static const eddy_context_type RUNTIME = {.name = "JavaScript runtime", .drained = drained};
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "a JavaScript runtime needs a loop on this thread");
  EDDY_TRY(eddy__js_check_caller());
  eddy_js **attached = eddy_loop_state(&ATTACHED);
  if (attached && *attached)
    return eddy_fail(-EBUSY, "this loop already has a JavaScript runtime");
  eddy_js *js = attached ? calloc(1, sizeof *js) : NULL;
  if (js && options)
    js->options = *options;
  if (!js || !new_engine(js)) {
    free(js);
    return -ENOMEM;
  }
  eddy_list_init(&js->resources);
  eddy_list_init(&js->states);
  eddy_list_init(&js->handles);
  eddy_list_init(&js->held_ticks);
  eddy_context_open(&js->context, &RUNTIME, root_context(),
                    (eddy_context_options){.resources = &js->resources});
  eddy__js_collector_open(js);
  js->origin = eddy_now();
  js->status = -ECANCELED;
  js->blocks_sigpipe = !ignores_broken_pipes();
  *attached = js;
  eddy_context *outer = eddy__js_enter_host(js);
  bool started = bootstrap(js);
  eddy_context_enter(outer);
  if (!started) {
    eddy_js_free(js);
    return -ENOMEM;
  }
  *result = js;
  return 0;
}

void eddy_js_free(eddy_js *js) {
  if (!js)
    return;
  *(eddy_js **)eddy_loop_state(&ATTACHED) = NULL;
  if (!js->stopped)
    halt(js);
  eddy_context_release(&js->context);
}

/* The runtime's own state, for the engine and for the bindings that make up the async core. */
#ifndef EDDY_JS_RUNTIME_H
#define EDDY_JS_RUNTIME_H

#include "binding.h"
#include "profiles/profile.h"

#include <assert.h>
#include <eddy/lowlevel/script.h>

/* See collector.c. */
typedef struct js_collector {
  size_t notice_above;   /* a callback that leaves the heap larger than this schedules it */
  size_t collected_size; /* of the heap, after its last collection */
  eddy_time wait, least_wait;
  eddy_time busy_before; /* the loop's busy time when the wait began */
  eddy_runnable runnable;
} js_collector;

struct eddy_js {
  JSRuntime *rt;
  JSContext *ctx;
  eddy_context context; /* all of the scripts' work runs in it */
  eddy_link resources;
  eddy_runnable teardown;
  eddy_js_options options; /* without its lists */
  js_profile profile;
  void *profile_state;

  JSValue frame;                       /* the present async frame, or undefined */
  JSValue frame_hook;                  /* calls a function in a frame that is not undefined */
  struct continuations *continuations; /* NULL until frames are used */
  JSValue process;                     /* passed to every module in lib */
  JSValue require;                     /* likewise */
  JSValue error_class;                 /* the original Error */
  JSValue *modules; /* by index in eddy__js_builtins; uninitialised until first required */
  JSValue bindings; /* by name */
  JSAtom stack_atom;
  size_t header_size; /* of the script being compiled: what eddy has put before a file's text */
  eddy_link states;
  eddy_link handles;

  /* Ticks and microtasks wait while a bit is set: until the end of a batch of callbacks, if the
   * profile asks for that, and from when a timer or immediate throws until the next callback, as on
   * Node. */
  enum { JS_HOLD_BATCH = 1, JS_HOLD_THROWN = 2 } holding;
  bool threw;           /* the last callback did */
  eddy_link held_ticks; /* of runnables */

  size_t heap_size, heap_limit;
  /* Unless this is 0, `heap_limit` is this and the size of buffers at the last check. */
  size_t object_limit;
  void *reserve;  /* address space to give up when the system has no more */
  bool heap_full; /* the limit has been passed, or the reserve given up, since the last check */
  unsigned unrefusable; /* calls under way in which the allocator may not collect or refuse */
  js_collector collector;

  eddy_time time_limit; /* the option, once the runtime has started */
  eddy_time deadline;   /* of the running callback, on the real clock; 0 if there is none */
  bool overtime;        /* a callback has passed it */

  eddy_script script;       /* what diagnosis asks */
  const char *last_site;    /* as the latest callback left it, for the microtasks that follow */
  const char *folder;       /* that sites are relative to */
  JSClassID function_class; /* of a script's plain functions */

  eddy_time origin; /* of performance.now() */
  bool shaping_stack;
  bool queued_output;  /* so it must not end before that is written */
  bool blocks_sigpipe; /* around blocking writes, since the host does not ignore it */
  bool waiting;        /* eddy_js_wait() runs the loop */
  bool stopped;
  uint32_t interrupt_seed;
  bool interrupted; /* atomic */
  int status;       /* -ECANCELED until the script ends by itself */
};

/* Makes the host's context current, so that what a hook starts outlasts the script. Returns the one
 * that was. */
static inline eddy_context *eddy__js_enter_host(const eddy_js *js) {
  return eddy_context_enter(js->context.parent);
}

/* Fails with -EPERM in a task. */
int eddy__js_check_caller(void);

/* A module in lib, or one from npm that it requires. The table is sorted by id. */
typedef struct js_builtin {
  const char *id;
  uint32_t offset, size; /* in eddy__js_bytecode */
} js_builtin;

extern const js_builtin eddy__js_builtins[];
extern const size_t eddy__js_builtin_count;
extern const uint8_t eddy__js_bytecode[];

/* Those of engine/mends, and then NULL. */
extern const js_builtin *const eddy__js_script_mends[];

/* Runs them in a new realm, once built-in modules can load. Returns false if one threw. */
bool eddy__js_run_script_mends(JSContext *realm);

/* What an "expose:" comment in lib declares. The table ends with a NULL name. */
typedef struct js_lazy_property {
  const char *name, *id;
  bool of_process; /* and not of the global object */
  bool whole;      /* its value is the module, and not the export of that name */
  bool enumerable;
} js_lazy_property;

extern const js_lazy_property eddy__js_lazy_properties[];

/* Defines them all, for a binding. */
JSValue eddy__js_define_lazy_properties(JSContext *ctx, JSValueConst self, int argc,
                                        JSValueConst *argv);

/* Set up and free the loading of built-in modules. The first returns false without memory. */
bool eddy__js_builtins_open(eddy_js *js);
void eddy__js_builtins_close(eddy_js *js);

/* Returns an engine that allocates from the loop, without a limit so far, or NULL. */
JSRuntime *eddy__js_heap_new(eddy_js *js);
void eddy__js_heap_free(eddy_js *js);

/* Returns a new global object with its own mended built-ins, or NULL without memory. */
JSContext *eddy__js_realm_new(eddy_js *js);

/* Makes the properties of `object` the globals of a new realm, before its built-ins. The realm can
 * then run no module. Returns false if it threw. */
bool eddy__js_sandbox_attach(JSContext *realm, JSValueConst object);

/* Count memory that an object holds outside the heap. The engine looks for cycles only as its heap
 * grows, so small garbage could otherwise hold any amount. False means that the limit forbids it.
 */
bool eddy__js_heap_charge(eddy_js *js, size_t size);
void eddy__js_heap_refund(eddy_js *js, size_t size);

/* Returns about how many of the heap's bytes are in ArrayBuffers. It walks the whole heap. */
size_t eddy__js_heap_buffers(eddy_js *js);

/* Limits the heap apart from its ArrayBuffers, as V8 does, unless it has a limit of its own. */
void eddy__js_heap_limit_objects(eddy_js *js, size_t limit);

/* Collects garbage, and ends the script with an error if the heap is still full. */
void eddy__js_heap_check(eddy_js *js);

/* Collects all garbage, and gives the memory back to the system. */
void eddy__js_collect(eddy_js *js);

/* Start and end collecting while the loop is idle. The third is for `notice_above`. */
void eddy__js_collector_open(eddy_js *js);
void eddy__js_collector_close(eddy_js *js);
void eddy__js_collect_when_idle(eddy_js *js);

/* Starts the time limit, unless an outer callback has. Returns true if it did. */
bool eddy__js_time_begin(eddy_js *js);

/* Ends the script with an error if its callback is past the deadline. */
void eddy__js_time_check(eddy_js *js);

/* Makes the engine's microtasks the loop's microtasks. */
void eddy__js_microtasks_attach(eddy_js *js);

/* Clears a bit of `holding`, and schedules the held ticks if it was the last. */
void eddy__js_release_ticks(eddy_js *js, unsigned reason);

/* Starts to report promises that are rejected without a handler. Returns false without memory. */
bool eddy__js_rejections_track(eddy_js *js);

/* Closes every handle that is still open. */
void eddy__js_handles_close(eddy_js *js);

/* Registers a class with this runtime, if it is not yet. `id` starts as 0, and is shared by all. */
bool eddy__js_class_register(JSContext *ctx, JSClassID *id, const JSClassDef *definition);

/* Gives an error that the engine threw V8's message, if it has one for this. */
void eddy__js_reword(JSContext *ctx, JSValueConst error, const char *message);

/* Gives an error a stack if it has none, as when an async function had no room to start. */
void eddy__js_ensure_stack(JSContext *ctx, JSValueConst error);

/* useFrames(hook, an object with one private field), which lib calls once. */
JSCFunction eddy__js_use_frames;

/* Allocates, retains and releases the memory of SharedArrayBuffers. Any thread. */
extern const JSSharedArrayBufferFunctions eddy__js_shared_memory;

/* Returns the engine's own trace of the running script's innermost frames, a line for each. */
JSValue eddy__js_raw_trace(eddy_js *js);

/* Prints up to `limit` frames of such a trace as V8 does, each after a line break. */
void eddy__js_write_frames(const char *frames, double limit, FILE *out);

/* Lets diagnosis ask about the scripts. Returns false without memory. */
bool eddy__js_sites_attach(eddy_js *js);

/* Returns the innermost running line outside lib, which lasts as long as the loop, or NULL. */
const char *eddy__js_running_site(eddy_js *js);

/* Its two steps. The frames, which may be NULL, are for JS_FreeCString(). */
const char *eddy__js_running_frames(eddy_js *js);
const char *eddy__js_site_among(eddy_js *js, const char *frames);

/* Store the running line in a function that the engine has made for a then() or await, and return
 * it or NULL. */
void eddy__js_continuation_mark(JSContext *ctx, JSValueConst function);
const char *eddy__js_continuation_site(JSContext *ctx, JSValueConst function);

typedef enum js_microtask_kind { JS_PROMISE_REACTION, JS_QUEUED_MICROTASK } js_microtask_kind;

/* Queues a microtask as JS_EnqueueJob() does, with a runnable that observers see. Its site is
 * `site` or, if that is NULL, the running line. */
int eddy__js_enqueue_sited(JSContext *ctx, js_microtask_kind kind, const char *site,
                           JSJobFunc *function, int argc, JSValueConst *argv);

/* Error.captureStackTrace(). */
JSCFunction eddy__js_capture_stack_trace;

/* Returns false, having thrown a RangeError, if scripts have used up their stack. It is for C code
 * that a script can make recurse without calling a function. */
bool eddy__js_stack_has_room(JSContext *ctx);

/* Throws what no script can catch, to unwind one that has stopped. */
JSValue eddy__js_throw_stop(JSContext *ctx);

#endif

/* Carries the async frame across then() and await, for domains and AsyncLocalStorage.
 *
 * A promise's handler must run in the frame that was current when it was attached. QuickJS has no
 * hook for that, so two of its functions are redirected:
 *
 * 1. At a then() or await, the engine makes function objects of its own, which we call
 *    continuations: the resolvers of the promise that then() returns, or the functions that resume
 *    an async function. JS_NewObjectProtoClass() puts the current frame in a private field of each.
 * 2. When the promise settles, the engine queues a microtask that has a continuation among its
 *    arguments. JS_EnqueueJob() reads the frame from it, and queues in its place a microtask that
 *    calls the original through lib's frame hook.
 *
 * Frames cost nothing until lib first uses one, and calls eddy__js_use_frames(). microtask_sites.c
 * uses the same two steps to carry a line of source. */
#include "engine/mend.h"

/* The arguments of the engine's microtasks, which also tell the kinds apart. That of import() looks
 * like a reaction, and is rightly treated as one. */
enum { RESOLVER = 0, HANDLER = 2, REACTION_ARGUMENTS = 5, THENABLE_ARGUMENTS = 3 };
enum { FRAME_HOOK_ARGUMENTS = 3 };

typedef struct continuations {
  JSAtom field;
  JSValue run_microtask;
} continuations;

static void finish_continuations(JSContext *ctx, void *state) {
  continuations *self = state;
  eddy__js_of(ctx)->continuations = NULL;
  JS_FreeAtom(ctx, self->field);
  JS_FreeValue(ctx, self->run_microtask);
}

/* A continuation is a function, but neither a script's nor a C function. A function is known here
 * by its prototype: Function.prototype, of whichever realm, is itself a C function, as Error is. */
static bool is_continuation(const eddy_js *js, JSValueConst prototype, JSClassID class) {
  JSClassID c_function = JS_GetClassID(js->error_class);
  return JS_GetClassID(prototype) == c_function && class != c_function &&
         class != js->function_class;
}

JS_REDIRECT(JSValue, JS_NewObjectProtoClass, JSContext *ctx, JSValueConst prototype,
            JSClassID class) {
  const eddy_js *js = eddy__js_of(ctx);
  bool framed = js && js->continuations && !JS_IsUndefined(js->frame);
  if (__builtin_expect(!framed && !(js && js->script.exact_sites), true) ||
      !is_continuation(js, prototype, class))
    return JS_NewObjectProtoClass(ctx, prototype, class);
  JSValue object = JS_NewObjectProtoClass(ctx, prototype, class);
  if (framed && JS_IsObject(object))
    JS_DefinePropertyValue(ctx, object, js->continuations->field, JS_DupValue(ctx, js->frame),
                           JS_PROP_C_W_E);
  if (js->script.exact_sites && JS_IsObject(object))
    eddy__js_continuation_mark(ctx, object);
  return object;
}

static JSValueConst continuation_of(JSValueConst *argv) {
  return JS_IsObject(argv[RESOLVER]) ? argv[RESOLVER] : argv[HANDLER];
}

static JSValue frame_of_reaction(JSContext *ctx, const continuations *self, JSValueConst *argv) {
  JSValueConst continuation = continuation_of(argv);
  JSPropertyDescriptor field;
  bool found =
      JS_IsObject(continuation) && JS_GetOwnProperty(ctx, &field, continuation, self->field) > 0;
  return found ? field.value : JS_UNDEFINED;
}

/* Lets the frame hook call the engine's own microtask, whose address is passed as `this`. */
JS_FUNCTION(run_microtask) {
  int64_t address;
  if (JS_ToBigInt64(ctx, &address, self) < 0)
    return JS_EXCEPTION;
  return ((JSJobFunc *)(intptr_t)address)(ctx, argc, argv); // NOLINT(performance-no-int-to-ptr)
}

static JSValue run_microtask_in_frame(JSContext *ctx, int argc, JSValueConst *argv) {
  return JS_Call(ctx, eddy__js_of(ctx)->frame_hook, JS_UNDEFINED, argc, argv);
}

static int enqueue(JSContext *ctx, const char *site, JSJobFunc *microtask, int argc,
                   JSValueConst *argv) {
  if (eddy__js_of(ctx)->script.exact_sites)
    return eddy__js_enqueue_sited(ctx, JS_PROMISE_REACTION, site, microtask, argc, argv);
  return JS_EnqueueJob(ctx, microtask, argc, argv);
}

JS_REDIRECT(int, JS_EnqueueJob, JSContext *ctx, JSJobFunc *microtask, int argc,
            JSValueConst *argv) {
  const eddy_js *js = eddy__js_of(ctx);
  const continuations *self = js->continuations;
  bool reaction = argc == REACTION_ARGUMENTS;
  const char *site = js->script.exact_sites && reaction
                         ? eddy__js_continuation_site(ctx, continuation_of(argv))
                         : NULL;
  if (!self || (!reaction && argc != THENABLE_ARGUMENTS))
    return enqueue(ctx, site, microtask, argc, argv);
  JSValue frame = reaction ? frame_of_reaction(ctx, self, argv) : JS_DupValue(ctx, js->frame);
  if (JS_IsUndefined(frame))
    return enqueue(ctx, site, microtask, argc, argv);
  assert(argc <= REACTION_ARGUMENTS);
  JSValue address = JS_NewBigInt64(ctx, (intptr_t)microtask);
  JSValueConst arguments[FRAME_HOOK_ARGUMENTS + REACTION_ARGUMENTS] = {frame, self->run_microtask,
                                                                       address};
  memcpy(arguments + FRAME_HOOK_ARGUMENTS, argv, argc * sizeof *argv);
  int result = enqueue(ctx, site, run_microtask_in_frame, FRAME_HOOK_ARGUMENTS + argc, arguments);
  JS_FreeValue(ctx, address);
  JS_FreeValue(ctx, frame);
  return result;
}

JSValue eddy__js_use_frames(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv) {
  static const js_state_type CONTINUATIONS = {sizeof(continuations), finish_continuations};
  continuations *state = eddy__js_state(ctx, &CONTINUATIONS);
  JSPropertyEnum *fields;
  uint32_t count;
  if (!state || JS_GetOwnPropertyNames(ctx, &fields, &count, argv[1], JS_GPN_PRIVATE_MASK) < 0)
    return JS_EXCEPTION;
  *state = (continuations){
      .field = JS_DupAtom(ctx, fields[0].atom),
      .run_microtask = JS_NewCFunction(ctx, run_microtask, "", 0),
  };
  JS_FreePropertyEnum(ctx, fields, count);
  eddy_js *js = eddy__js_of(ctx);
  js->frame_hook = JS_DupValue(ctx, argv[0]);
  js->continuations = state;
  return JS_UNDEFINED;
}

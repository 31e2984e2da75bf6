/* Carries the async frame across then() and await, for domains and AsyncLocalStorage.
 *
 * At both, the engine makes functions of its own: the resolvers of the promise that then() returns,
 * or those that resume an async function. They get the present frame as a private field. Later they
 * come back as arguments of the reaction's job, which is then made to run in that frame. */
#include "engine/hooks.h"

/* The arguments of the engine's jobs, which also tell the kinds apart. That of import() looks like
 * a reaction, and is rightly treated as one. */
enum { RESOLVER = 0, HANDLER = 2, REACTION_ARGUMENTS = 5, THENABLE_ARGUMENTS = 3 };
enum { FRAME_HOOK_ARGUMENTS = 3 };
enum { SCRIPT_FUNCTION, BINDING_FUNCTION };

typedef struct continuations {
  JSAtom field;
  JSValue run_job;
  JSClassID plain_classes[2]; /* of the functions that scripts and bindings make */
} continuations;

static void finish_continuations(JSContext *ctx, void *state) {
  continuations *self = state;
  eddy__js_of(ctx)->continuations = NULL;
  JS_FreeAtom(ctx, self->field);
  JS_FreeValue(ctx, self->run_job);
}

JSValue JS_HOOK(JS_NewObjectProtoClass)(JSContext *ctx, JSValueConst prototype, JSClassID class) {
  const eddy_js *js = eddy__js_of(ctx);
  if (__builtin_expect(!js || !js->continuations || JS_IsUndefined(js->frame), true))
    return JS_NewObjectProtoClass(ctx, prototype, class);
  const continuations *self = js->continuations;
  JSValue object = JS_NewObjectProtoClass(ctx, prototype, class);
  /* Function.prototype, of whichever realm, is itself a C function. */
  if (JS_IsObject(object) && JS_GetClassID(prototype) == self->plain_classes[BINDING_FUNCTION] &&
      class != self->plain_classes[SCRIPT_FUNCTION] &&
      class != self->plain_classes[BINDING_FUNCTION])
    JS_DefinePropertyValue(ctx, object, self->field, JS_DupValue(ctx, js->frame), JS_PROP_C_W_E);
  return object;
}

static JSValue frame_of_reaction(JSContext *ctx, const continuations *self, JSValueConst *argv) {
  JSValueConst carrier = JS_IsObject(argv[RESOLVER]) ? argv[RESOLVER] : argv[HANDLER];
  JSPropertyDescriptor field;
  bool found = JS_IsObject(carrier) && JS_GetOwnProperty(ctx, &field, carrier, self->field) > 0;
  return found ? field.value : JS_UNDEFINED;
}

/* Its receiver is the address of the engine's job. */
JS_FUNCTION(run_job) {
  int64_t address;
  if (JS_ToBigInt64(ctx, &address, self) < 0)
    return JS_EXCEPTION;
  return ((JSJobFunc *)(intptr_t)address)(ctx, argc, argv); // NOLINT(performance-no-int-to-ptr)
}

static JSValue run_job_in_frame(JSContext *ctx, int argc, JSValueConst *argv) {
  return JS_Call(ctx, eddy__js_of(ctx)->frame_hook, JS_UNDEFINED, argc, argv);
}

int JS_HOOK(JS_EnqueueJob)(JSContext *ctx, JSJobFunc *job, int argc, JSValueConst *argv) {
  const eddy_js *js = eddy__js_of(ctx);
  const continuations *self = js->continuations;
  if (!self || (argc != REACTION_ARGUMENTS && argc != THENABLE_ARGUMENTS))
    return JS_EnqueueJob(ctx, job, argc, argv);
  bool reaction = argc == REACTION_ARGUMENTS;
  JSValue frame = reaction ? frame_of_reaction(ctx, self, argv) : JS_DupValue(ctx, js->frame);
  if (JS_IsUndefined(frame))
    return JS_EnqueueJob(ctx, job, argc, argv);
  JSValue address = JS_NewBigInt64(ctx, (intptr_t)job);
  JSValueConst arguments[FRAME_HOOK_ARGUMENTS + REACTION_ARGUMENTS] = {frame, self->run_job,
                                                                       address};
  memcpy(arguments + FRAME_HOOK_ARGUMENTS, argv, argc * sizeof *argv);
  int result = JS_EnqueueJob(ctx, run_job_in_frame, FRAME_HOOK_ARGUMENTS + argc, arguments);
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
      .run_job = JS_NewCFunction(ctx, run_job, "", 0),
  };
  JS_FreePropertyEnum(ctx, fields, count);
  state->plain_classes[SCRIPT_FUNCTION] = JS_GetClassID(argv[0]);
  state->plain_classes[BINDING_FUNCTION] = JS_GetClassID(state->run_job);
  eddy_js *js = eddy__js_of(ctx);
  js->frame_hook = JS_DupValue(ctx, argv[0]);
  js->continuations = state;
  return JS_UNDEFINED;
}

/* Shows each microtask to diagnosis, with the line of its then() or await.
 *
 * Normally the loop sees all of the engine's microtasks as one nameless runnable. While exact sites
 * are wanted, each is wrapped in a runnable of its own. That is opened when the microtask is
 * queued, and is never scheduled: the engine's queue keeps the order, and the wrapper runs it in
 * its turn. It is closed just before the microtask runs, or when the runtime stops.
 *
 * By the time a promise settles, the line of its then() is no longer on the stack. So the line is
 * stored at once, in a private field of the continuation, as continuations.c stores the frame. */
#include "engine/runtime.h"

#include <string.h>

typedef struct site_field {
  JSAtom name;
  bool defining;
  JSClassID resolver_classes[2];
  const char *promise_frames; /* the stack when this microtask last made a promise */
} site_field;

/* It lives in an ArrayBuffer, the first argument of the engine's microtask, so that the
 * engine frees it even if the microtask never runs. */
typedef struct microtask {
  eddy_runnable runnable;
  JSContext *ctx;
  JSJobFunc *function;
  int argc;
  JSValueConst *argv;
  JSValue result;
} microtask;

static void forget_frames(JSContext *ctx, site_field *field) {
  JS_FreeCString(ctx, field->promise_frames);
  field->promise_frames = NULL;
}

static void finish_field(JSContext *ctx, void *state) {
  forget_frames(ctx, state);
  JS_FreeAtom(ctx, ((site_field *)state)->name);
}

static bool define_field(JSContext *ctx, site_field *field) {
  static const char SOURCE[] = "new class { #site; }";
  JSValue resolvers[2], promise = JS_NewPromiseCapability(ctx, resolvers);
  if (JS_IsException(promise))
    return false;
  for (int i = 0; i < JS_COUNT(resolvers); i++) {
    field->resolver_classes[i] = JS_GetClassID(resolvers[i]);
    JS_FreeValue(ctx, resolvers[i]);
  }
  JS_FreeValue(ctx, promise);
  JSValue object = JS_Eval(ctx, SOURCE, strlen(SOURCE), "node:internal/sites", 0);
  JSPropertyEnum *names;
  uint32_t count;
  if (JS_IsObject(object) &&
      JS_GetOwnPropertyNames(ctx, &names, &count, object, JS_GPN_PRIVATE_MASK) == 0) {
    field->name = JS_DupAtom(ctx, names[0].atom);
    JS_FreePropertyEnum(ctx, names, count);
  }
  JS_FreeValue(ctx, object);
  return field->name;
}

/* Returns NULL until the field is defined. */
static site_field *field_of(const eddy_js *js) {
  static const js_state_type FIELD = {sizeof(site_field), finish_field};
  site_field *field = eddy__js_state(js->ctx, &FIELD);
  if (field && !field->name && !field->defining && !JS_HasException(js->ctx)) {
    field->defining = true;
    if (!define_field(js->ctx, field))
      JS_FreeValue(js->ctx, JS_GetException(js->ctx));
    field->defining = false;
  }
  return field && field->name ? field : NULL;
}

static int count_frames(const char *frames) {
  int count = 0;
  for (; frames && (frames = strchr(frames, '\n')); frames++)
    count++;
  return count;
}

/* When the engine makes an await's continuations, the async function has already left the stack,
 * and `left` has only its callers. But the stack that we saved when the latest promise was made has
 * its frame, just above those callers, and nearly always at the line of the await. */
static const char *frames_of_await(const site_field *field, const char *left) {
  const char *frames = field->promise_frames;
  int above = count_frames(frames) - count_frames(left);
  if (above <= 0)
    return left;
  while (--above)
    frames = strchr(frames, '\n') + 1;
  return frames;
}

void eddy__js_continuation_mark(JSContext *ctx, JSValueConst function) {
  eddy_js *js = eddy__js_of(ctx);
  site_field *field = field_of(js);
  if (!field)
    return;
  JSClassID class = JS_GetClassID(function);
  bool resolver = class == field->resolver_classes[0] || class == field->resolver_classes[1];
  const char *frames = eddy__js_running_frames(js);
  const char *site = eddy__js_site_among(js, resolver ? frames : frames_of_await(field, frames));
  if (resolver) {
    forget_frames(ctx, field);
    field->promise_frames = frames;
  } else {
    JS_FreeCString(ctx, frames);
  }
  if (site)
    JS_DefinePropertyValue(ctx, function, field->name, JS_NewBigInt64(ctx, (intptr_t)site),
                           JS_PROP_C_W_E);
}

const char *eddy__js_continuation_site(JSContext *ctx, JSValueConst function) {
  const site_field *known = JS_IsObject(function) ? field_of(eddy__js_of(ctx)) : NULL;
  JSPropertyDescriptor field;
  int64_t address = 0;
  if (known && JS_GetOwnProperty(ctx, &field, function, known->name) > 0) {
    JS_ToBigInt64(ctx, &address, field.value);
    JS_FreeValue(ctx, field.value);
  }
  return (const char *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static int run_own_runnable(eddy_runnable *runnable) {
  microtask *self = (microtask *)runnable;
  site_field *field = field_of(eddy__js_of(self->ctx));
  if (field)
    forget_frames(self->ctx, field);
  eddy_runnable_close(runnable);
  self->result = self->function(self->ctx, self->argc, self->argv);
  return 0;
}

static microtask *microtask_in(JSContext *ctx, JSValueConst buffer) {
  size_t size;
  return (microtask *)JS_GetArrayBuffer(ctx, &size, buffer);
}

static JSValue run_engine_microtask(JSContext *ctx, int argc, JSValueConst *argv) {
  microtask *self = microtask_in(ctx, argv[0]);
  assert(self->runnable.context && !self->ctx);
  self->ctx = ctx;
  self->argc = argc - 1;
  self->argv = argv + 1;
  eddy_runnable_run(&self->runnable, EDDY_PHASE_MICROTASKS);
  return self->result;
}

int eddy__js_enqueue_sited(JSContext *ctx, js_microtask_kind kind, const char *site,
                           JSJobFunc *function, int argc, JSValueConst *argv) {
  static const eddy_runnable_type TYPES[] = {
      [JS_PROMISE_REACTION] = {"promise", run_own_runnable, eddy_runnable_close, true},
      [JS_QUEUED_MICROTASK] = {"queueMicrotask", run_own_runnable, eddy_runnable_close, true},
  };
  eddy_js *js = eddy__js_of(ctx);
  if (js->stopped)
    return 0;
  const char *outer = eddy_site;
  site = site ?: eddy__js_running_site(js) ?: outer;
  JSValue arguments[argc + 1];
  memcpy(arguments + 1, argv, argc * sizeof *argv);
  arguments[0] = JS_NewArrayBufferCopy(ctx, (const uint8_t *)&(microtask){.function = function},
                                       sizeof(microtask));
  int result = JS_IsException(arguments[0])
                   ? -1
                   : JS_EnqueueJob(ctx, run_engine_microtask, argc + 1, arguments);
  if (result == 0) {
    eddy_runnable *runnable = &microtask_in(ctx, arguments[0])->runnable;
    eddy_site_set(site);
    eddy_runnable_open(runnable, &TYPES[kind], &js->context);
    eddy_site_set(outer);
  }
  JS_FreeValue(ctx, arguments[0]);
  return result;
}

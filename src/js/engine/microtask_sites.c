/* The loop sees the engine's microtasks only as one nameless job. While exact sites are wanted,
 * each gets a job of its own, at the line of its then() or await.
 *
 * That line is gone by the time a promise settles. So it travels as continuations.c has the async
 * frame travel: in a private field of the functions that the engine makes there. */
#include "engine/hooks.h"

#include <string.h>

typedef struct site_field {
  JSAtom name;
  bool defining;
} site_field;

/* It lives in an ArrayBuffer, the first argument of the engine's job, and so goes with that. */
typedef struct microtask {
  eddy_job job;
  JSContext *ctx;
  JSJobFunc *function;
  int argc;
  JSValueConst *argv;
  JSValue result;
} microtask;

static void finish_field(JSContext *ctx, void *state) {
  JS_FreeAtom(ctx, ((site_field *)state)->name);
}

static JSAtom field_name(JSContext *ctx) {
  static const js_state_type FIELD = {sizeof(site_field), finish_field};
  static const char SOURCE[] = "new class { #site; }";
  site_field *field = eddy__js_state(ctx, &FIELD);
  if (!field || field->name || field->defining)
    return field ? field->name : JS_ATOM_NULL;
  field->defining = true;
  JSValue object = JS_Eval(ctx, SOURCE, strlen(SOURCE), "node:internal/sites", 0);
  JSPropertyEnum *names;
  uint32_t count;
  if (JS_IsObject(object) &&
      JS_GetOwnPropertyNames(ctx, &names, &count, object, JS_GPN_PRIVATE_MASK) == 0) {
    field->name = JS_DupAtom(ctx, names[0].atom);
    JS_FreePropertyEnum(ctx, names, count);
  } else {
    JS_FreeValue(ctx, JS_GetException(ctx));
  }
  JS_FreeValue(ctx, object);
  field->defining = false;
  return field->name;
}

void eddy__js_continuation_mark(JSContext *ctx, JSValueConst function) {
  eddy_js *js = eddy__js_of(ctx);
  const char *site = eddy__js_running_site(js);
  JSAtom name = site ? field_name(js->ctx) : JS_ATOM_NULL;
  if (name)
    JS_DefinePropertyValue(ctx, function, name, JS_NewBigInt64(ctx, (intptr_t)site), JS_PROP_C_W_E);
}

const char *eddy__js_continuation_site(JSContext *ctx, JSValueConst function) {
  JSAtom name = JS_IsObject(function) ? field_name(eddy__js_of(ctx)->ctx) : JS_ATOM_NULL;
  JSPropertyDescriptor field;
  int64_t address = 0;
  if (name && JS_GetOwnProperty(ctx, &field, function, name) > 0) {
    JS_ToBigInt64(ctx, &address, field.value);
    JS_FreeValue(ctx, field.value);
  }
  return (const char *)(intptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

static int run_own_job(eddy_job *job) {
  microtask *self = (microtask *)job;
  eddy_job_close(job);
  self->result = self->function(self->ctx, self->argc, self->argv);
  return 0;
}

static microtask *microtask_in(JSContext *ctx, JSValueConst buffer) {
  size_t size;
  return (microtask *)JS_GetArrayBuffer(ctx, &size, buffer);
}

static JSValue run_engine_job(JSContext *ctx, int argc, JSValueConst *argv) {
  microtask *self = microtask_in(ctx, argv[0]);
  self->ctx = ctx;
  self->argc = argc - 1;
  self->argv = argv + 1;
  eddy_job_run(&self->job, EDDY_PHASE_MICROTASKS);
  return self->result;
}

int eddy__js_enqueue_sited(JSContext *ctx, js_microtask_kind kind, const char *site,
                           JSJobFunc *function, int argc, JSValueConst *argv) {
  static const eddy_job_type TYPES[] = {
      [JS_PROMISE_JOB] = {"promise", run_own_job, eddy_job_close, true},
      [JS_QUEUED_MICROTASK] = {"queueMicrotask", run_own_job, eddy_job_close, true},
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
  int result =
      JS_IsException(arguments[0]) ? -1 : JS_EnqueueJob(ctx, run_engine_job, argc + 1, arguments);
  if (result == 0) {
    eddy_job *job = &microtask_in(ctx, arguments[0])->job;
    eddy_site_set(site);
    eddy_job_open(job, &TYPES[kind], &js->context);
    eddy_site_set(outer);
  }
  JS_FreeValue(ctx, arguments[0]);
  return result;
}

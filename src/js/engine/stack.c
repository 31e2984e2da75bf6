/* Gives error.stack V8's form: the message line, then at most Error.stackTraceLimit frames.
 * The engine throws many errors without any constructor running, so this is done through a hook. */
#include "engine/layouts.h"
#include "engine/mend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TRACE_FLAGS (JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE)
#define MOST_SUBCLASSES 64 /* a chain of prototypes may be deeper than the stack, or endless */
#define FRAME_START "    at "
#define ANONYMOUS FRAME_START "<anonymous> ("
/* The frames to trace beyond the limit, for the constructors that skip_constructors() drops. */
#define SPARE_FRAMES 12
/* The frames among which diagnosis looks for one outside lib. */
#define RAW_FRAMES 64

/* Returns a property as a string, or NULL if it is undefined or reading it throws. */
static const char *text_of(JSContext *ctx, JSValueConst object, const char *name) {
  JSValue value = JS_GetPropertyStr(ctx, object, name);
  const char *text = JS_IsUndefined(value) ? NULL : JS_ToCString(ctx, value);
  JS_FreeValue(ctx, value);
  return text;
}

static void write_header(JSContext *ctx, JSValueConst error, FILE *out) {
  const char *name = text_of(ctx, error, "name"), *message = text_of(ctx, error, "message");
  bool both = (!name || *name) && message && *message;
  fprintf(out, "%s%s%s", name ?: "Error", both ? ": " : "", message ?: "");
  JS_FreeCString(ctx, name);
  JS_FreeCString(ctx, message);
}

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

/* True for the frame of a function with this name. */
static bool frame_is(const char *frame, const char *name) {
  const char *rest = frame + strlen(FRAME_START);
  return starts_with(frame, FRAME_START) && starts_with(rest, name) &&
         starts_with(rest + strlen(name), " (");
}

static const char *next_frame(const char *frame) {
  const char *end = strchrnul(frame, '\n');
  return *end ? end + 1 : end;
}

/* The engine lists the constructors of an error's subclasses, which V8 leaves out. */
static const char *skip_constructors(JSContext *ctx, JSValueConst error, const char *frames,
                                     int levels) {
  if (levels == 0)
    return frames;
  JSValue prototype = JS_GetPrototype(ctx, error);
  JSValue constructor = JS_GetPropertyStr(ctx, prototype, "constructor");
  const char *name = JS_IsFunction(ctx, constructor) ? text_of(ctx, constructor, "name") : NULL;
  if (name) {
    frames = skip_constructors(ctx, prototype, frames, levels - 1);
    if (frame_is(frames, name))
      frames = next_frame(frames);
  }
  JS_FreeCString(ctx, name);
  JS_FreeValue(ctx, constructor);
  JS_FreeValue(ctx, prototype);
  return frames;
}

static bool is_native(const char *frame) {
  return memmem(frame, strcspn(frame, "\n"), " (native)", strlen(" (native)"));
}

void eddy__js_write_frames(const char *frames, double limit, FILE *out) {
  for (const char *frame = frames; *frame && limit >= 1; frame = next_frame(frame)) {
    int size = (int)strcspn(frame, "\n"), skipped = (int)strlen(ANONYMOUS);
    if (is_native(frame))
      continue;
    if (starts_with(frame, ANONYMOUS))
      fprintf(out, "\n" FRAME_START "%.*s", size - skipped - 1, frame + skipped);
    else
      fprintf(out, "\n%.*s", size, frame);
    limit--;
  }
}

/* As in V8, a getter is not called: an exception may be on its way up. */
static double frame_limit(eddy_js *js) {
  JSContext *ctx = js->ctx;
  JSAtom name = JS_NewAtom(ctx, "stackTraceLimit");
  JSPropertyDescriptor property;
  double limit = 0;
  if (JS_GetOwnProperty(ctx, &property, js->error_class, name) > 0) {
    if (JS_IsNumber(property.value))
      JS_ToFloat64(ctx, &limit, property.value);
    JS_FreeValue(ctx, property.value);
    JS_FreeValue(ctx, property.getter);
    JS_FreeValue(ctx, property.setter);
  }
  JS_FreeAtom(ctx, name);
  return limit;
}

/* The engine traces every frame, so that an error would cost as much as the stack is deep. This
 * makes it stop after `count` frames of scripts. Returns the frame for resume_trace(). */
static js_frame *end_trace(eddy_js *js, js_frame *frame, double count) {
  JSClassID native = JS_GetClassID(js->error_class);
  for (; frame && count >= 1; frame = frame->caller)
    count -= JS_GetClassID(frame->function) != native;
  if (!frame || frame->mode & JS_FRAME_ENDS_TRACE)
    return NULL;
  frame->mode |= JS_FRAME_ENDS_TRACE;
  return frame;
}

static void resume_trace(js_frame *end) {
  if (end)
    end->mode &= ~JS_FRAME_ENDS_TRACE;
}

JS_REDIRECT(void, build_backtrace, JSContext *ctx, JSValueConst error, const char *file, int line,
            int column, int flags) {
  eddy_js *js = eddy__js_of(ctx);
  js_frame *first = *eddy__js_innermost_frame(ctx);
  bool limited = js && first && JS_IsObject(js->error_class);
  js_frame *end = limited ? end_trace(js, first, frame_limit(js) + SPARE_FRAMES) : NULL;
  JS_ENGINE(build_backtrace)(ctx, error, file, line, column, flags);
  resume_trace(end);
}

/* The engine traces its own error while throwing it, or before that if a C function is running. */
static bool is_internal(JSContext *ctx, JSValueConst error) {
  const char *name = text_of(ctx, error, "name");
  bool internal = name && strcmp(name, "InternalError") == 0;
  JS_FreeCString(ctx, name);
  return internal;
}

static void reword(JSContext *ctx, JSValueConst error) {
  const char *message = text_of(ctx, error, "message");
  if (message)
    eddy__js_reword(ctx, error, message);
  JS_FreeCString(ctx, message);
}

/* Leaves out the first line if `headless` is given, and sets it, unless a script formats stacks. */
static JSValue format_stack(eddy_js *js, JSValueConst error, const char *frames, bool *headless) {
  JSValue prepare = JS_GetPropertyStr(js->ctx, js->error_class, "prepareStackTrace");
  bool prepared = JS_IsFunction(js->ctx, prepare);
  JS_FreeValue(js->ctx, prepare);
  char *text = NULL;
  size_t size = 0;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return JS_EXCEPTION;
  if (headless && !prepared)
    *headless = true;
  else
    write_header(js->ctx, error, out);
  long header_size = ftell(out);
  eddy__js_write_frames(frames, frame_limit(js), out);
  JSValue stack = fclose(out) == 0 ? JS_NewStringLen(js->ctx, text, size) : JS_EXCEPTION;

  if (prepared && !JS_IsException(stack)) {
    JSValue arguments[] = {error, JS_NewString(js->ctx, text + header_size)};
    JS_FreeValue(js->ctx, stack);
    stack = eddy__js_invoke(js->ctx, "internal/call-sites", "prepare", 2, arguments);
    JS_FreeValue(js->ctx, arguments[1]);
  }
  free(text);
  return stack;
}

/* Takes over the engine's `trace`, and returns the stack to store. An exception that is on its way
 * up is set aside meanwhile, and what getters or Error.prepareStackTrace throw is dropped. */
static JSValue shape_stack(eddy_js *js, JSValueConst error, JSValue trace, bool *headless) {
  JSContext *ctx = js->ctx;
  bool throwing = JS_HasException(ctx);
  JSValue thrown = JS_GetException(ctx);
  js->shaping_stack = true;
  const char *frames = JS_ToCString(ctx, trace);
  JSValue stack = JS_EXCEPTION;
  if (frames) {
    if (throwing || is_native(frames) || is_internal(ctx, error))
      reword(ctx, error);
    stack =
        format_stack(js, error, skip_constructors(ctx, error, frames, MOST_SUBCLASSES), headless);
  }
  JS_FreeCString(ctx, frames);
  js->shaping_stack = false;
  JS_FreeValue(ctx, JS_GetException(ctx));
  if (throwing)
    JS_Throw(ctx, thrown);
  if (JS_IsException(stack))
    return trace;
  JS_FreeValue(ctx, trace);
  return stack;
}

/* The getter and setter of a stack that has only its frames. Either leaves a plain property. As in
 * V8, the first line is written on first use, and so has a name that a constructor set. */
static JSValue complete_stack(JSContext *ctx, JSValueConst error, int argc, JSValueConst *argv,
                              int magic, JSValue *frames) {
  JSValue stack = argc > 0 ? JS_DupValue(ctx, argv[0]) : JS_EXCEPTION;
  char *text = NULL;
  size_t size = 0;
  const char *rest = argc > 0 ? NULL : JS_ToCString(ctx, *frames);
  FILE *out = rest ? open_memstream(&text, &size) : NULL;
  if (out) {
    write_header(ctx, error, out);
    JS_FreeValue(ctx, JS_GetException(ctx));
    fputs(rest, out);
    stack = fclose(out) == 0 ? JS_NewStringLen(ctx, text, size) : JS_EXCEPTION;
  }
  free(text);
  JS_FreeCString(ctx, rest);
  if (JS_IsException(stack))
    return JS_ThrowOutOfMemory(ctx);
  if (JS_IsObject(error) && JS_DefinePropertyValue(ctx, error, eddy__js_of(ctx)->stack_atom,
                                                   JS_DupValue(ctx, stack), TRACE_FLAGS) < 0)
    JS_FreeValue(ctx, JS_GetException(ctx));
  return stack;
}

static int define_headless_stack(JSContext *ctx, JSValueConst error, JSAtom name, JSValue frames) {
  JSValue accessor = JS_NewCFunctionData(ctx, complete_stack, 0, 0, 1, &frames);
  if (JS_IsException(accessor))
    return JS_DefinePropertyValue(ctx, error, name, frames, TRACE_FLAGS);
  JS_FreeValue(ctx, frames);
  return JS_DefinePropertyGetSet(ctx, error, name, JS_DupValue(ctx, accessor), accessor,
                                 JS_PROP_CONFIGURABLE);
}

/* With this the engine stores an error's trace, among much else. */
JS_REDIRECT(int, JS_DefinePropertyValue, JSContext *ctx, JSValueConst object, JSAtom name,
            JSValue value, int flags) {
  if (flags == TRACE_FLAGS && JS_IsString(value)) {
    eddy_js *js = eddy__js_of(ctx);
    bool headless = false;
    if (js && name == js->stack_atom && !js->shaping_stack && !js->stopped)
      value = shape_stack(js, object, value, &headless);
    if (headless)
      return define_headless_stack(ctx, object, name, value);
  }
  return JS_DefinePropertyValue(ctx, object, name, value, flags);
}

void eddy__js_ensure_stack(JSContext *ctx, JSValueConst error) {
  JSAtom name = eddy__js_of(ctx)->stack_atom;
  if (JS_IsError(ctx, error) && JS_GetOwnProperty(ctx, NULL, error, name) == 0)
    JS_REDIRECTED(JS_DefinePropertyValue)(ctx, error, name, JS_NewString(ctx, ""), TRACE_FLAGS);
}

/* Returns the engine's own trace of `count` frames of scripts, from `first` outwards. */
static JSValue trace_from(eddy_js *js, js_frame *first, double count) {
  JSValue probe = JS_NewObjectProto(js->ctx, JS_NULL);
  if (JS_IsException(probe))
    return probe;
  js_frame **innermost = eddy__js_innermost_frame(js->ctx), *running = *innermost;
  js_frame *end = end_trace(js, first, count);
  bool was_shaping = js->shaping_stack;
  js->shaping_stack = true;
  *innermost = first;
  JS_ENGINE(build_backtrace)(js->ctx, probe, NULL, 0, 0, 0);
  *innermost = running;
  js->shaping_stack = was_shaping;
  resume_trace(end);
  JSValue trace = JS_GetProperty(js->ctx, probe, js->stack_atom);
  JS_FreeValue(js->ctx, probe);
  return trace;
}

JSValue eddy__js_raw_trace(eddy_js *js) {
  return trace_from(js, *eddy__js_innermost_frame(js->ctx), RAW_FRAMES);
}

/* Returns the caller of the innermost call of `above`, or the innermost frame if there is none. */
static js_frame *frame_below(JSContext *ctx, JSValueConst above) {
  js_frame *innermost = *eddy__js_innermost_frame(ctx);
  for (js_frame *frame = JS_IsObject(above) ? innermost : NULL; frame; frame = frame->caller) {
    if (JS_VALUE_GET_PTR(frame->function) == JS_VALUE_GET_PTR(above))
      return frame->caller;
  }
  return innermost;
}

JSValue eddy__js_capture_stack_trace(JSContext *ctx, JSValueConst self, int argc,
                                     JSValueConst *argv) {
  eddy_js *js = eddy__js_of(ctx);
  if (!JS_IsObject(argv[0]))
    return JS_ThrowTypeError(ctx, "Invalid argument");
  JSValue trace = trace_from(js, frame_below(ctx, argv[1]), frame_limit(js));
  const char *frames = JS_ToCString(ctx, trace);
  JS_FreeValue(ctx, trace);
  if (!frames)
    return JS_EXCEPTION;
  bool was_shaping = js->shaping_stack;
  js->shaping_stack = true;
  JSValue stack = format_stack(js, argv[0], frames, NULL);
  js->shaping_stack = was_shaping;
  JS_FreeCString(ctx, frames);
  if (JS_IsException(stack) ||
      JS_DefinePropertyValue(ctx, argv[0], js->stack_atom, stack, TRACE_FLAGS | JS_PROP_THROW) < 0)
    return JS_EXCEPTION;
  JS_FreeValue(ctx, JS_GetException(ctx));
  return JS_UNDEFINED;
}

/* binding:child_process. A start that fails gives a negative errno value, for lib to report. */
#include "binding.h"
#include "engine/output.h"

#include <eddy/lowlevel/host.h>
#include <eddy/process.h>
#include <stdlib.h>

/* In a launch's `stdio`, beside descriptors to copy. */
enum { STDIO_IGNORE = -1, STDIO_PIPE = -2, STDIO_OUTPUT = -3 };

/* Holds the C form of a launch, as internal/child-process/options.js describes it. */
typedef struct launch {
  JSContext *ctx;
  JSValueConst given;
  bool failed; /* an exception is pending */
  const char **argv;
  eddy_process_options options;
} launch;

/* Takes over `value`. Undefined gives `fallback`. */
static int64_t to_number(launch *self, JSValue value, int64_t fallback) {
  if (!JS_IsUndefined(value))
    self->failed |= JS_ToInt64(self->ctx, &fallback, value) < 0;
  JS_FreeValue(self->ctx, value);
  return fallback;
}

/* Takes over `value`. Undefined gives NULL. */
static const char *to_string(launch *self, JSValue value) {
  const char *text = JS_IsUndefined(value) ? NULL : JS_ToCString(self->ctx, value);
  self->failed |= !text && !JS_IsUndefined(value);
  JS_FreeValue(self->ctx, value);
  return text;
}

static JSValue field(const launch *self, const char *name) {
  return JS_GetPropertyStr(self->ctx, self->given, name);
}

/* Returns zeroed room for each of the list's items and one more, and sets `count` to match. */
static void *room_for(launch *self, JSValueConst list, size_t item_size, size_t *count) {
  *count = (uint32_t)to_number(self, JS_GetPropertyStr(self->ctx, list, "length"), 0);
  void *room = js_mallocz(self->ctx, (*count + 1) * item_size);
  self->failed |= !room;
  *count = room ? *count : 0;
  return room;
}

static const char **read_strings(launch *self, const char *name) {
  JSValue list = field(self, name);
  size_t count;
  const char **strings = room_for(self, list, sizeof *strings, &count);
  for (size_t i = 0; i < count && !self->failed; i++)
    strings[i] = to_string(self, JS_GetPropertyUint32(self->ctx, list, i));
  JS_FreeValue(self->ctx, list);
  return strings;
}

static void free_strings(JSContext *ctx, const char *const *strings) {
  for (size_t i = 0; strings && strings[i]; i++)
    JS_FreeCString(ctx, strings[i]);
  js_free(ctx, (void *)strings);
}

static void read_stdio(launch *self, eddy_stdio_kind pipe_kind) {
  JSValue list = field(self, "stdio");
  eddy_stdio *stdio = room_for(self, list, sizeof *stdio, &self->options.stdio_count);
  for (size_t i = 0; i < self->options.stdio_count; i++) {
    int fd = (int)to_number(self, JS_GetPropertyUint32(self->ctx, list, i), STDIO_IGNORE);
    if (fd >= 0) /* the child must not overtake what the script has printed */
      eddy__js_output_flush_file(fd, NULL);
    /* Above 2, the default is closed. */
    eddy_stdio_kind ignored = i <= 2 ? EDDY_STDIO_NULL : EDDY_STDIO_DEFAULT;
    eddy_stdio_kind made = fd == STDIO_PIPE ? pipe_kind : EDDY_STDIO_OUTPUT;
    stdio[i] = (eddy_stdio){fd >= 0 ? EDDY_STDIO_FD : fd == STDIO_IGNORE ? ignored : made, fd};
  }
  self->options.stdio = stdio;
  JS_FreeValue(self->ctx, list);
}

static launch read_launch(JSContext *ctx, JSValueConst given, eddy_stdio_kind pipe_kind) {
  launch self = {ctx, .given = given};
  eddy_process_options *options = &self.options;
  self.argv = read_strings(&self, "args");
  options->environment = read_strings(&self, "envPairs");
  options->program = to_string(&self, field(&self, "file"));
  options->directory = to_string(&self, field(&self, "cwd"));
  bool detached = to_number(&self, field(&self, "detached"), false);
  options->group = detached ? EDDY_GROUP_SESSION : EDDY_GROUP_SHARED;
  options->uid = (uid_t)to_number(&self, field(&self, "uid"), -1);
  options->gid = (gid_t)to_number(&self, field(&self, "gid"), -1);
  options->set_uid = options->uid != (uid_t)-1;
  options->set_gid = options->gid != (gid_t)-1;
  read_stdio(&self, pipe_kind);
  return self;
}

static void free_launch(const launch *self) {
  free_strings(self->ctx, self->argv);
  free_strings(self->ctx, self->options.environment);
  JS_FreeCString(self->ctx, self->options.program);
  JS_FreeCString(self->ctx, self->options.directory);
  js_free(self->ctx, (void *)self->options.stdio);
}

typedef struct child {
  js_handle handle;
  eddy_process *process;
} child;

static const js_handle_type CHILD;

static void close_child(js_handle *handle) { eddy_process_close(((child *)handle)->process); }

enum { TAKE_FD, SIGNAL };

static JSValue control(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int what) {
  int32_t number;
  child *own = JS_ToInt32(ctx, &number, argv[0]) ? NULL : eddy__js_handle_get(ctx, self, &CHILD);
  if (!own)
    return JS_EXCEPTION;
  if (what == TAKE_FD)
    return JS_NewInt32(ctx, eddy_process_take_descriptor(own->process, number));
  eddy_flush_now(); /* what was written to the child goes before the signal */
  return JS_NewInt32(ctx, eddy_process_signal(own->process, number));
}

/* The exit status, or minus the signal. */
static JSValue new_ending(JSContext *ctx, eddy_exit exit) {
  return JS_NewInt32(ctx, exit.signal ? -exit.signal : exit.code);
}

static JSValue convert_ending(JSContext *ctx, js_request *request, eddy_value *result) {
  child *own = eddy__js_handle_get(ctx, request->kept, &CHILD);
  return own ? new_ending(ctx, eddy_process_exit(own->process)) : JS_EXCEPTION;
}

JS_FUNCTION(wait_for_child) {
  static const js_request_type WAIT = {.syscall = "waitpid", .convert = convert_ending};
  child *own = eddy__js_handle_get(ctx, self, &CHILD);
  js_request *request = own ? eddy__js_request_new(ctx, &WAIT, argv[0]) : NULL;
  if (!request)
    return JS_EXCEPTION;
  request->kept = JS_DupValue(ctx, self);
  eddy_id id = eddy_process_wait_cb(own->process, eddy__js_request_done, request);
  return eddy__js_request_started(request, id);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_MAGIC_DEF("takeFd", 1, control, TAKE_FD),
    JS_CFUNC_MAGIC_DEF("kill", 1, control, SIGNAL),
    JS_CFUNC_DEF("wait", 1, wait_for_child),
};
static const js_handle_type CHILD = {"Process", sizeof(child), METHODS, JS_COUNT(METHODS),
                                     .close = close_child};

/* Only the wait keeps the loop alive. As on Node, a child outlives its parent. */
JS_FUNCTION(spawn) {
  eddy__js_mark_site(ctx);
  launch given = read_launch(ctx, argv[0], EDDY_STDIO_SOCKET);
  given.options.outlive = true;
  child *added = given.failed ? NULL : eddy__js_handle_new(ctx, &CHILD);
  int status = added ? eddy_process_start(given.argv, &given.options, &added->process) : 0;
  free_launch(&given);
  if (!added)
    return JS_EXCEPTION;
  JSValue object = added->handle.object;
  if (status < 0) {
    JS_FreeValue(ctx, object);
    return JS_NewInt32(ctx, status);
  }
  eddy_process_set_referenced(added->process, false);
  JS_SetPropertyStr(ctx, object, "pid", JS_NewInt32(ctx, eddy_process_pid(added->process)));
  return object;
}

static JSValue new_outcome(JSContext *ctx, const eddy_process_output *output) {
  static const char *const NAMES[] = {"pid", "ending", "timedOut", "truncated", "out", "err"};
  JSValue values[] = {JS_NewInt32(ctx, output->pid),
                      new_ending(ctx, output->exit),
                      JS_NewBool(ctx, output->timed_out),
                      JS_NewBool(ctx, output->out.truncated || output->err.truncated),
                      eddy__js_buffer_copy(ctx, output->out.data, output->out.size),
                      eddy__js_buffer_copy(ctx, output->err.data, output->err.size)};
  JSValue outcome = JS_NewObject(ctx);
  bool failed = false;
  for (int i = 0; i < JS_COUNT(values); i++)
    failed |= JS_IsException(values[i]) || JS_SetPropertyStr(ctx, outcome, NAMES[i], values[i]) < 0;
  if (!failed)
    return outcome;
  JS_FreeValue(ctx, outcome);
  return JS_EXCEPTION;
}

/* run(launch, input) blocks until the child has ended. */
JS_FUNCTION(run) {
  launch given = read_launch(ctx, argv[0], EDDY_STDIO_PIPE);
  eddy_process_run_options options = {given.options, .overflow = EDDY_OVERFLOW_STOP,
                                      .shared_limit = true};
  options.process.stop_signal = (int)to_number(&given, field(&given, "killSignal"), 0);
  options.process.grace = EDDY_FOREVER;
  options.output_limit = (size_t)to_number(&given, field(&given, "maxBuffer"), 0);
  options.timeout = EDDY_MS(to_number(&given, field(&given, "timeout"), 0));
  js_bytes input = {0};
  JSValue outcome = JS_EXCEPTION;
  if (!given.failed && (JS_IsUndefined(argv[1]) || eddy__js_bytes(ctx, argv[1], &input))) {
    options.input = input.data;
    options.input_size = input.size;
    eddy_flush_now();
    eddy_process_output *output = NULL;
    int status = eddy_process_run_sync(given.argv, &options, &output);
    outcome = status < 0 ? JS_NewInt32(ctx, status) : new_outcome(ctx, output);
    free(output);
  }
  free_launch(&given);
  return outcome;
}

JS_BINDING(child_process) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("spawn", 1, spawn),
      JS_CFUNC_DEF("run", 2, run),
      JS_PROP_INT32_DEF("IGNORE", STDIO_IGNORE, 0),
      JS_PROP_INT32_DEF("PIPE", STDIO_PIPE, 0),
      JS_PROP_INT32_DEF("OUTPUT", STDIO_OUTPUT, 0),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

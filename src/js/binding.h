/* The kit for writing bindings. docs/javascript-internals.md shows it in use.
 *
 * As in QuickJS, a JSValue argument is taken over and a JSValueConst is borrowed; a function that
 * fails has thrown, and returns JS_EXCEPTION, NULL or false. */
#ifndef EDDY_JS_BINDING_H
#define EDDY_JS_BINDING_H

#include <eddy/js.h>
#include <eddy/lowlevel/runnable.h>
#include <quickjs/quickjs.h>

#define JS_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

/* Begins the function, in bindings/NAME.c, that fills `exports` for require('binding:NAME').
 * It returns 0, or -1 if it threw. */
#define JS_BINDING(name) int eddy__js_bind_##name(JSContext *ctx, JSValueConst exports)

/* Begins a function that scripts can call. `argv` is padded with undefined up to the length given
 * to JS_CFUNC_DEF(). */
#define JS_FUNCTION(name)                                                                          \
  static JSValue name(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)

/* --- The runtime --- */

static inline eddy_js *eddy__js_of(JSContext *ctx) { return JS_GetContextOpaque(ctx); }

/* Returns the runtime's main realm. */
JSContext *eddy__js_context(const eddy_js *js);

/* True once the script has ended or the runtime is being freed. No callback enters it then. */
bool eddy__js_stopped(const eddy_js *js);

/* Ends the script with an exit status, without its exit event, and cancels its work. */
void eddy__js_stop(eddy_js *js, int status);

/* Makes the running script, if there is one, unwind soon and stop with status 1. Any thread. */
void eddy__js_interrupt(eddy_js *js);

/* Returns the exports of a module in lib, such as "internal/errors". */
JSValue eddy__js_require(JSContext *ctx, const char *id);

/* Calls a function that a module in lib exports, from a binding that a script called. */
JSValue eddy__js_invoke(JSContext *ctx, const char *id, const char *name, int argc,
                        JSValueConst *argv);

/* Makes the script's running line, if there is one, the site of what is opened next. It takes a few
 * microseconds. A request that waits does it too; a binding calls it before it opens a socket or
 * the like. */
void eddy__js_mark_site(JSContext *ctx);

/* Describes what a binding keeps once for each runtime. Its address is the key. */
typedef struct js_state_type {
  size_t size;
  void (*finish)(JSContext *ctx, void *state); /* after all work has ended; may be NULL */
} js_state_type;

/* Returns the runtime's state of that type, zeroed on first use. */
void *eddy__js_state(JSContext *ctx, const js_state_type *type);

/* --- Calling back --- */

/* A function, and the async frame (its domain and AsyncLocalStorage stores) to call it in. */
typedef struct js_callback {
  JSValue function;
  JSValue frame;
} js_callback;

/* Pairs `function` with the present frame. */
js_callback eddy__js_callback(JSContext *ctx, JSValueConst function);
void eddy__js_callback_free(JSRuntime *rt, js_callback *callback);
void eddy__js_callback_mark(JSRuntime *rt, const js_callback *callback, JS_MarkFunc *mark);

/* The one way from the loop into JavaScript. Calls the function in the runtime's context and its
 * own frame, and hands what it throws to the script's handlers. Does nothing once the runtime has
 * stopped. Never call it from a task. Takes over the arguments: if one is JS_EXCEPTION, that is
 * reported in place of the call. */
void eddy__js_call(eddy_js *js, const js_callback *callback, JSValueConst self, int argc,
                   JSValue *argv);

/* Like eddy__js_call(), for a function that a module in lib exports. */
void eddy__js_call_lib(eddy_js *js, const char *id, const char *name, int argc, JSValue *argv);

/* --- Requests: an operation's callback form, as a script's callback or promise --- */

typedef struct js_request js_request;

typedef struct js_request_type {
  const char *syscall; /* named in the error */
  size_t size;         /* of a struct that begins with the js_request; 0 if there is none */
  /* Converts a success. The result is dropped afterwards, unless eddy_value_take() took it.
   * If NULL, the script gets the result's number. */
  JSValue (*convert)(JSContext *ctx, js_request *request, eddy_value *result);
  /* Frees what the larger struct holds, whatever the outcome. May be NULL. */
  void (*finish)(JSContext *ctx, js_request *request);
} js_request_type;

/* The binding may set the first four fields. The request owns the values. */
struct js_request {
  const char *syscall;
  JSValue path, dest; /* named in the error */
  JSValue kept;       /* kept alive until the end, such as the view that a read fills */
  const js_request_type *type;
  eddy_js *js;
  js_callback callback;
  JSValue promise, reject;
};

/* Returns a request, with the rest of its struct zeroed. If `callback` is a function, it will get
 * (error) or (null, result). If not, the request settles a promise. */
void *eddy__js_request_new(JSContext *ctx, const js_request_type *type, JSValueConst callback);

/* The eddy_callback to start the operation with. Its data is the request, which it frees. */
int eddy__js_request_done(int error, eddy_value result, void *request);

/* Takes what the start returned, and gives what the binding returns: the promise, or else the id as
 * a BigInt, for cancel(), ref() and unref() of binding:loop. A start that failed is reported like
 * any other failure, from the loop. */
JSValue eddy__js_request_started(js_request *request, eddy_id id);

/* --- Handles: objects that own something in C --- */

typedef struct js_handle js_handle;

typedef struct js_handle_type {
  const char *name;
  size_t size; /* of the struct that begins with the js_handle */
  const JSCFunctionListEntry *methods;
  int method_count;
  /* Releases what the handle owns, and calls no script. Called exactly once: by
   * eddy__js_handle_close(), when the object is collected, or when the runtime stops. */
  void (*close)(js_handle *handle);
  /* Marks the JSValues in the struct, which `close` frees. May be NULL. */
  void (*mark)(JSRuntime *rt, js_handle *handle, JS_MarkFunc *mark);
} js_handle_type;

/* Read-only. The struct lives as long as `object`. */
struct js_handle {
  JSValue object;
  eddy_js *js;
  const js_handle_type *type;
  bool closed;
  JSValue frame;
  const char *site;
  eddy_link link;
};

/* Returns a handle with the rest of its struct zeroed. The caller owns one reference to its
 * `object`, and usually returns that to the script. */
void *eddy__js_handle_new(JSContext *ctx, const js_handle_type *type);

/* Returns the open handle behind `object`. Throws a TypeError for an object of another type, and
 * EBADF for a closed one. */
void *eddy__js_handle_get(JSContext *ctx, JSValueConst object, const js_handle_type *type);

/* Closes the handle, unless that has happened. Every handle also has this as its close() method,
 * unless its type lists another. */
void eddy__js_handle_close(js_handle *handle);

/* Keep the object, the struct and the runtime's memory alive while C may still call back with the
 * handle. Each retain needs a release, also after the runtime has stopped. */
void eddy__js_handle_retain(js_handle *handle);
void eddy__js_handle_release(js_handle *handle);

/* Calls the object's method `name` as eddy__js_call() does, in the frame where it was made. */
void eddy__js_handle_emit(js_handle *handle, const char *name, int argc, JSValue *argv);

/* --- Values --- */

typedef struct js_bytes {
  uint8_t *data;
  size_t size;
} js_bytes;

/* Borrows the bytes of a typed array, DataView or ArrayBuffer, until script code next runs: that
 * may transfer or resize the buffer. What is needed for longer must be copied. */
bool eddy__js_bytes(JSContext *ctx, JSValueConst value, js_bytes *bytes);

/* Returns a Buffer over part of an ArrayBuffer. */
JSValue eddy__js_buffer_view(JSContext *ctx, JSValue memory, size_t offset, size_t size);

/* Returns a Buffer with a copy of the bytes, or of zeros if `data` is NULL. */
JSValue eddy__js_buffer_copy(JSContext *ctx, const void *data, size_t size);

/* Returns a Buffer over `data`. Takes over `owner`, even on failure, and drops it with the Buffer.
 */
JSValue eddy__js_buffer_adopt(JSContext *ctx, void *data, size_t size, eddy_value owner);

/* Returns Node's error for a negative errno value, with code, errno and syscall, and with path and
 * dest unless they are undefined. */
JSValue eddy__js_system_error(JSContext *ctx, int code, const char *syscall, JSValueConst path,
                              JSValueConst dest);

/* Throws that error, without a dest. */
JSValue eddy__js_throw_system(JSContext *ctx, int code, const char *syscall, JSValueConst path);

/* Returns an Error with the message of the current eddy error, and its code and errno. For failures
 * that Node has no wording for, such as that of loading a module table. */
JSValue eddy__js_error(JSContext *ctx, int code);

/* Takes the result of loading a module table, and throws that error if it failed. */
static inline bool eddy__js_loaded(JSContext *ctx, int result) {
  if (result < 0)
    JS_Throw(ctx, eddy__js_error(ctx, result));
  return result >= 0;
}

#endif

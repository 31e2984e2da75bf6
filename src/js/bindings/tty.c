/* binding:tty: the settings of a terminal. Its bytes travel through other bindings. */
#include "binding.h"
#include "engine/terminal_mode.h"

#include <eddy/terminal.h>
#include <unistd.h>

typedef struct terminal {
  js_handle handle;
  eddy_stream *stream;
} terminal;

static const js_handle_type TERMINAL;

static void close_terminal(js_handle *handle) {
  eddy_stream *stream = ((terminal *)handle)->stream;
  if (stream)
    eddy__js_terminal_forget(eddy_stream_descriptor(stream));
  eddy_stream_reset(stream);
}

/* Returns 0 or a negative errno value. */
JS_FUNCTION(set_raw) {
  terminal *own = eddy__js_handle_get(ctx, self, &TERMINAL);
  if (!own)
    return JS_EXCEPTION;
  bool raw = JS_ToBool(ctx, argv[0]);
  (raw ? eddy__js_terminal_note : eddy__js_terminal_forget)(eddy_stream_descriptor(own->stream));
  return JS_NewInt32(ctx, eddy_terminal_set_raw(own->stream, raw));
}

/* Returns [columns, rows], or undefined if the terminal has gone. */
JS_FUNCTION(window_size) {
  terminal *own = eddy__js_handle_get(ctx, self, &TERMINAL);
  unsigned columns, rows;
  if (!own || eddy_terminal_size(own->stream, &columns, &rows) < 0)
    return own ? JS_UNDEFINED : JS_EXCEPTION;
  JSValue size = JS_NewArray(ctx);
  JS_SetPropertyUint32(ctx, size, 0, JS_NewUint32(ctx, columns));
  JS_SetPropertyUint32(ctx, size, 1, JS_NewUint32(ctx, rows));
  return size;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("setRaw", 1, set_raw),
    JS_CFUNC_DEF("size", 0, window_size),
};
static const js_handle_type TERMINAL = {"TTY", sizeof(terminal), METHODS, JS_COUNT(METHODS),
                                        .close = close_terminal};

/* Returns a handle, which restores the settings when it closes, or a negative errno value. */
JS_FUNCTION(open_terminal) {
  int32_t fd;
  terminal *added = JS_ToInt32(ctx, &fd, argv[0]) ? NULL : eddy__js_handle_new(ctx, &TERMINAL);
  if (!added)
    return JS_EXCEPTION;
  int status = eddy_stream_open(fd, &added->stream);
  if (status == 0)
    return added->handle.object;
  JS_FreeValue(ctx, added->handle.object);
  return JS_NewInt32(ctx, status);
}

JS_FUNCTION(is_terminal) {
  int32_t fd;
  return JS_ToInt32(ctx, &fd, argv[0]) ? JS_EXCEPTION : JS_NewBool(ctx, isatty(fd));
}

JS_BINDING(tty) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("open", 1, open_terminal),
      JS_CFUNC_DEF("isatty", 1, is_terminal),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

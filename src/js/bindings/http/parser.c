/* The handle of a parser. It reports to the receiver that execute() and finish() are given:
 *
 *     onHead(method or status, target or reason, minorVersion, rawHeaders, flags)
 *     onBody(buffer)
 *     onEnd(rawTrailers or undefined, bytesLeft), which returns true to stop the parsing */
#include "engine/shared_library.h"
#include "http.h"

#define CODEC_FUNCTIONS(X)                                                                         \
  X(eddy_http_parser_new)                                                                          \
  X(eddy_http_parser_free)                                                                         \
  X(eddy_http_parse)                                                                               \
  X(eddy_http_parse_end)                                                                           \
  X(eddy_http_parser_message)                                                                      \
  X(eddy_http_parser_set_method)                                                                   \
  X(eddy_http_parser_fault)                                                                        \
  X(eddy_http_find)
SHARED_LIBRARY(codec, EDDY_LIBRARY("web"), CODEC_FUNCTIONS)

enum { KEEP_ALIVE = 1, UPGRADE = 2, EXPECTS = 4, LACKS_HOST = 8 };

typedef struct js_parser {
  js_handle handle;
  eddy_http_parser *parser;
  bool responses;
} js_parser;

static const js_handle_type PARSER;

static void close_parser(js_handle *handle) {
  codec.eddy_http_parser_free(((js_parser *)handle)->parser);
}

/* A script that survives its listener's exception must not lose the rest of the input, or the next
 * bytes would be read as part of the wrong message. So it is reported here, and parsing goes on. */
static JSValue report_exception(JSContext *ctx) {
  if (eddy__js_stopped(eddy__js_of(ctx)))
    return JS_EXCEPTION;
  JSValue error = JS_GetException(ctx);
  JSValue result = eddy__js_invoke(ctx, "internal/lifecycle", "uncaught", 1, &error);
  JS_FreeValue(ctx, error);
  JS_FreeValue(ctx, result);
  return JS_IsException(result) ? JS_EXCEPTION
                                : JS_NewBool(ctx, eddy__js_stopped(eddy__js_of(ctx)));
}

/* Takes over the arguments. Returns -1 if it threw, or else the truth of the method's result. */
static int tell(JSContext *ctx, JSValueConst receiver, const char *name, int argc, JSValue *argv) {
  bool made = true;
  for (int i = 0; i < argc; i++)
    made = made && !JS_IsException(argv[i]);
  JSValue method = made ? JS_GetPropertyStr(ctx, receiver, name) : JS_EXCEPTION;
  JSValue result = JS_IsException(method) ? method : JS_Call(ctx, method, receiver, argc, argv);
  if (JS_IsException(result) && !JS_IsException(method))
    result = report_exception(ctx);
  int outcome = JS_ToBool(ctx, result);
  JS_FreeValue(ctx, result);
  JS_FreeValue(ctx, method);
  for (int i = 0; i < argc; i++)
    JS_FreeValue(ctx, argv[i]);
  return outcome;
}

static int tell_head(JSContext *ctx, const js_parser *self, JSValueConst receiver) {
  const eddy_http_message *head = codec.eddy_http_parser_message(self->parser);
  int flags = (head->keep_alive ? KEEP_ALIVE : 0) | (head->upgrade ? UPGRADE : 0);
  if (!self->responses && head->minor_version > 0) {
    flags |= codec.eddy_http_find(head->headers, "expect") ? EXPECTS : 0;
    flags |= codec.eddy_http_find(head->headers, "host") ? 0 : LACKS_HOST;
  }
  JSValue arguments[] = {
      self->responses ? JS_NewInt32(ctx, head->status) : JS_NewString(ctx, head->method),
      eddy__js_http_text(ctx, self->responses ? head->reason : head->target),
      JS_NewInt32(ctx, head->minor_version),
      eddy__js_http_list(ctx, head->headers),
      JS_NewInt32(ctx, flags),
  };
  return tell(ctx, receiver, "onHead", JS_COUNT(arguments), arguments);
}

/* `same` is a Buffer of exactly the event's part of the body, or undefined. */
static int tell_event(JSContext *ctx, const js_parser *self, JSValueConst receiver,
                      const eddy_http_event *event, JSValueConst same, size_t left) {
  if (event->kind == EDDY_HTTP_HEAD)
    return tell_head(ctx, self, receiver);
  if (event->kind == EDDY_HTTP_BODY) {
    JSValue body = JS_IsUndefined(same)
                       ? eddy__js_buffer_copy(ctx, event->body.data, event->body.size)
                       : JS_DupValue(ctx, same);
    return tell(ctx, receiver, "onBody", 1, &body);
  }
  eddy_http_fields fields = codec.eddy_http_parser_message(self->parser)->trailers;
  JSValue arguments[] = {fields.count > 0 ? eddy__js_http_list(ctx, fields) : JS_UNDEFINED,
                         JS_NewInt64(ctx, (int64_t)left)};
  return tell(ctx, receiver, "onEnd", JS_COUNT(arguments), arguments);
}

static JSValue fault(JSContext *ctx, const js_parser *self, int code) {
  JSValue error = eddy__js_error(ctx, code);
  const char *name = codec.eddy_http_parser_fault(self->parser).name;
  if (!JS_IsException(error))
    JS_SetPropertyStr(ctx, error, "code", JS_NewString(ctx, name ?: "HPE_INVALID_EOF_STATE"));
  return error;
}

/* execute(buffer, receiver) returns how many bytes it used, or an error. */
JS_FUNCTION(execute) {
  const js_parser *handle = eddy__js_handle_get(ctx, self, &PARSER);
  if (!handle)
    return JS_EXCEPTION;
  size_t offset = 0;
  bool given = false; /* the buffer is all body, and was passed on without a copy */
  for (int stop = 0; !stop && !handle->handle.closed;) {
    /* Each time anew, as the receiver could have detached the buffer. One that it was given is its
     * own to detach, and has nothing left to parse. */
    js_bytes bytes = {(uint8_t *)"", 0};
    if (!given && !eddy__js_bytes(ctx, argv[0], &bytes))
      return JS_EXCEPTION;
    if (handle->handle.closed || (!given && offset > bytes.size))
      break;
    size_t start = given ? 0 : offset;
    eddy_http_event event;
    ssize_t used =
        codec.eddy_http_parse(handle->parser, bytes.data + start, bytes.size - start, &event);
    if (used < 0)
      return fault(ctx, handle, (int)used);
    offset += used;
    if (event.kind == EDDY_HTTP_MORE)
      break;
    given = given || (event.kind == EDDY_HTTP_BODY && event.body.size == bytes.size);
    stop = tell_event(ctx, handle, argv[1], &event, given ? argv[0] : JS_UNDEFINED,
                      bytes.size - start - used);
    if (stop < 0)
      return JS_EXCEPTION;
  }
  return JS_NewInt64(ctx, (int64_t)offset);
}

/* finish(receiver) marks the end of input. It returns an error if that cuts a message short. */
JS_FUNCTION(finish) {
  const js_parser *handle = eddy__js_handle_get(ctx, self, &PARSER);
  if (!handle)
    return JS_EXCEPTION;
  eddy_http_event event;
  int result = codec.eddy_http_parse_end(handle->parser, &event);
  if (result < 0)
    return fault(ctx, handle, result);
  bool threw =
      event.kind == EDDY_HTTP_END && tell_event(ctx, handle, argv[0], &event, JS_UNDEFINED, 0) < 0;
  return threw ? JS_EXCEPTION : JS_UNDEFINED;
}

/* newParser(maxHeadSize, method) parses the responses to that method, or requests without one. */
JS_FUNCTION(new_parser) {
  uint32_t limit;
  js_parser *handle = JS_ToUint32(ctx, &limit, argv[0]) ? NULL : eddy__js_handle_new(ctx, &PARSER);
  if (!handle)
    return JS_EXCEPTION;
  handle->responses = JS_IsString(argv[1]);
  eddy_http_parser_options options = {handle->responses, limit, .host_optional = true};
  const char *method = JS_ToCString(ctx, argv[1]);
  bool made = method && codec.eddy_http_parser_new(&options, &handle->parser) == 0;
  if (made && handle->responses)
    codec.eddy_http_parser_set_method(handle->parser, method);
  JS_FreeCString(ctx, method);
  if (made)
    return handle->handle.object;
  JS_FreeValue(ctx, handle->handle.object);
  return JS_ThrowOutOfMemory(ctx);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("execute", 2, execute),
    JS_CFUNC_DEF("finish", 1, finish),
};

static const js_handle_type PARSER = {"parser", sizeof(js_parser), METHODS, JS_COUNT(METHODS),
                                      .close = close_parser};

int eddy__js_http_define_parser(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry EXPORTS[] = {
      JS_CFUNC_DEF("newParser", 2, new_parser),
      JS_PROP_INT32_DEF("KEEP_ALIVE", KEEP_ALIVE, 0),
      JS_PROP_INT32_DEF("UPGRADE", UPGRADE, 0),
      JS_PROP_INT32_DEF("EXPECTS", EXPECTS, 0),
      JS_PROP_INT32_DEF("LACKS_HOST", LACKS_HOST, 0),
  };
  return eddy__js_loaded(ctx, codec_load())
             ? JS_SetPropertyFunctionList(ctx, exports, EXPORTS, JS_COUNT(EXPORTS))
             : -1;
}

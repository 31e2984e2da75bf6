#include "own.h"

#include <stdlib.h>

#define LONGEST_MS 1e12

JSValue eddy__js_own_throw(JSContext *ctx, int code) {
  JSValue error = eddy__js_error(ctx, code);
  return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

static JSValue deliver(JSContext *ctx, js_request *base, eddy_value *result) {
  own_request *request = (own_request *)base;
  if (request->failure)
    return eddy__js_own_throw(ctx, eddy_rethrow(eddy_error_retain(request->failure)));
  return request->convert ? request->convert(ctx, request, result)
                          : JS_NewInt64(ctx, result->number);
}

static void finish(JSContext *ctx, js_request *base) {
  own_request *request = (own_request *)base;
  eddy_error_release(request->failure);
  free(request->memory);
}

own_request *eddy__js_own_request(JSContext *ctx, own_convert *convert, JSValueConst callback) {
  static const js_request_type TYPE = {"eddy", sizeof(own_request), deliver, finish};
  own_request *request = eddy__js_request_new(ctx, &TYPE, callback);
  if (request)
    request->convert = convert;
  return request;
}

int eddy__js_own_done(int error, eddy_value result, void *request) {
  if (error)
    ((own_request *)request)->failure = eddy_error_take(error);
  return eddy__js_request_done(0, result, request);
}

static double read_number(JSContext *ctx, JSValueConst options, const char *name) {
  JSValue value = JS_GetPropertyStr(ctx, options, name);
  double number = 0;
  if (JS_IsNumber(value) || JS_IsBool(value))
    JS_ToFloat64(ctx, &number, value);
  JS_FreeValue(ctx, value);
  return number;
}

int64_t eddy__js_own_integer(JSContext *ctx, JSValueConst options, const char *name) {
  return (int64_t)read_number(ctx, options, name);
}

eddy_time eddy__js_own_time(JSContext *ctx, JSValueConst options, const char *name) {
  double milliseconds = read_number(ctx, options, name);
  return EDDY_MS(milliseconds < LONGEST_MS ? milliseconds : LONGEST_MS);
}

bool eddy__js_own_borrow(JSContext *ctx, JSValueConst value, own_bytes *bytes) {
  js_bytes view;
  *bytes = (own_bytes){.is_text = JS_IsString(value)};
  if (bytes->is_text)
    bytes->data = JS_ToCStringLen(ctx, &bytes->size, value);
  else if (eddy__js_bytes(ctx, value, &view))
    *bytes = (own_bytes){view.size ? (const char *)view.data : "", view.size, false};
  return bytes->data != NULL;
}

void eddy__js_own_return(JSContext *ctx, const own_bytes *bytes) {
  if (bytes->is_text)
    JS_FreeCString(ctx, bytes->data);
}

/* For the bindings of eddy's own modules. Their errors have eddy's messages rather than Node's, and
 * their options are plain objects of numbers that lib has checked. */
#ifndef EDDY_JS_OWN_H
#define EDDY_JS_OWN_H

#include "binding.h"

typedef struct own_request own_request;

typedef JSValue own_convert(JSContext *ctx, own_request *request, eddy_value *result);

/* Start it with eddy__js_own_done() as the callback, and end with eddy__js_request_started(). */
struct own_request {
  js_request request;
  own_convert *convert; /* if NULL, the script gets the result's number */
  eddy_error *failure;
  void *memory; /* freed at the end */
  size_t count;
};

own_request *eddy__js_own_request(JSContext *ctx, own_convert *convert, JSValueConst callback);
int eddy__js_own_done(int error, eddy_value result, void *request);

/* Throws the current error. */
JSValue eddy__js_own_throw(JSContext *ctx, int code);

/* Read a property, which counts as 0 if it is missing. A time is in milliseconds there. */
int64_t eddy__js_own_integer(JSContext *ctx, JSValueConst options, const char *name);
eddy_time eddy__js_own_time(JSContext *ctx, JSValueConst options, const char *name);

/* Borrows a string's UTF-8, or a view's bytes, until eddy__js_own_return(). */
typedef struct own_bytes {
  const char *data;
  size_t size;
  bool is_text;
} own_bytes;

bool eddy__js_own_borrow(JSContext *ctx, JSValueConst value, own_bytes *bytes);
void eddy__js_own_return(JSContext *ctx, const own_bytes *bytes);

#endif

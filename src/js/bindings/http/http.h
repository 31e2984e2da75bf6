#ifndef EDDY_JS_HTTP_H
#define EDDY_JS_HTTP_H

#include "binding.h"

#include <eddy/http_codec.h>

/* Add their functions to the binding's exports. They throw if libeddy-web cannot be loaded. */
int eddy__js_http_define_parser(JSContext *ctx, JSValueConst exports);
int eddy__js_http_define_fields(JSContext *ctx, JSValueConst exports);

/* Returns text from the wire, which is Latin-1. */
JSValue eddy__js_http_text(JSContext *ctx, const char *text);

/* Returns [name, value, name, value, ...]. */
JSValue eddy__js_http_list(JSContext *ctx, eddy_http_fields fields);

#endif

/* binding:http: libeddy-web's parser, and the checking and writing of header fields. */
#include "http/http.h"
#include "buffer/text.h"

JSValue eddy__js_http_text(JSContext *ctx, const char *text) {
  return eddy__js_decode(ctx, (const uint8_t *)text, strlen(text), JS_LATIN1);
}

JSValue eddy__js_http_list(JSContext *ctx, eddy_http_fields fields) {
  JSValue list = JS_NewArray(ctx);
  for (uint32_t i = 0; i < fields.count * 2 && !JS_IsException(list); i++) {
    const eddy_http_field *field = &fields.items[i / 2];
    JSValue text = eddy__js_http_text(ctx, i % 2 ? field->value : field->name);
    if (JS_IsException(text) || JS_SetPropertyUint32(ctx, list, i, text) < 0) {
      JS_FreeValue(ctx, list);
      list = JS_EXCEPTION;
    }
  }
  return list;
}

JS_BINDING(http) {
  return eddy__js_http_define_parser(ctx, exports) ?: eddy__js_http_define_fields(ctx, exports);
}

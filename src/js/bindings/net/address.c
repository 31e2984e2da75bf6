/* Addresses, between C and scripts. */
#include "net.h"

int eddy__js_address_read(JSContext *ctx, JSValueConst host, JSValueConst port,
                          eddy_address *address) {
  size_t size;
  const char *text = JS_IsString(host) ? JS_ToCStringLen(ctx, &size, host) : NULL;
  if (!text)
    return -EINVAL;
  /* A script marks a name in the abstract namespace with a NUL in front. */
  bool abstract = JS_IsUndefined(port) && size > 1 && text[0] == '\0';
  int32_t number;
  int result = -EINVAL;
  if (strlen(text + abstract) + abstract != size) {
    result = -EINVAL;
  } else if (JS_IsUndefined(port)) {
    result = eddy_address_of_path(text + abstract, address);
    address->abstract = abstract;
  } else if (JS_IsNumber(port) && JS_ToInt32(ctx, &number, port) == 0) {
    result = eddy_address_of_ip(text, (uint16_t)number, address);
  }
  JS_FreeCString(ctx, text);
  return result;
}

JSValue eddy__js_address_new(JSContext *ctx, const eddy_address *address) {
  if (address->family != EDDY_IPV4 && address->family != EDDY_IPV6)
    return JS_UNDEFINED;
  JSValue object = JS_NewObject(ctx);
  if (JS_IsException(object))
    return object;
  const char *family = address->family == EDDY_IPV4 ? "IPv4" : "IPv6";
  JS_SetPropertyStr(ctx, object, "address", JS_NewString(ctx, eddy_address_host(address).text));
  JS_SetPropertyStr(ctx, object, "family", JS_NewString(ctx, family));
  JS_SetPropertyStr(ctx, object, "port", JS_NewInt32(ctx, address->port));
  return object;
}

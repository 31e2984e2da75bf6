/* binding:dns: the system's resolver. */
#include "net/net.h"

#include <eddy/dns.h>

static JSValue to_addresses(JSContext *ctx, js_request *request, eddy_value *result) {
  const eddy_addresses *found = result->pointer;
  JSValue list = JS_NewArray(ctx);
  for (uint32_t i = 0; i < found->count && !JS_IsException(list); i++)
    JS_SetPropertyUint32(ctx, list, i, JS_NewString(ctx, eddy_address_host(&found->items[i]).text));
  return list;
}

/* lookup(name, 0 | 4 | 6, callback) gives a list of IP addresses. */
JS_FUNCTION(lookup) {
  static const js_request_type LOOKUP = {.syscall = "getaddrinfo", .convert = to_addresses};
  int32_t version;
  const char *name = JS_ToInt32(ctx, &version, argv[1]) ? NULL : JS_ToCString(ctx, argv[0]);
  js_request *request = name ? eddy__js_request_new(ctx, &LOOKUP, argv[2]) : NULL;
  JSValue started = JS_EXCEPTION;
  if (request) {
    eddy_family family = version == 4 ? EDDY_IPV4 : version == 6 ? EDDY_IPV6 : EDDY_FAMILY_ANY;
    started = eddy__js_request_started(
        request, eddy_lookup_cb(name, 0, family, eddy__js_request_done, request));
  }
  JS_FreeCString(ctx, name);
  return started;
}

static JSValue to_name(JSContext *ctx, js_request *request, eddy_value *result) {
  const eddy_name *found = result->pointer;
  JSValue name = JS_NewObject(ctx);
  if (!JS_IsException(name)) {
    JS_SetPropertyStr(ctx, name, "hostname", JS_NewString(ctx, found->host));
    JS_SetPropertyStr(ctx, name, "service", JS_NewString(ctx, found->service));
  }
  return name;
}

/* lookupName(ip, port, callback) gives {hostname, service}. */
JS_FUNCTION(lookup_name) {
  static const js_request_type LOOKUP_NAME = {.syscall = "getnameinfo", .convert = to_name};
  js_request *request = eddy__js_request_new(ctx, &LOOKUP_NAME, argv[2]);
  if (!request)
    return JS_EXCEPTION;
  eddy_address address;
  eddy_id id = eddy__js_address_read(ctx, argv[0], argv[1], &address)
                   ?: eddy_lookup_name_cb(&address, eddy__js_request_done, request);
  return eddy__js_request_started(request, id);
}

JS_BINDING(dns) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("lookup", 3, lookup),
      JS_CFUNC_DEF("lookupName", 3, lookup_name),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

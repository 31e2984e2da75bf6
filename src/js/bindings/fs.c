/* binding:fs. */
#include "binding.h"

#include <eddy/file.h>

static JSValue to_buffer(JSContext *ctx, js_request *request, eddy_value *result) {
  eddy_contents *contents = result->pointer;
  return eddy__js_buffer_adopt(ctx, contents->data, contents->size, eddy_value_take(result));
}

JS_FUNCTION(read_file) {
  static const js_request_type READ_FILE = {.syscall = "open", .convert = to_buffer};
  const char *path = JS_ToCString(ctx, argv[0]);
  js_request *request = path ? eddy__js_request_new(ctx, &READ_FILE, argv[1]) : NULL;
  JSValue result = JS_EXCEPTION;
  if (request) {
    request->path = JS_DupValue(ctx, argv[0]);
    eddy_id id = eddy_read_file_cb(path, eddy__js_request_done, request);
    result = eddy__js_request_started(request, id);
  }
  JS_FreeCString(ctx, path);
  return result;
}

JS_BINDING(fs) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("readFile", 2, read_file)};
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

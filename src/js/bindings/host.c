/* binding:host: tells the program that embeds the runtime of a script's failures. */
#include "host/host.h"

/* offer(error): returns true if the host has dealt with the error. */
JS_FUNCTION(offer) {
  const eddy_js *js = eddy__js_of(ctx);
  if (!js->options.on_uncaught)
    return JS_FALSE;
  eddy_error *error = eddy__js_host_error(ctx, argv[0]);
  eddy_context *inner = eddy__js_enter_host(js);
  if (!js->stopped)
    error = eddy_error_offer(error, js->options.on_uncaught, js->options.data);
  eddy_context_enter(inner);
  eddy_error_release(error);
  return js->stopped ? eddy__js_throw_stop(ctx) : JS_NewBool(ctx, !error);
}

JS_BINDING(host) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("offer", 1, offer),
      JS_PROP_INT32_DEF("OUT_OF_MEMORY", -ENOMEM, 0),
      JS_PROP_INT32_DEF("TIMED_OUT", -ETIMEDOUT, 0),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

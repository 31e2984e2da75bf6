/* The engine's text for a date lacks the name of its zone, as in "(Central European Time)".
 *
 * Redirected, because Date() without `new` calls this function and not toString(). */
#include "engine/mend.h"

/* The bits of `form`. */
enum { WITH_TIME = 0x02, STYLE = 0xf0, LOCAL_STYLE = 0x10 };

JS_BORROW(JSValue, js_date_getTime, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);

JS_REDIRECT(JSValue, get_date_string, JSContext *ctx, JSValueConst date, int argc,
            JSValueConst *argv, int form) {
  JSValue text = JS_ENGINE(get_date_string)(ctx, date, argc, argv, form);
  if ((form & (STYLE | WITH_TIME)) != (LOCAL_STYLE | WITH_TIME) || JS_IsException(text))
    return text;
  JSValue arguments[] = {text, JS_ENGINE(js_date_getTime)(ctx, date, 0, NULL)};
  JSValue named = eddy__js_invoke(ctx, "internal/intl/zones", "withZoneName", 2, arguments);
  JS_FreeValue(ctx, text);
  return named;
}

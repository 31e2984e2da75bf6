/* binding:intl: the system's ICU. This file has its locales, which scripts name by language tag. */
#include "intl/intl.h"

#include <string.h>

#define LOCALE_FUNCTIONS(X)                                                                        \
  X(uloc_getDefault)                                                                               \
  X(uloc_toLanguageTag)                                                                            \
  X(uloc_addLikelySubtags) X(uloc_minimizeSubtags) X(uloc_getAvailable) X(uloc_countAvailable)
EDDY_MODULE(icu, ICU_LIBRARY, LOCALE_FUNCTIONS)

static JSValue end_with_tag(icu_call *call, const char *locale) {
  char tag[ULOC_FULLNAME_CAPACITY] = "";
  icu.uloc_toLanguageTag(locale, tag, sizeof tag - 1, false, &call->status);
  return eddy__js_icu_end(call, JS_NewString(call->ctx, tag));
}

JS_FUNCTION(default_locale) { return end_with_tag(&(icu_call){.ctx = ctx}, icu.uloc_getDefault()); }

enum { CANONICAL, MAXIMAL, MINIMAL };

static JSValue reshape(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int form) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  if (form == CANONICAL)
    return end_with_tag(&call, locale);
  char changed[ULOC_FULLNAME_CAPACITY] = "";
  (form == MAXIMAL ? icu.uloc_addLikelySubtags
                   : icu.uloc_minimizeSubtags)(locale, changed, sizeof changed - 1, &call.status);
  return end_with_tag(&call, changed);
}

JS_FUNCTION(has_language) {
  const char *language = JS_ToCString(ctx, argv[0]);
  if (!language)
    return JS_EXCEPTION;
  bool found = false;
  for (int32_t i = icu.uloc_countAvailable(); !found && i-- > 0;)
    found = strcmp(icu.uloc_getAvailable(i), language) == 0;
  JS_FreeCString(ctx, language);
  return JS_NewBool(ctx, found);
}

JS_BINDING(intl) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("defaultLocale", 0, default_locale),
      JS_CFUNC_DEF("hasLanguage", 1, has_language),
      JS_CFUNC_MAGIC_DEF("canonicalize", 1, reshape, CANONICAL),
      JS_CFUNC_MAGIC_DEF("maximize", 1, reshape, MAXIMAL),
      JS_CFUNC_MAGIC_DEF("minimize", 1, reshape, MINIMAL),
  };
  if (!eddy__js_loaded(ctx, icu_load() ?: eddy__js_icu_calls_load()) ||
      eddy__js_intl_dates(ctx, exports) < 0 || eddy__js_intl_numbers(ctx, exports) < 0 ||
      eddy__js_intl_text(ctx, exports) < 0)
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

/* binding:intl: the system's ICU. This file has its locales, which scripts name by language tag. */
#include "intl/intl.h"

#include <unicode/ucal.h>
#include <unicode/ucol.h>
#include <unicode/ures.h>

// clang-format off
#define LOCALE_FUNCTIONS(X)                                                                        \
  X(uloc_getDefault) X(uloc_toLanguageTag) X(uloc_addLikelySubtags) X(uloc_minimizeSubtags)        \
  X(uloc_openAvailableByType) X(ucol_openAvailableLocales) X(ucal_getKeywordValuesForLocale)       \
  X(ucol_getKeywordValuesForLocale) X(ures_openDirect) X(ures_getByKey) X(ures_getStringByKey)     \
  X(ures_close) X(uloc_toUnicodeLocaleType)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, LOCALE_FUNCTIONS)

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

/* locales(forCollation) gives ICU's names for those that it has data for. */
JS_FUNCTION(locales) {
  icu_call call = {.ctx = ctx};
  return eddy__js_icu_end_names(
      &call, JS_ToBool(ctx, argv[0])
                 ? icu.ucol_openAvailableLocales(&call.status)
                 : icu.uloc_openAvailableByType(ULOC_AVAILABLE_WITH_LEGACY_ALIASES, &call.status));
}

enum { CALENDARS, COLLATIONS };

/* calendars(tag) and collations(tag) give ICU's names for those that the locale can use. */
static JSValue choices(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int kind) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  return eddy__js_icu_end_names(
      &call, kind == CALENDARS
                 ? icu.ucal_getKeywordValuesForLocale("calendar", locale, false, &call.status)
                 : icu.ucol_getKeywordValuesForLocale("collation", locale, false, &call.status));
}

/* keywordValue(key, ICU's name) gives the name that a tag has for it. */
JS_FUNCTION(keyword_value) {
  const char *key = JS_ToCString(ctx, argv[0]), *name = JS_ToCString(ctx, argv[1]);
  JSValue value = key && name ? JS_NewString(ctx, icu.uloc_toUnicodeLocaleType(key, name) ?: name)
                              : JS_EXCEPTION;
  JS_FreeCString(ctx, key);
  JS_FreeCString(ctx, name);
  return value;
}

/* replacement("language" or "territory", code) gives what replaces an outdated code, if anything.
 * ICU's C interface applies these nowhere. */
JS_FUNCTION(replacement) {
  const char *kind = JS_ToCString(ctx, argv[0]), *code = JS_ToCString(ctx, argv[1]);
  const char *path[] = {"alias", kind ?: "", code ?: ""};
  UErrorCode status = U_ZERO_ERROR;
  UResourceBundle *table = icu.ures_openDirect(NULL, "metadata", &status);
  for (int i = 0; i < JS_COUNT(path); i++)
    icu.ures_getByKey(table, path[i], table, &status);
  int32_t length = 0;
  const UChar *text = icu.ures_getStringByKey(table, "replacement", &length, &status);
  JSValue result =
      text ? eddy__js_decode(ctx, (const uint8_t *)text, length * sizeof *text, JS_UTF16LE)
           : JS_UNDEFINED;
  icu.ures_close(table);
  JS_FreeCString(ctx, kind);
  JS_FreeCString(ctx, code);
  return result;
}

JS_BINDING(intl) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("defaultLocale", 0, default_locale),
      JS_CFUNC_DEF("locales", 1, locales),
      JS_CFUNC_DEF("keywordValue", 2, keyword_value),
      JS_CFUNC_DEF("replacement", 2, replacement),
      JS_CFUNC_MAGIC_DEF("calendars", 1, choices, CALENDARS),
      JS_CFUNC_MAGIC_DEF("collations", 1, choices, COLLATIONS),
      JS_CFUNC_MAGIC_DEF("canonicalize", 1, reshape, CANONICAL),
      JS_CFUNC_MAGIC_DEF("maximize", 1, reshape, MAXIMAL),
      JS_CFUNC_MAGIC_DEF("minimize", 1, reshape, MINIMAL),
  };
  if (!eddy__js_loaded(ctx, icu_load() ?: eddy__js_icu_calls_load()) ||
      eddy__js_intl_dates(ctx, exports) < 0 || eddy__js_intl_numbers(ctx, exports) < 0 ||
      eddy__js_intl_text(ctx, exports) < 0 || eddy__js_intl_zones(ctx, exports) < 0)
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

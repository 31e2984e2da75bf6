/* Comparing, splitting and joining text, and changing its case. */
#include "intl.h"

#include <unicode/ubrk.h>
#include <unicode/ucol.h>
#include <unicode/ulistformatter.h>
#include <unicode/ustring.h>

// clang-format off
#define TEXT_FUNCTIONS(X)                                                                          \
  X(ucol_open) X(ucol_strcoll) X(ucol_getAttribute) X(ucol_close) X(ubrk_open) X(ubrk_next)        \
  X(ubrk_getRuleStatus) X(ubrk_close) X(ulistfmt_openForType) X(ulistfmt_format)                   \
  X(ulistfmt_close) X(u_strToLower) X(u_strToUpper)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, TEXT_FUNCTIONS)

static const js_handle_type COLLATOR;

static void close_collator(js_handle *handle) { icu.ucol_close(((icu_handle *)handle)->object); }

JS_FUNCTION(compare) {
  const icu_handle *collator = eddy__js_handle_get(ctx, self, &COLLATOR);
  if (!collator)
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  icu_text a = eddy__js_icu_text(&call, argv[0]), b = eddy__js_icu_text(&call, argv[1]);
  int order = icu.ucol_strcoll(collator->object, a.units, a.length, b.units, b.length);
  return eddy__js_icu_end(&call, JS_NewInt32(ctx, order));
}

/* settings() gives the two that a locale may choose for itself. */
JS_FUNCTION(get_settings) {
  const icu_handle *collator = eddy__js_handle_get(ctx, self, &COLLATOR);
  if (!collator)
    return JS_EXCEPTION;
  UErrorCode status = U_ZERO_ERROR;
  UColAttributeValue first = icu.ucol_getAttribute(collator->object, UCOL_CASE_FIRST, &status);
  bool shifted =
      icu.ucol_getAttribute(collator->object, UCOL_ALTERNATE_HANDLING, &status) == UCOL_SHIFTED;
  const char *name = first == UCOL_UPPER_FIRST ? "upper" : "lower";
  JSValue settings = JS_NewObject(ctx);
  JS_SetPropertyStr(ctx, settings, "ignorePunctuation", JS_NewBool(ctx, shifted));
  JS_SetPropertyStr(ctx, settings, "caseFirst",
                    JS_NewString(ctx, first == UCOL_OFF ? "false" : name));
  return settings;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("compare", 2, compare),
    JS_CFUNC_DEF("settings", 0, get_settings),
};
static const js_handle_type COLLATOR = {"Collator", sizeof(icu_handle), METHODS, JS_COUNT(METHODS),
                                        .close = close_collator};

/* collator(tag) takes its settings from the tag's keywords. */
JS_FUNCTION(open_collator) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  return eddy__js_icu_end_handle(&call, &COLLATOR, icu.ucol_open(locale, &call.status));
}

/* segmentEnds(tag, UBreakIteratorType, text) gives where each ends, negated if it is a word. */
JS_FUNCTION(segment_ends) {
  int32_t kind;
  if (JS_ToInt32(ctx, &kind, argv[1]))
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  icu_text text = eddy__js_icu_text(&call, argv[2]);
  UBreakIterator *breaks = icu.ubrk_open(kind, locale, text.units, text.length, &call.status);
  JSValue ends = JS_NewArray(ctx);
  for (int32_t end, count = 0; breaks && (end = icu.ubrk_next(breaks)) != UBRK_DONE; count++) {
    bool word = kind == UBRK_WORD && icu.ubrk_getRuleStatus(breaks) >= UBRK_WORD_NONE_LIMIT;
    JS_SetPropertyUint32(ctx, ends, count, JS_NewInt32(ctx, word ? -end : end));
  }
  icu.ubrk_close(breaks);
  return eddy__js_icu_end(&call, ends);
}

/* formatList(tag, UListFormatterType, UListFormatterWidth, the items joined, an Int32Array of their
 * lengths) */
JS_FUNCTION(format_list) {
  int32_t type, width;
  js_bytes given;
  if (JS_ToInt32(ctx, &type, argv[1]) || JS_ToInt32(ctx, &width, argv[2]) ||
      !eddy__js_bytes(ctx, argv[4], &given))
    return JS_EXCEPTION;
  const int32_t *lengths = (const int32_t *)given.data;
  int32_t count = (int32_t)(given.size / sizeof *lengths);
  const UChar **items = (const UChar **)js_malloc(ctx, (count + 1UL) * sizeof *items);
  if (!items)
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  items[0] = eddy__js_icu_text(&call, argv[3]).units;
  for (int32_t i = 1; items[0] && i < count; i++)
    items[i] = items[i - 1] + lengths[i - 1];
  UListFormatter *formatter = icu.ulistfmt_openForType(locale, type, width, &call.status);
  int32_t length;
  do {
    length =
        icu.ulistfmt_format(formatter, items, lengths, count, call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  icu.ulistfmt_close(formatter);
  js_free(ctx, (void *)items);
  return eddy__js_icu_end_text(&call);
}

/* changeCase(tag, text, toUpper) */
JS_FUNCTION(change_case) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  icu_text text = eddy__js_icu_text(&call, argv[1]);
  __typeof__(u_strToLower) *change = JS_ToBool(ctx, argv[2]) ? icu.u_strToUpper : icu.u_strToLower;
  int32_t length;
  do {
    length = change(call.output, call.room, text.units, text.length, locale, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  return eddy__js_icu_end_text(&call);
}

int eddy__js_intl_text(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("collator", 1, open_collator),
      JS_CFUNC_DEF("changeCase", 3, change_case),
      JS_CFUNC_DEF("segmentEnds", 3, segment_ends),
      JS_CFUNC_DEF("formatList", 5, format_list),
  };
  if (!eddy__js_loaded(ctx, icu_load()))
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

/* Formatting numbers, and choosing their plural forms. */
#include "intl.h"

#include <unicode/ucurr.h>
#include <unicode/unumberformatter.h>
#include <unicode/unumsys.h>
#include <unicode/upluralrules.h>

// clang-format off
#define NUMBER_FUNCTIONS(X)                                                                        \
  X(unumf_openForSkeletonAndLocale) X(unumf_close) X(unumf_openResult) X(unumf_closeResult)        \
  X(unumf_formatDouble) X(unumf_formatDecimal) X(unumf_resultToString)                             \
  X(unumf_resultGetAllFieldPositions) X(ucurr_getDefaultFractionDigits) X(unumsys_open)            \
  X(unumsys_getName) X(unumsys_close) X(uplrules_openForType) X(uplrules_selectFormatted)          \
  X(uplrules_close) X(uplrules_getKeywords) X(unumsys_openByName) X(unumsys_isAlgorithmic)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, NUMBER_FUNCTIONS)

static const js_handle_type FORMATTER;

static void close_formatter(js_handle *handle) { icu.unumf_close(((icu_handle *)handle)->object); }

/* `value` is a number, or a string of decimal digits. The caller closes the result. */
static UFormattedNumber *formatted(icu_call *call, JSValueConst self, JSValueConst value) {
  const icu_handle *formatter = eddy__js_handle_get(call->ctx, self, &FORMATTER);
  UFormattedNumber *result = icu.unumf_openResult(&call->status);
  const UNumberFormatter *object = formatter ? formatter->object : NULL;
  double number = 0;
  if (JS_IsString(value)) {
    /* Without their count, ICU takes no more than 34 digits. */
    size_t count = 0;
    const char *digits = JS_ToCStringLen(call->ctx, &count, value);
    icu.unumf_formatDecimal(object, digits ?: "", (int32_t)count, result, &call->status);
    JS_FreeCString(call->ctx, digits);
  } else if (JS_ToFloat64(call->ctx, &number, value) == 0) {
    icu.unumf_formatDouble(object, number, result, &call->status);
  }
  return result;
}

/* format(value) gives the text and its fields. */
JS_FUNCTION(format) {
  icu_call call = {.ctx = ctx};
  UFormattedNumber *number = formatted(&call, self, argv[0]);
  int32_t length;
  do {
    length = icu.unumf_resultToString(number, call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  UFieldPositionIterator *fields = eddy__js_icu_fields(&call);
  icu.unumf_resultGetAllFieldPositions(number, fields, &call.status);
  icu.unumf_closeResult(number);
  return eddy__js_icu_end_fields(&call, fields);
}

static UPluralRules *open_rules(icu_call *call, JSValueConst tag, JSValueConst ordinal) {
  UPluralType type = JS_ToBool(call->ctx, ordinal) ? UPLURAL_TYPE_ORDINAL : UPLURAL_TYPE_CARDINAL;
  return icu.uplrules_openForType(eddy__js_icu_locale(call, tag), type, &call->status);
}

/* pluralCategories(tag, ordinal) */
JS_FUNCTION(plural_categories) {
  icu_call call = {.ctx = ctx};
  UPluralRules *rules = open_rules(&call, argv[0], argv[1]);
  JSValue names = eddy__js_icu_end_names(&call, icu.uplrules_getKeywords(rules, &call.status));
  icu.uplrules_close(rules);
  return names;
}

/* plural(value, tag, ordinal) */
JS_FUNCTION(plural) {
  icu_call call = {.ctx = ctx};
  UFormattedNumber *number = formatted(&call, self, argv[0]);
  UPluralRules *rules = open_rules(&call, argv[1], argv[2]);
  int32_t length;
  do {
    length = icu.uplrules_selectFormatted(rules, number, call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  icu.uplrules_close(rules);
  icu.unumf_closeResult(number);
  return eddy__js_icu_end_text(&call);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("format", 1, format),
    JS_CFUNC_DEF("plural", 3, plural),
};
static const js_handle_type FORMATTER = {"NumberFormat", sizeof(icu_handle), METHODS,
                                         JS_COUNT(METHODS), .close = close_formatter};

/* numberFormatter(tag, skeleton) */
JS_FUNCTION(open_formatter) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  icu_text skeleton = eddy__js_icu_text(&call, argv[1]);
  UNumberFormatter *formatter =
      icu.unumf_openForSkeletonAndLocale(skeleton.units, skeleton.length, locale, &call.status);
  return eddy__js_icu_end_handle(&call, &FORMATTER, formatter);
}

JS_FUNCTION(currency_digits) {
  icu_call call = {.ctx = ctx};
  icu_text given = eddy__js_icu_text(&call, argv[0]);
  UChar code[4] = {0};
  for (int32_t i = 0; i < given.length && i < JS_COUNT(code) - 1; i++)
    code[i] = given.units[i];
  int32_t digits = icu.ucurr_getDefaultFractionDigits(code, &call.status);
  return eddy__js_icu_end(&call, JS_NewInt32(ctx, digits));
}

JS_FUNCTION(numbering_system) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  UNumberingSystem *system = icu.unumsys_open(locale, &call.status);
  JSValue name = JS_NewString(ctx, system ? icu.unumsys_getName(system) : "");
  icu.unumsys_close(system);
  return eddy__js_icu_end(&call, name);
}

/* hasDigits(name) tells whether it names a numbering system with ten digits. */
JS_FUNCTION(has_digits) {
  const char *name = JS_ToCString(ctx, argv[0]);
  if (!name)
    return JS_EXCEPTION;
  UNumberingSystem *system = icu.unumsys_openByName(name, &(UErrorCode){U_ZERO_ERROR});
  bool found = system && !icu.unumsys_isAlgorithmic(system);
  icu.unumsys_close(system);
  JS_FreeCString(ctx, name);
  return JS_NewBool(ctx, found);
}

int eddy__js_intl_numbers(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("numberFormatter", 2, open_formatter),
      JS_CFUNC_DEF("numberingSystem", 1, numbering_system),
      JS_CFUNC_DEF("hasDigits", 1, has_digits),
      JS_CFUNC_DEF("pluralCategories", 2, plural_categories),
      JS_CFUNC_DEF("currencyDigits", 1, currency_digits),
  };
  if (!eddy__js_loaded(ctx, icu_load()))
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

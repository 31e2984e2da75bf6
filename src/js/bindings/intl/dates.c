/* Formatting dates and relative times. */
#include "intl.h"

#include <unicode/udat.h>
#include <unicode/udatpg.h>
#include <unicode/ureldatefmt.h>

// clang-format off
#define DATE_FUNCTIONS(X)                                                                          \
  X(udat_open) X(udat_close) X(udat_toPattern) X(udat_getCalendar) X(udat_formatForFields)         \
  X(udatpg_open) X(udatpg_getBestPatternWithOptions) X(udatpg_close) X(ucal_setGregorianChange)    \
  X(udatpg_getSkeleton) X(ucal_getType) X(unum_open) X(unum_setAttribute) X(udat_applyPattern)     \
  X(uloc_toUnicodeLocaleType) X(ureldatefmt_open) X(ureldatefmt_format)                            \
  X(ureldatefmt_formatNumeric) X(ureldatefmt_close)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, DATE_FUNCTIONS)

#define EARLIEST_DATE (-8.64e15)

static const js_handle_type FORMATTER;

static void close_formatter(js_handle *handle) { icu.udat_close(((icu_handle *)handle)->object); }

/* format(milliseconds) gives the text and its fields. */
JS_FUNCTION(format) {
  double time;
  const icu_handle *formatter =
      JS_ToFloat64(ctx, &time, argv[0]) ? NULL : eddy__js_handle_get(ctx, self, &FORMATTER);
  if (!formatter)
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  UFieldPositionIterator *fields = eddy__js_icu_fields(&call);
  int32_t length;
  do {
    length = icu.udat_formatForFields(formatter->object, time, call.output, call.room, fields,
                                      &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  return eddy__js_icu_end_fields(&call, fields);
}

JS_FUNCTION(calendar) {
  const icu_handle *formatter = eddy__js_handle_get(ctx, self, &FORMATTER);
  if (!formatter)
    return JS_EXCEPTION;
  const char *type =
      icu.ucal_getType(icu.udat_getCalendar(formatter->object), &(UErrorCode){U_ZERO_ERROR});
  return JS_NewString(ctx, icu.uloc_toUnicodeLocaleType("ca", type) ?: type);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("format", 1, format),
    JS_CFUNC_DEF("calendar", 0, calendar),
};
static const js_handle_type FORMATTER = {"DateTimeFormat", sizeof(icu_handle), METHODS,
                                         JS_COUNT(METHODS), .close = close_formatter};

/* dateFormatter(tag, zone, pattern, the date's UDateFormatStyle). A style may bring numerals of its
 * own, as for days of the Hebrew calendar. */
JS_FUNCTION(open_formatter) {
  int32_t style;
  if (JS_ToInt32(ctx, &style, argv[3]))
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  icu_text zone = eddy__js_icu_text(&call, argv[1]), pattern = eddy__js_icu_text(&call, argv[2]);
  bool styled = style != UDAT_NONE;
  UDateFormat *formatter =
      icu.udat_open(styled ? UDAT_NONE : UDAT_PATTERN, styled ? style : UDAT_PATTERN, locale,
                    zone.units, zone.length, pattern.units, pattern.length, &call.status);
  if (formatter && styled)
    icu.udat_applyPattern(formatter, false, pattern.units, pattern.length);
  /* JavaScript's dates were never Julian. Other calendars refuse this, which does no harm. */
  if (formatter) {
    icu.ucal_setGregorianChange((UCalendar *)icu.udat_getCalendar(formatter), EARLIEST_DATE,
                                &(UErrorCode){U_ZERO_ERROR});
  }
  return eddy__js_icu_end_handle(&call, &FORMATTER, formatter);
}

/* patternForSkeleton(tag, skeleton) */
JS_FUNCTION(pattern_for_skeleton) {
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  icu_text skeleton = eddy__js_icu_text(&call, argv[1]);
  UDateTimePatternGenerator *generator = icu.udatpg_open(locale, &call.status);
  int32_t length;
  do {
    length = icu.udatpg_getBestPatternWithOptions(generator, skeleton.units, skeleton.length,
                                                  UDATPG_MATCH_HOUR_FIELD_LENGTH, call.output,
                                                  call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  icu.udatpg_close(generator);
  return eddy__js_icu_end_text(&call);
}

/* skeletonOf(pattern) */
JS_FUNCTION(skeleton_of) {
  icu_call call = {.ctx = ctx};
  icu_text pattern = eddy__js_icu_text(&call, argv[0]);
  int32_t length;
  do {
    length = icu.udatpg_getSkeleton(NULL, pattern.units, pattern.length, call.output, call.room,
                                    &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  return eddy__js_icu_end_text(&call);
}

/* patternForStyles(tag, the date's UDateFormatStyle, the time's) */
JS_FUNCTION(pattern_for_styles) {
  int32_t date, time;
  if (JS_ToInt32(ctx, &date, argv[1]) || JS_ToInt32(ctx, &time, argv[2]))
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  UDateFormat *formatter = icu.udat_open(time, date, locale, NULL, 0, NULL, 0, &call.status);
  int32_t length;
  do {
    length = icu.udat_toPattern(formatter, false, call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  icu.udat_close(formatter);
  return eddy__js_icu_end_text(&call);
}

/* formatRelative(tag, UDateRelativeDateTimeFormatterStyle, URelativeDateTimeUnit, count, numeric)
 */
JS_FUNCTION(format_relative) {
  int32_t style, unit;
  double count;
  if (JS_ToInt32(ctx, &style, argv[1]) || JS_ToInt32(ctx, &unit, argv[2]) ||
      JS_ToFloat64(ctx, &count, argv[3]))
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  UNumberFormat *digits = icu.unum_open(UNUM_DECIMAL, NULL, 0, locale, NULL, &call.status);
  if (digits)
    icu.unum_setAttribute(digits, UNUM_MINIMUM_GROUPING_DIGITS, UNUM_MINIMUM_GROUPING_DIGITS_AUTO);
  URelativeDateTimeFormatter *formatter = /* takes over `digits` */
      icu.ureldatefmt_open(locale, digits, style, UDISPCTX_CAPITALIZATION_NONE, &call.status);
  __typeof__(ureldatefmt_format) *write =
      JS_ToBool(ctx, argv[4]) ? icu.ureldatefmt_formatNumeric : icu.ureldatefmt_format;
  int32_t length;
  do {
    length = write(formatter, count, unit, call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  icu.ureldatefmt_close(formatter);
  return eddy__js_icu_end_text(&call);
}

int eddy__js_intl_dates(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("dateFormatter", 4, open_formatter),
      JS_CFUNC_DEF("patternForSkeleton", 2, pattern_for_skeleton),
      JS_CFUNC_DEF("patternForStyles", 3, pattern_for_styles),
      JS_CFUNC_DEF("skeletonOf", 1, skeleton_of),
      JS_CFUNC_DEF("formatRelative", 5, format_relative),
  };
  if (!eddy__js_loaded(ctx, icu_load()))
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

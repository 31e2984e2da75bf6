/* Time zones: ICU's names and offsets, and the system's, which are usually newer. */
#include "engine/calendar.h"
#include "intl.h"

#include <eddy/fs.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unicode/ucal.h>

// clang-format off
#define ZONE_FUNCTIONS(X)                                                                          \
  X(ucal_getHostTimeZone) X(ucal_getCanonicalTimeZoneID) X(ucal_openTimeZones) X(ucal_open)        \
  X(ucal_setMillis) X(ucal_get) X(ucal_getTimeZoneDisplayName) X(ucal_close)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, ZONE_FUNCTIONS)

static const js_handle_type ZONE;

static void close_zone(js_handle *handle) { icu.ucal_close(((icu_handle *)handle)->object); }

enum { STANDARD, SAVING };

/* standardOffset(time) and saving(time) add up to the offset, in milliseconds. */
static JSValue offset(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int part) {
  double time;
  const icu_handle *zone =
      JS_ToFloat64(ctx, &time, argv[0]) ? NULL : eddy__js_handle_get(ctx, self, &ZONE);
  if (!zone)
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  icu.ucal_setMillis(zone->object, time, &call.status);
  UCalendarDateFields field = part == STANDARD ? UCAL_ZONE_OFFSET : UCAL_DST_OFFSET;
  return eddy__js_icu_end(&call, JS_NewInt32(ctx, icu.ucal_get(zone->object, field, &call.status)));
}

/* displayName(tag, isSaving, isShort) */
JS_FUNCTION(display_name) {
  static const UCalendarDisplayNameType TYPES[2][2] = {{UCAL_STANDARD, UCAL_SHORT_STANDARD},
                                                       {UCAL_DST, UCAL_SHORT_DST}};
  const icu_handle *zone = eddy__js_handle_get(ctx, self, &ZONE);
  if (!zone)
    return JS_EXCEPTION;
  icu_call call = {.ctx = ctx};
  const char *locale = eddy__js_icu_locale(&call, argv[0]);
  UCalendarDisplayNameType type = TYPES[JS_ToBool(ctx, argv[1]) > 0][JS_ToBool(ctx, argv[2]) > 0];
  int32_t length;
  do {
    length = icu.ucal_getTimeZoneDisplayName(zone->object, type, locale, call.output, call.room,
                                             &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  return eddy__js_icu_end_text(&call);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_MAGIC_DEF("standardOffset", 1, offset, STANDARD),
    JS_CFUNC_MAGIC_DEF("saving", 1, offset, SAVING),
    JS_CFUNC_DEF("displayName", 3, display_name),
};
static const js_handle_type ZONE = {"TimeZone", sizeof(icu_handle), METHODS, JS_COUNT(METHODS),
                                    .close = close_zone};

/* zone(name) */
JS_FUNCTION(open_zone) {
  icu_call call = {.ctx = ctx};
  icu_text name = eddy__js_icu_text(&call, argv[0]);
  UCalendar *calendar = icu.ucal_open(name.units, name.length, "", UCAL_GREGORIAN, &call.status);
  return eddy__js_icu_end_handle(&call, &ZONE, calendar);
}

JS_FUNCTION(zone_names) {
  icu_call call = {.ctx = ctx};
  return eddy__js_icu_end_names(&call, icu.ucal_openTimeZones(&call.status));
}

JS_FUNCTION(host_zone) {
  icu_call call = {.ctx = ctx};
  int32_t length;
  do {
    length = icu.ucal_getHostTimeZone(call.output, call.room, &call.status);
  } while (eddy__js_icu_overflowed(&call, length));
  return eddy__js_icu_end_text(&call);
}

/* canonicalZone(name) gives undefined for a zone that does not exist. */
JS_FUNCTION(canonical_zone) {
  UChar zone[ULOC_FULLNAME_CAPACITY];
  icu_call call = {.ctx = ctx};
  icu_text name = eddy__js_icu_text(&call, argv[0]);
  UBool known = false;
  size_t length = icu.ucal_getCanonicalTimeZoneID(name.units, name.length, zone, JS_COUNT(zone),
                                                  &known, &(UErrorCode){U_ZERO_ERROR});
  if (!known)
    return eddy__js_icu_end(&call, JS_UNDEFINED);
  JSValue text = eddy__js_decode(ctx, (const uint8_t *)zone, length * sizeof *zone, JS_UTF16LE);
  return eddy__js_icu_end(&call, text);
}

/* The process's TZ, which a worker's process.env does not follow. */
JS_FUNCTION(zone_setting) {
  const char *setting = getenv("TZ");
  return setting ? JS_NewString(ctx, setting) : JS_UNDEFINED;
}

/* localOffset(time) is the offset that Date uses. */
JS_FUNCTION(local_offset) {
  int64_t time;
  return JS_ToInt64(ctx, &time, argv[0]) ? JS_EXCEPTION
                                         : JS_NewInt64(ctx, eddy__js_local_offset(time));
}

/* midnight(year, month, day) is like Date.UTC(), which a script's tests may have replaced. */
JS_FUNCTION(midnight) {
  double fields[JS_DATE_FIELD_COUNT] = {0};
  for (int i = JS_DATE_YEAR; i <= JS_DATE_DAY; i++) {
    if (JS_ToFloat64(ctx, &fields[i], argv[i]))
      return JS_EXCEPTION;
  }
  return JS_NewFloat64(ctx, eddy__js_time_of_fields(fields));
}

/* readZone(name) gives an ArrayBuffer of the file that the C library would read, or undefined. */
JS_FUNCTION(read_zone) {
  const char *name = JS_ToCString(ctx, argv[0]), *folder = getenv("TZDIR");
  if (!name)
    return JS_EXCEPTION;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
  JS_FreeCString(ctx, name);
  eddy_value result;
  int error = eddy_fs_sync(&(eddy_fs_request){EDDY_FS_READ_FILE, .path = path}, &result);
  if (error == -ENOENT || error == -ENOTDIR || error == -EISDIR || error == -ENAMETOOLONG)
    return JS_UNDEFINED;
  if (error < 0)
    return eddy__js_throw_system(ctx, error, "open", argv[0]);
  const eddy_contents *contents = result.pointer;
  JSValue bytes = JS_NewArrayBufferCopy(ctx, (const uint8_t *)contents->data, contents->size);
  eddy_value_drop(result);
  return bytes;
}

int eddy__js_intl_zones(JSContext *ctx, JSValueConst exports) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("zone", 1, open_zone),
      JS_CFUNC_DEF("zoneNames", 0, zone_names),
      JS_CFUNC_DEF("hostZone", 0, host_zone),
      JS_CFUNC_DEF("canonicalZone", 1, canonical_zone),
      JS_CFUNC_DEF("zoneSetting", 0, zone_setting),
      JS_CFUNC_DEF("localOffset", 1, local_offset),
      JS_CFUNC_DEF("midnight", 3, midnight),
      JS_CFUNC_DEF("readZone", 1, read_zone),
  };
  if (!eddy__js_loaded(ctx, icu_load()))
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

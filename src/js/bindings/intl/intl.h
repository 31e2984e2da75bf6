/* Shared by the files of binding:intl. */
#ifndef EDDY_JS_INTL_H
#define EDDY_JS_INTL_H

#include "../buffer/text.h"
#include "engine/shared_library.h"

#include <unicode/ufieldpositer.h>
#include <unicode/uloc.h>

/* It brings ICU's common library with it. */
#define ICU_LIBRARY "libicui18n.so." U_ICU_VERSION_SHORT

typedef struct icu_text {
  const UChar *units;
  int32_t length;
} icu_text;

/* A script's call into ICU, whose functions do nothing once `status` holds a failure. So a call
 * takes all its steps unchecked, and ends with one of the eddy__js_icu_end functions. */
typedef struct icu_call {
  JSContext *ctx;
  UErrorCode status;
  js_encoded texts[2];
  int text_count;
  char locale[ULOC_FULLNAME_CAPACITY];
  UChar *output;
  int32_t room, length;
} icu_call;

/* Returns a string argument, which lasts until the call ends. */
icu_text eddy__js_icu_text(icu_call *call, JSValueConst string);

/* Returns ICU's name for a language tag, likewise. */
const char *eddy__js_icu_locale(icu_call *call, JSValueConst tag);

/* Takes the length that a function returned for `output`. Returns true, having made room, if that
 * function must be called again. */
bool eddy__js_icu_overflowed(icu_call *call, int32_t length);

/* Returns `result`, or throws a RangeError if the call failed. */
JSValue eddy__js_icu_end(icu_call *call, JSValue result);

/* Ends the call with its output as the result. */
JSValue eddy__js_icu_end_text(icu_call *call);

/* Ends the call with [its output, field, start, end, field...], and closes `fields`. */
JSValue eddy__js_icu_end_fields(icu_call *call, UFieldPositionIterator *fields);

/* Ends the call with an array of the names, and closes them. */
JSValue eddy__js_icu_end_names(icu_call *call, UEnumeration *names);

/* Returns where to gather fields for eddy__js_icu_end_fields(). */
UFieldPositionIterator *eddy__js_icu_fields(icu_call *call);

/* A collator or formatter. */
typedef struct icu_handle {
  js_handle handle;
  void *object;
} icu_handle;

/* Ends the call with a handle for `object`. On failure, the type's `close` still gets it. */
JSValue eddy__js_icu_end_handle(icu_call *call, const js_handle_type *type, void *object);

/* Loads what the functions above need. Returns 0 or an error. */
int eddy__js_icu_calls_load(void);

/* Each loads its part of ICU, and adds its functions to the binding. */
int eddy__js_intl_dates(JSContext *ctx, JSValueConst exports);
int eddy__js_intl_numbers(JSContext *ctx, JSValueConst exports);
int eddy__js_intl_text(JSContext *ctx, JSValueConst exports);
int eddy__js_intl_zones(JSContext *ctx, JSValueConst exports);

#endif

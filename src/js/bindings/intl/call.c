/* Carries strings, results and failures between a script and ICU. */
#include "intl.h"

// clang-format off
#define CALL_FUNCTIONS(X)                                                                          \
  X(u_errorName) X(uenum_next) X(uenum_close) X(uloc_forLanguageTag) X(ufieldpositer_open)         \
  X(ufieldpositer_next) X(ufieldpositer_close)
// clang-format on
SHARED_LIBRARY(icu, ICU_LIBRARY, CALL_FUNCTIONS)

int eddy__js_icu_calls_load(void) { return icu_load(); }

icu_text eddy__js_icu_text(icu_call *call, JSValueConst string) {
  js_encoded *text = &call->texts[call->text_count];
  if (!eddy__js_encode(call->ctx, string, JS_UTF16LE, text)) {
    call->status = U_MEMORY_ALLOCATION_ERROR;
    return (icu_text){0};
  }
  call->text_count++;
  return (icu_text){(const UChar *)text->data, (int32_t)(text->size / sizeof(UChar))};
}

const char *eddy__js_icu_locale(icu_call *call, JSValueConst tag) {
  size_t size = 0;
  int32_t parsed = 0;
  const char *text = JS_ToCStringLen(call->ctx, &size, tag);
  icu.uloc_forLanguageTag(text ?: "", call->locale, sizeof call->locale - 1, &parsed,
                          &call->status);
  if (size == 0 || (size_t)parsed != size)
    call->status = U_ILLEGAL_ARGUMENT_ERROR;
  JS_FreeCString(call->ctx, text);
  return call->locale;
}

bool eddy__js_icu_overflowed(icu_call *call, int32_t length) {
  call->length = length;
  if (call->status != U_BUFFER_OVERFLOW_ERROR)
    return false;
  js_free(call->ctx, call->output);
  call->room = length + 1;
  call->output = js_malloc(call->ctx, (size_t)call->room * sizeof(UChar));
  call->status = call->output ? U_ZERO_ERROR : U_MEMORY_ALLOCATION_ERROR;
  return call->output != NULL;
}

JSValue eddy__js_icu_end(icu_call *call, JSValue result) {
  for (int i = 0; i < call->text_count; i++)
    eddy__js_encoded_free(call->ctx, &call->texts[i]);
  js_free(call->ctx, call->output);
  if (U_SUCCESS(call->status))
    return result;
  JS_FreeValue(call->ctx, result);
  return JS_ThrowRangeError(call->ctx, "ICU failed with %s", icu.u_errorName(call->status));
}

static JSValue output_of(const icu_call *call) {
  if (U_FAILURE(call->status) || call->length == 0)
    return JS_NewString(call->ctx, "");
  return eddy__js_decode(call->ctx, (const uint8_t *)call->output,
                         (size_t)call->length * sizeof(UChar), JS_UTF16LE);
}

JSValue eddy__js_icu_end_text(icu_call *call) { return eddy__js_icu_end(call, output_of(call)); }

JSValue eddy__js_icu_end_names(icu_call *call, UEnumeration *names) {
  JSValue list = JS_NewArray(call->ctx);
  const char *name;
  for (uint32_t count = 0; (name = icu.uenum_next(names, NULL, &call->status)); count++)
    JS_SetPropertyUint32(call->ctx, list, count, JS_NewString(call->ctx, name));
  icu.uenum_close(names);
  return eddy__js_icu_end(call, list);
}

UFieldPositionIterator *eddy__js_icu_fields(icu_call *call) {
  return icu.ufieldpositer_open(&call->status);
}

JSValue eddy__js_icu_end_fields(icu_call *call, UFieldPositionIterator *fields) {
  JSContext *ctx = call->ctx;
  JSValue list = JS_NewArray(ctx);
  uint32_t count = 0;
  JS_SetPropertyUint32(ctx, list, count++, output_of(call));
  int32_t span[3];
  while (fields && (span[0] = icu.ufieldpositer_next(fields, &span[1], &span[2])) >= 0) {
    for (int i = 0; i < JS_COUNT(span); i++)
      JS_SetPropertyUint32(ctx, list, count++, JS_NewInt32(ctx, span[i]));
  }
  icu.ufieldpositer_close(fields);
  return eddy__js_icu_end(call, list);
}

JSValue eddy__js_icu_end_handle(icu_call *call, const js_handle_type *type, void *object) {
  icu_handle *added = eddy__js_handle_new(call->ctx, type);
  if (!added) {
    type->close(&(icu_handle){.object = object}.handle);
    return eddy__js_icu_end(call, JS_EXCEPTION);
  }
  added->object = object;
  return eddy__js_icu_end(call, added->handle.object);
}

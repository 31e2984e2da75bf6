/* binding:idna: international host names, by Unicode's UTS 46 as the URL Standard uses it. */
#include "binding.h"
#include "engine/shared_library.h"

#include <unicode/uidna.h>

#define IDNA_FUNCTIONS(X) X(uidna_openUTS46) X(uidna_nameToASCII_UTF8) X(uidna_close)
SHARED_LIBRARY(icu, "libicuuc.so." U_ICU_VERSION_SHORT, IDNA_FUNCTIONS)

enum {
  OPTIONS = UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ | UIDNA_NONTRANSITIONAL_TO_ASCII,
  /* The standard turns off the checks of hyphens and lengths, which ICU always makes. */
  ALLOWED = UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4 |
            UIDNA_ERROR_EMPTY_LABEL | UIDNA_ERROR_LABEL_TOO_LONG | UIDNA_ERROR_DOMAIN_NAME_TOO_LONG,
};

/* Returns the length of the result, even if that exceeds `room`, or -1 for an invalid name. */
static int32_t convert(const char *name, size_t size, char *ascii, int32_t room) {
  UErrorCode status = U_ZERO_ERROR;
  UIDNAInfo info = UIDNA_INFO_INITIALIZER;
  UIDNA *idna = icu.uidna_openUTS46(OPTIONS, &status);
  int32_t length =
      icu.uidna_nameToASCII_UTF8(idna, name, (int32_t)size, ascii, room, &info, &status);
  icu.uidna_close(idna);
  bool converted = U_SUCCESS(status) || status == U_BUFFER_OVERFLOW_ERROR;
  return converted && !(info.errors & ~ALLOWED) ? length : -1;
}

/* toAscii(name) gives undefined for one that is not valid. */
JS_FUNCTION(to_ascii) {
  size_t size;
  const char *name = JS_ToCStringLen(ctx, &size, argv[0]);
  if (!name)
    return JS_EXCEPTION;
  int32_t length = convert(name, size, NULL, 0);
  char *ascii = length < 0 ? NULL : js_malloc(ctx, length + 1UL);
  JSValue result = length >= 0 && !ascii ? JS_EXCEPTION : JS_UNDEFINED;
  if (ascii && convert(name, size, ascii, length) == length)
    result = JS_NewStringLen(ctx, ascii, length);
  js_free(ctx, ascii);
  JS_FreeCString(ctx, name);
  return result;
}

JS_BINDING(idna) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("toAscii", 1, to_ascii)};
  if (!eddy__js_loaded(ctx, icu_load()))
    return -1;
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

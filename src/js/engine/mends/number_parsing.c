/* The engine ignores the digits of a decimal number after the 38th, so it rounds the wrong way when
 * they decide a tie. The C library reads such numbers instead. Literals, JSON.parse(), Number() and
 * parseFloat() all end here. */
#include "engine/mend.h"

#include <locale.h>
#include <stdlib.h>

enum { DIGITS_READ = 38 };

JS_REDIRECT(double, js_atod, const char *text, const char **rest, int radix, int flags,
            void *scratch) {
  const char *end;
  double number = JS_ENGINE(js_atod)(text, &end, radix, flags, scratch);
  if (rest)
    *rest = end;
  if (radix != 10 || end - text <= DIGITS_READ)
    return number;
  /* A host may have chosen a locale with a decimal comma. */
  locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
  if (plain) {
    number = strtod_l(text, NULL, plain);
    freelocale(plain);
  }
  return number;
}

/* The engine prints some powers of two with 17 digits where 16 or fewer read back as the same
 * number: 2 ** -44 is 5.684341886080802e-14, not 5.6843418860808015e-14. It tries only the nearest
 * shorter decimal. But above a power of two the doubles are twice as far apart as below it, so the
 * next decimal up may do when the nearest does not. Every conversion to text ends here. */
#include "engine/mend.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
  FIXED_DIGITS = 3, /* the flags that ask for a certain number of digits */
  MOST_DIGITS = 17,
};

static bool is_power_of_two(double number) {
  int exponent;
  return fabs(frexp(number, &exponent)) == 0.5;
}

/* Shortens text of the form D.DDDDDDDDDDDDDDDDeX, if that keeps its value. */
static void shorten(char *text, double magnitude) {
  char *exponent = strchr(text, 'e');
  if (exponent != text + MOST_DIGITS + 1)
    return;
  uint64_t digits = (uint64_t)(text[0] - '0');
  for (int i = 2; i < MOST_DIGITS; i++)
    digits = digits * 10 + (uint64_t)(text[i] - '0');
  /* Without a decimal point, the locale plays no part. */
  char shorter[48];
  snprintf(shorter, sizeof shorter, "%" PRIu64 "e%ld", digits + 1,
           strtol(exponent + 1, NULL, 10) - (MOST_DIGITS - 2));
  if (strtod(shorter, NULL) != magnitude)
    return;
  size_t count = MOST_DIGITS - 1;
  while (shorter[count - 1] == '0')
    count--;
  text[0] = shorter[0];
  memcpy(text + 2, shorter + 1, count - 1);
  memmove(text + count + 1, exponent, strlen(exponent) + 1);
}

/* Writes a number and a NUL, and returns the length. */
JS_REDIRECT(int, js_dtoa, char *text, double number, int radix, int digits, int flags,
            void *scratch) {
  int length = JS_ENGINE(js_dtoa)(text, number, radix, digits, flags, scratch);
  if (length <= MOST_DIGITS + 3 || radix != 10 || flags & FIXED_DIGITS || !is_power_of_two(number))
    return length;
  shorten(text + (number < 0), fabs(number));
  return (int)strlen(text);
}

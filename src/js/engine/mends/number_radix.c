/* In a radix such as 36, the standard leaves open the last digits of a fraction or of a very large
 * integer. Programs make identifiers from them, as with seededRandom().toString(36), and the
 * engine's differ from V8's. These are V8's: what plain floating-point arithmetic gives, up to the
 * digit that tells the number from its neighbours.
 *
 * The engine's conversion is redirected, so that the usual calls of toString() pay next to nothing.
 */
#include "engine/mend.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_DIGITS = 720 }; /* on either side of the point, in radix 3 */

static const char DIGITS[] = "0123456789abcdefghijklmnopqrstuvwxyz";
static const double EXACT_LIMIT = 0x1p53;

/* Adds one to the last digit before `end`, and drops those that overflow. Returns the new end,
 * which is `point` if all did. */
static char *round_up(const char *point, char *end, int radix) {
  while (end - 1 > point && end[-1] == DIGITS[radix - 1])
    end--;
  if (end - 1 == point)
    return end - 1;
  end[-1] = strchr(DIGITS, end[-1])[1];
  return end;
}

/* Writes from `point` on, and returns the end. It may carry into `whole`. */
static char *write_fraction(char *point, double number, int radix, double *whole) {
  double fraction = modf(number, whole);
  double margin = fmax((nextafter(number, INFINITY) - number) / 2, DBL_TRUE_MIN);
  if (fraction < margin)
    return point;
  char *end = point;
  *end++ = '.';
  while (fraction >= margin) {
    double digit;
    fraction = modf(fraction * radix, &digit);
    margin *= radix;
    *end++ = DIGITS[(int)digit];
    bool rounds_up = fraction > 0.5 || (fraction == 0.5 && (int)digit % 2 == 1);
    if (rounds_up && fraction + margin > 1) {
      end = round_up(point, end, radix);
      *whole += end == point;
      break;
    }
  }
  return end;
}

/* Writes backwards from `point`, and returns the start. */
static char *write_whole(char *point, double whole, int radix) {
  char *start = point;
  while (whole / radix >= EXACT_LIMIT) {
    whole /= radix;
    *--start = '0';
  }
  do {
    double digit = fmod(whole, radix);
    *--start = DIGITS[(int)digit];
    whole = (whole - digit) / radix;
  } while (whole > 0);
  return start;
}

static bool has_exact_digits(double number, int radix) {
  return (radix & (radix - 1)) == 0 || !isfinite(number) ||
         (fabs(number) < EXACT_LIMIT && number == trunc(number));
}

JS_REDIRECT(JSValue, js_dtoa2, JSContext *ctx, double number, int radix, int digits, int flags) {
  if (radix == 10 || has_exact_digits(number, radix))
    return JS_ENGINE(js_dtoa2)(ctx, number, radix, digits, flags);
  char text[2 * MOST_DIGITS];
  double whole;
  char *end = write_fraction(text + MOST_DIGITS, fabs(number), radix, &whole);
  char *start = write_whole(text + MOST_DIGITS, whole, radix);
  if (number < 0)
    *--start = '-';
  return JS_NewStringLen(ctx, start, (size_t)(end - start));
}

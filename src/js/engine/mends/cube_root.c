/* The engine's Math.cbrt() is the C library's, and glibc's misses many whole roots: that of 27 is
 * 3.0000000000000004. With more precision, its error vanishes in the rounding. */
#include "engine/methods.h"

#include <math.h>

JS_FUNCTION(cube_root) {
  double number;
  if (JS_ToFloat64(ctx, &number, argv[0]) < 0)
    return JS_EXCEPTION;
  return JS_NewFloat64(ctx, (double)cbrtl(number));
}

JS_MEND(cube_root) { return eddy__js_replace_method(ctx, "Math", "cbrt", cube_root, 1); }

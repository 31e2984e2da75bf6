/* To find the instant of a local time, the engine takes the zone's offset as if that time were UTC.
 * So for some hours around each change of the clocks, a date is an hour off. It also drops the
 * seconds of an offset, such as Liberia's until 1972.
 *
 * Redirected, because the constructor and some twenty methods share these two functions. */
#include "engine/calendar.h"
#include "engine/mend.h"

#include <math.h>

JS_BORROW(JSValue, js_date_getTime, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);

/* Returns 1, or 0 for an invalid date unless `force` makes that 1970, or -1 if it threw. */
JS_REDIRECT(int, get_date_fields, JSContext *ctx, JSValueConst date, double *fields, int is_local,
            int force) {
  double time = NAN;
  if (is_local && JS_ToFloat64(ctx, &time, JS_ENGINE(js_date_getTime)(ctx, date, 0, NULL)))
    return -1;
  if (isnan(time))
    return JS_ENGINE(get_date_fields)(ctx, date, fields, false, force);
  eddy__js_local_fields((int64_t)time, fields);
  return 1;
}

JS_REDIRECT(double, set_date_fields, double *fields, int is_local) {
  double time = eddy__js_time_of_fields(fields);
  return eddy__js_time_clip(is_local ? eddy__js_time_of_local(time) : time);
}

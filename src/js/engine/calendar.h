/* The arithmetic of Date, for its mends and for Intl. A time is in milliseconds since 1970. */
#ifndef EDDY_JS_CALENDAR_H
#define EDDY_JS_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum { JS_SECOND = 1000, JS_MINUTE = 60 * JS_SECOND, JS_HOUR = 60 * JS_MINUTE };

/* The places in an array of a date's fields, in the engine's order. Months count from 0. */
enum {
  JS_DATE_YEAR,
  JS_DATE_MONTH,
  JS_DATE_DAY,
  JS_DATE_HOUR,
  JS_DATE_MINUTE,
  JS_DATE_SECOND,
  JS_DATE_MILLISECOND,
  JS_DATE_WEEKDAY,
  JS_DATE_OFFSET, /* in minutes east of Greenwich */
  JS_DATE_FIELD_COUNT
};

/* Returns how many milliseconds the process's zone is ahead of UTC at `time`. */
int64_t eddy__js_local_offset(int64_t time);

/* Fills in all the fields that the process's zone has at `time`. */
void eddy__js_local_fields(int64_t time, double *fields);

/* Returns the time at which a clock in UTC shows the fields from the year to the millisecond, or
 * NaN. They are integers, and those beyond their ranges carry over. */
double eddy__js_time_of_fields(const double *fields);

/* Returns the time at which the process's zone shows what UTC does at `shown`, or NaN. A time that
 * the clocks repeat or skip is read with the offset from before the change, as the standard says.
 */
double eddy__js_time_of_local(double shown);

/* Returns NaN for a time that a Date cannot hold. */
double eddy__js_time_clip(double time);

#endif

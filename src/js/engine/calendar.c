/* Years here begin in March, which puts the leap day last. The months then repeat their lengths
 * every five, and the whole calendar repeats every 400 years. */
#include "engine/calendar.h"

#include <math.h>
#include <time.h>

#define DAY INT64_C(86400000)
#define LATEST_TIME 8.64e15

enum {
  DAYS_IN_5_MONTHS = 153,
  DAYS_IN_400_YEARS = 146097,
  DAYS_BEFORE_1970 = 719468, /* from March of the year 0 */
  MARCH = 2,
  THURSDAY = 4, /* the first day of 1970 */
  /* The limits of V8, beyond which no number of days brings a date back into range. */
  MOST_YEARS = 1000000,
  MOST_MONTHS = 10000000,
};

static int64_t floor_divide(int64_t number, int64_t by) { return number / by - (number % by < 0); }

static int64_t modulo(int64_t number, int64_t by) { return number - floor_divide(number, by) * by; }

static int64_t days_before_year(int64_t year) {
  return year * 365 + floor_divide(year, 4) - floor_divide(year, 100) + floor_divide(year, 400);
}

static int64_t days_before_month(int64_t month) { return (month * DAYS_IN_5_MONTHS + 2) / 5; }

int64_t eddy__js_local_offset(int64_t time) {
  struct tm local;
  time_t seconds = floor_divide(time, JS_SECOND);
  return localtime_r(&seconds, &local) ? local.tm_gmtoff * JS_SECOND : 0;
}

void eddy__js_local_fields(int64_t time, double *fields) {
  int64_t offset = eddy__js_local_offset(time);
  int64_t days = floor_divide(time + offset, DAY), clock = modulo(time + offset, DAY);
  int64_t day = days + DAYS_BEFORE_1970;
  int64_t year = floor_divide(day * 400, DAYS_IN_400_YEARS);
  if (days_before_year(year + 1) <= day)
    year++;
  day -= days_before_year(year);
  int64_t month = (day * 5 + 2) / DAYS_IN_5_MONTHS;
  const int64_t whole[JS_DATE_FIELD_COUNT] = {
      [JS_DATE_YEAR] = year + (month + MARCH) / 12,
      [JS_DATE_MONTH] = (month + MARCH) % 12,
      [JS_DATE_DAY] = day - days_before_month(month) + 1,
      [JS_DATE_HOUR] = clock / JS_HOUR,
      [JS_DATE_MINUTE] = clock % JS_HOUR / JS_MINUTE,
      [JS_DATE_SECOND] = clock % JS_MINUTE / JS_SECOND,
      [JS_DATE_MILLISECOND] = clock % JS_SECOND,
      [JS_DATE_WEEKDAY] = modulo(days + THURSDAY, 7),
      [JS_DATE_OFFSET] = offset / JS_MINUTE,
  };
  for (int i = 0; i < JS_DATE_FIELD_COUNT; i++)
    fields[i] = (double)whole[i];
}

/* The standard rounds each product before adding it, which a fused multiply-add would not. */
static double product(double a, double b) {
  volatile double rounded = a * b;
  return rounded;
}

double eddy__js_time_of_fields(const double *fields) {
  if (!(fabs(fields[JS_DATE_YEAR]) <= MOST_YEARS && fabs(fields[JS_DATE_MONTH]) <= MOST_MONTHS))
    return NAN;
  int64_t months = (int64_t)fields[JS_DATE_YEAR] * 12 + (int64_t)fields[JS_DATE_MONTH] - MARCH;
  int64_t days = days_before_year(floor_divide(months, 12)) + days_before_month(modulo(months, 12));
  double clock = product(fields[JS_DATE_HOUR], JS_HOUR) +
                 product(fields[JS_DATE_MINUTE], JS_MINUTE) +
                 product(fields[JS_DATE_SECOND], JS_SECOND) + fields[JS_DATE_MILLISECOND];
  return product((double)(days - DAYS_BEFORE_1970 - 1) + fields[JS_DATE_DAY], DAY) + clock;
}

/* No zone is a day away from UTC, or has changed its offset twice within two days. */
double eddy__js_time_of_local(double shown) {
  if (!(fabs(shown) <= LATEST_TIME + DAY))
    return NAN;
  int64_t local = (int64_t)shown;
  int64_t before = eddy__js_local_offset(local - DAY);
  int64_t after = eddy__js_local_offset(local - before);
  bool has_changed = after != before && eddy__js_local_offset(local - after) == after;
  return (double)(local - (has_changed ? after : before));
}

double eddy__js_time_clip(double time) { return fabs(time) <= LATEST_TIME ? time + 0.0 : NAN; }

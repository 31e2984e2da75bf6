/* The standard defines only one form of date, and the engine reads the others unlike Node: it takes
 * "2024-03-10 12:00 PM", "10 March" or "3/10/24 9:00 GMT+1" for other times, or refuses them.
 *
 * This reads what V8 does. A text is first tried as ISO 8601. From where that stops fitting, each
 * number goes to the time, the zone or the day, by the marks around it and by what is still open.
 *
 * Redirected, because the constructor calls this function and not Date.parse(). */
#include "engine/calendar.h"
#include "engine/mend.h"

#include <math.h>
#include <string.h>

enum { UNSET = -1, MOST_DIGITS = 9 };

/* A token's kind is one of these, or else its character. */
enum { END = 0, NUMBER = 256, SPACE, MONTH, HALF_DAY, ZONE, TIME_MARK, OTHER_WORD, COMMENT };

typedef struct token {
  int kind, value;
  const char *text;
  size_t length;
} token;

typedef struct parser {
  token next;
  int day[3], day_count; /* the numbers of the date, in the order written */
  int named_month;       /* from 1, or 0 */
  int time[4], time_count;
  int half_day; /* the hours to add for AM or PM */
  int zone_sign, zone_hours, zone_minutes;
  bool is_iso, saw_number;
} parser;

/* --- Tokens --- */

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Returns how many bytes of white space start `text`, for one character. */
static size_t space_length(const char *text) {
  static const char WIDE[] = "\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008"
                             "\u2009\u200a\u202f\u205f\u3000\ufeff";
  unsigned char first = text[0];
  if (first < 0xc0)
    return first == ' ' || (first >= '\t' && first <= '\r');
  size_t length = first < 0xe0 ? 2 : 3;
  return memmem(WIDE, sizeof WIDE, text, length) ? length : 0;
}

static void look_up_word(token *word) {
  static const struct {
    char start[4];
    int kind, value;
  } WORDS[] = {
      {"t", TIME_MARK, 0}, {"z", ZONE, 0},       {"gmt", ZONE, 0},   {"utc", ZONE, 0},
      {"jan", MONTH, 1},   {"feb", MONTH, 2},    {"mar", MONTH, 3},  {"apr", MONTH, 4},
      {"may", MONTH, 5},   {"jun", MONTH, 6},    {"jul", MONTH, 7},  {"aug", MONTH, 8},
      {"sep", MONTH, 9},   {"oct", MONTH, 10},   {"nov", MONTH, 11}, {"dec", MONTH, 12},
      {"am", HALF_DAY, 0}, {"pm", HALF_DAY, 12}, {"ut", ZONE, 0},    {"edt", ZONE, -4},
      {"est", ZONE, -5},   {"cdt", ZONE, -5},    {"cst", ZONE, -6},  {"mdt", ZONE, -6},
      {"mst", ZONE, -7},   {"pdt", ZONE, -7},    {"pst", ZONE, -8},
  };
  char start[4] = "";
  for (size_t i = 0; i < word->length && i < 3; i++)
    start[i] = (char)(word->text[i] | ('a' - 'A'));
  word->kind = OTHER_WORD;
  for (int i = 0; i < JS_COUNT(WORDS); i++) {
    if (memcmp(start, WORDS[i].start, sizeof start) == 0 &&
        (word->length <= 3 || WORDS[i].kind == MONTH)) {
      word->kind = WORDS[i].kind;
      word->value = WORDS[i].value;
      return;
    }
  }
}

static token token_at(const char *text) {
  token found = {.kind = (unsigned char)*text, .text = text, .length = space_length(text)};
  if (found.length > 0) {
    found.kind = SPACE;
  } else if (is_digit(*text)) {
    found.kind = NUMBER;
    for (int digits = 0; is_digit(text[found.length]); found.length++) {
      if (digits < MOST_DIGITS)
        found.value = found.value * 10 + text[found.length] - '0';
      digits += found.value > 0 && digits < MOST_DIGITS;
    }
  } else if (found.kind >= 'A') {
    while ((unsigned char)text[found.length] >= 'A' && !space_length(text + found.length))
      found.length++;
    look_up_word(&found);
  } else if (found.kind == '(') {
    found.kind = COMMENT;
    for (long depth = 0; text[found.length] && (depth > 0 || found.length == 0); found.length++)
      depth += (text[found.length] == '(') - (text[found.length] == ')');
  } else {
    found.length = found.kind != END;
  }
  return found;
}

static token take(parser *p) {
  token taken = p->next;
  p->next = token_at(taken.text + taken.length);
  return taken;
}

static bool skip(parser *p, int kind) {
  bool found = p->next.kind == kind;
  if (found)
    take(p);
  return found;
}

static int sign_of(token mark) { return (mark.kind == '+') - (mark.kind == '-'); }

static bool is_z(token word) { return word.kind == ZONE && word.length == 1; }

/* Takes a number only if it has that many digits and lies in that range. */
static bool take_digits(parser *p, size_t digits, int least, int most, int *number) {
  bool fits = p->next.kind == NUMBER && p->next.length == digits && p->next.value >= least &&
              p->next.value <= most;
  if (fits)
    *number = take(p).value;
  return fits;
}

/* Takes the digits after the seconds' point, which end the time. */
static bool take_fraction(parser *p) {
  token digits = take(p);
  if (digits.kind != NUMBER)
    return false;
  int milliseconds = 0;
  for (size_t i = 0; i < 3; i++)
    milliseconds = milliseconds * 10 + (i < digits.length ? digits.text[i] - '0' : 0);
  if (p->time_count < JS_COUNT(p->time))
    p->time[p->time_count] = milliseconds;
  p->time_count = JS_COUNT(p->time);
  return true;
}

static void set_zone(parser *p, int hours) {
  p->zone_sign = hours < 0 ? -1 : 1;
  p->zone_hours = hours * p->zone_sign;
  p->zone_minutes = 0;
}

/* --- ISO 8601 --- */

/* Returns whether the date is whole, and only its time or nothing follows. */
static bool read_iso_date(parser *p) {
  int sign = sign_of(p->next);
  if (sign)
    take(p);
  if (!take_digits(p, sign ? 6 : 4, 0, INT32_MAX, &p->day[0]) || (sign < 0 && p->day[0] == 0))
    return false;
  p->day[p->day_count++] *= sign ?: 1;
  for (; p->day_count < 3 && skip(p, '-'); p->day_count++) {
    if (!take_digits(p, 2, 1, p->day_count == 1 ? 12 : 31, &p->day[p->day_count]))
      return false;
  }
  return p->next.kind == TIME_MARK || p->next.kind == END;
}

static bool read_iso_zone(parser *p) {
  if (p->next.kind == END)
    return true;
  token mark = take(p);
  set_zone(p, 0);
  if (is_z(mark))
    return true;
  p->zone_sign = sign_of(mark);
  int both;
  if (take_digits(p, 4, 0, 2359, &both)) {
    p->zone_hours = both / 100;
    p->zone_minutes = both % 100;
  } else if (!take_digits(p, 2, 0, 23, &p->zone_hours) || !skip(p, ':') ||
             !take_digits(p, 2, 0, 59, &p->zone_minutes)) {
    return false;
  }
  return p->zone_sign && p->zone_minutes < 60;
}

/* A date alone is in UTC, but one with a time is local. */
static bool read_iso_time(parser *p) {
  if (!skip(p, TIME_MARK)) {
    set_zone(p, 0);
    return true;
  }
  if (!take_digits(p, 2, 0, 24, &p->time[0]) || !skip(p, ':') ||
      !take_digits(p, 2, 0, 59, &p->time[1]))
    return false;
  p->time_count = 3;
  if (skip(p, ':')) {
    if (!take_digits(p, 2, 0, 59, &p->time[2]))
      return false;
    if (skip(p, '.') && ((p->time[0] == 24 && p->next.value > 0) || !take_fraction(p)))
      return false;
  }
  return read_iso_zone(p) && p->next.kind == END;
}

/* --- Everything else --- */

static bool continues_time(const parser *p, int number) {
  return p->time_count > 0 && p->time_count < 4 && number < (p->time_count == 3 ? 1000 : 60);
}

static bool read_number(parser *p, int number) {
  p->saw_number = true;
  if (skip(p, ':')) {
    bool lacks_minutes = skip(p, ':');
    if (p->time_count >= (lacks_minutes ? 1 : JS_COUNT(p->time)))
      return false;
    p->time[p->time_count++] = number;
    if (lacks_minutes)
      p->time_count++;
    else
      skip(p, '.');
  } else if (skip(p, '.') && continues_time(p, number)) {
    p->time[p->time_count++] = number;
    return take_fraction(p);
  } else if (p->zone_hours != UNSET && p->zone_minutes == UNSET && number < 60) {
    p->zone_minutes = number;
  } else if (continues_time(p, number)) {
    p->time[p->time_count] = number;
    p->time_count = JS_COUNT(p->time);
    return p->next.kind == END || p->next.kind == SPACE || is_z(p->next) || sign_of(p->next);
  } else {
    if (p->day_count == JS_COUNT(p->day))
      return false;
    p->day[p->day_count++] = number;
    skip(p, '-');
  }
  return true;
}

/* Reads what follows the sign in +1, +01:30 or +0130. */
static bool read_offset(parser *p, int sign) {
  token digits = p->next.kind == NUMBER ? take(p) : (token){0};
  bool has_colon = p->next.kind == ':', has_minutes = !has_colon && digits.length > 2;
  p->saw_number = true;
  p->zone_sign = sign;
  p->zone_hours = has_minutes ? digits.value / 100 : digits.value;
  p->zone_minutes = has_colon ? UNSET : has_minutes ? digits.value % 100 : 0;
  return has_colon || (digits.length > 0 && digits.length <= 4);
}

static bool read_token(parser *p) {
  token found = take(p);
  bool is_utc = p->zone_hours == 0 && p->zone_minutes == 0;
  if (found.kind == NUMBER)
    return read_number(p, found.value);
  if (sign_of(found) && (is_utc || p->time_count > 0))
    return read_offset(p, sign_of(found));
  if (found.kind == MONTH) {
    p->named_month = found.value;
    skip(p, '-');
  } else if (found.kind == HALF_DAY && p->time_count > 0) {
    p->half_day = found.value;
  } else if (found.kind == ZONE && p->saw_number) {
    set_zone(p, found.value);
  } else if (found.kind >= HALF_DAY && found.kind <= OTHER_WORD) {
    /* Any word may come first, such as the day of the week. */
    return !p->saw_number && p->next.kind != NUMBER;
  } else if (sign_of(found) || found.kind == ')') {
    return !p->saw_number;
  }
  return true;
}

/* --- The result --- */

/* The year is first only if it cannot be a day. A number that is missing counts as 1. */
static bool fill_date(const parser *p, double *fields) {
  int numbers[JS_COUNT(p->day)];
  for (int i = 0; i < JS_COUNT(numbers); i++)
    numbers[i] = i < p->day_count ? p->day[i] : 1;
  bool year_first = p->is_iso || numbers[0] < 1 || numbers[0] > 31;
  const int *next = numbers + year_first;
  int month = p->named_month ?: *next++;
  int day = *next++;
  int year = year_first ? numbers[0] : *next;
  if (!p->is_iso && year >= 0 && year < 100)
    year += year < 50 ? 2000 : 1900;
  fields[JS_DATE_YEAR] = year;
  fields[JS_DATE_MONTH] = month - 1;
  fields[JS_DATE_DAY] = day;
  return p->day_count > 0 && month >= 1 && month <= 12 && day >= 1 && day <= 31;
}

static bool fill_time(const parser *p, double *fields) {
  int hour = p->time[0], minute = p->time[1], second = p->time[2], millisecond = p->time[3];
  if (p->half_day != UNSET) {
    if (hour > 12)
      return false;
    hour = hour % 12 + p->half_day;
  }
  fields[JS_DATE_HOUR] = hour;
  fields[JS_DATE_MINUTE] = minute;
  fields[JS_DATE_SECOND] = second;
  fields[JS_DATE_MILLISECOND] = millisecond;
  if (hour == 24)
    return minute == 0 && second == 0 && millisecond == 0;
  return hour < 24 && minute < 60 && second < 60 && millisecond < 1000;
}

static double parse(const char *text) {
  parser p = {.next = token_at(text), .half_day = UNSET, .zone_hours = UNSET};
  p.is_iso = read_iso_date(&p);
  p.saw_number = p.day_count > 0;
  bool valid = !p.is_iso || read_iso_time(&p);
  while (valid && p.next.kind != END)
    valid = read_token(&p);
  double fields[JS_DATE_FIELD_COUNT];
  if (!valid || !fill_date(&p, fields) || !fill_time(&p, fields))
    return NAN;
  double shown = eddy__js_time_of_fields(fields);
  if (p.zone_hours == UNSET)
    return eddy__js_time_of_local(shown);
  int64_t minutes = p.zone_hours * INT64_C(60) + (p.zone_minutes == UNSET ? 0 : p.zone_minutes);
  return shown - (double)(p.zone_sign * minutes * JS_MINUTE);
}

JS_REDIRECT(JSValue, js_Date_parse, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  const char *text = JS_ToCString(ctx, argv[0]);
  if (!text)
    return JS_EXCEPTION;
  double time = eddy__js_time_clip(parse(text));
  JS_FreeCString(ctx, text);
  return JS_NewFloat64(ctx, time);
}

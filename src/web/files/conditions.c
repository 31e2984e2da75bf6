/* Conditional requests and ranges, as RFC 9110 has them in sections 13 and 14. */
#include "files.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

/* --- Dates --- */

typedef struct {
  int year, month, day, hour, minute, second;
} calendar_time;

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

static int month_named(const char *text) {
  for (int month = 1; month <= 12; month++)
    if (strncmp(text, &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * (month - 1)], 3) == 0)
      return month;
  return 0;
}

/* In `form`, N is the month's name, and each of "ydhms" a digit. strptime() heeds the locale. */
static bool match_date(const char *text, const char *form, calendar_time *at) {
  static const char LETTERS[] = "ydhms";
  int *fields[] = {&at->year, &at->day, &at->hour, &at->minute, &at->second};
  *at = (calendar_time){0};
  for (; *form; form++, text++) {
    const char *letter = strchr(LETTERS, *form);
    if (letter && is_digit(*text)) {
      *fields[letter - LETTERS] = *fields[letter - LETTERS] * 10 + (*text - '0');
    } else if (*form == 'N' && (at->month = month_named(text))) {
      text += 2;
    } else if (letter || *form == 'N' || *text != *form) {
      return false;
    }
  }
  return !*text;
}

/* A year of two digits is the latest that is no more than 50 years ahead. */
static int full_year(int year) {
  time_t now = time(NULL);
  struct tm today;
  int latest = gmtime_r(&now, &today)->tm_year + 1900 + 50;
  return latest - (latest - year) % 100;
}

static bool parse_date(const char *text, int64_t *seconds) {
  if (!text || !is_letter(*text))
    return false;
  while (is_letter(*text)) /* the day of the week */
    text++;
  calendar_time at;
  if (match_date(text, ", dd-N-yy hh:mm:ss GMT", &at))
    at.year = full_year(at.year);
  else if (!match_date(text, ", dd N yyyy hh:mm:ss GMT", &at) &&
           !match_date(text, " N dd hh:mm:ss yyyy", &at) &&
           !match_date(text, " N  d hh:mm:ss yyyy", &at))
    return false;
  struct tm parts = {.tm_year = at.year - 1900, .tm_mon = at.month - 1, .tm_mday = at.day};
  *seconds = timegm(&parts) + (at.hour * 60 + at.minute) * 60 + at.second;
  /* timegm() has moved a day that the month lacks into another. */
  return parts.tm_mday == at.day && at.hour < 24 && at.minute < 60 && at.second <= 60;
}

/* --- Entity tags --- */

/* True if the list is "*" or has the tag. A comma between quotes is part of a tag. */
static bool lists_tag(const char *list, const char *etag, bool allow_weak) {
  if (strcmp(list, "*") == 0)
    return true;
  for (;;) {
    list += strspn(list, ", \t");
    bool weak = strncmp(list, "W/", 2) == 0;
    list += weak ? 2 : 0;
    const char *end = *list == '"' ? strchr(list + 1, '"') : NULL;
    if (!end)
      return false;
    if ((allow_weak || !weak) && strncmp(list, etag, ETAG_SIZE - 1) == 0)
      return true;
    list = end + 1;
  }
}

/* --- Ranges --- */

/* Returns -1 if there is no digit. A number too large for any file stays too large. */
static int64_t take_number(const char **text) {
  int64_t number = is_digit(**text) ? 0 : -1;
  for (; is_digit(**text); ++*text)
    number = number >= INT64_MAX / 10 ? INT64_MAX : number * 10 + (**text - '0');
  return number;
}

/* Gives the part of the range that lies in the file, which may be empty. */
static bool take_range(const char **text, int64_t size, byte_range *range) {
  int64_t first = take_number(text);
  if (**text != '-')
    return false;
  ++*text;
  int64_t last = take_number(text);
  if ((first < 0 && last < 0) || (last >= 0 && last < first))
    return false;
  int64_t start = first < 0 ? size - MIN(last, size) : MIN(first, size);
  int64_t end = first < 0 || last < 0 || last >= size ? size : last + 1;
  *range = (byte_range){start, end - start};
  *text += strspn(*text, " \t");
  return **text == ',' || !**text;
}

/* Many or overlapping ranges could make a short request cost much. They get the whole file. */
static int parse_ranges(const char *text, int64_t size, range_list *ranges) {
  if (strncasecmp(text, "bytes=", 6) != 0 || size == 0)
    return 200;
  int64_t total = 0;
  for (text += 6; *(text += strspn(text, ", \t"));) {
    byte_range range;
    if (!take_range(&text, size, &range))
      return 416;
    if (range.size == 0)
      continue;
    if (ranges->count == MOST_RANGES || range.size > size - total)
      return 200;
    total += range.size;
    ranges->items[ranges->count++] = range;
  }
  return ranges->count > 0 ? 206 : 416;
}

/* --- The request --- */

typedef enum { NOT_ASKED, MATCHES, DIFFERS } tag_test;

typedef struct {
  tag_test match, none_match;
  const char *unmodified_since, *modified_since, *if_range, *range;
} conditions;

static void note_tags(tag_test *test, const char *list, const char *etag, bool allow_weak) {
  *test = *test == MATCHES || lists_tag(list, etag, allow_weak) ? MATCHES : DIFFERS;
}

/* A header that may come only once is not valid if it comes twice, and nor is "". */
static void note_single(const char **field, const char *value) { *field = *field ? "" : value; }

static conditions read_conditions(const eddy_http_message *request, const char *etag) {
  conditions found = {0};
  for (size_t i = 0; i < request->headers.count; i++) {
    const char *name = request->headers.items[i].name, *value = request->headers.items[i].value;
    if ((*name | 0x20) != 'i' && (*name | 0x20) != 'r')
      continue;
    if (strcasecmp(name, "If-Match") == 0)
      note_tags(&found.match, value, etag, false);
    else if (strcasecmp(name, "If-None-Match") == 0)
      note_tags(&found.none_match, value, etag, true);
    else if (strcasecmp(name, "If-Unmodified-Since") == 0)
      note_single(&found.unmodified_since, value);
    else if (strcasecmp(name, "If-Modified-Since") == 0)
      note_single(&found.modified_since, value);
    else if (strcasecmp(name, "If-Range") == 0)
      note_single(&found.if_range, value);
    else if (strcasecmp(name, "Range") == 0)
      note_single(&found.range, value);
  }
  return found;
}

int eddy__files_choose_status(const eddy_http_message *request, const file_version *version,
                              range_list *ranges) {
  conditions asked = read_conditions(request, version->etag);
  int64_t date;
  ranges->count = 0;
  if (asked.match ? asked.match == DIFFERS
                  : parse_date(asked.unmodified_since, &date) && version->modified > date)
    return 412;
  if (asked.none_match ? asked.none_match == MATCHES
                       : parse_date(asked.modified_since, &date) && version->modified <= date)
    return 304;
  if (!asked.range || strcmp(request->method, "GET") != 0)
    return 200;
  if (asked.if_range && strcmp(asked.if_range, version->etag) != 0 &&
      !(parse_date(asked.if_range, &date) && date == version->modified))
    return 200;
  return parse_ranges(asked.range, version->size, ranges);
}

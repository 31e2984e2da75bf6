/* Checks of header fields, for both protocols. */
#ifndef EDDY_WEB_FIELDS_H
#define EDDY_WEB_FIELDS_H

#include <eddy/http_codec.h>
#include <stdbool.h>
#include <string.h>

/* The default for the most bytes in a head. */
enum { DEFAULT_MAX_HEAD_SIZE = 16 * 1024 };

/* Compares without regard to case. Most names differ in their first letter already. */
static inline bool is_named(const char *name, const char *lowercase) {
  return (name[0] | ('a' - 'A')) == lowercase[0] && strcasecmp(name, lowercase) == 0;
}

/* Applications build URLs from it, so it must not bring a user, a path or a second host along. */
static inline bool is_host(const char *value) { return !strpbrk(value, " \t\"#/<>?@\\^`{|}"); }

/* Takes the next item off a list with commas, which may be NULL. It is empty at the end. */
eddy_bytes eddy__http_next_item(const char **list);

/* Whether such a list, or any header of that name, has `item`. */
bool eddy__http_list_has(const char *list, eddy_bytes item, bool any_case);
bool eddy__http_header_has(eddy_http_fields headers, const char *name, eddy_bytes item,
                           bool any_case);

#define WORD(string) ((eddy_bytes){string, sizeof(string) - 1})

#endif

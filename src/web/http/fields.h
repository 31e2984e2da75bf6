/* Checks of header fields, for both protocols. */
#ifndef EDDY_WEB_FIELDS_H
#define EDDY_WEB_FIELDS_H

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

#endif

/* Text that grows, and keeps its memory from one message to the next. */
#ifndef EDDY_WEB_TEXT_H
#define EDDY_WEB_TEXT_H

#include <eddy/base.h>
#include <stdlib.h>
#include <string.h>

/* Starts out zeroed. A failure sticks until it is cleared, so one check can follow many appends. */
typedef struct {
  char *data;
  size_t size, capacity;
  bool failed;
} text;

static inline bool text_grow(text *self, size_t more) {
  size_t capacity = 2 * self->size + more + 256;
  char *data = realloc(self->data, capacity);
  if (!data) {
    self->failed = true;
    return false;
  }
  self->data = data;
  self->capacity = capacity;
  return true;
}

static inline void text_append(text *self, const void *bytes, size_t size) {
  if (size >= self->capacity - self->size && !text_grow(self, size))
    return;
  memcpy(self->data + self->size, bytes, size);
  self->size += size;
}

static inline void text_print(text *self, const char *string) {
  text_append(self, string, strlen(string));
}

enum { TEXT_DIGITS = 20 };

/* Writes a number at the end of `digits`, and returns its start. snprintf() would cost more than
 * the rest of a small response. */
static inline const char *format_number(uint64_t number, unsigned base, char digits[TEXT_DIGITS]) {
  char *first = digits + TEXT_DIGITS;
  do
    *--first = "0123456789abcdef"[number % base];
  while (number /= base);
  return first;
}

static inline void text_print_number(text *self, uint64_t number, unsigned base) {
  char digits[TEXT_DIGITS];
  const char *first = format_number(number, base, digits);
  text_append(self, first, digits + TEXT_DIGITS - first);
}

static inline void text_clear(text *self) {
  self->size = 0;
  self->failed = false;
}

static inline void text_free(text *self) {
  free(self->data);
  *self = (text){0};
}

#endif

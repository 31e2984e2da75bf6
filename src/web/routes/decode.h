/* What the router and the decoders of a request's parts share. All memory is the request's. */
#ifndef EDDY_WEB_ROUTES_DECODE_H
#define EDDY_WEB_ROUTES_DECODE_H

#include "../http/private.h"

#include <eddy/http_forms.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/scope.h>
#include <string.h>
#include <strings.h>

/* A field costs more memory than the two bytes that can ask for one. */
enum { MOST_FORM_FIELDS = 10000 };

typedef struct {
  eddy_bytes text;   /* its part of the path's text */
  const char *value; /* the same, but with a slash for each "%2F" that was sent */
} path_segment;

/* "/" has one segment, and "/a/" has two. Only the last can be empty. */
typedef struct {
  const char *text; /* as eddy_http_decoded_path() gives it */
  size_t count;
  path_segment segments[];
} decoded_path;

/* Each part is decoded when it is first asked for, and has a NULL until then. */
typedef struct decoded_parts {
  const decoded_path *path; /* stays NULL if there is a `path_fault` */
  const char *path_fault;
  eddy_form query, form, cookies;
} decoded_parts;

/* Removes all up to and including the next separator, and returns what came before that. */
static inline eddy_bytes cut(eddy_bytes *rest, char separator) {
  const char *found = memchr(rest->data, separator, rest->size);
  eddy_bytes before = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
  size_t used = before.size + (found != NULL);
  *rest = (eddy_bytes){rest->data + used, rest->size - used};
  return before;
}

static inline eddy_bytes trim(eddy_bytes bytes) {
  while (bytes.size > 0 && (*bytes.data == ' ' || *bytes.data == '\t'))
    bytes.data++, bytes.size--;
  while (bytes.size > 0 &&
         (bytes.data[bytes.size - 1] == ' ' || bytes.data[bytes.size - 1] == '\t'))
    bytes.size--;
  return bytes;
}

static inline eddy_bytes bytes_of(const char *text) { return (eddy_bytes){text, strlen(text)}; }

/* Compares in any case, and ignores the space around `bytes`. */
static inline bool is_word(eddy_bytes bytes, const char *word) {
  bytes = trim(bytes);
  return bytes.size == strlen(word) && strncasecmp(bytes.data, word, bytes.size) == 0;
}

static inline int hex_value(char digit) {
  if (digit >= '0' && digit <= '9')
    return digit - '0';
  return (digit | 0x20) >= 'a' && (digit | 0x20) <= 'f' ? (digit | 0x20) - 'a' + 10 : -1;
}

/* Returns the byte that the percent escape at `at` stands for, or -1 if none is there. */
static inline int escaped_byte(const char *at, const char *end) {
  if (*at != '%' || end - at < 3 || hex_value(at[1]) < 0 || hex_value(at[2]) < 0)
    return -1;
  return hex_value(at[1]) * 16 + hex_value(at[2]);
}

/* decode.c */

/* Returns the request's parts, or fails with -EBADF or -ENOMEM. */
int eddy__decoded_parts(const eddy_http_request *request, decoded_parts **parts);

/* For a call that cannot return `status`, so that a failure is not taken for a missing value. */
void eddy__raise_decoding_failure(int status);

/* Answers with a status and a line that gives the reason, which may be NULL. */
int eddy__refuse_request(eddy_http_request *request, int status, const char *reason);

typedef enum {
  ESCAPES_NONE,
  ESCAPES_QUOTED,     /* only those of a quote, CR and LF, as in the names of a multipart form */
  ESCAPES_PERCENT,    /* every percent escape */
  ESCAPES_URLENCODED, /* those, and a plus for a space */
} escape_rules;

/* Copies `raw` as a string of valid UTF-8 with no NUL inside. Returns NULL without memory. */
const char *eddy__decode_text(const eddy_http_request *request, eddy_bytes raw, escape_rules rules);

/* escape.c */

typedef bool escape_test(unsigned char byte);

size_t eddy__escaped_size(const char *text, escape_test *needs_escape);

/* Writes that many bytes, and returns their end. `out` needs room for one more. */
char *eddy__print_escaped(char *out, const char *text, escape_test *needs_escape);

/* path.c */

/* How much memory the decoding of `raw` takes. */
size_t eddy__path_space(const char *raw);

/* Decodes into that memory. Returns NULL, or what is wrong with the path. */
const char *eddy__split_path(const char *raw, decoded_path *path);

/* Like eddy__decoded_parts(), with either the path or its fault filled in. */
int eddy__decode_path(const eddy_http_request *request, decoded_parts **parts);

/* multipart.c */

/* `parameters` are those of the Content-Type. Fails with -ENOMEM, -E2BIG for too many fields, or
 * -EPROTO, which sets `fault`. */
int eddy__parse_multipart(const eddy_http_request *request, eddy_bytes parameters, eddy_bytes body,
                          eddy_form *form, const char **fault);

#endif

/* Shorthand for the client's tests. */
#ifndef EDDY_TESTS_FETCH_CLIENT_H
#define EDDY_TESTS_FETCH_CLIENT_H

#include "support.h"

#include <eddy/fetch.h>
#include <string.h>

#define HEADERS(...)                                                                               \
  { (const eddy_http_field[]){__VA_ARGS__}, COUNT(((const eddy_http_field[]){__VA_ARGS__})) }

typedef struct {
  char text[256];
} url_text;

static inline url_text url_of(const char *scheme, const char *address, const char *path) {
  url_text url;
  assert_in_range(snprintf(url.text, sizeof url.text, "%s://%s%s", scheme, address, path), 0,
                  sizeof url.text - 1);
  return url;
}

/* Lends the status and the body, as in "200 text", or else the name of the failure. */
static inline const char *outcome(url_text url, eddy_fetch_options options) {
  static char text[1024];
  eddy_response *response = NULL;
  eddy_bytes body;
  int status =
      eddy_fetch(url.text, &options, &response) ?: eddy_response_read(response, 900, &body);
  if (status == 0)
    snprintf(text, sizeof text, "%d %.*s", eddy_response_status(response), (int)body.size,
             body.data);
  eddy_response_close(response);
  return status < 0 ? eddy_code_name(status) : text;
}

#define assert_fetches(expected, url, ...)                                                         \
  assert_string_equal(outcome(url, (eddy_fetch_options){__VA_ARGS__}), expected)

#endif

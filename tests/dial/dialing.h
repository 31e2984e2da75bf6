/* Shorthand for the tests of dialing. */
#ifndef EDDY_TESTS_DIAL_DIALING_H
#define EDDY_TESTS_DIAL_DIALING_H

#include "fetch/dial.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
  char text[600];
} text;

__attribute__((format(printf, 1, 2))) static inline text format(const char *pattern, ...) {
  text made;
  va_list arguments;
  va_start(arguments, pattern);
  assert_in_range(vsnprintf(made.text, sizeof made.text, pattern, arguments), 0,
                  sizeof made.text - 1);
  va_end(arguments);
  return made;
}

/* Asks any proxy for a tunnel. */
static inline int dial(text url, text proxy, eddy_stream **stream) {
  fetch_url *parsed, *parsed_proxy;
  assert_ok(eddy__url_parse(url.text, NULL, &parsed));
  assert_ok(eddy__url_parse_proxy(proxy.text, &parsed_proxy));
  dial_request request = {.url = parsed, .proxy = parsed_proxy, .tunnel = true};
  int status = eddy__dial(&request, stream);
  free(parsed);
  free(parsed_proxy);
  return status;
}

static inline unsigned listen_here(eddy_listener **listener) {
  assert_ok(eddy_listen("127.0.0.1:0", NULL, listener));
  return eddy_listener_address(*listener)->port;
}

#endif

/* A table of routes, with its patterns parsed. table.c makes it, and router.c runs it. */
#ifndef EDDY_WEB_ROUTES_ROUTER_H
#define EDDY_WEB_ROUTES_ROUTER_H

#include "decode.h"

#include <eddy/routes.h>

typedef struct {
  eddy_bytes text;       /* to compare with a request's segment, unless this is a parameter */
  const char *parameter; /* its name, or NULL */
} pattern_segment;

typedef struct {
  size_t count; /* of the segments, without a wildcard */
  bool wildcard;
  bool wraps; /* it is there for the sake of a later route, so it is no reason for a 405 */
  bool cancel_on_disconnect;
  pattern_segment *segments;
  char *method;       /* or NULL for any */
  decoded_path *path; /* holds the segments' strings */
  eddy_http_handler *handler;
  void *data;
} parsed_route;

struct eddy_router {
  size_t count;
  parsed_route routes[];
};

/* Segments are short and mostly differ at once, so a call of memcmp() costs more than it saves. */
static inline bool same_bytes(eddy_bytes first, eddy_bytes second) {
  if (first.size != second.size)
    return false;
  for (size_t i = 0; i < first.size; i++)
    if (first.data[i] != second.data[i])
      return false;
  return true;
}

static inline bool takes_method(const parsed_route *route, const char *method) {
  return !route->method || strcmp(route->method, method) == 0 ||
         (strcmp(method, "HEAD") == 0 && strcmp(route->method, "GET") == 0);
}

static inline bool takes_count(const parsed_route *route, size_t count) {
  return route->wildcard ? count >= route->count : count == route->count;
}

static inline bool takes_segment(const pattern_segment *segment, eddy_bytes text) {
  return segment->parameter ? text.size > 0 : same_bytes(segment->text, text);
}

#endif

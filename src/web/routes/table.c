/* Parsing and checking a table of routes.
 *
 * A route that an earlier one hides is not refused: any handler may pass its request on. */
#include "router.h"

#include <stdlib.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static int bad_pattern(const char *pattern, const char *fault) {
  return eddy_fail(-EINVAL, "cannot use the route \"%s\": %s", pattern, fault);
}

/* `raw` is the segment as it was written, where an escape takes away a character's meaning. Returns
 * NULL, or what is wrong. */
static const char *add_segment(parsed_route *route, eddy_bytes raw) {
  const path_segment *decoded = &route->path->segments[route->count];
  if (same_bytes(raw, bytes_of("*")) && route->count + 1 == route->path->count) {
    route->wildcard = true;
    return NULL;
  }
  if (memchr(raw.data, '*', raw.size))
    return "a * must be the whole of the last segment";
  if (strcspn(raw.data, "{}") < raw.size)
    return "a parameter is written :name, without braces";
  if (strcspn(raw.data, "?# \t\r\n") < raw.size)
    return "a path has no query, fragment or space";
  const char *name = *raw.data == ':' ? decoded->value + 1 : NULL;
  if (name && (!*name || name[strspn(name, CAPITALS "abcdefghijklmnopqrstuvwxyz0123456789_")]))
    return "a parameter is a whole segment, named with letters, digits and underscores";
  for (size_t i = 0; name && i < route->count; i++)
    if (route->segments[i].parameter && strcmp(route->segments[i].parameter, name) == 0)
      return "two parameters have the same name";
  route->segments[route->count++] = (pattern_segment){decoded->text, name};
  return NULL;
}

static int parse_path(parsed_route *route, const char *pattern, const char *path) {
  route->path = malloc(eddy__path_space(path));
  if (!route->path)
    return -ENOMEM;
  const char *fault = eddy__split_path(path, route->path);
  if (fault)
    return bad_pattern(pattern, fault);
  route->segments = calloc(route->path->count, sizeof *route->segments);
  if (!route->segments)
    return -ENOMEM;
  eddy_bytes rest = bytes_of(path + 1);
  for (size_t i = 0; i < route->path->count && !fault; i++)
    fault = add_segment(route, cut(&rest, '/'));
  return fault ? bad_pattern(pattern, fault) : 0;
}

static int parse_route(parsed_route *route, const eddy_route *given) {
  const char *pattern = given->pattern, *path = pattern;
  *route = (parsed_route){.handler = given->handler,
                          .data = given->data,
                          .cancel_on_disconnect = given->cancel_on_disconnect};
  if (!given->handler)
    return bad_pattern(pattern, "it has no handler");
  if (*pattern != '/') {
    size_t size = strspn(pattern, CAPITALS "-_");
    if (size == 0 || pattern[size] != ' ')
      return bad_pattern(pattern,
                         "it must start with a slash, or a method in capitals and a space");
    route->method = strndup(pattern, size);
    if (!route->method)
      return -ENOMEM;
    path += size + strspn(pattern + size, " ");
  }
  return parse_path(route, pattern, path);
}

/* Whether `route` stands before every request for `later`, at least for one method. Then it must
 * pass requests on, or `later` would not be in the table. */
static bool wraps(const parsed_route *route, const parsed_route *later) {
  if (later->method ? !takes_method(route, later->method) : !route->wildcard)
    return false;
  if (!takes_count(route, later->count) || (later->wildcard && !route->wildcard))
    return false;
  for (size_t i = 0; i < route->count; i++)
    if (!takes_segment(&route->segments[i], later->segments[i].text) ||
        (later->segments[i].parameter && !route->segments[i].parameter))
      return false;
  return true;
}

int eddy_router_new(const eddy_route *routes, eddy_router **result) {
  size_t count = 0;
  while (routes[count].pattern)
    count++;
  if (routes[count].handler)
    return eddy_fail(-EINVAL, "route number %zu has no pattern", count + 1);
  eddy_router *router = calloc(1, sizeof *router + count * sizeof *router->routes);
  if (!router)
    return -ENOMEM;
  router->count = count;
  for (size_t i = 0; i < count; i++) {
    int status = parse_route(&router->routes[i], &routes[i]);
    if (status < 0) {
      eddy_router_free(router);
      return status;
    }
    for (parsed_route *earlier = router->routes; earlier < &router->routes[i]; earlier++)
      earlier->wraps = earlier->wraps || wraps(earlier, &router->routes[i]);
  }
  *result = router;
  return 0;
}

void eddy_router_free(eddy_router *router) {
  for (size_t i = 0; router && i < router->count; i++) {
    free(router->routes[i].method);
    free(router->routes[i].path);
    free(router->routes[i].segments);
  }
  free(router);
}

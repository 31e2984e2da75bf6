/* Taking a request through a table of routes.
 *
 * A request only moves forward. eddy_http_route() runs the first route that matches, each
 * eddy_http_next() runs the one after that, and past the last comes the 404 or 405. Once any
 * handler has returned, the way is `closed`. Otherwise a wrapper that called eddy_http_next()
 * again, say to retry, would go on from behind the route that had just refused the request.
 *
 * The match stays with the request, since tasks that a handler starts may ask for parameters after
 * it has returned. */
#include "router.h"

#include <assert.h>

typedef struct route_match {
  const eddy_router *router;
  const decoded_path *path;
  const parsed_route *route; /* the last that was run, or NULL */
  bool closed;
} route_match;

static inline bool takes_path(const parsed_route *route, const decoded_path *path) {
  if (!takes_count(route, path->count))
    return false;
  for (size_t i = 0; i < route->count; i++)
    if (!takes_segment(&route->segments[i], path->segments[i].text))
      return false;
  return true;
}

/* A route that takes the request's own method has passed it on, so it does not count. */
static bool offers_other_method(const parsed_route *route, const route_match *match,
                                const char *method) {
  return !route->wraps && !takes_method(route, method) && takes_path(route, match->path);
}

/* `list` has ", " before each method. */
static void list_once(char *list, const char *method) {
  size_t size = strlen(method);
  for (const char *at = list; (at = strchr(at, ' ')); at++)
    if (strcspn(at + 1, ",") == size && memcmp(at + 1, method, size) == 0)
      return;
  stpcpy(stpcpy(list + strlen(list), ", "), method);
}

static int answer_unrouted(eddy_http_request *request, const route_match *match) {
  const char *method = eddy_http_method(request);
  const parsed_route *first = match->router->routes, *end = first + match->router->count;
  size_t size = 0;
  for (const parsed_route *route = first; route < end; route++)
    if (offers_other_method(route, match, method))
      size += strlen(route->method) + sizeof ", , HEAD";
  if (size == 0)
    return eddy__refuse_request(request, 404, NULL);
  char *allowed = eddy__http_allocate(request, size);
  if (!allowed)
    return -ENOMEM;
  *allowed = '\0';
  for (const parsed_route *route = first; route < end; route++) {
    if (!offers_other_method(route, match, method))
      continue;
    list_once(allowed, route->method);
    if (takes_method(route, "HEAD"))
      list_once(allowed, "HEAD");
  }
  EDDY_TRY(eddy_http_add_header(request, "Allow", allowed + strlen(", ")));
  return eddy__refuse_request(request, 405, NULL);
}

static int run_route(eddy_http_request *request, route_match *match, const parsed_route *route) {
  match->route = route;
  if (route->cancel_on_disconnect)
    EDDY_TRY(eddy_http_cancel_on_disconnect(request));
  return route->handler(request, route->data);
}

static int run_next(eddy_http_request *request, route_match *match) {
  assert(!match->closed);
  const char *method = eddy_http_method(request);
  const parsed_route *route = match->route ? match->route + 1 : match->router->routes;
  const parsed_route *end = match->router->routes + match->router->count;
  while (route < end && !(takes_path(route, match->path) && takes_method(route, method)))
    route++;
  int status = route < end ? run_route(request, match, route) : answer_unrouted(request, match);
  match->closed = true;
  return status;
}

int eddy_http_route(eddy_http_request *request, void *router) {
  decoded_parts *parts;
  EDDY_TRY(eddy__decode_path(request, &parts));
  if (!parts->path)
    return eddy__refuse_request(request, 400, parts->path_fault);
  route_match *match = eddy__http_allocate(request, sizeof *match);
  if (!match)
    return -ENOMEM;
  *match = (route_match){.router = router, .path = parts->path};
  eddy__http_notes(request)->route = match;
  return run_next(request, match);
}

int eddy_http_next(eddy_http_request *request) {
  const request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  if (!notes->route)
    return eddy_fail(-EINVAL, "eddy_http_next() is called for a request that no router has");
  if (notes->route->closed)
    return eddy_fail(-EALREADY, "eddy_http_next() is called twice, or after its handler returned");
  return run_next(request, notes->route);
}

const char *eddy_http_parameter(const eddy_http_request *request, const char *name) {
  const request_notes *notes = eddy__http_notes(request);
  if (!notes)
    eddy_print_mistake(-EBADF);
  if (!notes || !notes->route || !notes->route->route)
    return NULL;
  const parsed_route *route = notes->route->route;
  const decoded_path *path = notes->route->path;
  for (size_t i = 0; i < route->count; i++)
    if (route->segments[i].parameter && strcmp(route->segments[i].parameter, name) == 0)
      return path->segments[i].value;
  if (!route->wildcard || strcmp(name, "*") != 0)
    return NULL;
  return path->count > route->count ? path->segments[route->count].text.data : "";
}

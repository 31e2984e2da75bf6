/* Routes, in libeddy-web: a table that picks a handler by method and path.
 *
 *     static const eddy_route ROUTES[] = {
 *         {"GET /users/:name", get_user},
 *         {"POST /users", add_user, &database},
 *         {0},
 *     };
 *     ...
 *     EDDY_TRY(eddy_router_new(ROUTES, &router));
 *     EDDY_DEFER(eddy_router_free, router);
 *     return eddy_http_serve("127.0.0.1:8080", eddy_http_route, router, NULL);
 *
 * A pattern is a path, with a method and a space before it unless any method will do. GET matches
 * HEAD too. Each segment of the path is one of these:
 *
 *     text     that text, however the client encodes it
 *     :name    any one segment that is not empty
 *     *        only at the end: the rest of the path, which may be nothing, even without the slash
 *
 * In text, write a space or one of `%?#*{}` as its percent escape, and so a colon at the start. */
#ifndef EDDY_ROUTES_H
#define EDDY_ROUTES_H

#include <eddy/http_forms.h>

EDDY_BEGIN_DECLS

/* A row of a table leaves out the fields that it does not need. -Wextra warns of that, and neither
 * GCC nor Clang can exempt one type, so the warning is off in a file that includes this. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/* A table of these ends with {0}. */
typedef struct eddy_route {
  const char *pattern;
  eddy_http_handler *handler;
  void *data;
  bool cancel_on_disconnect; /* as if the handler began with eddy_http_cancel_on_disconnect() */
} eddy_route;

/* It never changes, so servers on any number of threads may share one. */
typedef struct eddy_router eddy_router;

/* Makes a router from a copy of the table, for the caller to free. Any thread, with or without a
 * loop. Fails with -ENOMEM, or with -EINVAL and a message that names the pattern if a route has no
 * handler, or its pattern is malformed or can match no request. */
int eddy_router_new(const eddy_route *routes, eddy_router **router);

/* Frees a router, once the servers that use it have ended. Any thread. NULL is allowed. */
void eddy_router_free(eddy_router *router);

/* A handler whose data is a router. It runs the first route that matches, and returns what that
 * does. With none it answers 405 and an Allow header if the path has routes for other methods, and
 * otherwise 404. A path that eddy_http_decoded_path() refuses gets a 400, and reaches no route. */
int eddy_http_route(eddy_http_request *request, void *router);

/* Passes the request on to the next route that matches, or to the 404 or 405, and returns what that
 * does. So a route can wrap those after it, to log or to ask for a login. A handler may call it
 * once, in a task, before it returns. Fails with -EALREADY after that, and with -EINVAL if no
 * router has the request. */
int eddy_http_next(eddy_http_request *request);

/* Returns a parameter of the route that was run last, or NULL if it has none of that name. It is
 * decoded, valid UTF-8, and borrowed from the request. It holds a slash if the client sent "%2F".
 * The name "*" gives the wildcard: the rest of eddy_http_decoded_path(), with no slash before it.
 */
const char *eddy_http_parameter(const eddy_http_request *request, const char *name);

EDDY_END_DECLS

#endif

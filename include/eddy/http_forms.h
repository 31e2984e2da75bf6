/* A request's path, query, form and cookies, decoded. In libeddy-web; it needs no router.
 *
 *     const char *page = eddy_http_query_value(request, "page");
 *     eddy_form form;
 *     EDDY_TRY(eddy_http_read_form(request, &form));
 *     const char *title = eddy_form_value(form, "title");
 *
 * All that these return is borrowed from the request, and all but a file's contents is valid UTF-8.
 * Fields are decoded as browsers do it: a percent sign that starts no escape stays, and bytes that
 * are not UTF-8 become U+FFFD. So does a NUL, which would cut a string short. Names are compared
 * exactly.
 *
 * A call that has no way to return -ENOMEM raises it, which cancels the handler. */
#ifndef EDDY_HTTP_FORMS_H
#define EDDY_HTTP_FORMS_H

#include <eddy/http.h>

EDDY_BEGIN_DECLS

/* A field of a query or a form, or a cookie. */
typedef struct eddy_form_field {
  const char *name;
  const char *value; /* for a file, its bytes as they came, with a NUL after them */
  size_t size;       /* of the value */
  /* These are NULL unless it is a file, and are only the client's word. The name has no folder, and
   * is "" in place of "." or "..". */
  const char *filename, *type;
} eddy_form_field;

/* Fields in the order sent. A name may repeat. */
typedef struct eddy_form {
  const eddy_form_field *items;
  size_t count;
} eddy_form;

/* Returns the value of the first field with that name that is not a file, or NULL. */
const char *eddy_form_value(eddy_form form, const char *name);

/* Returns the first file with that name. Returns NULL if there is none, or the user chose none. */
const eddy_form_field *eddy_form_file(eddy_form form, const char *name);

/* Returns the path, decoded but for "%2F", which stays so that it cannot pass for a separator.
 * Returns NULL, which calls for a 400, if the path has a bad escape, a NUL, bytes that are not
 * UTF-8, "//", or a "." or ".." segment in any spelling. In a route's handler it is never NULL. */
const char *eddy_http_decoded_path(const eddy_http_request *request);

/* The query's fields, and the value of the first with a name, or NULL. */
eddy_form eddy_http_query_fields(const eddy_http_request *request);
const char *eddy_http_query_value(const eddy_http_request *request, const char *name);

/* Returns `text` with percent escapes, so that it stays one segment of a path, or one name or value
 * of a query, in a URL that you build. A segment that is just "." or ".." cannot be escaped; a
 * route's parameter never is one. */
const char *eddy_http_escape(const eddy_http_request *request, const char *text);

/* Reads the body as a form: application/x-www-form-urlencoded or multipart/form-data. A second call
 * gives the same form. Fails as eddy_http_read_body() does, or with -EPROTO once it has answered
 * the request itself and cancelled the handler: with 415 for another type, 400 for a malformed
 * form, or 413 for more than 10,000 fields. */
int eddy_http_read_form(eddy_http_request *request, eddy_form *form);
#define eddy_http_read_form(...) EDDY_SITED(eddy_http_read_form, __VA_ARGS__)
eddy_id eddy_http_read_form_cb(eddy_http_request *request, eddy_form *form, eddy_callback *callback,
                               void *data);
#define eddy_http_read_form_cb(...) EDDY_SITED(eddy_http_read_form_cb, __VA_ARGS__)

/* The request's cookies, and the value of the first with a name, or NULL. A value loses any quotes
 * around it and has its percent escapes decoded. A plus sign stays, and names are as they came. */
eddy_form eddy_http_cookies(const eddy_http_request *request);
const char *eddy_http_cookie(const eddy_http_request *request, const char *name);

/* Which requests from other sites carry a cookie. */
typedef enum eddy_same_site {
  EDDY_SAME_SITE_LAX,    /* only those that follow a link */
  EDDY_SAME_SITE_STRICT, /* none */
  EDDY_SAME_SITE_NONE,   /* all */
} eddy_same_site;

typedef struct eddy_cookie_options {
  eddy_time max_age;  /* rounded up to seconds; default: until the browser closes */
  const char *path;   /* default: "/" */
  const char *domain; /* shares it with that domain's subdomains; default: this host alone */
  eddy_same_site same_site;
  bool allow_scripts;    /* leaves out HttpOnly, so that the page's scripts can read it */
  bool allow_plain_http; /* leaves out Secure, so that it also travels without TLS */
} eddy_cookie_options;

/* Adds a cookie to the response, or deletes it if `value` is NULL. The value is any text: it is
 * escaped so that eddy_http_cookie() gives it back. Fails as eddy_http_add_header() does, with
 * -EILSEQ for a value that is not UTF-8, and for a cookie that browsers would drop or misread:
 * -EMSGSIZE if the name and the escaped value pass 4096 bytes, and otherwise -EINVAL. */
int eddy_http_set_cookie(eddy_http_request *request, const char *name, const char *value,
                         const eddy_cookie_options *options);

EDDY_END_DECLS

#endif

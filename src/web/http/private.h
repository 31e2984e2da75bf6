/* What the server offers to the rest of libeddy-web, beyond <eddy/http.h>. Each call takes a
 * request whose handler is running, unless it says that it can fail with -EBADF. */
#ifndef EDDY_WEB_HTTP_PRIVATE_H
#define EDDY_WEB_HTTP_PRIVATE_H

#include <eddy/file.h>
#include <eddy/http.h>

/* What other modules remember about a request. It starts out zeroed. */
typedef struct {
  struct route_match *route;
  struct decoded_parts *decoded;
  eddy_value events; /* dropped once the handler, and all that it started, has ended */
  /* Called in the request's task once the handler and its scope have ended, with their result,
   * which it replaces. It may wait, and still use the request. */
  int (*finish)(int status, void *data);
  void *finish_data;
} request_notes;

/* Returns NULL, after eddy_fail(-EBADF), if the handler has ended. */
request_notes *eddy__http_notes(const eddy_http_request *request);

/* Returns aligned memory that lasts as long as the request, or NULL. */
void *eddy__http_allocate(const eddy_http_request *request, size_t size);

/* True if the handler has added a Content-Type header. */
bool eddy__http_has_type(const eddy_http_request *request);

/* Adds whole header lines, "Name: value\r\n", that are known to be valid and hold no Date. One of
 * them is a Content-Type if `typed`. Fails with -EALREADY or -ENOMEM. */
int eddy__http_add_lines(eddy_http_request *request, eddy_bytes lines, bool typed);

/* Writes a time as HTTP does, "Sun, 06 Nov 1994 08:49:37 GMT", with a NUL. */
enum { HTTP_DATE_SIZE = 30 };
void eddy__http_format_date(int64_t seconds, char date[HTTP_DATE_SIZE]);

/* Like eddy_http_write() of a part of a file, in a response of a stated length, without a copy.
 * Fails with -ENOTSUP, having sent nothing, where that cannot be done, as over TLS or HTTP/2. */
int eddy__http_send_file(eddy_http_request *request, eddy_file *file, int64_t offset, int64_t size);

/* Like eddy_http_write(), from a task or not, without waiting. The caller does the bounding, with
 * eddy__http_unsent(). Fails with -EBUSY while another write waits. */
int eddy__http_write_now(eddy_http_request *request, const void *bytes, size_t size);

/* How many written bytes of the response the client has yet to take. */
size_t eddy__http_unsent(const eddy_http_request *request);

/* Cancels the handler, because of its client. Whatever the handler then returns is not reported. If
 * that is a failure, the response is cut short; an upgraded connection is reset. */
void eddy__http_abandon(eddy_http_request *request);

/* Cancels the handler. If it then fails with -ECANCELED, its streamed response still ends in the
 * ordinary way. */
void eddy__http_end_early(eddy_http_request *request);

#endif

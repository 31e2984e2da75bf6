/* A tunnel through an HTTP proxy: RFC 9110, section 9.3.6. */
#include "proxy.h"

#include <eddy/http_codec.h>
#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ANSWER = 64 * 1024 }; /* with any 1xx heads */

static int send_request(eddy_stream *stream, const fetch_url *proxy, const fetch_url *url) {
  bool ipv6 = strchr(url->host, ':');
  char target[sizeof "[]:65535" + 255];
  snprintf(target, sizeof target, ipv6 ? "[%.*s]:%u" : "%.*s:%u", (int)strcspn(url->host, "%"),
           url->host, url->port);
  char *credentials = proxy->user ? eddy__basic_credentials(proxy) : NULL;
  if (proxy->user && !credentials)
    return -ENOMEM;
  const char *texts[] = {"CONNECT ",
                         target,
                         " HTTP/1.1\r\nHost: ",
                         target,
                         "\r\nUser-Agent: eddy",
                         credentials ? "\r\nProxy-Authorization: " : "",
                         credentials ?: "",
                         "\r\n\r\n"};
  eddy_bytes pieces[sizeof texts / sizeof *texts];
  for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
    pieces[i] = (eddy_bytes){texts[i], strlen(texts[i])};
  int status = eddy_writev(stream, pieces, sizeof pieces / sizeof *pieces);
  free(credentials);
  return status;
}

/* Returns the status of the final head, and leaves what follows that unread. */
static int read_status(eddy_stream *stream, eddy_http_parser *parser) {
  eddy_http_event event = {.kind = EDDY_HTTP_MORE};
  for (size_t total = 0; total <= MAX_ANSWER;) {
    if (event.kind == EDDY_HTTP_MORE) {
      ssize_t size = eddy_peek(stream, 1, NULL);
      EDDY_TRY(size ?: eddy_fail(-ECONNRESET, "the proxy hung up"));
    }
    eddy_bytes unread = eddy_stream_unread(stream);
    ssize_t used = eddy_http_parse(parser, unread.data, unread.size, &event);
    EDDY_TRY(eddy_wrap((int)used, "the proxy's answer is malformed"));
    eddy_stream_consume(stream, used);
    total += used;
    int status = event.kind == EDDY_HTTP_HEAD ? eddy_http_parser_message(parser)->status : 100;
    if (status / 100 != 1 || status == 101)
      return status;
  }
  return eddy_fail(-EMSGSIZE, "the proxy's answer is too long");
}

static int code_of(int status) {
  if (status == 401 || status == 403 || status == 407)
    return -EACCES;
  if (status == 504)
    return -ETIMEDOUT;
  return status >= 400 ? -ECONNREFUSED : -EPROTO;
}

int eddy__proxy_tunnel(eddy_stream *stream, const fetch_url *proxy, const fetch_url *url) {
  EDDY_TRY(send_request(stream, proxy, url));
  eddy_http_parser *parser;
  eddy_http_parser_options options = {.responses = true, .max_head_size = MAX_ANSWER};
  EDDY_TRY(eddy_http_parser_new(&options, &parser));
  eddy_http_parser_set_method(parser, "CONNECT");
  int status = read_status(stream, parser);
  eddy_http_parser_free(parser);
  EDDY_TRY(status);
  if (status / 100 == 2)
    return 0;
  return eddy_fail(code_of(status), "the proxy refused a tunnel to %s: %d %s", url->authority,
                   status, eddy_http_reason(status));
}

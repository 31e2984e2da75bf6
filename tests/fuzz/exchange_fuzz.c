/* The HTTP client's exchanges, in HTTP/1.1 and HTTP/2. The first byte picks what the client asks,
 * and the rest is what servers answer, on whichever connection reads next. At each PAUSE byte they
 * wait for the client to act, and at the end they hang up. */
#include "fetch/dial.h"
#include "fuzz.h"

#include <eddy/lowlevel/transport.h>

enum { PAUSE = 0xfe, REQUESTS = 3, MOST_CONNECTIONS = 128 };

/* The bits of the first byte. */
enum { HTTP2 = 1, AT_ONCE = 2, POST = 4, HEAD = 8, EXPECTS = 16, DECODES = 32, TRICKLES = 64 };

static unsigned choices;
static eddy_bytes unsent;
static bool paused;
static eddy_stream *connections[MOST_CONNECTIONS];

static ssize_t read_server(void *state, void *room, size_t size) {
  if (paused)
    return -EAGAIN;
  size_t count = 0, most = choices & TRICKLES ? 1 : size;
  while (count < most && unsent.size > 0 && !paused) {
    unsigned char byte = *take(&unsent, 1).data;
    paused = byte == PAUSE;
    if (!paused)
      ((unsigned char *)room)[count++] = byte;
  }
  return count == 0 && paused ? -EAGAIN : (ssize_t)count;
}

static ssize_t write_server(void *state, const void *bytes, size_t size) { return (ssize_t)size; }

static void close_server(void *place) { *(eddy_stream **)place = NULL; }

int __wrap_eddy__dial(const dial_request *request, eddy_stream **stream) {
  static const eddy_transport transport = {"server", read_server, write_server,
                                           .close = close_server};
  eddy_stream **place = connections;
  while (*place)
    CHECK(++place < connections + MOST_CONNECTIONS);
  EDDY_TRY(eddy_stream_new(&transport, (void *)place, NULL, place));
  *stream = *place;
  return 0;
}

/* The clock is virtual, so it moves only once the client has done all that it can. */
static int end_pauses(void *data) {
  while (eddy_sleep(EDDY_MS(100)) == 0) {
    paused = false;
    for (size_t i = 0; i < MOST_CONNECTIONS; i++)
      if (connections[i])
        eddy_stream_wake(connections[i]);
  }
  return 0;
}

static void check_whole(const eddy_response *response, eddy_bytes body) {
  int status = eddy_response_status(response);
  const char *length = eddy_response_header(response, "Content-Length");
  CHECK(status == 101 || (status >= 200 && status <= 999));
  if (choices & HEAD || status == 101 || status == 204 || status == 304)
    CHECK(body.size == 0);
  else if (length && !(choices & DECODES))
    CHECK(body.size == strtoull(length, NULL, 10));
}

static int ask(void *data) {
  static const char upload[100000]; /* more than HTTP/2's first window */
  static const eddy_http_field expect = {"Expect", "100-continue"};
  eddy_fetch_options options = {
      .method = choices & HEAD ? "HEAD" : NULL,
      .headers = {&expect, choices & EXPECTS ? 1 : 0},
      .keep_encoding = !(choices & DECODES),
      .protocol = choices & HTTP2 ? EDDY_FETCH_HTTP2_ONLY : EDDY_FETCH_HTTP1,
  };
  if (choices & POST && !(choices & HEAD))
    options.body = (eddy_bytes){upload, sizeof upload};
  EDDY_AUTO eddy_response *response = NULL;
  eddy_bytes body;
  int result = eddy_fetch("http://a.test/", &options, &response)
                   ?: eddy_response_read(response, 1 << 20, &body);
  if (result == 0)
    check_whole(response, body);
  else
    CHECK(!replaying && is_explained(result));
  return 0;
}

static int ask_all(void) {
  EDDY_SCOPE(scope);
  for (int i = 0; i < REQUESTS; i++)
    EDDY_TRY(choices & AT_ONCE ? eddy_spawn(scope, ask, NULL) : ask(NULL));
  return eddy_scope_join(scope);
}

static int check(void *data) {
  unsent = *(eddy_bytes *)data;
  choices = unsent.size ? (unsigned char)*take(&unsent, 1).data : 0;
  paused = true;
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, end_pauses, NULL));
  return ask_all();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_input(data, size, true, check);
  for (size_t i = 0; i < MOST_CONNECTIONS; i++)
    CHECK(!connections[i]);
  return 0;
}

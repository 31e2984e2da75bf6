/* A proxy's answers. The first byte picks the kind of proxy. However the rest is cut up on its way,
 * the result is the same, and so is what is left for the tunnel. */
#include "fetch/proxy.h"
#include "fuzz.h"

#include <eddy/lowlevel/transport.h>

typedef struct {
  eddy_bytes unsent;
  size_t piece;
} mock_proxy;

static ssize_t read_proxy(void *state, void *room, size_t size) {
  mock_proxy *proxy = state;
  eddy_bytes piece = take(&proxy->unsent, MIN(size, proxy->piece));
  memcpy(room, piece.data, piece.size);
  return (ssize_t)piece.size;
}

static ssize_t write_proxy(void *state, const void *bytes, size_t size) { return (ssize_t)size; }

static void close_proxy(void *state) {}

/* Returns how many bytes are left, or the failure. */
static int64_t pass(const fetch_url *proxy, const fetch_url *url, mock_proxy mock) {
  static const eddy_transport transport = {"proxy", read_proxy, write_proxy, .close = close_proxy};
  eddy_stream *stream;
  CHECK(eddy_stream_new(&transport, &mock, NULL, &stream) == 0);
  int result =
      (proxy->scheme[0] == 's' ? eddy__proxy_socks : eddy__proxy_tunnel)(stream, proxy, url);
  CHECK(result == 0 || is_explained(result));
  size_t left = mock.unsent.size + eddy_stream_unread(stream).size;
  eddy_stream_reset(stream);
  return result ?: (int64_t)left;
}

static int check(void *data) {
  static const char *const proxies[] = {"http://u:p@p", "socks5h://u:p@p", "socks5h://p",
                                        "socks4a://u@p"};
  eddy_bytes answers = *(eddy_bytes *)data, kind = take(&answers, 1);
  fetch_url *proxy, *url;
  CHECK(eddy__url_parse_proxy(proxies[kind.size ? kind.data[0] & 3 : 0], &proxy) == 0);
  CHECK(eddy__url_parse("https://a.test/", NULL, &url) == 0);
  CHECK(pass(proxy, url, (mock_proxy){answers, SIZE_MAX}) ==
        pass(proxy, url, (mock_proxy){answers, 1}));
  free(proxy);
  free(url);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_input(data, size, true, check);
}

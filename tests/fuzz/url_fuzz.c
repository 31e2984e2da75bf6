/* URLs. The input is a URL, which is also tried as a proxy, a NUL, and a Location. */
#include "fetch/url.h"
#include "fuzz.h"

/* Nothing can end a request's line or header, and the text names the same place again. */
static void check_url(const fetch_url *url) {
  for (const char *next = url->text; *next; next++)
    CHECK(*next > ' ' && *next < 0x7f);
  CHECK(url->target[0] == '/' && !strchr(url->target, '#') && strstr(url->text, url->target));
  CHECK(url->host[0] && strlen(url->host) < 256 && !strpbrk(url->authority, "/@%?# "));
  CHECK(!url->user == !url->password);
  fetch_url *again;
  CHECK(eddy__url_parse(url->text, NULL, &again) == 0);
  CHECK(strcmp(again->text, url->text) == 0 && strcmp(again->host, url->host) == 0);
  CHECK(again->port == url->port && strcmp(again->target, url->target) == 0);
  CHECK(!url->user || (!strcmp(again->user, url->user) && !strcmp(again->password, url->password)));
  free(again);
}

static bool accepted(int result) {
  CHECK(result == 0 || ((result == -EINVAL || result == -EPROTONOSUPPORT) && is_explained(result)));
  return result == 0;
}

static int check(void *data) {
  const eddy_bytes *input = data;
  BUFFER(texts);
  append(&texts, input->data, input->size);
  append(&texts, "", 1);
  fetch_url *url = NULL, *next = NULL, *proxy = NULL;
  if (accepted(eddy__url_parse_proxy(texts.data, &proxy)) && proxy && proxy->user)
    free(eddy__basic_credentials(proxy));
  if (accepted(eddy__url_parse(texts.data, NULL, &url))) {
    check_url(url);
    if (accepted(eddy__url_parse(texts.data + strlen(texts.data) + 1, url, &next)))
      check_url(next);
  }
  free(url);
  free(next);
  free(proxy);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_input(data, size, true, check);
}

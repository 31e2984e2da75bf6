/* Reads a base and a Location, each ended by a NUL, again and again, and prints each result. */
#include "fetch/url.h"
#include "support.h"

#include <stdlib.h>

static int resolve_all(void *unused) {
  char *texts[2] = {0};
  size_t sizes[2] = {0};
  while (getdelim(&texts[0], &sizes[0], 0, stdin) > 0 &&
         getdelim(&texts[1], &sizes[1], 0, stdin) > 0) {
    fetch_url *base, *url = NULL;
    assert_ok(eddy__url_parse(texts[0], NULL, &base));
    if (eddy__url_parse(texts[1], base, &url) == 0)
      printf("%s %s %s\n", url->text, url->authority, url->target);
    else
      puts("refused");
    free(base);
    free(url);
  }
  free(texts[0]);
  free(texts[1]);
  return 0;
}

int main(void) { return eddy_main(resolve_all, NULL); }

/* Works through a list, three items at a time, and gives up after a deadline.
 *
 *     limit-and-deadline [MILLISECONDS] */
#include <eddy/eddy.h>
#include <stdlib.h>

typedef struct page {
  const char *name;
  int milliseconds;
} page;

static page pages[] = {{"index", 30}, {"about", 10}, {"archive", 400}, {"news", 40}, {"shop", 50}};

static int render(void *data) {
  const page *page = data;
  int status = eddy_sleep(EDDY_MS(page->milliseconds)); /* stands in for real work */
  printf("%s: %s\n", page->name, status == -ECANCELED ? "cancelled" : "rendered");
  return status;
}

static int render_all(void *timeout) {
  EDDY_SCOPE(scope, .name = "rendering", .timeout = *(eddy_time *)timeout, .limit = 3);
  for (size_t i = 0; i < sizeof pages / sizeof *pages; i++)
    EDDY_TRY(eddy_spawn(scope, render, &pages[i])); /* waits at the limit */
  return eddy_scope_join(scope); /* the first failure, or -ETIMEDOUT; every task has ended */
}

int main(int argc, char **argv) {
  eddy_time timeout = EDDY_MS(argc > 1 ? strtol(argv[1], NULL, 10) : 5000);
  return eddy_main(render_all, &timeout);
}

/* Lists every folder as soon as it is found, so the pool's threads all work, and entries come in no
 * fixed order. Prints the time for each. Usage: walk ROOT COUNT */
#include "bench.h"

#include <uv.h>

static long found;

static void visit(uv_fs_t *listing);

static void list(const char *path) {
  uv_fs_t *listing = malloc(sizeof *listing);
  BENCH_CHECK(listing && uv_fs_scandir(uv_default_loop(), listing, path, 0, visit) == 0);
}

static void visit(uv_fs_t *listing) {
  BENCH_CHECK(listing->result >= 0);
  for (uv_dirent_t entry; uv_fs_scandir_next(listing, &entry) == 0; found++) {
    if (entry.type != UV_DIRENT_DIR)
      continue;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", listing->path, entry.name);
    list(path);
  }
  uv_fs_req_cleanup(listing);
  free(listing);
}

int main(int argc, char **argv) {
  long count = bench_argument(argc, argv, 2);
  double start = bench_now();
  list(argv[1]);
  BENCH_CHECK(uv_run(uv_default_loop(), UV_RUN_DEFAULT) == 0 && found == count);
  return bench_report((bench_now() - start) / (double)count);
}

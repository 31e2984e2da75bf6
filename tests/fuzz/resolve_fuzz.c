/* Module resolution. resolve.js has the checks. */
#include "script.h"

#include <sys/stat.h>

static bool resolving; /* libFuzzer has files too */

int __real_stat(const char *path, struct stat *status);

/* The loader asks this of every path before it uses it. To it, only our own files exist. */
int __wrap_stat(const char *path, struct stat *status) {
  bool inside = starts(literal(path), own_folder()) && path[strlen(own_folder())] == '/';
  if (!resolving || (inside && !strstr(path, "/..")) || !strcmp(path, SOURCE_FOLDER "resolve.js") ||
      !strcmp(path, SOURCE_FOLDER "choices.js"))
    return __real_stat(path, status);
  errno = ENOENT;
  return -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  resolving = true;
  run_script(SOURCE_FOLDER "resolve.js", data, size);
  resolving = false;
  return 0;
}

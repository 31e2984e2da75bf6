#include "scratch.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *directory;
static int descriptors;

int enter_scratch(void **state) {
  assert_true(asprintf(&directory, "%s/eddy-test-XXXXXX", getenv("TMPDIR") ?: "/tmp") > 0);
  assert_non_null(mkdtemp(directory));
  assert_int_equal(chdir(directory), 0);
  umask(022);
  descriptors = count_descriptors();
  return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place) {
  return remove(path);
}

int leave_scratch(void **state) {
  assert_int_equal(count_descriptors(), descriptors);
  assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
  assert_int_equal(chdir("/"), 0);
  assert_int_equal(nftw(directory, remove_one, 16, FTW_DEPTH | FTW_PHYS), 0);
  free(directory);
  return 0;
}

void put_text(const char *path, const char *text) {
  FILE *file = fopen(path, "we");
  assert_non_null(file);
  assert_true(fputs(text, file) >= 0);
  assert_int_equal(fclose(file), 0);
}

const char *get_text(const char *path) {
  static char text[4096];
  FILE *file = fopen(path, "re");
  if (!file)
    return "(missing)";
  text[fread(text, 1, sizeof text - 1, file)] = '\0';
  fclose(file);
  return text;
}

char *make_pattern(size_t size) {
  char *bytes = malloc(size + 1);
  assert_non_null(bytes);
  for (size_t i = 0; i < size; i++)
    bytes[i] = (char)(i * 2654435761u >> 13);
  return bytes;
}

bool process_ended(pid_t pid) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/status", pid);
  const char *state = strstr(get_text(path), "State:\t");
  return !state || strchr("ZX", state[strlen("State:\t")]);
}

#include "fuzz.h"

#include <ftw.h>
#include <stdarg.h>
#include <stdio.h>

bool replaying;

void fail_check(const char *text, const char *file, int line) {
  fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, text);
  eddy_error *error = eddy_error_swap(NULL);
  if (error)
    eddy_error_print(error, stderr);
  abort();
}

/* Setting up a ring would take longer than most inputs do. */
__attribute__((constructor)) static void prefer_epoll(void) { setenv("EDDY_BACKEND", "epoll", 0); }

typedef struct {
  eddy_bytes input;
  eddy_fn *body;
  bool ended;
} trial;

static int run_trial(void *data) {
  trial *self = data;
  CHECK(self->body(&self->input) == 0);
  self->ended = true;
  return 0;
}

int run_input(const uint8_t *data, size_t size, bool virtual_time, eddy_fn *body) {
  eddy_loop *loop;
  trial self = {.input = {(const char *)data, size}, .body = body};
  CHECK(eddy_loop_new(&(eddy_loop_options){.virtual_time = virtual_time}, &loop) == 0);
  CHECK(eddy_spawn(NULL, run_trial, &self) == 0);
  CHECK(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE) == 0 && self.ended);
  CHECK(eddy_loop_free(loop) == 0);
  return 0;
}

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
  return remove(path);
}

static void remove_folder(void) { nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }

const char *own_folder(void) {
  if (*folder)
    return folder;
  BUFFER(pattern);
  append_format(&pattern, "%s/eddy-fuzz-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);
  CHECK(mkdtemp(pattern.data) && realpath(pattern.data, folder));
  setenv("TMPDIR", folder, 1);
  atexit(remove_folder);
  return folder;
}

bool is_explained(int64_t result) {
  eddy_error *error = eddy_error_swap(NULL);
  bool explained = error && eddy_error_code(error) == result && *eddy_error_message(error);
  eddy_error_release(error);
  return explained;
}

void buffer_free(buffer *self) {
  free(self->data);
  *self = (buffer){0};
}

void append(buffer *self, const void *bytes, size_t size) {
  if (self->size + size >= self->capacity) {
    self->capacity = 2 * (self->size + size) + 64;
    char *larger = realloc(self->data, self->capacity);
    CHECK(larger);
    self->data = larger;
  }
  if (size)
    memcpy(self->data + self->size, bytes, size);
  self->size += size;
  self->data[self->size] = '\0';
}

void append_format(buffer *self, const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  CHECK(size >= 0);
  append(self, text, size);
  free(text);
}

bool same(eddy_bytes first, eddy_bytes second) {
  return first.size == second.size && (!first.size || !memcmp(first.data, second.data, first.size));
}

bool starts(eddy_bytes bytes, const char *start) {
  return same(take(&bytes, strlen(start)), literal(start));
}

eddy_bytes take(eddy_bytes *from, size_t size) {
  eddy_bytes taken = {from->data, MIN(size, from->size)};
  if (taken.size)
    *from = (eddy_bytes){from->data + taken.size, from->size - taken.size};
  return taken;
}

eddy_bytes take_until(eddy_bytes *from, char separator) {
  const char *end = from->size ? memchr(from->data, separator, from->size) : NULL;
  eddy_bytes taken = take(from, end ? (size_t)(end - from->data) : from->size);
  take(from, 1);
  return taken;
}

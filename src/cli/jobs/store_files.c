/* Knowing a SQLite store's own files among the items. A command that compressed, moved or deleted
 * one of them would take every result with it. */
#include "command.h"
#include "location.h"

/* Like realpath(), for a file that need not exist, and without following a last link. */
static bool resolve_folder(const char *path, char resolved[PATH_MAX]) {
  const char *name = basename(path);
  char folder[PATH_MAX], real[PATH_MAX];
  return snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path) < PATH_MAX &&
         realpath(folder, real) &&
         snprintf(resolved, PATH_MAX, "%s/%s", real[1] ? real : "", name) < PATH_MAX;
}

void cli_store_files_find(const invocation *call, store_files *self) {
  const char *location = call->location ?: "";
  *self =
      (store_files){.given_name = basename(location), .is_of_runs = call->origin == STORE_OF_RUNS};
  if (realpath(location, self->path) && stat(self->path, &self->file) == 0)
    self->checks_links = call->command && !call->workers && call->group_size <= 1;
  else if (!*self->given_name || !resolve_folder(location, self->path))
    *self->path = '\0';
}

static bool is_with_suffix(const char *name, const char *store) {
  static const char *const SUFFIXES[] = STORE_SUFFIXES;
  size_t size = strlen(store);
  for (size_t i = 0; i < COUNT(SUFFIXES) && !strncmp(name, store, size); i++)
    if (!strcmp(name + size, SUFFIXES[i]))
      return true;
  return false;
}

bool cli_store_files_include(const store_files *self, const char *item) {
  char resolved[PATH_MAX];
  struct stat file;
  const char *name = basename(item);
  if (!*self->path)
    return false;
  if (is_with_suffix(name, basename(self->path)) && resolve_folder(item, resolved) &&
      is_with_suffix(resolved, self->path))
    return true;
  size_t shared = (size_t)(basename(self->path) - self->path) + strlen(RUNS_STORE_START);
  if (self->is_of_runs && !strncmp(name, RUNS_STORE_START, strlen(RUNS_STORE_START)) &&
      resolve_folder(item, resolved) && !strncmp(resolved, self->path, shared))
    return true;
  return (self->checks_links || !strcmp(name, self->given_name)) && stat(item, &file) == 0 &&
         file.st_ino == self->file.st_ino && file.st_dev == self->file.st_dev;
}

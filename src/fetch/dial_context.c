/* The TLS contexts for requests that name authorities or a certificate. Making one parses PEM, and
 * a context holds the sessions to resume, so each loop keeps those that it used last. */
#include "dial.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { KEPT = 64 };
enum { AUTHORITIES, CERTIFICATE, KEY, SOURCES };

/* What shows that a file was written to or replaced. */
typedef struct {
  int64_t device, inode, size, seconds, nanoseconds;
} file_stamp;

typedef struct {
  eddy_tls_context *context;
  eddy_pem sources[SOURCES]; /* copies */
  file_stamp stamps[SOURCES];
} kept_context;

typedef struct {
  kept_context *items[KEPT]; /* the latest first */
  size_t count;
} kept_contexts;

static void free_kept(kept_context *kept) {
  eddy_tls_context_release(kept->context);
  for (int i = 0; i < SOURCES; i++) {
    free((char *)kept->sources[i].file);
    free((char *)kept->sources[i].text);
  }
  free(kept);
}

static void free_all(void *state) {
  kept_contexts *all = state;
  while (all->count > 0)
    free_kept(all->items[--all->count]);
}

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool same_sources(const eddy_pem *a, const eddy_pem *b) {
  for (int i = 0; i < SOURCES; i++)
    if (!same_text(a[i].file, b[i].file) || !same_text(a[i].text, b[i].text))
      return false;
  return true;
}

static file_stamp stamp_of(const char *path) {
  struct stat file;
  if (!path || stat(path, &file) < 0)
    return (file_stamp){0};
  return (file_stamp){(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                      file.st_ctim.tv_nsec};
}

static bool is_current(kept_context *kept) {
  for (int i = 0; i < SOURCES; i++) {
    file_stamp stamp = stamp_of(kept->sources[i].file);
    if (memcmp(&stamp, &kept->stamps[i], sizeof stamp) != 0)
      return false;
  }
  return true;
}

static int copy_text(const char *text, const char **copy) {
  return text && !(*copy = strdup(text)) ? -ENOMEM : 0;
}

static int load(const eddy_pem *sources, kept_context *kept) {
  for (int i = 0; i < SOURCES; i++) {
    /* Before the file is read, so that a change meanwhile is not missed. */
    kept->stamps[i] = stamp_of(sources[i].file);
    EDDY_TRY(copy_text(sources[i].file, &kept->sources[i].file));
    EDDY_TRY(copy_text(sources[i].text, &kept->sources[i].text));
  }
  eddy_tls_context_options options = {.authorities = sources[AUTHORITIES],
                                      .certificate = sources[CERTIFICATE],
                                      .key = sources[KEY]};
  int status = eddy_tls_context_new(&options, &kept->context);
  if (status == 0 || status == -ENOMEM)
    return status;
  eddy_error *cause = eddy_error_take(status);
  return eddy_rethrow(eddy_error_new(-EINVAL, cause, "fetch: %s", eddy_error_message(cause)));
}

/* Removes the context for `sources` from the list and returns it, if it is there and current. */
static kept_context *take(kept_contexts *all, const eddy_pem *sources) {
  size_t index = 0;
  while (index < all->count && !same_sources(all->items[index]->sources, sources))
    index++;
  if (index == all->count)
    return NULL;
  kept_context *kept = all->items[index];
  for (all->count--; index < all->count; index++)
    all->items[index] = all->items[index + 1];
  if (is_current(kept))
    return kept;
  free_kept(kept);
  return NULL;
}

static void put_first(kept_contexts *all, kept_context *kept) {
  if (all->count == KEPT)
    free_kept(all->items[--all->count]);
  for (size_t index = all->count++; index > 0; index--)
    all->items[index] = all->items[index - 1];
  all->items[0] = kept;
}

int eddy__dial_context(const eddy_fetch_options *options, bool with_certificate,
                       eddy_tls_context **context) {
  static const eddy_loop_state_type type = {sizeof(kept_contexts), free_all};
  static const eddy_pem none[SOURCES];
  eddy_pem sources[SOURCES] = {[AUTHORITIES] = options->authorities};
  if (with_certificate) {
    sources[CERTIFICATE] = options->certificate;
    sources[KEY] = options->key;
  }
  *context = NULL;
  if (same_sources(sources, none))
    return 0;
  kept_contexts *all = eddy_loop_state(&type);
  if (!all)
    return -ENOMEM;
  kept_context *kept = take(all, sources);
  if (!kept) {
    if (!(kept = calloc(1, sizeof *kept)))
      return -ENOMEM;
    int status = load(sources, kept);
    if (status < 0) {
      free_kept(kept);
      return status;
    }
  }
  put_first(all, kept);
  *context = eddy_tls_context_retain(kept->context);
  return 0;
}

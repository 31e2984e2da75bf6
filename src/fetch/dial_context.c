/* The TLS contexts for requests that name authorities or a certificate. Making one parses PEM, and
 * a context holds the sessions to resume, so each loop keeps those that it used last. */
#include "dial.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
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
  eddy_pem sources[SOURCES];
  bool system_authorities;
} recipe;

typedef struct {
  eddy_tls_context *context;
  recipe recipe; /* with copies of its strings */
  file_stamp stamps[SOURCES];
  uint64_t checked; /* the turn in which the stamps last held */
} kept_context;

typedef struct {
  kept_context *items[KEPT]; /* the latest first */
  size_t count;
  uint64_t turn;        /* counts the turns of the loop in which a context was wanted */
  eddy_runnable ending; /* open until the present one has ended */
} kept_contexts;

static void free_kept(kept_context *kept) {
  eddy_tls_context_release(kept->context);
  for (int i = 0; i < SOURCES; i++) {
    free((char *)kept->recipe.sources[i].file);
    free((char *)kept->recipe.sources[i].text);
  }
  free(kept);
}

static void free_all(void *state) {
  kept_contexts *all = state;
  if (all->ending.context)
    eddy_runnable_close(&all->ending);
  while (all->count > 0)
    free_kept(all->items[--all->count]);
}

static bool same_text(const char *a, const char *b) { return a && b ? strcmp(a, b) == 0 : a == b; }

static bool same_recipe(const recipe *a, const recipe *b) {
  for (int i = 0; i < SOURCES; i++)
    if (!same_text(a->sources[i].file, b->sources[i].file) ||
        !same_text(a->sources[i].text, b->sources[i].text))
      return false;
  return a->system_authorities == b->system_authorities;
}

static file_stamp stamp_of(const char *path) {
  struct stat file;
  if (!path || stat(path, &file) < 0)
    return (file_stamp){0};
  return (file_stamp){(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                      file.st_ctim.tv_nsec};
}

static int end_turn(eddy_runnable *ending) {
  eddy_runnable_close(ending);
  return 0;
}

static void note_turn(kept_contexts *all) {
  static const eddy_runnable_type type = {.name = "TLS files", .run = end_turn};
  if (all->ending.context)
    return;
  all->turn++;
  eddy_runnable_open(&all->ending, &type, eddy_context_background());
  all->ending.internal = true;
  eddy_runnable_schedule(&all->ending, EDDY_PHASE_IDLE);
}

/* A look at a file is a system call, so the requests that start in one turn share it. */
static bool is_current(kept_context *kept, uint64_t turn) {
  if (kept->checked == turn)
    return true;
  kept->checked = turn;
  for (int i = 0; i < SOURCES; i++) {
    file_stamp stamp = stamp_of(kept->recipe.sources[i].file);
    if (memcmp(&stamp, &kept->stamps[i], sizeof stamp) != 0)
      return false;
  }
  return true;
}

static int copy_text(const char *text, const char **copy) {
  return text && !(*copy = strdup(text)) ? -ENOMEM : 0;
}

static int load(const recipe *wanted, kept_context *kept) {
  const eddy_pem *sources = wanted->sources;
  kept->recipe.system_authorities = wanted->system_authorities;
  for (int i = 0; i < SOURCES; i++) {
    /* Before the file is read, so that a change meanwhile is not missed. */
    kept->stamps[i] = stamp_of(sources[i].file);
    EDDY_TRY(copy_text(sources[i].file, &kept->recipe.sources[i].file));
    EDDY_TRY(copy_text(sources[i].text, &kept->recipe.sources[i].text));
  }
  eddy_tls_context_options options = {.authorities = sources[AUTHORITIES],
                                      .certificate = sources[CERTIFICATE],
                                      .key = sources[KEY],
                                      .system_authorities = wanted->system_authorities};
  int status = eddy_tls_context_new(&options, &kept->context);
  if (status == 0 || status == -ENOMEM)
    return status;
  eddy_error *cause = eddy_error_take(status);
  return eddy_rethrow(eddy_error_new(-EINVAL, cause, "fetch: %s", eddy_error_message(cause)));
}

/* Removes the context for `wanted` from the list and returns it, if it is there and current. */
static kept_context *take(kept_contexts *all, const recipe *wanted) {
  size_t index = 0;
  while (index < all->count && !same_recipe(&all->items[index]->recipe, wanted))
    index++;
  if (index == all->count)
    return NULL;
  kept_context *kept = all->items[index];
  for (all->count--; index < all->count; index++)
    all->items[index] = all->items[index + 1];
  if (is_current(kept, all->turn))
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

static const eddy_loop_state_type KEPT_CONTEXTS = {sizeof(kept_contexts), free_all};

static int find_context(const recipe *wanted, eddy_tls_context **context) {
  kept_contexts *all = eddy_loop_state(&KEPT_CONTEXTS);
  if (!all)
    return -ENOMEM;
  note_turn(all);
  kept_context *kept = take(all, wanted);
  if (!kept) {
    if (!(kept = calloc(1, sizeof *kept)))
      return -ENOMEM;
    int status = load(wanted, kept);
    if (status < 0) {
      free_kept(kept);
      return status;
    }
  }
  put_first(all, kept);
  *context = eddy_tls_context_retain(kept->context);
  return 0;
}

int eddy__dial_context(const eddy_fetch_options *options, bool with_certificate,
                       eddy_tls_context **context) {
  static const recipe defaults;
  eddy_pem own = options->authorities;
  recipe wanted = {.sources[AUTHORITIES] = own,
                   .system_authorities = options->system_authorities && (own.file || own.text)};
  if (with_certificate) {
    wanted.sources[CERTIFICATE] = options->certificate;
    wanted.sources[KEY] = options->key;
  }
  *context = NULL;
  return same_recipe(&wanted, &defaults) ? 0 : find_context(&wanted, context);
}

int eddy__dial_proxy_context(eddy_tls_context *for_host, eddy_tls_context **context) {
  const kept_contexts *all = eddy_loop_state(&KEPT_CONTEXTS);
  *context = NULL;
  for (size_t i = 0; all && i < all->count; i++) {
    const recipe *given = &all->items[i]->recipe;
    eddy_pem authorities = given->sources[AUTHORITIES];
    if (all->items[i]->context != for_host || (!authorities.file && !authorities.text))
      continue;
    recipe wanted = {.sources[AUTHORITIES] = authorities, .system_authorities = true};
    if (!same_recipe(given, &wanted))
      return find_context(&wanted, context);
    *context = eddy_tls_context_retain(for_host);
  }
  return all ? 0 : -ENOMEM;
}

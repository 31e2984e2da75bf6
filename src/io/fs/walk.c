/* A flow over a tree of directories. It holds no descriptor between items, and no stack frame for
 * each level, so neither the tree's depth nor a slow collector can use those up. */
#include <eddy/flow.h>
#include <eddy/fs.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/pool.h>
#include <eddy/promise.h>
#include <eddy/scope.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
  eddy_walk_options options;
  char root[];
} walk;

/* One listing at a time would leave the loop and the pool waiting for each other. So the next
 * subdirectories each get a *scan*: pool work that lists what lies below them, as far as its budget
 * goes. Real trees are lopsided, so it takes many scans to keep the pool busy behind a large one.
 */
enum { MOST_SCANS = 32, SCAN_BUDGET = 8192, DIRECTORY_COST = 16 /* an entry costs 1 */ };

typedef struct listing {
  eddy_entries *entries;
  struct listing *below; /* of its first subdirectories, as far as they are known */
  struct listing *next;
} listing;

/* A directory that is being gone through. */
typedef struct level {
  struct level *parent;
  listing own;
  size_t next;
  unsigned depth; /* of its entries */
  /* A ring of scans for the subdirectories after those in `own.below`. */
  eddy_promise *scans[MOST_SCANS];
  size_t started, taken;
  size_t searched; /* the entries before this need no further scan */
  char path[];
} level;

// NOLINTNEXTLINE(misc-no-recursion): bounded by SCAN_BUDGET
static void free_listings(void *first) {
  for (listing *self = first, *next; self; self = next) {
    next = self->next;
    free_listings(self->below);
    free(self->entries);
    free(self);
  }
}

static eddy_walk_entry *new_entry(const char *directory, const struct eddy_entry *item) {
  size_t length = strlen(directory), name_size = strlen(item->name) + 1;
  eddy_walk_entry *entry = malloc(sizeof *entry + length + 1 + name_size);
  if (!entry)
    return NULL;
  char *name = (char *)memcpy(entry->path, directory, length) + length;
  if (name[-1] != '/')
    *name++ = '/';
  memcpy(name, item->name, name_size);
  entry->type = item->type;
  entry->name = name;
  return entry;
}

/* Blocks. Returns NULL for any failure: if the walk gets there, it tries again to learn why. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by SCAN_BUDGET
static listing *list_subtree(const char *path, ssize_t *budget) {
  eddy_value listed;
  listing *self = calloc(1, sizeof *self);
  if (!self || eddy_fs_sync(&(eddy_fs_request){EDDY_FS_LIST, .path = path}, &listed) < 0) {
    free(self);
    return NULL;
  }
  const eddy_entries *entries = self->entries = listed.pointer;
  *budget -= DIRECTORY_COST + (ssize_t)entries->count;
  listing **end = &self->below;
  for (size_t i = 0; *budget > 0 && i < entries->count && !eddy_cancelled(); i++) {
    if (entries->items[i].type != EDDY_FILE_DIRECTORY)
      continue;
    eddy_walk_entry *entry = new_entry(path, &entries->items[i]);
    *end = entry ? list_subtree(entry->path, budget) : NULL;
    free(entry);
    if (!*end)
      break;
    end = &(*end)->next;
  }
  return self;
}

typedef struct scan {
  const char *path;
  listing *found;
} scan;

static int run_scan(void *data) {
  scan *self = data;
  self->found = list_subtree(self->path, &(ssize_t){SCAN_BUDGET});
  return 0;
}

static int64_t scan_steps(void *path, eddy_value *result) {
  scan self = {.path = path};
  eddy_work(EDDY_LANE_BLOCKING, run_scan, &self);
  *result = eddy_pointer(self.found, free_listings);
  return 0;
}

static int ignore_failure(eddy_error *error, eddy_value *result, void *data) { return 0; }

static eddy_promise *start_scan(const char *path) {
  return eddy_catch(EDDY_PROMISE(eddy_task_submit, "walk", scan_steps, path, strlen(path) + 1),
                    ignore_failure, NULL);
}

static void list_ahead(level *from) {
  const eddy_entries *entries = from->own.entries;
  while (from->searched < entries->count && from->started - from->taken < MOST_SCANS) {
    const struct eddy_entry *item = &entries->items[from->searched++];
    if (item->type != EDDY_FILE_DIRECTORY)
      continue;
    eddy_walk_entry *entry = new_entry(from->path, item);
    from->scans[from->started++ % MOST_SCANS] = entry ? start_scan(entry->path) : NULL;
    free(entry);
  }
}

/* Returns the listing of the next subdirectory, for the caller to own, if it was made ahead. */
static listing *take_listing(level *from) {
  listing *known = from->own.below;
  if (known) {
    from->own.below = known->next;
    return known;
  }
  eddy_value found = eddy_number(0);
  if (from->taken < from->started)
    eddy_await(from->scans[from->taken++ % MOST_SCANS], &found);
  return found.pointer;
}

static void adopt_listing(level *self, listing *known) {
  self->own = (listing){.entries = known->entries, .below = known->below};
  free(known);
  for (const listing *below = self->own.below; below; self->searched++)
    if (self->own.entries->items[self->searched].type == EDDY_FILE_DIRECTORY)
      below = below->next;
}

/* Lists `path`, and makes it the innermost level. */
static int enter(level **innermost, const char *path) {
  size_t size = strlen(path) + 1;
  level *added = malloc(sizeof *added + size);
  if (!added)
    return -ENOMEM;
  *added = (level){.parent = *innermost, .depth = *innermost ? (*innermost)->depth + 1 : 1};
  memcpy(added->path, path, size);
  *innermost = added;
  listing *known = added->parent ? take_listing(added->parent) : NULL;
  if (known) {
    adopt_listing(added, known);
    return eddy_checkpoint();
  }
  int result = eddy_fs_list(path, &added->own.entries);
  bool vanished = added->parent && (result == -ENOENT || result == -ENOTDIR);
  return vanished ? 0 : result;
}

static level *leave(level *innermost) {
  level *parent = innermost->parent;
  while (innermost->taken < innermost->started)
    eddy_promise_release(innermost->scans[innermost->taken++ % MOST_SCANS]);
  free_listings(innermost->own.below);
  free(innermost->own.entries);
  free(innermost);
  return parent;
}

static int visit_next(const eddy_walk_options *options, level **innermost, eddy_emitter *out) {
  level *from = *innermost;
  /* A directory that `enter` would refuse must not be touched. */
  if (!options->enter)
    list_ahead(from);
  eddy_walk_entry *entry = new_entry(from->path, &from->own.entries->items[from->next++]);
  if (!entry)
    return -ENOMEM;
  entry->depth = from->depth;
  if (entry->type == EDDY_FILE_DIRECTORY &&
      (!options->enter || options->enter(entry, options->data))) {
    int result = enter(innermost, entry->path);
    if (result < 0 && !(result == -EACCES && options->skip_unreadable)) {
      free(entry);
      return result;
    }
  }
  return eddy_emit(out, eddy_pointer(entry, free));
}

static int produce(eddy_emitter *out, void *data) {
  const walk *self = data;
  level *innermost = NULL;
  int result = enter(&innermost, self->root);
  while (innermost) {
    if (result == 0 && innermost->own.entries && innermost->next < innermost->own.entries->count)
      result = visit_next(&self->options, &innermost, out);
    else
      innermost = leave(innermost);
  }
  return result;
}

eddy_flow *eddy_fs_walk(const char *root, const eddy_walk_options *options) {
  size_t size = strlen(root) + 1;
  walk *self = malloc(sizeof *self + size);
  if (!self)
    return NULL;
  self->options = options ? *options : (eddy_walk_options){0};
  memcpy(self->root, root, size);
  return eddy_flow_own(eddy_flow_new(produce, self), eddy_pointer(self, free));
}

/* A flow over a tree of directories. It holds no descriptor between items, and no stack frame for
 * each level, so neither the tree's depth nor a slow collector can use those up. */
#include <eddy/flow.h>
#include <eddy/fs.h>
#include <eddy/scope.h>
#include <stdlib.h>
#include <string.h>

typedef struct walk {
  eddy_walk_options options;
  char root[];
} walk;

/* A directory that is being gone through. */
typedef struct level {
  struct level *parent;
  eddy_entries *entries;
  size_t next;
  unsigned depth; /* of its entries */
  char path[];
} level;

/* Lists `path`, and makes it the innermost level. */
static int enter(level **innermost, const char *path) {
  size_t size = strlen(path) + 1;
  level *added = malloc(sizeof *added + size);
  if (!added)
    return -ENOMEM;
  *added = (level){.parent = *innermost, .depth = *innermost ? (*innermost)->depth + 1 : 1};
  memcpy(added->path, path, size);
  *innermost = added;
  int result = eddy_fs_list(path, &added->entries);
  bool vanished = added->parent && (result == -ENOENT || result == -ENOTDIR);
  return vanished ? 0 : result;
}

static level *leave(level *innermost) {
  level *parent = innermost->parent;
  free(innermost->entries);
  free(innermost);
  return parent;
}

static eddy_walk_entry *next_entry(level *from) {
  const struct eddy_entry *item = &from->entries->items[from->next++];
  size_t length = strlen(from->path);
  eddy_walk_entry *entry = malloc(sizeof *entry + length + strlen(item->name) + 2);
  if (!entry)
    return NULL;
  char *name = stpcpy(entry->path, from->path);
  if (name[-1] != '/')
    *name++ = '/';
  stpcpy(name, item->name);
  entry->type = item->type;
  entry->depth = from->depth;
  entry->name = name;
  return entry;
}

static int visit_next(const eddy_walk_options *options, level **innermost, eddy_emitter *out) {
  eddy_walk_entry *entry = next_entry(*innermost);
  if (!entry)
    return -ENOMEM;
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
    if (result == 0 && innermost->entries && innermost->next < innermost->entries->count)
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

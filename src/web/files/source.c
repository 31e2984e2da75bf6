/* Getting one version of a file. Nothing is kept between requests, so nothing can go stale.
 *
 * Sharing. Opening and reading a small file is a large part of its request, and requests come
 * in bursts. So the first to ask for a file lists it, and yields to the rest of the burst:
 *
 *     listed --the first resumes--> loading --> loaded
 *
 * Others join only while it is listed, and wait until it is loaded. So each of them had arrived
 * before the file was opened, and gets what an open of its own could have given. If the file is
 * large, or the first has failed or was cancelled, each tries for itself.
 *
 * Versions. A version is known by the file's inode, size and times. The time of change cannot be
 * set back, but it moves in ticks, and two changes in one tick would look the same. So a file that
 * has just changed is used only once the tick has passed. Its description is then compared again
 * after its bytes have been read. */
#include "files.h"

#include <eddy/eddy.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/open_inside.h>
#include <string.h>
#include <sys/param.h>

enum { SLOTS = 256, MOST_ATTEMPTS = 3 };

/* Twice the coarsest tick of a kernel's clock, and that of file systems that keep whole seconds. */
#define TICK EDDY_MS(20)
#define COARSE_TICK EDDY_SECONDS(2)

static bool same_time(struct timespec first, struct timespec second) {
  return first.tv_sec == second.tv_sec && first.tv_nsec == second.tv_nsec;
}

int eddy__files_check_unchanged(const source *self) {
  const eddy_file_info *then = &self->info;
  eddy_file_info now;
  EDDY_TRY(eddy_file_stat(self->file, &now));
  /* Replacing or removing a file counts as a change of it too, but leaves its bytes alone. */
  bool relinked = now.links != then->links || now.links == 0;
  bool same = now.size == then->size && same_time(now.modified, then->modified) &&
              (relinked || same_time(now.changed, then->changed));
  return same ? 0 : -ESTALE;
}

/* Returns 0 if any further change would get a later time, or else how long to wait for that. A time
 * that is well in the future came from another clock, and waiting would not help. */
static eddy_time time_to_settle(struct timespec changed, struct timespec now) {
  if (changed.tv_sec < now.tv_sec - 10 || changed.tv_sec > now.tv_sec + 10)
    return 0;
  eddy_time tick = changed.tv_nsec ? TICK : COARSE_TICK;
  eddy_time age = EDDY_SECONDS(now.tv_sec - changed.tv_sec) + now.tv_nsec - changed.tv_nsec;
  return age > -tick && age < tick ? tick - age : 0;
}

static uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15U;
  return hash ^ hash >> 32;
}

static void name_version(source *self, int64_t now) {
  const eddy_file_info *info = &self->info;
  file_version *version = &self->version;
  uint64_t hash = mix(mix(0, info->inode), info->size);
  hash = mix(mix(hash, info->modified.tv_sec), info->modified.tv_nsec);
  hash = mix(mix(hash, info->changed.tv_sec), info->changed.tv_nsec);
  version->etag[0] = version->etag[ETAG_SIZE - 2] = '"';
  for (int i = 1; i < ETAG_SIZE - 2; i++, hash >>= 4)
    version->etag[i] = "0123456789abcdef"[hash & 15];
  version->size = (int64_t)info->size;
  /* A date in the future would make later versions look old. */
  version->modified = MAX(MIN(info->modified.tv_sec, now), 0);
  eddy__http_format_date(version->modified, self->last_modified);
}

static void unload(source *self) {
  eddy_file_close(self->file);
  eddy_dealloc(self->contents, self->info.size + 1);
  self->file = NULL;
  self->contents = NULL;
}

static int read_whole(source *self) {
  size_t size = self->info.size;
  self->contents = eddy_alloc(size + 1);
  if (!self->contents)
    return -ENOMEM;
  ssize_t count = eddy_file_read(self->file, self->contents, size, 0);
  EDDY_TRY(count);
  EDDY_TRY((size_t)count < size ? -ESTALE : eddy__files_check_unchanged(self));
  eddy_file_close(self->file); /* nothing was written, so nothing can be lost */
  self->file = NULL;
  return 0;
}

static int load_once(source *self, const source_name *name) {
  EDDY_TRY(eddy_file_open_inside(name->folder, name->path, name->flags, &self->file, &self->info));
  struct timespec now;
  timespec_get(&now, TIME_UTC);
  eddy_time wait = time_to_settle(self->info.changed, now);
  if (wait > 0)
    EDDY_TRY(eddy_sleep(wait));
  name_version(self, time(NULL));
  self->type = eddy__files_type(name->path);
  if (self->info.size <= LARGEST_COPY)
    return read_whole(self);
  return wait > 0 ? eddy__files_check_unchanged(self) : 0;
}

static int load(source *self, const source_name *name) {
  int status = -ESTALE;
  for (int attempt = 0; status == -ESTALE && attempt < MOST_ATTEMPTS; attempt++) {
    status = load_once(self, name);
    if (status < 0)
      unload(self);
  }
  return status;
}

void eddy__files_release(source *self) {
  assert(self->users > 0);
  if (--self->users > 0)
    return;
  unload(self);
  eddy_event_free(self->loaded);
  eddy_dealloc(self, sizeof *self);
}

/* Lists the file at `slot`, unless that is NULL. */
static int open_as_first(const source_name *name, source **slot, source **result) {
  source *self = eddy_alloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (source){.users = 1};
  int status = 0;
  if (slot) {
    *slot = self;
    self->name = name;
    status = eddy_yield();
    assert(*slot == self);
    *slot = NULL;
    self->name = NULL;
  }
  status = status ?: load(self, name);
  if (self->loaded)
    eddy_event_set(self->loaded);
  if (status < 0)
    eddy__files_release(self);
  else
    *result = self;
  return status;
}

/* Returns 1 if the caller now shares `listed`, and 0 if it must open the file itself. */
static int join(source *listed) {
  if (!listed->loaded)
    EDDY_TRY(eddy_event_new(&listed->loaded));
  listed->users++;
  int status = eddy_event_wait(listed->loaded);
  if (status == 0 && listed->contents)
    return 1;
  eddy__files_release(listed);
  return status;
}

static source **slot_for(const char *path) {
  static const eddy_loop_state_type type = {.size = SLOTS * sizeof(source *)};
  source **slots = eddy_loop_state(&type);
  unsigned hash = 0;
  for (; *path; path++)
    hash = hash * 31 + (unsigned char)*path;
  return slots ? &slots[hash % SLOTS] : NULL;
}

static bool same_name(const source_name *first, const source_name *second) {
  return first->flags == second->flags && strcmp(first->path, second->path) == 0 &&
         strcmp(first->folder, second->folder) == 0;
}

int eddy__files_open(const source_name *name, source **result) {
  source **slot = slot_for(name->path);
  source *listed = slot ? *slot : NULL;
  if (!listed)
    return open_as_first(name, slot, result);
  int joined = same_name(listed->name, name) ? join(listed) : 0;
  EDDY_TRY(joined);
  if (!joined)
    return open_as_first(name, NULL, result);
  *result = listed;
  return 0;
}

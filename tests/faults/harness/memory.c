/* Stands in for the allocator, to make it fail and to see what is never freed. */
#include "inject.h"

#include <link.h>
#include <pthread.h>
#include <string.h>

/* The next allocator in line: a sanitizer's if there is one, or else the C library's. */
#define NEXT(name) (__interceptor_##name ?: LIBC(name))
#define DECLARE(result, name, ...) result __interceptor_##name(__VA_ARGS__) __attribute__((weak))
DECLARE(void *, malloc, size_t size);
DECLARE(void *, calloc, size_t count, size_t size);
DECLARE(void *, realloc, void *old, size_t size);
DECLARE(void *, memalign, size_t alignment, size_t size);
DECLARE(void, free, void *block);

#define CALLER __builtin_return_address(0)

typedef enum {
  OURS,
  STURDY,  /* a library that survives any failed allocation */
  FRAGILE, /* calls.c fails its constructors instead */
  LOADER,  /* keeps what it allocates for threads with their cached stacks */
} owner;

static struct {
  uintptr_t start, end;
  owner owner;
} libraries[128];
static size_t library_count;

static owner owner_of_library(const char *path) {
  const char *name = strrchr(path, '/') ?: path;
  /* The program comes first. */
  if (library_count == 0 || strstr(name, "libeddy"))
    return OURS;
  if (strstr(name, "ld-linux"))
    return LOADER;
  return strstr(name, "libc.") || strstr(name, "ld-musl") || strstr(name, "libsqlite") ||
                 strstr(name, "libhiredis")
             ? STURDY
             : FRAGILE;
}

static int list_library(struct dl_phdr_info *library, size_t size, void *data) {
  owner its_owner = owner_of_library(library->dlpi_name);
  for (int i = 0; i < library->dlpi_phnum && library_count < COUNT(libraries); i++) {
    const ElfW(Phdr) *part = &library->dlpi_phdr[i];
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_X))
      continue;
    libraries[library_count].start = library->dlpi_addr + part->p_vaddr;
    libraries[library_count].end = library->dlpi_addr + part->p_vaddr + part->p_memsz;
    libraries[library_count++].owner = its_owner;
  }
  return 0;
}

static owner owner_of(const void *code) {
  for (size_t i = 0; i < library_count; i++)
    if ((uintptr_t)code >= libraries[i].start && (uintptr_t)code < libraries[i].end)
      return libraries[i].owner;
  return FRAGILE;
}

enum { BUCKETS = 1 << 14, MOST_HELD = 1 << 18 };

typedef struct held {
  struct held *next;
  void *block, *caller;
} held;

static held *buckets[BUCKETS], *spare, records[MOST_HELD];
static size_t records_used;
static atomic_size_t held_count;
static atomic_flag busy;

static void lock(void) {
  while (atomic_flag_test_and_set(&busy))
    sched_yield();
}

static size_t hash(const void *address) { return (uintptr_t)address * 0x9e3779b97f4a7c15u >> 50; }

static held **bucket_of(const void *block) { return &buckets[hash(block)]; }

static void *hold(void *block, void *caller) {
  if (!block || !armed || owner_of(caller) == LOADER)
    return block;
  lock();
  if (!spare && records_used == MOST_HELD)
    __builtin_trap();
  held *record = spare ?: &records[records_used++];
  spare = spare ? spare->next : NULL;
  *record = (held){*bucket_of(block), block, caller};
  *bucket_of(block) = record;
  held_count++;
  atomic_flag_clear(&busy);
  return block;
}

static void let_go(const void *block) {
  if (!block || !held_count)
    return;
  lock();
  held **link = bucket_of(block);
  while (*link && (*link)->block != block)
    link = &(*link)->next;
  held *record = *link;
  if (record) {
    *link = record->next;
    record->next = spare;
    spare = record;
    held_count--;
  }
  atomic_flag_clear(&busy);
}

leaks find_leaks(void) {
  leaks found = {0};
  for (size_t i = 0; i < BUCKETS && held_count; i++)
    for (const held *record = buckets[i]; record; record = record->next) {
      bool ours = owner_of(record->caller) == OURS;
      if (ours || !found.ours)
        found.caller = record->caller;
      ++*(ours ? &found.ours : &found.foreign);
    }
  return found;
}

void forget_leaks(void) {
  memset(buckets, 0, sizeof buckets);
  spare = NULL;
  held_count = records_used = library_count = 0;
  dl_iterate_phdr(list_library, NULL);
}

static bool fails(const char *call, const void *caller) {
  enum { MANY = 8 };
  trial *run = armed;
  if (!run || sealed || owner_of(caller) > STURDY)
    return false;
  unsigned char *count = &run->allocations[hash(caller)];
  *count += *count <= MANY;
  if (!strikes(*count > MANY ? FAULT_BULK : FAULT_ALLOCATION, call, ENOMEM))
    return false;
  errno = ENOMEM;
  return true;
}

static void *allocate(size_t size, void *caller) {
  return fails("malloc", caller) ? NULL : hold(NEXT(malloc)(size), caller);
}

static void *resize(void *old, size_t size, void *caller) {
  if (size && fails("realloc", caller))
    return NULL;
  let_go(old);
  return hold(NEXT(realloc)(old, size), caller);
}

static char *copy_text(const char *text, size_t size, void *caller) {
  char *copy = allocate(size + 1, caller);
  if (copy)
    *(char *)mempcpy(copy, text, size) = '\0';
  return copy;
}

static __thread void *latest;
static __thread size_t latest_size;

void *malloc(size_t size) {
  latest_size = size;
  return latest = allocate(size, CALLER);
}

void *calloc(size_t count, size_t size) {
  return fails("calloc", CALLER) ? NULL : hold(NEXT(calloc)(count, size), CALLER);
}

void *aligned_alloc(size_t alignment, size_t size) {
  return fails("aligned_alloc", CALLER) ? NULL : hold(NEXT(memalign)(alignment, size), CALLER);
}

void *realloc(void *old, size_t size) { return resize(old, size, CALLER); }

void *reallocarray(void *old, size_t count, size_t size) {
  return resize(old, count * size, CALLER);
}

char *strdup(const char *text) { return copy_text(text, strlen(text), CALLER); }

char *strndup(const char *text, size_t most) {
  return copy_text(text, strnlen(text, most), CALLER);
}

void free(void *block) {
  let_go(block);
  NEXT(free)(block);
}

/* A checker does not round sizes up. Saying so turns off the loop's slabs, which would hide most
 * allocations and leaks. */
size_t malloc_usable_size(void *block) { return block == latest ? latest_size : 0; }

/* LeakSanitizer spares the loader's blocks only if the loader calls it directly. */
const char *leak_suppressions(void) __asm__("__lsan_default_suppressions");
const char *leak_suppressions(void) { return "leak:ld-linux"; }

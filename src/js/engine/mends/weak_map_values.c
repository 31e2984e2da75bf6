/* The engine counts the values of a WeakMap as alive for as long as the map is. So a value that can
 * reach its own key keeps that key, and the entry stays for good.
 *
 * The engine collects cycles in three steps. It subtracts every reference between objects from the
 * counts. Then it scans from the objects that still have a count, and restores the references of
 * each that it reaches. Then it frees the rest. Here the scan reaches the value of a weak entry
 * only once it has reached both the map and the key. The public API has no hook in that scan. */
#include "engine/mend.h"

#include <stdlib.h>

/* The engine's own layouts, as far as they are needed. Its lists are rings, like ours. */
typedef struct engine_link {
  struct engine_link *previous, *next;
} engine_link;

typedef struct engine_object {
  int references;
  uint8_t kind : 4; /* 0 for an object; the other kinds end after `link` */
  engine_link link;
  uint32_t weak_references;
} engine_object;

typedef struct engine_map {
  int is_weak;
  engine_link entries;
} engine_map;

typedef struct engine_entry {
  int references;
  engine_link link;
  void *next_in_bucket;
  JSValue key, value;
} engine_entry;

/* An entry of a live map whose key has not been reached. Lists name these by index, from 1. */
typedef struct waiter {
  engine_entry *entry; /* NULL once its key has been reached */
  uint32_t next;       /* in the same bucket, or in the list of those that are ready */
  uint32_t bucket;     /* the first whose key hashes to this index */
} waiter;

typedef struct scan {
  waiter *waiters;
  uint32_t count, capacity;
  uint32_t ready; /* the first whose key has been reached, but not yet its value */
  bool releasing;
} scan;

/* Set only during a scan, since the engine passes nothing but the runtime along. */
static __thread scan *running __attribute__((tls_model("initial-exec")));

static uint32_t *bucket_of(const scan *self, const void *key) {
  uint32_t hash = (uint32_t)((uintptr_t)key * 0x9e3779b97f4a7c15U >> 32);
  return &self->waiters[hash & (self->capacity - 1)].bucket;
}

static void list_by_key(scan *self, uint32_t index) {
  uint32_t *bucket = bucket_of(self, JS_VALUE_GET_PTR(self->waiters[index].entry->key));
  self->waiters[index].next = *bucket;
  *bucket = index;
}

static bool grow(scan *self) {
  uint32_t capacity = self->capacity ? self->capacity * 2 : 256;
  waiter *waiters = capacity ? reallocarray(self->waiters, capacity, sizeof *waiters) : NULL;
  if (!waiters)
    return false;
  self->waiters = waiters;
  self->capacity = capacity;
  for (uint32_t i = 0; i < capacity; i++)
    waiters[i].bucket = 0;
  for (uint32_t i = 1; i <= self->count; i++)
    if (waiters[i].entry)
      list_by_key(self, i);
  return true;
}

/* Returns false without memory. The value then counts as alive until the next collection. */
static bool wait_for_key(scan *self, engine_entry *entry) {
  if (self->count + 1 >= self->capacity && !grow(self))
    return false;
  self->waiters[++self->count].entry = entry;
  list_by_key(self, self->count);
  return true;
}

static void release_values(JSRuntime *rt, scan *self, const void *key, JS_MarkFunc *reach) {
  for (uint32_t *link = bucket_of(self, key); *link;) {
    uint32_t index = *link;
    waiter *each = &self->waiters[index];
    if (JS_VALUE_GET_PTR(each->entry->key) == key) {
      *link = each->next;
      each->next = self->ready;
      self->ready = index;
    } else {
      link = &each->next;
    }
  }
  /* A value may itself be a key, in a chain too long for recursion. */
  if (self->releasing)
    return;
  self->releasing = true;
  while (self->ready) {
    waiter *first = &self->waiters[self->ready];
    JSValue value = first->entry->value;
    self->ready = first->next;
    first->entry = NULL;
    JS_MarkValue(rt, value, reach);
  }
  self->releasing = false;
}

/* Restores one reference. The first also puts the object in line to be scanned. */
JS_REDIRECT(void, gc_scan_incref_child, JSRuntime *rt, JSGCObjectHeader *reached) {
  const engine_object *object = (const engine_object *)reached;
  bool may_be_awaited = !object->references && !object->kind && object->weak_references;
  JS_ENGINE(gc_scan_incref_child)(rt, reached);
  if (may_be_awaited && running->count)
    release_values(rt, running, object, JS_REDIRECTED(gc_scan_incref_child));
}

static bool is_unreached(JSValueConst key) {
  return JS_IsObject(key) && !((const engine_object *)JS_VALUE_GET_PTR(key))->references;
}

JS_REDIRECT(void, js_map_mark, JSRuntime *rt, JSValueConst object, JS_MarkFunc *mark) {
  engine_map *map = JS_GetOpaque(object, JS_GetClassID(object));
  if (mark != JS_REDIRECTED(gc_scan_incref_child) || !map || !map->is_weak) {
    JS_ENGINE(js_map_mark)(rt, object, mark);
    return;
  }
  for (engine_link *link = map->entries.next; link != &map->entries; link = link->next) {
    engine_entry *entry = EDDY_CONTAINER(link, engine_entry, link);
    if (!JS_IsObject(entry->value) || !is_unreached(entry->key) || !wait_for_key(running, entry))
      JS_MarkValue(rt, entry->value, mark);
  }
}

JS_REDIRECT(void, gc_scan, JSRuntime *rt) {
  scan self = {0};
  running = &self;
  JS_ENGINE(gc_scan)(rt);
  running = NULL;
  /* These keys are about to be freed. Their values have not had this reference restored, so
   * forgetting them is all that it takes to give it up. */
  for (uint32_t i = 1; i <= self.count; i++)
    if (self.waiters[i].entry)
      self.waiters[i].entry->value = JS_UNDEFINED;
  free(self.waiters);
}

/* Open addressing with linear probing. The capacity is a power of two, and at most half is used. */
#include "table.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64 };

typedef struct table_entry {
  uint64_t hash;
  void *value; /* NULL if the entry is free */
} table_entry;

/* The multiplication spreads hashes whose low bits are alike, such as addresses. */
static size_t first_index(const pointer_table *table, uint64_t hash) {
  return (size_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

static size_t next_index(const pointer_table *table, size_t index) {
  return (index + 1) & (table->capacity - 1);
}

void *eddy__pointers_find(const pointer_table *table, uint64_t hash,
                          bool (*matches)(const void *value, const void *key), const void *key) {
  if (table->count == 0)
    return NULL;
  for (size_t i = first_index(table, hash); table->entries[i].value; i = next_index(table, i))
    if (table->entries[i].hash == hash && matches(table->entries[i].value, key))
      return table->entries[i].value;
  return NULL;
}

static void insert(pointer_table *table, table_entry entry) {
  size_t i = first_index(table, entry.hash);
  while (table->entries[i].value)
    i = next_index(table, i);
  table->entries[i] = entry;
  table->count++;
}

static bool grow(pointer_table *table) {
  pointer_table larger = {.capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY};
  larger.entries = calloc(larger.capacity, sizeof *larger.entries);
  if (!larger.entries)
    return false;
  for (size_t i = 0; i < table->capacity; i++)
    if (table->entries[i].value)
      insert(&larger, table->entries[i]);
  free(table->entries);
  *table = larger;
  return true;
}

void *eddy__pointers_add(pointer_table *table, uint64_t hash, void *value) {
  if (!value || (table->count == table->capacity / 2 && !grow(table))) {
    free(value);
    return NULL;
  }
  insert(table, (table_entry){hash, value});
  return value;
}

void eddy__pointers_free(pointer_table *table) {
  for (size_t i = 0; i < table->capacity; i++)
    free(table->entries[i].value);
  free(table->entries);
  *table = (pointer_table){0};
}

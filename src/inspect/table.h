/* A hash table of pointers to memory from malloc(). Nothing is ever removed. Start it zeroed. */
#ifndef EDDY_INSPECT_TABLE_H
#define EDDY_INSPECT_TABLE_H

#include <eddy/base.h>

typedef struct pointer_table {
  struct table_entry *entries;
  size_t count, capacity;
} pointer_table;

/* Returns the value that was added with `hash` and `matches` the key, or NULL. */
void *eddy__pointers_find(const pointer_table *table, uint64_t hash,
                          bool (*matches)(const void *value, const void *key), const void *key);

/* Takes over `value`, and returns it. Returns NULL if that is NULL, or without memory. */
void *eddy__pointers_add(pointer_table *table, uint64_t hash, void *value);

/* Frees the values, and leaves the table empty. */
void eddy__pointers_free(pointer_table *table);

#endif

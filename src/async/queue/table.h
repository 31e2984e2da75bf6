/* A hash table of objects that end in their own key. It owns none of them. */
#ifndef EDDY_QUEUE_TABLE_H
#define EDDY_QUEUE_TABLE_H

#include <eddy/queue.h>

typedef struct eddy__stored_key {
  uint32_t size;
  char data[];
} eddy__stored_key;

typedef struct __attribute__((packed)) table_slot {
  eddy__stored_key *stored;
  uint32_t hash;
} table_slot;

/* Linear probing. Looking for an absent key reads only the tags, which are small enough to stay in
 * the cache. Slots keep the hash, so that growing touches no key. */
typedef struct eddy__table {
  uint8_t *tags; /* a byte of each slot's hash; 0 marks a free slot */
  table_slot *slots;
  /* The latest insert. Its slot is written only at the next change, by when the prefetch of that
   * slot is done. */
  table_slot newest;
  size_t newest_slot;
  size_t capacity, count;
  uint64_t seed[2];
} eddy__table;

static inline eddy_key eddy__key_of(const eddy__stored_key *stored) {
  return (eddy_key){stored->data, stored->size};
}

/* Makes an empty table with a secret seed. */
int eddy__table_init(eddy__table *table);
void eddy__table_free(eddy__table *table);

uint32_t eddy__table_hash(const eddy__table *table, eddy_key key);
eddy__stored_key *eddy__table_find(const eddy__table *table, eddy_key key, uint32_t hash);

/* Adds a key that is absent. Fails with -ENOMEM. */
int eddy__table_insert(eddy__table *table, eddy__stored_key *stored, uint32_t hash);

/* Removes a key that is present. */
void eddy__table_remove(eddy__table *table, const eddy__stored_key *stored);

static inline eddy__stored_key *eddy__table_get(const eddy__table *table, eddy_key key) {
  return eddy__table_find(table, key, eddy__table_hash(table, key));
}

#endif

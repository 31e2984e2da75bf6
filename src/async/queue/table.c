#include "table.h"
#include "sys/pages.h"

#include <eddy/lowlevel/runnable.h>
#include <stdlib.h>

enum { FIRST_CAPACITY = 16, KEPT_CAPACITY = 8 << 10 };

/* Set in every hash, so that no tag is 0. It also bounds the capacity. */
#define OCCUPIED (UINT32_C(1) << 31)

static inline uint64_t rotate(uint64_t word, int bits) {
  return word << bits | word >> (64 - bits);
}

static inline void sip_round(uint64_t v[4]) {
  v[0] += v[1];
  v[2] += v[3];
  v[1] = rotate(v[1], 13) ^ v[0];
  v[3] = rotate(v[3], 16) ^ v[2];
  v[0] = rotate(v[0], 32) + v[3];
  v[2] += v[1];
  v[1] = rotate(v[1], 17) ^ v[2];
  v[3] = rotate(v[3], 21) ^ v[0];
  v[2] = rotate(v[2], 32);
}

static inline void sip_absorb(uint64_t v[4], uint64_t word) {
  v[3] ^= word;
  sip_round(v);
  v[0] ^= word;
}

/* SipHash-1-3. Keys may come from strangers, and faster hashes have collisions that hold for every
 * seed. */
uint32_t eddy__table_hash(const eddy__table *table, eddy_key key) {
  uint64_t v[4] = {table->seed[0] ^ 0x736f6d6570736575, table->seed[1] ^ 0x646f72616e646f6d,
                   table->seed[0] ^ 0x6c7967656e657261, table->seed[1] ^ 0x7465646279746573};
  uint64_t word;
  size_t at = 0;
  for (; key.size - at >= sizeof word; at += sizeof word) {
    memcpy(&word, key.data + at, sizeof word);
    sip_absorb(v, word);
  }
  word = (uint64_t)key.size << 56;
  for (int shift = 0; at < key.size; at++, shift += 8)
    word |= (uint64_t)(unsigned char)key.data[at] << shift;
  sip_absorb(v, word);
  v[2] ^= 0xff;
  sip_round(v);
  sip_round(v);
  sip_round(v);
  return (uint32_t)(v[0] ^ v[1] ^ v[2] ^ v[3]) | OCCUPIED;
}

static size_t slot_after(const eddy__table *table, size_t slot) {
  return (slot + 1) & (table->capacity - 1);
}

static size_t home_slot(const eddy__table *table, uint32_t hash) {
  return hash & (table->capacity - 1);
}

static uint8_t tag_of(uint32_t hash) { return hash >> 24; }

static size_t occupy_slot(eddy__table *table, uint32_t hash) {
  size_t slot = home_slot(table, hash);
  while (table->tags[slot])
    slot = slot_after(table, slot);
  table->tags[slot] = tag_of(hash);
  return slot;
}

static void store_newest(eddy__table *table) {
  if (table->newest.stored)
    table->slots[table->newest_slot] = table->newest;
  table->newest.stored = NULL;
}

/* Keys land all over a table, so on small pages a large one misses the TLB as well as the cache. */
static table_slot *allocate_slots(size_t size) {
  if (size < SYS_HUGE_PAGE)
    return malloc(size);
  size_t pages = (size + SYS_HUGE_PAGE - 1) / SYS_HUGE_PAGE;
  char *memory = aligned_alloc(SYS_HUGE_PAGE, pages * SYS_HUGE_PAGE);
  bool huge_pages_are_slow = false;
  for (size_t offset = 0; memory && offset + SYS_HUGE_PAGE <= size; offset += SYS_HUGE_PAGE)
    eddy__sys_fault_in(memory + offset, &huge_pages_are_slow);
  return (table_slot *)memory;
}

static int resize(eddy__table *table, size_t capacity) {
  if (capacity > OCCUPIED)
    return -ENOMEM;
  table_slot *slots = allocate_slots(capacity * (sizeof *slots + sizeof *table->tags));
  if (!slots)
    return -ENOMEM;
  eddy__table old = *table;
  table->slots = slots;
  table->tags = memset(slots + capacity, 0, capacity);
  table->capacity = capacity;
  for (size_t slot = 0; slot < old.capacity; slot++)
    if (old.tags[slot])
      slots[occupy_slot(table, old.slots[slot].hash)] = old.slots[slot];
  eddy__table_free(&old);
  return 0;
}

int eddy__table_init(eddy__table *table) {
  *table = (eddy__table){0};
  int status = eddy__sys_random(table->seed, sizeof table->seed);
  if (status < 0)
    return eddy_fail(status, "no random bytes to seed a hash table");
  return resize(table, FIRST_CAPACITY);
}

void eddy__table_free(eddy__table *table) { free(table->slots); }

eddy__stored_key *eddy__table_find(const eddy__table *table, eddy_key key, uint32_t hash) {
  /* A hit reads the slot, and a miss writes it. */
  __builtin_prefetch(&table->slots[home_slot(table, hash)], 1);
  for (size_t slot = home_slot(table, hash); table->tags[slot]; slot = slot_after(table, slot)) {
    if (table->tags[slot] != tag_of(hash))
      continue;
    bool is_newest = table->newest.stored && slot == table->newest_slot;
    table_slot content = is_newest ? table->newest : table->slots[slot];
    eddy__stored_key *stored = content.stored;
    if (content.hash == hash && stored->size == key.size &&
        (!key.size || memcmp(stored->data, key.data, key.size) == 0))
      return stored;
  }
  return NULL;
}

int eddy__table_insert(eddy__table *table, eddy__stored_key *stored, uint32_t hash) {
  store_newest(table);
  if (table->count >= table->capacity / 4 * 3 && resize(table, table->capacity * 2) < 0)
    return -ENOMEM;
  table->newest = (table_slot){stored, hash};
  table->newest_slot = occupy_slot(table, hash);
  table->count++;
  return 0;
}

void eddy__table_remove(eddy__table *table, const eddy__stored_key *stored) {
  store_newest(table);
  size_t gap = home_slot(table, eddy__table_hash(table, eddy__key_of(stored)));
  while (table->slots[gap].stored != stored)
    gap = slot_after(table, gap);
  /* Later keys move back over the gap, unless that would put them before their home. */
  size_t mask = table->capacity - 1;
  for (size_t slot = slot_after(table, gap); table->tags[slot]; slot = slot_after(table, slot)) {
    if (((slot - table->slots[slot].hash) & mask) < ((slot - gap) & mask))
      continue;
    table->tags[gap] = table->tags[slot];
    table->slots[gap] = table->slots[slot];
    gap = slot;
  }
  table->tags[gap] = 0;
  table->count--;
  /* If this fails, the table only stays large. */
  if (table->capacity > KEPT_CAPACITY && table->count < table->capacity / 64)
    resize(table, table->capacity / 16);
}

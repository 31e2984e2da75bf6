/* clear() wipes the whole hash table of a Map or Set, and never shrinks it. So one that was once
 * large pays for that size at every later clear(). The public API does not reach the table. */
#include "engine/mend.h"

/* The start of JSMapState. */
typedef struct map_state {
  int is_weak;
  void *entries[2];
  uint32_t count;
  void **table;
  int table_bits;
  uint32_t table_size, count_to_grow_at;
} map_state;

/* The class of Map. That of Set is the next. */
#define MAP_CLASS 35
#define SMALL_TABLE_BITS 8

/* A table that was well filled keeps its size, as it is likely to be filled again. Any other is
 * used only in part from now on, and the engine reallocates it when it next grows. */
JS_REDIRECT(JSValue, js_map_clear, JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
            int is_set) {
  map_state *map = JS_GetOpaque(self, MAP_CLASS + is_set);
  if (map && map->table_bits > SMALL_TABLE_BITS && map->count < map->table_size / 16) {
    map->table_bits = SMALL_TABLE_BITS;
    map->table_size = 1 << SMALL_TABLE_BITS;
    map->count_to_grow_at = 2 * map->table_size;
  }
  return JS_ENGINE(js_map_clear)(ctx, self, argc, argv, is_set);
}

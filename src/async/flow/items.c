/* Copying, comparing and gathering items. */
#include "flow.h"

#include <eddy/lowlevel/resource.h>
#include <stdlib.h>
#include <string.h>

static void *copy_string(const void *item) { return strdup(item); }

static bool equal_strings(const void *a, const void *b) { return strcmp(a, b) == 0; }

const eddy_item_type eddy_strings = {copy_string, free, equal_strings};

int eddy__item_check(const eddy_item_type *type, eddy_value item) {
  if (item.drop && !(type && type->copy))
    return eddy_fail(-EINVAL, "an item with a destructor needs an eddy_item_type to copy it");
  return 0;
}

int eddy__item_copy(const eddy_item_type *type, eddy_value item, eddy_value *copy) {
  EDDY_TRY(eddy__item_check(type, item));
  if (type && type->copy && item.pointer) {
    item = eddy_pointer(type->copy(item.pointer), type->drop);
    if (!item.pointer)
      return -ENOMEM;
  } else {
    item.drop = NULL;
  }
  *copy = item;
  return 0;
}

bool eddy__item_equal(const eddy_item_type *type, eddy_value a, eddy_value b) {
  if (type && type->equal && a.pointer && b.pointer)
    return type->equal(a.pointer, b.pointer);
  return a.number == b.number;
}

/* The array's room is its count rounded up to a power of two, so it needs no field. */
static int make_room(eddy_items *items) {
  if (items->count & (items->count - 1))
    return 0;
  size_t room = items->count ? 2 * items->count : 1;
  eddy_value *grown = reallocarray(items->items, room, sizeof *grown);
  if (!grown)
    return -ENOMEM;
  items->items = grown;
  return 0;
}

int eddy__items_add(eddy_items **items, eddy_value item) {
  if (!*items)
    *items = calloc(1, sizeof **items);
  if (!*items || make_room(*items) < 0) {
    eddy_value_drop(item);
    return -ENOMEM;
  }
  eddy_value_park(item);
  (*items)->items[(*items)->count++] = item;
  return 0;
}

void eddy_items_free(void *pointer) {
  eddy_items *items = pointer;
  if (!items)
    return;
  for (size_t i = 0; i < items->count; i++)
    eddy_value_drop(items->items[i]);
  free(items->items);
  free(items);
}

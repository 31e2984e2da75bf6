/* People write comparators that contradict themselves, such as (a, b) => a > b ? 1 : -1, and come
 * to rely on the order that V8 then gives. The standard allows any, and the engine's quicksort
 * gives another. So with a comparator, sort() and toSorted() use V8's algorithms. Without one there
 * is only one right order, and the engine's own methods do the work. */
#include "engine/layouts.h"
#include "engine/methods.h"
#include "engine/sorting.h"

JS_BORROW(JSValue, js_array_sort, JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv);
JS_BORROW(JSValue, js_array_toSorted, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(JSValue, js_array_toSpliced, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(JSValue, js_typed_array_sort, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(JSValue, js_typed_array_toSorted, JSContext *ctx, JSValueConst self, int argc,
          JSValueConst *argv);
JS_BORROW(int, js_get_length64, JSContext *ctx, int64_t *length, JSValueConst object);
JS_BORROW(int, JS_DeletePropertyInt64, JSContext *ctx, JSValueConst object, int64_t index,
          int flags);
/* Returns the number of elements, or throws and returns -1 unless it is a typed array in bounds. */
JS_BORROW(int, js_typed_array_get_length_unsafe, JSContext *ctx, JSValueConst array);
/* Returns 1 with the value, 0 for a hole, or -1 if it threw. */
JS_BORROW(int, JS_TryGetPropertyInt64, JSContext *ctx, JSValueConst object, int64_t index,
          JSValue *value);

/* A copy of what is to be sorted, which the comparator cannot change. */
typedef struct elements {
  JSValue *items;
  size_t count, capacity;
  size_t undefined_count; /* these go last, without being compared */
} elements;

static bool add(JSContext *ctx, elements *list, JSValue item) {
  if (JS_IsUndefined(item)) {
    list->undefined_count++;
    return true;
  }
  if (list->count == list->capacity) {
    size_t capacity = list->capacity + list->capacity / 2 + 16;
    JSValue *items = js_realloc(ctx, list->items, capacity * sizeof *items);
    if (!items) {
      JS_FreeValue(ctx, item);
      return false;
    }
    list->items = items;
    list->capacity = capacity;
  }
  list->items[list->count++] = item;
  return true;
}

static bool collect(JSContext *ctx, elements *list, JSValueConst array, int64_t length) {
  /* Asking first whether there is an element costs more than reading it. Only a proxy would notice.
   */
  bool reads_first = JS_GetClassID(array) == JS_ARRAY_CLASS;
  for (int64_t i = 0; i < length; i++) {
    JSValue item = reads_first ? JS_GetPropertyUint32(ctx, array, (uint32_t)i) : JS_UNDEFINED;
    int found = JS_IsException(item) ? -1 : 1;
    if (JS_IsUndefined(item))
      found = JS_ENGINE(JS_TryGetPropertyInt64)(ctx, array, i, &item);
    if (found < 0 || (found && !add(ctx, list, item)))
      return false;
  }
  return true;
}

/* Writes the items, then each undefined, and then the holes. */
static bool store(JSContext *ctx, const elements *list, JSValueConst array, int64_t length) {
  int result = 0;
  for (int64_t i = 0; i < length && result >= 0; i++) {
    if ((size_t)i < list->count)
      result = JS_SetPropertyInt64(ctx, array, i, JS_DupValue(ctx, list->items[i]));
    else if ((size_t)i < list->count + list->undefined_count)
      result = JS_SetPropertyInt64(ctx, array, i, JS_UNDEFINED);
    else
      result = JS_ENGINE(JS_DeletePropertyInt64)(ctx, array, i, JS_PROP_THROW);
  }
  return result >= 0;
}

static JSValue sort_in_place(JSContext *ctx, JSValueConst array, int64_t length,
                             JSValueConst comparator, __typeof__(eddy__js_timsort) *method) {
  if (length < 2)
    return JS_DupValue(ctx, array);
  elements list = {0};
  bool sorted = collect(ctx, &list, array, length) &&
                method(ctx, comparator, list.items, list.count) && store(ctx, &list, array, length);
  for (size_t i = 0; i < list.count; i++)
    JS_FreeValue(ctx, list.items[i]);
  js_free(ctx, list.items);
  return sorted ? JS_DupValue(ctx, array) : JS_EXCEPTION;
}

JS_FUNCTION(sort) {
  if (!JS_IsFunction(ctx, argv[0]) || !JS_IsObject(self))
    return JS_ENGINE(js_array_sort)(ctx, self, argc, argv);
  int64_t length;
  if (JS_ENGINE(js_get_length64)(ctx, &length, self) < 0)
    return JS_EXCEPTION;
  return sort_in_place(ctx, self, length, argv[0], eddy__js_timsort);
}

JS_FUNCTION(to_sorted) {
  if (!JS_IsFunction(ctx, argv[0]))
    return JS_ENGINE(js_array_toSorted)(ctx, self, argc, argv);
  JSValue copy = JS_ENGINE(js_array_toSpliced)(ctx, self, 0, NULL);
  JSValue result = JS_IsException(copy) ? copy : sort(ctx, copy, argc, argv);
  JS_FreeValue(ctx, copy);
  return result;
}

JS_FUNCTION(typed_sort) {
  if (!JS_IsFunction(ctx, argv[0]))
    return JS_ENGINE(js_typed_array_sort)(ctx, self, argc, argv);
  int length = JS_ENGINE(js_typed_array_get_length_unsafe)(ctx, self);
  if (length < 0)
    return JS_EXCEPTION;
  return sort_in_place(ctx, self, length, argv[0], eddy__js_merge_sort);
}

JS_FUNCTION(typed_to_sorted) {
  if (!JS_IsFunction(ctx, argv[0]))
    return JS_ENGINE(js_typed_array_toSorted)(ctx, self, argc, argv);
  JSValue copy = eddy__js_copy_typed_array(ctx, self);
  JSValue result = JS_IsException(copy) ? copy : typed_sort(ctx, copy, argc, argv);
  JS_FreeValue(ctx, copy);
  return result;
}

JS_MEND(sort_order) {
  return eddy__js_replace_method(ctx, "Array.prototype", "sort", sort, 1) &&
         eddy__js_replace_method(ctx, "Array.prototype", "toSorted", to_sorted, 1) &&
         eddy__js_replace_method(ctx, JS_TYPED_ARRAY_PROTOTYPE, "sort", typed_sort, 1) &&
         eddy__js_replace_method(ctx, JS_TYPED_ARRAY_PROTOTYPE, "toSorted", typed_to_sorted, 1);
}

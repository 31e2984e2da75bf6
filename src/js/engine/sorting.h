/* Stable sorts that call a script's comparator with the same pairs as V8's, in the same order. */
#ifndef EDDY_JS_SORTING_H
#define EDDY_JS_SORTING_H

#include "binding.h"

/* Each sorts `count` values in place. It returns false if the comparator threw or memory ran out,
 * and then leaves the same values in some order. */
bool eddy__js_timsort(JSContext *ctx, JSValueConst comparator, JSValue *items, size_t count);
bool eddy__js_merge_sort(JSContext *ctx, JSValueConst comparator, JSValue *items, size_t count);

#endif

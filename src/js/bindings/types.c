/* What scripts cannot see of a value, for util.types and util.inspect. The engine has no calls for
 * the insides of proxies and iterators, so their records' first fields are declared here. lib
 * passes each function only a value of the right class, and the tests would show a change of
 * layout. */
#include "binding.h"

#define INDEX_ATOM (1U << 31)

typedef struct proxy_record {
  JSValue target, handler;
  uint8_t is_function, is_revoked;
} proxy_record;

typedef struct iterator_record {
  JSValue collection; /* undefined after the end */
  int kind;
  void *entry; /* the last one given */
} iterator_record;

static JSValue array_of(JSContext *ctx, const JSValueConst *items, uint32_t count) {
  JSValue array = JS_NewArray(ctx);
  for (uint32_t i = 0; i < count && !JS_IsException(array); i++)
    JS_DefinePropertyValueUint32(ctx, array, i, JS_DupValue(ctx, items[i]), JS_PROP_C_W_E);
  return array;
}

/* Returns the number of an object's class in the engine, or 0 for a primitive. */
JS_FUNCTION(class_of) { return JS_NewUint32(ctx, JS_GetClassID(argv[0])); }

/* Returns [target, handler], which are null once the proxy is revoked. */
JS_FUNCTION(proxy_parts) {
  JSClassID class = 0;
  const proxy_record *proxy = JS_GetAnyOpaque(argv[0], &class);
  JSValueConst parts[] = {JS_NULL, JS_NULL};
  if (!proxy->is_revoked) {
    parts[0] = proxy->target;
    parts[1] = proxy->handler;
  }
  return array_of(ctx, parts, JS_COUNT(parts));
}

/* Returns [collection, kind, place] for an iterator of a Map or Set. The kind is 0 for keys, 1 for
 * values and 2 for entries. Two iterators that have come equally far have the same place. */
JS_FUNCTION(iterator_state) {
  JSClassID class = 0;
  const iterator_record *iterator = JS_GetAnyOpaque(argv[0], &class);
  JSValueConst parts[] = {iterator->collection, JS_NewInt32(ctx, iterator->kind),
                          JS_NewFloat64(ctx, (double)(uintptr_t)iterator->entry)};
  return array_of(ctx, parts, JS_COUNT(parts));
}

/* (object, all): lists the own keys that are not array indices; only enumerable ones unless `all`.
 */
JS_FUNCTION(named_keys) {
  int flags = JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK;
  JSPropertyEnum *keys = NULL;
  uint32_t count = 0, listed = 0;
  if (JS_GetOwnPropertyNames(ctx, &keys, &count, argv[0],
                             JS_ToBool(ctx, argv[1]) ? flags : flags | JS_GPN_ENUM_ONLY) < 0)
    return JS_EXCEPTION;
  JSValue names = JS_NewArray(ctx);
  for (uint32_t i = 0; i < count && !JS_IsException(names); i++) {
    if (!(keys[i].atom & INDEX_ATOM))
      JS_DefinePropertyValueUint32(ctx, names, listed++, JS_AtomToValue(ctx, keys[i].atom),
                                   JS_PROP_C_W_E);
  }
  JS_FreePropertyEnum(ctx, keys, count);
  return names;
}

JS_BINDING(types) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("classOf", 1, class_of),
      JS_CFUNC_DEF("proxyParts", 1, proxy_parts),
      JS_CFUNC_DEF("iteratorState", 1, iterator_state),
      JS_CFUNC_DEF("namedKeys", 2, named_keys),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

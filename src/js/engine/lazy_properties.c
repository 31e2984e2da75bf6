/* The globals and the members of `process` that load a module when they are first read. Defining
 * them in JavaScript took a quarter of the host's start. */
#include "engine/runtime.h"

static JSValue owner_of(JSContext *ctx, const js_lazy_property *property) {
  return property->of_process ? JS_DupValue(ctx, eddy__js_of(ctx)->process)
                              : JS_GetGlobalObject(ctx);
}

static int flags_of(const js_lazy_property *property) {
  return JS_PROP_CONFIGURABLE | (property->enumerable ? JS_PROP_ENUMERABLE : 0);
}

static JSValue load(JSContext *ctx, const js_lazy_property *property) {
  JSValue exports = eddy__js_require(ctx, property->id);
  if (property->whole || JS_IsException(exports))
    return exports;
  JSValue value = JS_GetPropertyStr(ctx, exports, property->name);
  JS_FreeValue(ctx, exports);
  return value;
}

/* The getter and the setter. Either leaves an ordinary property, unless its owner is frozen. */
static JSValue settle(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int index) {
  const js_lazy_property *property = &eddy__js_lazy_properties[index];
  JSValue value = argc ? JS_DupValue(ctx, argv[0]) : load(ctx, property);
  if (JS_IsException(value))
    return value;
  JSValue owner = owner_of(ctx, property);
  int result = JS_DefinePropertyValueStr(ctx, owner, property->name, JS_DupValue(ctx, value),
                                         flags_of(property) | JS_PROP_WRITABLE);
  JS_FreeValue(ctx, owner);
  if (result >= 0)
    return value;
  JS_FreeValue(ctx, value);
  return JS_EXCEPTION;
}

static bool define(JSContext *ctx, int index) {
  const js_lazy_property *property = &eddy__js_lazy_properties[index];
  JSValue accessor = JS_NewCFunctionMagic(ctx, settle, "", 0, JS_CFUNC_generic_magic, index);
  JSAtom name = JS_NewAtom(ctx, property->name);
  JSValue owner = owner_of(ctx, property);
  int flags = flags_of(property) | JS_PROP_HAS_GET | JS_PROP_HAS_SET | JS_PROP_HAS_CONFIGURABLE |
              JS_PROP_HAS_ENUMERABLE;
  bool defined = !JS_IsException(accessor) && name != JS_ATOM_NULL &&
                 JS_DefineProperty(ctx, owner, name, JS_UNDEFINED, accessor, accessor, flags) >= 0;
  JS_FreeValue(ctx, owner);
  JS_FreeAtom(ctx, name);
  JS_FreeValue(ctx, accessor);
  return defined;
}

JSValue eddy__js_define_lazy_properties(JSContext *ctx, JSValueConst self, int argc,
                                        JSValueConst *argv) {
  for (int i = 0; eddy__js_lazy_properties[i].name; i++) {
    if (!define(ctx, i))
      return JS_EXCEPTION;
  }
  return JS_UNDEFINED;
}

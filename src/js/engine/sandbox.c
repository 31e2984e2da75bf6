/* Gives a realm a global object whose properties are those of another object, for `vm`.
 *
 * The engine binds each global variable to a slot when a script is loaded, and asks the global
 * object only while that slot is empty. So the realm's global is replaced by one that forwards, and
 * scripts are bound against a third object, whose slots never get a value. */
#include "engine/compiler.h"

#define REPORTED_KEYS (JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK)

typedef struct sandbox {
  JSValue object;   /* comes first for every name, and takes every change */
  JSValue builtins; /* the engine's global object, which also lists what has only been declared */
  JSValue slots;
} sandbox;

/* JSContext, and a JSObject that is a global object. */
typedef union engine_realm {
  JS_FIELD(392, JSValue, global);
} engine_realm;
typedef union engine_global {
  JS_FIELD(48, JSValue, empty_slots);
} engine_global;

static JSClassID global_class, prototype_class;

static JSValue *global_of(JSContext *realm) { return &((engine_realm *)realm)->global; }

/* Returns NULL for a realm that has the engine's own global object. */
static sandbox *sandbox_of(JSContext *realm) {
  bool is_main = eddy__js_of(realm)->ctx == realm;
  return is_main ? NULL : JS_GetOpaque(*global_of(realm), global_class);
}

static sandbox *owner_of(JSValueConst forwarder) {
  JSClassID class;
  return JS_GetAnyOpaque(forwarder, &class);
}

/* The object may itself be a context's global, or even inherit from its own. So there may be no end
 * to forwarding, and this throws and returns NULL once the stack is used up. */
static const sandbox *enter(JSContext *ctx, JSValueConst forwarder) {
  return eddy__js_stack_has_room(ctx) ? owner_of(forwarder) : NULL;
}

/* Inside the realm, the object is known as the global. Takes over `value`. */
static JSValue seen_inside(JSContext *ctx, const sandbox *self, JSValueConst global,
                           JSValue value) {
  if (!JS_IsObject(value) || !JS_SameValue(ctx, value, self->object))
    return value;
  JS_FreeValue(ctx, value);
  return JS_DupValue(ctx, global);
}

/* Describes the object's property as a plain value, even if it is inherited or a proxy's. */
static int describe_value(JSContext *ctx, JSPropertyDescriptor *found, const sandbox *self,
                          JSAtom name) {
  int has = JS_HasProperty(ctx, self->object, name);
  if (has <= 0 || !found)
    return has;
  *found =
      (JSPropertyDescriptor){JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE,
                             JS_GetProperty(ctx, self->object, name), JS_UNDEFINED, JS_UNDEFINED};
  return JS_IsException(found->value) ? -1 : true;
}

static int get_own(JSContext *ctx, JSPropertyDescriptor *found, JSValueConst global, JSAtom name) {
  const sandbox *self = enter(ctx, global);
  if (!self)
    return -1;
  int has = JS_GetOwnProperty(ctx, found, self->object, name);
  if (has == 0 && (has = JS_GetOwnProperty(ctx, NULL, self->builtins, name)) > 0)
    return describe_value(ctx, found, self, name)
               ?: JS_GetOwnProperty(ctx, found, self->builtins, name);
  if (has <= 0 || !found || found->flags & JS_PROP_GETSET)
    return has;
  JS_FreeValue(ctx, found->value); /* a proxy may give another when it is read */
  found->value = seen_inside(ctx, self, global, JS_GetProperty(ctx, self->object, name));
  return JS_IsException(found->value) ? -1 : true;
}

/* Moves each of `keys` that `holder` lacks to the end of `all`, which has room. */
static int add_new_keys(JSContext *ctx, JSPropertyEnum *all, uint32_t *total, JSPropertyEnum *keys,
                        uint32_t count, JSValueConst holder) {
  for (uint32_t i = 0; i < count; i++) {
    int has = JS_GetOwnProperty(ctx, NULL, holder, keys[i].atom);
    if (has < 0)
      return -1;
    if (!has)
      all[(*total)++] = (JSPropertyEnum){.atom = JS_DupAtom(ctx, keys[i].atom)};
  }
  return 0;
}

static int list_own(JSContext *ctx, JSPropertyEnum **all, uint32_t *total, JSValueConst global) {
  const sandbox *self = enter(ctx, global);
  if (!self)
    return -1;
  JSPropertyEnum *keys;
  uint32_t count;
  if (JS_GetOwnPropertyNames(ctx, &keys, &count, self->object, REPORTED_KEYS) < 0)
    return -1;
  int result = JS_GetOwnPropertyNames(ctx, all, total, self->builtins, REPORTED_KEYS);
  if (result == 0) {
    JSPropertyEnum *grown = js_realloc(ctx, *all, (*total + count + 1) * sizeof *grown);
    *all = grown ?: *all;
    result = grown ? add_new_keys(ctx, grown, total, keys, count, self->builtins) : -1;
    if (result < 0)
      JS_FreePropertyEnum(ctx, *all, *total);
  }
  JS_FreePropertyEnum(ctx, keys, count);
  return result;
}

static int delete_own(JSContext *ctx, JSValueConst global, JSAtom name) {
  const sandbox *self = enter(ctx, global);
  if (!self)
    return -1;
  int deleted = JS_DeleteProperty(ctx, self->builtins, name, 0);
  return deleted > 0 ? JS_DeleteProperty(ctx, self->object, name, 0) : deleted;
}

static int define_own(JSContext *ctx, JSValueConst global, JSAtom name, JSValueConst value,
                      JSValueConst getter, JSValueConst setter, int flags) {
  const sandbox *self = enter(ctx, global);
  return self ? JS_DefineProperty(ctx, self->object, name, value, getter, setter, flags) : -1;
}

/* Such as `undefined`. Returns -1 if it threw. */
static int is_constant(JSContext *ctx, const sandbox *self, JSAtom name) {
  JSPropertyDescriptor builtin;
  int has = JS_GetOwnProperty(ctx, &builtin, self->builtins, name);
  if (has <= 0)
    return has;
  JS_FreeValue(ctx, builtin.value);
  JS_FreeValue(ctx, builtin.getter);
  JS_FreeValue(ctx, builtin.setter);
  return !(builtin.flags & (JS_PROP_WRITABLE | JS_PROP_GETSET));
}

static int set(JSContext *ctx, JSValueConst global, JSAtom name, JSValueConst value,
               JSValueConst receiver, int flags) {
  const sandbox *self = enter(ctx, global);
  if (!self)
    return -1;
  int constant = is_constant(ctx, self, name);
  int has = constant < 0 ? -1 : JS_HasProperty(ctx, self->object, name);
  int open = has ?: JS_IsExtensible(ctx, self->object);
  if (open < 0)
    return -1;
  /* A frozen object must not keep scripts from having variables. */
  JSValueConst holder = constant || !open ? self->builtins : self->object;
  return JS_SetPropertyInternal(ctx, holder, name, JS_DupValue(ctx, value),
                                JS_SameValue(ctx, receiver, global) ? holder : receiver, flags);
}

static void finalize(JSRuntime *rt, JSValue global) {
  sandbox *self = owner_of(global);
  JS_FreeValueRT(rt, self->object);
  JS_FreeValueRT(rt, self->builtins);
  JS_FreeValueRT(rt, self->slots);
  js_free_rt(rt, self);
}

static void mark(JSRuntime *rt, JSValueConst global, JS_MarkFunc *mark_value) {
  const sandbox *self = owner_of(global);
  JS_MarkValue(rt, self->object, mark_value);
  JS_MarkValue(rt, self->builtins, mark_value);
  JS_MarkValue(rt, self->slots, mark_value);
}

/* What the object inherits, the global inherits from a prototype that forwards too. */
static int get_inherited(JSContext *ctx, JSPropertyDescriptor *found, JSValueConst prototype,
                         JSAtom name) {
  const sandbox *self = enter(ctx, prototype);
  return self ? describe_value(ctx, found, self, name) : -1;
}

static JSValue new_forwarder(JSContext *realm, JSClassID class, JSValueConst prototype,
                             const sandbox *model) {
  sandbox *self = js_malloc(realm, sizeof *self);
  JSValue forwarder = self ? JS_NewObjectProtoClass(realm, prototype, class) : JS_EXCEPTION;
  if (JS_IsException(forwarder)) {
    js_free(realm, self);
    return forwarder;
  }
  *self = (sandbox){JS_DupValue(realm, model->object), JS_DupValue(realm, model->builtins),
                    JS_DupValue(realm, model->slots)};
  JS_SetOpaque(forwarder, self);
  return forwarder;
}

static JSValue new_slots(JSContext *realm) {
  JSValue empty = JS_NewObjectProto(realm, JS_NULL);
  if (JS_IsException(empty))
    return empty;
  JSValue slots = JS_NewObjectProtoClass(realm, JS_NULL, JS_GetClassID(*global_of(realm)));
  if (JS_IsException(slots))
    JS_FreeValue(realm, empty);
  else
    ((engine_global *)JS_VALUE_GET_PTR(slots))->empty_slots = empty;
  return slots;
}

static JSValue new_global(JSContext *realm, JSValueConst object) {
  sandbox model = {object, *global_of(realm), new_slots(realm)};
  if (JS_IsException(model.slots))
    return JS_EXCEPTION;
  JSValue base = JS_GetPrototype(realm, model.builtins);
  JSValue prototype = new_forwarder(realm, prototype_class, base, &model);
  JSValue global =
      JS_IsException(prototype) ? prototype : new_forwarder(realm, global_class, prototype, &model);
  JS_FreeValue(realm, prototype);
  JS_FreeValue(realm, base);
  JS_FreeValue(realm, model.slots);
  return global;
}

bool eddy__js_sandbox_attach(JSContext *realm, JSValueConst object) {
  static JSClassExoticMethods GLOBAL_METHODS = {.get_own_property = get_own,
                                                .get_own_property_names = list_own,
                                                .delete_property = delete_own,
                                                .define_own_property = define_own,
                                                .set_property = set};
  static JSClassExoticMethods PROTOTYPE_METHODS = {.get_own_property = get_inherited};
  static const JSClassDef GLOBAL = {"Object", finalize, mark, .exotic = &GLOBAL_METHODS};
  static const JSClassDef PROTOTYPE = {"Object", finalize, mark, .exotic = &PROTOTYPE_METHODS};
  if (!eddy__js_class_register(realm, &global_class, &GLOBAL) ||
      !eddy__js_class_register(realm, &prototype_class, &PROTOTYPE))
    return false;
  JSValue global = new_global(realm, object), builtins = *global_of(realm);
  if (JS_IsException(global))
    return false;
  *global_of(realm) = global;
  int result = JS_SetPropertyStr(realm, builtins, "globalThis", JS_DupValue(realm, global));
  JS_FreeValue(realm, builtins);
  return result >= 0;
}

static bool is_declared_global(const js_outer_variable *variable) {
  return variable->origin == JS_GLOBAL_DECLARATION && !variable->is_lexical;
}

/* The engine leaves the slot of a `var` empty if the name is an accessor's, so that is what a var
 * or function becomes among the slots. A later `let` of that name then fails, as it should. */
static bool declare(JSContext *realm, const sandbox *self, js_outer_variable *variable,
                    bool is_eval) {
  enum { REMOVABLE = JS_PROP_HAS_CONFIGURABLE | JS_PROP_CONFIGURABLE };
  variable->kind = JS_PLAIN_VARIABLE;
  JSAtom name = variable->name;
  if (JS_DefineProperty(realm, self->slots, name, JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED,
                        JS_PROP_HAS_GET | is_eval * REMOVABLE) < 0)
    return false;
  int has = JS_GetOwnProperty(realm, NULL, self->builtins, name);
  int flags = JS_PROP_WRITABLE | JS_PROP_ENUMERABLE | is_eval * JS_PROP_CONFIGURABLE;
  return (has ?: JS_DefinePropertyValue(realm, self->builtins, name, JS_UNDEFINED, flags)) >= 0;
}

/* The pass after which a script's code begins by storing each declared function in its slot. That
 * is changed to an assignment, which finds the slot empty. */
JS_REDIRECT(int, resolve_variables, JSContext *ctx, js_function_draft *function) {
  enum { MAKE_SIZE = 1 + sizeof(uint32_t), STORE_SIZE = 1 + sizeof(uint16_t) };
  int result = JS_ENGINE(resolve_variables)(ctx, function);
  const sandbox *self = result == 0 ? sandbox_of(ctx) : NULL;
  if (!self)
    return result;
  for (uint8_t *at = function->code.bytes; at[0] == OP_FCLOSURE && at[MAKE_SIZE] == OP_PUT_VAR_REF;
       at += MAKE_SIZE + STORE_SIZE) {
    uint16_t index;
    memcpy(&index, at + MAKE_SIZE + 1, sizeof index);
    if (is_declared_global(&function->outer_variables[index]))
      at[MAKE_SIZE] = OP_PUT_VAR;
  }
  for (int i = 0; i < function->outer_variable_count; i++) {
    js_outer_variable *variable = &function->outer_variables[i];
    if (is_declared_global(variable) &&
        !declare(ctx, self, variable, function->eval_type != JS_EVAL_TYPE_GLOBAL))
      return -1;
  }
  return 0;
}

JS_BORROW(JSValue, js_closure, JSContext *ctx, JSValue code, void *variables, void *frame,
          int is_script);

/* Binds a compiled script or eval to its variables, and runs it. */
JS_REDIRECT(JSValue, JS_EvalFunctionInternal, JSContext *ctx, JSValue code, JSValueConst receiver,
            void *variables, void *frame) {
  const sandbox *self = sandbox_of(ctx);
  if (!self)
    return JS_ENGINE(JS_EvalFunctionInternal)(ctx, code, receiver, variables, frame);
  JSValue global = *global_of(ctx);
  *global_of(ctx) = JS_DupValue(ctx, self->slots);
  JSValue script = JS_ENGINE(js_closure)(ctx, code, variables, frame, true);
  JS_FreeValue(ctx, self->slots);
  *global_of(ctx) = global;
  JSValue result = JS_IsException(script) ? script : JS_Call(ctx, script, receiver, 0, NULL);
  JS_FreeValue(ctx, script);
  return result;
}

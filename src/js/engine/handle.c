/* Script objects that own something in C. All share one engine class, with a prototype a type. */
#include "engine/runtime.h"

static JSClassID handle_class;

typedef struct prototype {
  struct prototype *next;
  const js_handle_type *type;
  JSValue object;
} prototype;

static void free_prototypes(JSContext *ctx, void *state) {
  for (prototype *each = *(prototype **)state, *next; each; each = next) {
    next = each->next;
    JS_FreeValue(ctx, each->object);
    js_free(ctx, each);
  }
}

static void finalize(JSRuntime *rt, JSValue object) {
  js_handle *handle = JS_GetOpaque(object, handle_class);
  eddy__js_handle_close(handle);
  JS_FreeValueRT(rt, handle->frame);
  js_free_rt(rt, handle);
}

static void mark_handle(JSRuntime *rt, JSValueConst object, JS_MarkFunc *mark) {
  js_handle *handle = JS_GetOpaque(object, handle_class);
  JS_MarkValue(rt, handle->frame, mark);
  if (handle->type->mark && !handle->closed)
    handle->type->mark(rt, handle, mark);
}

JS_FUNCTION(close_method) {
  js_handle *handle = JS_GetOpaque2(ctx, self, handle_class);
  if (!handle)
    return JS_EXCEPTION;
  eddy__js_handle_close(handle);
  return JS_UNDEFINED;
}

static JSValue new_prototype(JSContext *ctx, const js_handle_type *type) {
  static const JSClassDef CLASS = {"Handle", finalize, mark_handle, NULL, NULL};
  static const JSCFunctionListEntry COMMON[] = {JS_CFUNC_DEF("close", 0, close_method)};
  if (!eddy__js_class_register(ctx, &handle_class, &CLASS))
    return JS_EXCEPTION;
  JSValue base = JS_NewObject(ctx);
  if (JS_IsException(base))
    return base;
  JS_SetPropertyFunctionList(ctx, base, COMMON, JS_COUNT(COMMON));
  JSValue object = JS_NewObjectProto(ctx, base);
  JS_FreeValue(ctx, base);
  if (!JS_IsException(object))
    JS_SetPropertyFunctionList(ctx, object, type->methods, type->method_count);
  return object;
}

static JSValueConst prototype_of(JSContext *ctx, const js_handle_type *type) {
  static const js_state_type PROTOTYPES = {sizeof(prototype *), free_prototypes};
  prototype **first = eddy__js_state(ctx, &PROTOTYPES);
  if (!first)
    return JS_EXCEPTION;
  for (const prototype *each = *first; each; each = each->next) {
    if (each->type == type)
      return each->object;
  }
  JSValue object = new_prototype(ctx, type);
  prototype *added = JS_IsException(object) ? NULL : js_malloc(ctx, sizeof *added);
  if (!added) {
    JS_FreeValue(ctx, object);
    return JS_EXCEPTION;
  }
  *added = (prototype){*first, type, object};
  *first = added;
  return object;
}

void *eddy__js_handle_new(JSContext *ctx, const js_handle_type *type) {
  eddy_js *js = eddy__js_of(ctx);
  JSValueConst methods = js->stopped ? eddy__js_throw_stop(ctx) : prototype_of(ctx, type);
  js_handle *handle = JS_IsException(methods) ? NULL : js_mallocz(ctx, type->size);
  if (!handle)
    return NULL;
  handle->object = JS_NewObjectProtoClass(ctx, methods, handle_class);
  if (JS_IsException(handle->object)) {
    js_free(ctx, handle);
    return NULL;
  }
  handle->site = eddy_site;
  handle->js = js;
  handle->type = type;
  handle->frame = JS_DupValue(ctx, js->frame);
  eddy_list_push(&js->handles, &handle->link);
  JS_SetOpaque(handle->object, handle);
  return handle;
}

/* A handle's reads and writes are too many to find a line for each, so they get the handle's. */
static js_handle *use(js_handle *handle) {
  eddy_site_set(handle->site);
  if (handle->js->script.exact_sites)
    eddy__js_mark_site(handle->js->ctx);
  return handle;
}

void *eddy__js_handle_get(JSContext *ctx, JSValueConst object, const js_handle_type *type) {
  js_handle *handle = JS_GetOpaque(object, handle_class);
  if (!handle || handle->type != type)
    JS_ThrowTypeError(ctx, "not a %s handle", type->name);
  else if (handle->closed)
    eddy__js_throw_system(ctx, -EBADF, type->name, JS_UNDEFINED);
  else
    return use(handle);
  return NULL;
}

void eddy__js_handle_close(js_handle *handle) {
  if (handle->closed)
    return;
  handle->closed = true;
  eddy_list_remove(&handle->link);
  handle->type->close(handle);
}

void eddy__js_handles_close(eddy_js *js) {
  while (!eddy_list_empty(&js->handles)) {
    js_handle *newest = EDDY_CONTAINER(js->handles.previous, js_handle, link);
    eddy__js_handle_retain(newest);
    eddy__js_handle_close(newest);
    eddy__js_handle_release(newest);
  }
}

void eddy__js_handle_retain(js_handle *handle) {
  JS_DupValue(handle->js->ctx, handle->object);
  eddy_context_hold(&handle->js->context);
}

void eddy__js_handle_release(js_handle *handle) {
  eddy_js *js = handle->js;
  JS_FreeValue(js->ctx, handle->object);
  eddy_context_release(&js->context);
}

void eddy__js_handle_emit(js_handle *handle, const char *name, int argc, JSValue *argv) {
  eddy_js *js = handle->js;
  JSValue object = JS_DupValue(js->ctx, handle->object);
  JSValue method = js->stopped ? JS_UNDEFINED : JS_GetPropertyStr(js->ctx, object, name);
  eddy__js_call(js, &(js_callback){method, handle->frame}, object, argc, argv);
  eddy_site_set(handle->site);
  JS_FreeValue(js->ctx, method);
  JS_FreeValue(js->ctx, object);
}

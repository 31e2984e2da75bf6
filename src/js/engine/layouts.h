/* The first fields of some of the engine's private structures, as the pinned version lays them out
 * on a 64-bit machine. gdb's `ptype/o`, on the objects in the engine's archive, shows the real
 * ones.
 */
#ifndef EDDY_JS_LAYOUTS_H
#define EDDY_JS_LAYOUTS_H

#include "binding.h"

/* JSString: a flat string, of Latin-1 or UTF-16. */
typedef struct js_flat_string {
  int ref_count;
  uint32_t length : 31, is_wide : 1;
  uint32_t hash : 30, atom_type : 2; /* the engine leaves these three at 0 unless it is an atom */
  uint32_t hash_next;
  uint8_t characters[];
} js_flat_string;

/* JSStringRope: two strings that have been joined without a copy. Most built-ins flatten a rope
 * first, which leaves the flat string in `left` and an empty one in `right`. */
typedef struct js_rope {
  int ref_count;
  uint32_t length;
  uint8_t is_wide, depth;
  JSValue left, right;
} js_rope;

/* Returns NULL unless the value is a rope. */
static inline const js_rope *eddy__js_rope(JSValueConst value) {
  return JS_VALUE_GET_TAG(value) == JS_TAG_STRING_ROPE ? JS_VALUE_GET_PTR(value) : NULL;
}

/* The value must be a string, flat or not. */
static inline uint32_t eddy__js_string_length(JSValueConst string) {
  const js_flat_string *flat = JS_VALUE_GET_PTR(string);
  const js_rope *rope = eddy__js_rope(string);
  return rope ? rope->length : flat->length;
}

/* JSStackFrame: a call that is under way, of a script's function or a native one. */
typedef struct js_frame {
  struct js_frame *caller;
  JSValue function;
  JSValue *arguments;
  void *variables, *captured, *position;
  int argument_count;
  int mode;
} js_frame;

/* A bit of `mode`. A stack trace ends before such a frame. */
#define JS_FRAME_ENDS_TRACE (1 << 3)

/* Returns where the runtime keeps its innermost frame, which is NULL if nothing runs. */
static inline js_frame **eddy__js_innermost_frame(JSContext *ctx) {
  enum { CURRENT_STACK_FRAME = 264 };
  return (js_frame **)((char *)JS_GetRuntime(ctx) + CURRENT_STACK_FRAME);
}

/* JSShape: the keys of an object. */
typedef struct js_shape {
  void *gc_header[3];
  uint8_t is_hashed;
  uint32_t hash, key_mask;
  int capacity, key_count;
} js_shape;

/* JSObject. */
typedef struct js_object {
  void *header[4];
  const js_shape *shape;
  void *between[2];
  JSValue *elements; /* only of an array without holes */
} js_object;

/* The atom of "length". */
enum { JS_LENGTH_ATOM = 50 };

/* What JS_GetClassID() gives for arrays and typed arrays. */
enum {
  JS_ARRAY_CLASS = 2,
  JS_FIRST_TYPED_ARRAY_CLASS = 21,
  JS_INT8_ARRAY_CLASS = 22,
  JS_LAST_TYPED_ARRAY_CLASS = 32,
};

#endif

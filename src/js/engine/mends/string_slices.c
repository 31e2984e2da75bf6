/* The engine copies every slice of a string, so a loop that takes a little off a long one, as
 * `rest = rest.slice(end + 1)` does, takes quadratic time.
 *
 * Here such a slice becomes a rope of short pieces, and the next slice shares all of them but the
 * one that it cuts. The methods that such loops use to look at either end then copy only that end.
 * Any other use flattens the rope, once, as it does for a string that `+=` has built.
 *
 * These are the most called methods of strings. Built-ins in front of the engine's would double the
 * cost of each call. */
#include "engine/layouts.h"
#include "engine/mend.h"

/* Below this length, a copy is as fast as a walk down a rope. */
#define LONG_STRING 32768
#define LONGEST_PIECE 2048
/* How far from either end a rope is read without flattening it. */
#define NEAR_END 1024

JS_BORROW(JSValue, js_sub_string, JSContext *ctx, void *flat, int start, int end);
JS_BORROW(JSValue, js_new_string_rope, JSContext *ctx, JSValue left, JSValue right);

static int clamp(int64_t value, int least, int most) {
  return value < least ? least : value > most ? most : (int)value;
}

/* Zero for a value that is no string. */
static int length_of(JSValueConst value) {
  return JS_IsString(value) ? (int)eddy__js_string_length(value) : 0;
}

static bool is_in_pieces(JSValueConst value) {
  const js_rope *rope = eddy__js_rope(value);
  return rope && rope->length >= LONG_STRING && length_of(rope->right) > 0;
}

/* Reads a position, unless converting it could run a script. */
static bool read_position(JSValueConst value, int missing, int *position) {
  *position = JS_IsUndefined(value) ? missing : JS_VALUE_GET_INT(value);
  return JS_IsUndefined(value) || JS_VALUE_GET_TAG(value) == JS_TAG_INT;
}

/* Returns the characters from `start` to `end`. It shares the pieces that it covers, and copies the
 * rest into short ones. */
static JSValue part_of(JSContext *ctx, JSValueConst string, int start, int end) {
  if (start == 0 && end == length_of(string))
    return JS_DupValue(ctx, string);
  const js_rope *rope = eddy__js_rope(string);
  if (!rope && end - start <= LONGEST_PIECE)
    return JS_ENGINE(js_sub_string)(ctx, JS_VALUE_GET_PTR(string), start, end);
  int middle = rope ? length_of(rope->left) : start + (end - start) / 2;
  if (rope && end <= middle)
    return part_of(ctx, rope->left, start, end);
  if (rope && start >= middle)
    return part_of(ctx, rope->right, start - middle, end - middle);
  JSValue left = part_of(ctx, string, start, middle);
  JSValue right = JS_IsException(left) ? left : part_of(ctx, string, middle, end);
  if (!JS_IsException(right))
    return JS_ENGINE(js_new_string_rope)(ctx, left, right);
  JS_FreeValue(ctx, left);
  return JS_EXCEPTION;
}

/* A flat string is cut into pieces only if the slice drops little, and then only once for each
 * NEAR_END characters dropped: a loop that flattens it again would otherwise copy it twice a step.
 */
static bool is_better_in_pieces(JSValueConst string, int start, int end) {
  int length = length_of(string), kept = end - start;
  if (is_in_pieces(string))
    return kept > 0 && (start < NEAR_END || length - end < NEAR_END);
  return length - kept < length / 16 && length / NEAR_END != kept / NEAR_END;
}

typedef enum slice_kind { SLICE, SUBSTRING, SUBSTR } slice_kind;

static JSValue slice_long(JSContext *ctx, JSValueConst self, JSValueConst *argv, slice_kind kind,
                          JSCFunction *copy) {
  int length = length_of(self), first = 0, second = 0;
  if (!read_position(argv[0], 0, &first) || !read_position(argv[1], length, &second))
    return copy(ctx, self, 2, argv);
  int start = clamp(first < 0 && kind != SUBSTRING ? length + first : first, 0, length);
  int64_t origin = kind == SUBSTR ? start : second < 0 && kind == SLICE ? length : 0;
  int end = clamp(origin + second, 0, length);
  return is_better_in_pieces(self, start, end) ? part_of(ctx, self, start, end)
                                               : copy(ctx, self, 2, argv);
}

JS_REDIRECT(JSValue, js_string_slice, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  return length_of(self) < LONG_STRING
             ? JS_ENGINE(js_string_slice)(ctx, self, argc, argv)
             : slice_long(ctx, self, argv, SLICE, JS_ENGINE(js_string_slice));
}

JS_REDIRECT(JSValue, js_string_substring, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  return length_of(self) < LONG_STRING
             ? JS_ENGINE(js_string_substring)(ctx, self, argc, argv)
             : slice_long(ctx, self, argv, SUBSTRING, JS_ENGINE(js_string_substring));
}

JS_REDIRECT(JSValue, js_string_substr, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  return length_of(self) < LONG_STRING
             ? JS_ENGINE(js_string_substr)(ctx, self, argc, argv)
             : slice_long(ctx, self, argv, SUBSTR, JS_ENGINE(js_string_substr));
}

typedef JSValue method(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic);

static JSValue call_on_part(JSContext *ctx, JSValueConst self, int start, int end, method *call,
                            int argc, JSValueConst *argv, int magic) {
  JSValue part = part_of(ctx, self, start, end);
  JSValue result = JS_IsException(part) ? part : call(ctx, part, argc, argv, magic);
  JS_FreeValue(ctx, part);
  return result;
}

/* A match in a longer and longer start of the rope is the first in all of it. */
JS_REDIRECT(JSValue, js_string_indexOf, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv, int backward) {
  int from = 0;
  if (is_in_pieces(self) && !backward && length_of(argv[0]) > 0 &&
      (argc < 2 || read_position(argv[1], 0, &from)) && from < NEAR_END) {
    for (int end = 128; end < length_of(self) / 4; end *= 4) {
      JSValue at = call_on_part(ctx, self, 0, end, JS_ENGINE(js_string_indexOf), argc, argv, false);
      if (JS_IsException(at) || JS_VALUE_GET_INT(at) >= 0)
        return at;
    }
  }
  return JS_ENGINE(js_string_indexOf)(ctx, self, argc, argv, backward);
}

JS_REDIRECT(JSValue, js_string_includes, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv, int kind) {
  enum { INCLUDES, STARTS_WITH, ENDS_WITH };
  if (!is_in_pieces(self) || argc != 1 || !JS_IsString(argv[0]))
    return JS_ENGINE(js_string_includes)(ctx, self, argc, argv, kind);
  if (kind == INCLUDES) {
    JSValue at = JS_REDIRECTED(js_string_indexOf)(ctx, self, argc, argv, false);
    return JS_IsException(at) ? at : JS_NewBool(ctx, JS_VALUE_GET_INT(at) >= 0);
  }
  int size = clamp(length_of(argv[0]), 1, length_of(self));
  int start = kind == ENDS_WITH ? length_of(self) - size : 0;
  return call_on_part(ctx, self, start, start + size, JS_ENGINE(js_string_includes), 1, argv, kind);
}

enum { TRIM_START = 1, TRIM_END = 2 };

JS_REDIRECT(JSValue, js_string_trim, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv, int sides) {
  enum { MOST_SPACE = 128 };
  if (!is_in_pieces(self))
    return JS_ENGINE(js_string_trim)(ctx, self, argc, argv, sides);
  int length = length_of(self), space[] = {[TRIM_START] = 0, [TRIM_END] = 0};
  for (int side = TRIM_START; side <= TRIM_END; side++) {
    int start = side == TRIM_START ? 0 : length - MOST_SPACE;
    JSValue left = call_on_part(ctx, self, start, start + MOST_SPACE, JS_ENGINE(js_string_trim), 0,
                                argv, side & sides);
    if (JS_IsException(left))
      return left;
    space[side] = MOST_SPACE - length_of(left);
    JS_FreeValue(ctx, left);
    if (space[side] == MOST_SPACE)
      return JS_ENGINE(js_string_trim)(ctx, self, argc, argv, sides);
  }
  return part_of(ctx, self, space[TRIM_START], length - space[TRIM_END]);
}

/* Returns a rope's first piece if `index` is 0, and otherwise the whole string. */
static JSValueConst narrowed_for(JSValueConst string, JSValueConst index) {
  if (!eddy__js_rope(string) || JS_VALUE_GET_TAG(index) != JS_TAG_INT || JS_VALUE_GET_INT(index))
    return string;
  for (const js_rope *rope; (rope = eddy__js_rope(string)) && length_of(rope->left) > 0;)
    string = rope->left;
  return string;
}

/* charAt() and at(). */
JS_REDIRECT(JSValue, js_string_charAt, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv, int is_at) {
  return JS_ENGINE(js_string_charAt)(ctx, narrowed_for(self, argv[0]), argc, argv, is_at);
}

JS_REDIRECT(JSValue, js_string_charCodeAt, JSContext *ctx, JSValueConst self, int argc,
            JSValueConst *argv) {
  return JS_ENGINE(js_string_charCodeAt)(ctx, narrowed_for(self, argv[0]), argc, argv);
}

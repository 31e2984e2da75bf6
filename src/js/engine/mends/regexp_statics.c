/* The engine lacks RegExp.$1 and its kin, which describe the latest match. Replacing exec() would
 * turn off the engine's fast paths, so the matcher itself is watched, and only places are noted. */
#include "engine/mend.h"

/* What a getter gives: the whole match or a group by its number, or one of these. */
enum { LAST_GROUP = 10, LEFT_CONTEXT, RIGHT_CONTEXT, INPUT };

/* The characters of a string follow this much of the engine's own. */
enum { STRING_HEADER_SIZE = 16 };
/* Such as exec() inside [Symbol.match]() inside match() inside call(). */
enum { MOST_NATIVE_FRAMES = 5 };

typedef struct span {
  int start, end;
} span;

typedef struct last_match {
  JSValue subject; /* a string, once there has been a match */
  JSValue input;   /* a string, if a script has assigned one since */
  span spans[LAST_GROUP + 1];
  int length, group_count;
  JSAtom file; /* where the latest match was made */
  bool file_is_lib;
} last_match;

JS_BORROW(int, lre_get_capture_count, const uint8_t *pattern);
JS_BORROW(JSValue, js_sub_string, JSContext *ctx, void *string, int start, int end);

static void forget(JSContext *ctx, void *state) {
  last_match *last = state;
  JS_FreeValue(ctx, last->subject);
  JS_FreeValue(ctx, last->input);
  JS_FreeAtom(ctx, last->file);
}

static const js_state_type LAST_MATCH = {sizeof(last_match), forget};

/* The matches of eddy's own modules must not replace a script's, say in a console.log(). */
static bool is_called_from_lib(JSContext *ctx, last_match *last) {
  JSAtom file = JS_ATOM_NULL;
  for (int level = 1; level <= MOST_NATIVE_FRAMES && file == JS_ATOM_NULL; level++)
    file = JS_GetScriptOrModuleName(ctx, level);
  if (file != last->file) {
    const char *name = file == JS_ATOM_NULL ? NULL : JS_AtomToCString(ctx, file);
    last->file_is_lib = name && strncmp(name, "node:", strlen("node:")) == 0;
    JS_FreeCString(ctx, name);
  }
  JS_FreeAtom(ctx, last->file);
  last->file = file;
  return last->file_is_lib;
}

static span span_of(uint8_t *const *marks, const uint8_t *text, int shift) {
  if (!marks[0] || !marks[1])
    return (span){0};
  return (span){(int)((marks[0] - text) >> shift), (int)((marks[1] - text) >> shift)};
}

/* Returns 1 for a match, and fills `marks` with the start and end of each group. `shift` is 1 if
 * characters take two bytes. */
JS_REDIRECT(int, lre_exec, uint8_t **marks, const uint8_t *pattern, const uint8_t *text, int start,
            int length, int shift, JSContext *ctx) {
  int result = JS_ENGINE(lre_exec)(marks, pattern, text, start, length, shift, ctx);
  if (result != 1)
    return result;
  last_match *last = eddy__js_state(ctx, &LAST_MATCH);
  if (!last)
    return -1;
  if (is_called_from_lib(ctx, last))
    return result;
  JSValue subject = JS_DupValue(ctx, JS_MKPTR(JS_TAG_STRING, (void *)(text - STRING_HEADER_SIZE)));
  JS_FreeValue(ctx, last->subject);
  JS_FreeValue(ctx, last->input);
  last->subject = subject;
  last->input = JS_UNDEFINED;
  size_t count = JS_ENGINE(lre_get_capture_count)(pattern);
  for (size_t i = 0; i < count && i < LAST_GROUP; i++)
    last->spans[i] = span_of(marks + 2 * i, text, shift);
  last->spans[LAST_GROUP] = count > 1 ? span_of(marks + 2 * (count - 1), text, shift) : (span){0};
  last->group_count = (int)count;
  last->length = length;
  return result;
}

static span span_for(const last_match *last, int part) {
  switch (part) {
  case LEFT_CONTEXT:
    return (span){0, last->spans[0].start};
  case RIGHT_CONTEXT:
    return (span){last->spans[0].end, last->length};
  case INPUT:
    return (span){0, last->length};
  default:
    return part == LAST_GROUP || part < last->group_count ? last->spans[part] : (span){0};
  }
}

/* The getter and the setter. Only the input can be assigned. */
static JSValue access_part(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int part) {
  last_match *last = eddy__js_state(ctx, &LAST_MATCH);
  if (!last)
    return JS_EXCEPTION;
  if (argc > 0) {
    JSValue input = part == INPUT ? JS_ToString(ctx, argv[0]) : JS_UNDEFINED;
    if (!JS_IsString(input))
      return input;
    JS_FreeValue(ctx, last->input);
    last->input = input;
    return JS_UNDEFINED;
  }
  if (part == INPUT && JS_IsString(last->input))
    return JS_DupValue(ctx, last->input);
  if (!JS_IsString(last->subject))
    return JS_NewString(ctx, "");
  span found = span_for(last, part);
  return JS_ENGINE(js_sub_string)(ctx, JS_VALUE_GET_PTR(last->subject), found.start, found.end);
}

static bool define(JSContext *ctx, JSValueConst regexp, const char *name, JSValueConst accessor) {
  JSAtom atom = JS_NewAtom(ctx, name);
  int flags = JS_PROP_HAS_GET | JS_PROP_HAS_SET | JS_PROP_CONFIGURABLE;
  bool defined = atom != JS_ATOM_NULL &&
                 JS_DefineProperty(ctx, regexp, atom, JS_UNDEFINED, accessor, accessor, flags) >= 0;
  JS_FreeAtom(ctx, atom);
  return defined;
}

JS_MEND(regexp_statics) {
  static const char SHORT_NAMES[] = "&123456789+`'_";
  static const char *const LONG_NAMES[] = {[0] = "lastMatch",
                                           [LAST_GROUP] = "lastParen",
                                           [LEFT_CONTEXT] = "leftContext",
                                           [RIGHT_CONTEXT] = "rightContext",
                                           [INPUT] = "input"};
  JSValue global = JS_GetGlobalObject(ctx), regexp = JS_GetPropertyStr(ctx, global, "RegExp");
  bool defined = true;
  for (int part = 0; defined && part <= INPUT; part++) {
    JSValue accessor = JS_NewCFunctionMagic(ctx, access_part, "", 0, JS_CFUNC_generic_magic, part);
    defined = !JS_IsException(accessor) &&
              define(ctx, regexp, (char[]){'$', SHORT_NAMES[part], '\0'}, accessor) &&
              (!LONG_NAMES[part] || define(ctx, regexp, LONG_NAMES[part], accessor));
    JS_FreeValue(ctx, accessor);
  }
  JS_FreeValue(ctx, regexp);
  JS_FreeValue(ctx, global);
  return defined;
}

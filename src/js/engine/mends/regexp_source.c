/* A RegExp's source must be fit to stand between slashes, and code generators paste it there. The
 * engine leaves U+2028 and U+2029 in it, a line break after a backslash, and a slash after [].
 * This escapes what it has left. */
#include "engine/methods.h"

#include <string.h>

JS_BORROW(JSValue, js_regexp_get_source, JSContext *ctx, JSValueConst regexp);

static const struct line_break {
  const char *raw, *escape;
} LINE_BREAKS[] = {{"\n", "n"}, {"\r", "r"}, {"\u2028", "u2028"}, {"\u2029", "u2029"}};

static const struct line_break *line_break_at(const char *text) {
  for (int i = 0; i < JS_COUNT(LINE_BREAKS); i++) {
    const char *raw = LINE_BREAKS[i].raw;
    if (*text == *raw && strncmp(text, raw, strlen(raw)) == 0)
      return &LINE_BREAKS[i];
  }
  return NULL;
}

/* Writes at most twice as many bytes as it reads, and returns their end. */
static char *escape(char *to, const char *at, const char *end) {
  bool escaped = false, in_class = false;
  while (at < end) {
    const struct line_break *line_break = line_break_at(at);
    if (!escaped && (line_break || (*at == '/' && !in_class)))
      *to++ = '\\';
    if (!escaped && (*at == '[' || *at == ']'))
      in_class = *at == '[';
    escaped = !escaped && *at == '\\';
    if (line_break) {
      to = mempcpy(to, line_break->escape, strlen(line_break->escape));
      at += strlen(line_break->raw);
    } else {
      *to++ = *at++;
    }
  }
  return to;
}

JS_FUNCTION(get_source) {
  JSValue source = JS_ENGINE(js_regexp_get_source)(ctx, self);
  size_t size = 0;
  const char *text = JS_IsException(source) ? NULL : JS_ToCStringLen(ctx, &size, source);
  char *escaped = text ? js_malloc(ctx, 2 * size + 1) : NULL;
  JSValue result = JS_EXCEPTION;
  if (escaped)
    result = JS_NewStringLen(ctx, escaped, (size_t)(escape(escaped, text, text + size) - escaped));
  js_free(ctx, escaped);
  JS_FreeCString(ctx, text);
  JS_FreeValue(ctx, source);
  return result;
}

JS_MEND(regexp_source) {
  JSValue getter = JS_NewCFunction(ctx, get_source, "get source", 0);
  if (JS_IsException(getter))
    return false;
  JSValue prototype = eddy__js_built_in(ctx, "RegExp.prototype");
  JSAtom name = JS_NewAtom(ctx, "source");
  int result =
      JS_DefinePropertyGetSet(ctx, prototype, name, getter, JS_UNDEFINED, JS_PROP_CONFIGURABLE);
  JS_FreeAtom(ctx, name);
  JS_FreeValue(ctx, prototype);
  return result >= 0;
}

/* With the v flag, the engine refuses valid patterns such as /a-b/v, /a==b/v and /[\&]/v. It
 * applies the rules for punctuation in a class outside classes too, and lacks the escapes that go
 * with those rules. So it gets each such character as \xNN. Literals are compiled without any
 * public function.
 */
#include "engine/mend.h"

#include <stdio.h>
#include <string.h>

#define RESERVED_PUNCTUATION "&!#%,:;<=>@`~"

enum { ESCAPE_SIZE = sizeof "\\x00" - 1 };

static bool is_among(char character, const char *set) {
  return character && strchr(set, character);
}

static char *write_escape(char *to, char character) {
  return to + snprintf(to, ESCAPE_SIZE + 1, "\\x%02hhx", character);
}

/* `pattern` has a NUL after its end. Returns the end of what it wrote. */
static char *rewrite(char *to, const char *pattern, const char *end) {
  int class_depth = 0;
  for (const char *at = pattern; at < end;) {
    size_t kept = 1;
    if (*at == '\\' && class_depth > 0 && is_among(at[1], RESERVED_PUNCTUATION "-b")) {
      to = write_escape(to, (char)(at[1] == 'b' ? '\b' : at[1]));
      at += 2;
      continue;
    }
    if (*at == '\\') {
      kept += at + 1 < end;
    } else if (*at == '[' || class_depth > 0) {
      class_depth += (*at == '[') - (*at == ']');
    } else if (*at == '(' && at[1] == '?') {
      kept = 2 + strspn(at + 2, "ims-"); /* such as (?-i:...) */
    } else if (is_among(*at, "-/") ||
               (is_among(*at, RESERVED_PUNCTUATION) && at > pattern && at[-1] == *at)) {
      /* The first of a pair stays, since it may be syntax, as in (?==). */
      to = write_escape(to, *at++);
      continue;
    }
    to = mempcpy(to, at, kept);
    at += kept;
  }
  return to;
}

static JSValue rewritten(JSContext *ctx, JSValueConst pattern) {
  size_t size;
  const char *source = JS_ToCStringLen(ctx, &size, pattern);
  char *text = source ? js_malloc(ctx, size * ESCAPE_SIZE + 1) : NULL;
  JSValue result = JS_EXCEPTION;
  if (text)
    result = JS_NewStringLen(ctx, text, (size_t)(rewrite(text, source, source + size) - text));
  js_free(ctx, text);
  JS_FreeCString(ctx, source);
  return result;
}

/* Returns the compiled form. The RegExp keeps the original pattern as its source. */
JS_REDIRECT(JSValue, js_compile_regexp, JSContext *ctx, JSValueConst pattern, JSValueConst flags) {
  if (JS_IsUndefined(flags))
    return JS_ENGINE(js_compile_regexp)(ctx, pattern, flags);
  /* An object must be converted only once. */
  JSValue text = JS_ToString(ctx, flags);
  const char *letters = JS_IsException(text) ? NULL : JS_ToCString(ctx, text);
  JSValue source = JS_EXCEPTION;
  if (letters)
    source = strchr(letters, 'v') ? rewritten(ctx, pattern) : JS_DupValue(ctx, pattern);
  JSValue compiled =
      JS_IsException(source) ? source : JS_ENGINE(js_compile_regexp)(ctx, source, text);
  JS_FreeValue(ctx, source);
  JS_FreeCString(ctx, letters);
  JS_FreeValue(ctx, text);
  return compiled;
}

/* In `class Options { async; }` the engine takes the field for the start of an async method. */
#include "engine/compiler.h"

static bool is_lone_async(const char *text) {
  size_t size = strlen("async");
  return strncmp(text, "async", size) == 0 && text[size + strspn(text + size, " \t")] == ';';
}

JS_REDIRECT(int, js_parse_property_name, js_parser *parser, JSAtom *name, int allows_method,
            int allows_shorthand, int in_class) {
  return JS_ENGINE(js_parse_property_name)(
      parser, name, allows_method && !(in_class && is_lone_async(parser->token)), allows_shorthand,
      in_class);
}

/* In a class, the engine takes the field `async;` for the start of a method. And it takes a `get`
 * or `set` that ends its line for a field, so that the accessor becomes a plain method. */
#include "engine/compiler.h"

/* Returns what follows the present token and any of `blanks`, if the token is `word`, or else 0. */
static char after_word(const js_parser *parser, const char *word, const char *blanks) {
  size_t size = parser->token_end - parser->token;
  if (size != strlen(word) || memcmp(parser->token, word, size) != 0)
    return '\0';
  return parser->token_end[strspn(parser->token_end, blanks)];
}

JS_REDIRECT(int, js_parse_property_name, js_parser *parser, JSAtom *name, int allows_method,
            int allows_shorthand, int in_class) {
  if (in_class) {
    allows_method = allows_method && after_word(parser, "async", " \t") != ';';
    /* In an object literal the line's end is of no account, but there no name is private. */
    char next = after_word(parser, "get", " \t\r\n") ?: after_word(parser, "set", " \t\r\n");
    in_class = !next || strchr("*;=(}#/", next);
  }
  return JS_ENGINE(js_parse_property_name)(parser, name, allows_method, allows_shorthand, in_class);
}

/* Node 20 takes `assert { type: 'json' }` after an import, and the engine only `with`. Nowhere else
 * can that word follow a string on its line, so there it is read as the other. */
#include "engine/compiler.h"

enum { STRING_TOKEN = -127, NAME_TOKEN = -125, WITH_TOKEN = -57 };

JS_REDIRECT(int, next_token, js_parser *parser) {
  if (parser->token_type != STRING_TOKEN)
    return JS_ENGINE(next_token)(parser);
  int result = JS_ENGINE(next_token)(parser);
  if (result == 0 && parser->token_type == NAME_TOKEN && !parser->token_begins_line &&
      parser->token_end - parser->token == strlen("assert") &&
      strncmp(parser->token, "assert", strlen("assert")) == 0)
    parser->token_type = WITH_TOKEN;
  return result;
}

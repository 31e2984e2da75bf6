/* The engine turns a template's values into text only after it has evaluated them all, so that
 * `${list} less ${list.pop()}` shows the shortened list. Here each is converted in its turn. */
#include "engine/compiler.h"

#include <ctype.h>

enum { LONGEST_LOOK_AHEAD = 512 };

/* True between the expressions of a template without a tag, and not inside them. */
static _Thread_local bool in_template;

/* Most templates go on only with such as ${a.b}, and need no more code. `text` follows a value. */
static bool rest_only_reads(const char *text) {
  bool in_value = false;
  for (const char *at = text; *at && at - text < LONGEST_LOOK_AHEAD; at++) {
    if (in_value) {
      in_value = *at != '}';
      if (in_value && !isalnum((unsigned char)*at) && !strchr("$_.#[] ", *at))
        return false;
    } else if (*at == '`') {
      return true;
    } else if ((at[0] == '\\' && at[1]) || (in_value = at[0] == '$' && at[1] == '{')) {
      at++;
    }
  }
  return false;
}

/* A string is left alone, as the conversion would copy one that is still in pieces. */
static void emit_conversion(js_parser *parser) {
  int converted = eddy__js_new_label(parser);
  if (converted < 0)
    return;
  eddy__js_emit(parser, OP_DUP, 0, 0);
  eddy__js_emit(parser, OP_TYPEOF, 0, 0);
  eddy__js_emit(parser, OP_PUSH_ATOM_VALUE, JS_NewAtom(parser->ctx, "string"), sizeof(JSAtom));
  eddy__js_emit(parser, OP_STRICT_EQ, 0, 0);
  eddy__js_emit_jump(parser, OP_IF_TRUE, converted);
  eddy__js_emit(parser, OP_TO_PROPKEY, 0, 0);
  eddy__js_place_label(parser, converted);
}

JS_REDIRECT(int, js_parse_template, js_parser *parser, int tagged, int *argument_count) {
  in_template = !tagged;
  int result = JS_ENGINE(js_parse_template)(parser, tagged, argument_count);
  in_template = false;
  return result;
}

/* Parses any expression that may hold commas. */
JS_REDIRECT(int, js_parse_expr2, js_parser *parser, int flags) {
  bool is_value = in_template;
  in_template = false;
  int result = JS_ENGINE(js_parse_expr2)(parser, flags);
  in_template = is_value;
  if (is_value && result == 0 && !rest_only_reads(parser->token))
    emit_conversion(parser);
  return result;
}

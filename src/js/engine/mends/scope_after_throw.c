/* The engine gives closures their own copy of a block's variables as the block is left, but not if
 * an exception or a return leaves it. When a loop then enters the block again, the old closures
 * share the new variables. So wherever that can happen, a block is first left and then entered. */
#include "engine/compiler.h"

enum { CATCH_KEYWORD = -61, UNKNOWN = -1 };

static bool is_in_loop(const js_block *block) {
  while (block && block->on_continue < 0)
    block = block->outer;
  return block;
}

static bool is_in_try_in_loop(const js_block *block) {
  while (block && block->finally < 0)
    block = block->outer;
  return block && is_in_loop(block->outer);
}

/* Enters a new scope, and returns its number or -1. */
JS_REDIRECT(int, push_scope, js_parser *parser) {
  const js_function_draft *function = parser->function;
  if (function && is_in_try_in_loop(function->block))
    eddy__js_emit(parser, OP_LEAVE_SCOPE, function->scope_count, sizeof(uint16_t));
  return JS_ENGINE(push_scope)(parser);
}

/* A jump enters a catch clause past the start of its scope, just before the parameter is bound. */
static void renew_parameter(js_parser *parser) {
  if (is_in_loop(parser->function->block))
    eddy__js_emit(parser, OP_LEAVE_SCOPE, parser->function->scope, sizeof(uint16_t));
}

JS_REDIRECT(int, js_define_var, js_parser *parser, JSAtom name, int keyword) {
  if (keyword == CATCH_KEYWORD)
    renew_parameter(parser);
  return JS_ENGINE(js_define_var)(parser, name, keyword);
}

/* Only for the pattern of a catch clause does the parser pass just these arguments. */
JS_REDIRECT(int, js_parse_destructuring_element, js_parser *parser, int keyword, int is_argument,
            int has_value, int has_rest, int allows_default, int exported) {
  if (!is_argument && has_rest == UNKNOWN && allows_default)
    renew_parameter(parser);
  return JS_ENGINE(js_parse_destructuring_element)(parser, keyword, is_argument, has_value,
                                                   has_rest, allows_default, exported);
}

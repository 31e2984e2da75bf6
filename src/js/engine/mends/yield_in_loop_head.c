/* The engine cannot compile `for (x of yield)`. A generator may be made to return at any yield, and
 * the code for that closes the loop's iterator, which in the head is not yet open. */
#include "engine/compiler.h"

/* The parser numbers the label of a loop's body just after that of its `continue`. */
static bool is_in_head(const js_function_draft *function, const js_block *block) {
  return block->has_iterator && block->on_continue >= 0 &&
         function->labels[block->on_continue + 1].position < 0;
}

/* Writes a return, with what leaves each enclosing block. */
JS_REDIRECT(void, emit_return, js_parser *parser, int has_value) {
  js_block *loop = parser->function->block;
  while (loop && !is_in_head(parser->function, loop))
    loop = loop->outer;
  if (loop)
    loop->has_iterator = false;
  JS_ENGINE(emit_return)(parser, has_value);
  if (loop)
    loop->has_iterator = true;
}

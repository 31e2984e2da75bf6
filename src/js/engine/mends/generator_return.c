/* A generator may be made to return at any yield, and must then close the iterators that are open.
 * The engine's code for that has two faults. It cannot compile `for (x of yield)`, where the loop's
 * iterator is not yet open. And in an async generator it takes every iterator for an async one: it
 * awaits what a plain one returns, and throws if that has already run out. */
#include "engine/compiler.h"

/* The parser numbers the label of a loop's body just after that of its `continue`. */
static bool is_in_head(const js_function_draft *function, const js_block *block) {
  return block->has_iterator && block->on_continue >= 0 &&
         function->labels[block->on_continue + 1].position < 0;
}

/* Writes a return, with what leaves each enclosing block. */
JS_REDIRECT(void, emit_return, js_parser *parser, int has_value) {
  js_function_draft *function = parser->function;
  js_block *loop = function->block;
  while (loop && !is_in_head(function, loop))
    loop = loop->outer;
  if (loop)
    loop->has_iterator = false;
  /* `for await` closes its own iterator, so all else that sets the two kinds apart is this await.
   */
  uint8_t kind = function->kind;
  if (kind == JS_ASYNC_GENERATOR) {
    function->kind = JS_ASYNC_FUNCTION;
    if (has_value)
      eddy__js_emit(parser, OP_AWAIT, 0, 0);
  }
  JS_ENGINE(emit_return)(parser, has_value);
  function->kind = kind;
  if (loop)
    loop->has_iterator = true;
}

/* Each round of `for (let i = ...; ...; ...)` has its own `i`, but the engine makes no new one
 * after a `continue`. Closures from that round then see the values of later rounds. */
#include "engine/compiler.h"

/* The parser keeps no note of a loop's kind. So such a loop is marked by a label that is never
 * used, numbered just before its own four, of which `break` has the last. */
enum { MARK_POSITION = -2, LOOP_LABELS = 4 };

void eddy__js_note_loop_variables(js_parser *parser) {
  int mark = eddy__js_new_label(parser);
  if (mark >= 0)
    parser->function->labels[mark].position = MARK_POSITION;
}

void eddy__js_renew_loop_variables(js_parser *parser, int label) {
  const js_function_draft *function = parser->function;
  const js_block *loop = function->block;
  while (loop && loop->on_continue != label)
    loop = loop->outer;
  if (loop && label >= 0 && loop->on_break >= LOOP_LABELS &&
      function->labels[loop->on_break - LOOP_LABELS].position == MARK_POSITION)
    eddy__js_emit(parser, OP_LEAVE_SCOPE, loop->scope_level, sizeof(uint16_t));
}

/* What the mends of the compiler share: writing code, and the redirections that serve two. */
#include "engine/compiler.h"

JS_BORROW(int, dbuf_put, js_code *code, const void *bytes, size_t size);
JS_BORROW(int, new_label, js_parser *parser);

void eddy__js_emit(js_parser *parser, js_opcode opcode, uint32_t operand, size_t size) {
  js_function_draft *function = parser->function;
  uint8_t bytes[1 + sizeof operand] = {opcode};
  memcpy(bytes + 1, &operand, sizeof operand);
  function->last_opcode_position = (int)function->code.size;
  JS_ENGINE(dbuf_put)(&function->code, bytes, 1 + size);
}

int eddy__js_new_label(js_parser *parser) {
  int label = JS_ENGINE(new_label)(parser);
  parser->function->code.failed |= label < 0;
  return label;
}

void eddy__js_place_label(js_parser *parser, int label) {
  js_function_draft *function = parser->function;
  eddy__js_emit(parser, OP_LABEL, label, sizeof(uint32_t));
  function->labels[label].position = (int)function->code.size;
}

JS_REDIRECT(int, emit_goto, js_parser *parser, int opcode, int label) {
  if (eddy__js_rewrite_for_await(parser, opcode))
    return label;
  if (opcode == OP_GOTO)
    eddy__js_renew_loop_variables(parser, label);
  return JS_ENGINE(emit_goto)(parser, opcode, label);
}

void eddy__js_emit_jump(js_parser *parser, js_opcode opcode, int label) {
  JS_ENGINE(emit_goto)(parser, opcode, label);
}

/* Parses what follows var, let or const. Only in the head of a loop may that hold no `in`. */
JS_REDIRECT(int, js_parse_var, js_parser *parser, int allows_in, int keyword, int exported) {
  int first = parser->function->declaration_count;
  if (JS_ENGINE(js_parse_var)(parser, allows_in, keyword, false) < 0)
    return -1;
  if (!allows_in)
    eddy__js_note_loop_variables(parser);
  return exported && !eddy__js_export_declarations(parser, first) ? -1 : 0;
}

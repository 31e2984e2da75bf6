/* When `for await` is left early, the engine calls the iterator's return() but does not wait for
 * it, and so the code after the loop runs before the clean-up. It also calls return() on an
 * iterator that has run out.
 *
 * No built-in takes part, so the compiler is made to write other code. The loop keeps its iterator
 * in unnamed variables, and looks to the parser like a try block whose finally closes it. */
#include "engine/compiler.h"

JS_BORROW(int, add_var, JSContext *ctx, js_function_draft *function, JSAtom name);

/* The loop's labels, which are numbered in a row. */
enum { FINALLY, BREAK, CONTINUE, STEP, DONE, THROWN, RETHROW, NO_RETURN, LABEL_COUNT };
enum { ITERATOR, NEXT, VALUE, VARIABLE_COUNT };

/* The engine's loop holds an iterator, its next() and a handler on the stack. */
enum { ENGINE_SLOTS = 3 };
/* Its step is three instructions of a byte each: call next(), await, and unpack the result. */
enum { ENGINE_STEP_SIZE = 3 };

typedef struct loop {
  js_parser *parser;
  int first_label;
  int variables[VARIABLE_COUNT];
} loop;

static void emit(const loop *self, js_opcode opcode) { eddy__js_emit(self->parser, opcode, 0, 0); }

static void emit_variable(const loop *self, js_opcode opcode, int variable) {
  eddy__js_emit(self->parser, opcode, self->variables[variable], sizeof(uint16_t));
}

/* The names are among the engine's constants, which cannot fail and need no freeing. */
static void emit_property(const loop *self, js_opcode opcode, const char *name) {
  eddy__js_emit(self->parser, opcode, JS_NewAtom(self->parser->ctx, name), sizeof(JSAtom));
}

static void emit_jump(const loop *self, js_opcode opcode, int label) {
  eddy__js_emit_jump(self->parser, opcode, self->first_label + label);
}

static void place(const loop *self, int label) {
  eddy__js_place_label(self->parser, self->first_label + label);
}

/* Turns an iterator and its method into the object that the call's promise gives. */
static void emit_awaited_call(const loop *self) {
  eddy__js_emit(self->parser, OP_CALL_METHOD, 0, sizeof(uint16_t));
  emit(self, OP_AWAIT);
  emit(self, OP_ITERATOR_CHECK_OBJECT);
}

static void emit_return_method(const loop *self) {
  emit_variable(self, OP_GET_LOC, ITERATOR);
  emit_property(self, OP_GET_FIELD2, "return");
}

/* The ways out of the body. `end` is the engine's label after it, which closes a loop of its own.
 */
static void emit_exits(const loop *self, int end) {
  place(self, FINALLY);
  emit_return_method(self);
  emit(self, OP_DUP);
  emit(self, OP_IS_UNDEFINED_OR_NULL);
  emit_jump(self, OP_IF_TRUE, NO_RETURN);
  emit_awaited_call(self);
  emit(self, OP_DROP);
  emit(self, OP_RET);
  place(self, NO_RETURN);
  emit(self, OP_DROP);
  emit(self, OP_DROP);
  emit(self, OP_RET);

  /* However closing ends, it reaches RETHROW with one value above the body's exception. */
  place(self, THROWN);
  emit_jump(self, OP_CATCH, RETHROW);
  emit_return_method(self);
  emit_awaited_call(self);
  emit(self, OP_THROW);
  place(self, RETHROW);
  emit(self, OP_DROP);
  emit(self, OP_THROW);

  place(self, BREAK);
  emit(self, OP_DROP);
  emit(self, OP_UNDEFINED);
  emit_jump(self, OP_GOSUB, FINALLY);
  place(self, DONE);
  emit(self, OP_DROP);
  for (int i = 0; i < VARIABLE_COUNT; i++) {
    emit(self, OP_UNDEFINED);
    emit_variable(self, OP_PUT_LOC, i);
  }
  for (int i = 0; i < ENGINE_SLOTS; i++)
    emit(self, OP_UNDEFINED);
  eddy__js_emit_jump(self->parser, OP_GOTO, end);
}

/* Leaves the handler and the next value for the parser's own code, which binds it and goes on to
 * the body. A failure of next() must not close the iterator, so no handler holds meanwhile. */
static void emit_step(const loop *self) {
  place(self, CONTINUE);
  emit(self, OP_DROP);
  place(self, STEP);
  emit_variable(self, OP_GET_LOC, ITERATOR);
  emit_variable(self, OP_GET_LOC, NEXT);
  emit_awaited_call(self);
  emit_property(self, OP_GET_FIELD2, "done");
  emit_jump(self, OP_IF_TRUE, DONE);
  emit_property(self, OP_GET_FIELD, "value");
  emit_variable(self, OP_PUT_LOC, VALUE);
  emit_jump(self, OP_CATCH, THROWN);
  emit_variable(self, OP_GET_LOC, VALUE);
}

/* Returns false without memory, or if the function has too many variables. */
static bool reserve(loop *self) {
  for (int i = 0; i < LABEL_COUNT; i++) {
    int label = eddy__js_new_label(self->parser);
    if (label < 0)
      return false;
    self->first_label = label - i;
  }
  /* No script can write this name, and the engine keeps such variables even from eval. */
  JSAtom name = JS_NewAtom(self->parser->ctx, "<ret>");
  for (int i = 0; i < VARIABLE_COUNT; i++) {
    self->variables[i] = JS_ENGINE(add_var)(self->parser->ctx, self->parser->function, name);
    if (self->variables[i] < 0)
      return false;
  }
  return true;
}

static bool begin_loop(js_parser *parser) {
  loop self = {.parser = parser};
  if (!reserve(&self)) {
    parser->function->code.failed = true;
    return false;
  }
  js_block *block = parser->function->block;
  emit(&self, OP_DROP);
  emit_variable(&self, OP_PUT_LOC, NEXT);
  emit_variable(&self, OP_PUT_LOC, ITERATOR);
  emit_jump(&self, OP_GOTO, STEP);
  emit_exits(&self, block->on_break);
  emit_step(&self);
  block->has_iterator = false;
  block->stack_slots = 1;
  block->finally = self.first_label + FINALLY;
  block->on_break = self.first_label + BREAK;
  block->on_continue = self.first_label + CONTINUE;
  return true;
}

/* The parser writes one jump just after it has opened the iterator, and one just after its step. */
bool eddy__js_rewrite_for_await(js_parser *parser, int opcode) {
  js_function_draft *function = parser->function;
  int position = function->last_opcode_position;
  int last = position >= 0 && (size_t)position < function->code.size
                 ? function->code.bytes[position]
                 : OP_UNDEFINED;
  if (last == OP_FOR_AWAIT_OF_START && opcode == OP_GOTO)
    return begin_loop(parser);
  if (last != OP_ITERATOR_GET_VALUE_DONE || opcode != OP_IF_FALSE || function->code.failed)
    return false;
  function->code.size -= ENGINE_STEP_SIZE;
  function->last_opcode_position = -1;
  eddy__js_emit_jump(parser, OP_GOTO, function->block->on_continue);
  return true;
}

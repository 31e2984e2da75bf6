/* What the mends of QuickJS's compiler know of its private state. Only the fields that they use are
 * named. The offsets and numbers are those of the pinned version, as gdb's `ptype/o` shows them.
 *
 * The parser writes each function's code, for a stack machine, as it reads the source. Jumps name
 * numbered labels. Later passes resolve variables and labels, and drop what cannot be reached.
 *
 * A mend that includes this header also serves the build's compiler of lib, which has no eddy_js.
 */
#ifndef EDDY_JS_COMPILER_H
#define EDDY_JS_COMPILER_H

#include "engine/mend.h"

/* Declares a member of a union, at its offset in the engine's struct. */
#define JS_FIELD(offset, type, name)                                                               \
  struct {                                                                                         \
    char before_##name[offset];                                                                    \
    type name; /* NOLINT(bugprone-macro-parentheses) */                                            \
  }

typedef enum js_opcode {
  OP_FCLOSURE = 3,
  OP_PUSH_ATOM_VALUE = 4,
  OP_UNDEFINED = 6,
  OP_DROP = 14,
  OP_DUP = 17,
  OP_CALL_METHOD = 36,
  OP_THROW = 48,
  OP_PUT_VAR = 57,
  OP_GET_FIELD = 61,
  OP_GET_FIELD2 = 62, /* keeps the object below its property */
  OP_GET_LOC = 85,
  OP_PUT_LOC = 86,
  OP_PUT_VAR_REF = 92,
  OP_IF_FALSE = 104,
  OP_IF_TRUE = 105,
  OP_GOTO = 106,
  OP_CATCH = 107, /* pushes a handler, which holds until it is dropped */
  OP_GOSUB = 108,
  OP_RET = 109,
  OP_TO_PROPKEY = 112, /* makes a string of anything but an integer or a symbol */
  OP_FOR_AWAIT_OF_START = 124,
  OP_ITERATOR_CHECK_OBJECT = 128,
  OP_ITERATOR_GET_VALUE_DONE = 129,
  OP_AWAIT = 137,
  OP_TYPEOF = 149,
  OP_STRICT_EQ = 169,
  OP_IS_UNDEFINED_OR_NULL = 174,
  OP_LEAVE_SCOPE = 179, /* closures keep the scope's variables as they are now */
  OP_LABEL = 180,
} js_opcode;

/* DynBuf. A failure to grow is remembered, and reported when the function is complete. */
typedef struct js_code {
  uint8_t *bytes;
  size_t size, capacity;
  int failed;
} js_code;

/* LabelSlot. */
typedef struct js_label {
  int references;
  int position; /* -1 until it is placed */
  char rest[16];
} js_label;

/* BlockEnv: a statement that break, continue and return must tidy up as they leave it. Labels that
 * it lacks are -1. */
typedef struct js_block {
  struct js_block *outer;
  JSAtom name;
  int on_break, on_continue;
  int stack_slots;
  int finally; /* a subroutine, entered with one value on the stack in place of the block's own */
  int scope_level;
  bool has_iterator : 1;
} js_block;

/* JSGlobalVar: a declaration at the top level of a script or module. */
typedef struct js_declaration {
  char before_name[12];
  JSAtom name;
} js_declaration;

/* JSClosureVar: a variable that a function uses, and that lives outside it. */
typedef struct js_outer_variable {
  uint8_t origin : 3, is_lexical : 1;
  uint8_t : 0, kind : 4;
  JSAtom name;
} js_outer_variable;

enum { JS_GLOBAL_DECLARATION = 4 }; /* an origin */
enum { JS_PLAIN_VARIABLE = 0 };     /* a kind */

/* GetLineColCache: the last place whose line and column, counted from 0, were asked for. */
typedef struct js_source_cursor {
  const char *place;
  int line, column;
  const char *start;
} js_source_cursor;

/* JSVarDef: a function's own variable. */
typedef struct js_variable {
  JSAtom name;
  int scope; /* 0 for a `var`, which the whole function sees */
  int next;  /* in the chain of those that a scope sees */
  char rest[8];
} js_variable;

/* JSVarScope. Either field is -1 if there is none. */
typedef struct js_scope {
  int parent;
  int first; /* of its chain of variables */
} js_scope;

enum { JS_ASYNC_FUNCTION = 2, JS_ASYNC_GENERATOR = 3 };

/* JSFunctionDef. */
typedef union js_function_draft {
  JS_FIELD(8, union js_function_draft *, parent);
  JS_FIELD(20, int, scope_in_parent);
  JS_FIELD(60, int, eval_type);
  JS_FIELD(84, int, has_parameter_expressions);
  JS_FIELD(128, uint8_t, kind);
  JS_FIELD(132, JSAtom, name);
  JS_FIELD(136, js_variable *, variables);
  JS_FIELD(144, int, variable_capacity);
  JS_FIELD(148, int, variable_count);
  JS_FIELD(220, int, scope);          /* that the parser is in */
  JS_FIELD(224, int, first_in_scope); /* a copy of that scope's `first` */
  JS_FIELD(232, int, scope_count);
  JS_FIELD(236, int, indexed_capacity); /* padding, which mends/many_variables.c uses */
  JS_FIELD(240, js_scope *, scopes);
  JS_FIELD(284, int, declaration_count);
  JS_FIELD(296, js_declaration *, declarations);
  JS_FIELD(304, js_code, code);
  JS_FIELD(352, int, last_opcode_position);
  JS_FIELD(376, js_label *, labels);
  JS_FIELD(392, js_block *, block); /* the innermost */
  JS_FIELD(416, int, outer_variable_count);
  JS_FIELD(424, js_outer_variable *, outer_variables);
  JS_FIELD(488, js_source_cursor *, cursor);
  JS_FIELD(560, JSModuleDef *, module);
} js_function_draft;

/* JSParseState. */
typedef union js_parser {
  JSContext *ctx;
  JS_FIELD(16, int, token_type);
  JS_FIELD(24, const char *, token);
  JS_FIELD(64, int, token_begins_line);
  JS_FIELD(80, const char *, start); /* of the source; places are kept as offsets from it */
  JS_FIELD(88, const char *, token_end);
  JS_FIELD(96, const char *, end);
  JS_FIELD(104, js_function_draft *, function);
} js_parser;

/* Adds an instruction, with an operand of `size` bytes. Here and below, a lack of memory marks the
 * function's code as failed. */
void eddy__js_emit(js_parser *parser, js_opcode opcode, uint32_t operand, size_t size);
void eddy__js_emit_jump(js_parser *parser, js_opcode opcode, int label);

/* Returns the next label's number, or -1. */
int eddy__js_new_label(js_parser *parser);
void eddy__js_place_label(js_parser *parser, int label);

/* --- Mends that compiler.c calls, as each function of the engine has only one redirection --- */

/* Before any jump. Returns true if it has written other code in its place. */
bool eddy__js_rewrite_for_await(js_parser *parser, int opcode);

/* After the declarations in the head of `for (;;)`, and before any plain jump. */
void eddy__js_note_loop_variables(js_parser *parser);
void eddy__js_renew_loop_variables(js_parser *parser, int label);

/* Exports the module's declarations, from that with the index `first`. False if it threw. */
bool eddy__js_export_declarations(js_parser *parser, int first);

#endif

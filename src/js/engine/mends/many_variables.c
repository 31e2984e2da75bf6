/* The compiler searches all of a function's variables for each name that is declared or used in it
 * or in its inner functions. A bundle has thousands of them in one function, and spends up to half
 * of its loading time so. No built-in is involved.
 *
 * Here a large function has an index of its names. While the engine deals with one name, the
 * variables that the index rules out are hidden from it, so every decision is still the engine's.
 * A name that the function declares twice gets the full search. */
#include "engine/compiler.h"

#include <string.h>

/* The engine's own search is as fast for fewer, and refuses more. */
#define FEWEST_INDEXED 64
#define MOST_INDEXED 65000

/* Atoms. The variable of a `with` statement may answer for any name. */
enum { THIS = 8, ARGUMENTS = 81, WITH = 88, NEW_TARGET = 117, HOME_OBJECT = 119 };

/* What look_up() gives in place of a variable's position. */
enum { ABSENT = -1, UNKNOWN = -2 };

/* A hash table with linear probing. It lies behind the function's variables, in the same block, so
 * the engine frees it, and it is lost when the engine makes room for more. */
typedef struct name_index {
  int count; /* of the variables that it has seen */
  struct entry {
    JSAtom name;
    int position;
  } entries[];
} name_index;

static struct entry *entry_for(name_index *index, uint32_t size, JSAtom name) {
  uint32_t hash = name * 0x9e3779b1U, at = (uint64_t)hash * size >> 32;
  while (index->entries[at].name != JS_ATOM_NULL && index->entries[at].name != name)
    at = at + 1 < size ? at + 1 : 0;
  return &index->entries[at];
}

static int look_up(JSContext *ctx, js_function_draft *function, JSAtom name) {
  /* The engine adds these variables when it meets their first use. */
  if (name == THIS || name == ARGUMENTS || (name >= NEW_TARGET && name <= HOME_OBJECT) ||
      name == function->name)
    return UNKNOWN;
  int capacity = function->variable_capacity;
  uint32_t size = 2 * capacity;
  if (function->indexed_capacity != capacity) {
    size_t added = sizeof(name_index) + size * sizeof(struct entry);
    js_variable *moved =
        js_realloc_rt(JS_GetRuntime(ctx), function->variables, capacity * sizeof *moved + added);
    if (!moved)
      return UNKNOWN;
    memset(moved + capacity, 0, added);
    function->variables = moved;
    function->indexed_capacity = capacity;
  }
  name_index *index = (name_index *)(function->variables + capacity);
  for (; index->count < function->variable_count; index->count++) {
    JSAtom added = function->variables[index->count].name;
    struct entry *entry = entry_for(index, size, added);
    *entry = (struct entry){added, entry->name == JS_ATOM_NULL ? index->count : UNKNOWN};
  }
  if (entry_for(index, size, WITH)->name != JS_ATOM_NULL)
    return UNKNOWN;
  const struct entry *entry = entry_for(index, size, name);
  return entry->name == JS_ATOM_NULL ? ABSENT : entry->position;
}

/* Parameters with default values have a scope apart, whose chain ends in a way of its own. */
static bool is_indexed(const js_function_draft *function) {
  return function->variable_count >= FEWEST_INDEXED && function->variable_count <= MOST_INDEXED &&
         !function->has_parameter_expressions;
}

/* Declares a name, and returns its variable's position or another of the engine's answers. For a
 * new name, the engine is shown an empty function whose variables start at the next free place. */
JS_REDIRECT(int, define_var, js_parser *parser, js_function_draft *function, JSAtom name,
            int kind) {
  int hidden = function->variable_count, chain = function->first_in_scope;
  if (!is_indexed(function) || hidden == function->variable_capacity ||
      look_up(parser->ctx, function, name) != ABSENT)
    return JS_ENGINE(define_var)(parser, function, name, kind);
  function->variables += hidden;
  function->variable_count = 0;
  function->first_in_scope = -1;
  int result = JS_ENGINE(define_var)(parser, function, name, kind);
  bool added = function->variable_count > 0, chained = function->first_in_scope == 0;
  function->variables -= hidden;
  function->variable_count += hidden;
  function->first_in_scope = chained ? hidden : chain;
  if (chained) {
    function->variables[hidden].next = chain;
    function->scopes[function->scope].first = hidden;
  }
  return added ? hidden : result;
}

/* The arguments of resolve_scope_var(), which writes the code for one use of a name. */
typedef struct name_use {
  JSContext *ctx;
  js_function_draft *function;
  JSAtom name;
  int scope, opcode;
  void *output, *input, *label;
  int next_position;
} name_use;

JS_BORROW(int, resolve_scope_var, JSContext *ctx, js_function_draft *function, JSAtom name,
          int scope, int opcode, void *output, void *input, void *label, int next_position);

static bool sees(const js_function_draft *function, int scope, const js_variable *variable) {
  while (scope > variable->scope)
    scope = function->scopes[scope].parent;
  return scope == variable->scope;
}

/* Hides what it can in `function` and those around it, and then lets the engine resolve the use.
 * The engine follows the chain of the scope, and then searches the `var`s from last to first. */
static int resolve(const name_use *use, js_function_draft *function, int scope) {
  int found = UNKNOWN;
  while (function &&
         (!is_indexed(function) || (found = look_up(use->ctx, function, use->name)) == UNKNOWN)) {
    scope = function->scope_in_parent;
    function = function->parent;
  }
  if (!function)
    return JS_ENGINE(resolve_scope_var)(use->ctx, use->function, use->name, use->scope, use->opcode,
                                        use->output, use->input, use->label, use->next_position);
  const js_variable *variable = found == ABSENT ? NULL : &function->variables[found];
  bool is_var = variable && variable->scope == 0;
  int chain = function->scopes[scope].first, count = function->variable_count;
  function->scopes[scope].first =
      variable && !is_var && sees(function, scope, variable) ? found : -1;
  function->variable_count = is_var ? found + 1 : 0;
  int result = resolve(use, function->parent, function->scope_in_parent);
  function->scopes[scope].first = chain;
  function->variable_count = count;
  return result;
}

JS_REDIRECT(int, resolve_scope_var, JSContext *ctx, js_function_draft *function, JSAtom name,
            int scope, int opcode, void *output, void *input, void *label, int next_position) {
  name_use use = {ctx, function, name, scope, opcode, output, input, label, next_position};
  return resolve(&use, function, scope);
}

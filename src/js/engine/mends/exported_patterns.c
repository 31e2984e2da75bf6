/* The engine does not export the names in an array pattern, as in `export const [a, b] = pair`. So
 * it is asked only to declare, and whatever it has declared is exported here. */
#include "engine/compiler.h"

enum { LOCAL_EXPORT = 0 };

JS_BORROW(void *, add_export_entry2, JSContext *ctx, js_parser *parser, JSModuleDef *module,
          JSAtom local_name, JSAtom exported_name, int type);

/* Parses what follows var, let or const. */
JS_REDIRECT(int, js_parse_var, js_parser *parser, int flags, int keyword, int exported) {
  const js_function_draft *function = parser->function;
  int first = function->declaration_count;
  if (JS_ENGINE(js_parse_var)(parser, flags, keyword, false) < 0)
    return -1;
  for (int i = first; exported && i < function->declaration_count; i++) {
    JSAtom name = function->declarations[i].name;
    if (!JS_ENGINE(add_export_entry2)(parser->ctx, parser, function->module, name, name,
                                      LOCAL_EXPORT))
      return -1;
  }
  return 0;
}

/* The engine does not export the names in an array pattern, as in `export const [a, b] = pair`. So
 * it is asked only to declare, and whatever it has declared is exported here. */
#include "engine/compiler.h"

enum { LOCAL_EXPORT = 0 };

JS_BORROW(void *, add_export_entry2, JSContext *ctx, js_parser *parser, JSModuleDef *module,
          JSAtom local_name, JSAtom exported_name, int type);

bool eddy__js_export_declarations(js_parser *parser, int first) {
  const js_function_draft *function = parser->function;
  for (int i = first; i < function->declaration_count; i++) {
    JSAtom name = function->declarations[i].name;
    if (!JS_ENGINE(add_export_entry2)(parser->ctx, parser, function->module, name, name,
                                      LOCAL_EXPORT))
      return false;
  }
  return true;
}

/* If one of a module's imports cannot be loaded, the engine frees the module, but keeps those that
 * it has loaded meanwhile. One that imports it in turn then points at freed memory, and the next
 * import of that one crashes. So they go too, and are loaded again if they are asked for. */
#include "engine/compiler.h"

/* The engine's list_head. */
typedef struct node {
  struct node *previous, *next;
} node;

typedef union engine_module {
  JS_FIELD(32, node, link);
  JS_FIELD(154, bool, is_linked);
} engine_module;

typedef union engine_realm {
  JS_FIELD(440, node, modules); /* in the order of loading; the list owns them */
} engine_realm;

/* Loads what a module imports, and what those import. */
JS_REDIRECT(int, js_resolve_module, JSContext *ctx, engine_module *module) {
  const node *end = &((engine_realm *)ctx)->modules;
  bool is_new = module->link.next == end;
  int result = JS_ENGINE(js_resolve_module)(ctx, module);
  for (node *link = module->link.next; result < 0 && is_new && link != end;) {
    engine_module *later = EDDY_CONTAINER(link, engine_module, link);
    link = link->next;
    if (!later->is_linked)
      JS_FreeValue(ctx, JS_MKPTR(JS_TAG_MODULE, later));
  }
  return result;
}

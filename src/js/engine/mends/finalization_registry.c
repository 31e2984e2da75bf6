/* The engine's unregister() looks at every entry, and it misses those whose targets have been
 * collected but whose callbacks have not yet run: a resource is then released twice. So entries
 * with a token go to lib/internal/finalization.js, which is loaded on first use. */
#include "engine/methods.h"

#define LIB "internal/finalization"

JS_BORROW(JSValue, js_finrec_constructor, JSContext *, JSValueConst, int, JSValueConst *);
JS_BORROW(JSValue, js_finrec_register, JSContext *, JSValueConst, int, JSValueConst *);

JS_FUNCTION(construct) {
  JSValue registry = JS_ENGINE(js_finrec_constructor)(ctx, self, argc, argv);
  if (!JS_IsException(eddy__js_invoke(ctx, LIB, "track", 2, (JSValueConst[]){registry, argv[0]})))
    return registry;
  JS_FreeValue(ctx, registry);
  return JS_EXCEPTION;
}

JS_FUNCTION(register_target) {
  if (argc < 3 || JS_IsUndefined(argv[2]))
    return JS_ENGINE(js_finrec_register)(ctx, self, argc, argv);
  JSValueConst arguments[] = {self, argv[0], argv[1], argv[2]};
  return eddy__js_invoke(ctx, LIB, "register", JS_COUNT(arguments), arguments);
}

JS_FUNCTION(unregister) {
  return eddy__js_invoke(ctx, LIB, "unregister", 2, (JSValueConst[]){self, argv[0]});
}

JS_MEND(finalization_registry) {
  static const char PROTOTYPE[] = "FinalizationRegistry.prototype";
  return eddy__js_replace_constructor(ctx, "FinalizationRegistry", construct, 1) &&
         eddy__js_replace_method(ctx, PROTOTYPE, "register", register_target, 2) &&
         eddy__js_replace_method(ctx, PROTOTYPE, "unregister", unregister, 1);
}

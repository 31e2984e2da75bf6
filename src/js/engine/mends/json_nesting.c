/* To find a cycle, JSON.stringify searches all the enclosing objects for each one that it meets, so
 * its time grows with the square of the depth. It calls the engine's includes() for that, directly.
 *
 * An object that encloses itself has three references: from the outer visit, from the list that is
 * searched, and from this visit. One with fewer, as is each that JSON.parse made, needs no search.
 */
#include "engine/layouts.h"
#include "engine/mend.h"

JS_REDIRECT(JSValue, js_array_includes, JSContext *ctx, JSValueConst list, int argc,
            JSValueConst *argv) {
  if (JS_IsObject(argv[0]) && ((JSRefCountHeader *)JS_VALUE_GET_PTR(argv[0]))->ref_count < 3) {
    const js_frame *frame = *eddy__js_innermost_frame(ctx);
    bool called_by_script = frame && frame->arguments == argv;
    if (!called_by_script)
      return JS_FALSE;
  }
  return JS_ENGINE(js_array_includes)(ctx, list, argc, argv);
}

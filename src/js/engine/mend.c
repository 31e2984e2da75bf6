/* Makes realms, with the mends of mend.h applied. */
#include "engine/mend.h"

/* Only the address of a redirection matters here, so its type is not the real one. */
#define MEND(name) JS_MEND(name);
#define REDIRECT(name) JS_REDIRECT(void, name, void);
#include "mends.inc"
#undef MEND
#undef REDIRECT

/* A static link would take the engine's weak default, and leave out a file that nothing else needs.
 */
__attribute__((used)) static void (*const REDIRECTIONS[])(void) = {
#define MEND(name)
#define REDIRECT(name) JS_REDIRECTED(name),
#include "mends.inc"
#undef MEND
#undef REDIRECT
};

JSContext *eddy__js_realm_new(eddy_js *js) {
  static bool (*const MENDS[])(JSContext *) = {
#define MEND(name) eddy__js_mend_##name,
#define REDIRECT(name)
#include "mends.inc"
      NULL};
  JSContext *realm = JS_NewContext(js->rt);
  if (!realm)
    return NULL;
  JS_SetContextOpaque(realm, js);
  for (int i = 0; MENDS[i]; i++) {
    if (!MENDS[i](realm)) {
      JS_FreeContext(realm);
      return NULL;
    }
  }
  return realm;
}

/* A handle's repeated wait, which remembers whether it keeps the loop alive. */
#include "net.h"

bool eddy__js_watch_started(js_watch *watch, js_handle *handle, eddy_id id) {
  if (id == -ECANCELED)
    return true;
  if (id < 0) {
    eddy__js_throw_system(eddy__js_context(handle->js), (int)id, handle->type->name, JS_UNDEFINED);
    return false;
  }
  eddy__js_handle_retain(handle);
  watch->id = id;
  if (watch->unreferenced)
    eddy_unref(id);
  return true;
}

void eddy__js_watch_set_referenced(js_watch *watch, bool referenced) {
  watch->unreferenced = !referenced;
  if (watch->id)
    (referenced ? eddy_ref : eddy_unref)(watch->id);
}

/* A handle's repeated wait, which remembers whether it keeps the loop alive. */
#include "net.h"

void eddy__js_watch_started(js_watch *watch, js_handle *handle, eddy_id id) {
  if (id < 0)
    return;
  eddy__js_handle_retain(handle);
  watch->id = id;
  if (watch->unreferenced)
    eddy_unref(id);
}

void eddy__js_watch_set_referenced(js_watch *watch, bool referenced) {
  watch->unreferenced = !referenced;
  if (watch->id)
    (referenced ? eddy_ref : eddy_unref)(watch->id);
}

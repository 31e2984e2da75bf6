/* Choosing a runtime's profile. */
#include "engine/runtime.h"

static js_profile profile_for(eddy_js_profile choice) {
  switch (choice) {
  case EDDY_JS_NODE10:
    return eddy__js_node10_profile;
  case EDDY_JS_BROWSER:
    return eddy__js_browser_profile;
  default:
    return (js_profile){0};
  }
}

bool eddy__js_profile_install(eddy_js *js) {
  js_profile profile = profile_for(js->options.profile);
  if (profile.state && !(js->profile_state = eddy__js_state(js->ctx, profile.state)))
    return false;
  js->profile = profile;
  if (profile.module)
    eddy__js_call_lib(js, profile.module, "install", 0, NULL);
  return true;
}

/* binding:timers. They are written wholly in C, where they cost a fraction of what they would in
 * script. */
#include "timers/scheduled.h"

JS_BINDING(timers) {
  return eddy__js_bind_timeouts(ctx, exports) && eddy__js_bind_immediates(ctx, exports) ? 0 : -1;
}

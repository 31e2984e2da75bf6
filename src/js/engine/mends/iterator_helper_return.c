/* Leaving one of the engine's iterator helpers early throws if its source has no return(), as with
 * array.values().map(f).find(g), or a break out of a loop over map.keys().filter(f). The helper
 * treats return() as one more step, where it should only close what it reads from. */
#include "engine/mend.h"

enum { HELPER_CLASS = 41 };

/* JSIteratorHelperData. */
typedef struct helper {
  JSValue source, next, callback;
  JSValue inner; /* what flatMap() is reading, or undefined */
  int64_t count;
  uint8_t kind;
  uint8_t running : 1, done : 1;
} helper;

/* With `throwing`, it keeps the pending exception. Returns -1 if there is one afterwards. */
JS_BORROW(int, JS_IteratorClose, JSContext *ctx, JSValueConst iterator, int throwing);
JS_BORROW(JSValue, js_create_iterator_result, JSContext *ctx, JSValue value, int done);

static bool close_sources(JSContext *ctx, const helper *self) {
  bool threw = JS_IsObject(self->inner) && JS_ENGINE(JS_IteratorClose)(ctx, self->inner, false) < 0;
  return JS_ENGINE(JS_IteratorClose)(ctx, self->source, threw) == 0 && !threw;
}

JS_FUNCTION(leave) {
  helper *state = JS_GetOpaque2(ctx, self, HELPER_CLASS);
  if (!state)
    return JS_EXCEPTION;
  if (state->running)
    return JS_ThrowTypeError(ctx, "Generator is already running");
  state->running = true;
  bool closed = state->done || close_sources(ctx, state);
  state->running = false;
  state->done = true;
  return closed ? JS_ENGINE(js_create_iterator_result)(ctx, JS_UNDEFINED, true) : JS_EXCEPTION;
}

JS_MEND(iterator_helper_return) {
  JSValue method = JS_NewCFunction(ctx, leave, "return", 0);
  if (JS_IsException(method))
    return false;
  JSValue prototype = JS_GetClassProto(ctx, HELPER_CLASS);
  int result = JS_SetPropertyStr(ctx, prototype, "return", method);
  JS_FreeValue(ctx, prototype);
  return result >= 0;
}

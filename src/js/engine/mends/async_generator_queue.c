/* Calls of next(), return() and throw() queue up on an async generator. Once it has ended, the
 * engine answers at most one more, so that consumers which share a generator wait for ever. */
#include "engine/mend.h"

enum { COMPLETED = 5 };

/* JSAsyncGeneratorData. */
typedef struct generator {
  void *object;
  int state;
  void *frame;
  eddy_link requests;
} generator;

JS_BORROW(void, js_async_generator_resume_next, JSContext *ctx, generator *self);

static void answer_the_rest(JSContext *ctx, generator *self) {
  while (self->state == COMPLETED && !eddy_list_empty(&self->requests))
    JS_ENGINE(js_async_generator_resume_next)(ctx, self);
}

/* Runs the generator for a new request. */
JS_REDIRECT(void, js_async_generator_resume_next, JSContext *ctx, generator *self) {
  JS_ENGINE(js_async_generator_resume_next)(ctx, self);
  answer_the_rest(ctx, self);
}

/* Goes on after an await, which may be that of the value given to return(). */
JS_REDIRECT(JSValue, js_async_generator_resolve_function, JSContext *ctx, JSValueConst self,
            int argc, JSValueConst *argv, int magic, JSValue *data) {
  JSValue result =
      JS_ENGINE(js_async_generator_resolve_function)(ctx, self, argc, argv, magic, data);
  JSClassID class;
  answer_the_rest(ctx, JS_GetAnyOpaque(data[0], &class));
  return result;
}

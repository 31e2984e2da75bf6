/* The one route of a failure: up the contexts, to the loop's hook, to standard error. */
#include "host.h"

void eddy_context_fail(eddy_context *context, eddy_error *error, bool rejection) {
  if (context->cancelled && eddy_error_code(error) == -ECANCELED) {
    eddy_error_release(error);
    return;
  }
  while (context && !context->type->fail)
    context = context->parent;
  if (context)
    context->type->fail(context, error);
  else
    eddy__report(eddy__loop, error, rejection);
}

void eddy_raise(eddy_error *error) { eddy_context_fail(eddy__loop->context, error, false); }

eddy_error *eddy_error_offer(eddy_error *error, eddy_error_handler *handler, void *data) {
  eddy_error *outer = eddy_error_swap(eddy_error_retain(error));
  int status = handler(error, data);
  eddy_error *passed_on = status < 0 ? eddy_error_take(status) : NULL;
  eddy_error_release(eddy_error_swap(outer));
  eddy_error_release(error);
  return passed_on;
}

void eddy__report(eddy_loop *loop, eddy_error *error, bool rejection) {
  const eddy_loop_options *options = &loop->options;
  eddy_error_handler *hook = rejection ? options->on_unhandled_rejection : options->on_uncaught;
  if (hook && !loop->in_hook) {
    eddy_context *outer = eddy_context_enter(&loop->root);
    loop->in_hook = true;
    error = eddy_error_offer(error, hook, options->data);
    loop->in_hook = false;
    eddy_context_enter(outer);
  }
  if (!error)
    return;
  (void)fputs(rejection ? "eddy: unhandled rejection: " : "eddy: uncaught ", stderr);
  eddy_error_print(error, stderr);
  loop->failure = loop->failure ?: eddy_error_code(error);
  loop->stopping = true;
  tell_host(loop);
  eddy_error_release(error);
}

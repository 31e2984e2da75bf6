/* A domain is a scope that owns resources, started and joined as one operation. */
#include "scope.h"

#include <eddy/domain.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/task.h>

typedef struct domain_op {
  eddy_op op;
  eddy_fn *fn;
  void *data;
  bool cancels_quietly;
  eddy_link resources;
  eddy_scope scope;
} domain_op;

static int64_t start_domain(eddy_op *op) {
  domain_op *domain = (domain_op *)op;
  eddy_list_init(&domain->resources);
  eddy__scope_open(&domain->scope, &(eddy_scope_options){.name = "domain"}, &domain->resources);
  eddy_task_options options = {.name = "domain", .eager = true};
  int status = eddy_task_start(&domain->scope, domain->fn, domain->data, &options, NULL);
  if (status < 0)
    eddy_context_fail(&domain->scope.context, eddy_error_take(status), false);
  return eddy__scope_start_join(&domain->scope, op);
}

static void cancel_domain(eddy_op *op) { eddy__scope_interrupt(&((domain_op *)op)->scope); }

static void finish_domain(eddy_op *op) {
  domain_op *domain = (domain_op *)op;
  if (!domain->scope.ended)
    return;
  eddy_resources_close(&domain->resources);
  domain->scope.interrupted &= !domain->cancels_quietly;
  eddy__scope_take_outcome(&domain->scope, op);
}

static const eddy_op_type domain_type = {"domain",      sizeof(domain_op), start_domain,
                                         cancel_domain, finish_domain,     .passive = true};

int(eddy_domain_run)(eddy_fn *fn, void *data) {
  return (int)eddy_op_await(&domain_type, &(domain_op){.fn = fn, .data = data}.op);
}

eddy_id(eddy_domain_run_cb)(eddy_fn *fn, void *fn_data, eddy_callback *callback, void *data) {
  return eddy_op_submit(&domain_type, &(domain_op){.fn = fn, .data = fn_data}.op, callback, data);
}

typedef struct handler {
  eddy_error_handler *on_error;
  void *data;
} handler;

static int call_handler(int code, eddy_value result, void *data) {
  handler call = *(handler *)data;
  eddy_dealloc(data, sizeof call);
  if (code == 0 || !call.on_error)
    return code;
  eddy_error *passed_on = eddy_error_offer(eddy_error_take(code), call.on_error, call.data);
  return passed_on ? eddy_rethrow(passed_on) : 0;
}

eddy_id(eddy_domain_start)(eddy_fn *fn, eddy_error_handler *on_error, void *data) {
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  handler *call = eddy_alloc(sizeof *call);
  if (!call)
    return -ENOMEM;
  *call = (handler){on_error, data};
  domain_op domain = {.fn = fn, .data = data, .cancels_quietly = true};
  eddy_id id = eddy_op_submit(&domain_type, &domain.op, call_handler, call);
  if (id < 0)
    eddy_dealloc(call, sizeof *call);
  return id;
}

/* binding:worker: threads, each with a loop and a runtime of its own. */
#include "worker/worker.h"
#include "engine/runtime.h"

#include <eddy/port.h>
#include <eddy/scope.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

#define STACK_MARGIN ((size_t)1 << 20)

typedef struct worker {
  js_handle handle;
  pthread_t thread;
  bool running;
  eddy_js_options options;
  channel_end *control; /* closes only when the thread is done, which tells its parent */
  int status;

  pthread_mutex_t lock; /* guards the rest */
  bool stop_wanted;
  eddy_js *js; /* while it runs */
  eddy_port *port;
} worker;

static const js_handle_type WORKER;

static int stop_script(void *data) {
  const worker *self = data;
  if (self->js)
    eddy__js_stop(self->js, 1);
  return 0;
}

/* The interrupt stops a script that is busy, and the post one that waits. */
static void request_stop(worker *self) {
  pthread_mutex_lock(&self->lock);
  self->stop_wanted = true;
  if (self->js) {
    eddy__js_interrupt(self->js);
    eddy_post(self->port, stop_script, self);
  }
  pthread_mutex_unlock(&self->lock);
}

/* Returns false if the script must not start. */
static bool publish(worker *self, eddy_js *js) {
  pthread_mutex_lock(&self->lock);
  self->js = js;
  bool wanted = !self->stop_wanted;
  pthread_mutex_unlock(&self->lock);
  return wanted;
}

static int run_script(worker *self) {
  eddy_id id = eddy_port_open(&self->port);
  EDDY_TRY(id);
  eddy_unref(id);
  eddy_js *js = NULL;
  int status = eddy_js_new(&self->options, &js);
  if (status == 0 && publish(self, js)) {
    eddy_context *outer = eddy_context_enter(&js->context);
    JSValue control = eddy__js_port_new(js->ctx, eddy__js_end_retain(self->control));
    eddy_context_enter(outer);
    eddy__js_call_lib(js, "internal/worker/inside", "run", 1, &control);
    status = eddy_js_wait(js);
  }
  publish(self, NULL);
  eddy_js_free(js);
  eddy_port_release(self->port);
  return status;
}

static void *run_thread(void *data) {
  worker *self = data;
  eddy_loop *loop;
  self->status = eddy_loop_new(NULL, &loop);
  if (self->status == 0) {
    self->status = run_script(self);
    eddy_loop_free(loop);
  }
  eddy_error_release(eddy_error_take(-ECANCELED));
  eddy__js_end_release(self->control);
  return NULL;
}

/* Signals are for the main thread, so the new one starts with them blocked. */
static int start_thread(worker *self) {
  pthread_attr_t attributes;
  sigset_t all;
  sigfillset(&all);
  EDDY_TRY(-pthread_attr_init(&attributes));
  int status = pthread_attr_setstacksize(&attributes, self->options.stack_size + STACK_MARGIN);
  status = status ?: pthread_attr_setsigmask_np(&attributes, &all);
  status = status ?: pthread_create(&self->thread, &attributes, run_thread, self);
  pthread_attr_destroy(&attributes);
  self->running = status == 0;
  return -status;
}

static void close_worker(js_handle *handle) {
  worker *self = (worker *)handle;
  if (self->running) {
    request_stop(self);
    pthread_join(self->thread, NULL);
  }
  pthread_mutex_destroy(&self->lock);
}

JS_FUNCTION(stop) {
  worker *own = eddy__js_handle_get(ctx, self, &WORKER);
  if (own)
    request_stop(own);
  return own ? JS_UNDEFINED : JS_EXCEPTION;
}

/* Returns the exit status, or a negative errno value if the runtime could not be made. */
JS_FUNCTION(join) {
  worker *own = eddy__js_handle_get(ctx, self, &WORKER);
  if (!own)
    return JS_EXCEPTION;
  eddy__js_handle_close(&own->handle);
  return JS_NewInt32(ctx, own->status);
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("stop", 0, stop),
    JS_CFUNC_DEF("join", 0, join),
};
static const js_handle_type WORKER = {"Worker", sizeof(worker), METHODS, JS_COUNT(METHODS),
                                      .close = close_worker};

/* start(control port, stack size, memory limit). Without a limit, the parent's applies. */
JS_FUNCTION(start) {
  eddy__js_mark_site(ctx);
  uint64_t stack_size, memory_limit;
  if (JS_ToIndex(ctx, &stack_size, argv[1]) || JS_ToIndex(ctx, &memory_limit, argv[2]))
    return JS_EXCEPTION;
  worker *added = eddy__js_handle_new(ctx, &WORKER);
  if (!added)
    return JS_EXCEPTION;
  pthread_mutex_init(&added->lock, NULL);
  added->options.forkable = eddy__js_of(ctx)->options.forkable;
  added->options.stack_size = stack_size;
  added->options.memory_limit = memory_limit ?: eddy__js_of(ctx)->options.memory_limit;
  added->control = eddy__js_port_take(ctx, argv[0]);
  int status = added->control ? start_thread(added) : 0;
  if (added->running)
    return added->handle.object;
  if (added->control)
    eddy__js_end_release(added->control);
  JS_FreeValue(ctx, added->handle.object);
  return status ? eddy__js_throw_system(ctx, status, "pthread_create", JS_UNDEFINED) : JS_EXCEPTION;
}

/* Thread ids are unique in the process, so this counter is shared by all runtimes. */
JS_FUNCTION(next_id) {
  static atomic_uint last;
  return JS_NewUint32(ctx, atomic_fetch_add(&last, 1) + 1);
}

/* Unwinds the script if it has been told to stop. The engine only asks every so many steps. */
JS_FUNCTION(checkpoint) {
  eddy_js *js = eddy__js_of(ctx);
  if (__atomic_load_n(&js->interrupted, __ATOMIC_RELAXED))
    eddy__js_stop(js, 1);
  return js->stopped ? eddy__js_throw_stop(ctx) : JS_UNDEFINED;
}

/* Names a view of shared memory in the same way for every thread. */
JS_FUNCTION(address_of) {
  js_bytes bytes;
  return eddy__js_bytes(ctx, argv[0], &bytes) ? JS_NewInt64(ctx, (intptr_t)bytes.data)
                                              : JS_EXCEPTION;
}

JS_BINDING(worker) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("channel", 0, eddy__js_channel),
      JS_CFUNC_DEF("subscribe", 3, eddy__js_subscribe),
      JS_CFUNC_DEF("publish", 5, eddy__js_publish),
      JS_CFUNC_DEF("addressOf", 1, address_of),
      JS_CFUNC_DEF("start", 3, start),
      JS_CFUNC_DEF("nextId", 0, next_id),
      JS_CFUNC_DEF("checkpoint", 0, checkpoint),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

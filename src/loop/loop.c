/* A loop's life: choosing a backend, belonging to a thread, and ending in good order. */
#include "loop.h"
#include "host.h"
#include "sys/pages.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/resource.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

typedef struct loop_state {
  struct loop_state *next;
  const eddy_loop_state_type *type;
  alignas(max_align_t) char bytes[];
} loop_state;

THREAD_LOCAL eddy_loop *eddy__loop;

int eddy__no_loop(void) { return eddy_fail(-EPERM, "this thread has no loop"); }

/* A child shares its parent's backend and has none of its threads, so it must not touch
 * the loop, not even to free it. */
static void forget_loop(void) { eddy__loop = NULL; }

static void watch_forks(void) { eddy__sys_after_fork(forget_loop); }

static int open_backend(eddy_loop *loop) {
  const char *name = eddy__sys_getenv("EDDY_BACKEND");
  if (loop->options.backend != EDDY_BACKEND_AUTO)
    name = loop->options.backend == EDDY_BACKEND_URING ? "uring" : "epoll";
  sys_reason *reason = &loop->fallback_reason;
  int status = eddy__sys_backend_open(name && *name ? name : NULL, &loop->backend, reason);
  loop->inbox.backend = loop->backend;
  return status < 0 ? eddy_fail(status, "%s", reason->text) : 0;
}

static void destroy(eddy_loop *loop) {
  eddy__allocator_free(&loop->memory);
  free(loop->ids.slots);
  free(loop);
  eddy__loop = NULL;
}

int eddy_loop_new(const eddy_loop_options *options, eddy_loop **created) {
  static sys_once once = SYS_ONCE_INIT;
  eddy__sys_once(&once, watch_forks);
  if (eddy__loop)
    return eddy_fail(-EBUSY, "this thread already has a loop");
  eddy_loop *loop = malloc(sizeof *loop);
  if (!loop)
    return -ENOMEM;
  memset(loop, 0, offsetof(eddy_loop, timers.slots));
  /* A checker sees only blocks from malloc(), so under one nothing is pooled. */
  eddy__allocator_init(&loop->memory, !eddy__sys_heap_is_checked());
  if (options)
    loop->options = *options;
  for (int phase = 0; phase < EDDY_PHASE_COUNT; phase++)
    eddy_list_init(&loop->queues[phase]);
  eddy_list_init(&loop->batch);
  eddy_list_init(&loop->flushers);
  eddy_list_init(&loop->observers);
  eddy__loop = loop;
  loop->bound = true;
  eddy__count_time(loop, NULL);
  eddy__contexts_init(loop);

  int status = open_backend(loop);
  if (status < 0) {
    destroy(loop);
    return status;
  }
  *created = loop;
  return 0;
}

static int check_not_running(const eddy_loop *loop) {
  int status = eddy__loop_check(loop);
  if (status == 0 && loop->running)
    return eddy_fail(-EBUSY, "a loop cannot be freed or unbound from one of its own callbacks");
  return status;
}

/* Values go first, since they may own resources. */
static void close_leftovers(eddy_loop *loop) {
  struct eddy_locals *of_root = loop->root.locals, *of_background = loop->background.locals;
  loop->root.locals = loop->background.locals = NULL;
  eddy__locals_release(of_root);
  eddy__locals_release(of_background);
  eddy_resources_close(&loop->resources);
}

/* Resources close only once the work that may use them has ended. Returns the first failure. */
static int shut_down(eddy_loop *loop) {
  int failure = loop->failure;
  loop->failure = 0;
  eddy_context_cancel(&loop->root);
  eddy_context_release(&loop->root);
  for (;;) {
    if (loop->root.holds == 0 || !eddy_loop_alive(loop))
      close_leftovers(loop);
    if (!eddy_loop_alive(loop))
      return failure ?: loop->failure;
    int status = eddy_loop_run(loop, EDDY_RUN_ONCE);
    if (status < 0 && failure == 0)
      failure = status;
  }
}

static void free_states(eddy_loop *loop) {
  for (loop_state *state = loop->states; state; state = state->next)
    if (state->type->finish)
      state->type->finish(state->bytes);
  for (loop_state *state = loop->states, *next; state; state = next) {
    next = state->next;
    free(state);
  }
}

int eddy_loop_free(eddy_loop *loop) {
  if (!loop)
    return 0;
  int status = check_not_running(loop);
  if (status < 0)
    return status;
  eddy__host_close(loop);
  status = shut_down(loop);
  eddy__pool_close(loop);
  free_states(loop);
  eddy__sys_backend_close(loop->backend);
  eddy_error_release(eddy_error_swap(NULL));
  destroy(loop);
  return status;
}

eddy_loop *eddy_loop_current(void) { return eddy__loop; }

COLD static int wrong_thread(void) {
  return eddy_fail(-EPERM, "the loop belongs to another thread; reach it with eddy_post()");
}

int eddy__loop_check(const eddy_loop *loop) {
  return loop && loop == eddy__loop ? 0 : wrong_thread();
}

int eddy__loop_check_tag(uint16_t loop_tag) {
  return eddy__loop && eddy__loop->root.loop_tag == loop_tag ? 0 : wrong_thread();
}

int eddy_loop_unbind(eddy_loop *loop) {
  int status = check_not_running(loop);
  if (status < 0)
    return status;
  eddy__loop = NULL;
  atomic_store(&loop->bound, false);
  return 0;
}

int eddy_loop_bind(eddy_loop *loop) {
  if (eddy__loop)
    return eddy_fail(-EBUSY, "this thread already has a loop");
  if (atomic_exchange(&loop->bound, true))
    return eddy_fail(-EBUSY, "the loop is bound to another thread");
  eddy__loop = loop;
  return 0;
}

const char *eddy_loop_backend(const eddy_loop *loop) {
  return eddy__sys_backend_name(loop->backend);
}

const char *eddy_loop_fallback_reason(const eddy_loop *loop) {
  return *loop->fallback_reason.text ? loop->fallback_reason.text : NULL;
}

void *eddy_loop_state(const eddy_loop_state_type *type) {
  eddy_loop *loop = eddy__loop;
  loop_state *state = loop->states;
  while (state && state->type != type)
    state = state->next;
  if (!state) {
    state = calloc(1, sizeof *state + type->size);
    if (!state)
      return NULL;
    state->type = type;
    state->next = loop->states;
    loop->states = state;
  }
  return state->bytes;
}

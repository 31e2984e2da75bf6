/* A loop's life: choosing a backend, belonging to a thread, and ending in good order. */
#include "loop.h"
#include "backend/backend.h"
#include "host.h"

#include <malloc.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define RUNNING_ON_VALGRIND 0
#endif

typedef struct loop_state {
  struct loop_state *next;
  const eddy_loop_state_type *type;
  alignas(max_align_t) char bytes[];
} loop_state;

THREAD_LOCAL eddy_loop *eddy__loop;

int eddy__no_loop(void) { return eddy_fail(-EPERM, "this thread has no loop"); }

backend *eddy__backend(void) { return eddy__loop->backend; }

/* A child shares its parent's ring or epoll set and has none of its threads, so it must not touch
 * the loop, not even to free it. */
static void forget_loop(void) { eddy__loop = NULL; }

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_loop); }

static int backend_from_environment(void) {
  const char *name = secure_getenv("EDDY_BACKEND");
  if (!name || !*name)
    return EDDY_BACKEND_AUTO;
  if (strcmp(name, eddy__uring_backend.name) == 0)
    return EDDY_BACKEND_URING;
  if (strcmp(name, eddy__epoll_backend.name) == 0)
    return EDDY_BACKEND_EPOLL;
  return eddy_fail(-EINVAL, "EDDY_BACKEND is \"%s\", but must be uring or epoll", name);
}

static int open_backend(eddy_loop *loop) {
  int choice = loop->options.backend ? (int)loop->options.backend : backend_from_environment();
  if (choice < 0)
    return choice;
  if (choice != EDDY_BACKEND_EPOLL) {
    bool under_memcheck = RUNNING_ON_VALGRIND && !loop->memory.largest_pooled;
    int status = under_memcheck && choice == EDDY_BACKEND_AUTO
                     ? eddy_fail(-ENOTSUP, "Valgrind does not see what io_uring writes")
                     : eddy__uring_backend.open(loop->inbox.wake_fd, &loop->backend);
    if (status == 0 || choice == EDDY_BACKEND_URING)
      return status;
    loop->fallback_reason = eddy_error_take(status);
  }
  return eddy__epoll_backend.open(loop->inbox.wake_fd, &loop->backend);
}

static void destroy(eddy_loop *loop) {
  if (loop->inbox.wake_fd >= 0)
    close(loop->inbox.wake_fd);
  eddy_error_release(loop->fallback_reason);
  eddy__allocator_free(&loop->memory);
  free(loop->ids.slots);
  free(loop);
  eddy__loop = NULL;
}

int eddy_loop_new(const eddy_loop_options *options, eddy_loop **created) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  if (eddy__loop)
    return eddy_fail(-EBUSY, "this thread already has a loop");
  /* ASan, Valgrind and their like see only blocks from malloc(), so under them nothing is pooled.
   * They show themselves by not rounding a block's size up, so as to catch every overrun. */
  size_t odd_size = sizeof(eddy_loop) + 1;
  eddy_loop *loop = malloc(odd_size);
  if (!loop)
    return -ENOMEM;
  memset(loop, 0, offsetof(eddy_loop, timers.slots));
  eddy__allocator_init(&loop->memory, malloc_usable_size(loop) != odd_size);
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

  loop->inbox.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int status = loop->inbox.wake_fd < 0 ? eddy_wrap(-errno, "cannot make the loop's eventfd")
                                       : open_backend(loop);
  if (status < 0) {
    destroy(loop);
    return status;
  }
  *created = loop;
  return 0;
}

static int check_at_rest(const eddy_loop *loop) {
  int status = eddy_loop_check(loop);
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
static int wind_down(eddy_loop *loop) {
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
  int status = check_at_rest(loop);
  if (status < 0)
    return status;
  eddy__host_close(loop);
  status = wind_down(loop);
  eddy__pool_close(loop);
  free_states(loop);
  loop->backend->type->close(loop->backend);
  eddy_error_release(eddy_error_swap(NULL));
  destroy(loop);
  return status;
}

eddy_loop *eddy_loop_current(void) { return eddy__loop; }

COLD static int wrong_thread(void) {
  return eddy_fail(-EPERM, "the loop belongs to another thread; reach it with eddy_post()");
}

int eddy_loop_check(const eddy_loop *loop) {
  return loop && loop == eddy__loop ? 0 : wrong_thread();
}

int eddy_loop_check_tag(uint16_t loop_tag) {
  return eddy__loop && eddy__loop->root.loop_tag == loop_tag ? 0 : wrong_thread();
}

int eddy_loop_unbind(eddy_loop *loop) {
  int status = check_at_rest(loop);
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

const char *eddy_loop_backend(const eddy_loop *loop) { return loop->backend->type->name; }

const char *eddy_loop_fallback_reason(const eddy_loop *loop) {
  return loop->fallback_reason ? eddy_error_message(loop->fallback_reason) : NULL;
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

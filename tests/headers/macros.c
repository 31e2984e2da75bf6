/* Uses the public macros in each way that a program may, as both C and C++. strict.test.mjs
 * compiles this, adds the macros that only call a function of their own name, and fails if any is
 * left out. */
#include <eddy/eddy.h>
#include <eddy/jobs.h>
#include <eddy/lowlevel/jobs_pool.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/steps.h>

#include <stdlib.h>

void use_constants(void (*use)(int64_t)) {
  use(EDDY_US(1) + EDDY_MS(0.5) + EDDY_SECONDS(2));
  use(EDDY_FOREVER);
  use(EDDY_PENDING);
  use((int64_t)(EDDY_UNLIMITED / 2));
  use(EDDY_FILE_CURSOR + EDDY_READ_FILE_LIMIT + EDDY_KEY_MAX);
  use(EDDY_JOBS_NAME_MAX + EDDY_JOBS_ITEM_MAX + EDDY_JOBS_LOG_MAX);
  use(EDDY_JOBS_OUTPUT_DEFAULT + EDDY_JOBS_OUTPUT_MAX);
  use(EDDY_JOBS_LONE_DEATHS + EDDY_JOBS_ALONE);
}

int use_scopes(eddy_fn *body, eddy_mutex *mutex) {
  EDDY_LOCK(mutex);
  EDDY_SCOPE(plain);
  EDDY_SCOPE(empty, );
  EDDY_SCOPE(timed, .timeout = EDDY_SECONDS(1));
  EDDY_SCOPE(out_of_order, .limit = 2, .name = "name", );
  EDDY_TRY(eddy_spawn(timed, body, NULL));
  EDDY_TRY(eddy_fail(-EIO, "with nothing to format"));
  return eddy_scope_join(plain);
}

static int use_defer(void *argument) {
  char *block = (char *)malloc(*(size_t *)argument);
  EDDY_DEFER(free, block);
  return 0;
}

int use_cleanups(eddy_scope *scope, const char *address, void (*release)(int)) {
  size_t size = 1;
  int descriptor = 0;
  EDDY_DEFER(release, descriptor);
  EDDY_AUTO eddy_stream *peer = NULL;
  EDDY_TRY(eddy_spawn_copy(scope, use_defer, &size));
  EDDY_TRY(eddy_connect(address, NULL, &peer));
  return eddy_close(EDDY_MOVE(peer));
}

int64_t use_awaits(void) {
  EDDY_TRY(eddy_await(EDDY_PROMISE(eddy_sleep_cb, EDDY_MS(1)), NULL));
  return EDDY_ONE_AWAIT(eddy_yield());
}

int use_lists(eddy_link *list) {
  int count = 0;
  EDDY_LIST_EACH (link, list)
    count += &EDDY_OP_OF(link)->runnable == EDDY_RUNNABLE_OF(link);
  return count;
}

const eddy_stream *use_handles(const eddy_stream *stream) { return EDDY_ALIVE(stream); }

/* Tasks and the public macros, as C++. It uses no more of the standard library than its ABI, so
 * that it can be linked to either runtime. run_checks() returns an exit status. */
#include <eddy/eddy.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/steps.h>

#include <exception>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (puts(EDDY_HERE ": " #condition), exit(1)))

#ifdef LIBCXXABI
extern "C" unsigned __cxa_uncaught_exceptions() noexcept;
static int in_flight() { return __cxa_uncaught_exceptions(); }
static bool is_handling(bool expected) { return expected; }
#else
static int in_flight() { return std::uncaught_exceptions(); }
static bool is_handling(bool) { return static_cast<bool>(std::current_exception()); }
#endif

/* ---- Macros ---- */

static int wait_forever(void *) { return eddy_sleep(EDDY_FOREVER); }

static int time_out() {
  int limit = 2; /* a designated initialiser would refuse to narrow it */
  EDDY_SCOPE(scope, .limit = limit, .timeout = EDDY_MS(1), .name = "out of order", );
  EDDY_TRY(eddy_spawn(scope, wait_forever, nullptr));
  return eddy_sleep(EDDY_FOREVER);
}

static int count_failure(eddy_error *, void *count) { return ++*static_cast<int *>(count); }

static void count_call(int *count) { ++*count; }

static int check_copy(void *copy) { return *static_cast<int *>(copy) == 2 ? 0 : -EINVAL; }

static int check_clean_up() {
  int calls = 0;
  EDDY_AUTO eddy_stream *reader = nullptr;
  {
    EDDY_DEFER(count_call, &calls);
    EDDY_DEFER([](int *count) { ++*count; }, &calls);
    eddy_stream *made;
    EDDY_TRY(eddy_pipe(&reader, &made));
    EDDY_AUTO eddy_stream *writer = EDDY_MOVE(made);
    CHECK(calls == 0 && !made);
  }
  char byte;
  CHECK(calls == 2 && eddy_read(reader, &byte, 1) == 0);
  return eddy_spawn_copy(nullptr, check_copy, &calls);
}

static int check_macros(eddy_mutex *mutex) {
  EDDY_TRY(check_clean_up());
  EDDY_LOCK(mutex);
  CHECK(EDDY_ONE_AWAIT(time_out()) == -ETIMEDOUT);
  int failures = 0;
  EDDY_SCOPE(plain);
  EDDY_SCOPE(full, .data = &failures, .on_error = count_failure, .supervise = true, .shield = true,
             .limit = 1, .deadline = EDDY_FOREVER, .timeout = EDDY_SECONDS(100), .name = "full");
  EDDY_TRY(eddy_spawn(
      full, [](void *) { return eddy_fail(-EIO, "number %d", 1); }, nullptr));
  EDDY_TRY(eddy_scope_join(full));
  CHECK(failures == 1);
  EDDY_TRY(eddy_await(EDDY_PROMISE(eddy_sleep_cb, EDDY_US(1)), nullptr));
  eddy_promise_release(eddy_promise_new());

  eddy_link list;
  eddy_op op = eddy_op();
  eddy_list_init(&list);
  eddy_list_push(&list, &op.runnable.link);
  EDDY_LIST_EACH (link, &list)
    CHECK(EDDY_OP_OF(link) == &op && EDDY_RUNNABLE_OF(link) == &op.runnable);
  return eddy_scope_join(plain);
}

/* ---- Exceptions ---- */

static int rethrow_later(void *data) {
  int number = *static_cast<int *>(data);
  CHECK(!is_handling(false));
  try {
    try {
      throw number;
    } catch (...) {
      for (int i = 0; i < number; i++)
        EDDY_TRY(eddy_yield());
      CHECK(is_handling(true));
      throw;
    }
  } catch (int caught) {
    CHECK(caught == number);
  }
  return 0;
}

static int see_no_exception(void *ended) {
  CHECK(in_flight() == 0 && !is_handling(false));
  eddy_sleep(EDDY_FOREVER);
  CHECK(in_flight() == 0 && !is_handling(false));
  *static_cast<bool *>(ended) = true;
  return 0;
}

struct unwinding_witness {
  ~unwinding_witness() { CHECK(in_flight() == 1); }
};

/* The scope waits for its task while the exception is on its way out. */
static void throw_through_a_scope(bool *child_ended) {
  unwinding_witness witness;
  EDDY_SCOPE(scope);
  eddy_spawn(scope, see_no_exception, child_ended);
  throw 0;
}

static int check_exceptions() {
  int numbers[] = {1, 3, 2};
  EDDY_SCOPE(scope);
  for (int &number : numbers)
    EDDY_TRY(eddy_spawn(scope, rethrow_later, &number));
  bool child_ended = false;
  try {
    throw_through_a_scope(&child_ended);
  } catch (int) {
    CHECK(child_ended);
    eddy_task_options eager = {"eager", 0, true};
    EDDY_TRY(eddy_task_start(scope, rethrow_later, numbers, &eager, nullptr));
    CHECK(is_handling(true));
  }
  return eddy_scope_join(scope);
}

static int check_all(void *) {
  eddy_mutex *mutex;
  EDDY_TRY(eddy_mutex_new(&mutex));
  int result = check_macros(mutex);
  eddy_mutex_free(mutex);
  return result < 0 ? result : check_exceptions();
}

extern "C" int run_checks() { return eddy_main(check_all, nullptr); }

int main(int argc, char **) {
  if (argc == 1)
    return run_checks();
  return eddy_main([](void *) -> int { throw 0; }, nullptr);
}

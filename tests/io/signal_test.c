/* THREADED */
#include "scratch.h"

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static sighandler_t handler_of(int signal) {
  struct sigaction action;
  sigaction(signal, NULL, &action);
  return action.sa_handler;
}

static void raise_and_wait(int signal) {
  eddy_promise *heard = EDDY_PROMISE(eddy_signal_wait_cb, signal);
  assert_int_equal(raise(signal), 0);
  eddy_value number;
  assert_ok(eddy_await(heard, &number));
  assert_int_equal(number.number, signal);
}

TASK_TEST(every_listener_hears_and_the_last_restores) {
  signal(SIGUSR1, SIG_IGN);
  eddy_id first = eddy_watch_signal(SIGUSR1, note, "first");
  eddy_id second = eddy_watch_signal(SIGUSR1, note, "second");
  eddy_id other = eddy_watch_signal(SIGUSR2, note, "other");
  raise_and_wait(SIGUSR1);
  assert_notes("first second");
  assert_ok(eddy_cancel(first));
  raise_and_wait(SIGUSR1);
  assert_notes("second");
  assert_ok(eddy_cancel(second));
  assert_ptr_equal(handler_of(SIGUSR1), SIG_IGN);
  signal(SIGUSR1, SIG_DFL);
  return eddy_unref(other);
}

static int cancel_self(void *id) {
  assert_ok(eddy_cancel(*(eddy_id *)id));
  return note("once");
}

TASK_TEST(a_listener_may_cancel_itself) {
  assert_ptr_equal(handler_of(SIGUSR2), SIG_DFL);
  EDDY_SCOPE(scope);
  eddy_id id = eddy_watch_signal(SIGUSR1, cancel_self, &id);
  raise(SIGUSR1);
  raise(SIGUSR1);
  assert_ok(eddy_scope_join(scope));
  assert_notes("once");
  return 0;
}

TASK_TEST(a_scope_ends_its_listeners_and_waits) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(5));
  eddy_watch_signal(SIGTERM, note, "never");
  assert_int_equal(eddy_signal_wait(SIGTERM), -ETIMEDOUT);
  assert_int_equal(eddy_scope_join(scope), -ETIMEDOUT);
  assert_ptr_equal(handler_of(SIGTERM), SIG_DFL);
  return 0;
}

TASK_TEST(some_signals_are_refused) {
  int refused[] = {0, -1, NSIG, SIGKILL, SIGSTOP, SIGSEGV};
  for (size_t i = 0; i < COUNT(refused); i++) {
    assert_int_equal(eddy_watch_signal(refused[i], note, "never"), -EINVAL);
    assert_int_equal(eddy_signal_wait(refused[i]), -EINVAL);
  }
  return 0;
}

enum { LOOPS = 4 };
static pthread_barrier_t listening;

static int listen_on_thread(void *data) {
  eddy_promise *heard = EDDY_PROMISE(eddy_signal_wait_cb, SIGUSR1);
  pthread_barrier_wait(&listening);
  return eddy_await(heard, NULL);
}

static void *run_loop(void *data) {
  run_task(NULL, listen_on_thread, NULL);
  return NULL;
}

static void every_loop_hears(void **state) {
  pthread_t threads[LOOPS];
  pthread_barrier_init(&listening, NULL, LOOPS + 1);
  for (int i = 0; i < LOOPS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, run_loop, NULL), 0);
  pthread_barrier_wait(&listening);
  raise(SIGUSR1);
  for (int i = 0; i < LOOPS; i++)
    pthread_join(threads[i], NULL);
  assert_ptr_equal(handler_of(SIGUSR1), SIG_DFL);
}

TASK_TEST(a_forked_child_has_its_own_signals) {
  eddy_id id = eddy_watch_signal(SIGUSR1, note, "heard");
  pid_t child = fork();
  if (child == 0) {
    raise(SIGUSR1);
    _exit(0);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(WTERMSIG(status), SIGUSR1);
  raise_and_wait(SIGUSR2);
  assert_notes("");
  return eddy_cancel(id);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(every_listener_hears_and_the_last_restores),
      SCRATCH_TEST(a_listener_may_cancel_itself),
      SCRATCH_TEST(a_scope_ends_its_listeners_and_waits),
      SCRATCH_TEST(some_signals_are_refused),
      SCRATCH_TEST(every_loop_hears),
      SCRATCH_TEST(a_forked_child_has_its_own_signals),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

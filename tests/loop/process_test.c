/* What loops cost a process while idle, and what they leave to a forked child or a successor. */
#include "support.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LOOPS = 100 };

typedef struct {
  pthread_t thread;
  eddy_port *port;
  long wake_ups;
} idler;

static pthread_barrier_t all_open;

static long sleeps_so_far(void) {
  struct rusage usage;
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

static int count_turn(void *turns) {
  ++*(int *)turns;
  return 0;
}

static void *idle(void *data) {
  idler *self = data;
  eddy_loop *loop;
  int turns = 0;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_port_open(&self->port));
  assert_ok(eddy_unref(eddy_watch_prepare(count_turn, &turns)));
  pthread_barrier_wait(&all_open);
  long before = sleeps_so_far();
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  self->wake_ups = sleeps_so_far() - before;
  assert_in_range(turns, 1, 3);
  assert_ok(eddy_loop_free(loop));
  return NULL;
}

static void idle_loops_use_no_threads_and_never_wake(void **state) {
  static idler idlers[LOOPS];
  int threads = count_threads(), descriptors = count_descriptors();
  pthread_barrier_init(&all_open, NULL, LOOPS + 1);
  for (int i = 0; i < LOOPS; i++)
    assert_int_equal(pthread_create(&idlers[i].thread, NULL, idle, &idlers[i]), 0);
  pthread_barrier_wait(&all_open);
  usleep(500000);
  assert_int_equal(count_threads(), threads + LOOPS);
  for (int i = 0; i < LOOPS; i++) {
    eddy_port_release(idlers[i].port);
    pthread_join(idlers[i].thread, NULL);
    /* Page faults and locks sleep too, and qemu's threads queue for its translator. */
    if (!UNDER_QEMU)
      assert_in_range(idlers[i].wake_ups, 0, 10);
  }
  assert_int_equal(count_descriptors(), descriptors);
}

static int answer(void *data) { return 42; }

static int use_pool(void *data) { return eddy_work(EDDY_LANE_BLOCKING, answer, NULL); }

static int status_of(pid_t child) {
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static void both_sides_of_a_fork_work(void **state) {
  eddy_loop *loop;
  assert_ok(eddy_loop_new(NULL, &loop));
  assert_ok(eddy_spawn(NULL, use_pool, NULL));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  await_sleeping_threads();

  pid_t exits = fork();
  if (exits == 0)
    exit(eddy_loop_run(loop, EDDY_RUN_ONCE) == -EPERM ? 3 : 1);
  assert_int_equal(status_of(exits), 3);
  pid_t makes_a_loop = fork();
  if (makes_a_loop == 0)
    exit(eddy_main(use_pool, NULL));
  assert_int_equal(status_of(makes_a_loop), 42);

  assert_ok(eddy_spawn(NULL, use_pool, NULL));
  assert_ok(eddy_timeout(EDDY_MS(1), note, "parent"));
  assert_int_equal(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE), 0);
  assert_notes("parent");
  assert_ok(eddy_loop_free(loop));
}

typedef struct {
  eddy_address tcp, udp;
} addresses;

static int serve_and_die(void *pipe) {
  eddy_listener *listener;
  eddy_udp *udp;
  eddy_datagram datagram = {0};
  EDDY_TRY(eddy_listen("127.0.0.77:0", NULL, &listener));
  EDDY_TRY(eddy_udp_open("127.0.0.77:0", NULL, &udp));
  addresses held = {.tcp = *eddy_listener_address(listener)};
  EDDY_TRY(eddy_udp_local_address(udp, &held.udp));
  EDDY_TRY(eddy_accept_cb(listener, NULL, NULL));
  EDDY_TRY(eddy_udp_receive_cb(udp, &datagram, 1, NULL, NULL));
  EDDY_TRY(eddy_sleep(EDDY_MS(1)));
  return write(*(int *)pipe, &held, sizeof held) == sizeof held ? raise(SIGKILL) : -EIO;
}

static int take_over(void *data) {
  const addresses *held = data;
  eddy_listener *listener;
  eddy_udp *udp;
  assert_ok(eddy_listen_on(&held->tcp, NULL, &listener));
  assert_ok(eddy_udp_open(eddy_address_format(&held->udp).text, NULL, &udp));
  eddy_listener_close(listener);
  eddy_udp_close(udp);
  return 0;
}

static void a_killed_server_frees_its_ports_at_once(void **state) {
  for (int round = 0; round < 5; round++) {
    int ends[2], status;
    addresses held;
    assert_int_equal(pipe(ends), 0);
    pid_t server = fork();
    if (server == 0)
      _exit(eddy_main(serve_and_die, &ends[1]));
    close(ends[1]);
    assert_int_equal(read(ends[0], &held, sizeof held), sizeof held);
    close(ends[0]);
    assert_int_equal(waitpid(server, &status, 0), server);
    assert_true(WIFSIGNALED(status));
    run_task(NULL, take_over, &held);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(idle_loops_use_no_threads_and_never_wake),
      UNLESS(UNDER_QEMU, cmocka_unit_test(both_sides_of_a_fork_work)),
      UNLESS(UNDER_QEMU, cmocka_unit_test(a_killed_server_frees_its_ports_at_once)),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

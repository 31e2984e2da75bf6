/* Tasks that stall in the way that the argument names, while the stall report is on. */
#include <eddy/eddy.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { LONG_SECONDS = 100, LONG_MS = 1000 * LONG_SECONDS };

static const char *how;

static bool is(const char *name) { return strcmp(how, name) == 0; }

/* None of these ends before the test kills the program. */
__attribute__((noinline)) static long block(void) {
  static char bytes[8 << 20];
  struct timeval limit = {.tv_sec = LONG_SECONDS};
  int pair[2];
  sem_t never;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0 || sem_init(&never, 0, 0) < 0 ||
      setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) < 0)
    abort();
  if (is("sleep"))
    return sleep(LONG_SECONDS);
  if (is("usleep"))
    return usleep(1000 * LONG_MS);
  if (is("nanosleep"))
    return nanosleep(&(struct timespec){.tv_sec = LONG_SECONDS}, NULL);
  if (is("poll"))
    return poll(&(struct pollfd){.fd = pair[0], .events = POLLIN}, 1, LONG_MS);
  if (is("select"))
    return select(0, NULL, NULL, NULL, &limit);
  if (is("epoll_wait"))
    return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, LONG_MS);
  if (is("sem_timedwait"))
    return sem_timedwait(&never, &(struct timespec){.tv_sec = time(NULL) + LONG_SECONDS});
  if (is("recv"))
    return recv(pair[0], bytes, 1, 0);
  if (is("write"))
    return write(pair[0], bytes, sizeof bytes);
  if (!is("naps"))
    abort();
  while (usleep(100) == 0)
    continue;
  return -1;
}

static int blocker(void *data) {
  printf("returned %ld\n", block());
  return fflush(stdout);
}

/* Enters and leaves a call so often that a signal which follows a check would hit one. */
static int flicker(void *data) {
  int cut_short = 0;
  for (int round = 0; round < 30; round++) {
    for (eddy_time end = eddy_real_now() + EDDY_MS(60); eddy_real_now() < end;) {
      for (eddy_time busy = eddy_real_now() + EDDY_US(round); eddy_real_now() < busy;)
        continue;
      cut_short += usleep(1) < 0;
    }
    EDDY_TRY(eddy_yield());
  }
  return printf("%d cut short\n", cut_short) < 0;
}

static int retry_sleep(void *data) {
  while (eddy_sleep(EDDY_SECONDS(LONG_SECONDS)) < 0) /* the line of "retry sleep" */
    continue;
  return 0;
}

static int retry_read(void *data) {
  int pair[2];
  eddy_stream *stream;
  char byte;
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
    abort();
  EDDY_TRY(eddy_stream_adopt(pair[0], &stream));
  while (eddy_read(stream, &byte, 1) < 0) /* the line of "retry read" */
    continue;
  return 0;
}

/* A join suspends even in a cancelled scope, so no callback of this one runs long. */
static int retry_join(void *data) {
  eddy_sleep(EDDY_FOREVER);
  for (int result = -1; result < 0;) {
    EDDY_SCOPE(inner);
    result = eddy_scope_join(inner); /* the line of "retry join" */
  }
  return 0;
}

static int retry_in_own_scope(void *data) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  while (eddy_sleep(EDDY_SECONDS(LONG_SECONDS)) < 0) /* the line of "retry timeout" */
    continue;
  return 0;
}

static int sleep_once(void *data) { return eddy_sleep(EDDY_FOREVER); }

/* Many cancelled awaits, for longer than the limit, but each task and scope meets only two. */
static int meet_timeouts(void *data) {
  for (int round = 0; round < 300; round++) {
    EDDY_SCOPE(scope, .timeout = EDDY_US(300));
    eddy_spawn(scope, sleep_once, NULL);
    eddy_sleep(EDDY_FOREVER);
    eddy_sleep(EDDY_FOREVER);
  }
  return 0;
}

static int clean_up_slowly(void *data) {
  EDDY_SCOPE(shielded, .shield = true);
  return eddy_sleep(EDDY_MS(200));
}

static int ignore_two_bursts(void *data) {
  EDDY_SCOPE(outer);
  EDDY_SCOPE(scope);
  EDDY_TRY(eddy_spawn(scope, clean_up_slowly, NULL));
  eddy_scope_cancel(outer);
  for (int i = 0; i < 150; i++)
    eddy_sleep(1);
  eddy_scope_join(scope);
  for (int i = 0; i < 150; i++)
    eddy_sleep(1);
  return 0;
}

static int compute_with_signals_blocked(void *data) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  for (eddy_time end = eddy_real_now() + EDDY_MS(150); eddy_real_now() < end;)
    continue;
  printf("returned %d\n", ppoll(NULL, 0, &(struct timespec){.tv_nsec = EDDY_MS(10)}, &before));
  return -pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static int nap(void *data) { return usleep(700 * 1000); }

static int cancel_soon(eddy_fn *fn) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(1));
  EDDY_TRY(eddy_spawn(scope, sleep_once, NULL));
  for (int i = 0; i < 3; i++)
    EDDY_TRY(eddy_task_start(scope, fn, NULL, &(eddy_task_options){.name = "stubborn"}, NULL));
  return eddy_scope_join(scope);
}

static int app(void *data) {
  enum { NOBODY = 65534 };
  int ends[2];
  if (is("another user") && (getuid() == 0 ? setuid(NOBODY) : prctl(PR_SET_DUMPABLE, 0)) < 0)
    abort();
  if (is("no reader") && (pipe(ends) < 0 || dup2(ends[1], STDERR_FILENO) < 0 || close(ends[0]) < 0))
    abort();
  EDDY_TRY(eddy_stall_report_start(EDDY_MS(20)));
  if (is("retry sleep"))
    return cancel_soon(retry_sleep);
  if (is("retry read"))
    return cancel_soon(retry_read);
  if (is("retry join"))
    return cancel_soon(retry_join);
  if (is("retry timeout"))
    return eddy_task_start(NULL, retry_in_own_scope, NULL, &(eddy_task_options){.name = "stubborn"},
                           NULL);
  if (is("timeouts"))
    return eddy_spawn(NULL, meet_timeouts, NULL);
  if (is("bursts"))
    return eddy_spawn(NULL, ignore_two_bursts, NULL);
  if (is("masked"))
    return eddy_spawn(NULL, compute_with_signals_blocked, NULL);
  if (is("another user") || is("no reader"))
    return eddy_spawn(NULL, nap, NULL);
  if (is("flicker"))
    return eddy_spawn(NULL, flicker, NULL);
  return eddy_spawn(NULL, blocker, NULL);
}

int main(int argc, char **argv) {
  how = argv[1];
  return argc == 2 ? eddy_main(app, NULL) : 2;
}

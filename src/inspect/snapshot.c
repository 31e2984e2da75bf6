#include "snapshot.h"

#include <eddy/base.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FAILURES = 8, FIRST_TIME_LIMIT_MS = 100, RETRY_DELAY = EDDY_MS(1) };

int eddy__snapshot_open(snapshot *self, int signal, void (*handler)(int signal),
                        struct sigaction *earlier) {
  struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = signal};
  event._sigev_un._tid = gettid();
  self->failures = 0;
  if (timer_create(CLOCK_MONOTONIC, &event, &self->timer) < 0)
    return -errno;
  struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART | SA_ONSTACK};
  if (sigaction(signal, &action, earlier) == 0)
    return 0;
  eddy__snapshot_close(self);
  return -EINVAL;
}

void eddy__snapshot_close(snapshot *self) { timer_delete(self->timer); }

static void signal_after(snapshot *self, long delay) {
  timer_settime(self->timer, 0, &(struct itimerspec){.it_value.tv_nsec = delay}, NULL);
}

void eddy__snapshot_request(snapshot *self) { signal_after(self, 1); }

int eddy__write_all(int fd, const char *text, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = write(fd, text + done, size - done);
    if (count >= 0)
      done += count;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
    else if (errno != EINTR)
      return -errno;
  }
  return 0;
}

static void give_up(int signal) { _exit(EXIT_FAILURE); }

/* The copy must run none of the program's handlers, and leave no core file. */
static void take_over_signals(void) {
  static const int fatal[] = {SIGALRM, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  sigset_t blocked;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    sigaction(fatal[i], &(struct sigaction){.sa_handler = give_up, .sa_flags = SA_ONSTACK}, NULL);
    sigdelset(&blocked, fatal[i]);
  }
  sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static void limit_time(long milliseconds) {
  struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000};
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = limit}, NULL);
}

/* The time limit doubles with each failure, since a copy may be slow rather than stuck. */
static int run_copy(const snapshot *self, void (*report)(FILE *out)) {
  take_over_signals();
  limit_time(FIRST_TIME_LIMIT_MS << self->failures);
  /* Standard input makes room for standard error, where a crash would leave its last words. */
  dup2(STDERR_FILENO, STDIN_FILENO);
  close(STDERR_FILENO);
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return EXIT_FAILURE;
  report(out);
  if (fflush(out) != 0)
    return EXIT_FAILURE;
  limit_time(0);
  eddy__write_all(STDIN_FILENO, text, size);
  return EXIT_SUCCESS;
}

/* Unlike fork(), this runs no handlers, takes no locks and ends without a SIGCHLD. */
static bool report_in_copy(const snapshot *self, void (*report)(FILE *out)) {
  pid_t copy = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0)
    _exit(run_copy(self, report));
  int status = -1;
  while (copy > 0 && waitpid(copy, &status, __WCLONE) < 0 && errno == EINTR)
    continue;
  return status == 0;
}

bool eddy__snapshot_take(snapshot *self, void (*report)(FILE *out)) {
  static const char apology[] = "eddy: no report, as no copy of the process could make one\n";
  bool written = report_in_copy(self, report);
  if (!written && ++self->failures < MOST_FAILURES) {
    signal_after(self, RETRY_DELAY);
    return false;
  }
  if (!written)
    eddy__write_all(STDERR_FILENO, apology, sizeof apology - 1);
  self->failures = 0;
  return true;
}

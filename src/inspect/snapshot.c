#include "snapshot.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_FAILURES = 100, RETRY_DELAY = EDDY_MS(1) };
enum { CHECK_MICROSECONDS = 1000, MOST_STRIKES = 4, MOST_CPU_SECONDS = 10 };
enum { COPY_DONE, COPY_FAILED, COPY_TOO_SLOW };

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

/* Not _exit(): before a call that never returns, ASan allocates, and so may wait for good. */
static void end_copy(int outcome) { syscall(SYS_exit_group, outcome); }

static void give_up(int signal) { end_copy(signal == SIGPROF ? COPY_TOO_SLOW : COPY_FAILED); }

/* The copy has one thread, so it sleeps again and again only for a lock that nobody will release.
 */
static void check_progress(int signal) {
  static long last_sleeps, strikes;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  strikes = usage.ru_nvcsw > last_sleeps ? strikes + 1 : 0;
  last_sleeps = usage.ru_nvcsw;
  if (strikes == MOST_STRIKES)
    give_up(signal);
}

/* The copy must run none of the program's handlers, and leave no core file. */
static void take_over_signals(void) {
  static const int taken[] = {SIGALRM, SIGPROF, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
  sigset_t blocked;
  sigfillset(&blocked);
  for (size_t i = 0; i < sizeof taken / sizeof *taken; i++) {
    struct sigaction action = {.sa_handler = taken[i] == SIGALRM ? check_progress : give_up,
                               .sa_flags = SA_ONSTACK | SA_RESTART};
    sigaction(taken[i], &action, NULL);
    sigdelset(&blocked, taken[i]);
  }
  sigprocmask(SIG_SETMASK, &blocked, NULL);
}

static int run_copy(void (*report)(FILE *out), pid_t program) {
  const struct timeval period = {.tv_usec = CHECK_MICROSECONDS};
  /* It has the program's sockets open, and may wait long for room on standard error. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != program)
    return COPY_FAILED;
  take_over_signals();
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_CPU_SECONDS}, NULL);
  /* Standard input makes room for standard error, where a crash would leave its last words. */
  dup2(STDERR_FILENO, STDIN_FILENO);
  close(STDERR_FILENO);
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  if (!out)
    return COPY_FAILED;
  report(out);
  if (fflush(out) != 0)
    return COPY_FAILED;
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  eddy_write_blocking(STDIN_FILENO, text, size);
  return COPY_DONE;
}

/* Unlike fork(), this runs no handlers, takes no locks and ends without a SIGCHLD. */
static int report_in_copy(void (*report)(FILE *out)) {
  pid_t program = getpid(), copy = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0)
    end_copy(run_copy(report, program));
  int status = -1;
  while (copy > 0 && waitpid(copy, &status, __WCLONE) < 0 && errno == EINTR)
    continue;
  return WIFEXITED(status) ? WEXITSTATUS(status) : COPY_FAILED;
}

bool eddy__snapshot_take(snapshot *self, void (*report)(FILE *out)) {
  static const char apology[] = "eddy: no report, as no copy of the process could make one\n";
  int outcome = report_in_copy(report);
  if (outcome == COPY_FAILED && ++self->failures < MOST_FAILURES) {
    signal_after(self, RETRY_DELAY);
    return false;
  }
  if (outcome != COPY_DONE)
    eddy_write_blocking(STDERR_FILENO, apology, sizeof apology - 1);
  self->failures = 0;
  return true;
}

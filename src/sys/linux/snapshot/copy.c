/* The snapshot process. It is made by a bare clone(): unlike fork(), that runs no handlers, takes
 * no locks and ends without a SIGCHLD, so the program cannot notice it. */
#include "snapshot.h"
#include "sys/linux/libc.h"
#include "sys/linux/process/close_from.h"
#include "sys/linux/signal_mask.h"

#include <eddy/lowlevel/descriptor.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { CHECK_MICROSECONDS = 1000, MOST_SLEEPY_CHECKS = 4, MOST_CPU_SECONDS = 10 };
enum { GO_AHEAD = SIGUSR1 };

#if defined(__x86_64__)

void *eddy__linux_thread_pointer(void) {
  void *pointer;
  __asm__("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

static void set_thread_pointer(void *pointer) {
  enum { SET_FS = 0x1002 };
  syscall(SYS_arch_prctl, SET_FS, pointer);
}

#elif defined(__aarch64__)

void *eddy__linux_thread_pointer(void) {
  void *pointer;
  __asm__("mrs %0, tpidr_el0" : "=r"(pointer));
  return pointer;
}

static void set_thread_pointer(void *pointer) {
  __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

#endif

/* Not _exit(): before a call that never returns, ASan allocates, and so may wait for ever. */
static void end_copy(sys_snapshot_outcome outcome) { syscall(SYS_exit_group, outcome); }

static void give_up(int signal) {
  end_copy(signal == SIGPROF ? SYS_SNAPSHOT_TOO_SLOW : SYS_SNAPSHOT_FAILED);
}

/* The copy has one thread. If that is asleep at check after check, it is waiting for a lock that
 * was held when the copy was made, and that nobody will release. */
static void check_progress(int signal) {
  static long last_sleeps, sleepy_checks;
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  sleepy_checks = usage.ru_nvcsw > last_sleeps ? sleepy_checks + 1 : 0;
  last_sleeps = usage.ru_nvcsw;
  if (sleepy_checks == MOST_SLEEPY_CHECKS)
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

/* Not inlined, so that no address of a thread-local variable is kept from before the switch. */
__attribute__((noinline)) static sys_snapshot_outcome make_report(const sys_position *position,
                                                                  sys_report *report) {
  const struct timeval period = {.tv_usec = CHECK_MICROSECONDS};
  take_over_signals();
  setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL);
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = MOST_CPU_SECONDS}, NULL);
  char *text;
  size_t size;
  FILE *out = open_memstream(&text, &size);
  if (!out || !report(out, position) || fflush(out) != 0)
    return SYS_SNAPSHOT_FAILED;
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  eddy_write_blocking(STDIN_FILENO, text, size);
  return SYS_SNAPSHOT_DONE;
}

/* Returns whether the copy is to make its report. */
static bool prepare_copy(pid_t program) {
  /* It may wait long for room on standard error, and must not outlive the program for that. */
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != program)
    return false;
  /* Standard error moves to 0, so that a crashing library cannot print to it. The rest are closed,
   * or a pipe or socket that the program closes meanwhile would stay open. */
  dup2(STDERR_FILENO, STDIN_FILENO);
  eddy__linux_close_from(STDOUT_FILENO, NULL, 0);
  uint64_t go_ahead = UINT64_C(1) << (GO_AHEAD - 1);
  return TEMP_FAILURE_RETRY(syscall(SYS_rt_sigtimedwait, &go_ahead, NULL, NULL, sizeof go_ahead)) >
         0;
}

pid_t eddy__linux_copy_start(void *thread_pointer, const sys_position *position,
                             sys_report *report) {
  sigset_t mask = block_all_signals();
  pid_t program = getpid(), copy = (pid_t)syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (copy == 0) {
    if (!prepare_copy(program))
      end_copy(SYS_SNAPSHOT_FAILED);
    set_thread_pointer(thread_pointer);
    end_copy(make_report(position, report));
  }
  pthread_sigmask(SIG_SETMASK, &mask, NULL);
  return copy;
}

sys_snapshot_outcome eddy__linux_copy_finish(pid_t copy, bool wanted) {
  if (copy < 0)
    return SYS_SNAPSHOT_FAILED;
  kill(copy, wanted ? GO_AHEAD : SIGKILL);
  int status = -1;
  TEMP_FAILURE_RETRY(waitpid(copy, &status, __WCLONE));
  bool has_outcome = WIFEXITED(status) && WEXITSTATUS(status) <= SYS_SNAPSHOT_TOO_SLOW;
  return has_outcome ? (sys_snapshot_outcome)WEXITSTATUS(status) : SYS_SNAPSHOT_FAILED;
}

static atomic_int waiting_handlers;

bool eddy__linux_handler_awaits_copy(void) { return waiting_handlers > 0; }

sys_snapshot_outcome eddy__sys_snapshot(const sys_position *position, sys_report *report) {
  waiting_handlers++;
  pid_t copy = eddy__linux_copy_start(eddy__linux_thread_pointer(), position, report);
  sys_snapshot_outcome outcome = eddy__linux_copy_finish(copy, true);
  waiting_handlers--;
  return outcome;
}

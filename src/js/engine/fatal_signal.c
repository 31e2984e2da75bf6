#include "engine/fatal_signal.h"
#include "engine/output.h"
#include "engine/terminal_mode.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 2 };

static const int FATAL_SIGNALS[] = {SIGHUP, SIGINT, SIGTERM};
enum { FATAL_COUNT = sizeof FATAL_SIGNALS / sizeof *FATAL_SIGNALS };

static atomic_int caught;
/* With any other model, a thread's first use may allocate, which a handler must not. */
static __thread volatile sig_atomic_t is_deferred __attribute__((tls_model("initial-exec")));

static void die_after_output(void) {
  while (eddy__js_output_is_pending())
    poll(NULL, 0, 1);
  kill(getpid(), caught);
}

static bool repeat_later(int number) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
  timer_t timer;
  return timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 &&
         timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_sec = PATIENCE_SECONDS}, NULL) ==
             0;
}

/* The signal's action is the default one again, and it is not blocked. */
static void on_signal(int number) {
  int saved = errno;
  caught = number;
  eddy__js_terminal_restore();
  if (!repeat_later(number))
    raise(number);
  if (!is_deferred)
    die_after_output();
  errno = saved;
}

void eddy__js_fatal_signals_catch(void) {
  /* A container's first process is immune to them, and a dying one needs the default action. */
  if (getpid() == 1 || caught)
    return;
  struct sigaction present,
      action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_NODEFER | SA_RESTART};
  /* Otherwise restoring the terminal would stop a process that has been put in the background. */
  sigemptyset(&action.sa_mask);
  sigaddset(&action.sa_mask, SIGTTOU);
  for (int i = 0; i < FATAL_COUNT; i++)
    if (sigaction(FATAL_SIGNALS[i], NULL, &present) == 0 && present.sa_handler == SIG_DFL)
      sigaction(FATAL_SIGNALS[i], &action, NULL);
}

void eddy__js_fatal_signals_defer(void) { is_deferred = true; }

void eddy__js_fatal_signals_allow(void) {
  is_deferred = false;
  if (caught)
    die_after_output();
}

bool eddy__js_is_dying(void) { return caught; }

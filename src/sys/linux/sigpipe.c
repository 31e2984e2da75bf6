/* Writing to a pipe without SIGPIPE: the signal is blocked, and taken back if it was raised. */
#include <eddy/lowlevel/descriptor.h>
#include <signal.h>
#include <time.h>

static sigset_t only_sigpipe(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGPIPE);
  return set;
}

void eddy_sigpipe_block(eddy_sigpipe_guard *guard) {
  sigset_t set = only_sigpipe(), mask, pending;
  pthread_sigmask(SIG_BLOCK, &set, &mask);
  guard->active = true;
  guard->was_blocked = sigismember(&mask, SIGPIPE);
  guard->was_pending =
      guard->was_blocked && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE);
}

void eddy_sigpipe_restore(const eddy_sigpipe_guard *guard, bool raised) {
  if (!guard->active)
    return;
  sigset_t set = only_sigpipe();
  if (raised && !guard->was_pending)
    sigtimedwait(&set, NULL, &(struct timespec){0});
  if (!guard->was_blocked)
    pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

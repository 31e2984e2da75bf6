/* Ctrl-Z. The terminal signals only our own group, so we suspend the commands before ourselves.
 *
 * The handler is not eddy_watch_signal()'s, because it must also interrupt a write that blocks the
 * loop: the reader, such as a pager, is suspended by the same key. */
#include "work.h"

#include <eddy/io.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>

/* How long the store has to say that the jobs are still ours. */
#define RENEWAL_PATIENCE EDDY_SECONDS(2)

/* A signal's handler belongs to the process. */
static supervisor *listener;
static atomic_bool asked;
static int wake_fd = -1;

static void ask(int signal) {
  int saved = errno;
  asked = true;
  eventfd_write(wake_fd, 1);
  errno = saved;
}

static void handle_with(void (*handler)(int)) {
  sigaction(SIGTSTP, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void signal_commands(supervisor *self, int signal) {
  if (self->pool)
    cli_pool_signal(self->pool, signal);
  else
    cli_spawn_signal(self, signal);
}

void cli_suspend_if_asked(void) {
  if (!asked || !listener)
    return;
  signal_commands(listener, SIGSTOP);
  handle_with(SIG_DFL);
  asked = false;
  raise(SIGTSTP);
  handle_with(ask);
  bool still_ours = eddy_jobs_worker_confirm_lease(listener->worker, RENEWAL_PATIENCE);
  signal_commands(listener, still_ours ? SIGCONT : SIGKILL);
}

static int await_requests(void *data) {
  for (eventfd_t count;; eventfd_read(wake_fd, &count)) {
    cli_suspend_if_asked();
    EDDY_TRY(eddy_wait_ready(wake_fd, EDDY_READABLE));
  }
}

static int await_requests_during(supervisor *self, int (*work)(supervisor *)) {
  EDDY_SCOPE(scope, .name = "Ctrl-Z");
  EDDY_TRY(eddy_spawn(scope, await_requests, NULL));
  return work(self);
}

int cli_suspend_during(supervisor *self, int (*work)(supervisor *)) {
  /* A shell has it ignored where it could not resume us, as within $(...). */
  struct sigaction before;
  if (sigaction(SIGTSTP, NULL, &before) < 0 || before.sa_handler != SIG_DFL)
    return work(self);
  wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (wake_fd < 0)
    return -errno;
  listener = self;
  handle_with(ask);
  int result = await_requests_during(self, work);
  handle_with(SIG_DFL);
  listener = NULL;
  close(wake_fd);
  if (atomic_exchange(&asked, false))
    raise(SIGTSTP);
  return result;
}

#include "engine/terminal_mode.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>
#include <termios.h>

enum { NONE = -1, BEING_NOTED = -2 };

static const int ENDING_SIGNALS[] = {SIGINT, SIGTERM};
static atomic_int raw_fd = NONE;
static struct termios cooked;

void eddy__js_terminal_restore(void) {
  int fd = raw_fd;
  if (fd >= 0)
    tcsetattr(fd, TCSANOW, &cooked);
}

static void restore_and_die(int number) {
  eddy__js_terminal_restore();
  signal(number, SIG_DFL);
  raise(number);
}

/* With SIGTTOU blocked, a process that has been put in the background is not stopped instead. */
static void replace_handlers(sighandler_t old, sighandler_t handler) {
  struct sigaction present, action = {.sa_handler = handler};
  sigfillset(&action.sa_mask);
  for (size_t i = 0; i < sizeof ENDING_SIGNALS / sizeof *ENDING_SIGNALS; i++)
    if (sigaction(ENDING_SIGNALS[i], NULL, &present) == 0 && present.sa_handler == old)
      sigaction(ENDING_SIGNALS[i], &action, NULL);
}

void eddy__js_terminal_note(int fd) {
  if (!atomic_compare_exchange_strong(&raw_fd, &(int){NONE}, BEING_NOTED))
    return;
  raw_fd = tcgetattr(fd, &cooked) == 0 ? fd : NONE;
  replace_handlers(SIG_DFL, restore_and_die);
}

void eddy__js_terminal_forget(int fd) {
  if (atomic_compare_exchange_strong(&raw_fd, &fd, NONE))
    replace_handlers(restore_and_die, SIG_DFL);
}

#include "engine/terminal_mode.h"
#include "engine/fatal_signal.h"

#include <stdatomic.h>
#include <termios.h>

enum { NONE = -1, BEING_NOTED = -2 };

static atomic_int raw_fd = NONE;
static struct termios cooked;

void eddy__js_terminal_restore(void) {
  int fd = raw_fd;
  if (fd >= 0)
    tcsetattr(fd, TCSANOW, &cooked);
}

void eddy__js_terminal_note(int fd) {
  if (!atomic_compare_exchange_strong(&raw_fd, &(int){NONE}, BEING_NOTED))
    return;
  raw_fd = tcgetattr(fd, &cooked) == 0 ? fd : NONE;
  eddy__js_fatal_signals_catch();
}

void eddy__js_terminal_forget(int fd) { atomic_compare_exchange_strong(&raw_fd, &fd, NONE); }

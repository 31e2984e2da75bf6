/* Programs that hang in the way that their argument names. */
#include "support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile sig_atomic_t released;

static void release(int signal) { released = true; }

__attribute__((noinline)) static int spin_until_released(void) {
  while (!released)
    continue;
  return 0;
}

/* The heap is where a signal does most harm. */
__attribute__((noinline)) static int allocate_until_released(void) {
  while (!released) {
    void *volatile block = malloc(100000);
    free(block);
  }
  return 0;
}

static int spinner(void *data) {
  EDDY_TRY(eddy_yield());
  (void)fputs("ready\n", stderr);
  EDDY_TRY(data ? allocate_until_released() : spin_until_released());
  return puts("carried on") < 0;
}

__attribute__((noinline)) static int wait_for_order(eddy_event *order, int table) {
  EDDY_TRY(eddy_event_wait(order));
  return table;
}

static int waiter(void *order) {
  EDDY_TRY(wait_for_order(order, 7));
  return puts("served") < 0;
}

static int crash(void *data) { abort(); }

static int app(void *how) {
  EDDY_TRY(eddy_dump_on_signal(SIGUSR1));
  if (strcmp(how, "spin") == 0 || strcmp(how, "allocate") == 0) {
    EDDY_TRY(eddy_stall_report_start(EDDY_MS(500)));
    return eddy_spawn(NULL, spinner, strcmp(how, "spin") ? how : NULL);
  }
  if (strcmp(how, "crash") == 0)
    EDDY_TRY(eddy_timeout(EDDY_MS(1), crash, NULL));
  eddy_event *order;
  EDDY_TRY(eddy_event_new(&order));
  EDDY_SCOPE(kitchen, .name = "kitchen");
  EDDY_TRY(eddy_spawn(kitchen, waiter, order));
  int status = eddy_scope_join(kitchen);
  eddy_event_free(order);
  return status;
}

int main(int argc, char **argv) {
  (void)signal(SIGUSR2, release);
  return argc == 2 ? eddy_main(app, argv[1]) : 2;
}

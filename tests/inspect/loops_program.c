/* Three loops that dump on SIGUSR1: one waits, one spins and one blocks. Each has a dump that is
 * larger than a pipe holds. It ends with its standard input. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { TASKS = 1000 };

static atomic_bool released;

static int sleeper(void *data) { return eddy_sleep(EDDY_FOREVER); }

static int app(void *data) {
  const char *how = data;
  EDDY_TRY(eddy_dump_on_signal(SIGUSR1));
  EDDY_SCOPE(scope, .name = how);
  /* Neighbours that are alike would share a line. */
  for (int i = 0; i < TASKS; i++)
    EDDY_TRY(eddy_task_start(scope, sleeper, NULL,
                             &(eddy_task_options){.name = how + i % 2, .eager = true}, NULL));
  (void)fputs("ready\n", stderr);
  if (strcmp(how, "blocks") == 0)
    released = read(STDIN_FILENO, &(char){0}, 1) == 0;
  while (!released)
    if (strcmp(how, "waits") == 0)
      EDDY_TRY(eddy_sleep(EDDY_MS(10)));
  return 0;
}

static void *run_loop(void *how) { return eddy_main(app, how) == 0 ? NULL : how; }

int main(void) {
  char *ways[] = {"waits", "spins", "blocks"};
  pthread_t threads[3];
  for (int i = 0; i < 3; i++)
    if (pthread_create(&threads[i], NULL, run_loop, ways[i]) != 0)
      return 1;
  void *failure = NULL;
  for (int i = 0; i < 3 && !failure; i++)
    pthread_join(threads[i], &failure);
  return failure != NULL;
}

/* Finding a deadlock. If tasks wait and nothing keeps the loop alive, only the code that runs the
 * loop could still wake them. By calling eddy_loop_finish() it says that it will not. */
#include "inspect.h"

#include <string.h>

typedef struct leftovers {
  size_t waiting_tasks;
  bool port;
} leftovers;

static int count_leftovers(const eddy_activity *item, void *data) {
  leftovers *left = data;
  left->waiting_tasks += item->waits_in && !item->unreferenced;
  left->port |= item->kind == EDDY_ACTIVITY_RUNNABLE && strcmp(item->type, "port") == 0;
  return 0;
}

/* It prints the failure itself, as the loop does with every other failure that ends a run. */
static int fail_with_dump(size_t tasks) {
  const char *noun = tasks == 1 ? "task" : "tasks";
  (void)fprintf(stderr, "eddy: deadlock: nothing can wake %zu %s\n", tasks, noun);
  eddy__print_tree(stderr);
  return eddy_fail(-EDEADLK, "nothing can wake %zu %s", tasks, noun);
}

/* Sleeps until something happens, although nothing keeps the loop alive. */
static int run_one_turn(eddy_loop *loop) {
  static const eddy_runnable_type type = {.name = "wait for a post"};
  eddy_runnable hold;
  eddy_runnable_open(&hold, &type, eddy_context_background());
  hold.internal = true;
  int status = eddy_loop_run(loop, EDDY_RUN_ONCE);
  eddy_runnable_close(&hold);
  return status;
}

int eddy_loop_finish(eddy_loop *loop) {
  int status;
  while ((status = eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE)) == 0) {
    leftovers left = {0};
    eddy_inspect(count_leftovers, &left);
    if (left.waiting_tasks == 0)
      break;
    if (!left.port)
      return fail_with_dump(left.waiting_tasks);
    if ((status = run_one_turn(loop)) < 0)
      break;
  }
  return status;
}

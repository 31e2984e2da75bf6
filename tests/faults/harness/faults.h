/* Runs scenarios again and again, with one fault each time: the Nth allocation or system call
 * fails, is interrupted or is cut short, for every N. Then with each newer kernel feature refused.
 *
 * A run passes if it gives the right result, or an error that names the fault, and leaves no
 * memory, mapping, descriptor, thread or child behind. Only a failure excuses an error. */
#ifndef EDDY_TESTS_FAULTS_H
#define EDDY_TESTS_FAULTS_H

#include <eddy/loop.h>
#include <support.h>

typedef struct scenario {
  const char *name;
  /* One of the two: a task on a new loop, or a function that makes its own. Either returns the
   * failure that it meets, and checks its results with EXPECT(). It starts in an empty folder. */
  eddy_fn *task;
  int (*run)(void);
  /* These are free of faults, and may be NULL. */
  void (*before)(void);
  void (*after)(bool failed);
  /* Codes that may stand for the fault's own, as when a server drops a client. 0 ends them. */
  int consequences[8];
  /* With more places for a kind of fault than this, only so many are tried, evenly spread. */
  unsigned most_runs;
  bool virtual_time;
  bool lets_children_go; /* they may outlive the loop, as a script's do */
} scenario;

/* Ends the run as having a wrong result, unless `condition` holds. */
#define EXPECT(condition)                                                                          \
  ((condition) ? (void)0 : reject_run("wrong result: %s, at %s", #condition, EDDY_HERE))
void reject_run(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));

/* Returns the start of a file, until the next call. */
const char *text_in(int fd);

/* Records a failure that the scenario does not return. It is an eddy_error_handler. -ENOEXEC is the
 * failure of a script or command, which must have named the fault on standard error. */
int note_failure(eddy_error *error, void *data);

/* Does the same for the code of a call, unless that is no failure. Returns the code. */
int note_result(int result);

/* For a run() to make its loop with: it notes uncaught failures, and stops at them. */
extern const eddy_loop_options noting_loop;

/* Tries everything on one scenario, and returns how many runs were rejected. Each is described on
 * `report`. */
unsigned sweep(const scenario *scenario, FILE *report);

/* A test's main(). Arguments narrow the sweep: [SCENARIO [KIND [N]]]. */
int sweep_all(const scenario *scenarios, size_t count, int argc, char **argv);

#endif

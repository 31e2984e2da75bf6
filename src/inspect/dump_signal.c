/* The dump on a signal. The signal interrupts each loop that has asked for it, and each makes its
 * own part in a snapshot, so that it works while a callback is stuck.
 *
 * A long write to a pipe is not atomic, so the loops take turns. One that finds the turn taken goes
 * back to its work, and is interrupted again a moment later. */
#include "inspect.h"
#include "loop/private.h"
#include "sys/snapshots.h"
#include "sys/traces.h"

#include <stdatomic.h>

enum { MOST_FAILURES = 100, RETRY_DELAY = EDDY_MS(1) };

/* For the signal's handler, which cannot look the loop's state up. */
static THREAD_LOCAL struct {
  eddy_loop *loop;
  int process; /* a snapshot has another id */
  sys_dump_place place;
  int failures; /* in a row */
} own;

/* The process in which a loop has the turn. A plain flag could stay set for ever after fork(). */
static atomic_int turn_taken_in;

static bool report(FILE *out, const sys_position *position) {
  (void)fprintf(out, "eddy: dump of process %d", own.process);
  if (own.place.count > 1)
    (void)fprintf(out, ", loop %u of %u (thread %d),", own.place.number, own.place.count,
                  own.place.thread);
  (void)fprintf(out, " in turn %ju\n", (uintmax_t)eddy__turn());
  eddy__print_script_stack(out);
  eddy__print_tree(out);
  eddy_metrics metrics;
  if (eddy_metrics_read(&metrics) == 0)
    eddy_metrics_print(&metrics, out);
  return true;
}

static void on_signal(const sys_position *position) {
  if (own.loop != eddy_loop_current())
    return;
  if (atomic_exchange(&turn_taken_in, own.process) == own.process) {
    eddy__sys_dump_signal_repeat(RETRY_DELAY);
    return;
  }
  own.place = eddy__sys_dump_signal_place();
  sys_snapshot_outcome outcome = eddy__sys_snapshot(position, report);
  if (outcome == SYS_SNAPSHOT_FAILED && ++own.failures < MOST_FAILURES) {
    eddy__sys_dump_signal_repeat(RETRY_DELAY);
  } else {
    if (outcome != SYS_SNAPSHOT_DONE)
      write_diagnostic(NO_REPORT);
    own.failures = 0;
  }
  turn_taken_in = 0;
}

static void stop(void *data) {
  sys_dump_target **target = data;
  if (*target)
    eddy__sys_dump_signal_close(*target);
}

int eddy_dump_on_signal(int signal) {
  static const eddy_loop_state_type type = {sizeof(sys_dump_target *), stop};
  sys_dump_target **target = eddy__inspect_state(&type);
  if (!target)
    return eddy__inspect_refuse();
  if (*target)
    return eddy_fail(-EBUSY, "this loop already dumps on a signal");
  own.loop = eddy_loop_current();
  own.process = eddy__sys_process_id();
  int status = eddy__sys_dump_signal_open(signal, on_signal, target);
  if (status == -EBUSY)
    return eddy_fail(status, "another loop dumps on another signal, or on this thread");
  return eddy_wrap(status, "cannot dump on signal %d", signal);
}

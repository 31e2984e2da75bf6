/* The dump on a signal. It is made in a snapshot, so that it works while a callback is stuck. */
#include "inspect.h"
#include "loop/private.h"
#include "sys/snapshots.h"
#include "sys/traces.h"

#include <stdatomic.h>

enum { MOST_FAILURES = 100, RETRY_DELAY = EDDY_MS(1) };

/* What a signal does is a setting of the whole process, so only one loop can own it. */
static struct {
  _Atomic(eddy_loop *) loop;
  int process;  /* a snapshot has another id */
  int failures; /* in a row */
} owner;

static bool report(FILE *out, const sys_position *position) {
  (void)fprintf(out, "eddy: dump of process %d in turn %ju\n", owner.process,
                (uintmax_t)eddy__turn());
  eddy__print_script_stack(out);
  eddy__print_tree(out);
  eddy_metrics metrics;
  if (eddy_metrics_read(&metrics) == 0)
    eddy_metrics_print(&metrics, out);
  return true;
}

static void on_signal(const sys_position *position) {
  if (owner.loop != eddy_loop_current())
    return;
  sys_snapshot_outcome outcome = eddy__sys_snapshot(position, report);
  if (outcome == SYS_SNAPSHOT_FAILED && ++owner.failures < MOST_FAILURES) {
    eddy__sys_dump_signal_repeat(RETRY_DELAY);
    return;
  }
  if (outcome != SYS_SNAPSHOT_DONE)
    write_diagnostic(NO_REPORT);
  owner.failures = 0;
}

static void stop(void *data) {
  if (!*(bool *)data)
    return;
  eddy__sys_dump_signal_close();
  owner.loop = NULL;
}

int eddy_dump_on_signal(int signal) {
  static const eddy_loop_state_type type = {sizeof(bool), stop};
  bool *started = eddy__inspect_state(&type);
  if (!started)
    return eddy__inspect_refuse();
  eddy_loop *nobody = NULL;
  if (!atomic_compare_exchange_strong(&owner.loop, &nobody, eddy_loop_current()))
    return eddy_fail(-EBUSY, "a loop of this process already dumps on a signal");
  owner.process = eddy__sys_process_id();
  owner.failures = 0;
  int status = eddy__sys_dump_signal_open(signal, on_signal);
  if (status < 0) {
    owner.loop = NULL;
    return eddy_wrap(status, "cannot dump on signal %d", signal);
  }
  *started = true;
  return 0;
}

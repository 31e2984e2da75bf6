/* The dump on a signal. */
#include "inspect.h"
#include "loop/private.h"
#include "snapshot.h"

#include <stdatomic.h>
#include <unistd.h>

/* A signal's disposition belongs to the process, and so must this. */
static struct {
  _Atomic(eddy_loop *) loop;
  pid_t thread;
  int signal;
  struct sigaction earlier;
  snapshot snapshot;
} owner;

static void report(FILE *out) {
  (void)fprintf(out, "eddy: dump of process %d in turn %ju\n", getppid(), (uintmax_t)eddy__turn());
  eddy__print_script_stack(out);
  eddy__print_tree(out);
  eddy_metrics metrics;
  if (eddy_metrics_read(&metrics) == 0)
    eddy_metrics_print(&metrics, out);
}

static void on_signal(int signal) {
  int saved_errno = errno;
  const eddy_loop *loop = owner.loop;
  if (loop && loop == eddy_loop_current())
    eddy__snapshot_take(&owner.snapshot, report);
  else if (loop && gettid() != owner.thread)
    eddy__snapshot_request(&owner.snapshot);
  errno = saved_errno;
}

static void stop(void *data) {
  if (!*(bool *)data)
    return;
  eddy__snapshot_close(&owner.snapshot);
  sigaction(owner.signal, &owner.earlier, NULL);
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
  owner.thread = gettid();
  owner.signal = signal;
  int status = eddy__snapshot_open(&owner.snapshot, signal, on_signal, &owner.earlier);
  if (status < 0) {
    owner.loop = NULL;
    return eddy_wrap(status, "cannot dump on signal %d", signal);
  }
  *started = true;
  return 0;
}

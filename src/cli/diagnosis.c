#include "diagnosis.h"
#include "commands.h"

#include <eddy/inspect.h>
#include <signal.h>

int eddy_cli_diagnosis_start(const diagnosis *wanted) {
  /* Nobody has asked for the dump yet, so a script must run even where it cannot be had. */
  eddy_dump_on_signal(SIGUSR1);
  int status = wanted->trace ? eddy_trace_start(wanted->trace) : 0;
  if (status == 0 && wanted->explain)
    status = eddy_explain_start(stderr);
  if (status == 0 && wanted->stall)
    status = eddy_stall_report_start(wanted->stall);
  if (status == 0 && wanted->metrics)
    status = eddy_delay_sampling_start(0);
  return status;
}

int eddy_cli_diagnosis_finish(const diagnosis *wanted, int status) {
  eddy_metrics metrics;
  if (wanted->metrics && eddy_metrics_read(&metrics) == 0)
    eddy_metrics_print(&metrics, stderr);
  int traced = wanted->trace ? eddy_trace_stop() : 0;
  int failure = traced < 0 ? eddy_cli_fail(traced) : 0;
  return status ?: failure;
}

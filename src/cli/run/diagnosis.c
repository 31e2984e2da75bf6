#include "diagnosis.h"
#include "../commands.h"

#include <eddy/inspect.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

/* Whoever forgets FILE in --trace FILE names the script instead. */
static int start_trace(const char *path) {
  static const char start[] = "{\"traceEvents\":";
  struct stat facts;
  char found[sizeof start] = "";
  bool has_contents = stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_size > 0;
  FILE *old = has_contents ? fopen(path, "re") : NULL;
  bool is_trace = old && fgets(found, sizeof found, old) && strcmp(found, start) == 0;
  if (old)
    fclose(old);
  if (has_contents && !is_trace)
    return eddy_fail(-EEXIST, "--trace will not replace %s, which is not a trace", path);
  return eddy_trace_start(path);
}

int eddy_cli_diagnosis_start(const diagnosis *wanted) {
  /* Nobody has asked for the dump yet, so a script must run even where it cannot be had. */
  eddy_dump_on_signal(SIGUSR1);
  int status = wanted->trace ? start_trace(wanted->trace) : 0;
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

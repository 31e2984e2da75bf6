/* What eddy run does for --trace, --explain, --stall, --metrics and SIGUSR1. */
#ifndef EDDY_CLI_DIAGNOSIS_H
#define EDDY_CLI_DIAGNOSIS_H

#include <eddy/base.h>

typedef struct diagnosis {
  const char *trace;
  eddy_time stall;
  bool explain, metrics;
} diagnosis;

/* Call once there is a loop. Returns 0 or a failure. */
int eddy_cli_diagnosis_start(const diagnosis *wanted);

/* Call before the process ends with `status`. Returns the status to end with. */
int eddy_cli_diagnosis_finish(const diagnosis *wanted, int status);

#endif

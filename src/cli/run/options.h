/* The command line of eddy run. */
#ifndef EDDY_CLI_RUN_OPTIONS_H
#define EDDY_CLI_RUN_OPTIONS_H

#include "diagnosis.h"

#include <eddy/js.h>

#define MIB ((size_t)1 << 20)

typedef struct invocation {
  eddy_js_options options;
  diagnosis diagnosis;
  const char *code;
} invocation;

/* Reads the options into `run`, and leaves `optind` at the first other argument. Returns 0, or an
 * exit status once it has said what is wrong. --help and --version print, and exit. */
int eddy_cli_run_options(int argc, char **argv, invocation *run);

#endif

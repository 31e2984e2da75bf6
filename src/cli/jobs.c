/* eddy jobs: the command lives in libeddy-jobs, so that scripts start without its libraries. */
#include "commands.h"

#include <eddy/error.h>
#include <eddy/jobs_command.h>
#include <eddy/module.h>

#define JOBS_FUNCTIONS(X) X(eddy_jobs_command)
EDDY_MODULE(jobs, EDDY_LIBRARY("jobs"), JOBS_FUNCTIONS)

int eddy_cli_jobs(int argc, char **argv) {
  static const char *const SCRIPT_HOST[] = {"/proc/self/exe", "-e",
                                            "require('eddy:jobs/handler').serve()", "--", NULL};
  int result = jobs_load();
  return result < 0 ? eddy_cli_fail(result) : jobs.eddy_jobs_command(argc, argv, SCRIPT_HOST);
}

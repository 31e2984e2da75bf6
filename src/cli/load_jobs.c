/* eddy jobs. Its code, in jobs/, is a module of its own: if this binary linked SQLite, hiredis and
 * OpenSSL, mapping them would take longer than all the rest of a script's start. */
#include "commands.h"
#include "jobs/entry.h"

#include <dlfcn.h>
#include <eddy/error.h>

int eddy_cli_jobs(int argc, char **argv) {
  void *module = dlopen("libeddy-cli-jobs.so", RTLD_LAZY | RTLD_LOCAL);
  __typeof__(cli_jobs_main) *jobs_main = module ? dlsym(module, "cli_jobs_main") : NULL;
  if (!jobs_main)
    return eddy_cli_fail(eddy_fail(-ELIBACC, "%s", dlerror()));
  return jobs_main(argc, argv, eddy_cli_script_host);
}

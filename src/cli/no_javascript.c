/* Takes the place of run/ in an eddy that is built without libeddy-js. */
#include "commands.h"

#include <eddy/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const *const eddy_cli_script_host = NULL;

int eddy_cli_run(int argc, char **argv) {
  if (argc > 1 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-v"))) {
    puts("eddy " EDDY_VERSION);
    return EXIT_SUCCESS;
  }
  if (argc > 1 && !strcmp(argv[1], "--help")) {
    puts(
        "Usage: eddy run FILE\n\nRun a script. This eddy cannot: it was built without JavaScript.");
    return EXIT_SUCCESS;
  }
  return eddy_cli_fail(
      eddy_fail(-ENOTSUP, "`eddy run` needs JavaScript, and this eddy was built without it"));
}

/* The `eddy jobs` command as a function, which is how the eddy binary loads it. In libeddy-jobs. */
#ifndef EDDY_JOBS_COMMAND_H
#define EDDY_JOBS_COMMAND_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Runs the subcommand `argv[1]` on a loop of its own, and returns the exit status. As a main()
 * does, it prints, handles signals, and changes `argv` and the environment.
 *
 * `script_host` is the command, up to a NULL, that works jobs for --handler. It gets the handler's
 * file as a further argument, and is a long-lived worker that speaks on descriptor 3. */
int eddy_jobs_command(int argc, char **argv, const char *const *script_host);

EDDY_END_DECLS

#endif

/* The `eddy jobs` command as a function, which is how the eddy binary loads it. In libeddy-jobs. */
#ifndef EDDY_JOBS_COMMAND_H
#define EDDY_JOBS_COMMAND_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Runs the subcommand `argv[1]` on a loop of its own, and returns the exit status. As a main()
 * does, it prints, handles signals, and changes `argv` and the environment.
 *
 * `script_host` is the command, up to a NULL, that works jobs for --handler. It is a long-lived
 * worker that gets two further arguments: the handler's file, and the descriptor to speak on. That
 * is 3, or the next number that this process did not inherit. */
int eddy_jobs_command(int argc, char **argv, const char *const *script_host);

EDDY_END_DECLS

#endif

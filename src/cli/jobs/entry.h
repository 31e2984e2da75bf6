/* The one function that the module libeddy-cli-jobs.so exports, for ../load_jobs.c. */
#ifndef EDDY_CLI_JOBS_ENTRY_H
#define EDDY_CLI_JOBS_ENTRY_H

/* Runs the subcommand `argv[1]` on a loop of its own, and returns the exit status. As a main()
 * does, it prints, handles signals, and changes `argv` and the environment.
 *
 * `script_host` is the command, up to a NULL, that works jobs for --handler. It is a long-lived
 * worker that gets two further arguments: the handler's file, and the descriptor to speak on. That
 * is 3, or the next number that this process did not inherit. It is NULL in an eddy that was
 * built without JavaScript. */
__attribute__((visibility("default"))) int cli_jobs_main(int argc, char **argv,
                                                         const char *const *script_host);

#endif

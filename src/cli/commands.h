/* The subcommands of eddy. `argv[0]` is the subcommand's name, and the result is the
 * exit status. */
#ifndef EDDY_CLI_COMMANDS_H
#define EDDY_CLI_COMMANDS_H

/* The status for a wrong command line, as Node has it. */
#define EDDY_CLI_BAD_USAGE 9

int eddy_cli_run(int argc, char **argv);
int eddy_cli_jobs(int argc, char **argv);

/* The command that runs the script of `eddy jobs --handler`, or NULL without JavaScript. */
extern const char *const *const eddy_cli_script_host;

/* Prints the error behind `code`, and returns the exit status for it. */
int eddy_cli_fail(int code);

#endif

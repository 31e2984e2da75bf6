/* The eddy command. */
#include "commands.h"

#include <eddy/error.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command {
  const char *name;
  int (*run)(int argc, char **argv);
  const char *summary;
} COMMANDS[] = {
    {"run", eddy_cli_run, "Run a JavaScript program"},
    {"jobs", eddy_cli_jobs, "Run a command for each of many items, durably"},
};

#define COMMAND_COUNT (sizeof COMMANDS / sizeof *COMMANDS)

static void print_help(FILE *out) {
  fputs("Usage: eddy COMMAND [ARG...]\n"
        "       eddy FILE [ARG...]     the same as eddy run FILE\n"
        "       eddy --version\n\n"
        "Commands, each of which takes --help:\n",
        out);
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    fprintf(out, "  %-6s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
}

int eddy_cli_fail(int code) {
  eddy_error *error = eddy_error_take(code);
  fprintf(stderr, "eddy: %s\n", eddy_error_message(error));
  eddy_error_release(error);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  if (argc < 2 && isatty(STDIN_FILENO)) {
    print_help(stderr);
    return EDDY_CLI_BAD_USAGE;
  }
  const char *first = argc > 1 ? argv[1] : "";
  if (!strcmp(first, "--help") || !strcmp(first, "-h")) {
    print_help(stdout);
    return EXIT_SUCCESS;
  }
  for (size_t i = 0; i < COMMAND_COUNT; i++) {
    if (!strcmp(first, COMMANDS[i].name))
      return COMMANDS[i].run(argc - 1, argv + 1);
  }
  return eddy_cli_run(argc, argv);
}

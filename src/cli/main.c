/* The eddy command. */
#include "commands.h"

#include <eddy/error.h>
#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <limits.h>
#include <signal.h>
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
        "       eddy FILE [ARG...]\n\n"
        "Run Node programs and durable jobs on a small, fast event loop.\n\n"
        "Commands, each of which takes --help:\n",
        out);
  for (size_t i = 0; i < COMMAND_COUNT; i++)
    fprintf(out, "  %-6s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
  fputs("\nOptions:\n"
        "  -v, --version  Print the version\n"
        "  -h, --help     Print this help\n\n"
        "`eddy FILE` is short for `eddy run FILE`.\n\n"
        "Environment:\n"
        "  EDDY_BACKEND  uring or epoll (default: io_uring where the kernel allows it)\n\n"
        "Examples:\n"
        "  eddy app.js\n"
        "  eddy run -e 'console.log(6 * 7)'\n"
        "  eddy jobs run urls.txt -j 32 -- curl -fsS {} > pages.txt\n",
        out);
}

int eddy_cli_fail(int code) {
  eddy_error *error = eddy_error_take(code);
  fprintf(stderr, "eddy: %s\n", eddy_error_message(error));
  eddy_error_release(error);
  return EXIT_FAILURE;
}

/* A bare word may name a script without its extension, as on Node. */
static bool is_mistyped_command(const char *word) {
  static const char *const EXTENSIONS[] = {"", ".js", ".json"};
  if (!*word || *word == '-' || strpbrk(word, "./"))
    return false;
  for (size_t i = 0; i < sizeof EXTENSIONS / sizeof *EXTENSIONS; i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", word, EXTENSIONS[i]);
    if (access(path, F_OK) == 0)
      return false;
  }
  return true;
}

static bool comes_from_terminal(int number) {
  return number == SIGHUP || number == SIGINT || number == SIGQUIT || number == SIGTSTP ||
         number == SIGTTIN || number == SIGTTOU;
}

/* Ignored and blocked signals survive exec, mostly by a launcher's oversight. An ignored SIGCHLD
 * would lose our children's exit statuses, and a blocked SIGTERM would never arrive. Only the
 * terminal's signals are ignored on purpose, as by nohup or a script's &, so those stay ignored. */
static void reset_inherited_signals(void) {
  for (int number = 1; number <= SIGSYS; number++) {
    struct sigaction inherited;
    if (!comes_from_terminal(number) && sigaction(number, NULL, &inherited) == 0 &&
        inherited.sa_handler == SIG_IGN)
      signal(number, SIG_DFL);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
}

int main(int argc, char **argv) {
  reset_inherited_signals();
  eddy_fill_standard_descriptors();
  if (argc < 2 && isatty(STDIN_FILENO)) {
    print_help(stderr);
    return EDDY_CLI_BAD_USAGE;
  }
  /* `eddy help COMMAND [WORD]` is `eddy COMMAND --help [WORD]`. */
  bool wants_help = argc > 1 && !strcmp(argv[1], "help");
  if (wants_help) {
    argv[1] = argv[2];
    argv[argc > 2 ? 2 : 1] = "--help";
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
  if (wants_help || is_mistyped_command(first)) {
    fprintf(stderr, "eddy: no command%s '%s'\nTry `eddy --help`.\n", wants_help ? "" : " or file",
            first);
    return EXIT_FAILURE;
  }
  return eddy_cli_run(argc, argv);
}

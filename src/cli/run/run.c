/* eddy run: a JavaScript program, from a file, the command line or standard input. */
#include "../commands.h"
#include "options.h"

#include <eddy/js.h>
#include <eddy/lowlevel/host.h>
#include <eddy/lowlevel/runnable.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* Room for about as many nested calls as Node allows. */
#define SCRIPT_STACK_SIZE (16 * MIB)
#define STACK_MARGIN MIB

const char *const *const eddy_cli_script_host = (const char *const[]){
    "/proc/self/exe", "-e", "require('eddy:jobs/handler').serve()", "--", NULL};

/* The main thread's stack grows up to whatever the limit is at the time. */
static size_t reserve_stack(void) {
  const size_t wanted = SCRIPT_STACK_SIZE + STACK_MARGIN;
  struct rlimit limit = {.rlim_cur = 2 * STACK_MARGIN};
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < wanted) {
    struct rlimit raised = {limit.rlim_max < wanted ? limit.rlim_max : wanted, limit.rlim_max};
    if (setrlimit(RLIMIT_STACK, &raised) == 0)
      limit = raised;
  }
  if (limit.rlim_cur >= wanted)
    return SCRIPT_STACK_SIZE;
  return limit.rlim_cur > 2 * STACK_MARGIN ? limit.rlim_cur - STACK_MARGIN : limit.rlim_cur / 2;
}

/* Node does so, and servers written for it count on that. */
static void raise_descriptor_limit(void) {
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static int inherited_flags[STDERR_FILENO + 1];

static void note_standard_flags(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    inherited_flags[fd] = fcntl(fd, F_GETFL);
}

/* A child that was killed may have left a standard stream non-blocking, and a socket is made
 * blocking for a child. Whoever shares it needs it as it was, unless a child is still using it. */
static void restore_standard_flags(void) {
  struct rusage children;
  if (getrusage(RUSAGE_CHILDREN, &children) < 0 || children.ru_maxrss == 0 ||
      waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
    return;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
    int flags = fcntl(fd, F_GETFL);
    if (flags >= 0 && (flags ^ inherited_flags[fd]) & O_NONBLOCK)
      fcntl(fd, F_SETFL, flags ^ O_NONBLOCK);
  }
}

/* The kernel frees a process much faster than the runtime can be taken apart. */
static void end_process(int status, void *data) {
  eddy_flush_now();
  eddy_flush_for_exit();
  restore_standard_flags();
  _exit(eddy_cli_diagnosis_finish(data, status));
}

int eddy_cli_run(int argc, char **argv) {
  invocation run = {.options = {.forkable = true, .on_exit = end_process, .data = &run.diagnosis}};
  int status = eddy_cli_run_options(argc, argv, &run);
  if (status != 0)
    return status;
  int option_count = optind - 1 - (optind > 1 && !strcmp(argv[optind - 1], "--"));
  char *host_arguments[option_count + 1];
  memcpy(host_arguments, argv + 1, option_count * sizeof *argv);
  host_arguments[option_count] = NULL;
  const char *file = run.code || optind == argc || !strcmp(argv[optind], "-") ? NULL : argv[optind];
  run.options.host_arguments = host_arguments;
  run.options.arguments = argv + optind + (file != NULL);
  run.options.stack_size = reserve_stack();
  raise_descriptor_limit();
  note_standard_flags();

  /* As on Node, a closed pipe is the script's EPIPE, and a full file its EFBIG. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);

  eddy_loop *loop;
  eddy_js *js;
  if ((status = eddy_loop_new(NULL, &loop)) < 0 ||
      (status = eddy_cli_diagnosis_start(&run.diagnosis)) < 0 ||
      (status = eddy_js_new(&run.options, &js)) < 0)
    return eddy_cli_fail(status);
  if (run.code)
    eddy_js_run_source(js, "[eval]", run.code, strlen(run.code));
  else
    eddy_js_run_file(js, file);
  /* This returns only for a failure outside the script, which the loop has printed. */
  eddy_js_wait(js);
  end_process(EXIT_FAILURE, &run.diagnosis);
  return EXIT_FAILURE;
}

/* Faults in `eddy jobs run`. It must print every output, or fail and say why; and resuming it,
 * without faults, must then print every output. */
#include "../../src/cli/jobs/entry.h"
#include "faults.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char items[] = "one\ntwo\n";
static bool long_lived;

static void capture_output(void) {
  int fd = open("output", O_RDWR | O_CREAT | O_TRUNC, 0600);
  EXPECT(dup2(fd, STDOUT_FILENO) == STDOUT_FILENO && close(fd) == 0);
}

static void put_items(void) {
  int fd = open("items", O_WRONLY | O_CREAT, 0600);
  EXPECT(write(fd, items, strlen(items)) == (ssize_t)strlen(items) && close(fd) == 0);
  capture_output();
  EXPECT(setenv("XDG_STATE_HOME", "/proc/self/cwd", 1) == 0);
}

static int run_command(void) {
  char *each[] = {"jobs", "run", "items", "--resume", "--lease", "1s", "--", "/bin/echo", NULL};
  char *workers[] = {"jobs",      "run",     "items",
                     "--resume",  "--lease", "1s",
                     "--workers", "1",       "--",
                     "sed",       "-u",      "s/\"item\":\"\\([a-z]*\\)/\"output\":\"\\1\\\\n/",
                     NULL};
  optind = 0;
  int status = long_lived ? cli_jobs_main(COUNT(workers) - 1, workers, NULL)
                          : cli_jobs_main(COUNT(each) - 1, each, NULL);
  if (status != 0)
    return eddy_fail(-ENOEXEC, "the command has ended with %d", status);
  EXPECT(strcmp(text_in(STDOUT_FILENO), items) == 0);
  return 0;
}

static int run_each(void) {
  long_lived = false;
  return run_command();
}

static int run_workers(void) {
  long_lived = true;
  return run_command();
}

static void expect_resuming(bool failed) {
  if (!failed)
    return;
  capture_output();
  EXPECT(run_command() == 0);
}

int main(int argc, char **argv) {
  /* The consequences are SQLite's, as in jobs_test.c. */
  static const scenario scenarios[] = {
      {"each", .run = run_each, .before = put_items, .after = expect_resuming,
       .consequences = {EIO, ENOENT}, .most_runs = 28},
      {"workers", .run = run_workers, .before = put_items, .after = expect_resuming,
       .consequences = {EIO, ENOENT}, .most_runs = 28},
  };
  setenv("TMPDIR", ".", 1);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

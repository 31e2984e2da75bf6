/* Faults in `eddy jobs run`. It must print every output, or fail and say why; and resuming it,
 * without faults, must then print every output. */
#include "../../src/cli/jobs/entry.h"
#include "faults.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SED_WORKER "sed", "-u", "s/\"item\":\"\\([a-z]*\\)/\"output\":\"\\1\\\\n/"

typedef struct plan {
  const char *input, *output;
  bool piped;
  bool may_repeat; /* --line-buffer also prints an attempt that a fault has run again */
  char *words[16]; /* after those that all have */
} plan;

static const plan EACH = {"one\ntwo\n", "one\ntwo\n", .words = {"--", "/bin/echo"}};
static const plan WORKERS = {"one\ntwo\n", "one\ntwo\n",
                             .words = {"--workers", "1", "--", SED_WORKER}};
static const plan STREAM = {
    "one\ntwo\n", "one two\tone two\n", .piped = true, .may_repeat = true,
    .words = {"-n2", "--line-buffer", "--tag", "--keep", "1", "--", "/bin/echo"}};
static const plan TABLE = {
    "a;b\n1;\"x.c\"\n", "1 x.c\tx 1\n",
    .words = {"--csv", "--header", "--unordered", "--tag", "--", "/bin/echo", "{b.}", "{#}"}};
static const plan JSON = {"{\"a\":1.10,\"b\":\"x\"}\n", "/bin/echo x 1.10\n",
                          .words = {"--jsonl", "--dry-run", "--", "/bin/echo", "{b}", "{a}"}};

static const plan *current;

static void capture_output(void) {
  int fd = open("output", O_RDWR | O_CREAT | O_TRUNC, 0600);
  EXPECT(dup2(fd, STDOUT_FILENO) == STDOUT_FILENO && close(fd) == 0);
}

static void put_input(void) {
  int ends[2];
  if (current->piped)
    EXPECT(pipe(ends) == 0 && dup2(ends[0], STDIN_FILENO) == STDIN_FILENO && close(ends[0]) == 0);
  int fd = current->piped ? ends[1] : open("items", O_WRONLY | O_CREAT, 0600);
  size_t size = strlen(current->input);
  EXPECT(write(fd, current->input, size) == (ssize_t)size && close(fd) == 0);
  capture_output();
  EXPECT(setenv("XDG_STATE_HOME", "/proc/self/cwd", 1) == 0);
}

#define PREPARES(name, chosen)                                                                     \
  static void name(void) {                                                                         \
    current = &(chosen);                                                                           \
    put_input();                                                                                   \
  }

PREPARES(prepare_each, EACH)
PREPARES(prepare_workers, WORKERS)
PREPARES(prepare_stream, STREAM)
PREPARES(prepare_table, TABLE)
PREPARES(prepare_json, JSON)

static int run_command(void) {
  char *words[32] = {"jobs", "run", current->piped ? "-" : "items", "--resume", "--lease", "1s"};
  int count = 6;
  for (char *const *word = current->words; *word; word++)
    words[count++] = *word;
  optind = 0;
  int status = cli_jobs_main(count, words, NULL);
  if (status != 0)
    return eddy_fail(-ENOEXEC, "the command has ended with %d", status);
  const char *printed = text_in(STDOUT_FILENO);
  size_t size = strlen(current->output);
  while (current->may_repeat && strlen(printed) > size && !strncmp(printed, current->output, size))
    printed += size;
  EXPECT(strcmp(printed, current->output) == 0);
  return 0;
}

static void expect_resuming(bool failed) {
  if (!failed)
    return;
  put_input();
  EXPECT(run_command() == 0);
}

/* The consequences are SQLite's, as in jobs_test.c. */
#define SCENARIO(name, prepare, runs)                                                              \
  {                                                                                                \
    name, .run = run_command, .before = (prepare), .after = expect_resuming,                       \
          .consequences = {EIO, ENOENT}, .most_runs = (runs)                                       \
  }

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      SCENARIO("each", prepare_each, 28),     SCENARIO("workers", prepare_workers, 28),
      SCENARIO("stream", prepare_stream, 20), SCENARIO("table", prepare_table, 12),
      SCENARIO("json", prepare_json, 0),
  };
  setenv("TMPDIR", ".", 1);
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

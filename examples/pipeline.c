/* Prints the five most frequent lines of a file, as `sort FILE | uniq -c | sort -rn` would begin,
 * with no shell in between. After ten seconds, or on any failure, every stage is stopped. */
#include <eddy/eddy.h>
#include <unistd.h>

/* Starts a stage that reads the descriptor `input`, closes that, and returns the stage's output. */
static int start_stage(const char *const *argv, int input, eddy_process **stage) {
  eddy_stdio stdio[] = {{EDDY_STDIO_FD, input}, {.kind = EDDY_STDIO_PIPE}};
  int result =
      eddy_process_start(argv, &(eddy_process_options){.stdio = stdio, .stdio_count = 2}, stage);
  close(input);
  return result < 0 ? result : eddy_process_take_descriptor(*stage, STDOUT_FILENO);
}

static int print_first_five(eddy_value *line, void *count) {
  if (++*(int *)count <= 5)
    puts(line->pointer);
  return 0;
}

static int check_exit(eddy_process *stage, const char *name) {
  int code = eddy_process_wait(stage);
  return code > 0 ? eddy_fail(-EIO, "%s exited with %d", name, code) : code;
}

static int app(void *path) {
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(10));
  eddy_value file;
  EDDY_TRY(eddy_fs_run(&(eddy_fs_request){EDDY_FS_OPEN, .path = path}, &file));

  EDDY_AUTO eddy_process *sort = NULL;
  EDDY_AUTO eddy_process *count = NULL;
  EDDY_AUTO eddy_process *rank = NULL;
  int fd = (int)file.number;
  EDDY_TRY(fd = start_stage((const char *[]){"sort", NULL}, fd, &sort));
  EDDY_TRY(fd = start_stage((const char *[]){"uniq", "-c", NULL}, fd, &count));
  EDDY_TRY(fd = start_stage((const char *[]){"sort", "-rn", NULL}, fd, &rank));
  EDDY_DEFER(close, fd);

  EDDY_AUTO eddy_stream *output = NULL;
  EDDY_TRY(eddy_stream_open(fd, &output));
  EDDY_TRY(eddy_flow_collect(eddy_stream_lines(output, 1 << 20), print_first_five, &(int){0}));
  EDDY_TRY(check_exit(sort, "sort"));
  EDDY_TRY(check_exit(count, "uniq"));
  EDDY_TRY(check_exit(rank, "sort"));
  return eddy_scope_join(scope);
}

int main(int argc, char **argv) {
  if (argc == 2)
    return eddy_main(app, argv[1]);
  fputs("usage: pipeline FILE\n", stderr);
  return 2;
}

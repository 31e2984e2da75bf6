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

static int app(void *path) {
  static const char *const commands[][3] = {{"sort"}, {"uniq", "-c"}, {"sort", "-rn"}};
  EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(10));
  eddy_value file;
  EDDY_TRY(eddy_fs_run(&(eddy_fs_request){EDDY_FS_OPEN, .path = path}, &file));

  int fd = (int)file.number;
  eddy_process *stages[3];
  for (int i = 0; i < 3; i++)
    EDDY_TRY(fd = start_stage(commands[i], fd, &stages[i]));
  eddy_stream *output;
  EDDY_TRY(eddy_stream_adopt(fd, &output));
  EDDY_TRY(eddy_flow_collect(eddy_stream_lines(output, 1 << 20), print_first_five, &(int){0}));
  EDDY_TRY(eddy_close(output));

  for (int i = 0; i < 3; i++) {
    int code = eddy_process_wait(stages[i]);
    eddy_process_close(stages[i]);
    EDDY_TRY(code > 0 ? eddy_fail(-EIO, "%s exited with %d", commands[i][0], code) : code);
  }
  return eddy_scope_join(scope);
}

int main(int argc, char **argv) {
  if (argc == 2)
    return eddy_main(app, argv[1]);
  fputs("usage: pipeline FILE\n", stderr);
  return 2;
}

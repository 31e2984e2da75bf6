/* Starting a long-lived process, with the streams that its requests and answers go through. A
 * command has them as its standard input and output. A script has one socket for both, so that
 * what it prints mixes neither with its answers nor with the jobs' output. */
#include "work.h"

#include <sys/socket.h>

static int start_process(channel *self, const supervisor *owner, const char *const *argv,
                         const eddy_stdio *stdio, size_t stdio_count) {
  eddy_process_options options = {
      .program = owner->call->program,
      .stdio = stdio,
      .stdio_count = stdio_count,
      .keep = owner->inherited.numbers,
      .keep_count = owner->inherited.count,
      .group = EDDY_GROUP_NO_TERMINAL,
      .grace = STOP_GRACE,
      .kill_leftovers = true,
  };
  return eddy_process_start(argv, &options, &self->process);
}

static int open_to_command(channel *self, const supervisor *owner) {
  static const eddy_stdio STDIO[] = {{.kind = EDDY_STDIO_PIPE}, {.kind = EDDY_STDIO_PIPE}};
  EDDY_TRY(start_process(self, owner, (const char **)owner->call->command, STDIO, COUNT(STDIO)));
  EDDY_TRY(eddy_process_take_stream(self->process, STDOUT_FILENO, &self->answers));
  return eddy_process_take_stream(self->process, STDIN_FILENO, &self->requests);
}

static int open_to_script(channel *self, const supervisor *owner) {
  const invocation *call = owner->call;
  size_t socket_fd = (size_t)cli_inherited_first_gap(&owner->inherited), count = 0;
  while (call->script_host[count])
    count++;
  OWNED const char **argv = (const char **)calloc(count + 3, sizeof *argv);
  OWNED eddy_stdio *stdio = calloc(socket_fd + 1, sizeof *stdio);
  if (!argv || !stdio)
    return -ENOMEM;

  char socket_text[24];
  sprintf(socket_text, "%zu", socket_fd);
  memcpy((void *)argv, (const void *)call->script_host, count * sizeof *argv);
  argv[count] = call->handler;
  argv[count + 1] = socket_text;

  stdio[STDIN_FILENO].kind = EDDY_STDIO_NULL;
  stdio[STDOUT_FILENO] = (eddy_stdio){EDDY_STDIO_FD, STDERR_FILENO};
  for (size_t fd = STDERR_FILENO; fd < socket_fd; fd++)
    stdio[fd].kind = EDDY_STDIO_INHERIT;
  stdio[socket_fd].kind = EDDY_STDIO_SOCKET;

  EDDY_TRY(start_process(self, owner, argv, stdio, socket_fd + 1));
  EDDY_TRY(eddy_process_take_stream(self->process, socket_fd, &self->answers));
  self->requests = self->answers;
  return 0;
}

int cli_channel_open(channel *self, const supervisor *owner) {
  return owner->call->handler ? open_to_script(self, owner) : open_to_command(self, owner);
}

void cli_channel_end_requests(channel *self) {
  if (self->requests == self->answers) {
    shutdown(eddy_stream_descriptor(self->requests), SHUT_WR);
  } else {
    eddy_stream_reset(self->requests);
    self->requests = NULL;
  }
}

void cli_channel_close(channel *self) {
  eddy_process_close(self->process);
  if (self->requests != self->answers)
    eddy_stream_reset(self->requests);
  eddy_stream_reset(self->answers);
}

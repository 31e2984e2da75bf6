/* Sends every client its own bytes back. Usage: echo-server PORT */
#include <eddy/eddy.h>
#include <stdio.h>

static int echo(eddy_stream *peer, void *data) {
  char buffer[4096];
  ssize_t count;
  while ((count = eddy_read(peer, buffer, sizeof buffer)) > 0) /* suspends this task only */
    EDDY_TRY(eddy_write(peer, buffer, count));
  return (int)count;
}

static int app(void *address) { return eddy_serve(address, echo, NULL); }

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s PORT\n", argv[0]);
    return 2;
  }
  char address[64];
  snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
  return eddy_main(app, address);
}

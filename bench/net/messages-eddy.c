/* Reads each message whole, and writes it back. Usage: server PORT SIZE */
#include "messages.h"

#include <eddy/eddy.h>

static size_t size;

static int echo_all(eddy_stream *peer, char *message) {
  ssize_t count;
  while ((count = eddy_read_exact(peer, message, size)) > 0)
    EDDY_TRY(eddy_write(peer, message, size));
  return (int)count;
}

static int answer(eddy_stream *peer, void *data) {
  char *message = new_message(size);
  int result = message ? echo_all(peer, message) : -ENOMEM;
  free(message);
  return result;
}

static int app(void *address) { return eddy_serve(address, answer, NULL); }

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  size = bench_argument(argc, argv, 2);
  return eddy_main(app, address);
}

/* A task a connection, and a write for each copy. Usage: server PORT COPIES */
#include "bench.h"
#include "echo.h"

#include <eddy/eddy.h>

static long copies;

static int answer(eddy_stream *peer, void *data) {
  char message[MESSAGE_SIZE];
  ssize_t count;
  while ((count = eddy_read(peer, message, sizeof message)) > 0)
    for (long i = 0; i < copies; i++)
      EDDY_TRY(eddy_write(peer, message, count));
  return (int)count;
}

static int app(void *address) { return eddy_serve(address, answer, NULL); }

int main(int argc, char **argv) {
  char address[32];
  snprintf(address, sizeof address, "127.0.0.1:%ld", bench_argument(argc, argv, 1));
  copies = bench_argument(argc, argv, 2);
  return eddy_main(app, address);
}

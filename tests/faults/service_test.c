/* Faults in a service's start, its dealing of clients, and its stop. */
#include "faults.h"

#include <eddy/service.h>
#include <stdatomic.h>
#include <string.h>

static atomic_int loops_set_up;

static int setup(void *data) {
  loops_set_up++;
  return 0;
}

static int teardown(void *data) {
  loops_set_up--;
  return 0;
}

static int hello(eddy_http_request *request, void *data) {
  return eddy_http_respond(request, 200, "hello", 5);
}

static int ask(const eddy_address *address) {
  static const char REQUEST[] = "GET / HTTP/1.0\r\n\r\n";
  EDDY_AUTO eddy_stream *stream = NULL;
  EDDY_TRY(eddy_connect_to(address, 1, NULL, &stream));
  EDDY_TRY(eddy_write(stream, REQUEST, strlen(REQUEST)));
  char answer[512] = "";
  size_t size = 0;
  for (ssize_t count; (count = eddy_read(stream, answer + size, sizeof answer - 1 - size));) {
    EDDY_TRY(count);
    size += (size_t)count;
  }
  if (size == 0 || strncmp(answer, "HTTP/1.1 5", 10) == 0)
    return -ECONNRESET;
  EXPECT(strstr(answer, " 200 ") && strstr(answer, "\r\n\r\nhello"));
  return 0;
}

static int ask_and_stop(const eddy_address *address, void *data) {
  int status = ask(address) ?: ask(address);
  if (!eddy_cancelled())
    note_result(status);
  return eddy_cancelled() ? 0 : raise(SIGTERM);
}

static int serve(void) {
  const eddy_route routes[] = {{.pattern = "GET /", .handler = hello}, {0}};
  eddy_http_main_options options = {
      .loops = 2, .setup = setup, .teardown = teardown, .on_ready = ask_and_stop};
  int status = eddy_http_main("127.0.0.1:0", routes, &options);
  EXPECT(loops_set_up == 0 && (status == 0 || status == 1));
  return status ? -ENOEXEC : 0;
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"service", .run = serve, .consequences = {ECONNRESET, EPIPE}},
  };
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

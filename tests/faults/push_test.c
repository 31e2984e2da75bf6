/* Faults in the broadcast, and in server-sent events. */
#include "faults.h"

#include <eddy/events.h>
#include <string.h>

enum { MESSAGES = 40 }; /* enough for a queue to grow */

typedef struct {
  unsigned next;
  bool dropped;
} reader;

static int read_numbers(const eddy_message *messages, size_t count, size_t backlog, void *data) {
  reader *self = data;
  self->dropped = count == 0;
  for (size_t i = 0; i < count; i++, self->next++)
    EXPECT(messages[i].size == 1 && messages[i].data[0] == (char)self->next);
  return 0;
}

/* A send that fails must have reached nobody, so that it can be repeated. */
static int send_numbers(eddy_broadcast *news, reader readers[2]) {
  for (int i = 0; i < 2; i++)
    EDDY_TRY(eddy_broadcast_subscribe(news, read_numbers, &readers[i]));
  for (int i = 0; i < MESSAGES; i++) {
    char number = (char)i;
    eddy_message message = {.data = &number, .size = 1};
    if (note_result(eddy_broadcast_send(news, message)) < 0)
      EDDY_TRY(eddy_broadcast_send(news, message));
  }
  return 0;
}

static int broadcast(void *data) {
  reader readers[2] = {0};
  eddy_broadcast *news;
  EDDY_SCOPE(scope, .name = "subscribers");
  EDDY_TRY(eddy_broadcast_new(NULL, &news));
  int result = send_numbers(news, readers);
  eddy_broadcast_free(news);
  EDDY_TRY(result);
  EDDY_TRY(eddy_scope_join(scope));
  for (int i = 0; i < 2; i++)
    EXPECT(readers[i].next == MESSAGES && readers[i].dropped);
  return 0;
}

static eddy_broadcast *news;
static eddy_http_server *server;

static int greet_and_relay(eddy_http_request *request, void *data) {
  EDDY_TRY(eddy_events_begin(request, NULL));
  EDDY_TRY(eddy_events_send(request, &(eddy_server_event){.data = {"hi", 2}, .id = "1"}));
  return eddy_events_relay(request, news);
}

static int run_server(void *data) { return eddy_http_server_run(server); }

static int read_events(void) {
  static const char request[] = "GET / HTTP/1.1\r\nHost: a\r\n\r\n";
  static const char ending[] = "data: a\ndata: b\n\n\r\n0\r\n\r\n";
  EDDY_AUTO eddy_stream *stream = NULL;
  const char *bytes;
  EDDY_TRY(eddy_connect(eddy_address_format(eddy_http_server_address(server)).text, NULL, &stream));
  EDDY_TRY(eddy_write(stream, request, strlen(request)));
  EDDY_TRY(eddy_flush(stream));
  EDDY_TRY(eddy_peek(stream, 1, &bytes));
  EDDY_TRY(eddy_broadcast_send(news, (eddy_message){.data = "a\rb", .size = 3}));
  eddy_http_server_stop(server, EDDY_SECONDS(1000));
  ssize_t size = eddy_peek(stream, 4096, &bytes);
  EDDY_TRY(size);
  if (size < 5 || memcmp(bytes + size - 5, "0\r\n\r\n", 5) != 0)
    return eddy_fail(-ECONNRESET, "the stream is cut short");
  EXPECT(memmem(bytes, (size_t)size, "id: 1\ndata: hi\n\n", 16));
  EXPECT(memmem(bytes, (size_t)size, ending, strlen(ending)));
  return 0;
}

static int events(void *data) {
  EDDY_TRY(eddy_broadcast_new(NULL, &news));
  EDDY_DEFER(eddy_broadcast_free, news);
  eddy_http_options options = {.on_error = note_failure};
  EDDY_TRY(eddy_http_server_new("127.0.0.1:0", greet_and_relay, NULL, &options, &server));
  EDDY_DEFER(eddy_http_server_free, server);
  EDDY_SCOPE(scope, .name = "site");
  EDDY_TRY(eddy_spawn(scope, run_server, NULL));
  EDDY_TRY(read_events());
  return eddy_scope_join(scope);
}

int main(int argc, char **argv) {
  static const scenario scenarios[] = {
      {"broadcast", .task = broadcast},
      {"events", events, .consequences = {ECONNRESET, EPIPE}},
  };
  return sweep_all(scenarios, COUNT(scenarios), argc, argv);
}

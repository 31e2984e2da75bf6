#include "relay.h"

#include <eddy/net.h>
#include <eddy/task.h>
#include <string.h>

typedef struct {
  tcp_relay *relay;
  eddy_stream *client, *server;
  bool doomed;
} relayed;

/* Waits while the relay is silent, and until `size` more bytes are due at `rate`. It catches up
 * after a late wake-up, so that a busy machine does not slow the link further. */
static int pace(const tcp_relay *relay, size_t size, size_t rate, eddy_time *due) {
  while (relay->silent)
    EDDY_TRY(eddy_sleep(EDDY_MS(20)));
  eddy_time now = eddy_now();
  if (!rate || *due < now - EDDY_MS(500))
    *due = now;
  *due += rate ? EDDY_SECONDS(1) * (eddy_time)size / (eddy_time)rate : 0;
  return *due > now ? eddy_sleep(*due - now) : 0;
}

static int forward_commands(void *data) {
  relayed *self = data;
  tcp_relay *relay = self->relay;
  char bytes[4096];
  eddy_time due = 0;
  bool swallowing = false;
  size_t total = 0;
  for (ssize_t size; (size = eddy_read(self->client, bytes, sizeof bytes)) > 0;) {
    EDDY_TRY(pace(relay, size, relay->upload_rate, &due));
    total += size;
    if (relay->swallow_after && total >= relay->swallow_after) {
      relay->swallow_after = 0;
      swallowing = true;
    }
    if (swallowing)
      continue;
    if (relay->swallow_answer && memmem(bytes, size, "EVALSHA", 7)) {
      relay->swallow_answer = false;
      self->doomed = true;
    }
    relay->uploaded += size;
    EDDY_TRY(eddy_write(self->server, bytes, size));
  }
  return -ECONNRESET;
}

static int forward_answers(void *data) {
  relayed *self = data;
  char bytes[4096];
  eddy_time due = 0;
  for (ssize_t size; (size = eddy_read(self->server, bytes, sizeof bytes)) > 0;) {
    EDDY_TRY(pace(self->relay, size, self->relay->download_rate, &due));
    if (self->doomed)
      break;
    const char *hidden = self->relay->hidden;
    for (char *found; hidden && (found = memmem(bytes, size, hidden, strlen(hidden)));)
      memset(found, '_', strlen(hidden));
    EDDY_TRY(eddy_write(self->client, bytes, size));
  }
  return -ECONNRESET;
}

static int serve_client(eddy_stream *client, void *data) {
  relayed self = {data, .client = client};
  if (!self.relay->target)
    return 0;
  EDDY_TRY(eddy_stream_set_buffer_sizes(client, self.relay->receive_buffer, 0));
  EDDY_TRY(eddy_connect(text("127.0.0.1:%d", self.relay->target), NULL, &self.server));
  EDDY_SCOPE(scope, .name = "relay");
  eddy_spawn(scope, forward_commands, &self);
  eddy_spawn(scope, forward_answers, &self);
  eddy_scope_join(scope);
  eddy_stream_reset(self.server);
  return 0;
}

static int start_serving(void *data) {
  tcp_relay *relay = data;
  eddy_listener *listener;
  EDDY_TRY(eddy_listen(text("127.0.0.1:%d", relay->port), NULL, &listener));
  EDDY_TRY(eddy_serve_on_cb(listener, serve_client, relay, NULL, NULL, NULL));
  return 0;
}

void relay_start(tcp_relay *relay, eddy_scope *scope) {
  relay->port = free_port();
  snprintf(relay->url, sizeof relay->url, "redis://127.0.0.1:%d", relay->port);
  assert_ok(eddy_scope_call(scope, start_serving, relay));
}

/* Passes each client's lines to all the others. Usage: chat-server PORT, then: nc 127.0.0.1 PORT */
#include <eddy/eddy.h>
#include <eddy/list.h>
#include <stdio.h>

enum { LONGEST_LINE = 1024, MOST_UNSENT = 1024 * 1024 };

typedef struct {
  eddy_link link;
  eddy_stream *stream;
  eddy_scope *visit;
} member;

/* Never waits, so that one slow reader cannot hold up the room. It is thrown out instead. */
static void broadcast(eddy_link *room, const member *speaker, const char *line, size_t size) {
  EDDY_LIST_EACH (link, room) {
    member *other = EDDY_CONTAINER(link, member, link);
    if (other != speaker && (eddy_stream_unsent(other->stream) > MOST_UNSENT ||
                             eddy_write_now(other->stream, line, size) < 0))
      eddy_scope_cancel(other->visit);
  }
}

static int chat(eddy_stream *peer, void *room) {
  EDDY_TRY(eddy_write(peer, "welcome\n", 8));
  EDDY_SCOPE(visit);
  member self = {.stream = peer, .visit = visit};
  eddy_list_push(room, &self.link);
  char line[LONGEST_LINE];
  ssize_t size;
  while ((size = eddy_read_line(peer, line, sizeof line)) > 0)
    if (line[size - 1] == '\n')
      broadcast(room, &self, line, size);
  eddy_list_remove(&self.link);
  return (int)size;
}

static int app(void *address) {
  eddy_link room;
  eddy_list_init(&room);
  return eddy_serve(address, chat, &room);
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s PORT\n", argv[0]);
    return 2;
  }
  char address[64];
  snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
  return eddy_main(app, address);
}

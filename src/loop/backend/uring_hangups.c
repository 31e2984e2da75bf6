#include "uring_hangups.h"

#include <poll.h>

enum { BATCH_SIZE = 256 };

void eddy__find_hangups(backend *backend, void (*found)(struct backend *backend, eddy_io *io)) {
  for (uint32_t next = 0; next < backend->slot_count;) {
    eddy_io *requests[BATCH_SIZE];
    struct pollfd sockets[BATCH_SIZE];
    nfds_t count = 0;
    while (count < BATCH_SIZE && next < backend->slot_count) {
      eddy_io *io = backend->slots[next++].io;
      if (!io || !io->may_miss_hangup)
        continue;
      io->may_miss_hangup = false;
      requests[count] = io;
      sockets[count++] = (struct pollfd){.fd = io->fd, .events = POLLRDHUP};
    }
    /* If it fails, any of them may have hung up. */
    bool failed = count > 0 && poll(sockets, count, 0) < 0;
    for (nfds_t i = 0; i < count; i++)
      if (failed || sockets[i].revents)
        found(backend, requests[i]);
  }
}

#include "uring_hangups.h"

#include <poll.h>

enum { BATCH_SIZE = 256 };

void eddy__find_hangups(sys_backend *backend,
                        void (*found)(sys_backend *backend, sys_request *request)) {
  for (uint32_t next = 0; next < backend->slot_count;) {
    sys_request *marked[BATCH_SIZE];
    struct pollfd sockets[BATCH_SIZE];
    nfds_t count = 0;
    while (count < BATCH_SIZE && next < backend->slot_count) {
      sys_request *request = backend->slots[next++].request;
      if (!request || !request->os.may_miss_hangup)
        continue;
      request->os.may_miss_hangup = false;
      marked[count] = request;
      sockets[count++] = (struct pollfd){.fd = request->os.fd, .events = POLLRDHUP};
    }
    /* If it fails, any of them may have hung up. */
    bool failed = count > 0 && poll(sockets, count, 0) < 0;
    for (nfds_t i = 0; i < count; i++)
      if (failed || sockets[i].revents)
        found(backend, marked[i]);
  }
}

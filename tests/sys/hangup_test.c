/* A receive ends when its peer has gone, even if the kernel overlooks that. */
#include "loop/private.h"
#include "support.h"
#include "sys/linux/requests.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#if HAVE_LIBURING
#include <liburing.h>

/* Wraps liburing's. A receive first tries its socket and then waits, and the kernel can overlook a
 * hang-up that comes between the two. Skipping the try makes that rare race certain. */
int io_uring_submit_and_get_events(struct io_uring *ring) {
  for (unsigned i = ring->sq.sqe_head; i != ring->sq.sqe_tail; i++) {
    struct io_uring_sqe *entry = &ring->sq.sqes[i & ring->sq.ring_mask];
    if (entry->opcode == IORING_OP_RECV)
      entry->ioprio |= IORING_RECVSEND_POLL_FIRST;
  }
  __typeof__(io_uring_submit_and_get_events) *real = dlsym(RTLD_NEXT, __func__);
  return real(ring);
}
#endif

typedef struct {
  sys_request io;
  int64_t received, end;
  bool ended;
} receiver;

static void on_report(sys_request *io, int64_t result, const void *bytes) {
  receiver *self = (receiver *)io;
  if (result > 0) {
    self->received += result;
    return;
  }
  self->end = result;
  self->ended = true;
}

/* Starts to receive from a new connection, on which a byte waits. Returns the peer's socket. */
static int start_receiver(receiver *self) {
  struct sockaddr_in address = {AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr *name = (struct sockaddr *)&address;
  int listener = socket(AF_INET, SOCK_STREAM, 0), peer = socket(AF_INET, SOCK_STREAM, 0);
  assert_ok(bind(listener, name, sizeof address) | listen(listener, 1));
  assert_ok(getsockname(listener, name, &(socklen_t){sizeof address}));
  assert_ok(connect(peer, name, sizeof address));
  int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
  assert_ok(close(listener));
  assert_int_equal(write(peer, "x", 1), 1);
  *self = (receiver){.io = {.os.kind = REQUEST_RECEIVE, .os.fd = fd, .complete = on_report}};
  assert_int_equal(eddy__linux_start(eddy__backend(), &self->io), EDDY_PENDING);
  return peer;
}

static void reset(int fd) {
  const struct linger at_once = {.l_onoff = 1};
  assert_ok(setsockopt(fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once) | close(fd));
}

static void assert_ends(receiver *self, int64_t received, int64_t end) {
  for (int tries = 0; !self->ended; tries++) {
    assert_true(tries < 2000);
    assert_ok(eddy_sleep(EDDY_MS(10)));
  }
  assert_int_equal(self->received, received);
  assert_int_equal(self->end, end);
  assert_ok(close(self->io.os.fd));
}

TASK_TEST(a_reset_that_comes_with_the_last_bytes_is_reported) {
  static receiver gone[300], staying; /* more than one poll() looks at */
  int peer = start_receiver(&staying);
  for (size_t i = 0; i < COUNT(gone); i++)
    reset(start_receiver(&gone[i]));
  for (size_t i = 0; i < COUNT(gone); i++)
    assert_ends(&gone[i], 1, -ECONNRESET);

  assert_false(staying.ended);
  assert_int_equal(write(peer, "y", 1), 1);
  assert_ok(close(peer));
  assert_ends(&staying, 2, 0);

  reset(start_receiver(&gone[0]));
  assert_ends(&gone[0], 1, -ECONNRESET);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_reset_that_comes_with_the_last_bytes_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

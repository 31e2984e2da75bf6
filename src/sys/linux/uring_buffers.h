/* The buffers that io_uring's receives share.
 *
 * Only as many are lent as bursts have needed, because the kernel uses them in rotation, and a
 * short rotation stays in the cache. It also pins the whole of a group's ring, so a loop starts
 * with a small group, and gets a large one only once many busy sockets have outgrown that. */
#ifndef EDDY_LOOP_URING_BUFFERS_H
#define EDDY_LOOP_URING_BUFFERS_H

#include <liburing.h>

enum { SMALL_GROUP, LARGE_GROUP };

enum {
  SMALL_GROUP_SIZE = 256,
  LARGE_GROUP_SIZE = 8192,
  BUFFER_SIZE = 4096 + 64, /* not a power of two, so that the buffers start in different sets */
};

typedef struct {
  struct io_uring_buf_ring *rings[2];
  char *bytes;
  unsigned count; /* the small group has the first indexes */
  unsigned group; /* for a receive that starts now */
} receive_buffers;

/* The buffers must be closed even after a failure, and after `ring`. */
int eddy__buffers_open(receive_buffers *self, struct io_uring *ring);
void eddy__buffers_close(receive_buffers *self);

/* Lends a few more, if it can, for a receive that found none. */
void eddy__buffers_grow(receive_buffers *self, struct io_uring *ring);

/* Giving the large group's memory back takes two steps. The first takes the group from the kernel,
 * or returns false. Every completion that is there by then must be handled before the second, since
 * it may name one of those buffers. A receive that still uses the group will end with -ENOBUFS. */
bool eddy__buffers_withdraw(receive_buffers *self, struct io_uring *ring);
void eddy__buffers_discard(receive_buffers *self);

static inline char *buffer_at(const receive_buffers *self, unsigned index) {
  return self->bytes + (size_t)index * BUFFER_SIZE;
}

static inline void lend_buffer(const receive_buffers *self, unsigned index) {
  bool small = index < SMALL_GROUP_SIZE;
  struct io_uring_buf_ring *ring = self->rings[small ? SMALL_GROUP : LARGE_GROUP];
  io_uring_buf_ring_add(ring, buffer_at(self, index), BUFFER_SIZE, index,
                        (small ? SMALL_GROUP_SIZE : LARGE_GROUP_SIZE) - 1, 0);
  io_uring_buf_ring_advance(ring, 1);
}

#endif

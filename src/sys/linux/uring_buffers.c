#include "uring_buffers.h"
#include "sys/pages.h"

#include <sys/mman.h>

enum {
  FIRST_BUFFERS = 32,
  MOST_BUFFERS = SMALL_GROUP_SIZE + LARGE_GROUP_SIZE,
  RING_SPACE = LARGE_GROUP_SIZE * sizeof(struct io_uring_buf), /* whole pages of any size */
  MAPPING_SIZE = 2 * RING_SPACE + MOST_BUFFERS * BUFFER_SIZE,
};

static int start_group(receive_buffers *self, struct io_uring *ring, unsigned group) {
  struct io_uring_buf_reg request = {
      .ring_addr = (uintptr_t)self->rings[group],
      .ring_entries = group == SMALL_GROUP ? SMALL_GROUP_SIZE : LARGE_GROUP_SIZE,
      .bgid = group,
  };
  int result = io_uring_register_buf_ring(ring, &request, 0);
  if (result == 0)
    self->group = group;
  return result;
}

void eddy__buffers_grow(receive_buffers *self, struct io_uring *ring) {
  if (self->count == MOST_BUFFERS ||
      (self->count == SMALL_GROUP_SIZE && start_group(self, ring, LARGE_GROUP) < 0))
    return;
  lend_buffer(self, self->count++);
  lend_buffer(self, self->count++);
}

bool eddy__buffers_withdraw(receive_buffers *self, struct io_uring *ring) {
  if (self->count < 2 * SMALL_GROUP_SIZE || io_uring_unregister_buf_ring(ring, LARGE_GROUP) < 0)
    return false;
  self->group = SMALL_GROUP;
  self->count = MOST_BUFFERS; /* so that nothing is added meanwhile */
  return true;
}

void eddy__buffers_discard(receive_buffers *self) {
  self->count = SMALL_GROUP_SIZE;
  io_uring_buf_ring_init(self->rings[LARGE_GROUP]);
  eddy__sys_pages_discard(self->rings[LARGE_GROUP], RING_SPACE);
  eddy__sys_pages_discard(buffer_at(self, SMALL_GROUP_SIZE),
                          (size_t)LARGE_GROUP_SIZE * BUFFER_SIZE);
}

int eddy__buffers_open(receive_buffers *self, struct io_uring *ring) {
  char *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED)
    return -ENOMEM;
  /* A huge page would make 2 MiB resident for the first byte. */
  madvise(mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
  self->rings[SMALL_GROUP] = (struct io_uring_buf_ring *)mapping;
  self->rings[LARGE_GROUP] = (struct io_uring_buf_ring *)(mapping + RING_SPACE);
  self->bytes = mapping + (size_t)2 * RING_SPACE;
  int result = start_group(self, ring, SMALL_GROUP);
  if (result < 0)
    return result;
  while (self->count < FIRST_BUFFERS)
    lend_buffer(self, self->count++);
  return 0;
}

void eddy__buffers_close(receive_buffers *self) {
  if (self->bytes)
    munmap(self->rings[SMALL_GROUP], MAPPING_SIZE);
}

#include "byte_queue.h"

enum { SMALLEST_CAPACITY = 512 };

int eddy__queue_grow(byte_queue *queue, size_t room, byte_queue *old) {
  size_t size = queue_size(queue);
  if (room > SIZE_MAX / 4 - size)
    return -ENOMEM;
  /* Room in proportion to what is moved keeps the total of all moves linear. */
  size_t needed = size + (room > size / 2 ? room : size / 2);
  size_t capacity = SMALLEST_CAPACITY;
  while (capacity < needed)
    capacity *= 2;
  char *memory = eddy_alloc(capacity);
  if (!memory)
    return -ENOMEM;
  if (size > 0)
    memcpy(memory, queue_front(queue), size);
  if (old)
    *old = *queue;
  else
    queue_clear(queue);
  *queue = (byte_queue){.memory = memory, .capacity = capacity, .end = size};
  return 0;
}

/* Bytes that are added at the back and taken from the front. A zeroed queue is empty. */
#ifndef EDDY_IO_BYTE_QUEUE_H
#define EDDY_IO_BYTE_QUEUE_H

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <string.h>

typedef struct {
  char *memory;
  size_t capacity;
  size_t start, end;
} byte_queue;

static inline size_t queue_size(const byte_queue *queue) { return queue->end - queue->start; }
static inline size_t queue_room(const byte_queue *queue) { return queue->capacity - queue->end; }

static inline const char *queue_front(const byte_queue *queue) {
  return queue->memory ? queue->memory + queue->start : "";
}

/* Empties the queue and frees its memory, so that an idle connection holds none. */
static inline void queue_clear(byte_queue *queue) {
  if (queue->memory)
    eddy_dealloc(queue->memory, queue->capacity);
  *queue = (byte_queue){0};
}

/* Moves the bytes to new memory with at least `room` after them. The old memory goes to `old` if
 * that is not NULL, and is otherwise freed. Fails with -ENOMEM. */
int eddy__queue_grow(byte_queue *queue, size_t room, byte_queue *old);

static inline int queue_reserve(byte_queue *queue, size_t room) {
  return queue_room(queue) >= room ? 0 : eddy__queue_grow(queue, room, NULL);
}

/* Fails with -ENOMEM, unless the room was reserved. */
static inline int queue_append(byte_queue *queue, const void *bytes, size_t size) {
  if (size == 0)
    return 0;
  if (queue_reserve(queue, size) < 0)
    return -ENOMEM;
  memcpy(queue->memory + queue->end, bytes, size);
  queue->end += size;
  return 0;
}

/* Takes `size` bytes, which must be there. */
static inline void queue_take(byte_queue *queue, void *buffer, size_t size) {
  if (size > 0)
    memcpy(buffer, queue->memory + queue->start, size);
  queue->start += size;
  if (queue->start == queue->end)
    queue_clear(queue);
}

#endif

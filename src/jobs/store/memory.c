/* Growing memory: byte buffers, and a store's reply. */
#include "store.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { BLOCK_SIZE = 16 << 10 };

struct reply_block {
  struct reply_block *previous;
  size_t used, size;
  char bytes[];
};

int eddy__buffer_append(byte_buffer *buffer, const void *bytes, size_t size) {
  if (!size)
    return 0;
  if (size > buffer->capacity - buffer->size) {
    size_t capacity = MAX(buffer->size + size, buffer->capacity * 2);
    char *larger = realloc(buffer->bytes, capacity);
    if (!larger)
      return -ENOMEM;
    buffer->bytes = larger;
    buffer->capacity = capacity;
  }
  memcpy(buffer->bytes + buffer->size, bytes, size);
  buffer->size += size;
  return 0;
}

/* `array` is the address of a pointer to elements of `size` bytes. */
static void *append(void *array, size_t *count, size_t *capacity, size_t size) {
  char *elements;
  memcpy(&elements, array, sizeof elements);
  if (*count == *capacity) {
    size_t larger = MAX(*capacity * 4, 16);
    elements = reallocarray(elements, larger, size);
    if (!elements)
      return NULL;
    memcpy(array, &elements, sizeof elements);
    *capacity = larger;
  }
  return memset(elements + (*count)++ * size, 0, size);
}

job_record *eddy__reply_add_job(jobs_reply *reply) {
  return append(&reply->jobs, &reply->job_count, &reply->job_capacity, sizeof(job_record));
}

lease_holder *eddy__reply_add_holder(jobs_reply *reply) {
  return append(&reply->holders, &reply->holder_count, &reply->holder_capacity,
                sizeof(lease_holder));
}

queue_name *eddy__reply_add_name(jobs_reply *reply) {
  return append(&reply->names, &reply->name_count, &reply->name_capacity, sizeof(queue_name));
}

int eddy__reply_keep(jobs_reply *reply, eddy_bytes *bytes) {
  if (!bytes->size) {
    bytes->data = "";
    return 0;
  }
  struct reply_block *block = reply->blocks;
  if (!block || block->size - block->used <= bytes->size) {
    size_t size = MAX(bytes->size + 1, BLOCK_SIZE);
    block = malloc(sizeof *block + size);
    if (!block)
      return -ENOMEM;
    *block = (struct reply_block){.previous = reply->blocks, .size = size};
    reply->blocks = block;
  }
  char *copy = memcpy(block->bytes + block->used, bytes->data, bytes->size);
  copy[bytes->size] = '\0';
  block->used += bytes->size + 1;
  bytes->data = copy;
  return 0;
}

void eddy__reply_clear(jobs_reply *reply) {
  while (reply->blocks) {
    struct reply_block *block = reply->blocks;
    reply->blocks = block->previous;
    free(block);
  }
  free(reply->jobs);
  free(reply->holders);
  free(reply->names);
  *reply = (jobs_reply){0};
}

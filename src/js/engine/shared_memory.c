/* The memory of SharedArrayBuffers, which runtimes on several threads may hold. */
#include "engine/runtime.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct block {
  atomic_size_t holders;
  max_align_t data[];
} block;

static void *allocate(void *unused, size_t size) {
  block *added = malloc(sizeof *added + size);
  if (!added)
    return NULL;
  atomic_init(&added->holders, 1);
  return added->data;
}

static void retain(void *unused, void *data) {
  atomic_fetch_add(&EDDY_CONTAINER(data, block, data)->holders, 1);
}

static void release(void *unused, void *data) {
  block *held = EDDY_CONTAINER(data, block, data);
  if (atomic_fetch_sub(&held->holders, 1) == 1)
    free(held);
}

const JSSharedArrayBufferFunctions eddy__js_shared_memory = {allocate, release, retain, NULL};

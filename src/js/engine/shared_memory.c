/* The memory of SharedArrayBuffers, which runtimes on several threads may hold. It counts as part
 * of its maker's heap, until that runtime first releases it. */
#include "engine/runtime.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct block {
  atomic_size_t holders;
  eddy_js *_Atomic maker;
  size_t size;
  max_align_t data[];
} block;

static void *allocate(void *runtime, size_t size) {
  eddy_js *js = runtime;
  block *added = malloc(sizeof *added + size);
  if (!added || !eddy__js_heap_charge(js, size)) {
    free(added);
    JS_ThrowOutOfMemory(js->ctx); /* the engine does not */
    return NULL;
  }
  atomic_init(&added->holders, 1);
  atomic_init(&added->maker, js);
  added->size = size;
  return added->data;
}

static void retain(void *runtime, void *data) {
  atomic_fetch_add(&EDDY_CONTAINER(data, block, data)->holders, 1);
}

static void release(void *runtime, void *data) {
  block *held = EDDY_CONTAINER(data, block, data);
  if (runtime && held->maker == runtime) {
    held->maker = NULL;
    eddy__js_heap_refund(runtime, held->size);
  }
  if (atomic_fetch_sub(&held->holders, 1) == 1)
    free(held);
}

const JSSharedArrayBufferFunctions eddy__js_shared_memory = {allocate, release, retain, NULL};

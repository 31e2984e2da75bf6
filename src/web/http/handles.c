#include "handles.h"

#include <eddy/lowlevel/resource.h>
#include <stdlib.h>

enum { HANDLES_IN_BLOCK = 255, FEWEST_SPARE = 4096 };

typedef struct handle_block {
  struct handle_block *older;
  eddy_http_request handles[HANDLES_IN_BLOCK];
} handle_block;

eddy_http_request *eddy__http_take_handle(handle_pool *pool) {
  if (pool->spare_count > FEWEST_SPARE) {
    eddy_http_request *handle = pool->oldest_spare;
    pool->oldest_spare = handle->next_spare;
    pool->spare_count--;
    return handle;
  }
  if (pool->unused == 0) {
    handle_block *block = malloc(sizeof *block);
    if (!block)
      return NULL;
    block->older = pool->newest_block;
    pool->newest_block = block;
    pool->unused = HANDLES_IN_BLOCK;
  }
  return &pool->newest_block->handles[--pool->unused];
}

void eddy__http_give_back_handle(handle_pool *pool, eddy_http_request *handle) {
  *handle = (eddy_http_request){0};
  if (pool->spare_count++ == 0)
    pool->oldest_spare = handle;
  else
    pool->newest_spare->next_spare = handle;
  pool->newest_spare = handle;
}

static void free_blocks(void *newest) {
  for (handle_block *block = newest, *older; block; block = older) {
    older = block->older;
    free(block);
  }
}

void eddy__http_retire_handles(handle_pool *pool) {
  if (pool->newest_block)
    eddy_resource_retire(eddy_pointer(pool->newest_block, free_blocks));
}

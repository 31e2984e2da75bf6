/* What a handler is given: a handle that leads to its exchange only while it runs. A handle is used
 * again only after thousands of other requests, and its memory outlasts the server. So a program
 * that keeps one too long gets -EBADF, and does not answer a later request by mistake. */
#ifndef EDDY_WEB_HANDLES_H
#define EDDY_WEB_HANDLES_H

#include <eddy/http.h>

struct eddy_http_request {
  struct exchange *exchange; /* NULL unless its handler is running */
  eddy_http_request *next_spare;
};

/* Starts out zeroed. */
typedef struct {
  struct handle_block *newest_block;
  size_t unused; /* handles at the start of that block that were never given out */
  eddy_http_request *oldest_spare, *newest_spare;
  size_t spare_count;
} handle_pool;

/* Returns NULL without memory. */
eddy_http_request *eddy__http_take_handle(handle_pool *pool);

void eddy__http_give_back_handle(handle_pool *pool, eddy_http_request *handle);

/* Frees the pool's memory, some time later. */
void eddy__http_retire_handles(handle_pool *pool);

#endif

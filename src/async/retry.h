/* The rules of retrying, which eddy_retry(), flows and the keyed queue share. */
#ifndef EDDY_ASYNC_RETRY_H
#define EDDY_ASYNC_RETRY_H

#include <eddy/retry.h>

/* Fills in the defaults. Returns NULL, or what is wrong with the options. */
const char *eddy__retry_complete_options(eddy_retry_options *options);

/* Returns the delay before a retry that `earlier` retries came before. It applies no defaults. */
eddy_time eddy__retry_delay(const eddy_retry_options *options, unsigned earlier);

/* Takes over `failure`. Returns 0 after the delay if another attempt is due. Otherwise returns that
 * failure, or the cancellation that ended the delay. */
int eddy__retry_wait(const eddy_retry_options *options, unsigned earlier, eddy_error *failure);

#endif

/* Retries with exponential back-off and jitter. */
#include "retry.h"
#include "sys/clocks.h"
#include "task.h"

#include <limits.h>

const char *eddy__retry_complete_options(eddy_retry_options *options) {
  if (!(options->factor >= 0) || options->max_backoff < 0)
    return "a retry's factor and longest delay must not be negative";
  if (!(options->jitter <= 1))
    return "a retry's jitter is a fraction, of at most 1";
  if (!options->attempts)
    options->attempts = 3;
  if (!options->backoff)
    options->backoff = EDDY_MS(100);
  if (options->factor == 0)
    options->factor = 2;
  if (!options->max_backoff)
    options->max_backoff = MAX(options->backoff, EDDY_SECONDS(30));
  if (options->jitter == 0)
    options->jitter = 0.5;
  return NULL;
}

static double random_fraction(void) {
  uint16_t bits;
  /* The clock's last digits differ enough between processes. */
  if (eddy__sys_random(&bits, sizeof bits) < 0)
    bits = (uint16_t)eddy__sys_now();
  return bits / (double)UINT16_MAX;
}

eddy_time eddy__retry_delay(const eddy_retry_options *options, unsigned earlier) {
  if (options->backoff <= 0)
    return 0;
  double growth = __builtin_powi(options->factor, (int)MIN(earlier, (unsigned)INT_MAX));
  double longest = (double)options->max_backoff;
  double delay = MIN((double)options->backoff * growth, longest);
  if (options->jitter > 0)
    delay *= 1 - options->jitter * random_fraction();
  return delay < longest ? (eddy_time)delay : options->max_backoff;
}

int eddy__retry_wait(const eddy_retry_options *options, unsigned earlier, eddy_error *failure) {
  if (earlier + 1 == options->attempts || eddy_error_code(failure) == -ECANCELED ||
      eddy_cancelled() || (options->when && !options->when(failure, options->data)))
    return eddy_rethrow(failure);
  eddy_error_release(failure);
  eddy_time delay = eddy__retry_delay(options, earlier);
  return delay > 0 ? eddy_sleep(delay) : eddy_checkpoint();
}

int(eddy_retry)(eddy_fn *fn, void *data, const eddy_retry_options *options) {
  const char *site = eddy_site;
  eddy_retry_options chosen = options ? *options : (eddy_retry_options){0};
  const char *fault = eddy__retry_complete_options(&chosen);
  if (fault)
    return eddy_fail(-EINVAL, "%s", fault);
  if (!running_task())
    return eddy__not_in_task("retry");
  int status = eddy_checkpoint();
  for (unsigned earlier = 0; status == 0; earlier++) {
    int result = fn(data);
    if (result >= 0)
      return result;
    eddy_error *failure = eddy_error_take(result);
    eddy_site = site;
    status = eddy__retry_wait(&chosen, earlier, failure);
  }
  return status;
}

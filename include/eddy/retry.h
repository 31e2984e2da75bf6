/* Calling a function again after it fails, with a growing delay in between.
 *
 *     return eddy_retry(upload, photo, &(eddy_retry_options){.attempts = 5, .when = is_passing});
 */
#ifndef EDDY_RETRY_H
#define EDDY_RETRY_H

#include <eddy/error.h>

EDDY_BEGIN_DECLS

typedef struct eddy_retry_options {
  unsigned attempts;     /* the most calls, so 1 means no retry; default: 3 */
  eddy_time backoff;     /* the delay before the first retry; default: 100 ms; negative: none */
  double factor;         /* by which it grows each time; default: 2 */
  eddy_time max_backoff; /* default: 30 s, or `backoff` if that is longer */
  /* Says whether `error`, which is borrowed, is worth a retry. Default: all are. */
  bool (*when)(eddy_error *error, void *data);
  void *data; /* for `when` */
  /* Each delay is shortened by a random fraction of at most this, so that clients which failed
   * together do not return together. At most 1; default: 0.5; negative: none. */
  double jitter;
} eddy_retry_options;

/* Calls `fn` in the calling task until it succeeds or no attempt is left. Returns what the last
 * call did, with its details. A -ECANCELED is never retried, nor is anything once the caller is
 * cancelled; a cancellation before the first call or during a delay ends it as it does any await.
 * To limit the time of each attempt, give `fn` a scope with a timeout.
 *
 * Fails with -EPERM outside a task, and with -EINVAL for options that are out of range. */
int eddy_retry(eddy_fn *fn, void *data, const eddy_retry_options *options);
#define eddy_retry(...) EDDY_SITED(eddy_retry, __VA_ARGS__)

EDDY_END_DECLS

#endif

/* Select: wait for the first of several things, and do only that one.
 *
 *     eddy_case cases[] = {{.receive = requests}, {.send = reports, .value = report}};
 *     int chosen = eddy_select(cases, 2, EDDY_SECONDS(1));
 */
#ifndef EDDY_SELECT_H
#define EDDY_SELECT_H

#include <eddy/channel.h>
#include <eddy/promise.h>

EDDY_BEGIN_DECLS

/* Set one of the first three fields, which are borrowed. A case with none is never chosen. */
typedef struct eddy_case {
  eddy_channel *receive;
  eddy_channel *send;
  eddy_promise *promise;
  /* What to send, which is taken over only if this case is chosen; or what was received, which the
   * caller then owns; or the promise's value, borrowed from the promise. */
  eddy_value value;
  /* Set in the chosen case: what eddy_channel_receive(), eddy_channel_send() or eddy_await() would
   * have returned. A failure's error is current. */
  int result;
} eddy_case;

/* Waits until a case can complete, completes it, and returns its index. A closed channel and a
 * rejected promise are ready too. Each ready case is as likely as any other, but the choices are
 * the same in each run of a program.
 *
 * `timeout` may be 0, to only look, or EDDY_FOREVER. Fails, having done nothing, with -ETIMEDOUT,
 * -ECANCELED, -ENOMEM, or -EINVAL for a case with two of its fields set. After -ETIMEDOUT,
 * eddy_cancelled() is true if it was the scope's. The callback form borrows `cases` until it calls
 * back. */
int eddy_select(eddy_case *cases, size_t count, eddy_time timeout);
#define eddy_select(...) EDDY_SITED(eddy_select, __VA_ARGS__)
eddy_id eddy_select_cb(eddy_case *cases, size_t count, eddy_time timeout, eddy_callback *callback,
                       void *data);
#define eddy_select_cb(...) EDDY_SITED(eddy_select_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif

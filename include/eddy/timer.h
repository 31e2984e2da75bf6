/* Calling a function later: timers, immediates, ticks, microtasks and phase watchers.
 *
 * Each start returns an id for eddy_cancel() and eddy_unref(), or fails with -ENOMEM, or with
 * -ECANCELED in a cancelled scope. Once cancelled, by id or with its scope, `fn` is not called. */
#ifndef EDDY_TIMER_H
#define EDDY_TIMER_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

/* Calls `fn` once, no sooner than `delay` from now. Timers fire in the order of their deadlines,
 * and in the order they were started where deadlines are equal. */
eddy_id eddy_timeout(eddy_time delay, eddy_fn *fn, void *data);
#define eddy_timeout(...) EDDY_SITED(eddy_timeout, __VA_ARGS__)

/* Like eddy_timeout(), for a moment on the clock of eddy_now(). Moments that the loop has already
 * passed may count as equal. */
eddy_id eddy_timeout_at(eddy_time deadline, eddy_fn *fn, void *data);
#define eddy_timeout_at(...) EDDY_SITED(eddy_timeout_at, __VA_ARGS__)

/* Calls `fn` at each multiple of `period` from now. Late calls do not shift later ones, and ticks
 * that were missed altogether are skipped. Fails with -EINVAL unless `period` is positive. */
eddy_id eddy_interval(eddy_time period, eddy_fn *fn, void *data);
#define eddy_interval(...) EDDY_SITED(eddy_interval, __VA_ARGS__)

/* Moves a timer's next call to `delay` from now, also from its own callback. An interval's grid
 * starts anew there. Fails with -ENOENT unless `id` names a live timer. */
int eddy_timer_restart(eddy_id id, eddy_time delay);

/* Like eddy_timer_restart(), for a moment on the clock of eddy_now(). It reads no clock, so one
 * reading can serve many timers. On the real clock, a restarted timer has no set place among those
 * with an equal deadline. */
int eddy_timer_restart_at(eddy_id id, eddy_time deadline);

/* Calls `fn` in the next check phase. The loop does not block meanwhile. */
eddy_id eddy_immediate(eddy_fn *fn, void *data);
#define eddy_immediate(...) EDDY_SITED(eddy_immediate, __VA_ARGS__)

/* Calls `fn` after the present callback, ahead of microtasks. */
eddy_id eddy_next_tick(eddy_fn *fn, void *data);
#define eddy_next_tick(...) EDDY_SITED(eddy_next_tick, __VA_ARGS__)

/* Calls `fn` after the present callback and its ticks, in line with promise handlers. */
eddy_id eddy_microtask(eddy_fn *fn, void *data);
#define eddy_microtask(...) EDDY_SITED(eddy_microtask, __VA_ARGS__)

/* Calls `fn` in the idle phase of every turn. The loop does not block meanwhile. */
eddy_id eddy_watch_idle(eddy_fn *fn, void *data);
#define eddy_watch_idle(...) EDDY_SITED(eddy_watch_idle, __VA_ARGS__)

/* Calls `fn` in every turn, just before the loop polls. */
eddy_id eddy_watch_prepare(eddy_fn *fn, void *data);
#define eddy_watch_prepare(...) EDDY_SITED(eddy_watch_prepare, __VA_ARGS__)

/* Calls `fn` in every turn, after the poll phase and ahead of immediates. */
eddy_id eddy_watch_check(eddy_fn *fn, void *data);
#define eddy_watch_check(...) EDDY_SITED(eddy_watch_check, __VA_ARGS__)

/* Hands the `data` of any of the above over to eddy, which calls `drop` on it after the last call
 * or on cancellation. Fails with -ENOENT, and takes nothing, unless `id` names one of them. */
int eddy_own_data(eddy_id id, eddy_drop *drop);

EDDY_END_DECLS

#endif

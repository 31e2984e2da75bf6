/* A loop inside a host that owns the thread, such as a game or a desktop program.
 *
 *     while (playing) {
 *       eddy_loop_run_for(loop, EDDY_MS(2));
 *       draw_frame();
 *     }
 *
 * A host without frames learns when to run the loop from a descriptor or a waker. Callbacks always
 * run on the host's thread, inside a run. Between runs the host may start any work. */
#ifndef EDDY_EMBED_H
#define EDDY_EMBED_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

/* What eddy_loop_run_for() leaves behind. */
enum {
  EDDY_WORK_NONE,    /* nothing keeps the loop alive */
  EDDY_WORK_WAITING, /* there is work, but none is ready */
  EDDY_WORK_READY,   /* the budget ran out, or eddy_loop_stop() was called: run again soon */
};

/* Runs callbacks until none is ready or `budget` has passed, and never waits. The next run resumes
 * exactly there, so the order is that of an unbroken run. Unreferenced work runs too.
 *
 * The clock is read after each callback, so a run overshoots by at most one, and a budget of 0 runs
 * one. A virtual clock does not jump here; the budget ends once it has passed on either clock.
 *
 * Returns an EDDY_WORK_ value, or fails as eddy_loop_run() does. */
int eddy_loop_run_for(eddy_loop *loop, eddy_time budget);

/* Returns a descriptor that is readable between runs whenever work is ready, and quiet otherwise.
 * Poll it, and answer with eddy_loop_run_for(). Never read it. The loop owns it, and closes it in
 * eddy_loop_free(). Fails with -EPERM on another thread, -ENOMEM or -EMFILE. */
int eddy_loop_descriptor(eddy_loop *loop);

/* Asks the host to run the loop. It is called on a thread of eddy's, and must not wait for the
 * host's. */
typedef void eddy_waker(void *data);

/* Has `waker` called once when work is ready, and not again until a run has returned. It replaces
 * the last one, and may be NULL. A waker is never called after it has been replaced or the loop has
 * been freed. Fails as eddy_loop_descriptor() does, or with -EAGAIN, and then there is none. */
int eddy_loop_set_waker(eddy_loop *loop, eddy_waker *waker, void *data);

EDDY_END_DECLS

#endif

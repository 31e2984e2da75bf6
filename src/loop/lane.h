/* A lane of the pool: a queue of work and the threads that serve it. */
#ifndef EDDY_LOOP_LANE_H
#define EDDY_LOOP_LANE_H

#include "inbox.h"

#include <eddy/lowlevel/observer.h>
#include <eddy/pool.h>

typedef struct eddy_work {
  union {
    eddy_link link;  /* on the way out */
    message outcome; /* on the way back */
  };
  eddy_fn *fn;
  eddy_value data;
  const char *site;
  struct eddy_locals *locals; /* never change, and only the loop counts their references */
  struct eddy_op *op;         /* NULL once detached work has been given up */
  eddy_error *error;
  int result;
  uint8_t lane;
  bool claimed; /* by a thread; guarded by the lane's lock */
  atomic_bool cancelled;
  bool observed; /* it then has a span, which stays zeroed unless it runs */
  eddy_work_span span[];
} work;

typedef struct lane lane;

/* Returns a lane with no threads yet, or NULL. Finished work goes to `inbox`, for `deliver`. */
lane *eddy__lane_new(unsigned most_threads, bool detached, inbox *inbox,
                     void (*deliver)(message *outcome));

/* Hands over every work in `list`. If no thread runs and none starts, it fails with -EAGAIN and
 * leaves the list as it was. */
int eddy__lane_publish(lane *lane, eddy_link *list);

/* Takes `work` out of whichever list it is in and returns true, unless a thread has claimed it. */
bool eddy__lane_withdraw(lane *lane, work *work);

/* Returns how many threads the lane has, and stores how many of them are at work. */
unsigned eddy__lane_threads(lane *lane, unsigned *busy);

/* Ends the threads and frees the lane. Those in detached work finish it, and clean up, alone. */
void eddy__lane_close(lane *lane);

/* Frees work and what it still owns. Any thread. */
void eddy__work_free(work *work);

#endif

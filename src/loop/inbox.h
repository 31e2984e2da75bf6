/* How other threads reach a loop: a lock-free list, and a wake-up only if the loop sleeps. */
#ifndef EDDY_LOOP_INBOX_H
#define EDDY_LOOP_INBOX_H

#include "sys/completions.h"

#include <stdatomic.h>

enum { CACHE_LINE = 64 };

typedef struct message {
  struct message *next;
  /* Called on the loop's thread, outside any runnable. It may schedule one. */
  void (*deliver)(struct message *message);
} message;

/* Remembers whether spinning has paid lately. Starts out zeroed. */
typedef struct spinner {
  unsigned misses, skips;
} spinner;

typedef struct inbox {
  char before[CACHE_LINE]; /* other threads write here, so keep the loop's own fields away */
  _Atomic(message *) newest;
  atomic_bool sleeping;
  sys_backend *backend;
  char after[CACHE_LINE];
  spinner spinner;
  bool had_posts; /* since the loop last waited */
} inbox;

/* Wakes the loop, or the host that waits for it, if it sleeps. Any thread. */
static inline void inbox_wake(inbox *inbox) {
  if (atomic_load(&inbox->sleeping) && atomic_exchange(&inbox->sleeping, false))
    eddy__sys_backend_wake(inbox->backend);
}

/* Any thread. The sender must keep the loop from being freed until this returns. */
void eddy__inbox_send(inbox *inbox, message *message);

/* Delivers every message, oldest first. */
void eddy__inbox_deliver(inbox *inbox);

static inline bool inbox_has_messages(void *data) {
  return atomic_load(&((inbox *)data)->newest) != NULL;
}

/* Waits for `ready` without sleeping, for about as long as a sleep and a wake-up would cost, and
 * returns whether it came. After each miss it skips more of the following calls. */
bool eddy__spin(spinner *spinner, bool (*ready)(void *data), void *data);

#endif

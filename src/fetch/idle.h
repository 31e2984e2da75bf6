/* A loop's idle connections, of all origins, and when to close them. */
#ifndef EDDY_FETCH_IDLE_H
#define EDDY_FETCH_IDLE_H

#include "connection.h"

/* It starts zeroed. */
typedef struct {
  eddy_link members; /* oldest first */
  size_t count;
  size_t connections;         /* idle or not */
  size_t peak, previous_peak; /* of busy connections, since the last sweep and before it */
  unsigned sweeps;
  eddy_runnable sweeper;
} idle_list;

/* Counts a new connection, as busy. */
void eddy__idle_add(idle_list *self);

/* Hears that a connection's load has changed. It may close other, idle ones. */
void eddy__idle_update(idle_list *self, connection *member);

/* Hears that a connection is closing. */
void eddy__idle_remove(idle_list *self, connection *member);

/* For the end of the loop, once no connection is left. */
void eddy__idle_finish(idle_list *self);

#endif

/* A Redis in memory, which every connection reaches, whatever address it asks for.
 *
 * It follows a script. A line ">NAME" starts the reply to the next command of that name, and the
 * lines after it are in Redis's protocol, except that a "$" is followed by the string itself, with
 * "|" for a line end, and a "=" by the 64-bit numbers that a string packs. Other commands get a
 * healthy reply if they only prepare or confirm a request, and otherwise the connection is closed.
 * Other threads find no server. */
#ifndef EDDY_TESTS_MOCK_REDIS_H
#define EDDY_TESTS_MOCK_REDIS_H

#include "fuzz.h"

typedef struct {
  eddy_bytes script;
  int connections;  /* that are open */
  int requests;     /* that got a reply */
  bool unconfirmed; /* the log has not been asked about since the last of those */
} mock_redis;

extern _Thread_local mock_redis redis;

#endif

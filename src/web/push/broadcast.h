/* What the broadcast offers to the rest of libeddy-web, beyond <eddy/broadcast.h>. */
#ifndef EDDY_WEB_PUSH_BROADCAST_H
#define EDDY_WEB_PUSH_BROADCAST_H

#include <eddy/broadcast.h>

/* Gives a subscriber what has been sent so far, at once, and ends the subscription, unless it has
 * ended. It gets a last call only if it misses any. Not from a task, nor from a subscriber. Fails
 * with -ENOMEM, having only ended it. */
int eddy__broadcast_finish(eddy_id subscription);

#endif

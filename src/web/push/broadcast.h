/* What the broadcast offers to the rest of libeddy-web, beyond <eddy/broadcast.h>. */
#ifndef EDDY_WEB_PUSH_BROADCAST_H
#define EDDY_WEB_PUSH_BROADCAST_H

#include <eddy/broadcast.h>

/* Has a subscriber get what has been sent so far, and then its last call. Does nothing if the
 * subscription has ended. */
void eddy__broadcast_finish(eddy_id subscription);

#endif

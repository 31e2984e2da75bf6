/* What the broadcast offers to the rest of libeddy-web, beyond <eddy/broadcast.h>. */
#ifndef EDDY_WEB_PUSH_BROADCAST_H
#define EDDY_WEB_PUSH_BROADCAST_H

#include <eddy/broadcast.h>

/* What to count for a message that is kept. It is more than its size, or else empty messages could
 * pile up without limit. */
static inline size_t message_cost(eddy_message message) { return message.size + 64; }

/* Keep the bytes of a delivered message past the delivery, without a copy, and let them go. */
void eddy__message_retain(eddy_message message);
void eddy__message_release(eddy_message message);

/* Has a subscriber get what has been sent so far, and then its last call. Does nothing if the
 * subscription has ended. */
void eddy__broadcast_finish(eddy_id subscription);

#endif

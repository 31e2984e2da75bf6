/* Messages whose bytes are shared between threads, and lists of them. All that a broadcast delivers
 * is shared, so a subscriber can keep it in a list without a copy. */
#ifndef EDDY_WEB_PUSH_MESSAGES_H
#define EDDY_WEB_PUSH_MESSAGES_H

#include <eddy/broadcast.h>

/* Points `message` at a shared copy of its bytes, with a NUL after them, for the caller to release.
 * Fails with -ENOMEM. */
int eddy__message_share(eddy_message *message);
void eddy__message_release(eddy_message message);

/* What a message counts for in a backlog. It is more than its size, or else empty messages could
 * pile up without limit. */
static inline size_t message_cost(eddy_message message) { return message.size + 64; }

/* Starts out zeroed, and has a reference to each message. */
typedef struct {
  eddy_message *messages;
  size_t count, capacity, cost;
  size_t removed; /* the places before `messages` in its allocation */
} message_list;

/* Makes room for `more`. Fails with -ENOMEM. */
int eddy__messages_reserve(message_list *list, size_t more);

/* Adds a shared message, for which there must be room. */
void eddy__messages_add(message_list *list, eddy_message message);

/* Takes constant time. A list that this empties gives up its room. */
void eddy__messages_remove_first(message_list *list);

/* Both empty the list. The first keeps its room. */
void eddy__messages_clear(message_list *list);
void eddy__messages_free(message_list *list);

#endif

/* Messages whose bytes are shared between threads, and lists of them. All that a broadcast delivers
 * is shared, so a subscriber can keep it in a backlog without a copy. */
#ifndef EDDY_WEB_PUSH_MESSAGES_H
#define EDDY_WEB_PUSH_MESSAGES_H

#include <eddy/broadcast.h>

/* Points `message` at a shared copy of its bytes, with a NUL after them, for the caller to release.
 * Fails with -ENOMEM. */
int eddy__message_share(eddy_message *message);
void eddy__message_release(eddy_message message);

/* Notes that `message` comes after `*latest`, unless that is zeroed, and moves the reference in
 * `*latest` on to it. This is what keeps backlogs small. */
void eddy__message_chain(eddy_message *latest, eddy_message message);

/* What a message counts for in a backlog. It is more than its size, or else empty messages could
 * pile up without limit. */
static inline size_t message_cost(eddy_message message) { return message.size + 64; }

/* Starts out zeroed, and has a reference to each message. */
typedef struct {
  eddy_message *messages;
  size_t count, capacity, cost;
} message_list;

/* Makes room for `more`. Fails with -ENOMEM. */
int eddy__messages_reserve(message_list *list, size_t more);

/* Adds a shared message, for which there must be room. */
void eddy__messages_add(message_list *list, eddy_message message);

/* Both empty the list. The first keeps its room. */
void eddy__messages_clear(message_list *list);
void eddy__messages_free(message_list *list);

/* The shared messages that a subscriber is behind by. It starts out zeroed. Those that were sent in
 * a row take no memory of its own, however many they are. */
typedef struct {
  struct message_run *first, *last;
  size_t count, cost;
} message_backlog;

/* Fails with -ENOMEM, after adding only the first few. */
int eddy__backlog_add(message_backlog *backlog, const eddy_message *messages, size_t count);

/* For a backlog that is not empty. The first lends the message until the second. */
eddy_message eddy__backlog_first(const message_backlog *backlog);
void eddy__backlog_remove_first(message_backlog *backlog);

void eddy__backlog_clear(message_backlog *backlog);

#endif

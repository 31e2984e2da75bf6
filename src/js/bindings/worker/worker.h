/* Shared by the files of binding:worker. */
#ifndef EDDY_JS_WORKER_H
#define EDDY_JS_WORKER_H

#include "binding.h"

/* One end of a channel between threads. It is open while anyone holds it: a handle, a message on
 * its way, or a thread. These are for any thread. */
typedef struct channel_end channel_end;

channel_end *eddy__js_end_retain(channel_end *end);
void eddy__js_end_release(channel_end *end);

/* Releases it likewise, but moves the messages that nobody can read any more to `unread`. */
void eddy__js_end_abandon(channel_end *end, eddy_link *unread);

/* Returns a port handle for the end, which it takes over even on failure. */
JSValue eddy__js_port_new(JSContext *ctx, channel_end *end);

/* Closes a port handle, and returns its end with the messages that wait there. */
channel_end *eddy__js_port_take(JSContext *ctx, JSValueConst port);

/* channel() returns two connected port handles. */
JSCFunction eddy__js_channel;

/* Bytes, shared memory, channel ends and descriptors, owned apart from any runtime. */
typedef struct thread_message {
  eddy_link link;
  size_t count;
  struct message_part {
    char kind; /* see eddy__js_message_new(); 0 once it has been taken */
    void *pointer;
    size_t size; /* or the descriptor */
  } parts[];
} thread_message;

/* `kinds` has a letter for each of `parts`: an Array(b)uffer to copy, a (s)hared one, a (p)ort
 * handle or a (d)escriptor. */
thread_message *eddy__js_message_new(JSContext *ctx, JSValueConst parts, JSValueConst kinds);

/* Frees the message, and returns its parts as an array. */
JSValue eddy__js_message_open(JSContext *ctx, thread_message *message);

void eddy__js_message_free(thread_message *message);
void eddy__js_messages_free(eddy_link *list);

/* Takes over the message, and drops it if the other end has closed. Any thread. */
void eddy__js_end_send(channel_end *end, thread_message *message);

/* subscribe(topic, port, once) takes the port handle, and returns a handle to close. Until then,
 * the port's other end gets what is published.
 *
 * publish(topic, parts, kinds, most, sender) sends copies of a message of plain or shared memory to
 * the `most` oldest subscriptions, but not to `sender`. It returns how many it reached. */
JSCFunction eddy__js_subscribe, eddy__js_publish;

#endif

/* Server-sent events, in libeddy-web: a response that a browser reads with EventSource.
 *
 *     static int tick(eddy_http_request *request, void *data) {
 *       EDDY_TRY(eddy_events_begin(request, NULL));
 *       for (;;) {
 *         EDDY_TRY(eddy_events_send(request, &(eddy_server_event){.data = {"tick", 4}}));
 *         EDDY_TRY(eddy_sleep(EDDY_SECONDS(1)));
 *       }
 *     } */
#ifndef EDDY_EVENTS_H
#define EDDY_EVENTS_H

#include <eddy/broadcast.h>
#include <eddy/http.h>

EDDY_BEGIN_DECLS

typedef struct eddy_events_options {
  /* How often to send a comment, so that no proxy takes the stream for dead. Default: 15 s.
   * EDDY_FOREVER sends none. */
  eddy_time heartbeat;
} eddy_events_options;

/* All of it is borrowed UTF-8. An event with an `id` or a `retry`, but no `type` and NULL for its
 * data, only sets those in the browser. Any other is dispatched, even with no data. */
typedef struct eddy_server_event {
  eddy_bytes data;  /* any lines; the browser sees each CR, LF or CRLF as one LF */
  const char *type; /* for addEventListener(); default: "message" */
  const char *id;   /* comes back as Last-Event-ID when the browser reconnects; "" unsets it */
  eddy_time retry;  /* how long the browser should wait before it reconnects */
} eddy_server_event;

/* Sends the head of an event stream, without waiting. From then on the handler is cancelled when
 * its client goes away. It is also cancelled when the server stops, once the event that it is
 * sending is whole, and the stream then ends in the ordinary way. Neither is reported as a failure.
 *
 * Fails with -EALREADY, -ENOMEM, -EINVAL for a negative heartbeat, or as eddy_http_begin() does. A
 * HEAD request gets the head, and its handler is cancelled at once: this fails with -ECANCELED. */
int eddy_events_begin(eddy_http_request *request, const eddy_events_options *options);
#define eddy_events_begin(...) EDDY_SITED(eddy_events_begin, __VA_ARGS__)

/* Sends an event, and waits while the client is behind. Fails, having sent nothing, with -EINVAL
 * before eddy_events_begin(), for a line break in the type or id, or for a negative retry; with
 * -EILSEQ for what is not UTF-8; and with -EBUSY while another send waits. Otherwise it fails as
 * eddy_http_write() does. If that leaves half an event, later sends fail with -ECONNABORTED. */
int eddy_events_send(eddy_http_request *request, const eddy_server_event *event);
#define eddy_events_send(...) EDDY_SITED(eddy_events_send, __VA_ARGS__)
eddy_id eddy_events_send_cb(eddy_http_request *request, const eddy_server_event *event,
                            eddy_callback *callback, void *data);
#define eddy_events_send_cb(...) EDDY_SITED(eddy_events_send_cb, __VA_ARGS__)

/* A handler that sends each message of an eddy_broadcast as an event. A binary message has the type
 * "binary", and its data in Base64. It subscribes before the head goes out, so a client that has
 * the head misses nothing. A handler may also call it after eddy_events_begin(), and events of its
 * own.
 *
 * Returns 0 when the server stops or the broadcast drops it, having sent all that came before. A
 * client that is further behind than the broadcast's backlog is cut off. Fails as the two functions
 * above do, or with -EBUSY if the request has a relay already. */
int eddy_events_relay(eddy_http_request *request, void *broadcast);

EDDY_END_DECLS

#endif

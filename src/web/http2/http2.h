/* The server's side of HTTP/2, on nghttp2. session.c moves a connection's bytes, frames.c hears
 * what nghttp2 finds in them, and stream.c runs a stream. request.c takes in its request, and
 * response.c sends its response. */
#ifndef EDDY_WEB_HTTP2_H
#define EDDY_WEB_HTTP2_H

#include "../http/exchange.h"

#include <eddy/lowlevel/op.h>
#include <nghttp2/nghttp2.h>

/* The streams' own windows bound the memory, so this one need only never be the narrower. */
enum { CONNECTION_WINDOW = 16 * 1024 * 1024 };

typedef enum { SESSION_OPEN, SESSION_WARNED, SESSION_DRAINING, SESSION_ENDED } session_stage;

/* Bytes that are added at the back of `bytes` and taken from the front. */
typedef struct {
  text bytes;
  size_t taken;
} body_queue;

typedef struct http2_session {
  eddy_runnable pump; /* open for as long as the session is, and scheduled when there is work */
  connection *connection;
  nghttp2_session *nghttp2;
  session_stage stage;
  eddy_id reading, flushing; /* the waits on the connection's stream, or 0 */
  eddy_link streams;
  eddy_link ready;      /* streams whose head is whole, and whose task is yet to start */
  eddy_link finished;   /* streams that are closed and have no task, for the pump to free */
  body_queue lingering; /* see linger.c */
  size_t running;       /* tasks */
  /* Each is EDDY_FOREVER while it does not apply. The earliest is the connection's deadline. */
  eddy_time head_deadline, idle_deadline, flush_deadline, warning_deadline;
  int32_t in_head;           /* the stream whose head is arriving, or 0 */
  bool progressed;           /* a stream has ended, or a body has moved, since the last pump */
  eddy_time resets_paid_off; /* see note_reset() */
  bool reset;                /* the connection is to be reset, not closed */
} http2_session;

/* The headers or the trailers of a request. */
typedef struct {
  text strings; /* names and values by turns, each with a NUL */
  size_t count;
  size_t size; /* as HTTP/1.1 would send them */
} field_list;

/* It is finished once nghttp2 has `closed` it and it has no task. */
typedef struct {
  exchange exchange; /* first */
  http2_session *session;
  eddy_link link, ready_link;
  int32_t id;
  bool has_task, closed;
  bool reset_by_us;
  bool failed; /* the handler did not give a whole response */

  eddy_http_message message;
  field_list headers, trailers;
  body_queue input;
  bool input_ended;
  bool window_widened;
  bool discards_input; /* its task has ended */
  eddy_op *reader;

  text fields;
  body_queue output;
  bool output_ended;    /* nothing more will be added */
  bool output_deferred; /* nghttp2 must be told when there is more */
  bool has_trailers;    /* in `fields` */
  bool takes_turns;     /* see take_turns() */
  bool response_sent;   /* its last frame has gone out */
  eddy_op *writer;
} http2_stream;

static inline http2_stream *http2_of(const exchange *exchange) { return (http2_stream *)exchange; }

static inline size_t queued(const body_queue *queue) { return queue->bytes.size - queue->taken; }

/* Fails with -ENOMEM. What was taken before may move. */
static inline int enqueue(body_queue *queue, const void *bytes, size_t size) {
  if (queue->taken > 0 && queue->taken >= queued(queue)) {
    memmove(queue->bytes.data, queue->bytes.data + queue->taken, queued(queue));
    queue->bytes.size -= queue->taken;
    queue->taken = 0;
  }
  if (size > 0 && !queue->bytes.failed)
    text_append(&queue->bytes, bytes, size);
  return queue->bytes.failed ? -ENOMEM : 0;
}

static inline void clear_queue(body_queue *queue) {
  text_free(&queue->bytes);
  queue->taken = 0;
}

/* Takes up to `limit` bytes, in place. */
static inline eddy_bytes dequeue(body_queue *queue, size_t limit) {
  size_t size = queued(queue) < limit ? queued(queue) : limit;
  eddy_bytes bytes = {size > 0 ? queue->bytes.data + queue->taken : "", size};
  queue->taken += size;
  return bytes;
}

/* session.c */

/* Has the session send what nghttp2 has, and start tasks, soon. */
void eddy__http2_pump_soon(http2_session *session);

/* Turns a result of nghttp2's into 0 or a failure, and pumps soon. */
int eddy__http2_submitted(http2_session *session, int result);

/* Ends the session, because of the failure `status` unless that is 0. */
void eddy__http2_end_session(http2_session *session, int status);

/* Sends the second GOAWAY of a stop. */
void eddy__http2_drain(http2_session *session);

/* frames.c */

/* Makes the session's `nghttp2`, and submits the settings. Fails with -ENOMEM. */
int eddy__http2_start_framing(http2_session *session);

/* stream.c */

/* Returns a new stream of the session, or NULL. */
http2_stream *eddy__http2_stream_new(http2_session *session, int32_t id);

/* Starts the task of a stream that is ready. */
void eddy__http2_stream_start(http2_stream *stream);

/* Takes note that nothing more can be sent or received, and cancels the stream's task. */
void eddy__http2_stream_close(http2_stream *stream);

/* Tells `on_finish` of a stream that is finished, and frees it. */
void eddy__http2_stream_free(http2_stream *stream);

/* Resets the stream with an error code of HTTP/2's. */
void eddy__http2_stream_reset(http2_stream *stream, uint32_t code);

/* Waits until eddy__http2_wake() is called on `waiter`, a stream's `reader` or `writer`. */
int eddy__http2_wait(eddy_op **waiter);
void eddy__http2_wake(eddy_op **waiter);

/* linger.c */

/* Drops the rest of the request, whose task has ended. */
void eddy__http2_discard_input(http2_stream *stream);

/* Closes a stream whose response is out and whose task has ended, but whose client is sending. */
void eddy__http2_linger(http2_stream *stream);

/* Returns when the stream that has lingered longest is to be reset, or EDDY_FOREVER. */
eddy_time eddy__http2_linger_deadline(const http2_session *session);

/* Resets those whose deadline has come. */
void eddy__http2_end_lingering(http2_session *session);

/* request.c */

/* These take in what nghttp2 has parsed. The first two fail with -ENOMEM. */
int eddy__http2_add_field(http2_stream *stream, bool trailer, eddy_bytes name, eddy_bytes value);
int eddy__http2_add_input(http2_stream *stream, eddy_bytes bytes);
void eddy__http2_end_input(http2_stream *stream);

/* Makes `message` of the headers. If they are to be refused, it sets `error_status` and fails. */
int eddy__http2_make_message(http2_stream *stream);

/* The parts of the protocol, here and in response.c. */
int eddy__http2_take_input(exchange *exchange, size_t limit, eddy_bytes *part);
int eddy__http2_send_continue(exchange *exchange);
int eddy__http2_respond(exchange *exchange, eddy_bytes body, bool wait);
int eddy__http2_begin(exchange *exchange);
int eddy__http2_write(exchange *exchange, eddy_bytes bytes, bool wait);
int eddy__http2_end(exchange *exchange);

#endif

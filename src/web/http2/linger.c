/* Streams that have been answered while their client is still sending. HTTP/2 has a reset without
 * an error for that, but curl 7 drops a response that comes with one, or else hangs. So the rest of
 * the body is first discarded for a while, as after the close of an HTTP/1.1 connection. Only
 * nghttp2 knows such a stream meanwhile, and the session queues its id. */
#include "http2.h"

#define LINGER_TIME EDDY_SECONDS(2)

typedef struct {
  eddy_time deadline;
  int32_t id;
} lingerer;

static lingerer oldest(const http2_session *session) {
  lingerer first = {.deadline = EDDY_FOREVER};
  if (queued(&session->lingering) > 0)
    memcpy(&first, session->lingering.bytes.data + session->lingering.taken, sizeof first);
  return first;
}

void eddy__http2_discard_input(http2_stream *stream) {
  http2_session *session = stream->session;
  stream->discards_input = true;
  /* After a success curl sends on, but reads no more. So its window must open before that. */
  if (stream->exchange.status / 100 == 2 && session->stage != SESSION_ENDED)
    eddy__http2_submitted(session,
                          nghttp2_session_set_local_window_size(session->nghttp2, NGHTTP2_FLAG_NONE,
                                                                stream->id, CONNECTION_WINDOW));
}

void eddy__http2_linger(http2_stream *stream) {
  http2_session *session = stream->session;
  assert(stream->response_sent && !stream->has_task);
  if (session->stage == SESSION_ENDED)
    return;
  nghttp2_session_set_stream_user_data(session->nghttp2, stream->id, NULL);
  lingerer entry = {eddy_deadline(LINGER_TIME), stream->id};
  if (enqueue(&session->lingering, &entry, sizeof entry) < 0)
    eddy__http2_end_session(session, -ENOMEM);
  eddy__http2_stream_close(stream);
}

eddy_time eddy__http2_linger_deadline(const http2_session *session) {
  return oldest(session).deadline;
}

void eddy__http2_end_lingering(http2_session *session) {
  eddy_time now = eddy_now();
  for (lingerer first; (first = oldest(session)).deadline <= now;) {
    dequeue(&session->lingering, sizeof first);
    if (nghttp2_session_get_stream_remote_close(session->nghttp2, first.id) == 0)
      eddy__http2_submitted(session, nghttp2_submit_rst_stream(session->nghttp2, NGHTTP2_FLAG_NONE,
                                                               first.id, NGHTTP2_NO_ERROR));
  }
  eddy__http2_pump_soon(session);
}

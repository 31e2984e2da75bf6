/* A raw WebSocket client, which sends whatever bytes a test gives it. */
#ifndef EDDY_TESTS_WEB_WEBSOCKET_PEER_H
#define EDDY_TESTS_WEB_WEBSOCKET_PEER_H

#include "site.h"

#include <eddy/websocket.h>

#define UPGRADE "Upgrade: websocket\r\nConnection: Upgrade\r\n"
#define VERSION "Sec-WebSocket-Version: 13\r\n"
#define KEY "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\n"
#define HANDSHAKE "GET / HTTP/1.1\r\nHost: a\r\n" UPGRADE VERSION KEY

#define BYTES(literal) ((eddy_bytes){literal, sizeof(literal) - 1})
#define TEXT(literal) ((eddy_message){literal, sizeof(literal) - 1, false})

/* A mask that changes nothing, so that a payload can be written plainly. */
#define M "\0\0\0\0"
#define CLOSE_1000 "\x88\x82" M "\x03\xe8"

/* What handlers accept with. */
static eddy_websocket_options settings;

static inline int echo(eddy_http_request *request, void *data) {
  eddy_websocket *socket;
  EDDY_TRY(eddy_websocket_accept(request, &settings, &socket));
  eddy_message message;
  int status;
  while ((status = eddy_websocket_receive(socket, &message)) > 0) {
    assert_int_equal(message.data[message.size], '\0');
    EDDY_TRY(eddy_websocket_send(socket, message));
  }
  return status;
}

/* Lends the head of a response. */
static inline const char *read_head(eddy_stream *stream) {
  static char head[1024];
  char *end = head;
  for (ssize_t size; (size = eddy_read_line(stream, end, head + sizeof head - end)) != 2;
       end += size)
    assert_true(size > 0);
  return head;
}

static inline eddy_stream *join(const site *web) {
  eddy_stream *stream = visit(web, HANDSHAKE "\r\n");
  assert_non_null(strstr(read_head(stream), "HTTP/1.1 101 "));
  return stream;
}

static inline void put(eddy_stream *stream, eddy_bytes bytes) {
  assert_ok(eddy_write(stream, bytes.data, bytes.size));
}

typedef struct {
  int opcode;
  eddy_bytes payload; /* until the next read */
  bool final;
} frame;

static inline frame read_frame(eddy_stream *stream) {
  uint8_t header[10];
  assert_int_equal(eddy_read_exact(stream, header, 2), 2);
  assert_true((header[0] & 0x70) == 0 && header[1] < 0x80);
  size_t extra = header[1] == 127 ? 8 : header[1] == 126 ? 2 : 0, size = extra ? 0 : header[1];
  if (extra)
    assert_int_equal(eddy_read_exact(stream, header + 2, extra), extra);
  for (size_t i = 0; i < extra; i++)
    size = size << 8 | header[2 + i];
  const char *payload = "";
  if (size)
    assert_true(eddy_peek(stream, size, &payload) >= (ssize_t)size);
  eddy_stream_consume(stream, size);
  return (frame){header[0] & 0x0F, {payload, size}, header[0] & 0x80};
}

/* Lends a frame in words, such as "text:hi" or "close:1000". */
static inline const char *describe(frame frame) {
  static const char *const names[16] = {"more", "text", "binary", [8] = "close", "ping", "pong"};
  static char words[200];
  const uint8_t *bytes = (const uint8_t *)frame.payload.data;
  int size = (int)frame.payload.size;
  if (frame.opcode == 8 && size >= 2)
    snprintf(words, sizeof words, "close:%d%.*s", bytes[0] << 8 | bytes[1], size - 2, bytes + 2);
  else
    snprintf(words, sizeof words, "%s:%.*s", names[frame.opcode], size, bytes);
  return words;
}

#define expect_frame(stream, words) assert_string_equal(describe(read_frame(stream)), words)

/* Asserts that the server ends the connection cleanly, and closes it. */
static inline void expect_end(eddy_stream *stream) {
  assert_int_equal(eddy_peek(stream, 1, NULL), 0);
  eddy_stream_release(stream);
}

/* Waits for the handlers to end by themselves, and asserts that none has failed. */
static inline void end_site(site *web) {
  eddy_http_server_stop(web->server, EDDY_FOREVER);
  assert_ok(eddy_task_join(web->task));
  eddy_http_server_free(web->server);
  assert_int_equal(web->failures, 0);
  settings = (eddy_websocket_options){0};
}

#endif

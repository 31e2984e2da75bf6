/* The server's side of a WebSocket: the handshake, and the socket's ties to its request. */
#include "../http/private.h"
#include "socket.h"

#include <string.h>
#include <strings.h>

static const char BASE64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static bool has_word(const eddy_http_request *request, const char *header, eddy_bytes word) {
  return eddy__http_header_has(eddy_http_request_message(request)->headers, header, word, true);
}

/* 16 bytes in base64. */
static bool is_key(const char *key) {
  return key && strspn(key, BASE64) == KEY_LENGTH - 2 && !strcmp(key + KEY_LENGTH - 2, "==");
}

static size_t length_without(const char *authority, const char *port) {
  size_t size = strlen(authority), port_size = strlen(port);
  return size > port_size && !strcmp(authority + size - port_size, port) ? size - port_size : size;
}

/* A Host without a port stands for either default, since a proxy in front may have ended the TLS.
 * Where the TLS is ours, it cannot be that of http. */
static bool is_own_origin(const eddy_http_request *request, const char *origin) {
  bool secure = !strncasecmp(origin, "https://", strlen("https://"));
  if (!secure && (strncasecmp(origin, "http://", strlen("http://")) != 0 ||
                  eddy_tls_describe(eddy_http_connection(request), &(eddy_tls_session){0}) == 0))
    return false;
  const char *theirs = strchr(origin, '/') + 2, *ours = eddy_http_header(request, "Host") ?: "";
  const char *default_port = secure ? ":443" : ":80";
  size_t size = length_without(theirs, default_port);
  return size == length_without(ours, default_port) && !strncasecmp(theirs, ours, size);
}

/* Browsers always send an Origin. Other clients could send any, so they need none. */
static bool origin_is_allowed(const eddy_http_request *request, const char *allowed) {
  const char *origin = eddy_http_header(request, "Origin");
  return !origin || eddy__http_list_has(allowed, WORD("*"), false) ||
         eddy__http_list_has(allowed, (eddy_bytes){origin, strlen(origin)}, true) ||
         is_own_origin(request, origin);
}

static int excuse_refusal(int status, void *unused) {
  return status == -EPROTO || status == -EACCES ? 0 : status;
}

static int refuse(eddy_http_request *request, int status, const char *reason) {
  /* HTTP/2 forbids the header. */
  if (status == 426 && !eddy_http_request_message(request)->http2)
    EDDY_TRY(eddy_http_add_header(request, "Upgrade", "websocket"));
  if (status == 426)
    EDDY_TRY(eddy_http_add_header(request, "Sec-WebSocket-Version", "13"));
  EDDY_TRY(eddy_http_respond(request, status, reason, strlen(reason)));
  eddy__http_notes(request)->finish = excuse_refusal;
  return eddy_fail(status == 403 ? -EACCES : -EPROTO, "%.*s", (int)strlen(reason) - 1, reason);
}

static int check_request(eddy_http_request *request, const eddy_websocket_options *options) {
  const eddy_http_message *message = eddy_http_request_message(request);
  if (!message->upgrade || !has_word(request, "Upgrade", WORD("websocket")))
    return refuse(request, 426, "This is a WebSocket\n");
  if (strcmp(message->method, "GET") != 0 || message->minor_version == 0 || message->length != 0)
    return refuse(request, 400, "A WebSocket begins with a GET in HTTP/1.1, without a body\n");
  if (!has_word(request, "Sec-WebSocket-Version", WORD("13")))
    return refuse(request, 426, "Only version 13 of WebSocket is spoken\n");
  if (!is_key(eddy_http_header(request, "Sec-WebSocket-Key")))
    return refuse(request, 400, "Sec-WebSocket-Key is missing or malformed\n");
  if (!origin_is_allowed(request, options->origins))
    return refuse(request, 403, "Pages of this origin may not open this WebSocket\n");
  return 0;
}

static eddy_bytes choose_protocol(const eddy_http_request *request, const char *ours) {
  eddy_http_fields headers = eddy_http_request_message(request)->headers;
  eddy_bytes protocol;
  do
    protocol = eddy__http_next_item(&ours);
  while (protocol.size &&
         !eddy__http_header_has(headers, "Sec-WebSocket-Protocol", protocol, false));
  return protocol;
}

static int server_stops(int error, eddy_value result, void *data) {
  eddy_websocket *self = data;
  if (error == 0 && self->request && !self->closed_by_user) {
    eddy__websocket_finish_subscriptions(self); /* a goodbye may just have been broadcast */
    eddy__websocket_begin_close(self, EDDY_WEBSOCKET_GOING_AWAY, "");
    eddy__websocket_cancel_handler(self);
  }
  eddy__websocket_release(self);
  return 0;
}

/* Whether the handler's failure only says that the socket has ended. */
static bool is_end_of_socket(const eddy_websocket *self, int status) {
  if (self->stage < SOCKET_CLOSING)
    return false;
  if (self->error && status == eddy_error_code(self->error))
    return true;
  return status == -EPIPE || (status == -ECANCELED && self->cancellation.context);
}

static int finish_request(int status, void *data) {
  eddy_websocket *self = data;
  eddy_http_request *request = self->request;
  eddy_error *failure =
      status < 0 && !is_end_of_socket(self, status) ? eddy_error_take(status) : NULL;
  self->request = NULL;
  eddy_cancel(self->awaiting_stop);
  int code = !failure               ? EDDY_WEBSOCKET_NORMAL
             : status == -ECANCELED ? EDDY_WEBSOCKET_GOING_AWAY
                                    : EDDY_WEBSOCKET_INTERNAL_ERROR;
  eddy__websocket_begin_close(self, code, "");
  eddy_websocket_close(self, code, NULL);
  /* That one is no fault of the client's. */
  if (self->error && eddy_error_code(self->error) == -ENOMEM)
    eddy_raise(eddy_error_retain(self->error));
  bool broken = self->broken;
  eddy__websocket_dispose(self);
  if (failure)
    return eddy_rethrow(failure);
  if (broken)
    eddy__http_abandon(request);
  return broken ? -ECANCELED : 0;
}

static int switch_protocols(eddy_http_request *request, const char *protocol,
                            eddy_stream **stream) {
  char proof[PROOF_SIZE];
  EDDY_TRY(eddy__websocket_prove(eddy_http_header(request, "Sec-WebSocket-Key"), proof));
  EDDY_TRY(eddy_http_add_header(request, "Sec-WebSocket-Accept", proof));
  if (protocol)
    EDDY_TRY(eddy_http_add_header(request, "Sec-WebSocket-Protocol", protocol));
  return eddy_http_upgrade(request, "websocket", stream);
}

int(eddy_websocket_accept)(eddy_http_request *request, const eddy_websocket_options *options,
                           eddy_websocket **socket) {
  request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  const eddy_websocket_options settings = options ? *options : (eddy_websocket_options){0};
  EDDY_TRY(check_request(request, &settings));
  eddy_websocket *self;
  EDDY_TRY(
      eddy__websocket_new(&settings, false, choose_protocol(request, settings.protocols), &self));
  eddy_stream *stream;
  int status = switch_protocols(request, self->protocol, &stream);
  if (status < 0) {
    eddy__websocket_dispose(self);
    return status;
  }
  notes->finish = finish_request;
  notes->finish_data = self;
  self->request = request;
  eddy__websocket_start(self, stream);
  eddy_context *caller = enter_background();
  self->awaiting_stop = eddy__websocket_started(
      self, caller, eddy_http_wait_for_stop_cb(request, server_stops, self));
  *socket = self;
  return 0;
}

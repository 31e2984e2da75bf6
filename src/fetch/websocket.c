/* Opening a WebSocket: libeddy-web's handshake, sent as a request of the client's. */
#include "upgrade.h"

#include <eddy/cleanup.h>
#include <eddy/fetch_websocket.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/lowlevel/websocket_handshake.h>
#include <stdlib.h>
#include <string.h>

static int check_request(const eddy_fetch_options *request) {
  eddy_stream_release(request->body_stream);
  if (request->method || request->body.data || request->body_stream)
    return eddy_fail(-EINVAL, "a WebSocket's handshake has no method or body of its own");
  return 0;
}

static int send_offer(const char *url, eddy_fetch_options request, eddy_http_fields offer,
                      eddy_response **response, eddy_stream **stream) {
  eddy_http_fields own = request.headers;
  eddy_http_field *fields = calloc(offer.count + own.count, sizeof *fields);
  if (!fields)
    return -ENOMEM;
  EDDY_DEFER(free, fields);
  memcpy(fields, offer.items, offer.count * sizeof *fields);
  for (size_t i = 0; i < own.count; i++) {
    if (eddy_http_find(offer, own.items[i].name))
      return eddy_fail(-EINVAL, "a WebSocket sets the header %s itself", own.items[i].name);
    fields[offer.count + i] = own.items[i];
  }
  request.headers = (eddy_http_fields){fields, offer.count + own.count};
  request.redirect = EDDY_REDIRECT_MANUAL;
  request.keep_encoding = true;
  return eddy__fetch_upgrade(url, &request, response, stream);
}

/* By its first wait, it has copied all that it is given. */
static int open_socket(const char *url, const eddy_fetch_options *given_request,
                       const eddy_websocket_options *given_options, eddy_websocket **socket) {
  const eddy_fetch_options request = given_request ? *given_request : (eddy_fetch_options){0};
  eddy_websocket_options options = given_options ? *given_options : (eddy_websocket_options){0};
  EDDY_TRY(check_request(&request));
  char *protocols = strdup(options.protocols ?: "");
  if (!protocols)
    return -ENOMEM;
  EDDY_DEFER(free, protocols);
  options.protocols = protocols;

  eddy_websocket_offer offer;
  EDDY_TRY(eddy_websocket_make_offer(&options, &offer));
  EDDY_AUTO eddy_response *response = NULL;
  eddy_stream *stream = NULL;
  EDDY_TRY(send_offer(url, request, offer.headers, &response, &stream));
  int status = eddy_response_status(response);
  if (!stream)
    return eddy_fail(status == 401 || status == 403 ? -EACCES : -EPROTO,
                     "the server answered a WebSocket handshake with %d %s", status,
                     eddy_http_reason(status));
  return eddy_websocket_adopt(stream, &offer, eddy_response_headers(response), &options, socket);
}

int(eddy_websocket_connect)(const char *url, const eddy_fetch_options *request,
                            const eddy_websocket_options *options, eddy_websocket **socket) {
  return (int)EDDY_ONE_AWAIT(open_socket(url, request, options, socket));
}

typedef struct {
  const char *url;
  const eddy_fetch_options *request;
  const eddy_websocket_options *options;
} connect_call;

static int64_t connect_steps(void *arguments, eddy_value *result) {
  const connect_call *call = arguments;
  eddy_websocket *socket = NULL;
  EDDY_TRY(open_socket(call->url, call->request, call->options, &socket));
  *result = eddy_resource_value((eddy_resource *)socket);
  return 0;
}

eddy_id(eddy_websocket_connect_cb)(const char *url, const eddy_fetch_options *request,
                                   const eddy_websocket_options *options, eddy_callback *callback,
                                   void *data) {
  connect_call call = {url, request, options};
  return eddy_task_submit("WebSocket connect", connect_steps, &call, sizeof call, callback, data);
}

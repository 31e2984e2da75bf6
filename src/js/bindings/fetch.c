/* binding:fetch: libeddy-fetch's requests, and the handle of a response. */
#include "engine/shared_library.h"
#include "http/http.h"
#include "net/net.h"

#include <eddy/fetch.h>

#define FETCH_FUNCTIONS(X)                                                                         \
  X(eddy_fetch_cb)                                                                                 \
  X(eddy_response_status)                                                                          \
  X(eddy_response_reason)                                                                          \
  X(eddy_response_url)                                                                             \
  X(eddy_response_redirected)                                                                      \
  X(eddy_response_headers)                                                                         \
  X(eddy_response_body)                                                                            \
  X(eddy_response_close)
SHARED_LIBRARY(client, EDDY_LIBRARY("fetch"), FETCH_FUNCTIONS)

typedef struct js_response {
  js_handle handle;
  eddy_response *response;
} js_response;

static const js_handle_type RESPONSE;

static void close_response(js_handle *handle) {
  client.eddy_response_close(((js_response *)handle)->response);
}

static JSValue to_chunk(JSContext *ctx, js_request *request, eddy_value *result) {
  const js_response *self = eddy__js_handle_get(ctx, request->kept, &RESPONSE);
  if (!self)
    return JS_EXCEPTION;
  eddy_stream *body = client.eddy_response_body(self->response);
  eddy_bytes unread = eddy_stream_unread(body);
  eddy_stream_consume(body, unread.size);
  return unread.size > 0 ? eddy__js_buffer_copy(ctx, unread.data, unread.size) : JS_UNDEFINED;
}

/* Returns a promise of the body's next bytes, or of undefined at its end. */
JS_FUNCTION(read_body) {
  static const js_request_type READ = {.syscall = "read", .convert = to_chunk};
  const js_response *handle = eddy__js_handle_get(ctx, self, &RESPONSE);
  js_request *request = handle ? eddy__js_request_new(ctx, &READ, JS_UNDEFINED) : NULL;
  if (!request)
    return JS_EXCEPTION;
  request->kept = JS_DupValue(ctx, self);
  eddy_stream *body = client.eddy_response_body(handle->response);
  return eddy__js_request_started(request, eddy_peek_cb(body, 1, eddy__js_request_done, request));
}

static const JSCFunctionListEntry METHODS[] = {JS_CFUNC_DEF("read", 0, read_body)};
static const js_handle_type RESPONSE = {"response", sizeof(js_response), METHODS, JS_COUNT(METHODS),
                                        .close = close_response};

typedef struct fetch_request {
  js_request request;
  int error;
} fetch_request;

/* A failure is converted here too, to keep libeddy's message. */
static JSValue to_response(JSContext *ctx, js_request *request, eddy_value *result) {
  int error = ((fetch_request *)request)->error;
  if (error)
    return JS_Throw(ctx, eddy__js_error(ctx, error));
  js_response *self = eddy__js_handle_new(ctx, &RESPONSE);
  if (!self)
    return JS_EXCEPTION;
  const eddy_response *response = self->response = eddy_value_take(result).pointer;
  JSValue object = self->handle.object;
  JSValue headers = eddy__js_http_list(ctx, client.eddy_response_headers(response));
  if (JS_IsException(headers)) {
    JS_FreeValue(ctx, object);
    return headers;
  }
  JS_SetPropertyStr(ctx, object, "rawHeaders", headers);
  JS_SetPropertyStr(ctx, object, "status", JS_NewInt32(ctx, client.eddy_response_status(response)));
  JS_SetPropertyStr(ctx, object, "statusText",
                    eddy__js_http_text(ctx, client.eddy_response_reason(response)));
  JS_SetPropertyStr(ctx, object, "url", JS_NewString(ctx, client.eddy_response_url(response)));
  JS_SetPropertyStr(ctx, object, "redirected",
                    JS_NewBool(ctx, client.eddy_response_redirected(response)));
  return object;
}

static int fetched(int error, eddy_value result, void *data) {
  ((fetch_request *)data)->error = error;
  return eddy__js_request_done(0, result, data);
}

/* Points into `packed`, which has each name and each value followed by a NUL. The caller frees
 * the list. */
static eddy_http_field *unpack_fields(JSContext *ctx, js_bytes packed, size_t *count) {
  size_t ends = 0;
  for (size_t i = 0; i < packed.size; i++)
    ends += packed.data[i] == '\0';
  *count = ends / 2;
  eddy_http_field *fields = js_malloc(ctx, (*count + 1) * sizeof *fields);
  const char *text = (const char *)packed.data;
  for (size_t i = 0; fields && i < *count; i++) {
    fields[i] = (eddy_http_field){text, strchr(text, '\0') + 1};
    text = strchr(fields[i].value, '\0') + 1;
  }
  return fields;
}

/* fetch(url, method, authorities, packedHeaders, bytes, stream, follow, insecure, callback). The
 * body is the bytes, or what the stream gives, which is taken out of its handle. Either may be
 * undefined. */
JS_FUNCTION(start_fetch) {
  enum { URL, METHOD, AUTHORITIES, HEADERS, BYTES, STREAM, FOLLOW, INSECURE, CALLBACK };
  static const js_request_type FETCH = {"fetch", sizeof(fetch_request), .convert = to_response};
  js_bytes packed, body = {0};
  js_stream *source = NULL;
  if (!eddy__js_bytes(ctx, argv[HEADERS], &packed) ||
      (JS_IsObject(argv[BYTES]) && !eddy__js_bytes(ctx, argv[BYTES], &body)))
    return JS_EXCEPTION;
  if (JS_IsObject(argv[STREAM])) {
    source = eddy__js_handle_get(ctx, argv[STREAM], &eddy__js_stream_type);
    if (!source)
      return JS_EXCEPTION;
  }

  const char *texts[AUTHORITIES + 1];
  size_t count;
  eddy_http_field *fields = unpack_fields(ctx, packed, &count);
  bool read = eddy__js_texts_read(ctx, argv, JS_COUNT(texts), texts) && fields;
  js_request *request = read ? eddy__js_request_new(ctx, &FETCH, argv[CALLBACK]) : NULL;
  JSValue started = JS_EXCEPTION;
  if (request) {
    eddy_fetch_options options = {
        .method = texts[METHOD],
        .headers = {fields, count},
        .body = {(const char *)body.data, body.size},
        .body_stream = source ? eddy__js_stream_take(source) : NULL,
        .redirect =
            JS_ToBool(ctx, argv[FOLLOW]) ? EDDY_REDIRECT_FOLLOW_WITH_HEADERS : EDDY_REDIRECT_MANUAL,
        .authorities.text = texts[AUTHORITIES],
        .system_authorities = true,
        .insecure = JS_ToBool(ctx, argv[INSECURE]),
    };
    eddy_id id = client.eddy_fetch_cb(texts[URL] ?: "", &options, fetched, request);
    started = eddy__js_request_started(request, id);
  }
  js_free(ctx, fields);
  eddy__js_texts_free(ctx, JS_COUNT(texts), texts);
  return started;
}

JS_BINDING(fetch) {
  static const JSCFunctionListEntry FUNCTIONS[] = {JS_CFUNC_DEF("fetch", 9, start_fetch)};
  return eddy__js_loaded(ctx, client_load())
             ? JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS))
             : -1;
}

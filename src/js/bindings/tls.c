/* binding:tls: contexts, and handshakes on the handle of a connection. */
#include "engine/shared_library.h"
#include "net/net.h"

#include <eddy/promise.h>
#include <eddy/scope.h>
#include <eddy/tls.h>
#include <stdio.h>

#define TLS_FUNCTIONS(X)                                                                           \
  X(eddy_tls_context_new)                                                                          \
  X(eddy_tls_context_retain)                                                                       \
  X(eddy_tls_context_release)                                                                      \
  X(eddy_tls_start_cb)                                                                             \
  X(eddy_tls_accept_cb)                                                                            \
  X(eddy_tls_describe)                                                                             \
  X(eddy_tls_peer_certificate)                                                                     \
  X(eddy_certificate_free)
SHARED_LIBRARY(tls, EDDY_LIBRARY("web"), TLS_FUNCTIONS)

/* --- Contexts --- */

typedef struct js_context {
  js_handle handle;
  eddy_tls_context *context;
} js_context;

static void close_context(js_handle *handle) {
  tls.eddy_tls_context_release(((js_context *)handle)->context);
}

static const js_handle_type CONTEXT = {"TLS context", sizeof(js_context), .close = close_context};

/* Leaves NULL for undefined. */
static bool read_context(JSContext *ctx, JSValueConst value, eddy_tls_context **context) {
  const js_context *handle =
      JS_IsUndefined(value) ? NULL : eddy__js_handle_get(ctx, value, &CONTEXT);
  *context = handle ? handle->context : NULL;
  return handle || JS_IsUndefined(value);
}

/* newContext(certificate, key, passphrase, authorities, ciphers, minVersion, maxVersion,
 * systemAuthorities) */
JS_FUNCTION(new_context) {
  enum { CERTIFICATE, KEY, PASSPHRASE, AUTHORITIES, CIPHERS, TEXT_COUNT };
  const char *texts[TEXT_COUNT];
  uint32_t min = 0, max = 0;
  bool read = eddy__js_texts_read(ctx, argv, TEXT_COUNT, texts) &&
              JS_ToUint32(ctx, &min, argv[TEXT_COUNT]) == 0 &&
              JS_ToUint32(ctx, &max, argv[TEXT_COUNT + 1]) == 0;
  js_context *handle = read ? eddy__js_handle_new(ctx, &CONTEXT) : NULL;
  eddy_tls_context_options options = {
      .certificate.text = texts[CERTIFICATE],
      .key.text = texts[KEY],
      .passphrase = texts[PASSPHRASE],
      .authorities.text = texts[AUTHORITIES],
      .system_authorities = JS_ToBool(ctx, argv[TEXT_COUNT + 2]),
      .ciphers = texts[CIPHERS],
      .min_version = min,
      .max_version = max,
  };
  int result = handle ? tls.eddy_tls_context_new(&options, &handle->context) : 0;
  eddy__js_texts_free(ctx, TEXT_COUNT, texts);
  if (result == 0)
    return handle ? handle->handle.object : JS_EXCEPTION;
  JSValue error = eddy__js_error(ctx, result);
  JS_FreeValue(ctx, handle->handle.object);
  return JS_Throw(ctx, error);
}

/* --- Choosing a context by name. The handshake's task must not run a script, so the question and
 * the answer each cross in a promise. --- */

typedef struct js_chooser {
  js_handle handle;
  eddy_promise *asked, *answered;
  eddy_id waiting;
  char name[256];
  eddy_tls_context *chosen;
} js_chooser;

static const js_handle_type CHOOSER;

static void close_chooser(js_handle *handle) {
  const js_chooser *self = (js_chooser *)handle;
  if (self->waiting > 0)
    eddy_cancel(self->waiting);
  eddy_promise_release(self->asked);
  eddy_promise_release(self->answered);
  tls.eddy_tls_context_release(self->chosen);
}

static int choose(const char *name, eddy_tls_context **context, void *data) {
  js_chooser *self = data;
  if (self->handle.closed)
    return -ECANCELED;
  snprintf(self->name, sizeof self->name, "%s", name);
  eddy_resolve(self->asked, (eddy_value){0});
  EDDY_TRY(eddy_await(eddy_promise_retain(self->answered), NULL));
  if (self->handle.closed)
    return -ECANCELED;
  *context = tls.eddy_tls_context_retain(self->chosen);
  return 0;
}

static JSValue to_name(JSContext *ctx, js_request *request, eddy_value *result) {
  const js_chooser *self = eddy__js_handle_get(ctx, request->kept, &CHOOSER);
  return self ? JS_NewString(ctx, self->name) : JS_EXCEPTION;
}

/* newChooser(callback) calls back with the name that the client asks for, if it does. */
JS_FUNCTION(new_chooser) {
  static const js_request_type NAME = {.syscall = "handshake", .convert = to_name};
  js_chooser *handle = eddy__js_handle_new(ctx, &CHOOSER);
  if (!handle)
    return JS_EXCEPTION;
  handle->asked = eddy_promise_new();
  handle->answered = eddy_promise_new();
  bool made = handle->asked && handle->answered;
  js_request *request = made ? eddy__js_request_new(ctx, &NAME, argv[0]) : NULL;
  if (!request) {
    JS_FreeValue(ctx, handle->handle.object);
    return JS_ThrowOutOfMemory(ctx);
  }
  request->kept = JS_DupValue(ctx, handle->handle.object);
  handle->waiting =
      eddy_await_cb(eddy_promise_retain(handle->asked), eddy__js_request_done, request);
  JS_FreeValue(ctx, eddy__js_request_started(request, handle->waiting));
  return handle->handle.object;
}

/* answer(context or undefined) */
JS_FUNCTION(answer) {
  js_chooser *handle = eddy__js_handle_get(ctx, self, &CHOOSER);
  eddy_tls_context *context;
  if (!handle || !read_context(ctx, argv[0], &context))
    return JS_EXCEPTION;
  if (!eddy_promise_settled(handle->answered)) {
    handle->chosen = tls.eddy_tls_context_retain(context);
    eddy_resolve(handle->answered, (eddy_value){0});
  }
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry CHOOSER_METHODS[] = {JS_CFUNC_DEF("answer", 1, answer)};
static const js_handle_type CHOOSER = {"TLS chooser", sizeof(js_chooser), CHOOSER_METHODS,
                                       JS_COUNT(CHOOSER_METHODS), .close = close_chooser};

/* --- Handshakes --- */

/* The connection's handle keeps the chooser alive for good, as the handshake borrows it. */
static bool use_chooser(JSContext *ctx, JSValueConst connection, JSValueConst chooser,
                        eddy_tls_options *options) {
  if (JS_IsUndefined(chooser))
    return true;
  options->choose = choose;
  options->data = eddy__js_handle_get(ctx, chooser, &CHOOSER);
  return options->data && JS_DefinePropertyValueStr(ctx, connection, "chooser",
                                                    JS_DupValue(ctx, chooser), JS_PROP_THROW) > 0;
}

/* secure(connection, isServer, context, verify, serverName, protocols, chooser) returns 0 or a
 * negative errno value. The connection's onopen() gets the outcome. */
JS_FUNCTION(secure) {
  enum { CONNECTION, IS_SERVER, CONTEXT_HANDLE, VERIFY, TEXTS, CHOOSER_HANDLE = TEXTS + 2 };
  eddy_tls_options options = {.timeout = EDDY_FOREVER}; /* the script has its own timer */
  uint32_t verify;
  if (JS_ToUint32(ctx, &verify, argv[VERIFY]))
    return JS_EXCEPTION;
  js_stream *handle = eddy__js_handle_get(ctx, argv[CONNECTION], &eddy__js_stream_type);
  if (!handle || !read_context(ctx, argv[CONTEXT_HANDLE], &options.context) ||
      !use_chooser(ctx, argv[CONNECTION], argv[CHOOSER_HANDLE], &options))
    return JS_EXCEPTION;
  const char *texts[2];
  int result = !eddy__js_texts_read(ctx, argv + TEXTS, 2, texts) ? -ENOMEM
               : handle->stream                                  ? 0
                                                                 : -ENOTCONN;
  if (result == 0) {
    options.verify = verify;
    options.host = texts[0];
    options.protocols = texts[1];
    eddy_id id = (JS_ToBool(ctx, argv[IS_SERVER]) ? tls.eddy_tls_accept_cb : tls.eddy_tls_start_cb)(
        eddy__js_stream_take(handle), &options, eddy__js_stream_opened, handle);
    result = eddy__js_stream_opening(handle, id);
  }
  eddy__js_texts_free(ctx, 2, texts);
  return JS_NewInt32(ctx, result);
}

static void set_text(JSContext *ctx, JSValueConst object, const char *name, const char *text) {
  JS_SetPropertyStr(ctx, object, name, text ? JS_NewString(ctx, text) : JS_UNDEFINED);
}

/* Returns what the handshake of a connection settled, or undefined. */
JS_FUNCTION(describe) {
  const js_stream *handle = eddy__js_handle_get(ctx, argv[0], &eddy__js_stream_type);
  eddy_tls_session session;
  if (!handle || !handle->stream || tls.eddy_tls_describe(handle->stream, &session) < 0)
    return handle ? JS_UNDEFINED : JS_EXCEPTION;
  JSValue object = JS_NewObject(ctx);
  set_text(ctx, object, "version", session.version);
  set_text(ctx, object, "cipher", session.cipher);
  set_text(ctx, object, "protocol", session.protocol);
  set_text(ctx, object, "serverName", session.server_name);
  set_text(ctx, object, "problem", session.problem);
  set_text(ctx, object, "problemText", session.problem_text);
  return object;
}

/* peerCertificate(connection, index) returns undefined past the end of the chain. */
JS_FUNCTION(peer_certificate) {
  uint32_t index;
  const js_stream *handle = JS_ToUint32(ctx, &index, argv[1])
                                ? NULL
                                : eddy__js_handle_get(ctx, argv[0], &eddy__js_stream_type);
  eddy_certificate *found;
  if (!handle || !handle->stream ||
      tls.eddy_tls_peer_certificate(handle->stream, index, &found) < 0)
    return handle ? JS_UNDEFINED : JS_EXCEPTION;
  JSValue object = JS_NewObject(ctx);
  set_text(ctx, object, "subject", found->subject);
  set_text(ctx, object, "issuer", found->issuer);
  set_text(ctx, object, "altNames", found->alt_names);
  set_text(ctx, object, "serial", found->serial);
  JS_SetPropertyStr(ctx, object, "notBefore", JS_NewInt64(ctx, found->not_before));
  JS_SetPropertyStr(ctx, object, "notAfter", JS_NewInt64(ctx, found->not_after));
  JSValue raw = eddy__js_buffer_copy(ctx, found->der, found->der_size);
  tls.eddy_certificate_free(found);
  if (!JS_IsException(raw) && JS_SetPropertyStr(ctx, object, "raw", raw) >= 0)
    return object;
  JS_FreeValue(ctx, object);
  return JS_EXCEPTION;
}

JS_BINDING(tls) {
  static const JSCFunctionListEntry EXPORTS[] = {
      JS_CFUNC_DEF("newContext", 8, new_context),
      JS_CFUNC_DEF("newChooser", 1, new_chooser),
      JS_CFUNC_DEF("secure", 7, secure),
      JS_CFUNC_DEF("describe", 1, describe),
      JS_CFUNC_DEF("peerCertificate", 2, peer_certificate),
      JS_PROP_INT32_DEF("VERIFY_DEFAULT", EDDY_TLS_VERIFY_DEFAULT, 0),
      JS_PROP_INT32_DEF("VERIFY_PEER", EDDY_TLS_VERIFY_PEER, 0),
      JS_PROP_INT32_DEF("REPORT_ONLY", EDDY_TLS_INSECURE_REPORT_ONLY, 0),
  };
  return eddy__js_loaded(ctx, tls_load())
             ? JS_SetPropertyFunctionList(ctx, exports, EXPORTS, JS_COUNT(EXPORTS))
             : -1;
}

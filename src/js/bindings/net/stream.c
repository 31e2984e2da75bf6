/* The handle of a connection. Its methods return a negative errno value if they fail, and it calls
 * onopen(errno, message), onread(buffer), onend(errno, message), and onflush(errno) after a
 * flush or shutdown. */
#include "../buffer/text.h"
#include "net.h"

#include <eddy/lowlevel/host.h>
#include <eddy/lowlevel/transport.h>
#include <stdlib.h>
#include <sys/param.h>

/* A script that closes or exits in the middle of a write has given it up, and must not wait long
 * for it. */
#define ABANDONED_WRITE_TIME EDDY_MS(500)

/* Returns NULL, without throwing, for a handle that is closed or not yet open. */
static js_stream *open_stream(JSContext *ctx, JSValueConst object) {
  js_stream *self = eddy__js_handle_get(ctx, object, &eddy__js_stream_type);
  if (!self)
    JS_FreeValue(ctx, JS_GetException(ctx));
  return self && self->stream ? self : NULL;
}

static void emit_outcome(js_stream *self, const char *name, int error) {
  if (self->handle.closed)
    return;
  JSContext *ctx = eddy__js_context(self->handle.js);
  JSValue arguments[] = {JS_NewInt32(ctx, error), JS_UNDEFINED};
  if (error) {
    eddy_error *details = eddy_error_take(error);
    arguments[1] = JS_NewString(ctx, eddy_error_message(details));
    eddy_error_release(details);
  }
  eddy__js_handle_emit(&self->handle, name, JS_COUNT(arguments), arguments);
}

/* --- Input --- */

static int input_arrived(int error, eddy_value result, void *data);

static bool await_input(js_stream *self) {
  return !self->reading || !self->stream || self->input.id ||
         eddy__js_watch_started(&self->input, &self->handle,
                                eddy_peek_cb(self->stream, 1, input_arrived, self));
}

/* With this much unread, more is likely waiting in the kernel. */
enum { BACKLOG_SIZE = 32 * 1024, BULK_SIZE = 256 * 1024 };

/* A script that never reads its socket still gets the first Buffer, and keeps it. So they grow only
 * with what it has taken. */
static size_t bulk_size(const js_stream *self) { return MIN(self->bytes_read / 4, BULK_SIZE); }

/* Reads on into the Buffer's own memory, which saves a copy and several calls of the script. */
static JSValue read_bulk(JSContext *ctx, js_stream *self) {
  size_t capacity = bulk_size(self);
  char *memory = malloc(capacity);
  if (!memory)
    return JS_ThrowOutOfMemory(ctx);
  size_t size = 0;
  ssize_t count;
  while (size < capacity &&
         (count = eddy_try_read(self->stream, memory + size, capacity - size)) > 0)
    size += count;
  self->bytes_read += (int64_t)size;
  memory = realloc(memory, size ?: 1) ?: memory;
  return eddy__js_buffer_adopt(ctx, memory, size, eddy_pointer(memory, free));
}

static JSValue read_unread(JSContext *ctx, js_stream *self, eddy_bytes unread) {
  eddy_stream_consume(self->stream, unread.size);
  self->bytes_read += (int64_t)unread.size;
  JSValue buffer = eddy__js_buffer_copy(ctx, unread.data, unread.size);
  eddy_stream_unread(self->stream); /* frees the memory, in case the script now stops reading */
  return buffer;
}

static void deliver_input(js_stream *self, int error) {
  eddy_bytes unread = eddy_stream_unread(self->stream);
  if (unread.size == 0) {
    self->reading = false;
    emit_outcome(self, "onend", error);
    return;
  }
  JSContext *ctx = eddy__js_context(self->handle.js);
  bool bulk = unread.size >= BACKLOG_SIZE && unread.size < bulk_size(self);
  JSValue buffer = bulk ? read_bulk(ctx, self) : read_unread(ctx, self, unread);
  eddy__js_handle_emit(&self->handle, "onread", 1, &buffer);
}

static int input_arrived(int error, eddy_value result, void *data) {
  js_stream *self = data;
  /* A child that was started meanwhile may have been given the bytes. */
  bool gone = !error && result.number > 0 && self->stream && !eddy_stream_unread(self->stream).size;
  if (self->reading && self->stream && error != -ECANCELED && !gone)
    deliver_input(self, error);
  self->input.id = 0;
  if (!await_input(self))
    eddy__js_handle_emit(&self->handle, "onend", 1, (JSValue[]){JS_EXCEPTION});
  eddy__js_handle_release(&self->handle);
  return 0;
}

static void stop_reading(js_stream *self) {
  self->reading = false;
  if (self->input.id)
    eddy_cancel(self->input.id);
}

JS_FUNCTION(read_start) {
  js_stream *handle = open_stream(ctx, self);
  if (!handle)
    return JS_UNDEFINED;
  handle->reading = true;
  return await_input(handle) ? JS_UNDEFINED : JS_EXCEPTION;
}

JS_FUNCTION(read_stop) {
  js_stream *handle = open_stream(ctx, self);
  if (handle)
    stop_reading(handle);
  return JS_UNDEFINED;
}

/* Puts bytes back, in front of the input that has not been delivered. */
JS_FUNCTION(push_back) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  const js_stream *handle = open_stream(ctx, self);
  return JS_NewInt32(ctx, handle ? eddy_stream_push_back(handle->stream, bytes.data, bytes.size)
                                 : -EBADF);
}

/* --- Output --- */

static int append(js_stream *self, const void *bytes, size_t size) {
  self->bytes_written += (int64_t)size;
  return size > 0 ? eddy_write_now(self->stream, bytes, size) : 0;
}

static int append_text(JSContext *ctx, js_stream *self, JSValueConst text, js_encoding encoding) {
  js_encoded encoded;
  if (!JS_IsString(text))
    return 0;
  if (!eddy__js_encode(ctx, text, encoding, &encoded)) {
    JS_FreeValue(ctx, JS_GetException(ctx));
    return -ENOMEM;
  }
  int result = append(self, encoded.data, encoded.size);
  eddy__js_encoded_free(ctx, &encoded);
  return result;
}

/* write(data, before, after) copies bytes or UTF-8 text, between two optional Latin-1 texts.
 * Returns 0, or 1 if the buffer is now over its bound, and the script should flush. */
JS_FUNCTION(write_data) {
  js_bytes bytes = {0};
  if (JS_IsObject(argv[0]) && !eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  js_stream *handle = open_stream(ctx, self);
  int result = handle ? append_text(ctx, handle, argv[1], JS_LATIN1) : -EBADF;
  result = result ?: append(handle, bytes.data, bytes.size);
  result = result ?: append_text(ctx, handle, argv[0], JS_UTF8);
  result = result ?: append_text(ctx, handle, argv[2], JS_LATIN1);
  return JS_NewInt32(ctx, result ?: eddy_stream_unsent(handle->stream) >= EDDY_STREAM_BUFFER);
}

static int flushed(int error, eddy_value result, void *data) {
  js_stream *self = data;
  if (self->stream && self->usual_close_timeout)
    eddy_stream_set_close_timeout(self->stream, self->usual_close_timeout);
  self->usual_close_timeout = 0;
  emit_outcome(self, "onflush", error);
  eddy__js_handle_release(&self->handle);
  return 0;
}

static int retain_if_started(js_stream *self, eddy_id id) {
  if (id < 0)
    return (int)id;
  eddy__js_handle_retain(&self->handle);
  return 0;
}

enum { FLUSH, SHUTDOWN };

static JSValue flush(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int how) {
  js_stream *handle = open_stream(ctx, self);
  if (!handle)
    return JS_NewInt32(ctx, -EBADF);
  if (how == FLUSH)
    handle->usual_close_timeout =
        eddy_stream_set_close_timeout(handle->stream, ABANDONED_WRITE_TIME);
  eddy_id id = (how == FLUSH ? eddy_flush_cb : eddy_shutdown_cb)(handle->stream, flushed, handle);
  return JS_NewInt32(ctx, retain_if_started(handle, id));
}

/* --- Opening and closing --- */

int eddy__js_stream_opening(js_stream *self, eddy_id id) {
  self->opening = id < 0 ? 0 : id;
  return retain_if_started(self, id);
}

int eddy__js_stream_opened(int error, eddy_value result, void *data) {
  js_stream *self = data;
  self->opening = 0;
  if (!error && !self->handle.closed)
    self->stream = eddy_value_take(&result).pointer;
  emit_outcome(self, "onopen", error);
  eddy_value_drop(result);
  eddy__js_handle_release(&self->handle);
  return 0;
}

/* connect(host, port, localHost, localPort) */
JS_FUNCTION(connect_to) {
  js_stream *handle = eddy__js_handle_get(ctx, self, &eddy__js_stream_type);
  if (!handle)
    return JS_EXCEPTION;
  eddy_address peer, local;
  eddy_connect_options options = {.local = JS_IsUndefined(argv[2]) ? NULL : &local};
  int result = handle->stream ? -EISCONN : handle->opening ? -EALREADY : 0;
  result = result ?: eddy__js_address_read(ctx, argv[0], argv[1], &peer);
  if (result == 0 && options.local)
    result = eddy__js_address_read(ctx, argv[2], argv[3], &local);
  if (result == 0)
    result = eddy__js_stream_opening(
        handle, eddy_connect_to_cb(&peer, 1, &options, eddy__js_stream_opened, handle));
  return JS_NewInt32(ctx, result);
}

/* Makes a connect that is under way end soon. */
JS_FUNCTION(abort_opening) {
  const js_stream *handle = eddy__js_handle_get(ctx, self, &eddy__js_stream_type);
  if (handle && handle->opening)
    eddy_cancel(handle->opening);
  return handle ? JS_UNDEFINED : JS_EXCEPTION;
}

eddy_stream *eddy__js_stream_take(js_stream *self) {
  eddy_stream *stream = self->stream;
  stop_reading(self);
  self->stream = NULL;
  return stream;
}

static void close_stream(js_handle *handle) {
  js_stream *self = (js_stream *)handle;
  if (self->opening)
    eddy_cancel(self->opening);
  eddy_stream_release(eddy__js_stream_take(self));
}

JS_FUNCTION(reset) {
  js_stream *handle = open_stream(ctx, self);
  if (handle) {
    /* What the script was told is written must not vanish because it is still gathered here. */
    eddy_flush_now();
    eddy_stream_reset(eddy__js_stream_take(handle));
  }
  return JS_UNDEFINED;
}

/* --- Properties and options --- */

enum { LOCAL, PEER };

static JSValue get_address(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv,
                           int end) {
  const js_stream *handle = open_stream(ctx, self);
  eddy_address address;
  if (!handle || (end == PEER ? eddy_stream_peer_address
                              : eddy_stream_local_address)(handle->stream, &address))
    return JS_UNDEFINED;
  return eddy__js_address_new(ctx, &address);
}

enum { DESCRIPTOR, BYTES_READ, BYTES_WRITTEN, UNSENT };

static JSValue get_number(JSContext *ctx, JSValueConst self, int which) {
  const js_stream *handle = open_stream(ctx, self);
  if (!handle)
    return JS_NewInt32(ctx, which == DESCRIPTOR ? -1 : 0);
  if (which == DESCRIPTOR)
    return JS_NewInt32(ctx, eddy_stream_descriptor(handle->stream));
  if (which == UNSENT)
    return JS_NewInt64(ctx, (int64_t)eddy_stream_unsent(handle->stream));
  return JS_NewInt64(ctx, which == BYTES_READ ? handle->bytes_read : handle->bytes_written);
}

JS_FUNCTION(set_no_delay) {
  const js_stream *handle = open_stream(ctx, self);
  return JS_NewInt32(ctx, handle ? eddy_stream_set_no_delay(handle->stream, JS_ToBool(ctx, argv[0]))
                                 : -EBADF);
}

/* setKeepAlive(enable, seconds) */
JS_FUNCTION(set_keep_alive) {
  enum { DEFAULT_IDLE_SECONDS = 7200 }; /* the kernel's own */
  int32_t seconds;
  if (JS_ToInt32(ctx, &seconds, argv[1]))
    return JS_EXCEPTION;
  const js_stream *handle = open_stream(ctx, self);
  eddy_time idle = EDDY_SECONDS(seconds > 0 ? seconds : DEFAULT_IDLE_SECONDS);
  idle = JS_ToBool(ctx, argv[0]) ? idle : 0;
  return JS_NewInt32(ctx, handle ? eddy_stream_set_keep_alive(handle->stream, idle) : -EBADF);
}

JS_FUNCTION(set_referenced) {
  js_stream *handle = eddy__js_handle_get(ctx, self, &eddy__js_stream_type);
  if (!handle)
    return JS_EXCEPTION;
  eddy__js_watch_set_referenced(&handle->input, JS_ToBool(ctx, argv[0]));
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry METHODS[] = {
    JS_CFUNC_DEF("connect", 4, connect_to),
    JS_CFUNC_DEF("abortOpening", 0, abort_opening),
    JS_CFUNC_DEF("readStart", 0, read_start),
    JS_CFUNC_DEF("readStop", 0, read_stop),
    JS_CFUNC_DEF("pushBack", 1, push_back),
    JS_CFUNC_DEF("write", 3, write_data),
    JS_CFUNC_MAGIC_DEF("flush", 0, flush, FLUSH),
    JS_CFUNC_MAGIC_DEF("shutdown", 0, flush, SHUTDOWN),
    JS_CFUNC_DEF("reset", 0, reset),
    JS_CFUNC_DEF("setNoDelay", 1, set_no_delay),
    JS_CFUNC_DEF("setKeepAlive", 2, set_keep_alive),
    JS_CFUNC_DEF("setReferenced", 1, set_referenced),
    JS_CFUNC_MAGIC_DEF("localAddress", 0, get_address, LOCAL),
    JS_CFUNC_MAGIC_DEF("peerAddress", 0, get_address, PEER),
    JS_CGETSET_MAGIC_DEF("fd", get_number, NULL, DESCRIPTOR),
    JS_CGETSET_MAGIC_DEF("bytesRead", get_number, NULL, BYTES_READ),
    JS_CGETSET_MAGIC_DEF("bytesWritten", get_number, NULL, BYTES_WRITTEN),
    JS_CGETSET_MAGIC_DEF("writeQueueSize", get_number, NULL, UNSENT),
};

const js_handle_type eddy__js_stream_type = {"stream", sizeof(js_stream), METHODS,
                                             JS_COUNT(METHODS), .close = close_stream};

JSValue eddy__js_stream_new(JSContext *ctx, eddy_stream *stream) {
  js_stream *self = eddy__js_handle_new(ctx, &eddy__js_stream_type);
  if (!self) {
    eddy_stream_release(stream);
    return JS_EXCEPTION;
  }
  self->stream = stream;
  return self->handle.object;
}

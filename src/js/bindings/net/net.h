/* What the bindings for sockets, names, TLS and HTTP share. */
#ifndef EDDY_JS_NET_H
#define EDDY_JS_NET_H

#include "binding.h"

#include <eddy/net.h>

/* Reads an address from an IP address and a port, or from a path if `port` is undefined. Returns 0
 * or a negative errno value, and never throws. */
int eddy__js_address_read(JSContext *ctx, JSValueConst host, JSValueConst port,
                          eddy_address *address);

/* Returns {address, family, port}, or undefined unless it is an IP address. */
JSValue eddy__js_address_new(JSContext *ctx, const eddy_address *address);

/* Converts the arguments that are strings, and gives NULL for others. Whatever the outcome,
 * eddy__js_texts_free() must follow. */
bool eddy__js_texts_read(JSContext *ctx, JSValueConst *argv, int count, const char **texts);
void eddy__js_texts_free(JSContext *ctx, int count, const char **texts);

/* A wait that a handle starts again and again, such as for input or for clients. */
typedef struct js_watch {
  eddy_id id; /* 0 unless it is under way */
  bool unreferenced;
} js_watch;

/* Takes what the start of the wait returned. If it did start, the handle is retained, and the
 * callback must release it. If not, the handle would hear nothing more, so this throws and returns
 * false, unless the script is ending. */
bool eddy__js_watch_started(js_watch *watch, js_handle *handle, eddy_id id);

/* Says whether the wait, now and later, keeps the loop alive. */
void eddy__js_watch_set_referenced(js_watch *watch, bool referenced);

/* The handle of a connection. */
typedef struct js_stream {
  js_handle handle;
  eddy_stream *stream; /* NULL while it is being opened */
  eddy_id opening;     /* the connect or handshake under way */
  js_watch input;
  bool reading;
  eddy_time usual_close_timeout; /* while a write waits for its flush; else 0 */
  int64_t bytes_read, bytes_written;
} js_stream;

extern const js_handle_type eddy__js_stream_type;

/* Returns a new handle, and takes over `stream`, which may be NULL. */
JSValue eddy__js_stream_new(JSContext *ctx, eddy_stream *stream);

/* Takes what the start of a connect or handshake returned. Returns 0 or its failure. */
int eddy__js_stream_opening(js_stream *self, eddy_id id);

/* The callback for that start, with the handle as its data. Calls onopen(errno, message). */
int eddy__js_stream_opened(int error, eddy_value result, void *data);

/* Stops reading, and takes the stream out of the handle. Returns NULL if it has none. */
eddy_stream *eddy__js_stream_take(js_stream *self);

/* Returns a handle that accepts clients at once, and takes over `listener`. */
JSValue eddy__js_listener_new(JSContext *ctx, eddy_listener *listener);

#endif

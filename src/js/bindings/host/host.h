/* What the files behind <eddy/js_host.h> share. lib/internal/host.js is their other half. */
#ifndef EDDY_JS_HOST_HOST_H
#define EDDY_JS_HOST_HOST_H

#include "engine/runtime.h"

#include <eddy/js_host.h>

#define HOST_MODULE "internal/host"

/* Returns a copy of `value` in one block, for free(), or NULL. It throws nothing. */
eddy_js_value *eddy__js_host_copy(eddy_js_value value);

/* Returns such a copy of a script's value. */
eddy_js_value *eddy__js_to_host(JSContext *ctx, JSValueConst value);

JSValue eddy__js_from_host(JSContext *ctx, eddy_js_value value);

/* Returns an error, for the caller to release, for what a script threw. It throws nothing. */
eddy_error *eddy__js_host_error(JSContext *ctx, JSValueConst thrown);

#endif

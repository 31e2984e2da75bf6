/* binding:zlib: a codec is fed input, and then stepped until it leaves room in its output. It works
 * on copies, because the script may change or free its bytes while the pool runs. */
#include "engine/shared_library.h"
#include "zlib/codec.h"

#include <eddy/pool.h>
#include <zlib.h>

#define CHECKSUM_FUNCTIONS(X) X(crc32_z)
SHARED_LIBRARY(checksums, "libz.so.1", CHECKSUM_FUNCTIONS)

#define MOST_SETTINGS 32

typedef struct codec_handle {
  js_handle handle;
  const js_codec_type *type;
  js_codec codec;
  uint8_t *fed, *output;
  bool busy; /* a step is on the pool, and releases the codec if it is closed meanwhile */
} codec_handle;

static const js_handle_type CODEC;

static void release_codec(js_handle *handle) {
  codec_handle *owner = (codec_handle *)handle;
  if (owner->busy)
    return;
  JSContext *ctx = eddy__js_context(handle->js);
  owner->type->close(&owner->codec);
  js_free(ctx, owner->codec.dictionary.data);
  js_free(ctx, owner->fed);
  js_free(ctx, owner->output);
}

static bool copy_bytes(JSContext *ctx, JSValueConst value, js_bytes *copy) {
  js_bytes given;
  uint8_t *data = eddy__js_bytes(ctx, value, &given) ? js_malloc(ctx, given.size + 1) : NULL;
  if (data)
    *copy = (js_bytes){memcpy(data, given.data, given.size), given.size};
  return data != NULL;
}

static codec_handle *idle_codec(JSContext *ctx, JSValueConst object) {
  codec_handle *owner = eddy__js_handle_get(ctx, object, &CODEC);
  if (!owner || !owner->busy)
    return owner;
  eddy__js_throw_system(ctx, -EBUSY, "zlib", JS_UNDEFINED);
  return NULL;
}

/* (mode, an Int32Array of settings, dictionary) */
JS_FUNCTION(open_codec) {
  int32_t mode = 0, settings[MOST_SETTINGS];
  js_bytes given;
  if (JS_ToInt32(ctx, &mode, argv[0]) || !eddy__js_bytes(ctx, argv[1], &given))
    return JS_EXCEPTION;
  size_t size = given.size < sizeof settings ? given.size : sizeof settings;
  memcpy(settings, given.data, size);
  codec_handle *owner = eddy__js_handle_new(ctx, &CODEC);
  if (!owner)
    return JS_EXCEPTION;
  owner->codec.mode = mode;
  owner->type = mode == JS_BROTLI_ENCODE   ? &eddy__js_brotli_encoder
                : mode == JS_BROTLI_DECODE ? &eddy__js_brotli_decoder
                                           : &eddy__js_zlib_codec;
  if (copy_bytes(ctx, argv[2], &owner->codec.dictionary)) {
    int error = owner->type->open(&owner->codec, settings, size / sizeof *settings);
    if (!error)
      return owner->handle.object;
    JS_Throw(ctx, eddy__js_error(ctx, error));
  }
  JS_FreeValue(ctx, owner->handle.object);
  return JS_EXCEPTION;
}

/* (a Uint8Array, flush): replaces the input. */
JS_FUNCTION(feed) {
  codec_handle *owner = idle_codec(ctx, self);
  if (!owner || !copy_bytes(ctx, argv[0], &owner->codec.input))
    return JS_EXCEPTION;
  js_free(ctx, owner->fed);
  owner->fed = owner->codec.input.data;
  return JS_ToInt32(ctx, &owner->codec.flush, argv[1]) ? JS_EXCEPTION : JS_UNDEFINED;
}

static int run_step(void *data) {
  codec_handle *owner = data;
  owner->type->step(&owner->codec);
  return 0;
}

/* Gives {output, unread, ended}, and `problem` and `errno` after a failure. */
static JSValue step_result(JSContext *ctx, codec_handle *owner) {
  const js_codec *codec = &owner->codec;
  JSValue output = eddy__js_buffer_copy(ctx, owner->output, codec->output.data - owner->output);
  js_free(ctx, owner->output);
  owner->output = NULL;
  if (JS_IsException(output))
    return output;
  JSValue result = JS_NewObject(ctx);
  JS_SetPropertyStr(ctx, result, "output", output);
  JS_SetPropertyStr(ctx, result, "unread", JS_NewUint32(ctx, codec->input.size));
  JS_SetPropertyStr(ctx, result, "ended", JS_NewBool(ctx, codec->ended));
  if (codec->problem) {
    JS_SetPropertyStr(ctx, result, "problem", JS_NewString(ctx, codec->problem));
    JS_SetPropertyStr(ctx, result, "errno", JS_NewInt32(ctx, codec->error));
  }
  return result;
}

typedef struct step_request {
  js_request request;
  codec_handle *owner; /* until the step is over */
} step_request;

static void end_step(JSContext *ctx, js_request *request) {
  codec_handle *owner = ((step_request *)request)->owner;
  ((step_request *)request)->owner = NULL;
  if (!owner)
    return;
  owner->busy = false;
  if (owner->handle.closed)
    release_codec(&owner->handle);
}

/* Ends the step before the callback runs, which may start the next. */
static JSValue finish_step(JSContext *ctx, js_request *request, eddy_value *unused) {
  JSValue result = step_result(ctx, ((step_request *)request)->owner);
  end_step(ctx, request);
  return result;
}

/* (room, callback): makes up to `room` bytes, on the pool if there is a callback. */
JS_FUNCTION(step) {
  static const js_request_type STEP = {"zlib", sizeof(step_request), finish_step, end_step};
  uint32_t room = 0;
  codec_handle *owner = JS_ToUint32(ctx, &room, argv[0]) ? NULL : idle_codec(ctx, self);
  if (!owner)
    return JS_EXCEPTION;
  js_free(ctx, owner->output);
  owner->output = js_malloc(ctx, (size_t)room + 1);
  if (!owner->output)
    return JS_EXCEPTION;
  owner->codec.output = (js_bytes){owner->output, room};
  if (!JS_IsFunction(ctx, argv[1])) {
    run_step(owner);
    return step_result(ctx, owner);
  }
  step_request *work = eddy__js_request_new(ctx, &STEP, argv[1]);
  if (!work)
    return JS_EXCEPTION;
  work->owner = owner;
  work->request.kept = JS_DupValue(ctx, self);
  owner->busy = true;
  eddy_id id = eddy_work_cb(EDDY_LANE_CPU, run_step, owner, eddy__js_request_done, work);
  return eddy__js_request_started(&work->request, id);
}

/* (level, strategy) */
JS_FUNCTION(tune) {
  int32_t level = 0, strategy = 0;
  if (JS_ToInt32(ctx, &level, argv[0]) || JS_ToInt32(ctx, &strategy, argv[1]))
    return JS_EXCEPTION;
  codec_handle *owner = idle_codec(ctx, self);
  if (!owner)
    return JS_EXCEPTION;
  eddy__js_zlib_tune(&owner->codec, level, strategy);
  return JS_UNDEFINED;
}

static const JSCFunctionListEntry CODEC_METHODS[] = {
    JS_CFUNC_DEF("feed", 2, feed),
    JS_CFUNC_DEF("step", 2, step),
    JS_CFUNC_DEF("tune", 2, tune),
};
static const js_handle_type CODEC = {"codec", sizeof(codec_handle), CODEC_METHODS,
                                     JS_COUNT(CODEC_METHODS), .close = release_codec};

/* (bytes, the checksum so far) */
JS_FUNCTION(checksum) {
  int error = checksums_load();
  if (error)
    return JS_Throw(ctx, eddy__js_error(ctx, error));
  uint32_t sum = 0;
  js_bytes bytes;
  if (JS_ToUint32(ctx, &sum, argv[1]) || !eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  return JS_NewUint32(ctx, checksums.crc32_z(sum, bytes.data, bytes.size));
}

JS_BINDING(zlib) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("open", 3, open_codec),
      JS_CFUNC_DEF("crc32", 2, checksum),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

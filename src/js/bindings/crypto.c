/* binding:crypto. Random bytes come from the kernel, so only hashing loads OpenSSL. */
#include "buffer/text.h"
#include "engine/shared_library.h"

#include <eddy/digest.h>
#include <eddy/pool.h>
#include <sys/random.h>

#define WEB_FUNCTIONS(X)                                                                           \
  X(eddy_digest_new)                                                                               \
  X(eddy_digest_copy)                                                                              \
  X(eddy_digest_free)                                                                              \
  X(eddy_digest_size)                                                                              \
  X(eddy_digest_extendable)                                                                        \
  X(eddy_digest_update)                                                                            \
  X(eddy_digest_finish) X(eddy_digest_names) X(eddy_derive_key)
SHARED_LIBRARY(web, EDDY_LIBRARY("web"), WEB_FUNCTIONS)

static JSValue throw_failure(JSContext *ctx, int code) {
  return JS_Throw(ctx, eddy__js_error(ctx, code));
}

static bool load(JSContext *ctx) {
  int error = web_load();
  if (error)
    throw_failure(ctx, error);
  return !error;
}

JS_FUNCTION(fill_random) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, argv[0], &bytes))
    return JS_EXCEPTION;
  for (size_t done = 0; done < bytes.size;) {
    ssize_t count = getrandom(bytes.data + done, bytes.size - done, 0);
    if (count >= 0)
      done += count;
    else if (errno != EINTR)
      return eddy__js_throw_system(ctx, -errno, "getrandom", JS_UNDEFINED);
  }
  return JS_UNDEFINED;
}

/* Compares two Uint8Arrays in a time that depends only on their size. */
JS_FUNCTION(same_bytes) {
  js_bytes first, second;
  if (!eddy__js_bytes(ctx, argv[0], &first) || !eddy__js_bytes(ctx, argv[1], &second))
    return JS_EXCEPTION;
  volatile uint8_t difference = first.size != second.size;
  for (size_t i = 0; i < first.size && i < second.size; i++)
    difference |= first.data[i] ^ second.data[i];
  return JS_NewBool(ctx, difference == 0);
}

/* --- Digests --- */

typedef struct digest_handle {
  js_handle handle;
  eddy_digest *digest;
} digest_handle;

static const js_handle_type DIGEST;

static void close_digest(js_handle *handle) {
  web.eddy_digest_free(((digest_handle *)handle)->digest);
}

static JSValue wrap_digest(JSContext *ctx, eddy_digest *digest) {
  digest_handle *made = eddy__js_handle_new(ctx, &DIGEST);
  if (!made) {
    web.eddy_digest_free(digest);
    return JS_EXCEPTION;
  }
  made->digest = digest;
  return made->handle.object;
}

static eddy_digest *digest_of(JSContext *ctx, JSValueConst object) {
  const digest_handle *found = eddy__js_handle_get(ctx, object, &DIGEST);
  return found ? found->digest : NULL;
}

/* (name, key): a hash, or an HMAC if there is a key. Gives undefined for an unknown name. */
JS_FUNCTION(new_digest) {
  const char *name = load(ctx) ? JS_ToCString(ctx, argv[0]) : NULL;
  js_bytes key = {0};
  if (!name || (!JS_IsUndefined(argv[1]) && !eddy__js_bytes(ctx, argv[1], &key))) {
    JS_FreeCString(ctx, name);
    return JS_EXCEPTION;
  }
  eddy_digest *digest = NULL;
  int error = web.eddy_digest_new(name, key.data, key.size, &digest);
  JS_FreeCString(ctx, name);
  if (error)
    return error == -ENOTSUP ? JS_UNDEFINED : throw_failure(ctx, error);
  return wrap_digest(ctx, digest);
}

/* Takes bytes, or a string as UTF-8. */
JS_FUNCTION(update_digest) {
  eddy_digest *digest = digest_of(ctx, self);
  int error = 0;
  js_encoded text;
  js_bytes bytes;
  if (digest && JS_IsString(argv[0]) && eddy__js_encode(ctx, argv[0], JS_UTF8, &text)) {
    error = web.eddy_digest_update(digest, text.data, text.size);
    eddy__js_encoded_free(ctx, &text);
  } else if (digest && !JS_IsString(argv[0]) && eddy__js_bytes(ctx, argv[0], &bytes)) {
    error = web.eddy_digest_update(digest, bytes.data, bytes.size);
  } else {
    return JS_EXCEPTION;
  }
  return error ? throw_failure(ctx, error) : JS_UNDEFINED;
}

/* Fills a Buffer with the result, and closes the handle. */
JS_FUNCTION(finish_digest) {
  js_bytes result;
  digest_handle *found =
      eddy__js_bytes(ctx, argv[0], &result) ? eddy__js_handle_get(ctx, self, &DIGEST) : NULL;
  if (!found)
    return JS_EXCEPTION;
  int error = web.eddy_digest_finish(found->digest, result.data, result.size);
  eddy__js_handle_close(&found->handle);
  return error ? throw_failure(ctx, error) : JS_DupValue(ctx, argv[0]);
}

JS_FUNCTION(copy_digest) {
  eddy_digest *digest = digest_of(ctx, self), *copy = NULL;
  if (!digest)
    return JS_EXCEPTION;
  return web.eddy_digest_copy(digest, &copy) ? JS_ThrowOutOfMemory(ctx) : wrap_digest(ctx, copy);
}

JS_FUNCTION(digest_size) {
  const eddy_digest *digest = digest_of(ctx, self);
  return digest ? JS_NewUint32(ctx, web.eddy_digest_size(digest)) : JS_EXCEPTION;
}

JS_FUNCTION(digest_extendable) {
  const eddy_digest *digest = digest_of(ctx, self);
  return digest ? JS_NewBool(ctx, web.eddy_digest_extendable(digest)) : JS_EXCEPTION;
}

static const JSCFunctionListEntry DIGEST_METHODS[] = {
    JS_CFUNC_DEF("update", 1, update_digest),
    JS_CFUNC_DEF("finish", 1, finish_digest),
    JS_CFUNC_DEF("copy", 0, copy_digest),
    JS_CFUNC_DEF("size", 0, digest_size),
    JS_CFUNC_DEF("extendable", 0, digest_extendable),
};
static const js_handle_type DIGEST = {"digest", sizeof(digest_handle), DIGEST_METHODS,
                                      JS_COUNT(DIGEST_METHODS), .close = close_digest};

typedef struct name_list {
  JSContext *ctx;
  JSValue array;
  uint32_t count;
} name_list;

static void add_name(const char *name, void *data) {
  name_list *list = data;
  JS_SetPropertyUint32(list->ctx, list->array, list->count++, JS_NewString(list->ctx, name));
}

JS_FUNCTION(hash_names) {
  name_list list = {.ctx = ctx, .array = load(ctx) ? JS_NewArray(ctx) : JS_EXCEPTION};
  if (!JS_IsException(list.array))
    web.eddy_digest_names(add_name, &list);
  return list.array;
}

/* --- Key derivation --- */

/* The arguments of derive(). The numbers come first, then the bytes. */
enum {
  KIND,
  KEY_SIZE,
  COST,
  BLOCK_SIZE,
  PARALLELISM,
  MAX_MEMORY,
  SECRET,
  SALT,
  INFO,
  HASH,
  CALLBACK
};

/* Has its own copies, because the script may change or free its bytes while the pool works. */
typedef struct derivation_request {
  js_request request;
  eddy_derivation derivation;
  js_bytes inputs[HASH - SECRET], key;
} derivation_request;

static void free_derivation(JSContext *ctx, js_request *request) {
  derivation_request *work = (derivation_request *)request;
  for (int i = 0; i < JS_COUNT(work->inputs); i++)
    js_free(ctx, work->inputs[i].data);
  js_free(ctx, work->key.data);
  JS_FreeCString(ctx, work->derivation.hash);
}

static bool read_derivation(JSContext *ctx, JSValueConst *argv, derivation_request *work) {
  uint64_t numbers[SECRET];
  for (int i = 0; i < SECRET; i++) {
    if (JS_ToIndex(ctx, &numbers[i], argv[i]))
      return false;
  }
  js_bytes *inputs = work->inputs, given;
  for (int i = 0; i < JS_COUNT(work->inputs); i++) {
    if (!eddy__js_bytes(ctx, argv[SECRET + i], &given) ||
        !(inputs[i].data = js_malloc(ctx, given.size + 1)))
      return false;
    memcpy(inputs[i].data, given.data, inputs[i].size = given.size);
  }
  work->key = (js_bytes){js_malloc(ctx, numbers[KEY_SIZE] + 1), numbers[KEY_SIZE]};
  work->derivation = (eddy_derivation){
      .kind = numbers[KIND] % (EDDY_HKDF + 1),
      .hash = JS_ToCString(ctx, argv[HASH]),
      .secret = inputs[0].data,
      .secret_size = inputs[0].size,
      .salt = inputs[1].data,
      .salt_size = inputs[1].size,
      .info = inputs[2].data,
      .info_size = inputs[2].size,
      .cost = numbers[COST],
      .block_size = numbers[BLOCK_SIZE],
      .parallelism = numbers[PARALLELISM],
      .max_memory = numbers[MAX_MEMORY],
  };
  return work->key.data && work->derivation.hash;
}

static int run_derivation(void *data) {
  derivation_request *work = data;
  return web.eddy_derive_key(&work->derivation, work->key.data, work->key.size);
}

static JSValue derived_key(JSContext *ctx, js_request *request, eddy_value *result) {
  const js_bytes *key = &((derivation_request *)request)->key;
  return eddy__js_buffer_copy(ctx, key->data, key->size);
}

/* Derives on the pool if there is a callback, and else returns the key. */
JS_FUNCTION(derive) {
  static const js_request_type DERIVE = {"derive", sizeof(derivation_request), derived_key,
                                         free_derivation};
  derivation_request work = {0};
  JSValue result = JS_EXCEPTION;
  bool ready = load(ctx) && read_derivation(ctx, argv, &work);
  if (ready && JS_IsFunction(ctx, argv[CALLBACK])) {
    derivation_request *kept = eddy__js_request_new(ctx, &DERIVE, argv[CALLBACK]);
    if (kept) {
      work.request = kept->request;
      *kept = work;
      eddy_id id = eddy_work_cb(EDDY_LANE_CPU, run_derivation, kept, eddy__js_request_done, kept);
      return eddy__js_request_started(&kept->request, id);
    }
  } else if (ready) {
    int error = run_derivation(&work);
    result = error ? throw_failure(ctx, error) : derived_key(ctx, &work.request, NULL);
  }
  free_derivation(ctx, &work.request);
  return result;
}

JS_BINDING(crypto) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("fillRandom", 1, fill_random),   JS_CFUNC_DEF("sameBytes", 2, same_bytes),
      JS_CFUNC_DEF("newDigest", 2, new_digest),     JS_CFUNC_DEF("hashNames", 0, hash_names),
      JS_CFUNC_DEF("derive", CALLBACK + 1, derive),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

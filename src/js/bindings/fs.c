/* binding:fs: one function for each row of OPERATIONS. Its first argument says how to run it: null
 * blocks, undefined gives a promise, and a function is called back. */
#include "fs/fs.h"
#include "buffer/text.h"
#include "engine/output.h"
#include "engine/runtime.h"

#include <eddy/lowlevel/descriptor.h>
#include <eddy/signal.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

/* `signature` has a letter for each further argument:
 *
 *   p  a path or descriptor    t  a target path    f  flags     m  a mode
 *   u  a user    g  a group    a  the access time  w  the modification time
 *   b  bytes, as a view or a string, or an array of views
 *   s  how many of the bytes to skip               n  how many of the rest to use
 *   o  an offset in the file   l  a length         d  whether to sync
 *   x  whether to give the converter's alternate form
 *   q  whether a failure to find the file gives false */
typedef struct operation {
  const char *name, *syscall, *signature;
  eddy_fs_kind kind;
  fs_converter *convert; /* NULL gives undefined */
  bool no_follow;
} operation;

static const operation OPERATIONS[] = {
    {"open", "open", "pfm", EDDY_FS_OPEN, .convert = eddy__js_fs_number},
    {"opendir", "opendir", "pf", EDDY_FS_OPEN, .convert = eddy__js_fs_number},
    {"close", "close", "p", .kind = EDDY_FS_CLOSE},
    {"read", "read", "pobsn", EDDY_FS_READ, .convert = eddy__js_fs_number},
    {"write", "write", "pobsn", EDDY_FS_WRITE, .convert = eddy__js_fs_number},
    {"readFile", "open", "pfx", EDDY_FS_READ_FILE, .convert = eddy__js_fs_contents},
    {"writeFile", "open", "pfmdb", .kind = EDDY_FS_WRITE_FILE},
    {"fsync", "fsync", "p", .kind = EDDY_FS_SYNC},
    {"fdatasync", "fdatasync", "p", .kind = EDDY_FS_SYNC_DATA},
    {"truncate", "open", "pl", .kind = EDDY_FS_TRUNCATE},
    {"ftruncate", "ftruncate", "pl", .kind = EDDY_FS_TRUNCATE},
    {"stat", "stat", "pxq", EDDY_FS_STAT, .convert = eddy__js_fs_info},
    {"lstat", "lstat", "pxq", EDDY_FS_STAT, eddy__js_fs_info, .no_follow = true},
    {"fstat", "fstat", "px", EDDY_FS_STAT, .convert = eddy__js_fs_info},
    {"statfs", "statfs", "px", EDDY_FS_STATFS, .convert = eddy__js_fs_volume},
    {"access", "access", "pmq", .kind = EDDY_FS_ACCESS},
    {"chmod", "chmod", "pm", .kind = EDDY_FS_CHMOD},
    {"fchmod", "fchmod", "pm", .kind = EDDY_FS_CHMOD},
    {"chown", "chown", "pug", .kind = EDDY_FS_CHOWN},
    {"lchown", "lchown", "pug", EDDY_FS_CHOWN, .no_follow = true},
    {"fchown", "fchown", "pug", .kind = EDDY_FS_CHOWN},
    {"utimes", "utime", "paw", .kind = EDDY_FS_SET_TIMES},
    {"lutimes", "lutime", "paw", EDDY_FS_SET_TIMES, .no_follow = true},
    {"futimes", "futime", "paw", .kind = EDDY_FS_SET_TIMES},
    {"rename", "rename", "pt", .kind = EDDY_FS_RENAME},
    {"link", "link", "pt", .kind = EDDY_FS_LINK},
    {"symlink", "symlink", "pt", .kind = EDDY_FS_SYMLINK},
    {"copyFile", "copyfile", "ptf", .kind = EDDY_FS_COPY},
    {"readlink", "readlink", "px", EDDY_FS_READLINK, .convert = eddy__js_fs_name},
    {"realpath", "realpath", "px", EDDY_FS_REALPATH, .convert = eddy__js_fs_name},
    {"resolveLinks", "lstat", "px", EDDY_FS_REALPATH, .convert = eddy__js_fs_name},
    {"unlink", "unlink", "p", .kind = EDDY_FS_UNLINK},
    {"mkdir", "mkdir", "pm", .kind = EDDY_FS_MKDIR},
    {"mkdirAll", "mkdir", "pm", EDDY_FS_MKDIR_ALL, .convert = eddy__js_fs_number},
    {"mkdtemp", "mkdtemp", "px", EDDY_FS_TEMP_DIR, .convert = eddy__js_fs_name},
    {"rmdir", "rmdir", "p", .kind = EDDY_FS_RMDIR},
    {"removeAll", "rmdir", "p", .kind = EDDY_FS_REMOVE_ALL},
    {"list", "scandir", "px", EDDY_FS_LIST, .convert = eddy__js_fs_entries},
    {"listSome", "readdir", "px", EDDY_FS_LIST_SOME, .convert = eddy__js_fs_entries},
};

/* What is needed to conclude a request. */
typedef struct call {
  js_request request;
  const operation *operation;
  bool alternate, quiet;
  int error;
  js_encoded text;     /* a string that is being written */
  struct iovec staged; /* stands for the script's bytes, unless the call blocks */
  size_t skipped;
} call;

/* What is needed only to start one. */
typedef struct arguments {
  eddy_fs_request request;
  struct iovec single, *several;
} arguments;

/* Returns a copy to free with js_free(). lib has refused NUL bytes. */
static const char *path_from(JSContext *ctx, JSValueConst value) {
  js_bytes bytes;
  js_encoded text;
  if (!JS_IsString(value))
    return eddy__js_bytes(ctx, value, &bytes) ? js_strndup(ctx, (char *)bytes.data, bytes.size)
                                              : NULL;
  if (!eddy__js_encode(ctx, value, JS_UTF8, &text))
    return NULL;
  char *copy = js_strndup(ctx, (const char *)text.data, text.size);
  eddy__js_encoded_free(ctx, &text);
  return copy;
}

static bool read_view(JSContext *ctx, JSValueConst view, struct iovec *buffer) {
  js_bytes bytes;
  if (!eddy__js_bytes(ctx, view, &bytes))
    return false;
  *buffer = (struct iovec){bytes.data, bytes.size};
  return true;
}

static bool read_views(JSContext *ctx, JSValueConst list, arguments *given) {
  uint32_t count;
  if (JS_ToUint32(ctx, &count, JS_GetPropertyStr(ctx, list, "length")))
    return false;
  given->request.buffers = given->several = js_malloc(ctx, (count + 1UL) * sizeof(struct iovec));
  given->request.count = count;
  bool read = given->several != NULL;
  for (uint32_t i = 0; read && i < count; i++) {
    JSValue view = JS_GetPropertyUint32(ctx, list, i);
    read = read_view(ctx, view, &given->several[i]);
    JS_FreeValue(ctx, view);
  }
  return read;
}

static bool read_bytes(JSContext *ctx, JSValueConst value, call *self, arguments *given) {
  self->request.kept = JS_DupValue(ctx, value);
  if (JS_IsArray(ctx, value) > 0)
    return read_views(ctx, value, given);
  given->request.buffers = &given->single;
  given->request.count = 1;
  if (!JS_IsString(value))
    return read_view(ctx, value, &given->single);
  js_encoded text;
  if (!eddy__js_encode(ctx, value, JS_UTF8, &text))
    return false;
  self->text = text;
  given->single = (struct iovec){(void *)text.data, text.size};
  return true;
}

static bool read_time(JSContext *ctx, JSValueConst value, struct timespec *time) {
  double seconds;
  if (JS_ToFloat64(ctx, &seconds, value))
    return false;
  /* A double has no more than microseconds left at today's dates. */
  int64_t micros = (int64_t)fmax(fmin(round(seconds * 1e6), 9e18), -9e18);
  int64_t fraction = (micros % 1000000 + 1000000) % 1000000;
  *time = (struct timespec){(micros - fraction) / 1000000, fraction * 1000};
  return true;
}

static void store_number(char letter, int64_t number, call *self, arguments *given) {
  eddy_fs_request *request = &given->request;
  size_t bounded = (size_t)number < given->single.iov_len ? (size_t)number : given->single.iov_len;
  switch (letter) {
  // clang-format off
  case 'p': request->fd = (int)number; break;
  case 'f': request->flags = (int)number; break;
  case 'm': request->mode = (mode_t)number; break;
  case 'u': request->uid = (uid_t)number; break;
  case 'g': request->gid = (gid_t)number; break;
  case 'o': request->offset = number; break;
  case 'l': request->length = number; break;
  case 'd': request->durable = number; break;
  case 'x': self->alternate = number; break;
  case 'q': self->quiet = number; break;
  case 'n': given->single.iov_len = bounded; break;
  // clang-format on
  default:
    self->skipped = bounded;
    given->single =
        (struct iovec){(char *)given->single.iov_base + bounded, given->single.iov_len - bounded};
  }
}

static bool read_argument(JSContext *ctx, char letter, JSValueConst value, call *self,
                          arguments *given) {
  eddy_fs_request *request = &given->request;
  if (letter == 'p' && !JS_IsNumber(value)) {
    self->request.path = JS_DupValue(ctx, value);
    return (request->path = path_from(ctx, value)) != NULL;
  }
  if (letter == 't') {
    self->request.dest = JS_DupValue(ctx, value);
    return (request->target = path_from(ctx, value)) != NULL;
  }
  if (letter == 'b')
    return read_bytes(ctx, value, self, given);
  if (letter == 'a' || letter == 'w')
    return read_time(ctx, value, letter == 'a' ? &request->accessed : &request->modified);
  int64_t number;
  if (JS_ToInt64Ext(ctx, &number, value))
    return false;
  store_number(letter, number, self, given);
  return true;
}

static JSValue throw_failure(JSContext *ctx, const call *self) {
  const js_request *request = &self->request;
  JSValue details[] = {JS_NewString(ctx, self->operation->name), JS_NewInt32(ctx, self->error),
                       JS_NewString(ctx, self->operation->syscall), request->path, request->dest};
  JSValue error =
      eddy__js_invoke(ctx, "internal/fs/failures", "failure", JS_COUNT(details), details);
  JS_FreeValue(ctx, details[0]);
  JS_FreeValue(ctx, details[2]);
  return JS_IsException(error) ? error : JS_Throw(ctx, error);
}

static JSValue conclude(JSContext *ctx, js_request *request, eddy_value *result) {
  const call *self = (call *)request;
  if (self->quiet && (self->error == -ENOENT || self->error == -ENOTDIR))
    return JS_FALSE;
  if (self->error)
    return throw_failure(ctx, self);
  if (self->staged.iov_base && self->operation->kind == EDDY_FS_READ) {
    js_bytes read = {self->staged.iov_base, (size_t)result->number};
    eddy__js_fs_unstage(ctx, request->kept, self->skipped, read);
  }
  fs_converter *convert = self->operation->convert;
  return convert ? convert(ctx, result, self->alternate) : JS_UNDEFINED;
}

static void release_bytes(JSContext *ctx, js_request *request) {
  js_free(ctx, ((call *)request)->staged.iov_base);
  js_encoded *text = &((call *)request)->text;
  if (text->data)
    eddy__js_encoded_free(ctx, text);
}

static int finished(int error, eddy_value result, void *data) {
  ((call *)data)->error = error;
  return eddy__js_request_done(0, result, data);
}

static bool may_write_to_pipe(eddy_fs_kind kind) {
  return kind == EDDY_FS_WRITE || kind == EDDY_FS_WRITE_FILE || kind == EDDY_FS_COPY;
}

/* What the script has printed, and is still queued, goes first. */
static void keep_output_in_order(const eddy_fs_request *request) {
  bool closes = request->kind == EDDY_FS_CLOSE &&
                (request->fd == STDOUT_FILENO || request->fd == STDERR_FILENO);
  if (closes || may_write_to_pipe(request->kind))
    eddy__js_output_flush_file(request->fd, request->target ?: request->path);
  if (closes)
    eddy__js_output_forget();
}

static JSValue run_blocking(JSContext *ctx, call *self, const eddy_fs_request *request) {
  eddy_value result = eddy_number(0);
  eddy_sigpipe_guard guard = {0};
  if (eddy__js_of(ctx)->blocks_sigpipe && may_write_to_pipe(request->kind))
    eddy_sigpipe_block(&guard);
  self->error = eddy_fs_sync(request, &result);
  eddy_sigpipe_restore(&guard, self->error == -EPIPE);
  JSValue value = conclude(ctx, &self->request, &result);
  eddy_value_drop(result);
  return value;
}

/* Moves `parsed` into a request, which outlasts this call. */
static JSValue start(JSContext *ctx, JSValueConst how, call *parsed, eddy_fs_request *request) {
  static const js_request_type CALL = {"", sizeof(call), conclude, release_bytes};
  bool staging = JS_IsObject(parsed->request.kept);
  if (staging && !eddy__js_fs_stage(ctx, request, &parsed->staged))
    return JS_EXCEPTION;
  call *self = eddy__js_request_new(ctx, &CALL, how);
  if (!self)
    return JS_EXCEPTION;
  js_request fresh = self->request;
  fresh.syscall = parsed->operation->syscall;
  fresh.path = JS_DupValue(ctx, parsed->request.path);
  fresh.dest = JS_DupValue(ctx, parsed->request.dest);
  fresh.kept = JS_DupValue(ctx, parsed->request.kept);
  *self = *parsed;
  self->request = fresh;
  parsed->text = (js_encoded){0};
  parsed->staged = (struct iovec){0};
  if (staging) {
    request->buffers = &self->staged;
    request->count = 1;
  }
  /* The line is not known yet, and the request's inner steps must not show an earlier one. */
  const char *site = eddy_site;
  eddy_site_set(NULL);
  eddy_id id = eddy_fs_run_cb(request, finished, self);
  eddy_site_set(site);
  return eddy__js_request_started(&self->request, id);
}

static JSValue run(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int index) {
  const operation *chosen = &OPERATIONS[index];
  call parsed = {{.path = JS_UNDEFINED, .dest = JS_UNDEFINED, .kept = JS_UNDEFINED},
                 .operation = chosen};
  arguments given = {.request = {chosen->kind, .no_follow = chosen->no_follow}};
  bool valid = true;
  for (int i = 1; valid && i < argc && chosen->signature[i - 1]; i++)
    valid = read_argument(ctx, chosen->signature[i - 1], argv[i], &parsed, &given);
  JSValue result = JS_EXCEPTION;
  if (valid)
    keep_output_in_order(&given.request);
  if (valid && JS_IsNull(argv[0]))
    result = run_blocking(ctx, &parsed, &given.request);
  else if (valid)
    result = start(ctx, argv[0], &parsed, &given.request);
  release_bytes(ctx, &parsed.request);
  JS_FreeValue(ctx, parsed.request.path);
  JS_FreeValue(ctx, parsed.request.dest);
  JS_FreeValue(ctx, parsed.request.kept);
  js_free(ctx, (void *)given.request.path);
  js_free(ctx, (void *)given.request.target);
  js_free(ctx, given.several);
  return result;
}

#define CONSTANT(name) JS_PROP_INT32_DEF(#name, name, JS_PROP_ENUMERABLE)

JS_BINDING(fs) {
  /* The flags that differ between processors. */
  static const JSCFunctionListEntry OTHERS[] = {
      CONSTANT(O_DIRECTORY),
      CONSTANT(O_NOFOLLOW),
      CONSTANT(O_DIRECT),
      JS_CFUNC_DEF("watch", 1, eddy__js_fs_watch),
      JS_CFUNC_DEF("guard", 1, eddy__js_fs_guard),
      JS_CFUNC_DEF("unguard", 1, eddy__js_fs_unguard),
  };
  for (int i = 0; i < JS_COUNT(OPERATIONS); i++) {
    const char *name = OPERATIONS[i].name;
    JSValue function = JS_NewCFunctionMagic(ctx, run, name, 1, JS_CFUNC_generic_magic, i);
    if (JS_IsException(function) || JS_SetPropertyStr(ctx, exports, name, function) < 0)
      return -1;
  }
  return JS_SetPropertyFunctionList(ctx, exports, OTHERS, JS_COUNT(OTHERS));
}

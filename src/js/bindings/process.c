/* binding:process: the system calls behind the process object. */
#include "buffer/text.h"
#include "engine/output.h"
#include "engine/runtime.h"
#include "engine/terminal_mode.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <eddy/lowlevel/host.h>
#include <eddy/pool.h>
#include <eddy/signal.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE "x64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#endif

static JSValue throw_errno(JSContext *ctx, const char *syscall) {
  return eddy__js_throw_system(ctx, -errno, syscall, JS_UNDEFINED);
}

JS_FUNCTION(exit_script) {
  int32_t status;
  if (JS_ToInt32(ctx, &status, argv[0]) < 0)
    return JS_EXCEPTION;
  eddy__js_stop(eddy__js_of(ctx), status);
  return eddy__js_throw_stop(ctx);
}

JS_FUNCTION(abort_script) {
  eddy__js_stop(eddy__js_of(ctx), 128 + SIGABRT);
  return eddy__js_throw_stop(ctx);
}

/* print(fd, text or bytes) returns how many bytes are now queued, or a negative errno value. */
JS_FUNCTION(print) {
  eddy_js *js = eddy__js_of(ctx);
  if (js->stopped)
    return eddy__js_throw_stop(ctx);
  int32_t fd;
  js_encoded text;
  js_bytes bytes;
  bool is_text = !JS_IsObject(argv[1]);
  if (JS_ToInt32(ctx, &fd, argv[0]) || !(is_text ? eddy__js_encode(ctx, argv[1], JS_UTF8, &text)
                                                 : eddy__js_bytes(ctx, argv[1], &bytes)))
    return JS_EXCEPTION;
  if (is_text)
    bytes = (js_bytes){(uint8_t *)text.data, text.size};
  eddy_sigpipe_guard guard = {0};
  if (js->blocks_sigpipe)
    eddy_sigpipe_block(&guard);
  int64_t result = eddy__js_output_write(fd, bytes.data, bytes.size);
  eddy_sigpipe_restore(&guard, result == -EPIPE);
  js->queued_output |= result > 0;
  if (is_text)
    eddy__js_encoded_free(ctx, &text);
  return JS_NewInt64(ctx, result);
}

JS_FUNCTION(queued) {
  int32_t fd;
  return JS_ToInt32(ctx, &fd, argv[0]) ? JS_EXCEPTION
                                       : JS_NewInt64(ctx, (int64_t)eddy__js_output_queued(fd));
}

typedef struct flush_request {
  js_request request;
  int32_t fd;
} flush_request;

static int await_output(void *data) { return eddy__js_output_await(((flush_request *)data)->fd); }

/* flush(fd, callback) calls back once what is now queued has been written. */
JS_FUNCTION(flush) {
  static const js_request_type FLUSH = {.syscall = "write", .size = sizeof(flush_request)};
  int32_t fd;
  flush_request *own =
      JS_ToInt32(ctx, &fd, argv[0]) ? NULL : eddy__js_request_new(ctx, &FLUSH, argv[1]);
  if (!own)
    return JS_EXCEPTION;
  own->fd = fd;
  return eddy__js_request_started(&own->request, eddy_work_cb(EDDY_LANE_BLOCKING, await_output, own,
                                                              eddy__js_request_done, own));
}

JS_FUNCTION(flush_now) {
  eddy__js_output_flush();
  return JS_UNDEFINED;
}

JS_FUNCTION(environment) {
  JSValue variables = JS_NewObject(ctx);
  for (char **entry = environ; *entry && !JS_IsException(variables); entry++) {
    const char *equals = strchr(*entry, '=');
    if (!equals)
      continue;
    JSAtom name = JS_NewAtomLen(ctx, *entry, equals - *entry);
    JS_DefinePropertyValue(ctx, variables, name, JS_NewString(ctx, equals + 1), JS_PROP_C_W_E);
    JS_FreeAtom(ctx, name);
  }
  return variables;
}

/* Dates take their zone from the real environment, which all threads share. */
JS_FUNCTION(set_time_zone) {
  const char *zone = JS_IsUndefined(argv[0]) ? NULL : JS_ToCString(ctx, argv[0]);
  int failed = zone ? setenv("TZ", zone, true) : unsetenv("TZ");
  JS_FreeCString(ctx, zone);
  tzset();
  return failed ? throw_errno(ctx, "setenv") : JS_UNDEFINED;
}

/* Asked at every start, where building process.env would cost too much. */
JS_FUNCTION(was_forked) { return JS_NewBool(ctx, getenv("NODE_CHANNEL_FD") != NULL); }

JS_FUNCTION(node_options) { return JS_NewString(ctx, getenv("NODE_OPTIONS") ?: ""); }

JS_FUNCTION(limit_objects) {
  int64_t size;
  if (JS_ToInt64(ctx, &size, argv[0]))
    return JS_EXCEPTION;
  eddy__js_heap_limit_objects(eddy__js_of(ctx), (size_t)size);
  return JS_UNDEFINED;
}

JS_FUNCTION(forkable) { return JS_NewBool(ctx, eddy__js_of(ctx)->options.forkable); }

JS_FUNCTION(executable) {
  char path[PATH_MAX];
  ssize_t size = readlink("/proc/self/exe", path, sizeof path);
  return size < 0 ? JS_NewString(ctx, program_invocation_name) : JS_NewStringLen(ctx, path, size);
}

JS_FUNCTION(invocation_name) { return JS_NewString(ctx, program_invocation_name); }

JS_FUNCTION(current_folder) {
  char path[PATH_MAX];
  return getcwd(path, sizeof path) ? JS_NewString(ctx, path) : throw_errno(ctx, "uv_cwd");
}

JS_FUNCTION(change_folder) {
  const char *path = JS_ToCString(ctx, argv[0]);
  if (!path)
    return JS_EXCEPTION;
  int result = chdir(path) ? -errno : 0;
  JS_FreeCString(ctx, path);
  return JS_NewInt32(ctx, result);
}

JS_FUNCTION(swap_umask) {
  uint32_t mask;
  return JS_ToUint32(ctx, &mask, argv[0]) ? JS_EXCEPTION : JS_NewUint32(ctx, umask(mask));
}

/* kill(pid, signal, fatal), where `fatal` says that the signal would end or stop this process. */
JS_FUNCTION(send_signal) {
  int32_t pid, number;
  if (JS_ToInt32(ctx, &pid, argv[0]) || JS_ToInt32(ctx, &number, argv[1]))
    return JS_EXCEPTION;
  bool reaches_us = pid == 0 || pid == getpid() || pid == -getpgrp();
  if (reaches_us && JS_ToBool(ctx, argv[2])) {
    if (number == SIGINT || number == SIGTERM)
      eddy__js_terminal_restore();
    eddy__js_output_flush();
  }
  eddy_flush_now();
  return JS_NewInt32(ctx, kill(pid, number) ? -errno : 0);
}

static JSValue new_number_list(JSContext *ctx, const int64_t *numbers, int count) {
  JSValue list = JS_NewArray(ctx);
  for (int i = 0; i < count; i++)
    JS_SetPropertyUint32(ctx, list, i, JS_NewInt64(ctx, numbers[i]));
  return list;
}

JS_FUNCTION(identity) {
  int64_t numbers[] = {getpid(), getppid(), getuid(), geteuid(), getgid(), getegid()};
  return new_number_list(ctx, numbers, JS_COUNT(numbers));
}

JS_FUNCTION(groups) {
  int count = getgroups(0, NULL);
  gid_t ids[count + 1];
  if ((count = getgroups(count, ids)) < 0)
    return throw_errno(ctx, "getgroups");
  JSValue list = JS_NewArray(ctx);
  for (int i = 0; i < count; i++)
    JS_SetPropertyUint32(ctx, list, i, JS_NewUint32(ctx, ids[i]));
  return list;
}

static int64_t microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

JS_FUNCTION(resource_usage) {
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage))
    return throw_errno(ctx, "uv_getrusage");
  int64_t numbers[] = {microseconds(usage.ru_utime),
                       microseconds(usage.ru_stime),
                       usage.ru_maxrss,
                       usage.ru_ixrss,
                       usage.ru_idrss,
                       usage.ru_isrss,
                       usage.ru_minflt,
                       usage.ru_majflt,
                       usage.ru_nswap,
                       usage.ru_inblock,
                       usage.ru_oublock,
                       usage.ru_msgsnd,
                       usage.ru_msgrcv,
                       usage.ru_nsignals,
                       usage.ru_nvcsw,
                       usage.ru_nivcsw};
  return new_number_list(ctx, numbers, JS_COUNT(numbers));
}

JS_FUNCTION(heap_usage) {
  eddy_js *js = eddy__js_of(ctx);
  int64_t numbers[] = {(int64_t)js->heap_size, (int64_t)eddy__js_heap_buffers(js)};
  return new_number_list(ctx, numbers, JS_COUNT(numbers));
}

JS_BINDING(process) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("exit", 1, exit_script),
      JS_CFUNC_DEF("abort", 0, abort_script),
      JS_CFUNC_DEF("print", 2, print),
      JS_CFUNC_DEF("queued", 1, queued),
      JS_CFUNC_DEF("flush", 2, flush),
      JS_CFUNC_DEF("flushNow", 0, flush_now),
      JS_CFUNC_DEF("environment", 0, environment),
      JS_CFUNC_DEF("setTimeZone", 1, set_time_zone),
      JS_CFUNC_DEF("groups", 0, groups),
      JS_CFUNC_DEF("wasForked", 0, was_forked),
      JS_CFUNC_DEF("nodeOptions", 0, node_options),
      JS_CFUNC_DEF("limitObjects", 1, limit_objects),
      JS_CFUNC_DEF("forkable", 0, forkable),
      JS_CFUNC_DEF("executable", 0, executable),
      JS_CFUNC_DEF("invocationName", 0, invocation_name),
      JS_CFUNC_DEF("cwd", 0, current_folder),
      JS_CFUNC_DEF("chdir", 1, change_folder),
      JS_CFUNC_DEF("umask", 1, swap_umask),
      JS_CFUNC_DEF("kill", 3, send_signal),
      JS_CFUNC_DEF("identity", 0, identity),
      JS_CFUNC_DEF("resourceUsage", 0, resource_usage),
      JS_CFUNC_DEF("heapUsage", 0, heap_usage),
      JS_PROP_STRING_DEF("version", EDDY_VERSION, 0),
      JS_PROP_STRING_DEF("arch", ARCHITECTURE, 0),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

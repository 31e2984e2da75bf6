/* binding:process: the system calls behind the process object. */
#include "buffer/text.h"
#include "engine/runtime.h"

#include <eddy/io.h>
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

/* Writes all of a string. Returns 0 or a negative errno value. */
JS_FUNCTION(write_text) {
  int32_t fd;
  js_encoded text;
  if (eddy__js_of(ctx)->stopped)
    return eddy__js_throw_stop(ctx);
  if (JS_ToInt32(ctx, &fd, argv[0]) || !eddy__js_encode(ctx, argv[1], JS_UTF8, &text))
    return JS_EXCEPTION;
  eddy_sigpipe_guard guard = {0};
  if (eddy__js_of(ctx)->blocks_sigpipe)
    eddy_sigpipe_block(&guard);
  int result = eddy_write_blocking(fd, text.data, text.size);
  eddy_sigpipe_restore(&guard, result == -EPIPE);
  eddy__js_encoded_free(ctx, &text);
  return JS_NewInt32(ctx, result);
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

JS_FUNCTION(send_signal) {
  int32_t pid, number;
  if (JS_ToInt32(ctx, &pid, argv[0]) || JS_ToInt32(ctx, &number, argv[1]))
    return JS_EXCEPTION;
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
  JSMemoryUsage usage;
  JS_ComputeMemoryUsage(JS_GetRuntime(ctx), &usage);
  int64_t numbers[] = {(int64_t)eddy__js_of(ctx)->heap_size, usage.binary_object_size};
  return new_number_list(ctx, numbers, JS_COUNT(numbers));
}

JS_BINDING(process) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("exit", 1, exit_script),
      JS_CFUNC_DEF("abort", 0, abort_script),
      JS_CFUNC_DEF("write", 2, write_text),
      JS_CFUNC_DEF("environment", 0, environment),
      JS_CFUNC_DEF("setTimeZone", 1, set_time_zone),
      JS_CFUNC_DEF("groups", 0, groups),
      JS_CFUNC_DEF("wasForked", 0, was_forked),
      JS_CFUNC_DEF("forkable", 0, forkable),
      JS_CFUNC_DEF("executable", 0, executable),
      JS_CFUNC_DEF("invocationName", 0, invocation_name),
      JS_CFUNC_DEF("cwd", 0, current_folder),
      JS_CFUNC_DEF("chdir", 1, change_folder),
      JS_CFUNC_DEF("umask", 1, swap_umask),
      JS_CFUNC_DEF("kill", 2, send_signal),
      JS_CFUNC_DEF("identity", 0, identity),
      JS_CFUNC_DEF("resourceUsage", 0, resource_usage),
      JS_CFUNC_DEF("heapUsage", 0, heap_usage),
      JS_PROP_STRING_DEF("version", EDDY_VERSION, 0),
      JS_PROP_STRING_DEF("arch", ARCHITECTURE, 0),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

/* binding:os: what the os module cannot read from /proc. */
#include "binding.h"

#include <arpa/inet.h>
#include <eddy/pool.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PASSWD_TEXT 16384

static void set_text(JSContext *ctx, JSValueConst object, const char *name, const char *text) {
  JS_SetPropertyStr(ctx, object, name, JS_NewString(ctx, text));
}

static void set_bytes(JSContext *ctx, JSValueConst object, const char *name, const char *text) {
  JS_SetPropertyStr(ctx, object, name, eddy__js_buffer_copy(ctx, text, strlen(text)));
}

JS_FUNCTION(names) {
  struct utsname system;
  if (uname(&system) < 0)
    return eddy__js_throw_system(ctx, -errno, "uv_os_uname", JS_UNDEFINED);
  JSValue result = JS_NewObject(ctx);
  set_text(ctx, result, "type", system.sysname);
  set_text(ctx, result, "hostname", system.nodename);
  set_text(ctx, result, "release", system.release);
  set_text(ctx, result, "version", system.version);
  set_text(ctx, result, "machine", system.machine);
  return result;
}

JS_FUNCTION(user) {
  char text[PASSWD_TEXT];
  struct passwd entry, *found = NULL;
  int error = getpwuid_r(geteuid(), &entry, text, sizeof text, &found);
  if (!found)
    return eddy__js_throw_system(ctx, error ? -error : -ENOENT, "uv_os_get_passwd", JS_UNDEFINED);
  JSValue result = JS_NewObject(ctx);
  JS_SetPropertyStr(ctx, result, "uid", JS_NewUint32(ctx, entry.pw_uid));
  JS_SetPropertyStr(ctx, result, "gid", JS_NewUint32(ctx, entry.pw_gid));
  set_bytes(ctx, result, "username", entry.pw_name);
  set_bytes(ctx, result, "homedir", entry.pw_dir);
  set_bytes(ctx, result, "shell", entry.pw_shell);
  return result;
}

static void describe_address(JSContext *ctx, JSValueConst result, int family, const void *address,
                             const void *mask, size_t size) {
  char text[INET6_ADDRSTRLEN];
  set_text(ctx, result, "address", inet_ntop(family, address, text, sizeof text));
  set_text(ctx, result, "netmask", inet_ntop(family, mask, text, sizeof text));
  int prefix = 0;
  for (size_t i = 0; i < size; i++)
    prefix += __builtin_popcount(((const uint8_t *)mask)[i]);
  JS_SetPropertyStr(ctx, result, "prefix", JS_NewInt32(ctx, prefix));
}

static JSValue describe_interface(JSContext *ctx, const struct ifaddrs *entry) {
  JSValue result = JS_NewObject(ctx);
  set_text(ctx, result, "name", entry->ifa_name);
  JS_SetPropertyStr(ctx, result, "internal", JS_NewBool(ctx, entry->ifa_flags & IFF_LOOPBACK));
  int family = entry->ifa_addr->sa_family;
  if (family == AF_PACKET) {
    const struct sockaddr_ll *link = (void *)entry->ifa_addr;
    JS_SetPropertyStr(ctx, result, "mac", eddy__js_buffer_copy(ctx, link->sll_addr, IFHWADDRLEN));
  } else if (family == AF_INET) {
    const struct sockaddr_in *own = (void *)entry->ifa_addr, *mask = (void *)entry->ifa_netmask;
    describe_address(ctx, result, family, &own->sin_addr, &mask->sin_addr, sizeof own->sin_addr);
  } else if (family == AF_INET6) {
    const struct sockaddr_in6 *own = (void *)entry->ifa_addr, *mask = (void *)entry->ifa_netmask;
    describe_address(ctx, result, family, &own->sin6_addr, &mask->sin6_addr, sizeof own->sin6_addr);
    JS_SetPropertyStr(ctx, result, "scopeid", JS_NewUint32(ctx, own->sin6_scope_id));
  }
  return result;
}

/* Lists each address of each running interface. An entry has a `mac` or an `address`. */
JS_FUNCTION(interfaces) {
  struct ifaddrs *first = NULL;
  if (getifaddrs(&first) < 0)
    return eddy__js_throw_system(ctx, -errno, "uv_interface_addresses", JS_UNDEFINED);
  JSValue list = JS_NewArray(ctx);
  uint32_t count = 0;
  for (const struct ifaddrs *entry = first; entry; entry = entry->ifa_next) {
    if (entry->ifa_addr && (entry->ifa_flags & IFF_UP) && (entry->ifa_flags & IFF_RUNNING))
      JS_SetPropertyUint32(ctx, list, count++, describe_interface(ctx, entry));
  }
  freeifaddrs(first);
  return list;
}

JS_FUNCTION(usable_processors) { return JS_NewUint32(ctx, eddy_core_count()); }

JS_FUNCTION(get_priority) {
  int32_t pid = 0;
  if (JS_ToInt32(ctx, &pid, argv[0]))
    return JS_EXCEPTION;
  errno = 0; /* -1 is a priority too */
  int priority = getpriority(PRIO_PROCESS, pid);
  if (errno)
    return eddy__js_throw_system(ctx, -errno, "uv_os_getpriority", JS_UNDEFINED);
  return JS_NewInt32(ctx, priority);
}

JS_FUNCTION(set_priority) {
  int32_t pid = 0, priority = 0;
  if (JS_ToInt32(ctx, &pid, argv[0]) || JS_ToInt32(ctx, &priority, argv[1]))
    return JS_EXCEPTION;
  if (setpriority(PRIO_PROCESS, pid, priority) < 0)
    return eddy__js_throw_system(ctx, -errno, "uv_os_setpriority", JS_UNDEFINED);
  return JS_UNDEFINED;
}

JS_FUNCTION(errno_name) {
  int32_t number = 0;
  if (JS_ToInt32(ctx, &number, argv[0]))
    return JS_EXCEPTION;
  const char *name = strerrorname_np(number);
  return name ? JS_NewString(ctx, name) : JS_UNDEFINED;
}

JS_BINDING(os) {
  static const JSCFunctionListEntry FUNCTIONS[] = {
      JS_CFUNC_DEF("names", 0, names),
      JS_CFUNC_DEF("user", 0, user),
      JS_CFUNC_DEF("interfaces", 0, interfaces),
      JS_CFUNC_DEF("usableProcessors", 0, usable_processors),
      JS_CFUNC_DEF("getPriority", 1, get_priority),
      JS_CFUNC_DEF("setPriority", 2, set_priority),
      JS_CFUNC_DEF("errnoName", 1, errno_name),
  };
  return JS_SetPropertyFunctionList(ctx, exports, FUNCTIONS, JS_COUNT(FUNCTIONS));
}

#include "namespaces.h"
#include "servers.h"

#include <sched.h>
#include <unistd.h>

static bool write_text(const char *path, const char *content) {
  FILE *file = fopen(path, "we");
  if (!file)
    return false;
  fputs(content, file);
  return fclose(file) == 0;
}

bool enter_namespaces(int kinds) {
  const char *users = text("0 %u 1", getuid()), *groups = text("0 %u 1", getgid());
  return unshare(kinds) == 0 ||
         (unshare(kinds | CLONE_NEWUSER) == 0 && write_text("/proc/self/setgroups", "deny") &&
          write_text("/proc/self/uid_map", users) && write_text("/proc/self/gid_map", groups));
}

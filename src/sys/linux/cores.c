/* How many cores this process can keep busy.
 *
 * A container's CPU limit is a quota of time on its control group, or on one above it. It leaves
 * every core of the machine visible, but threads beyond the quota only get the group throttled.
 * /proc/self/cgroup names our group in each hierarchy, and mountinfo tells where its files are. */
#include "sys/threads.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define UNLIMITED UINT_MAX

/* The most that Linux can be built for. A smaller mask is refused on a machine that exceeds it. */
enum { MOST_CORES = 8192 };

/* Our group in the hierarchy that has the CPU controller. */
typedef struct cpu_group {
  char path[PATH_MAX];
  bool version_1;
} cpu_group;

static bool lists_cpu(char *names) {
  for (const char *name; (name = strsep(&names, ",\n"));)
    if (strcmp(name, "cpu") == 0)
      return true;
  return false;
}

/* A line is "id:controllers:path". Version 2 lists none, and has those that version 1 leaves it. */
static bool find_group(cpu_group *group) {
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file)
    return false;
  char line[PATH_MAX];
  while (!group->version_1 && fgets(line, sizeof line, file)) {
    char *rest = line;
    strsep(&rest, ":");
    char *controllers = strsep(&rest, ":");
    if (rest && (!*controllers || (group->version_1 = lists_cpu(controllers))))
      (void)snprintf(group->path, sizeof group->path, "%s", strsep(&rest, "\n"));
  }
  (void)fclose(file);
  return *group->path;
}

/* mountinfo writes a space as \040, and so on. */
static char *unescape(char *text) {
  char *to = text;
  for (const char *from = text; *from; to++) {
    bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
    *to = (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + (from[3] - '0') : *from);
    from += escaped ? 4 : 1;
  }
  *to = '\0';
  return text;
}

/* Gives the two numbers that the file starts with, or zeros. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
  char text[PATH_MAX + NAME_MAX], *rest = text;
  (void)snprintf(text, sizeof text, "%s/%s", folder, name);
  FILE *file = fopen(text, "re");
  if (!file || !fgets(text, sizeof text, file))
    *text = '\0';
  if (file)
    (void)fclose(file);
  for (int i = 0; i < 2; i++)
    numbers[i] = strtoll(rest, &rest, 10);
}

/* Rounds up, so that all of the quota can be used. Without one, the file has "max" or -1. */
static unsigned quota_of(const char *folder, bool version_1) {
  long long own[2], period[2];
  read_numbers(folder, version_1 ? "cpu.cfs_quota_us" : "cpu.max", own);
  if (version_1 && own[0] > 0) {
    read_numbers(folder, "cpu.cfs_period_us", period);
    own[1] = period[0];
  }
  return own[0] > 0 && own[1] > 0 ? (unsigned)MIN((own[0] - 1) / own[1] + 1, UNLIMITED) : UNLIMITED;
}

/* Returns the least quota of the group and of its ancestors in a mount of the subtree `root`. */
static unsigned quota_under(const cpu_group *group, const char *root, const char *mount_point) {
  size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
  if (strncmp(group->path, root, shared) != 0)
    return UNLIMITED;
  const char *below = group->path + shared;
  /* A group outside our cgroup namespace begins with "/..". */
  if ((*below && *below != '/') || strncmp(below, "/..", 3) == 0)
    return UNLIMITED;
  char folder[PATH_MAX];
  if (snprintf(folder, sizeof folder, "%s%s", mount_point, below) >= (int)sizeof folder)
    return UNLIMITED;
  unsigned least = UNLIMITED;
  for (char *end = strchr(folder, '\0'); end; end = strrchr(folder + strlen(mount_point), '/')) {
    *end = '\0';
    unsigned quota = quota_of(folder, group->version_1);
    least = MIN(least, quota);
  }
  return least;
}

/* A line is "id parent device root mount-point ... - type source options". */
static unsigned quota_in_mount(const cpu_group *group, char *line) {
  const char *type = group->version_1 ? " - cgroup " : " - cgroup2 ";
  if (!strstr(line, type) || (group->version_1 && !lists_cpu(strrchr(line, ' ') + 1)))
    return UNLIMITED;
  char *fields[5];
  for (int i = 0; i < 5; i++)
    fields[i] = strsep(&line, " ");
  return line ? quota_under(group, unescape(fields[3]), unescape(fields[4])) : UNLIMITED;
}

static unsigned cores_by_quota(void) {
  cpu_group group = {.version_1 = false};
  FILE *mounts = find_group(&group) ? fopen("/proc/self/mountinfo", "re") : NULL;
  if (!mounts)
    return UNLIMITED;
  unsigned least = UNLIMITED;
  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, mounts) > 0;) {
    unsigned quota = quota_in_mount(&group, line);
    least = MIN(least, quota);
  }
  free(line);
  (void)fclose(mounts);
  return least;
}

static unsigned cores_by_affinity(void) {
  cpu_set_t allowed[MOST_CORES / CPU_SETSIZE];
  long count = sched_getaffinity(0, sizeof allowed, allowed) == 0
                   ? CPU_COUNT_S(sizeof allowed, allowed)
                   : sysconf(_SC_NPROCESSORS_ONLN);
  return (unsigned)MAX(count, 1);
}

unsigned eddy__sys_core_count(void) {
  unsigned allowed = cores_by_affinity(), quota = allowed > 1 ? cores_by_quota() : UNLIMITED;
  return MIN(allowed, quota);
}

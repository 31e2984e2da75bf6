/* Counting cores, against a /proc and control groups that the test lays out in a mount namespace.
 */
#include "support.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define VERSION_2 "30 20 0:26 / /proc/v2 rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"

enum { CORES = 16 };

/* The machine may have too few cores to tell one quota from another. */
int sched_getaffinity(pid_t pid, size_t size, cpu_set_t *set) {
  CPU_ZERO_S(size, set);
  for (int core = 0; core < CORES; core++)
    CPU_SET_S(core, size, set);
  return 0;
}

static void put(const char *name, const char *text) {
  char path[200];
  snprintf(path, sizeof path, "/proc/%s", name);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs(text, file);
  fclose(file);
}

static int cover_proc(void **state) { return mount("none", "/proc", "tmpfs", 0, NULL); }
static int uncover_proc(void **state) { return umount("/proc"); }

static void without_a_quota_the_affinity_counts(void **state) {
  assert_int_equal(eddy_core_count(), CORES);
  put("self/cgroup", "0::/\n");
  put("self/mountinfo", VERSION_2);
  put("v2/cpu.max", "max 100000\n");
  assert_int_equal(eddy_core_count(), CORES);
  put("v2/cpu.max", "6400000 100000\n");
  assert_int_equal(eddy_core_count(), CORES);
}

static void the_least_quota_of_the_ancestors_counts_rounded_up(void **state) {
  put("self/cgroup", "0::/pod/app:1\n");
  put("self/mountinfo", "1 0 8:1 / / rw - ext4 /dev/root rw\n" VERSION_2);
  put("v2/pod/app:1/cpu.max", "400000 100000\n");
  put("v2/other/cpu.max", "100000 100000\n");
  assert_int_equal(eddy_core_count(), 4);
  put("v2/pod/cpu.max", "125000 50000\n");
  assert_int_equal(eddy_core_count(), 3);
  put("v2/cpu.max", "1000 100000\n");
  assert_int_equal(eddy_core_count(), 1);
  put("self/cgroup", "0::/../elsewhere\n");
  assert_int_equal(eddy_core_count(), CORES);
}

static void version_1_may_mount_only_the_containers_part(void **state) {
  put("self/cgroup", "5:cpuset:/x\n3:cpu,cpuacct:/docker/abc/job\n0::/\n");
  put("self/mountinfo",
      VERSION_2 "31 20 0:27 / /proc/set rw - cgroup cgroup rw,cpuset\n"
                "32 20 0:28 /docker/ab /proc/set rw - cgroup cgroup rw,cpu,cpuacct\n"
                "33 20 0:28 /docker/abc /proc/v\\0401 rw - cgroup cgroup rw,cpuacct,cpu\n");
  put("set/cpu.cfs_quota_us", "100000\n");
  put("set/cpu.cfs_period_us", "100000\n");
  put("v 1/job/cpu.cfs_quota_us", "-1\n");
  put("v 1/cpu.cfs_quota_us", "500000\n");
  put("v 1/cpu.cfs_period_us", "100000\n");
  assert_int_equal(eddy_core_count(), 5);
}

static int rest(void *data) { return usleep(2000); }

static int work(void *data) { return eddy_work(EDDY_LANE_CPU, rest, NULL); }

TASK_TEST(the_pool_keeps_to_the_quota) {
  put("self/cgroup", "0::/\n");
  put("self/mountinfo", VERSION_2);
  put("v2/cpu.max", "100000 100000\n");
  EDDY_SCOPE(scope);
  for (int i = 0; i < CORES; i++)
    EDDY_TRY(eddy_spawn(scope, work, NULL));
  EDDY_TRY(eddy_scope_join(scope));
  assert_int_equal(eddy_stats().cpu.threads, 1);
  return 0;
}

static bool become_root(const char *map, unsigned id) {
  FILE *file = fopen(map, "w");
  return file && fprintf(file, "0 %u 1", id) > 0 && fclose(file) == 0;
}

static bool enter_namespace(void) {
  unsigned user = geteuid(), group = getegid();
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0)
    return false;
  FILE *groups = fopen("/proc/self/setgroups", "w");
  return groups && fputs("deny", groups) >= 0 && fclose(groups) == 0 &&
         become_root("/proc/self/uid_map", user) && become_root("/proc/self/gid_map", group) &&
         cover_proc(NULL) == 0 && uncover_proc(NULL) == 0;
}

#define COVERED(name) cmocka_unit_test_setup_teardown(name, cover_proc, uncover_proc)

int main(void) {
  if (UNDER_QEMU || UNDER_VALGRIND || !enter_namespace())
    return SKIPPED;
  const struct CMUnitTest tests[] = {
      COVERED(without_a_quota_the_affinity_counts),
      COVERED(the_least_quota_of_the_ancestors_counts_rounded_up),
      COVERED(version_1_may_mount_only_the_containers_part),
      COVERED(the_pool_keeps_to_the_quota),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

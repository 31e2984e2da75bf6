/* ACLs and extended attributes, when a file is replaced or copied. THREADED */
#include "scratch.h"

#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_acl[] = "system.posix_acl_access";

/* The owner and one other user may read and write, and the group may not. */
static struct {
  struct posix_acl_xattr_header header;
  struct posix_acl_xattr_entry entries[5];
} acl = {{POSIX_ACL_XATTR_VERSION},
         {{ACL_USER_OBJ, 6, ACL_UNDEFINED_ID},
          {ACL_USER, 6, 0},
          {ACL_GROUP_OBJ, 0, ACL_UNDEFINED_ID},
          {ACL_MASK, 6, ACL_UNDEFINED_ID},
          {ACL_OTHER, 0, ACL_UNDEFINED_ID}}};

static void assert_attribute(const char *path, const char *name, const void *value, size_t size) {
  char found[256];
  assert_int_equal(getxattr(path, name, found, sizeof found), size);
  assert_memory_equal(found, value, size);
}

static int replace(const char *path) { return eddy_replace_file(path, "new", 3); }

static int copy_over(const char *path) {
  struct stat old;
  assert_ok(stat(path, &old) | chmod("source", old.st_mode));
  return eddy_fs_copy("source", path, 0);
}

static void assert_attributes_stay(int (*rewrite)(const char *path)) {
  put_text("source", "new");
  put_text("plain", "old");
  put_text("marked", "old");
  assert_ok(chmod("plain", 0640));
  assert_ok(setxattr("marked", "user.origin", "here", 4, 0));
  assert_ok(setxattr("marked", "user.empty", "", 0, 0));
  assert_ok(setxattr("marked", access_acl, &acl, sizeof acl, 0));

  assert_ok(rewrite("marked"));
  assert_string_equal(get_text("marked"), "new");
  assert_attribute("marked", "user.origin", "here", 4);
  assert_attribute("marked", "user.empty", "", 0);
  assert_attribute("marked", access_acl, &acl, sizeof acl);

  assert_ok(setxattr(".", "system.posix_acl_default", &acl, sizeof acl, 0));
  assert_ok(rewrite("plain"));
  assert_string_equal(get_text("plain"), "new");
  assert_int_equal(getxattr("plain", access_acl, NULL, 0), -1);
}

TASK_TEST(replacing_keeps_attributes_and_admits_nobody_new) {
  assert_attributes_stay(replace);
  return 0;
}

TASK_TEST(copying_over_a_file_keeps_attributes_and_admits_nobody_new) {
  assert_attributes_stay(copy_over);
  return 0;
}

TASK_TEST(a_copy_has_the_acl_of_its_source) {
  put_text("source", "text");
  assert_ok(setxattr("source", access_acl, &acl, sizeof acl, 0));
  assert_ok(eddy_fs_copy("source", "copy", 0));
  assert_attribute("copy", access_acl, &acl, sizeof acl);
  return 0;
}

int main(void) {
  acl.entries[1].e_id = getuid(); /* the only user that a container is sure to have */
  FILE *probe = tmpfile();
  bool supported = fsetxattr(fileno(probe), "user.probe", "", 0, 0) == 0 &&
                   fsetxattr(fileno(probe), access_acl, &acl, sizeof acl, 0) == 0;
  if (fclose(probe) != 0 || !supported)
    return SKIPPED;
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(replacing_keeps_attributes_and_admits_nobody_new),
      SCRATCH_TEST(copying_over_a_file_keeps_attributes_and_admits_nobody_new),
      SCRATCH_TEST(a_copy_has_the_acl_of_its_source),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

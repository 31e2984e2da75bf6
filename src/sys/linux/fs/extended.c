#include "extended.h"
#include "call.h"

#include <string.h>
#include <sys/xattr.h>

/* The kernel's limit on one value, and on the list of names. */
enum { MOST_BYTES = 64 << 10 };

static const char acl_name[] = "system.posix_acl_access";
static const char security_prefix[] = "security.";

static int unless_absent(int64_t result) {
  return result >= 0 || result == -ENODATA || result == -ENOTSUP ? 0 : (int)result;
}

static int copy_attribute(const char *path, const char *name, int to) {
  char *value = malloc(MOST_BYTES);
  if (!value)
    return -ENOMEM;
  int64_t size = or_errno(getxattr(path, name, value, MOST_BYTES));
  int result =
      size < 0 ? unless_absent(size) : (int)or_errno(fsetxattr(to, name, value, (size_t)size, 0));
  free(value);
  return result;
}

/* These vouch for the old contents, and a plain write would end or renew them too. */
static bool is_tied_to_contents(const char *name) {
  return !strcmp(name, "security.capability") || !strcmp(name, "security.ima") ||
         !strcmp(name, "security.evm");
}

static int copy_named(const char *path, const char *name, int to) {
  if (!strcmp(name, acl_name) || is_tied_to_contents(name))
    return 0;
  int result = copy_attribute(path, name, to);
  /* A security module that lets nobody choose a label has given the file one itself. */
  bool refused = result == -EPERM || result == -EACCES || result == -ENOTSUP;
  return refused && !strncmp(name, security_prefix, sizeof security_prefix - 1) ? 0 : result;
}

int eddy__fs_copy_acl(const char *path, int to) { return copy_attribute(path, acl_name, to); }

int eddy__fs_copy_attributes(const char *path, int to) {
  char *names = malloc(MOST_BYTES);
  if (!names)
    return -ENOMEM;
  int64_t size = or_errno(listxattr(path, names, MOST_BYTES));
  /* A new file has its directory's default ACL, which may admit more people than the old one did.
   */
  int result = unless_absent(size) ?: unless_absent(or_errno(fremovexattr(to, acl_name)));
  for (int64_t at = 0; result == 0 && at < size; at += (int64_t)strlen(names + at) + 1)
    result = copy_named(path, names + at, to);
  free(names);
  /* Last, since it may take away our right to set the others. */
  return result ?: eddy__fs_copy_acl(path, to);
}

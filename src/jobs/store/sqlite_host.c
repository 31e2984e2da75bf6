/* SQLite's log is indexed in shared memory, which the hosts of a network file system do not share.
 * Two of them would each work on their own idea of the store, and corrupt it. So there the first
 * host to open a store writes its name beside it, and the others are refused. */
#include "sqlite.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

enum { NAME_ROOM = 128, MOST_LOOKS = 50 };

/* FUSE is among them for sshfs and its kin, which cannot be told from the local ones. */
static bool is_on_network(const struct statfs *system) {
  static const uint32_t TYPES[] = {
      0x00006969, /* NFS */
      0x0000517b, /* SMB */
      0xff534d42, /* CIFS */
      0xfe534d42, /* SMB2 */
      0x65735546, /* FUSE */
      0x01021997, /* 9P */
      0x00c36400, /* Ceph */
      0x5346414f, /* OpenAFS */
      0x6b414653, /* kAFS */
      0x0bd00bd0, /* Lustre */
      0x47504653, /* GPFS */
      0x19830326, /* BeeGFS */
      0x01161970, /* GFS2 */
      0x7461636f, /* OCFS2 */
      0x786f4256, /* VirtualBox's shared folders */
  };
  for (size_t i = 0; i < sizeof TYPES / sizeof *TYPES; i++)
    if ((uint32_t)system->f_type == TYPES[i])
      return true;
  return false;
}

static int read_text(const char *path, char *text, size_t room) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return -errno;
  ssize_t size = read(fd, text, room - 1);
  int result = size < 0 ? -errno : 0;
  text[size < 0 ? 0 : size] = '\0';
  close(fd);
  return result;
}

/* The machine's id tells apart two hosts that have one name, such as "localhost". */
static void name_this_host(char name[NAME_ROOM]) {
  char host[HOST_NAME_MAX + 1] = "", id[9] = "";
  gethostname(host, sizeof host - 1);
  read_text("/etc/machine-id", id, sizeof id);
  snprintf(name, NAME_ROOM, "%s %.*s\n", host, (int)strcspn(id, "\n"), id);
}

static int write_new(const char *path, const char *text, mode_t mode) {
  int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
  if (fd < 0)
    return -errno;
  int result = dprintf(fd, "%s", text) < 0 || fsync(fd) < 0 ? -errno : 0;
  close(fd);
  if (result < 0)
    unlink(path);
  return result;
}

/* An empty file is one that its maker has yet to write. */
static int read_owner(const char *path, char owner[NAME_ROOM]) {
  for (int look = 0; look < MOST_LOOKS; look++, usleep(20000)) {
    int result = read_text(path, owner, NAME_ROOM);
    if (result < 0 || *owner)
      return result;
  }
  return 0;
}

int eddy__sqlite_claim_host(const eddy_jobs_store *store) {
  struct statfs system;
  char file[PATH_MAX], path[PATH_MAX + sizeof "-host"], self[NAME_ROOM], owner[NAME_ROOM] = "";
  if (statfs(store->location, &system) < 0)
    return eddy_fail(-errno, "cannot open the job store %s: %m", store->name);
  if (!is_on_network(&system))
    return 0;
  if (!realpath(store->location, file))
    return eddy_fail(-errno, "cannot open the job store %s: %m", store->name);
  snprintf(path, sizeof path, "%s-host", file);
  name_this_host(self);
  int claimed = write_new(path, self, 0644);
  int found = claimed == 0 ? 0 : read_owner(path, owner);
  if (claimed == 0 || !strcmp(owner, self))
    return 0;
  /* A host that cannot create a file here cannot create a log either, so it can only read. */
  if (found == -ENOENT && (claimed == -EROFS || claimed == -EACCES))
    return 0;
  if (found < 0)
    return eddy_fail(found == -ENOENT ? claimed : found, "cannot make or read %s: %s", path,
                     strerror(found == -ENOENT ? -claimed : -found));
  return eddy_fail(-EBUSY,
                   "%s is on a network file system, where only one host can use it, and that is "
                   "%.*s. Several hosts need Redis. If that one has stopped using it, delete %s",
                   store->name, (int)strcspn(owner, " \n"), owner, path);
}

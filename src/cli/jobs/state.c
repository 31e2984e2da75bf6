/* The state folder, $XDG_STATE_HOME/eddy, which has a store for each host and working folder. */
#include "command.h"
#include "location.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <time.h>

#define STORE_END ".db"
#define SWEEP_MARK "last-sweep"

enum { DIGEST_BYTES = 12, DAY = 86400, LEAST_ROOM = 1 << 20 };

/* Root may have kept another user's HOME, where what it made would lock that user out. */
static const char *own_home(void) {
  const char *home = getenv("HOME");
  struct stat folder;
  if (!home || *home != '/' || (geteuid() == 0 && stat(home, &folder) == 0 && folder.st_uid != 0))
    return NULL;
  return home;
}

int cli_state_locate(char **path) {
  const char *state = getenv("XDG_STATE_HOME");
  bool has_state = state && *state == '/';
  const char *base = has_state ? state : own_home();
  *path = NULL;
  if (!base)
    return 0;
  OWNED char *folder = getcwd(NULL, 0);
  if (!folder)
    return eddy_fail(-errno, "cannot name the current folder: %m");
  char host[HOST_NAME_MAX + 1] = "", digits[2 * DIGEST_BYTES + 1];
  cli_hex_digest(digits, DIGEST_BYTES, folder, strlen(folder));
  gethostname(host, sizeof host - 1);
  for (char *at = host; *at; at++)
    if (!isalnum((unsigned char)*at) && *at != '.' && *at != '-')
      *at = '_';
  if (asprintf(path, "%s%s/eddy/" RUNS_STORE_START "%s-%s" STORE_END, base,
               has_state ? "" : "/.local/state", host, digits) >= 0)
    return 0;
  *path = NULL;
  return -ENOMEM;
}

/* The log goes first: beside a new file of the same name, it would be taken for that one's. */
void cli_state_delete(int folder, const char *store) {
  static const char *const SUFFIXES[] = STORE_SUFFIXES;
  for (size_t i = COUNT(SUFFIXES); i--;) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s%s", store, SUFFIXES[i]);
    unlinkat(folder, name, 0);
  }
}

/* A file whose age cannot be told counts as new, unless it is missing. */
static bool is_older(int folder, const char *name, const char *suffix, time_t age) {
  char whole[PATH_MAX];
  struct stat file;
  snprintf(whole, sizeof whole, "%s%s", name, suffix);
  return fstatat(folder, whole, &file, 0) == 0 ? time(NULL) - file.st_mtime > age : errno == ENOENT;
}

/* A run that is under way writes to its log all the time, however long its jobs take. */
static bool has_expired(int folder, const char *store) {
  const time_t life = (time_t)RUN_LIFE_DAYS * DAY;
  return is_older(folder, store, "", life) && is_older(folder, store, "-wal", life);
}

static void delete_expired(DIR *folder) {
  int fd = dirfd(folder);
  for (const struct dirent *entry; (entry = readdir(folder));) {
    const char *name = entry->d_name, *end = strrchr(name, '.');
    if (!strncmp(name, RUNS_STORE_START, strlen(RUNS_STORE_START)) && end &&
        !strcmp(end, STORE_END) && has_expired(fd, name))
      cli_state_delete(fd, name);
  }
}

/* Folders that see no more runs have their stores deleted too, by any run, once a day. */
static void sweep(DIR *folder) {
  if (!is_older(dirfd(folder), SWEEP_MARK, "", DAY) || flock(dirfd(folder), LOCK_EX | LOCK_NB) < 0)
    return;
  delete_expired(folder);
  int mark = openat(dirfd(folder), SWEEP_MARK, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (mark >= 0)
    close(mark);
}

void cli_state_sweep_temporary(void) {
  DIR *folder = opendir(temporary_folder());
  if (!folder)
    return;
  int fd = dirfd(folder);
  for (const struct dirent *entry; (entry = readdir(folder));) {
    char store[NAME_MAX + sizeof "/" DEFAULT_STORE];
    struct stat status;
    snprintf(store, sizeof store, "%s/" DEFAULT_STORE, entry->d_name);
    if (strncmp(store, TEMPORARY_FOLDER_START, strlen(TEMPORARY_FOLDER_START)) != 0 ||
        fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISDIR(status.st_mode) ||
        status.st_uid != geteuid() || !is_older(fd, entry->d_name, "", DAY) ||
        !has_expired(fd, store))
      continue;
    cli_state_delete(fd, store);
    unlinkat(fd, entry->d_name, AT_REMOVEDIR);
  }
  closedir(folder);
}

/* Makes the folders above a file. */
static int make_parents(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    if (access(path, F_OK) < 0 && mkdir(path, 0700) < 0 && errno != EEXIST)
      return eddy_fail(-errno, "cannot make %s: %m", path);
    *slash = '/';
  }
  return 0;
}

/* The C library's faccessat() fails in a sandbox that refuses the newer call behind it. */
static bool may_write(int folder, const char *name) {
  return faccessat(folder, name, W_OK, AT_EACCESS) == 0 ||
         (errno == EPERM && syscall(SYS_faccessat, folder, name, W_OK) == 0);
}

/* Under the lock, no other run's sweep comes between its look at the store and the deletion. */
static int take_store(DIR *folder, const char *folder_name, const char *name) {
  int fd = dirfd(folder);
  struct stat status;
  if (fstat(fd, &status) == 0 && status.st_uid != geteuid())
    return eddy_fail(-EACCES, "%s is another user's", folder_name);
  if (!may_write(fd, ".") || (!may_write(fd, name) && errno != ENOENT))
    return eddy_fail(-errno, "cannot write in %s: %m", folder_name);
  sweep(folder);
  flock(fd, LOCK_SH);
  utimensat(fd, name, NULL, 0);
  struct statvfs disk;
  if (fstatvfs(fd, &disk) == 0 && disk.f_blocks &&
      (geteuid() ? disk.f_bavail : disk.f_bfree) * disk.f_frsize < LEAST_ROOM)
    return eddy_fail(-ENOSPC, "the disk of %s is full", folder_name);
  return 0;
}

int cli_state_prepare(const char *path) {
  char folder_name[PATH_MAX];
  if (snprintf(folder_name, sizeof folder_name, "%s", path) >= PATH_MAX)
    return eddy_fail(-ENAMETOOLONG, "the state folder's name is too long");
  EDDY_TRY(make_parents(folder_name));
  *strrchr(folder_name, '/') = '\0';
  DIR *folder = opendir(folder_name);
  if (!folder)
    return eddy_fail(-errno, "cannot open %s: %m", folder_name);
  int result = take_store(folder, folder_name, basename(path));
  closedir(folder);
  return result;
}

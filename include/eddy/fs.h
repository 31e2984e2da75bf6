/* The file system, by path. The rules at the top of file.h hold here too. A function that is named
 * after a system call does what that does. Strings and lists are freed with free(). */
#ifndef EDDY_FS_H
#define EDDY_FS_H

#include <eddy/fs_request.h>

EDDY_BEGIN_DECLS

/* Describes a file, or what a symbolic link leads to. */
int eddy_fs_stat(const char *path, eddy_file_info *info);
#define eddy_fs_stat(...) EDDY_SITED(eddy_fs_stat, __VA_ARGS__)
eddy_id eddy_fs_stat_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_stat_cb(...) EDDY_SITED(eddy_fs_stat_cb, __VA_ARGS__)

/* Describes a file, or a symbolic link itself. */
int eddy_fs_lstat(const char *path, eddy_file_info *info);
#define eddy_fs_lstat(...) EDDY_SITED(eddy_fs_lstat, __VA_ARGS__)
eddy_id eddy_fs_lstat_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_lstat_cb(...) EDDY_SITED(eddy_fs_lstat_cb, __VA_ARGS__)

/* Describes the file system that holds `path`. */
int eddy_fs_statfs(const char *path, eddy_volume_info *info);
#define eddy_fs_statfs(...) EDDY_SITED(eddy_fs_statfs, __VA_ARGS__)
eddy_id eddy_fs_statfs_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_statfs_cb(...) EDDY_SITED(eddy_fs_statfs_cb, __VA_ARGS__)

/* Returns 0 if the file exists (F_OK), or allows all of R_OK, W_OK and X_OK that `mode` has. */
int eddy_fs_access(const char *path, int mode);
#define eddy_fs_access(...) EDDY_SITED(eddy_fs_access, __VA_ARGS__)
eddy_id eddy_fs_access_cb(const char *path, int mode, eddy_callback *callback, void *data);
#define eddy_fs_access_cb(...) EDDY_SITED(eddy_fs_access_cb, __VA_ARGS__)

/* Sets the permission bits. */
int eddy_fs_chmod(const char *path, mode_t mode);
#define eddy_fs_chmod(...) EDDY_SITED(eddy_fs_chmod, __VA_ARGS__)
eddy_id eddy_fs_chmod_cb(const char *path, mode_t mode, eddy_callback *callback, void *data);
#define eddy_fs_chmod_cb(...) EDDY_SITED(eddy_fs_chmod_cb, __VA_ARGS__)

/* Sets the owner and the group. -1 leaves either as it is. */
int eddy_fs_chown(const char *path, uid_t uid, gid_t gid);
#define eddy_fs_chown(...) EDDY_SITED(eddy_fs_chown, __VA_ARGS__)
eddy_id eddy_fs_chown_cb(const char *path, uid_t uid, gid_t gid, eddy_callback *callback,
                         void *data);
#define eddy_fs_chown_cb(...) EDDY_SITED(eddy_fs_chown_cb, __VA_ARGS__)

/* Sets the times of last access and change. UTIME_NOW and UTIME_OMIT work. */
int eddy_fs_set_times(const char *path, struct timespec accessed, struct timespec modified);
#define eddy_fs_set_times(...) EDDY_SITED(eddy_fs_set_times, __VA_ARGS__)
eddy_id eddy_fs_set_times_cb(const char *path, struct timespec accessed, struct timespec modified,
                             eddy_callback *callback, void *data);
#define eddy_fs_set_times_cb(...) EDDY_SITED(eddy_fs_set_times_cb, __VA_ARGS__)

/* Cuts a file to `length`, or extends it with zeros. */
int eddy_fs_truncate(const char *path, int64_t length);
#define eddy_fs_truncate(...) EDDY_SITED(eddy_fs_truncate, __VA_ARGS__)
eddy_id eddy_fs_truncate_cb(const char *path, int64_t length, eddy_callback *callback, void *data);
#define eddy_fs_truncate_cb(...) EDDY_SITED(eddy_fs_truncate_cb, __VA_ARGS__)

/* Moves `from` to `to` in one step, replacing what was there. */
int eddy_fs_rename(const char *from, const char *to);
#define eddy_fs_rename(...) EDDY_SITED(eddy_fs_rename, __VA_ARGS__)
eddy_id eddy_fs_rename_cb(const char *from, const char *to, eddy_callback *callback, void *data);
#define eddy_fs_rename_cb(...) EDDY_SITED(eddy_fs_rename_cb, __VA_ARGS__)

/* Gives the file `existing` the further name `path`. */
int eddy_fs_link(const char *existing, const char *path);
#define eddy_fs_link(...) EDDY_SITED(eddy_fs_link, __VA_ARGS__)
eddy_id eddy_fs_link_cb(const char *existing, const char *path, eddy_callback *callback,
                        void *data);
#define eddy_fs_link_cb(...) EDDY_SITED(eddy_fs_link_cb, __VA_ARGS__)

/* Makes a symbolic link at `path` that says `text`. */
int eddy_fs_symlink(const char *text, const char *path);
#define eddy_fs_symlink(...) EDDY_SITED(eddy_fs_symlink, __VA_ARGS__)
eddy_id eddy_fs_symlink_cb(const char *text, const char *path, eddy_callback *callback, void *data);
#define eddy_fs_symlink_cb(...) EDDY_SITED(eddy_fs_symlink_cb, __VA_ARGS__)

/* Gives what a symbolic link says. */
int eddy_fs_readlink(const char *path, char **text);
#define eddy_fs_readlink(...) EDDY_SITED(eddy_fs_readlink, __VA_ARGS__)
eddy_id eddy_fs_readlink_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_readlink_cb(...) EDDY_SITED(eddy_fs_readlink_cb, __VA_ARGS__)

/* Gives the absolute path, with no symbolic link, "." or ".." in it. */
int eddy_fs_realpath(const char *path, char **resolved);
#define eddy_fs_realpath(...) EDDY_SITED(eddy_fs_realpath, __VA_ARGS__)
eddy_id eddy_fs_realpath_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_realpath_cb(...) EDDY_SITED(eddy_fs_realpath_cb, __VA_ARGS__)

/* Removes a name that is not a directory's. */
int eddy_fs_unlink(const char *path);
#define eddy_fs_unlink(...) EDDY_SITED(eddy_fs_unlink, __VA_ARGS__)
eddy_id eddy_fs_unlink_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_unlink_cb(...) EDDY_SITED(eddy_fs_unlink_cb, __VA_ARGS__)

/* Copies a file's contents and permissions, with any ACL; `flags` are EDDY_COPY_*. `to` keeps its
 * own extended attributes. A copy onto the same file does nothing. One that fails or is cancelled
 * leaves `to` as it was, or absent. But a file that cannot be replaced, such as one with several
 * names, is overwritten, and an I/O error may leave a mix. */
int eddy_fs_copy(const char *from, const char *to, int flags);
#define eddy_fs_copy(...) EDDY_SITED(eddy_fs_copy, __VA_ARGS__)
eddy_id eddy_fs_copy_cb(const char *from, const char *to, int flags, eddy_callback *callback,
                        void *data);
#define eddy_fs_copy_cb(...) EDDY_SITED(eddy_fs_copy_cb, __VA_ARGS__)

/* Makes one directory. */
int eddy_fs_mkdir(const char *path, mode_t mode);
#define eddy_fs_mkdir(...) EDDY_SITED(eddy_fs_mkdir, __VA_ARGS__)
eddy_id eddy_fs_mkdir_cb(const char *path, mode_t mode, eddy_callback *callback, void *data);
#define eddy_fs_mkdir_cb(...) EDDY_SITED(eddy_fs_mkdir_cb, __VA_ARGS__)

/* Makes a directory and its missing parents. Returns the length of the first prefix of `path` that
 * it made, or 0 if the directory was there. */
int eddy_fs_mkdir_all(const char *path, mode_t mode);
#define eddy_fs_mkdir_all(...) EDDY_SITED(eddy_fs_mkdir_all, __VA_ARGS__)
eddy_id eddy_fs_mkdir_all_cb(const char *path, mode_t mode, eddy_callback *callback, void *data);
#define eddy_fs_mkdir_all_cb(...) EDDY_SITED(eddy_fs_mkdir_all_cb, __VA_ARGS__)

/* Removes an empty directory. */
int eddy_fs_rmdir(const char *path);
#define eddy_fs_rmdir(...) EDDY_SITED(eddy_fs_rmdir, __VA_ARGS__)
eddy_id eddy_fs_rmdir_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_rmdir_cb(...) EDDY_SITED(eddy_fs_rmdir_cb, __VA_ARGS__)

/* Removes a file, or a directory and all below it, and never follows a symbolic link. A missing
 * `path` is no failure. Cancelling may leave a part. Fails with -EINVAL, and removes nothing, for
 * "/" and for a path that ends in "." or "..". */
int eddy_fs_remove_all(const char *path);
#define eddy_fs_remove_all(...) EDDY_SITED(eddy_fs_remove_all, __VA_ARGS__)
eddy_id eddy_fs_remove_all_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_remove_all_cb(...) EDDY_SITED(eddy_fs_remove_all_cb, __VA_ARGS__)

/* Lists a directory, sorted by the bytes of the names. */
int eddy_fs_list(const char *path, eddy_entries **entries);
#define eddy_fs_list(...) EDDY_SITED(eddy_fs_list, __VA_ARGS__)
eddy_id eddy_fs_list_cb(const char *path, eddy_callback *callback, void *data);
#define eddy_fs_list_cb(...) EDDY_SITED(eddy_fs_list_cb, __VA_ARGS__)

/* Makes a directory that only its owner can use, named `prefix` and six random characters. */
int eddy_fs_temp_dir(const char *prefix, char **path);
#define eddy_fs_temp_dir(...) EDDY_SITED(eddy_fs_temp_dir, __VA_ARGS__)
eddy_id eddy_fs_temp_dir_cb(const char *prefix, eddy_callback *callback, void *data);
#define eddy_fs_temp_dir_cb(...) EDDY_SITED(eddy_fs_temp_dir_cb, __VA_ARGS__)

/* Makes an empty file in the same way. */
int eddy_fs_temp_file(const char *prefix, char **path);
#define eddy_fs_temp_file(...) EDDY_SITED(eddy_fs_temp_file, __VA_ARGS__)
eddy_id eddy_fs_temp_file_cb(const char *prefix, eddy_callback *callback, void *data);
#define eddy_fs_temp_file_cb(...) EDDY_SITED(eddy_fs_temp_file_cb, __VA_ARGS__)

/* An item of a walk. One block of memory, freed with free(). */
__extension__ typedef struct eddy_walk_entry {
  eddy_file_type type;
  unsigned depth;   /* 1 for the root's own entries */
  const char *name; /* the last part of `path` */
  char path[];      /* begins with the root, as it was given */
} eddy_walk_entry;

typedef struct eddy_walk_options {
  /* Says whether to go into a directory, which is emitted either way. Default: into all. */
  bool (*enter)(const eddy_walk_entry *directory, void *data);
  void *data;
  bool skip_unreadable; /* below the root, takes -EACCES as an empty directory */
} eddy_walk_options;

/* Returns a flow (flow.h) of all that lies below `root`, as owned eddy_walk_entry items: sorted by
 * name, each directory just before its contents. It follows no symbolic link but `root`. It fails
 * at a directory that cannot be listed, unless that has vanished meanwhile. Without `enter`, it
 * lists directories some way ahead of the collector, and so may miss a change made to them. */
struct eddy_flow *eddy_fs_walk(const char *root, const eddy_walk_options *options);

EDDY_END_DECLS

#endif

/* Leads each kind of request to the function that carries it out. */
#include "call.h"

static fs_fn *const BLOCKING[EDDY_FS_KIND_COUNT] = {
    [EDDY_FS_OPEN] = eddy__fs_open,
    [EDDY_FS_CLOSE] = eddy__fs_close,
    [EDDY_FS_READ] = eddy__fs_read,
    [EDDY_FS_WRITE] = eddy__fs_write,
    [EDDY_FS_SEND] = eddy__fs_send,
    [EDDY_FS_SYNC] = eddy__fs_sync,
    [EDDY_FS_SYNC_DATA] = eddy__fs_sync_data,
    [EDDY_FS_TRUNCATE] = eddy__fs_truncate,
    [EDDY_FS_STAT] = eddy__fs_stat,
    [EDDY_FS_STATFS] = eddy__fs_statfs,
    [EDDY_FS_ACCESS] = eddy__fs_access,
    [EDDY_FS_CHMOD] = eddy__fs_chmod,
    [EDDY_FS_CHOWN] = eddy__fs_chown,
    [EDDY_FS_SET_TIMES] = eddy__fs_set_times,
    [EDDY_FS_RENAME] = eddy__fs_rename,
    [EDDY_FS_LINK] = eddy__fs_link,
    [EDDY_FS_SYMLINK] = eddy__fs_symlink,
    [EDDY_FS_READLINK] = eddy__fs_readlink,
    [EDDY_FS_REALPATH] = eddy__fs_realpath,
    [EDDY_FS_UNLINK] = eddy__fs_unlink,
    [EDDY_FS_MKDIR] = eddy__fs_mkdir,
    [EDDY_FS_MKDIR_ALL] = eddy__fs_mkdir_all,
    [EDDY_FS_RMDIR] = eddy__fs_rmdir,
    [EDDY_FS_REMOVE_ALL] = eddy__fs_remove_all,
    [EDDY_FS_LIST] = eddy__fs_list,
    [EDDY_FS_LIST_SOME] = eddy__fs_list_some,
    [EDDY_FS_TEMP_DIR] = eddy__fs_temp_dir,
    [EDDY_FS_TEMP_FILE] = eddy__fs_temp_file,
    [EDDY_FS_COPY] = eddy__fs_copy,
    [EDDY_FS_READ_FILE] = eddy__fs_read_file,
    [EDDY_FS_WRITE_FILE] = eddy__fs_write_file,
    [EDDY_FS_REPLACE_FILE] = eddy__fs_replace_file,
};

static fs_fn *const CACHED[EDDY_FS_KIND_COUNT] = {
    [EDDY_FS_OPEN] = eddy__fs_open_cached,           [EDDY_FS_CLOSE] = eddy__fs_close_cached,
    [EDDY_FS_READ] = eddy__fs_read_cached,           [EDDY_FS_STAT] = eddy__fs_stat_cached,
    [EDDY_FS_READ_FILE] = eddy__fs_read_file_cached,
};

int eddy__sys_file_adopt(sys_file *file, int descriptor) {
  int flags = fcntl(descriptor, F_GETFL);
  if (flags < 0)
    return -errno;
  *file = (sys_file){eddy__fs_descriptor_value(descriptor), flags, .adopted = true};
  return 0;
}

int eddy__sys_file_descriptor(sys_file *file) {
  int fd = (int)file->descriptor.number;
  if (file->left_nonblocking)
    fcntl(fd, F_SETFL, file->flags);
  file->left_nonblocking = false;
  return fd;
}

int64_t eddy__sys_file_try(sys_file_call *call) {
  eddy_fs_kind kind = call->request.kind;
  bool uses_file = call->file && kind != EDDY_FS_OPEN && kind != EDDY_FS_CLOSE;
  call->may_lack_writer = uses_file && (call->file->adopted || (call->file->flags & O_NONBLOCK));
  bool may_be_cached =
      CACHED[kind] && !sys_handle_is_open(call->opened) && eddy__fs_cache_only_works();
  int64_t outcome = may_be_cached ? CACHED[kind](call) : SYS_PENDING;
  if (outcome == SYS_PENDING && uses_file)
    eddy__sys_file_descriptor(call->file); /* what comes next must be able to block */
  return outcome;
}

int64_t eddy__sys_file_run(sys_file_call *call) { return BLOCKING[call->request.kind](call); }

void eddy__sys_file_call_end(sys_file_call *call) {
  eddy__sys_close(call->opened);
  if (call->request.kind == EDDY_FS_CLOSE && !call->closed)
    eddy__fs_close(call);
}

#include "sys/devices.h"
#include "requests.h"
#include "sys/sockets.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

struct sys_terminal_mode {
  struct termios settings;
};

static bool is_same_file(int fd, const struct stat *file) {
  struct stat status;
  return fstat(fd, &status) == 0 && status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

int eddy__sys_handle_kind(sys_handle handle) {
  struct stat status;
  if (fstat(handle.os, &status) < 0)
    return -errno;
  if (S_ISDIR(status.st_mode))
    return SYS_HANDLE_DIRECTORY;
  if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode))
    return is_same_file(STDOUT_FILENO, &status) || is_same_file(STDERR_FILENO, &status)
               ? SYS_HANDLE_OUTPUT_FILE
               : SYS_HANDLE_FILE;
  if (!S_ISSOCK(status.st_mode))
    return SYS_HANDLE_DEVICE;
  return eddy__sys_socket_type(handle) == SYS_SOCKET_STREAM ? SYS_HANDLE_STREAM_SOCKET
                                                            : SYS_HANDLE_OTHER_SOCKET;
}

int eddy__sys_handle_duplicate(sys_handle handle, sys_handle *copy) {
  copy->os = fcntl(handle.os, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  return copy->os < 0 ? -errno : 0;
}

bool eddy__sys_handle_is_read_only(sys_handle handle) {
  return (fcntl(handle.os, F_GETFL) & O_ACCMODE) == O_RDONLY;
}

int eddy__sys_pipe_open(sys_handle *reader, sys_handle *writer) {
  int ends[2];
  if (pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
    return -errno;
  reader->os = ends[0];
  writer->os = ends[1];
  return 0;
}

void eddy__sys_pipe_enlarge(sys_handle handle, size_t extra) {
  int size = fcntl(handle.os, F_GETPIPE_SZ);
  if (size > 0)
    fcntl(handle.os, F_SETPIPE_SZ, (int)MIN(size + extra, INT_MAX));
}

bool eddy__sys_is_terminal(sys_handle handle) { return isatty(handle.os); }

int eddy__sys_terminal_make_raw(sys_handle terminal, sys_terminal_mode **saved) {
  struct termios settings;
  if (tcgetattr(terminal.os, &settings) < 0)
    return -errno;
  sys_terminal_mode *before = malloc(sizeof *before);
  if (!before)
    return -ENOMEM;
  before->settings = settings;
  cfmakeraw(&settings);
  settings.c_oflag = before->settings.c_oflag;
  if (tcsetattr(terminal.os, TCSANOW, &settings) == 0) {
    *saved = before;
    return 0;
  }
  int failure = -errno;
  eddy__sys_terminal_restore(terminal, before);
  return failure;
}

int eddy__sys_terminal_restore(sys_handle terminal, sys_terminal_mode *saved) {
  int result = (int)or_errno(tcsetattr(terminal.os, TCSANOW, &saved->settings));
  free(saved);
  return result;
}

int eddy__sys_terminal_size(sys_handle terminal, unsigned *columns, unsigned *rows) {
  struct winsize size;
  if (ioctl(terminal.os, TIOCGWINSZ, &size) < 0)
    return -ENOTTY;
  *columns = size.ws_col;
  *rows = size.ws_row;
  return 0;
}

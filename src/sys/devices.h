/* Handles that may be anything, and what is particular to pipes and terminals. streams.h reads and
 * writes them.
 *
 * An OS's folder also implements eddy/lowlevel/descriptor.h, which has no portable part. */
#ifndef EDDY_SYS_DEVICES_H
#define EDDY_SYS_DEVICES_H

#include "sys.h"

typedef enum sys_handle_kind {
  SYS_HANDLE_FILE,        /* a regular file or a disk */
  SYS_HANDLE_OUTPUT_FILE, /* a file that this process's standard output or error also goes to */
  SYS_HANDLE_DIRECTORY,
  SYS_HANDLE_DEVICE, /* a pipe, a terminal or the like */
  SYS_HANDLE_STREAM_SOCKET,
  SYS_HANDLE_OTHER_SOCKET,
} sys_handle_kind;

/* Returns a sys_handle_kind, or a failure. */
int eddy__sys_handle_kind(sys_handle handle);

/* Gives a second handle for the same open file, which no child inherits. It never takes the place
 * of a closed standard handle, where it would get whatever the program prints. */
int eddy__sys_handle_duplicate(sys_handle handle, sys_handle *copy);

bool eddy__sys_handle_is_read_only(sys_handle handle);

/* Makes a pipe for this process's own streams. */
int eddy__sys_pipe_open(sys_handle *reader, sys_handle *writer);

/* Lets a pipe hold `extra` more bytes, if the OS allows. Does nothing to another kind of handle. */
void eddy__sys_pipe_enlarge(sys_handle handle, size_t extra);

/* A terminal's settings, as they were before raw mode. */
typedef struct sys_terminal_mode sys_terminal_mode;

bool eddy__sys_is_terminal(sys_handle handle);

/* Turns off echo, line editing and the keys that send signals. "\n" still starts a new line. On
 * success `saved` must be given to eddy__sys_terminal_restore(), which always frees it. */
int eddy__sys_terminal_make_raw(sys_handle terminal, sys_terminal_mode **saved);
int eddy__sys_terminal_restore(sys_handle terminal, sys_terminal_mode *saved);

/* Fails with -ENOTTY. */
int eddy__sys_terminal_size(sys_handle terminal, unsigned *columns, unsigned *rows);

#endif

#include "sys/traces.h"
#include "libc.h"

#include <fcntl.h>

int eddy__sys_trace_open(const char *path, sys_handle *file) {
  file->os = (int)TEMP_FAILURE_RETRY(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  return file->os < 0 ? -errno : 0;
}

int eddy__sys_trace_step_back(sys_handle file, size_t size) {
  return lseek(file.os, -(off_t)size, SEEK_CUR) < 0 ? -errno : 0;
}

int eddy__sys_process_id(void) { return getpid(); }

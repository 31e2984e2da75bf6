/* Waiting for, signalling and reaping a child: through its pidfd, or by its pid before Linux 5.4
 * and in sandboxes that lack pidfds. */
#include "child.h"
#include "sys/linux/libc.h"
#include "sys/linux/requests.h"
#include "sys/threads.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

/* P_PIDFD, which glibc has only since 2.36. */
#define BY_PIDFD ((idtype_t)3)

enum { SIGNAL_EXIT_BASE = 128 };

static bool pidfds_work;

static void probe_pidfds(void) {
  pidfds_work = waitid(BY_PIDFD, INT_MAX, &(siginfo_t){0}, WEXITED) < 0 && errno == EBADF;
}

bool eddy__linux_has_pidfds(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, probe_pidfds);
  return pidfds_work;
}

/* The thread has its own copy of the eventfd, because the sys_child may be freed while it waits. */
typedef struct {
  pid_t pid;
  int ended;
} exit_watcher;

static void watch_for_exit(void *data) {
  exit_watcher *self = data;
  TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)self->pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
  eventfd_write(self->ended, 1);
  close(self->ended);
  free(self);
}

int eddy__linux_imitate_pidfd(sys_child *child) {
  child->pidfd = eventfd(0, EFD_CLOEXEC);
  int ended = child->pidfd < 0 ? -1 : fcntl(child->pidfd, F_DUPFD_CLOEXEC, 0);
  if (ended < 0)
    return -errno;
  exit_watcher *watcher = malloc(sizeof *watcher);
  if (watcher)
    *watcher = (exit_watcher){child->pid, ended};
  sys_thread thread;
  int result =
      watcher ? eddy__sys_thread_start(&thread, "eddy-child", watch_for_exit, watcher) : -ENOMEM;
  if (result == 0) {
    eddy__sys_thread_detach(thread);
    return 0;
  }
  close(ended);
  free(watcher);
  return result;
}

int64_t eddy__sys_child_wait(sys_backend *backend, sys_request *request, const sys_child *child) {
  assert(child->pidfd >= 0);
  return eddy__sys_wait_ready(backend, request, (sys_handle){child->pidfd}, EDDY_READABLE);
}

eddy_exit eddy__sys_child_reap(sys_child *child) {
  idtype_t kind = child->has_pidfd ? BY_PIDFD : P_PID;
  id_t id = (id_t)(child->has_pidfd ? child->pidfd : child->pid);
  siginfo_t info = {0};
  int result = (int)or_errno(TEMP_FAILURE_RETRY(waitid(kind, id, &info, WEXITED)));
  close_if_open(&child->pidfd);
  if (result < 0)
    return (eddy_exit){.code = result};
  if (info.si_code == CLD_EXITED)
    return (eddy_exit){.code = info.si_status};
  return (eddy_exit){SIGNAL_EXIT_BASE + info.si_status, info.si_status};
}

int eddy__sys_child_signal(const sys_child *child, int signal) {
  if (child->has_pidfd) {
    assert(child->pidfd >= 0);
    if (syscall(SYS_pidfd_send_signal, child->pidfd, signal, NULL, 0) == 0)
      return 0;
    /* Valgrind 3.19 and some sandboxes refuse only that call. If we really lack the right, kill()
     * fails with EPERM too. */
    if (errno != ENOSYS && errno != EPERM)
      return -errno;
  }
  return (int)or_errno(kill(child->pid, signal));
}

int eddy__sys_group_signal(const sys_child *leader, int signal) {
  return (int)or_errno(kill(-leader->pid, signal));
}

static bool exists(pid_t target) { return kill(target, 0) == 0 || errno == EPERM; }

/* The kernel does not reuse the leader's pid while its group has members. So if some process has
 * that pid, our group is gone, and a group of that number is a stranger's. */
bool eddy__sys_group_has_members(const sys_child *leader) {
  return exists(-leader->pid) && !exists(leader->pid);
}

void eddy__sys_child_disown(sys_child *child) { kill_switch_close(&child->kill_switch); }

void eddy__sys_child_free(sys_child *child) {
  eddy__sys_child_disown(child);
  close_if_open(&child->pidfd);
  eddy__sys_child_close_pipes(child);
  free(child);
}

sys_handle eddy__sys_child_pipe(const sys_child *child, size_t index) {
  return index < child->slot_count ? (sys_handle){child->slots[index].our_end} : SYS_NO_HANDLE;
}

sys_handle eddy__sys_child_take_pipe(sys_child *child, size_t index) {
  sys_handle pipe = eddy__sys_child_pipe(child, index);
  if (sys_handle_is_open(pipe))
    child->slots[index].our_end = -1;
  return pipe;
}

void eddy__sys_child_close_pipes(sys_child *child) {
  for (size_t i = 0; i < child->slot_count; i++)
    close_if_open(&child->slots[i].our_end);
}

size_t eddy__sys_pipe_buffered(sys_handle pipe) {
  int size = 0;
  return ioctl(pipe.os, FIONREAD, &size) == 0 ? (size_t)size : 0;
}

int64_t eddy__sys_pipe_read_buffered(sys_handle pipe, void *buffer, size_t size) {
  int64_t count = or_errno(TEMP_FAILURE_RETRY(read(pipe.os, buffer, size)));
  /* A socket pair ends so if the child has left some of its input unread. */
  return count == -ECONNRESET ? 0 : count;
}

/* The descriptor blocks, but it is ready, and no other reader can empty it first. */
static int64_t read_ready_pipe(sys_request *request) {
  return eddy__sys_pipe_read_buffered((sys_handle){request->os.fd}, request->os.buffer,
                                      request->os.size);
}

int64_t eddy__sys_pipe_read(sys_backend *backend, sys_request *request, sys_handle pipe,
                            void *buffer, size_t size) {
  request->os = (sys_request_state){.fd = pipe.os,
                                    .events = EDDY_READABLE,
                                    .buffer = buffer,
                                    .size = size,
                                    .attempt = read_ready_pipe};
  return eddy__linux_attempt_when_ready(backend, request);
}

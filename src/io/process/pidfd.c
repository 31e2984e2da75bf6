/* Watching, signalling and reaping a child: through its pidfd, or without one before Linux 5.4 and
 * in sandboxes that lack them. Its pid is safe to use until we reap it. */
#include "launch.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static bool pidfds_work;

static void probe_pidfds(void) {
  pidfds_work = waitid(P_PIDFD, INT_MAX, &(siginfo_t){0}, WEXITED) < 0 && errno == EBADF;
}

bool eddy__has_pidfds(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, probe_pidfds);
  return pidfds_work;
}

/* It has a descriptor of its own, because a child may outlive our interest in it. */
typedef struct {
  pid_t pid;
  int ended;
} vigil;

static void *keep_vigil(void *data) {
  vigil *self = data;
  TEMP_FAILURE_RETRY(waitid(P_PID, (id_t)self->pid, &(siginfo_t){0}, WEXITED | WNOWAIT));
  eventfd_write(self->ended, 1);
  close(self->ended);
  free(self);
  return NULL;
}

int eddy__child_imitate_pidfd(child *self) {
  self->pidfd = eventfd(0, EFD_CLOEXEC);
  int ended = self->pidfd < 0 ? -1 : fcntl(self->pidfd, F_DUPFD_CLOEXEC, 0);
  if (ended < 0)
    return -errno;
  vigil *watch = malloc(sizeof *watch);
  if (watch)
    *watch = (vigil){self->pid, ended};
  pthread_t thread;
  int result = watch ? -pthread_create(&thread, NULL, keep_vigil, watch) : -ENOMEM;
  if (result == 0)
    return -pthread_detach(thread);
  close(ended);
  free(watch);
  return result;
}

int eddy__child_signal(const child *self, int signal) {
  if (self->has_pidfd) {
    if (syscall(SYS_pidfd_send_signal, self->pidfd, signal, NULL, 0) == 0)
      return 0;
    /* Valgrind 3.19 and some sandboxes refuse only that call. kill() repeats a true EPERM. */
    if (errno != ENOSYS && errno != EPERM)
      return -errno;
  }
  return kill(self->pid, signal) < 0 ? -errno : 0;
}

int eddy__child_reap(const child *self, siginfo_t *info) {
  idtype_t kind = self->has_pidfd ? P_PIDFD : P_PID;
  id_t id = (id_t)(kind == P_PIDFD ? self->pidfd : self->pid);
  return TEMP_FAILURE_RETRY(waitid(kind, id, info, WEXITED)) < 0 ? -errno : 0;
}

/* A monotonic clock that load on the machine cannot change, preloaded into both Node and eddy.
 *
 * On the real clock, the order of callbacks depends on when the process loses the CPU: a
 * millisecond that passes between two readings makes a timer due a turn early. This clock stands
 * still, except that it moves:
 * - by a step for each byte that the script appends to the file that CLOCK_FILE names;
 * - by the timeout of each wait that runs out, so that an idle loop reaches its next timer. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <time.h>

#define REAL(function) ((__typeof__(function) *)dlsym(RTLD_NEXT, __func__))

enum { MILLISECOND = 1000000, SECOND = 1000000000, STEP = 3 * MILLISECOND, EPOLL_PWAIT2 = 441 };

static _Atomic int64_t waited;
static _Atomic time_t first_second;

int clock_gettime(clockid_t clock, struct timespec *now) {
  int result = REAL(clock_gettime)(clock, now);
  const char *path = getenv("CLOCK_FILE");
  struct stat file;
  if ((clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE) || !path || stat(path, &file))
    return result;
  /* Other threads give the kernel deadlines on this clock, so it starts near the real one. */
  atomic_compare_exchange_strong(&first_second, &(time_t){0}, now->tv_sec);
  int64_t passed = file.st_size * STEP + waited;
  *now = (struct timespec){first_second + passed / SECOND, passed % SECOND};
  return 0;
}

static void ran_out(const struct timespec *timeout) {
  if (timeout)
    waited += timeout->tv_sec * SECOND + timeout->tv_nsec;
}

/* ---- The ways in which libuv waits ---- */

int epoll_pwait(int set, struct epoll_event *events, int most, int timeout, const sigset_t *mask) {
  int count = REAL(epoll_pwait)(set, events, most, timeout, mask);
  if (count == 0 && timeout > 0)
    waited += (int64_t)timeout * MILLISECOND;
  return count;
}

int epoll_wait(int set, struct epoll_event *events, int most, int timeout) {
  return epoll_pwait(set, events, most, timeout, NULL);
}

/* ---- The ways in which eddy waits, by its backend and the kernel's age ---- */

int ppoll(struct pollfd *watched, nfds_t count, const struct timespec *timeout,
          const sigset_t *mask) {
  int ready = REAL(ppoll)(watched, count, timeout, mask);
  if (ready == 0)
    ran_out(timeout);
  return ready;
}

/* The real one is variadic, and headers may have declared it so. */
long wrap_syscall(long, long, long, long, void *, long, long) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, void *d, long e, long f) {
  __typeof__(wrap_syscall) *real = dlsym(RTLD_NEXT, "syscall");
  long result = real(number, a, b, c, d, e, f);
  if (number == EPOLL_PWAIT2 && result == 0)
    ran_out(d);
  return result;
}

int io_uring_enter2(unsigned ring, unsigned submitted, unsigned wanted, unsigned flags,
                    struct io_uring_getevents_arg *wait, size_t size) {
  int result = REAL(io_uring_enter2)(ring, submitted, wanted, flags, wait, size);
  if (result == -ETIME)
    ran_out((const struct timespec *)(uintptr_t)wait->ts);
  return result;
}

/* Stands in for the functions of calls.inc, in every library of the program. All their arguments
 * travel in the first six integer registers, so one shape of function serves for all. */
#undef _FORTIFY_SOURCE
#include "inject.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum {
  /* How it fails, if not with -1 and errno. */
  GIVES_NULL = 1 << 0,
  GIVES_CODE = 1 << 1,
  GIVES_NEGATIVE = 1 << 2,
  /* When a signal interrupts it: always, or unless the thread blocks signals, on a blocking
   * descriptor or without O_NONBLOCK. */
  WAITS = 1 << 3,
  BLOCKS = 1 << 4,
  OPENS = 1 << 5,
  /* How it is cut short. */
  MOVES = 1 << 6,
  MOVES_VECTOR = 1 << 7,
  COPIES = 1 << 8,

  ALLOCATES = 1 << 9,
  MAPS = 1 << 10,
  UNMAPS = 1 << 11,
  CLOSES = 1 << 12,
  CONTROLS_FILE = 1 << 13,
  CONTROLS_EPOLL = 1 << 14,
  SUBMITS = 1 << 15,
  PROBES = 1 << 16,
  GIVES_EAI = 1 << 18,
  STARTS_THREAD = 1 << 21,
  SEALED = 1 << 19,      /* nothing inside it fails */
  ONLY_FOR_US = 1 << 20, /* fails only when eddy calls it */
  RAW = 1 << 17,         /* through syscall(), with its number first */
};

typedef long any_function(long, long, long, long, long, long, long);

typedef struct {
  const char *name;
  int code;
  unsigned traits;
  any_function *real;
} call;

#define CALL(name, code, traits) static call name##_call = {#name, code, traits, NULL};
#include "calls.inc"
#undef CALL
static call syscall_call = {"syscall", 0, 0, NULL};

atomic_long mapped_bytes;

static void *pointer(long argument) { return (void *)argument; }

static long forward(call *self, const long *a);

/* musl has no wrappers for these two. */
static long raw_preadv2(long fd, long parts, long count, long offset, long flags, long f, long g) {
  return forward(&syscall_call, (long[]){SYS_preadv2, fd, parts, count, offset, 0, flags});
}

static long raw_pwritev2(long fd, long parts, long count, long offset, long flags, long f, long g) {
  return forward(&syscall_call, (long[]){SYS_pwritev2, fd, parts, count, offset, 0, flags});
}

/* A sanitizer must still see the call. Its own function is not next in line if it is linked in. */
static void resolve(call *self) {
  char intercepted[64];
  stpcpy(stpcpy(intercepted, "__interceptor_"), self->name);
  bool raw = self == &syscall_call || self == &__clone_call;
  void *found = raw ? NULL : dlsym(RTLD_DEFAULT, intercepted);
  self->real = (any_function *)(found ?: dlsym(RTLD_NEXT, self->name));
  if (!self->real && (self == &preadv2_call || self == &pwritev2_call))
    self->real = self == &preadv2_call ? raw_preadv2 : raw_pwritev2;
}

__attribute__((constructor)) static void resolve_all(void) {
#define CALL(name, code, traits) resolve(&name##_call);
#include "calls.inc"
#undef CALL
  resolve(&syscall_call);
}

static long forward(call *self, const long *a) {
  if (self->traits & RAW)
    return forward(&syscall_call, a - 1);
  if (!self->real)
    resolve(self);
  return self->real(a[0], a[1], a[2], a[3], a[4], a[5], self == &syscall_call ? a[6] : 0);
}

static long fail_with(const call *self, int code) {
  errno = code;
  if (self->traits & GIVES_EAI)
    return EAI_MEMORY;
  if (self->traits & (GIVES_CODE | GIVES_NEGATIVE))
    return self->traits & GIVES_CODE ? code : -code;
  return self->traits & GIVES_NULL ? 0 : -1;
}

static mode_t type_of(long fd) {
  struct stat status;
  return (int)forward(&fstat_call, (long[6]){fd, (long)&status}) == 0 ? status.st_mode & S_IFMT : 0;
}

static bool is_ours(const void *code) {
  Dl_info info, own;
  return dladdr(code, &info) && dladdr(&mapped_bytes, &own) &&
         (info.dli_fbase == own.dli_fbase || strstr(info.dli_fname, "libeddy"));
}

/* Returns the code that the call could fail with, given its arguments, or 0. */
static int possible_failure(const call *self, const long *a, const void *caller) {
  int command = (int)a[1];
  if (self->traits & CONTROLS_FILE && (command == F_SETLK || command == F_OFD_SETLK))
    return ((const struct flock *)pointer(a[2]))->l_type == F_UNLCK ? 0 : ENOLCK;
  if (self->traits & CONTROLS_FILE)
    return command == F_DUPFD_CLOEXEC ? self->code : 0;
  if (self->traits & CONTROLS_EPOLL)
    return command == EPOLL_CTL_ADD ? self->code : 0;
  if (self->traits & (ALLOCATES | ONLY_FOR_US))
    return is_ours(caller) ? self->code : 0;
  if (self->traits & CLOSES)
    return type_of(a[0]) == S_IFREG ? self->code : 0;
  /* An eventfd or timerfd has no type, and no way to fail. */
  return self->traits & BLOCKS && !type_of(a[0]) ? 0 : self->code;
}

static bool may_be_interrupted(const call *self, const long *a) {
  sigset_t blocked;
  if (!(self->traits & (BLOCKS | OPENS)))
    return self->traits & WAITS;
  if (pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigismember(&blocked, SIGTERM))
    return false;
  if (self->traits & OPENS)
    return !(a[1] & O_NONBLOCK);
  if (self != &writev_call && self->traits & MOVES_VECTOR && a[4] & RWF_NOWAIT)
    return false;
  mode_t type = type_of(a[0]);
  return type == S_IFREG ||
         (type && !(forward(&fcntl_call, (long[6]){a[0], F_GETFL}) & O_NONBLOCK));
}

static bool is_byte_stream(long fd) {
  int kind = 0;
  mode_t type = type_of(fd);
  if (type == S_IFSOCK)
    getsockopt((int)fd, SOL_SOCKET, SO_TYPE, &kind, &(socklen_t){sizeof kind});
  return type == S_IFREG || type == S_IFIFO || kind == SOCK_STREAM;
}

/* The last edge-triggered entry of each descriptor. */
static struct {
  long set;
  struct epoll_event event;
} edges[256];

static void remember_edge(const long *a) {
  const struct epoll_event *event = pointer(a[3]);
  unsigned fd = (unsigned)a[2];
  if (fd >= COUNT(edges))
    return;
  edges[fd].set = event && event->events & EPOLLET ? a[0] : 0;
  if (event)
    edges[fd].event = *event;
}

/* A socket gives less only if the rest has yet to arrive, and that arrival is a new edge. */
static void renew_edge(unsigned fd) {
  int saved = errno;
  if (fd < COUNT(edges) && edges[fd].set)
    forward(&epoll_ctl_call, (long[6]){edges[fd].set, EPOLL_CTL_MOD, fd, (long)&edges[fd].event});
  errno = saved;
}

/* Leaves a few bytes at most, because a reader's buffer is mostly far larger than its input. */
static bool cut_short(const call *self, long *a, struct iovec *part) {
  enum { MOST = 7 };
  long *size = &a[self->traits & COPIES ? 4 : 2];
  if (self->traits & MOVES_VECTOR) {
    *part = (int)a[2] > 0 ? *(struct iovec *)pointer(a[1]) : (struct iovec){0};
    size = (long *)&part->iov_len;
  }
  if (*size < 2 || !is_byte_stream(a[0]) || !strikes(FAULT_SHORT, self->name, 0))
    return false;
  *size = *size / 2 < MOST ? *size / 2 : MOST;
  if (self->traits & MOVES_VECTOR) {
    a[1] = (long)part;
    a[2] = 1;
  }
  return true;
}

typedef struct {
  void *(*function)(void *);
  void *data;
} thread_start;

static void *run_unsealed(void *data) {
  thread_start start = *(thread_start *)data;
  sealed = false;
  void *result = start.function(start.data);
  sealed = true;
  return result;
}

static void unseal_thread(long *a) {
  static thread_start starts[256];
  static atomic_uint next;
  thread_start *start = &starts[next++ % COUNT(starts)];
  *start = (thread_start){(void *(*)(void *))pointer(a[2]), pointer(a[3])};
  a[2] = (long)run_unsealed;
  a[3] = (long)start;
}

static long carry_out(call *self, long *a) {
  struct iovec part;
  bool shortened = self->traits & (MOVES | MOVES_VECTOR | COPIES) && cut_short(self, a, &part);
  if (self->traits & CONTROLS_EPOLL)
    remember_edge(a);
  if (self->traits & SUBMITS)
    spoil_requests(pointer(a[0]));
  if (self->traits & STARTS_THREAD)
    unseal_thread(a);
  bool was_sealed = sealed;
  sealed |= (self->traits & SEALED) != 0;
  long result = forward(self, a);
  sealed = was_sealed;
  if (self->traits & SUBMITS)
    spoil_completions(pointer(a[0]));
  if (self->traits & PROBES)
    hide_operations(pointer(result));
  if (self == &io_uring_queue_init_params_call && (int)result == 0)
    hide_features(pointer(a[1]));
  if (shortened)
    renew_edge((unsigned)a[0]);
  if (self->traits & (MAPS | UNMAPS) && result != -1)
    mapped_bytes += self->traits & MAPS ? a[1] : -a[1];
  if (self->traits & CLOSES && (int)result < 0 && errno == EBADF && (int)a[0] >= 0)
    reject_run("descriptor %d is closed twice", (int)a[0]);
  return result;
}

static long intercept(call *self, long *a, const void *caller) {
  if (!armed)
    return forward(self, a);
  int saved = errno, code = refusal(self->name, a);
  if (code)
    return fail_with(self, code);
  if (may_be_interrupted(self, a) && strikes(FAULT_INTERRUPT, self->name, EINTR))
    return fail_with(self, EINTR);
  code = possible_failure(self, a, caller);
  if (code && strikes(self->traits & ALLOCATES ? FAULT_ALLOCATION : FAULT_CALL, self->name, code)) {
    if (self->traits & CLOSES)
      forward(self, a);
    return fail_with(self, code);
  }
  errno = saved;
  return carry_out(self, a);
}

#define CALL(name, code, traits)                                                                   \
  long wrap_##name(long, long, long, long, long, long) __asm__(#name);                             \
  long wrap_##name(long a, long b, long c, long d, long e, long f) {                               \
    return intercept(&name##_call, (long[]){a, b, c, d, e, f}, __builtin_return_address(0));       \
  }
#include "calls.inc"

#define RAW_CALL(name, code)                                                                       \
  {                                                                                                \
    SYS_##name, { #name, code, RAW, NULL }                                                         \
  }

/* Most of these are a child's, between its creation and exec. */
long wrap_syscall(long, long, long, long, long, long, long) __asm__("syscall");
long wrap_syscall(long number, long a, long b, long c, long d, long e, long f) {
  static struct {
    long number;
    call call;
  } known[] = {
      RAW_CALL(openat2, EMFILE),      RAW_CALL(openat, EMFILE),
      RAW_CALL(getdents64, EIO),      RAW_CALL(close_range, ENOMEM),
      RAW_CALL(dup3, EMFILE),         RAW_CALL(setpgid, EPERM),
      RAW_CALL(chdir, EIO),           RAW_CALL(execve, ENOMEM),
      RAW_CALL(clone, EAGAIN),        RAW_CALL(pidfd_open, EMFILE),
      RAW_CALL(pidfd_send_signal, 0), {441, {"epoll_pwait2", ENOMEM, RAW | WAITS, NULL}},
  };
  /* These two count as their wrappers, which take the offset in one argument and not in two. */
  if (number == SYS_preadv2 || number == SYS_pwritev2)
    return intercept(number == SYS_preadv2 ? &preadv2_call : &pwritev2_call,
                     (long[6]){a, b, c, d, f}, NULL);
  long arguments[] = {number, a, b, c, d, e, f};
  for (size_t i = 0; i < COUNT(known); i++)
    if (known[i].number == number)
      return intercept(&known[i].call, arguments + 1, NULL);
  return forward(&syscall_call, arguments);
}

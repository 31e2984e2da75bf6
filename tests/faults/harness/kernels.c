/* Older kernels: each feature that eddy uses and Linux 4.14 lacks, refused as such a kernel or a
 * container's filter does. First alone, and then with all that came after a release. */
#include "inject.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <sys/wait.h>
#if HAVE_LIBURING
#include <liburing.h>
#endif

typedef struct {
  const char *name;  /* those of one name are refused together */
  int release;       /* 512 is 5.12; 0 if only a filter or a file system refuses it */
  const char *calls; /* each with a space on both sides */
  int code;
  /* If there is a value: only when this argument has it, or for flags has one of its bits. */
  int argument, value;
  enum { EQUAL, FLAGS, RING_FLAGS } match;
} feature;

enum { GUARD_INSTALL = 102, POPULATE_WRITE = 23, BY_PIDFD = 3 /* P_PIDFD */ };

#define SETUP " io_uring_queue_init_params "
#define SETUP_FLAG(name, release)                                                                  \
  { "IORING_SETUP_" #name, release, SETUP, EINVAL, 2, IORING_SETUP_##name, RING_FLAGS }
#define OPERATION(name, release)                                                                   \
  { "IORING_OP_" #name, release, " io_uring operation ", EINVAL, 0, IORING_OP_##name, EQUAL }
#define WHOLE(name, release, calls, code)                                                          \
  { name, release, calls, code, 0, 0, EQUAL }

static const feature features[] = {
#if HAVE_LIBURING
    WHOLE("io_uring", 501, SETUP, ENOSYS),
    WHOLE("io_uring, by a filter", 0, SETUP, EPERM),
    SETUP_FLAG(CQSIZE, 505),
    SETUP_FLAG(SUBMIT_ALL, 518),
    SETUP_FLAG(COOP_TASKRUN, 519),
    SETUP_FLAG(TASKRUN_FLAG, 519),
    SETUP_FLAG(SINGLE_ISSUER, 600),
    SETUP_FLAG(DEFER_TASKRUN, 601),
    WHOLE("io_uring's probe", 506, " io_uring_get_probe_ring ", EINVAL),
    WHOLE("buffer rings", 519, " io_uring_register_buf_ring ", EINVAL),
    WHOLE("IORING_ENTER_NO_IOWAIT", 615, " io_uring feature io_uring_enter2 ", EINVAL),
    WHOLE("a multishot receive's limit", 617, " io_uring receive limit ", EINVAL),
    OPERATION(POLL_ADD, 501),
    OPERATION(ASYNC_CANCEL, 505),
    OPERATION(READ, 506),
    OPERATION(OPENAT2, 506),
    OPERATION(FADVISE, 506),
    OPERATION(CLOSE, 506),
    OPERATION(SEND, 506),
    OPERATION(RECV, 506),
    OPERATION(SEND_ZC, 600),
#endif
    WHOLE("epoll_pwait2", 511, " epoll_pwait2 ", ENOSYS),
    WHOLE("epoll_pwait2, by a filter", 0, " epoll_pwait2 ", EPERM),
    WHOLE("openat2", 506, " openat2 ", ENOSYS),
    WHOLE("openat2, by a filter", 0, " openat2 ", EPERM),
    WHOLE("RESOLVE_CACHED", 512, " openat2 ", EINVAL),
    {"RWF_NOWAIT", 604, " preadv2 pwritev2 ", EOPNOTSUPP, 4, RWF_NOWAIT, FLAGS},
    WHOLE("preadv2 and pwritev2, by a filter", 0, " preadv2 pwritev2 ", EPERM),
    WHOLE("statx, by a filter", 0, " statx ", EPERM),
    WHOLE("copy_file_range, by a filter", 0, " copy_file_range ", EPERM),
    WHOLE("close_range, by a filter", 0, " close_range ", EPERM),
    WHOLE("pidfd calls, by a filter", 0, " pidfd_send_signal pidfd_open ", EPERM),
    {"CLONE_PIDFD, by a filter", 0, " __clone ", EPERM, 2, CLONE_PIDFD, FLAGS},
    {"P_PIDFD, by a filter", 0, " waitid ", EPERM, 0, BY_PIDFD, EQUAL},
    WHOLE("copy_file_range", 0, " copy_file_range ", ENOSYS),
    WHOLE("copy_file_range across file systems", 503, " copy_file_range ", EXDEV),
    WHOLE("fallocate", 0, " fallocate ", EOPNOTSUPP),
    WHOLE("close_range", 509, " close_range ", ENOSYS),
    {"pidfds", 502, " __clone ", EINVAL, 2, CLONE_PIDFD, FLAGS},
    {"pidfds", 504, " waitid ", EINVAL, 0, BY_PIDFD, EQUAL},
    WHOLE("pidfd_send_signal", 501, " pidfd_send_signal ", ENOSYS),
    WHOLE("pidfd_open", 503, " pidfd_open ", ENOSYS),
    {"P_PIDFD", 504, " waitid ", EINVAL, 0, BY_PIDFD, EQUAL},
    {"huge pages", 0, " madvise ", EINVAL, 2, MADV_NOHUGEPAGE, EQUAL},
    {"MADV_POPULATE_WRITE", 514, " madvise ", EINVAL, 2, POPULATE_WRITE, EQUAL},
    {"MADV_GUARD_INSTALL", 613, " madvise ", EINVAL, 2, GUARD_INSTALL, EQUAL},
};

static const struct {
  const char *name;
  int release;
} releases[] = {{"all after Linux 4.14", 414},
                {"all after Linux 5.4", 504},
                {"all after Linux 5.10", 510},
                {"all after Linux 5.15", 515},
                {"all after Linux 6.0", 600}};

const long old_kernel_count = COUNT(features) + COUNT(releases);

const char *old_kernel_name(long number) {
  size_t index = (size_t)number - 1;
  return index < COUNT(features) ? features[index].name : releases[index - COUNT(features)].name;
}

static bool is_used(const feature *lacking, const char *call, const long *arguments) {
  char word[64];
  stpcpy(stpcpy(stpcpy(word, " "), call), " ");
  if (!strstr(lacking->calls, word))
    return false;
  long given = arguments[lacking->argument];
#if HAVE_LIBURING
  if (lacking->match == RING_FLAGS)
    given = ((const struct io_uring_params *)given)->flags;
#endif
  return !lacking->value ||
         (lacking->match == EQUAL ? (int)given == lacking->value : given & lacking->value);
}

static bool lacks(long number, const feature *wanted) {
  size_t index = (size_t)number - 1;
  return index < COUNT(features) ? strcmp(wanted->name, features[index].name) == 0
                                 : wanted->release > releases[index - COUNT(features)].release;
}

bool old_kernel_matters(long number, uint64_t used) {
  _Static_assert(COUNT(features) <= 64, "each needs a bit");
  for (size_t i = 0; i < COUNT(features); i++)
    if (used >> i & 1 && lacks(number, &features[i]))
      return true;
  return false;
}

int refusal(const char *call, const long *arguments) {
  trial *run = armed;
  if (!run || run->kind != FAULT_REFUSAL)
    return 0;
  for (size_t i = 0; i < COUNT(features); i++) {
    if (!is_used(&features[i], call, arguments))
      continue;
    run->features |= UINT64_C(1) << i;
    if (run->nth && lacks(run->nth, &features[i])) {
      record_fault(run, call, features[i].code);
      return features[i].code;
    }
  }
  return 0;
}

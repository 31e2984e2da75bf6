/* Linux's forms of the types that the layers above embed. Include sys.h instead. */
#ifndef EDDY_SYS_LINUX_TYPES_H
#define EDDY_SYS_LINUX_TYPES_H

#include <eddy/list.h>
#include <pthread.h>

typedef struct sys_handle {
  int os; /* the descriptor */
} sys_handle;

#define SYS_NO_HANDLE ((sys_handle){-1})

static inline bool sys_handle_is_open(sys_handle handle) { return handle.os >= 0; }
static inline sys_handle sys_handle_of_descriptor(int descriptor) {
  return (sys_handle){descriptor};
}
static inline int sys_descriptor_of(sys_handle handle) { return handle.os; }

typedef pthread_t sys_thread;
typedef pthread_once_t sys_once;
typedef pthread_mutex_t sys_mutex;
typedef pthread_cond_t sys_condition;

#define SYS_ONCE_INIT PTHREAD_ONCE_INIT

/* glibc's adaptive mutex spins a little before it sleeps, as musl's only one does. */
#ifdef PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#define SYS_MUTEX_INIT PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP
#else
#define SYS_MUTEX_INIT PTHREAD_MUTEX_INITIALIZER
#endif

typedef struct sys_watch_state {
  struct watch_target *target;
  eddy_link link;
} sys_watch_state;

struct sys_request;

/* requests.h says what each kind of request reads of the first group. */
typedef struct sys_request_state {
  int kind;
  int fd;
  void *buffer;
  size_t size;
  int64_t offset;
  int64_t (*attempt)(struct sys_request *request);
  union {
    unsigned events;
    int open_flags;
  };
  bool holds_address;
  bool attempts_when_cancelled;

  /* The backends' own. */
  bool cancelled;
  bool in_epoll;        /* io_uring has left it to its epoll set */
  bool may_miss_hangup; /* see uring_hangups.h */
  uint64_t key;
  uint64_t last_wait; /* in which epoll looked at it */
  eddy_link link;     /* among those that epoll has for its descriptor */
} sys_request_state;

#endif

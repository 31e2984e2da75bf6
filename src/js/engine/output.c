/* Standard output and error.
 *
 * A write goes straight to the kernel. Only when a pipe or socket is full is the rest queued, since
 * its reader may be waiting for us to read first. A thread empties the queue, and not the loop, so
 * output goes on while the script computes or blocks, perhaps for the answer to that very output.
 *
 * The descriptors belong to the process, so all runtimes share the queues. If both lead to one pipe
 * they share one queue, which keeps their order. */
#include "engine/output.h"
#include "engine/fatal_signal.h"

#include <eddy/io.h>
#include <eddy/lowlevel/descriptor.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

enum { QUEUE_BOUND = 8 << 20, LARGEST_CHUNK = 256 << 10, OUTLET_COUNT = 2 };

/* A reader that only just keeps up would otherwise cost a new thread for every few lines. */
#define WRITER_IDLE_SECONDS 1

/* The bytes of one write(). Small writes share a chunk, whole and up to PIPE_BUF in all, so that no
 * other process's output on the same pipe comes in the middle of a line. */
typedef struct chunk {
  struct chunk *next;
  size_t size;
  char bytes[];
} chunk;

typedef enum { UNKNOWN, UNQUEUED, PIPE, SOCKET } outlet_kind;

typedef struct outlet {
  outlet_kind kind;
  struct stat file;
  eddy_nowait descriptor;
  chunk *first, *last;
  _Atomic uint64_t added, removed; /* bytes so far; a signal handler reads them */
  int failure;
  bool has_writer;
  pthread_cond_t has_work;
} outlet;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all but `has_queued` */
static pthread_cond_t progress = PTHREAD_COND_INITIALIZER;
static outlet outlets[OUTLET_COUNT] = {
    {.descriptor.fd = STDOUT_FILENO, .has_work = PTHREAD_COND_INITIALIZER},
    {.descriptor.fd = STDERR_FILENO, .has_work = PTHREAD_COND_INITIALIZER},
};
static atomic_bool has_queued;

/* For all but the writer, which takes no signals. */
static void take_lock(void) {
  eddy__js_fatal_signals_defer();
  pthread_mutex_lock(&lock);
}

static void release_lock(void) {
  pthread_mutex_unlock(&lock);
  eddy__js_fatal_signals_allow();
}

static size_t queued(const outlet *self) { return self->added - self->removed; }

static bool is_standard(int fd) { return fd == STDOUT_FILENO || fd == STDERR_FILENO; }

static bool leads_to(const outlet *self, const struct stat *file) {
  return self->kind >= PIPE && self->file.st_dev == file->st_dev &&
         self->file.st_ino == file->st_ino;
}

/* A datagram socket would show where writes were joined. */
static outlet_kind kind_of(int fd, struct stat *file) {
  if (fstat(fd, file) < 0)
    return UNQUEUED;
  int type = 0;
  if (S_ISSOCK(file->st_mode))
    getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
  return S_ISFIFO(file->st_mode) ? PIPE : type == SOCK_STREAM ? SOCKET : UNQUEUED;
}

static outlet *outlet_for(int fd) {
  for (int i = 0; i < fd; i++)
    if (outlets[i].kind == UNKNOWN)
      outlets[i].kind = kind_of(outlets[i].descriptor.fd, &outlets[i].file);
  outlet *own = &outlets[fd - 1];
  return own->kind >= PIPE && leads_to(&outlets[0], &own->file) ? &outlets[0] : own;
}

static void await_queue(outlet *self) {
  for (uint64_t mark = self->added; self->removed < mark;)
    pthread_cond_wait(&progress, &lock);
}

/* --- The writer --- */

static chunk *take_chunk(outlet *self) {
  chunk *taken = self->first;
  if (taken && !(self->first = taken->next))
    self->last = NULL;
  return taken;
}

/* A fatal signal may have halted a thread inside malloc(), and free() would wait for it. */
static void free_chunk(chunk *spent) {
  if (!eddy__js_is_dying())
    free(spent);
}

static bool await_work(outlet *self) {
  if (self->first)
    return true;
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_sec += WRITER_IDLE_SECONDS;
  while (!self->first)
    if (pthread_cond_clockwait(&self->has_work, &lock, CLOCK_MONOTONIC, &deadline) != 0)
      break;
  return self->first;
}

static void *run_writer(void *data) {
  outlet *self = data;
  pthread_mutex_lock(&lock);
  while (await_work(self)) {
    chunk *next = take_chunk(self);
    pthread_mutex_unlock(&lock);
    int result = eddy_write_blocking(self->descriptor.fd, next->bytes, next->size);
    pthread_mutex_lock(&lock);
    self->removed += next->size;
    free_chunk(next);
    if (result < 0) {
      self->failure = result;
      self->removed = self->added;
      while ((next = take_chunk(self)))
        free_chunk(next);
    }
    pthread_cond_broadcast(&progress);
  }
  self->has_writer = false;
  pthread_mutex_unlock(&lock);
  return NULL;
}

/* A copy made by fork() has no writer, and what is queued is for its parent to write. */
static void start_afresh(void) {
  lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  progress = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
  for (outlet *each = outlets; each < outlets + OUTLET_COUNT; each++) {
    eddy_nowait_release(&each->descriptor);
    *each = (outlet){.descriptor = each->descriptor, .has_work = PTHREAD_COND_INITIALIZER};
  }
}

/* With all signals blocked, it neither takes one from the host nor dies of SIGPIPE. */
static bool start_writer(outlet *self) {
  pthread_attr_t attributes;
  if ((!has_queued && pthread_atfork(NULL, NULL, start_afresh) != 0) ||
      pthread_attr_init(&attributes) != 0)
    return false;
  sigset_t all;
  sigfillset(&all);
  pthread_t thread;
  self->has_writer = pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
                     pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0 &&
                     pthread_create(&thread, &attributes, run_writer, self) == 0;
  pthread_attr_destroy(&attributes);
  has_queued = true;
  eddy__js_fatal_signals_catch();
  return self->has_writer;
}

/* --- Writing --- */

/* Returns false, having queued nothing, for want of memory or a thread. */
static bool add_chunk(outlet *self, const char *bytes, size_t size) {
  while (queued(self) + size > QUEUE_BOUND)
    pthread_cond_wait(&progress, &lock);
  if (!self->has_writer && !start_writer(self))
    return false;
  if (!self->last || self->last->size + size > PIPE_BUF) {
    chunk *added = malloc(sizeof *added + MAX(size, PIPE_BUF));
    if (!added)
      return false;
    *added = (chunk){.size = 0};
    *(self->last ? &self->last->next : &self->first) = added;
    self->last = added;
    pthread_cond_signal(&self->has_work);
  }
  memcpy(self->last->bytes + self->last->size, bytes, size);
  self->last->size += size;
  self->added += size;
  return true;
}

static ssize_t write_what_fits(outlet *self, const char *bytes, size_t size) {
  if (self->kind == PIPE)
    return eddy_nowait_transfer(&self->descriptor, EDDY_WRITABLE, (void *)bytes, size);
  ssize_t count = send(self->descriptor.fd, bytes, size, MSG_DONTWAIT | MSG_NOSIGNAL);
  return count < 0 ? -errno : count;
}

static int64_t write_or_queue(int fd, const char *bytes, size_t size) {
  outlet *own = &outlets[fd - 1], *self = outlet_for(fd);
  size_t done = 0;
  while (done < size && queued(self) == 0) {
    ssize_t count = write_what_fits(own, bytes + done, size - done);
    if (count == -EAGAIN || count == -EINTR)
      break;
    if (count == -ENOTSOCK) /* the host has put something else in its place */
      own->kind = PIPE;
    else if (count < 0)
      return count;
    else
      done += count;
  }
  for (size_t part; (part = MIN(size - done, LARGEST_CHUNK)) > 0; done += part) {
    if (!add_chunk(self, bytes + done, part)) {
      await_queue(self);
      return eddy_write_blocking(fd, bytes + done, size - done);
    }
  }
  return (int64_t)queued(self);
}

int64_t eddy__js_output_write(int fd, const void *bytes, size_t size) {
  if (!is_standard(fd))
    return eddy_write_blocking(fd, bytes, size);
  take_lock();
  bool may_queue = outlet_for(fd)->kind != UNQUEUED;
  int64_t result = may_queue ? write_or_queue(fd, bytes, size) : 0;
  release_lock();
  return may_queue ? result : eddy_write_blocking(fd, bytes, size);
}

/* --- Waiting --- */

size_t eddy__js_output_queued(int fd) {
  if (!has_queued || !is_standard(fd))
    return 0;
  take_lock();
  size_t size = queued(outlet_for(fd));
  release_lock();
  return size;
}

bool eddy__js_output_is_pending(void) { return queued(&outlets[0]) || queued(&outlets[1]); }

int eddy__js_output_await(int fd) {
  if (!is_standard(fd))
    return 0;
  take_lock();
  outlet *self = outlet_for(fd);
  await_queue(self);
  int failure = self->failure;
  self->failure = 0;
  release_lock();
  return failure;
}

void eddy__js_output_flush_file(int fd, const char *path) {
  struct stat file;
  bool any = eddy__js_output_queued(STDOUT_FILENO) || eddy__js_output_queued(STDERR_FILENO);
  if (!any || (path ? stat(path, &file) : fstat(fd, &file)) < 0)
    return;
  take_lock();
  for (int i = 0; i < OUTLET_COUNT; i++)
    if (leads_to(&outlets[i], &file))
      await_queue(&outlets[i]);
  release_lock();
}

/* As a destructor, it covers a host that calls exit() while its script still runs. */
__attribute__((destructor)) void eddy__js_output_flush(void) {
  if (!has_queued)
    return;
  take_lock();
  for (int i = 0; i < OUTLET_COUNT; i++)
    await_queue(&outlets[i]);
  release_lock();
}

void eddy__js_output_forget(void) {
  take_lock();
  for (int i = 0; i < OUTLET_COUNT; i++) {
    outlets[i].kind = UNKNOWN;
    eddy_nowait_release(&outlets[i].descriptor);
  }
  release_lock();
}

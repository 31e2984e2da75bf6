#include "sys/threads.h"
#include "signal_mask.h"
#include "timespec.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

typedef struct thread_start {
  const char *name;
  void (*body)(void *data);
  void *data;
} thread_start;

static void *run_thread(void *argument) {
  thread_start start = *(thread_start *)argument;
  free(argument);
  prctl(PR_SET_NAME, start.name);
  start.body(start.data);
  return NULL;
}

/* musl gives a thread 128 KiB, where users' pool work expects the megabytes of a main thread. */
static void make_stack_roomy(pthread_attr_t *attributes) {
#ifndef __GLIBC__
  pthread_attr_setstacksize(attributes, 8 << 20);
#endif
}

int eddy__sys_thread_start(sys_thread *thread, const char *name, void (*body)(void *data),
                           void *data) {
  thread_start *start = malloc(sizeof *start);
  if (!start)
    return -ENOMEM;
  *start = (thread_start){name, body, data};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  make_stack_roomy(&attributes);
  /* A thread inherits its mask. If it set its own, a signal could reach it before that. */
  sigset_t before = block_all_signals();
  int error = pthread_create(thread, &attributes, run_thread, start);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
  if (error)
    free(start);
  return -error;
}

void eddy__sys_thread_join(sys_thread thread) { pthread_join(thread, NULL); }

void eddy__sys_thread_detach(sys_thread thread) { pthread_detach(thread); }

sys_thread eddy__sys_thread_self(void) { return pthread_self(); }

int eddy__sys_thread_id(void) { return gettid(); }

void eddy__sys_thread_yield(void) { sched_yield(); }

static pthread_key_t thread_end;

static void run_at_thread_end(void *fn) { ((void (*)(void))fn)(); }

static void watch_thread_ends(void) { pthread_key_create(&thread_end, run_at_thread_end); }

void eddy__sys_at_thread_end(void (*fn)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_thread_ends);
  pthread_setspecific(thread_end, (void *)fn);
}

void eddy__sys_once(sys_once *once, void (*fn)(void)) { pthread_once(once, fn); }

void eddy__sys_lock(sys_mutex *mutex) { pthread_mutex_lock(mutex); }

void eddy__sys_unlock(sys_mutex *mutex) { pthread_mutex_unlock(mutex); }

void eddy__sys_stdio_lock(FILE *file) { flockfile(file); }

void eddy__sys_stdio_unlock(FILE *file) { funlockfile(file); }

void eddy__sys_condition_init(sys_condition *condition) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(condition, &attributes);
  pthread_condattr_destroy(&attributes);
}

void eddy__sys_condition_destroy(sys_condition *condition) { pthread_cond_destroy(condition); }

void eddy__sys_condition_signal(sys_condition *condition) { pthread_cond_signal(condition); }

bool eddy__sys_condition_wait(sys_condition *condition, sys_mutex *mutex, eddy_time deadline) {
  if (deadline == EDDY_FOREVER)
    return pthread_cond_wait(condition, mutex) == 0;
  struct timespec end = timespec_of(deadline);
  return pthread_cond_timedwait(condition, mutex, &end) == 0;
}

/* Tells AddressSanitizer of each change of stack, in programs that have it. Otherwise it would take
 * a task's stack for a wild part of the thread's, and report errors that are none. */
#include "fiber_head.h"

#include <pthread.h>
#include <stdlib.h>

#define IF_PRESENT(name) __asm__(#name) __attribute__((weak))

void finish_switch(void *fake_stack, const void **left_low, size_t *left_size)
    IF_PRESENT(__sanitizer_finish_switch_fiber);
void unpoison(const void *start, size_t size) IF_PRESENT(__asan_unpoison_memory_region);
void add_leak_roots(const void *start, size_t size) IF_PRESENT(__lsan_register_root_region);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static eddy_link started = {&started, &started}; /* the fibers of all threads */

/* ASan must hear that a switch is over before other code runs, so the continuation waits here. */
static __thread sys_fiber_continuation *postponed;

static asan_record *record_of(const sys_fiber *fiber) { return &head_of(fiber)->asan; }

/* At exit the leak check scans only the stack that each thread is on. It would report as leaked
 * what only another stack points to: that of a suspended fiber, or of a running one's resumer. */
static void show_other_stacks(void) {
  pthread_mutex_lock(&lock);
  EDDY_LIST_EACH (link, &started) {
    const asan_record *each = EDDY_CONTAINER(link, asan_record, link);
    const char *from = each->fiber->other_side, *to = top_of(each->fiber);
    if (from < each->fiber->stack.low || from >= to)
      to = (const char *)each->resumer_low + each->resumer_size;
    add_leak_roots(from, (size_t)(to - from));
  }
  pthread_mutex_unlock(&lock);
}

static void watch_exit(void) { atexit(show_other_stacks); }

void eddy__asan_fiber_started(sys_fiber *fiber) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  asan_record *record = record_of(fiber);
  finish_switch(NULL, &record->resumer_low, &record->resumer_size);
  record->fiber = fiber;
  pthread_once(&once, watch_exit);
  pthread_mutex_lock(&lock);
  eddy_list_push(&started, &record->link);
  pthread_mutex_unlock(&lock);
}

int eddy__asan_switch_in(sys_fiber *fiber, int64_t value) {
  void *fake_stack;
  eddy__asan_start_switch(&fake_stack, fiber->stack.low, fiber->stack.size);
  value = eddy__fiber_switch(fiber, value, NULL);
  finish_switch(fake_stack, NULL, NULL);
  sys_fiber_continuation *then = postponed;
  if (!then)
    return (int)value;
  postponed = NULL;
  /* The frames that made the last switch never returned. */
  unpoison(fiber->other_side, (size_t)(top_of(fiber) - (char *)fiber->other_side));
  pthread_mutex_lock(&lock);
  eddy_list_remove(&record_of(fiber)->link);
  pthread_mutex_unlock(&lock);
  return (int)then(fiber);
}

int64_t eddy__asan_switch_out(sys_fiber *fiber, int64_t value, sys_fiber_continuation *then) {
  asan_record *record = record_of(fiber);
  void *fake_stack = NULL;
  postponed = then;
  eddy__asan_start_switch(then ? NULL : &fake_stack, record->resumer_low, record->resumer_size);
  value = eddy__fiber_switch(fiber, value, NULL);
  finish_switch(fake_stack, &record->resumer_low, &record->resumer_size);
  return value;
}

int eddy__asan_switch_out_int(sys_fiber *fiber, int64_t value) {
  return (int)eddy__asan_switch_out(fiber, value, NULL);
}

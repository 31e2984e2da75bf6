/* The stall report. The loop notes when each callback begins, and a watchdog thread reads that.
 *
 * A callback is known by the time at which it began, and goes through these states:
 *
 *     running --`limit` passes--> suspect --a snapshot succeeds--> reported
 *
 * The watchdog looks at a suspect every few milliseconds until it is reported or has returned. If
 * the loop's thread is blocked, the watchdog takes the snapshot. If it is running, the watchdog has
 * it interrupted, and it takes its own. Neither way ends a blocking call early (sys/snapshots.h).
 *
 * - Only whoever has set `reporting` may take a snapshot or set `reported`, so that a callback is
 *   reported at most once. It is a flag because an interrupted thread cannot take a mutex.
 * - The watchdog holds `mutex` except while it sleeps. A suspect that returns takes it too, so the
 *   line for its end comes after its report, and no interruption is left for a later callback.
 * - The callback may return at any moment, so the snapshot itself checks that it has not. */
#include "async/private.h"
#include "inspect.h"
#include "spin.h"
#include "sys/snapshots.h"
#include "sys/threads.h"

#include <eddy/lowlevel/observer.h>
#include <stdatomic.h>

#define LOOK_PERIOD EDDY_MS(10)

enum {
  /* A thread that sleeps in short steps may never be still for as long as a snapshot takes. */
  LOOKS_WHILE_STILL = 3,
  /* After these, a report without a stack is better than none. */
  LOOKS_FOR_STACK = 100,
  MOST_LOOKS = 200,
  MOST_FRAMES = 64,
};

typedef struct watchdog {
  eddy_observer observer;
  eddy_time limit;                     /* 0 while it is off */
  _Atomic eddy_time began;             /* of the running callback, or 0 */
  _Atomic eddy_time suspect, reported; /* the `began` of the latest callback that was */
  atomic_bool reporting;
  const char *type, *site; /* of the running callback */
  unsigned looks;          /* at the suspect */
  sys_probe *probe;
  sys_thread thread;
  sys_mutex mutex;
  sys_condition wake;
  bool stopping;
} watchdog;

/* For the interrupt handler, which cannot look the loop's state up. */
static THREAD_LOCAL watchdog *own;

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  watchdog *self = (watchdog *)observer;
  self->type = eddy_runnable_name(runnable);
  self->site = runnable->site;
  atomic_store_explicit(&self->began, eddy_real_now(), memory_order_release);
}

static void after(eddy_observer *observer) {
  watchdog *self = (watchdog *)observer;
  eddy_time began = atomic_exchange(&self->began, 0);
  if (!began || began != self->suspect)
    return;
  eddy_time duration = eddy_real_now() - began;
  eddy__sys_lock(&self->mutex);
  eddy__sys_probe_interrupt(self->probe, false);
  eddy__sys_unlock(&self->mutex);
  if (began != self->reported)
    return;
  char text[96];
  (void)snprintf(text, sizeof text, "eddy: the stall ended after %s\n",
                 eddy__duration(duration).text);
  write_diagnostic(text);
}

static void print_c_stack(FILE *out, const sys_position *position) {
  sys_frame frames[MOST_FRAMES];
  size_t count = eddy__sys_backtrace(position, frames, MOST_FRAMES);
  for (const sys_frame *frame = frames; frame < frames + count; frame++) {
    (void)fputs(frame->is_guess ? "    probably at " : "    at ", out);
    if (frame->file)
      (void)fprintf(out, "%s (%s+%#jx)\n", frame->function ?: "?", frame->file,
                    (uintmax_t)frame->address);
    else
      (void)fprintf(out, "%#jx\n", (uintmax_t)frame->address);
  }
}

static bool report(FILE *out, const sys_position *position) {
  if (!own || own->began != own->suspect)
    return false;
  const eddy_task *task = eddy_task_current();
  const char *site = task ? eddy__task_site(task) : own->site;
  const char *call = position ? eddy__sys_blocking_call(position) : NULL;
  (void)fputs("eddy: stall: ", out);
  if (task)
    (void)fprintf(out, "task \"%s\"", eddy_task_name(task));
  else
    (void)fputs(own->type, out);
  (void)fprintf(out, " has run for %s%s%s\n", eddy__duration(eddy_real_now() - own->began).text,
                call ? ", and is blocked in " : "", call ?: "");
  if (position && !task && eddy__print_script_stack(out))
    return true;
  if (position)
    print_c_stack(out, position);
  if (site)
    (void)fprintf(out, "    started at %s\n", site);
  return true;
}

/* Returns whether the caller is to report the callback, and must then call end_attempt(). */
static bool begin_attempt(watchdog *self, eddy_time began) {
  if (atomic_exchange(&self->reporting, true))
    return false;
  if (began == self->began && began != self->reported)
    return true;
  self->reporting = false;
  return false;
}

static void end_attempt(watchdog *self, eddy_time began, sys_snapshot_outcome outcome,
                        bool is_last) {
  assert(self->reporting && began != self->reported);
  if (outcome == SYS_SNAPSHOT_DONE || outcome == SYS_SNAPSHOT_TOO_SLOW || is_last) {
    if (outcome != SYS_SNAPSHOT_DONE)
      write_diagnostic(NO_REPORT);
    self->reported = began;
  }
  self->reporting = false;
}

static void on_interrupt(const sys_position *position) {
  watchdog *self = own;
  eddy_time began = self ? self->suspect : 0;
  if (began && begin_attempt(self, began))
    end_attempt(self, began, eddy__sys_snapshot(position, report), false);
}

static void look(watchdog *self, eddy_time began) {
  if (began != self->suspect)
    self->looks = 0;
  /* This comes before begin_attempt() reads `began` again, and after() does the two the other way
   * round. So either we see that the callback has returned, or after() waits for us. */
  self->suspect = began;
  if (!begin_attempt(self, began))
    return;
  unsigned looks = ++self->looks;
  sys_probe_condition condition = looks <= LOOKS_WHILE_STILL ? SYS_IF_STILL
                                  : looks <= LOOKS_FOR_STACK ? SYS_IF_SAME_CALL
                                                             : SYS_ALWAYS;
  sys_snapshot_outcome outcome = eddy__sys_probe_snapshot(self->probe, condition, report);
  end_attempt(self, began, outcome, looks == MOST_LOOKS);
  eddy__sys_probe_interrupt(self->probe, outcome == SYS_SNAPSHOT_NOT_BLOCKED);
}

static eddy_time later_by(eddy_time start, eddy_time delay) {
  return delay < EDDY_FOREVER - start ? start + delay : EDDY_FOREVER;
}

static void watch(void *data) {
  watchdog *self = data;
  eddy__sys_lock(&self->mutex);
  while (!self->stopping) {
    eddy_time now = eddy_real_now(), began = self->began;
    eddy_time next = later_by(began && began != self->reported ? began : now, self->limit);
    if (next <= now) {
      look(self, began);
      next = eddy_real_now() + LOOK_PERIOD;
    }
    eddy__sys_condition_wait(&self->wake, &self->mutex, next);
  }
  eddy__sys_unlock(&self->mutex);
}

static void stop(void *data) {
  watchdog *self = data;
  if (!self || !self->limit)
    return;
  own = NULL;
  eddy__sys_lock(&self->mutex);
  self->stopping = true;
  eddy__sys_condition_signal(&self->wake);
  eddy__sys_unlock(&self->mutex);
  eddy__sys_thread_join(self->thread);
  eddy__sys_condition_destroy(&self->wake);
  eddy__sys_probe_close(self->probe);
  eddy__spin_report_stop();
  eddy_list_remove(&self->observer.link);
  self->limit = 0;
}

static const eddy_loop_state_type watchdog_type = {sizeof(watchdog), stop};

static int start_thread(watchdog *self) {
  int status = eddy__sys_probe_open(on_interrupt, &self->probe);
  if (status < 0)
    return status;
  eddy__sys_condition_init(&self->wake);
  status = eddy__sys_thread_start(&self->thread, "eddy-stall", watch, self);
  if (status < 0) {
    eddy__sys_condition_destroy(&self->wake);
    eddy__sys_probe_close(self->probe);
  }
  return status;
}

int eddy_stall_report_start(eddy_time limit) {
  watchdog *self = eddy__inspect_state(&watchdog_type);
  if (!self)
    return eddy__inspect_refuse();
  if (limit <= 0)
    return eddy_fail(-EINVAL, "the limit of a stall must be positive");
  if (self->limit)
    return eddy_fail(-EBUSY, "stalls are already reported");
  *self = (watchdog){
      .observer = {.before = before, .after = after}, .limit = limit, .mutex = SYS_MUTEX_INIT};
  int status = start_thread(self);
  if (status < 0) {
    self->limit = 0;
    return status == -EBUSY ? eddy_fail(status, "%s is in use", eddy__sys_probe_signal_name())
                            : eddy_wrap(status, "cannot watch for stalls");
  }
  own = self;
  eddy_observe(&self->observer);
  eddy__spin_report_start(limit);
  return 0;
}

void eddy_stall_report_stop(void) { stop(eddy__inspect_state(&watchdog_type)); }

/* Turns what an observer sees into a trace's slices and arrows. */
#include "async/private.h"
#include "inspect.h"
#include "loop/private.h"
#include "sys/threads.h"
#include "table.h"
#include "trace_file.h"

#include <eddy/lowlevel/observer.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NESTED = 8, LONGEST_NAME = 128 };

/* Where the arrow to a runnable's next run starts. A runnable has no field for this, so a table
 * keeps it by the runnable's address. Entries are never removed, but the next runnable at that
 * address reuses one, so the table grows only as the program's memory does. */
typedef struct origin {
  const eddy_runnable *runnable;
  trace_point point; /* zeroed if that was outside any callback */
} origin;

/* The name is copied, since a callback can end its own runnable or task. */
typedef struct open_slice {
  trace_slice slice; /* without a category if it is not shown */
  char name[LONGEST_NAME];
} open_slice;

typedef struct tracer {
  eddy_observer observer;
  trace_file file;
  int thread;
  pointer_table origins;
  int last_named; /* the pool thread whose name was written last */
  /* A phase's slice spans its callbacks and the ticks and microtasks that follow them. */
  trace_slice phase;
  eddy_time last_end;
  open_slice running[MOST_NESTED];
  unsigned depth, shown; /* how many run, and how many of those have a slice */
} tracer;

static bool is_origin_of(const void *entry, const void *runnable) {
  return ((const origin *)entry)->runnable == runnable;
}

/* Sets where the runnable's arrow starts, and returns where it started before. */
static trace_point move_origin(tracer *self, const eddy_runnable *runnable, trace_point point) {
  uint64_t hash = (uintptr_t)runnable;
  origin *entry = eddy__pointers_find(&self->origins, hash, is_origin_of, runnable)
                      ?: eddy__pointers_add(&self->origins, hash, calloc(1, sizeof(origin)));
  if (!entry)
    return (trace_point){0};
  trace_point old = entry->point;
  *entry = (origin){runnable, point};
  return old;
}

static void draw_arrow(tracer *self, const eddy_runnable *runnable, trace_point at,
                       trace_point next_origin) {
  trace_point from = move_origin(self, runnable, next_origin);
  if (from.thread)
    eddy__trace_arrow(&self->file, from, at);
}

static trace_point here(const tracer *self) { return (trace_point){eddy_real_now(), self->thread}; }

static void opened(eddy_observer *observer, const eddy_runnable *runnable) {
  tracer *self = (tracer *)observer;
  move_origin(self, runnable, self->shown ? here(self) : (trace_point){0});
}

/* If it is the OS or the loop that schedules it, the arrow still starts at the callback that began
 * the wait. */
static void scheduled(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  tracer *self = (tracer *)observer;
  if (self->shown)
    move_origin(self, runnable, here(self));
}

static void end_phase(tracer *self) {
  if (self->phase.name)
    eddy__trace_slice(&self->file, &self->phase, self->last_end);
  self->phase.name = NULL;
}

static void follow_phase(tracer *self, eddy_phase phase) {
  const char *name = queue_name(phase);
  bool follows = phase >= EDDY_PHASE_TICKS;
  if (self->phase.name && self->phase.turn == eddy__turn() &&
      (follows || strcmp(name, self->phase.name) == 0))
    return;
  end_phase(self);
  self->phase = (trace_slice){"phase", name, .start = here(self), .turn = eddy__turn()};
}

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  tracer *self = (tracer *)observer;
  if (self->depth++ >= MOST_NESTED)
    return;
  open_slice *top = &self->running[self->depth - 1];
  top->slice.category = NULL;
  if (!eddy__is_callback(runnable))
    return;
  if (self->shown++ == 0)
    follow_phase(self, phase);
  const eddy_task *task = eddy__runnable_task(runnable);
  (void)snprintf(top->name, sizeof top->name, "%s",
                 task ? eddy_task_name(task) : eddy_runnable_name(runnable));
  top->slice = (trace_slice){task ? "task" : "callback", top->name, eddy__site_of(runnable),
                             here(self), eddy__turn()};
  /* If the runnable runs again, as an interval does, that follows from this run. */
  trace_point inside = here(self);
  draw_arrow(self, runnable, inside, inside);
}

static void after(eddy_observer *observer) {
  tracer *self = (tracer *)observer;
  /* The trace may have been started inside this callback. */
  if (self->depth == 0 || --self->depth >= MOST_NESTED)
    return;
  const trace_slice *slice = &self->running[self->depth].slice;
  if (!slice->category)
    return;
  self->shown--;
  self->last_end = eddy_real_now();
  eddy__trace_slice(&self->file, slice, self->last_end);
}

static void worked(eddy_observer *observer, const eddy_runnable *runnable,
                   const eddy_work_span *span) {
  tracer *self = (tracer *)observer;
  /* It was started under another observer, before the trace was. */
  if (span->began < self->file.origin)
    return;
  if (span->thread != self->last_named)
    eddy__trace_thread_name(&self->file, span->thread, "pool");
  self->last_named = span->thread;
  trace_slice slice = {"pool",
                       eddy_runnable_name(runnable),
                       eddy__site_of(runnable),
                       {span->began, span->thread},
                       eddy__turn()};
  eddy__trace_slice(&self->file, &slice, span->ended);
  trace_point middle = {span->began + (span->ended - span->began) / 2, span->thread};
  draw_arrow(self, runnable, middle, middle);
}

static void waiting(eddy_observer *observer) {
  tracer *self = (tracer *)observer;
  end_phase(self);
  eddy__trace_flush(&self->file);
}

static int stop(tracer *self) {
  if (!self || !self->file.is_open)
    return 0;
  while (self->depth)
    after(&self->observer);
  end_phase(self);
  eddy_list_remove(&self->observer.link);
  eddy__pointers_free(&self->origins);
  eddy__want_exact_sites(-1);
  int status = eddy__trace_file_close(&self->file);
  return status < 0 ? eddy_fail(status, "cannot write the trace: %s", eddy__sys_error_text(status))
                    : 0;
}

/* The loop is being freed, so there is no caller to return a failure to. */
static void stop_with_loop(void *data) {
  int status = stop(data);
  if (status < 0)
    (void)fprintf(stderr, "eddy: the trace is incomplete: %s\n", eddy__sys_error_text(status));
}

static const eddy_loop_state_type tracer_type = {sizeof(tracer), stop_with_loop};

int eddy_trace_start(const char *path) {
  tracer *self = eddy__inspect_state(&tracer_type);
  if (!self)
    return eddy__inspect_refuse();
  if (self->file.is_open)
    return eddy_fail(-EBUSY, "a trace is already being written");
  *self = (tracer){.observer = {.scheduled = scheduled,
                                .before = before,
                                .after = after,
                                .opened = opened,
                                .worked = worked,
                                .waiting = waiting},
                   .thread = eddy__sys_thread_id()};
  int status = eddy__trace_file_open(&self->file, path);
  if (status < 0)
    return eddy_fail(status, "cannot write the trace to %s: %s", path,
                     eddy__sys_error_text(status));
  eddy__trace_thread_name(&self->file, self->thread, "loop");
  eddy_observe(&self->observer);
  eddy__want_exact_sites(1);
  return 0;
}

int eddy_trace_stop(void) { return stop(eddy__inspect_state(&tracer_type)); }

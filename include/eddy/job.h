/* Jobs: what the loop queues and runs. For building on the loop; programs seldom need this.
 *
 * Every timer, tick, request, promise handler and waiting task is a job, embedded in its owner's
 * memory. So each has a context and a creation site, can be cancelled, and runs through one
 * dispatch function. Everything here needs a loop on the calling thread. */
#ifndef EDDY_JOB_H
#define EDDY_JOB_H

#include <eddy/context.h>

EDDY_BEGIN_DECLS

/* Where a job can wait to run. Those from TIMERS to CLOSE are visited in order, once a turn. A job
 * added to the one being visited waits a turn, except in PENDING, which runs on up to a budget. */
typedef enum eddy_phase {
  EDDY_PHASE_NONE,
  EDDY_PHASE_TIMERS,
  EDDY_PHASE_PENDING, /* tasks and callbacks that were woken from within the loop */
  EDDY_PHASE_IDLE,
  EDDY_PHASE_PREPARE,
  EDDY_PHASE_POLL,
  EDDY_PHASE_CHECK,      /* the check phase's watchers, which let the loop block */
  EDDY_PHASE_IMMEDIATES, /* the rest of the check phase */
  EDDY_PHASE_CLOSE,
  EDDY_PHASE_TICKS, /* these three run after every callback */
  EDDY_PHASE_MICROTASKS,
  EDDY_PHASE_REJECTIONS,
  EDDY_PHASE_COUNT,
} eddy_phase;

typedef struct eddy_job eddy_job;

typedef struct eddy_job_type {
  const char *name;
  /* Runs the job, which has left its queue and is still open. Returns as an eddy_fn does. */
  int (*run)(eddy_job *job);
  /* Asks the job to end soon, at most once. It may close or schedule the job, but calls no user
   * callback. If NULL, the job cannot be cancelled. */
  void (*cancel)(eddy_job *job);
  /* A passive job waits for something inside the loop, such as a promise. Its scope waits for it,
   * but it keeps the loop alive only while it is scheduled. */
  bool passive;
} eddy_job_type;

/* Embed it, and treat the fields as read-only, except as noted. */
struct eddy_job {
  eddy_link link; /* the owner may put this in a wait list while the job is not scheduled */
  /* If `timed`, its deadline. If not, when it was opened, by a real clock that the loop reads after
   * each rest and every few turns. An owner that keeps a deadline itself may set both. */
  eddy_time due;
  const eddy_job_type *type;
  uint32_t slot;
  uint16_t wheel_slot; /* where it lies while it is among the timers */
  bool referenced;
  bool cancelled : 1;
  bool timed : 1;
  bool internal : 1;     /* the owner may set this, to keep its machinery out of dumps and traces */
  bool coarse : 1;       /* the owner may set this, if being a millisecond late does no harm */
  eddy_context *context; /* NULL once closed */
  const char *site;      /* the owner may set a better one */
  eddy_link member;
};

/* The job whose `link` this is. */
#define EDDY_JOB_OF(pointer) EDDY_CONTAINER(pointer, eddy_job, link)

/* Opens `job` in `context`, referenced, with the present site. The memory must stay in place until
 * it is closed. If the context is already cancelled, the job is not told: check first. */
void eddy_job_open(eddy_job *job, const eddy_job_type *type, eddy_context *context);

/* Takes an open job out of its queue or wait list and its context, and retires its id. */
void eddy_job_close(eddy_job *job);

/* Moves an open job from wherever it waits to the end of a phase's queue. */
void eddy_job_schedule(eddy_job *job, eddy_phase phase);

/* Moves an open job from wherever it waits to the timers, to run no sooner than `deadline`. */
void eddy_job_schedule_at(eddy_job *job, eddy_time deadline);

/* Schedules a chore, such as giving memory back, to run after `delay`. A `job` that is zeroed or
 * closed is first opened as internal and unreferenced, in the background. In virtual time it stays
 * closed, since the clock would jump to it at a moment that the program cannot foresee. */
void eddy_job_schedule_chore(eddy_job *job, const eddy_job_type *type, eddy_time delay);

/* Moves an open job from wherever it waits to the head of the phase being visited, so that only
 * ticks and microtasks run before it. Only inside a callback. */
void eddy_job_schedule_next(eddy_job *job);

/* Runs an open job that is in no queue now, inside the caller, as a callback of `phase`. It is for
 * a script engine's own callbacks, so that observers see them. Not from a task. */
void eddy_job_run(eddy_job *job, eddy_phase phase);

/* Takes an open job out of its queue, wait list or the timers. */
static inline void eddy_job_unschedule(eddy_job *job) { eddy_list_remove(&job->link); }

/* Calls the job's cancel function, unless that was done before. The job becomes referenced, so
 * that its scope waits for it to end. */
void eddy_job_cancel(eddy_job *job);

/* A running job holds its context until it returns. This gives that hold up early, so that the
 * context can end meanwhile, as a task's scope does. A failure of the job then goes to the root. */
void eddy_job_let_go(void);

/* Says whether the loop and the job's scope wait for an open job. */
void eddy_job_set_referenced(eddy_job *job, bool referenced);

/* Returns the id of an open job, giving it one if need be. Fails with -ENOMEM. */
eddy_id eddy_job_id(eddy_job *job);

/* Returns the open job that `id` names, or NULL. */
eddy_job *eddy_job_find(eddy_id id);

/* Returns what the job is, such as "timer" or "read". */
const char *eddy_job_name(const eddy_job *job);

/* Returns the name of a phase, such as "poll". */
const char *eddy_phase_name(eddy_phase phase);

/* Batched work that must reach the kernel or another thread before the loop rests. Embed it, with
 * `link` initialised and `flush` set. `flush` runs outside any job, and calls no user code. */
typedef struct eddy_flusher {
  eddy_link link;
  void (*flush)(struct eddy_flusher *flusher);
} eddy_flusher;

/* Calls `flush` once, before the loop next polls or returns. Asking twice changes nothing, and
 * eddy_list_remove() on the link withdraws the request. */
void eddy_flush_soon(eddy_flusher *flusher);

/* Runs the flushers and submits queued requests now, for a callback after which the loop may never
 * run again. */
void eddy_flush_now(void);

/* What a loop must still do if the process exits, such as sending buffered output. */
typedef struct eddy_exit_flusher eddy_exit_flusher;

/* Has exit() call `flush`, on this loop's thread, if the flusher's count is above 0 then. `flush`
 * may block, and calls no user code. Returns NULL without memory. Free the flusher, which may be
 * NULL, from the `finish` of a loop's state. */
eddy_exit_flusher *eddy_exit_flusher_new(void (*flush)(void));
void eddy_exit_flusher_free(eddy_exit_flusher *flusher);

/* Adds `change` to the count of things to flush, which starts at 0. */
void eddy_exit_flusher_count(eddy_exit_flusher *flusher, int change);

/* Does what exit() does for every loop, for a program that is about to call _exit() or exec. It
 * waits up to 1 s for another thread's loop to begin. Any thread. */
void eddy_flush_for_exit(void);

/* When a piece of pool work ran, by the real clock, and on which of the kernel's threads. */
typedef struct eddy_work_span {
  eddy_time began, ended;
  pid_t thread;
} eddy_work_span;

/* Sees every callback. Embed it. The functions may be NULL, and must not start or end jobs. */
typedef struct eddy_observer {
  eddy_link link;
  void (*scheduled)(struct eddy_observer *observer, const eddy_job *job, eddy_phase phase);
  void (*before)(struct eddy_observer *observer, const eddy_job *job, eddy_phase phase);
  void (*after)(struct eddy_observer *observer); /* the job may be gone by now */
  void (*opened)(struct eddy_observer *observer, const eddy_job *job);
  /* The job's pool work, which was started while there was an observer, has come back. */
  void (*worked)(struct eddy_observer *observer, const eddy_job *job, const eddy_work_span *span);
  void (*resting)(struct eddy_observer *observer); /* the loop is about to wait in the kernel */
} eddy_observer;

/* Adds an observer, until eddy_list_remove() on its link. */
void eddy_observe(eddy_observer *observer);

/* A script engine's own microtask queue, which the loop's microtasks then share. */
typedef struct eddy_microtask_engine {
  /* True if the engine has a job queued. */
  bool (*pending)(void *data);
  /* Runs the engine's first job. */
  eddy_fn *run;
  /* Queues an engine job that calls eddy_microtask_run_next(). */
  void (*hold_place)(void *data);
  void *data;
} eddy_microtask_engine;

/* Copies `engine` into the loop. NULL detaches it. */
void eddy_microtask_engine_set(const eddy_microtask_engine *engine);

/* Says that the engine may have queued a job outside a run, so that a host that waits is woken. */
void eddy_microtask_engine_notify(void);

/* Runs the first of the loop's own microtasks, if there is one. Only for an engine's job. */
void eddy_microtask_run_next(void);

/* Returns uninitialised memory of the loop's, aligned to 16 bytes, or NULL. It is several times
 * cheaper than malloc(), for small objects that stay on the loop's thread. */
void *eddy_alloc(size_t size) __attribute__((malloc, alloc_size(1)));

/* Frees memory from eddy_alloc(), before the loop is freed. `size` must be the same. */
void eddy_dealloc(void *memory, size_t size);

/* Resizes memory from eddy_alloc(), as realloc() does. `old` is not NULL, and `size` is not 0. */
void *eddy_realloc(void *old, size_t old_size, size_t size) __attribute__((alloc_size(3)));

/* Gives the free memory of eddy_alloc() and of malloc() back to the system now. The loop does so by
 * itself within a second or so after a burst of its own work. */
void eddy_trim_memory(void);

enum { EDDY_HUGE_PAGE = 2 << 20 };

/* Has the kernel provide the EDDY_HUGE_PAGE bytes at `memory`, which is aligned to that and about
 * to be filled. That is cheaper than a fault for each page. `huge_pages_are_slow` starts out false,
 * and remembers between calls. Any thread. */
void eddy_fault_in(void *memory, bool *huge_pages_are_slow);

/* Describes state that a library keeps once for each loop. Its address is the key. */
typedef struct eddy_loop_state_type {
  size_t size;
  eddy_drop *finish; /* called as the loop is freed, after all jobs have ended; may be NULL */
} eddy_loop_state_type;

/* Returns the loop's state of that type, zeroed on first use, or NULL without memory. */
void *eddy_loop_state(const eddy_loop_state_type *type);

EDDY_END_DECLS

#endif

/* Asking a loop what it is doing, and why. docs/diagnosis.md shows the output.
 *
 * Everything works on the calling thread's loop, and fails with -EPERM if there is none. Whatever
 * is started here keeps nothing alive, and ends at the latest when the loop is freed. A start
 * fails with -EBUSY if the same is already on, and with -ENOMEM. */
#ifndef EDDY_INSPECT_H
#define EDDY_INSPECT_H

#include <eddy/loop.h>
#include <eddy/stats.h>
#include <stdio.h>

EDDY_BEGIN_DECLS

/* --- What is open --- */

typedef enum eddy_activity_kind {
  EDDY_ACTIVITY_SCOPE, /* or a domain, a queue's entry, a script runtime */
  EDDY_ACTIVITY_TASK,
  EDDY_ACTIVITY_RUNNABLE, /* a timer, request, watcher, port or promise handler */
  EDDY_ACTIVITY_RESOURCE, /* a socket, file or process; only its requests keep the loop alive */
} eddy_activity_kind;

/* Its strings are borrowed, for as long as what it describes exists. */
typedef struct eddy_activity {
  eddy_activity_kind kind;
  unsigned depth;   /* it belongs to the latest one of the depth before */
  const char *type; /* such as "task", "timer" or "read" */
  const char *name; /* of a task or scope, or NULL */
  const char *site; /* "file:line" that made it, or NULL */
  /* What a task waits in, and at which line. NULL if it is running or has returned. */
  const char *waits_in, *wait_site;
  /* For a runnable or a task that waits: the time until it is due if `timed`, negative once that
   * has passed, or else how long it has waited. */
  eddy_time time;
  bool timed;
  bool unreferenced, cancelled, returned;
} eddy_activity;

/* Must not start, end or cancel anything. A return other than 0 ends the walk. */
typedef int eddy_activity_fn(const eddy_activity *activity, void *data);

/* Shows `visit` all that is open, each scope or task before what it holds. Returns 0, or what
 * `visit` ended the walk with. */
int eddy_inspect(eddy_activity_fn *visit, void *data);

/* Prints that as a tree. Fails with -EIO if `out` does. */
int eddy_dump(FILE *out);

/* Prints the dump and the metrics to standard error on each `signal`, even while a callback spins
 * or blocks. Like any signal, it makes a sleep() or poll() return early. Any number of loops may
 * ask for the same signal: each then prints its own part, whole and under a heading that names it.
 * Also fails with -EINVAL for a signal that cannot be caught, and with -EBUSY if another loop has
 * asked for a different one. */
int eddy_dump_on_signal(int signal);

/* --- What is stuck --- */

/* Names each later callback that has run for `limit`, with its stack and the system call in which
 * it is blocked, on standard error, while it still runs. It also names a task that has kept
 * retrying a cancelled await for that long, with the await's line.
 *
 * It starts a thread, and uses SIGURG, but never for a blocked callback: a sleep(), poll() or
 * write() is not cut short. (Before Linux 5.16, one that is just beginning may be.) Also fails with
 * -EINVAL unless `limit` is positive, with -EAGAIN, and with -EBUSY if the program handles SIGURG.
 */
int eddy_stall_report_start(eddy_time limit);
void eddy_stall_report_stop(void);

/* Runs the loop until no work remains, for a program that will give it no more. If tasks still wait
 * then, it prints the dump to standard error, leaves them be, and fails with -EDEADLK. While
 * they wait and a port is open, even an unreferenced one, it runs on: another thread could wake
 * them. Returns 0, or 1 after eddy_loop_stop(), or fails as eddy_loop_run() does. */
int eddy_loop_finish(eddy_loop *loop);

/* --- What ran --- */

/* Prints a line to `out`, which is borrowed, as each callback begins. */
int eddy_explain_start(FILE *out);
void eddy_explain_stop(void);

/* Writes a Chrome trace to `path`, replacing the file. Also fails as open(2) does. */
int eddy_trace_start(const char *path);

/* Ends the trace, if there is one, with the callback that is running. Fails with the code of the
 * first write that did. A trace that is never stopped is valid too, but lacks its last events. */
int eddy_trace_stop(void);

/* --- How loaded it is --- */

typedef struct eddy_metrics {
  eddy_loop_stats loop;
  double busy_share; /* from 0 to 1 */
  size_t tasks;      /* that have not returned */
  size_t timers;     /* with sleeping tasks and deadlines */
  /* How late a timer would have run, since eddy_delay_sampling_start(). The percentiles are at most
   * 1/16 too high. */
  struct {
    uint64_t samples;
    eddy_time p50, p90, p99, max;
  } delay;
} eddy_metrics;

/* Samples the loop's delay every `period`, or every 10 ms if that is 0, which wakes an idle loop.
 * Also fails with -EINVAL for a negative period. Stopping forgets the samples. */
int eddy_delay_sampling_start(eddy_time period);
void eddy_delay_sampling_stop(void);

/* Fills `metrics`. Takes time in proportion to all that is open. */
int eddy_metrics_read(eddy_metrics *metrics);

/* Prints `metrics` in a few lines. */
void eddy_metrics_print(const eddy_metrics *metrics, FILE *out);

EDDY_END_DECLS

#endif

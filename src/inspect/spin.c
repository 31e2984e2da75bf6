/* Finding a task that spins on -ECANCELED.
 *
 * Cancellation is sticky: in a cancelled scope every await fails at once, so a loop that tries
 * again never ends. Mostly it never suspends either, and its callback stalls. But closing and
 * joining do suspend in a cancelled scope, so a loop that has one of those lets the loop turn, and
 * no callback runs long. That is why this counts cancelled awaits, and does not time callbacks.
 *
 * One task at a time is the suspect, so a thousand tasks with the same mistake give one report:
 *
 *     none --a cancelled await--> suspect --many more, for `limit`--> reported
 *
 * A suspect is cleared when it waits for anything in a scope that is not cancelled, as a task does
 * that meets one timeout after another. It is replaced once it seems to have returned. */
#include "spin.h"
#include "async/private.h"
#include "inspect.h"
#include "loop/private.h"

#include <eddy/lowlevel/observer.h>
#include <eddy/scope.h>

/* Clean-up code may well ignore some failures, even a burst of them before and after a slow join. A
 * spin has many, and they keep coming: in several of the slices into which `limit` is cut. */
enum { LEAST_AWAITS = 100, SLICES_IN_LIMIT = 8, LEAST_SLICES = 6 };

enum { QUIET_SHARE_OF_LIMIT = 8, QUIET_TURNS = 3, AWAITS_OF_A_STUCK_CALLBACK = 1000 };

static THREAD_LOCAL struct {
  eddy_observer observer;
  eddy_time limit;
  const eddy_task *suspect; /* only compared, since it may be gone */
  eddy_time first, latest;  /* of its cancelled awaits */
  uint64_t awaits, latest_turn;
  eddy_time slice_began;
  unsigned slices;
  bool reported;
  uint64_t awaits_in_callback; /* by any task */
} watch;

/* Not fprintf(), which needs more room than a small task's stack has. */
static void report(const eddy_task *task) {
  char text[768];
  (void)snprintf(text, sizeof text,
                 "eddy: stall: task \"%.100s\" has been spinning on -ECANCELED for %s\n"
                 "    at %.200s\n"
                 "    started at %.200s\n"
                 "    Its scope is cancelled, so every await fails at once. "
                 "It should return, not try again.\n",
                 eddy_task_name(task), eddy__duration(watch.latest - watch.first).text,
                 eddy_site ?: "an unknown line", eddy__task_site(task) ?: "an unknown line");
  write_diagnostic(text);
}

/* Time alone would not show that: with many tasks spinning, each waits long for its next turn, and
 * they would keep replacing each other. So the loop must also have turned without the suspect, or
 * be unable to turn because of the newcomer. */
static bool suspect_seems_gone(eddy_time now) {
  return now - watch.latest >= watch.limit / QUIET_SHARE_OF_LIMIT &&
         (eddy__turn() - watch.latest_turn >= QUIET_TURNS ||
          watch.awaits_in_callback >= AWAITS_OF_A_STUCK_CALLBACK);
}

static void count_await(const eddy_task *task) {
  if (!eddy_cancelled())
    return;
  eddy_time now = eddy_real_now();
  watch.awaits_in_callback++;
  if (task != watch.suspect) {
    if (watch.suspect && !suspect_seems_gone(now))
      return;
    watch.suspect = task;
    watch.first = now;
    watch.awaits = watch.slices = 0;
    watch.reported = false;
  }
  watch.latest = now;
  watch.latest_turn = eddy__turn();
  if (now - watch.slice_began >= watch.limit / SLICES_IN_LIMIT) {
    watch.slice_began = now;
    watch.slices++;
  }
  if (++watch.awaits < LEAST_AWAITS || watch.slices < LEAST_SLICES ||
      now - watch.first < watch.limit || watch.reported)
    return;
  watch.reported = true;
  report(task);
}

static void before(eddy_observer *observer, const eddy_runnable *runnable, eddy_phase phase) {
  watch.awaits_in_callback = 0;
}

/* This also sees the start of a new task that has the address of a suspect that is gone. */
static void opened(eddy_observer *observer, const eddy_runnable *runnable) {
  if (watch.suspect && !runnable->context->cancelled &&
      eddy__runnable_task(runnable) == watch.suspect)
    watch.suspect = NULL;
}

void eddy__spin_report_start(eddy_time limit) {
  assert(!eddy__on_cancelled_await);
  watch.observer = (eddy_observer){.before = before, .opened = opened};
  watch.limit = limit;
  watch.suspect = NULL;
  eddy_observe(&watch.observer);
  eddy__on_cancelled_await = count_await;
}

void eddy__spin_report_stop(void) {
  eddy__on_cancelled_await = NULL;
  eddy_list_remove(&watch.observer.link);
}

/* Trouble that is the machine's, and must not use up a job's attempts. There are two kinds, and
 * both change how many slots a worker has for running attempts.
 *
 * In a shortage of processes, descriptors or memory, the job goes back to the queue, where a worker
 * on another machine may take it. This worker keeps only the slots that are in use, and after each
 * pause doubles their number, until it has them all again.
 *
 * In a shutdown, every process is signalled, in no set order. So a job may fail only because its
 * child process was signalled just before the worker. Such a failure is deferred for a moment,
 * during which the next job can have its slot. If the worker is stopped meanwhile, the job is
 * handed back instead. */
#include "worker.h"

#include <eddy/timer.h>

#define SHORTAGE_PAUSE EDDY_MS(100)
/* Memory tends to run out once the work is done, so a quick retry would repeat that work again and
 * again. */
#define MEMORY_PAUSE EDDY_SECONDS(1)
/* A shortage that returns within this time is the same one, and is not reported again. */
#define SHORTAGE_OVER EDDY_SECONDS(10)

#define LONGEST_DEFERRAL EDDY_MS(100)

/* A deferral is at most this many times the attempt's duration, so quick failures stay quick. */
enum { DEFERRAL_FACTOR = 10 };

typedef struct timer_request {
  eddy_time delay;
  eddy_fn *fn;
  void *data;
  eddy_id id;
} timer_request;

static int start_requested_timer(void *data) {
  timer_request *request = data;
  request->id = eddy_timeout(request->delay, request->fn, request->data);
  return 0;
}

/* The timer belongs to the worker, and so outlasts the handler that is ending. */
static eddy_id start_timer(eddy_jobs_worker *worker, eddy_time delay, eddy_fn *fn, void *data) {
  timer_request request = {delay, fn, .data = data};
  return eddy_scope_call(worker->scope, start_requested_timer, &request) ?: request.id;
}

static void fill_slots(eddy_jobs_worker *worker) {
  eddy__attempts_dispatch_soon(worker);
  eddy_event_set(worker->wake);
}

static int regain_slots(void *data) {
  eddy_jobs_worker *worker = data;
  size_t in_use = worker->options.concurrency - worker->withheld_slots;
  worker->withheld_slots -= MIN(in_use + 1, worker->withheld_slots);
  if (worker->withheld_slots)
    eddy_timer_restart(worker->regain_timer, SHORTAGE_PAUSE);
  fill_slots(worker);
  return 0;
}

void eddy__worker_throttle(eddy_jobs_worker *worker, eddy_error *cause) {
  int code = eddy_error_code(cause);
  eddy_time now = eddy_now(), pause = code == -ENOMEM ? MEMORY_PAUSE : SHORTAGE_PAUSE;
  if (now >= worker->shortage_ends) {
    eddy_error_release(worker->trouble);
    worker->trouble = eddy_error_take(
        eddy_wrap(eddy_rethrow(cause), "jobs are waiting until the machine has room for them"));
  } else {
    eddy_error_release(cause);
  }
  worker->shortage_ends = now + SHORTAGE_OVER;
  eddy__attempts_hand_back(worker, 0);

  if (eddy_timer_restart(worker->regain_timer, pause) < 0)
    worker->regain_timer = start_timer(worker, pause, regain_slots, worker);
  /* Without the timer, nothing would ever give the slots back. */
  size_t at_work = worker->running.count - worker->deferred.count;
  worker->withheld_slots = worker->regain_timer > 0 ? worker->options.concurrency - at_work : 0;
}

static int end_deferral(void *data) {
  eddy_jobs_attempt *attempt = data;
  eddy_jobs_worker *worker = attempt->worker;
  eddy_list_remove(&attempt->pending_link);
  assert(attempt->ended && worker->deferred.count > 0);
  worker->deferred.count--;
  if (worker->stopping || attempt->stop)
    attempt->change = eddy__jobs_on_hand_back(&attempt->state);
  eddy__attempt_end(attempt);
  return 0;
}

bool eddy__attempt_defer(eddy_jobs_attempt *attempt, eddy_time duration) {
  eddy_jobs_worker *worker = attempt->worker;
  eddy_time delay = MIN(duration, LONGEST_DEFERRAL / DEFERRAL_FACTOR) * DEFERRAL_FACTOR;
  attempt->timer = start_timer(worker, delay, end_deferral, attempt);
  if (attempt->timer < 0)
    return false;
  attempt->on_stop = NULL;
  eddy_list_push(&worker->deferred.attempts, &attempt->pending_link);
  /* Deferred attempts count towards the most jobs that a worker holds, so too many would keep it
   * from claiming new ones. */
  if (++worker->deferred.count > 2 * worker->options.concurrency) {
    eddy_jobs_attempt *oldest =
        EDDY_CONTAINER(worker->deferred.attempts.next, eddy_jobs_attempt, pending_link);
    eddy_cancel(oldest->timer);
    end_deferral(oldest);
  }
  fill_slots(worker);
  return true;
}

/* The pool: working jobs through long-lived child processes, each of which may hold many at a time.
 * This is --workers and --handler, and to users each child is "a worker". To the library, all of
 * them together are the handler of one worker, and the store knows nothing of them.
 *
 * A job is in one of these states, by the list that it is in:
 *
 *     sent     in a child's `jobs`, until the child answers or dies. It is `stopped` once the child
 *              has been asked to give it up.
 *     suspect  in the pool's `suspects`, waiting for a child that is started for suspects alone
 *     free     in the pool's `free`: its attempt has finished, and the slot can be used again
 *
 * A child has a task, serve(), that reads its answers and cleans up after it. It only moves down
 * this table, and may skip states:
 *
 *     open        it gets new jobs
 *     closed      it gets no more: it was started for suspects, has ignored a request to cancel, or
 *                 the pool is ending
 *     terminated  we have signalled it, so its end is not reported as a death
 *     ended       its process has gone, but it is not replaced for a moment (delay_restart)
 *
 * When a child dies, its jobs use up no attempt: they are sent again. eddy_jobs_bisect() decides
 * which have become suspects, how many of those may share a child, and when one is to blame. In a
 * shortage or a shutdown they go back to the queue instead. If this whole process dies, other
 * workers recover its jobs from the store: see src/jobs/recover.c.
 *
 * Invariants: a job is in exactly one list; a child's `held` is the length of its list, and
 * `stopped` is at most that; and the library runs no more attempts than there are slots. */
#include "console.h"
#include "work.h"

#include <assert.h>
#include <eddy/list.h>
#include <eddy/timer.h>
#include <signal.h>

/* How long a child has to answer a job that was stopped, or to exit once its input has ended. */
#define ANSWER_GRACE EDDY_SECONDS(2)
#define CHECK_DELAY EDDY_SECONDS(1)
/* Before a process is replaced, in case it trapped a signal that is about to reach us too. */
#define RESTART_DELAY EDDY_MS(100)

enum {
  /* If this many jobs fail before any child has ever answered, the command itself is broken. */
  FAILURES_BEFORE_ANSWER = 3,
  MOST_ISOLATING = 4, /* children for suspects, beside the usual ones */
};

typedef struct pool pool;

typedef struct child {
  eddy_link link;
  pool *pool;
  channel channel;
  eddy_link jobs;
  size_t held, stopped;
  bool closed;     /* to further jobs */
  bool isolates;   /* it was started for suspects */
  bool terminated; /* by us */
  bool ended;      /* but it still counts, so that it is not replaced yet */
  int shortage;    /* the failure for which it was terminated, or 0 */
  eddy_id deadline;
  eddy_time answered_at;
  /* Ids that it was asked to cancel. It may answer both the job and that request. */
  int64_t *cancelled;
  size_t cancelled_count;
} child;

/* A job in the pool. Its id is `serial * slots + slot`: unique, and found without a search. */
typedef struct pool_job {
  eddy_link link; /* in its child's `jobs`, or the pool's `suspects` or `free` */
  eddy_jobs_attempt *attempt;
  pool *pool;
  child *child;
  int64_t id;
  eddy_jobs_suspicion suspicion;
  bool stopped;
} pool_job;

struct pool {
  supervisor *owner;
  const invocation *call;
  eddy_scope *scope;
  pool_job *slots;
  size_t slots_used, isolating, failures;
  eddy_link free, children, suspects;
  eddy_id check;   /* a timer, for requests that are yet to be written */
  bool has_answer; /* from any child, ever */
};

#define JOB_OF(at) EDDY_CONTAINER(at, pool_job, link)
#define CHILD_OF(at) EDDY_CONTAINER(at, child, link)

static void detach(pool_job *job) {
  eddy_list_remove(&job->link);
  if (job->child) {
    assert(job->child->held > 0 && job->child->stopped >= job->stopped);
    job->child->held--;
    job->child->stopped -= job->stopped;
  }
  job->child = NULL;
}

static void finish(pool *self, pool_job *job, int result) {
  detach(job);
  eddy_list_push(&self->free, &job->link);
  eddy_jobs_finish(job->attempt, cli_supervisor_check(self->owner, job->attempt, result));
}

static void terminate(child *self) {
  self->closed = self->terminated = true;
  eddy_process_stop(self->channel.process);
}

/* A request or an answer may have been lost, and we would wait for it for ever. So the child is
 * terminated, or for anything but a shortage, the whole worker fails. */
static void fail_child(child *self, int failure) {
  if (!eddy_jobs_is_shortage(failure)) {
    cli_supervisor_fail(self->pool->owner, failure);
    return;
  }
  self->shortage = failure;
  terminate(self);
}

/* A child that has not given up a stopped job in time is closed, so that another replaces it. It is
 * terminated once its other jobs have ended. */
static int on_grace_over(void *data) {
  child *self = data;
  self->deadline = 0;
  self->closed |= self->stopped > 0;
  if (self->closed && self->held == self->stopped)
    terminate(self);
  return 0;
}

static void start_grace(child *self) {
  if (!self->deadline)
    self->deadline = eddy_timeout(ANSWER_GRACE, on_grace_over, self);
}

/* Call after each answer: the child may have given up its stopped jobs, or have only those left. */
static void update_child(child *self) {
  assert(self->stopped <= self->held && (self->closed || !self->terminated));
  if (!self->stopped && !self->closed && self->deadline) {
    eddy_cancel(self->deadline);
    self->deadline = 0;
  }
  if (self->closed && self->held == self->stopped)
    terminate(self);
}

static void isolate_suspects(pool *self);
static void send_anywhere(pool *self, pool_job *job);

static int ask_to_cancel(child *self, int64_t id) {
  int64_t *longer = reallocarray(self->cancelled, self->cancelled_count + 1, sizeof *longer);
  if (!longer)
    return -ENOMEM;
  self->cancelled = longer;
  self->cancelled[self->cancelled_count++] = id;
  return cli_protocol_ask(self->channel.requests, id, NULL);
}

/* Takes an answer for an id that the process does not hold. Only a request to cancel excuses it. */
static int take_extra_answer(child *self, const pool_job *slot, int64_t id) {
  for (size_t i = self->cancelled_count; i-- > 0;) {
    if (self->cancelled[i] == id) {
      self->cancelled[i] = self->cancelled[--self->cancelled_count];
      return 0;
    }
  }
  bool ended = id >= self->pool->call->jobs && (id < slot->id || (id == slot->id && !slot->child));
  return eddy_fail(-EPROTO, "a worker answered the id %lld%s", (long long)id,
                   ended ? " a second time" : ", which it was not given");
}

static int take_answers(child *self) {
  pool *owner = self->pool;
  for (;;) {
    json_auto_t *answer = NULL;
    int64_t id = cli_protocol_read(self->channel.answers, &answer);
    if (id <= 0)
      return (int)id;
    owner->has_answer = true;
    pool_job *job = &owner->slots[id % owner->call->jobs];
    if (job->id != id || job->child != self) {
      EDDY_TRY(take_extra_answer(self, job, id));
      continue;
    }
    self->answered_at = eddy_now();
    cli_supervisor_defer_failure(owner->owner, job->attempt);
    finish(owner, job, cli_protocol_apply(answer, job->attempt));
    update_child(self);
  }
}

static void fail_for_deaths(pool *self, pool_job *job, const eddy_exit *exit) {
  phrase how = cli_phrase_exit(exit);
  eddy_jobs_set_exit_status(job->attempt, exit->code);
  finish(self, job, eddy_fail(-ECHILD, "its worker %s, %d times", how.text, EDDY_JOBS_LONE_DEATHS));
  if (++self->failures == FAILURES_BEFORE_ANSWER && !self->has_answer)
    cli_supervisor_fail(
        self->owner, eddy_fail(-ECHILD, "the workers keep ending without having answered any job"));
}

/* Decides what becomes of each job of a child that has ended. */
static void reassign_jobs(child *self, const eddy_exit *exit) {
  pool *owner = self->pool;
  size_t held = self->held;
  bool shutdown = owner->owner->signal != 0;
  if (held > self->stopped && !self->terminated && !shutdown)
    cli_say("a worker %s with %zu job%s unanswered", cli_phrase_exit(exit).text, held,
            plural((int64_t)held));
  eddy_link *first_suspect = owner->suspects.next;
  while (!eddy_list_empty(&self->jobs)) {
    pool_job *job = JOB_OF(self->jobs.next);
    detach(job);
    if (shutdown)
      eddy_jobs_hand_back(job->attempt);
    if (eddy_jobs_stop_reason(job->attempt)) {
      finish(owner, job, 0);
    } else if (self->shortage) {
      finish(owner, job,
             eddy_fail(self->shortage, "cannot attend to a worker: %s", strerror(-self->shortage)));
    } else if (eddy_jobs_bisect(&job->suspicion, held)) {
      fail_for_deaths(owner, job, exit);
    } else if (!job->suspicion.cohort || owner->call->jobs <= owner->call->workers) {
      send_anywhere(owner, job);
    } else {
      eddy_list_push(first_suspect, &job->link);
    }
  }
}

/* The child may have died of a shutdown whose signal is about to reach us too, and a replacement
 * would miss that signal. But one that exits with 0 right after an answer has left on purpose, as
 * some do after so many jobs. */
static void delay_restart(child *self, const eddy_exit *exit) {
  const supervisor *owner = self->pool->owner;
  bool left_on_purpose = exit->code == 0 && eddy_now() - self->answered_at < RESTART_DELAY;
  if (self->held == self->stopped || self->terminated || left_on_purpose || owner->signal)
    return;
  self->ended = true;
  if (!cli_supervisor_await_shutdown(owner, exit))
    eddy_sleep(RESTART_DELAY);
}

static int serve(void *data) {
  child *self = data;
  pool *owner = self->pool;
  /* This task starts eagerly. Let our starter list the child and send it a job first. */
  eddy_yield();
  int result = take_answers(self);
  if (result < 0)
    fail_child(self, result);
  /* One that has closed its output can answer no more, even if it runs on. */
  self->closed = true;
  eddy_process_stop(self->channel.process);
  result = eddy_process_wait(self->channel.process);
  if (eddy_jobs_is_shortage(result))
    fail_child(self, result);
  eddy_process_signal_group(self->channel.process, SIGKILL);
  eddy_exit exit = eddy_process_exit(self->channel.process);
  delay_restart(self, &exit);
  eddy_cancel(self->deadline);
  cli_channel_close(&self->channel);
  eddy_list_remove(&self->link);
  owner->isolating -= self->isolates;
  reassign_jobs(self, &exit);
  assert(self->held == 0 && self->stopped == 0);
  free(self->cancelled);
  free(self);
  isolate_suspects(owner);
  return 0;
}

/* Only an eager start says at once if there is no memory for the task's stack. */
static int launch(void *data) {
  static const eddy_task_options task = {.name = "serve", .eager = true};
  child *self = data;
  EDDY_TRY(cli_channel_open(&self->channel, self->pool->owner));
  return eddy_task_start(NULL, serve, self, &task, NULL);
}

/* Returns the process, or NULL once `job` has been handed back for want of one. */
static child *start_child(pool *self, pool_job *job) {
  if (self->owner->failure || self->owner->signal) {
    eddy_jobs_hand_back(job->attempt);
    finish(self, job, 0);
    return NULL;
  }
  child *started = calloc(1, sizeof *started);
  int result = -ENOMEM;
  if (started) {
    started->pool = self;
    eddy_list_init(&started->jobs);
    result = eddy_scope_call(self->scope, launch, started);
  }
  if (result == 0) {
    eddy_list_push(&self->children, &started->link);
    return started;
  }
  if (!eddy_jobs_is_shortage(result))
    cli_supervisor_fail(self->owner, result);
  finish(self, job, result);
  if (started)
    cli_channel_close(&started->channel);
  free(started);
  return NULL;
}

/* A broken pipe means that the process has gone, which its reader is about to find. */
static void check_sent(child *self, int result) {
  if (result < 0 && result != -EPIPE && result != -ECONNRESET)
    fail_child(self, eddy_wrap(result, "cannot send a job to a worker"));
}

/* Requests are written in the background, and only the next write reports a failure. So this makes
 * an empty one. */
static int check_children(void *data) {
  pool *self = data;
  bool unsent = false;
  EDDY_LIST_EACH (link, &self->children) {
    child *each = CHILD_OF(link);
    check_sent(each, eddy_write_now(each->channel.requests, "", 0));
    unsent |= eddy_stream_unsent(each->channel.requests) > 0;
  }
  if (unsent)
    eddy_timer_restart(self->check, CHECK_DELAY);
  else
    self->check = 0;
  return 0;
}

static int check_later(void *data) {
  pool *self = data;
  self->check = eddy_timeout(CHECK_DELAY, check_children, self);
  return 0;
}

static void send_to(pool *self, child *to, pool_job *job) {
  assert(!job->child && !job->stopped && eddy_list_empty(&job->link));
  assert(job == &self->slots[job->id % self->call->jobs]);
  job->child = to;
  job->id += self->call->jobs;
  eddy_list_push(&to->jobs, &job->link);
  to->held++;
  if (job->suspicion.deaths)
    eddy_jobs_restart_timeout(job->attempt);
  check_sent(to,
             cli_protocol_ask(to->channel.requests, job->id, eddy_jobs_attempt_job(job->attempt)));
  if (self->check <= 0)
    eddy_scope_call(self->scope, check_later, self);
}

static void send_anywhere(pool *self, pool_job *job) {
  child *idlest = NULL;
  int64_t open = 0;
  EDDY_LIST_EACH (link, &self->children) {
    child *each = CHILD_OF(link);
    open += !each->closed || each->ended;
    if (!each->closed && (!idlest || each->held < idlest->held))
      idlest = each;
  }
  /* An idle child may be about to exit, as some do after so many jobs. So a job that has already
   * lost a child gets a new one, if there is room. */
  bool wants_another =
      !idlest || ((idlest->held || job->suspicion.deaths) && open < self->call->workers);
  child *chosen = wants_another ? start_child(self, job) : idlest;
  if (chosen)
    send_to(self, chosen, job);
}

static void isolate_suspects(pool *self) {
  while (self->isolating < MOST_ISOLATING && !eddy_list_empty(&self->suspects)) {
    child *isolated = start_child(self, JOB_OF(self->suspects.next));
    if (!isolated)
      continue;
    isolated->closed = isolated->isolates = true;
    self->isolating++;
    int32_t cohort = JOB_OF(self->suspects.next)->suspicion.cohort;
    for (int32_t room = cohort == EDDY_JOBS_ALONE ? 1 : cohort;
         room && !eddy_list_empty(&self->suspects); room--)
      send_to(self, isolated, JOB_OF(eddy_list_pop(&self->suspects)));
  }
}

static void stop_job(eddy_jobs_attempt *attempt, void *data) {
  pool_job *job = data;
  child *holder = job->child;
  if (!holder) {
    finish(job->pool, job, 0);
    return;
  }
  assert(!job->stopped && holder->stopped < holder->held);
  job->stopped = true;
  holder->stopped++;
  eddy_jobs_stop reason = eddy_jobs_stop_reason(attempt);
  const invocation *call = holder->pool->call;
  if (reason == EDDY_JOBS_STOP_LEASE)
    eddy_process_signal_group(holder->channel.process, SIGKILL);
  /* A command that is given one job at a time need not know of cancelling. */
  bool simple = call->jobs <= call->workers && !call->handler;
  if (simple || reason == EDDY_JOBS_STOP_LEASE || reason == EDDY_JOBS_STOP_HAND_BACK) {
    terminate(holder);
  } else {
    check_sent(holder, ask_to_cancel(holder, job->id));
    start_grace(holder);
  }
}

int cli_pool_job(eddy_jobs_attempt *attempt, void *data) {
  pool *self = ((supervisor *)data)->pool;
  eddy_link *unused = eddy_list_pop(&self->free);
  assert(unused || self->slots_used < (size_t)self->call->jobs);
  pool_job *job = unused ? JOB_OF(unused) : &self->slots[self->slots_used++];
  *job = (pool_job){.attempt = attempt, .pool = self, .id = unused ? job->id : job - self->slots};
  eddy_list_init(&job->link);
  eddy_jobs_on_stop(attempt, stop_job, job);
  send_anywhere(self, job);
  return 0;
}

void cli_pool_signal(pool *self, int signal) {
  EDDY_LIST_EACH (link, &self->children) {
    child *each = CHILD_OF(link);
    eddy_process_signal_group(each->channel.process, signal);
    if (signal == SIGCONT)
      EDDY_LIST_EACH (held, &each->jobs)
        eddy_jobs_restart_timeout(JOB_OF(held)->attempt);
  }
}

static int release_children(void *data) {
  pool *self = data;
  EDDY_LIST_EACH (link, &self->children) {
    child *each = CHILD_OF(link);
    each->closed = true;
    cli_channel_end_requests(&each->channel);
    start_grace(each);
  }
  return 0;
}

static int work_with(pool *self) {
  EDDY_TRY(eddy_scope_new(&(eddy_scope_options){.name = "workers", .shield = true}, &self->scope));
  int result = eddy_jobs_worker_run(self->owner->worker);
  eddy_error *error = result < 0 ? eddy_error_take(result) : NULL;
  eddy_cancel(self->check);
  eddy_scope_call(self->scope, release_children, self);
  eddy_scope_join(self->scope);
  assert(eddy_list_empty(&self->children) && eddy_list_empty(&self->suspects) && !self->isolating);
  return error ? eddy_rethrow(error) : 0;
}

int cli_pool_work(supervisor *owner) {
  const invocation *call = owner->call;
  OWNED pool_job *slots = calloc((size_t)call->jobs, sizeof *slots);
  if (!slots)
    return -ENOMEM;
  pool self = {.owner = owner, .call = call, .slots = slots};
  eddy_list_init(&self.free);
  eddy_list_init(&self.children);
  eddy_list_init(&self.suspects);
  owner->pool = &self;
  int result = work_with(&self);
  owner->pool = NULL;
  return result;
}

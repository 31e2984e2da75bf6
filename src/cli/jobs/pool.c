/* Working jobs through long-lived processes, each of which holds many at a time.
 *
 * A process that dies costs its jobs no attempt: they are sent again. Those that see a second
 * death are split in halves, each with a process to itself, until the one to blame runs alone. In a
 * shortage or a shutdown they go back to the queue instead. */
#include "work.h"

#include <eddy/list.h>
#include <eddy/timer.h>
#include <signal.h>

/* For answering a job that was stopped, and for exiting once the input has ended. */
#define COURTESY EDDY_SECONDS(2)
#define CHECK_DELAY EDDY_SECONDS(1)
/* Before a process is replaced, in case it trapped a signal that is about to reach us too. */
#define RESTART_DELAY EDDY_MS(100)

enum {
  FAILURES_UNHEARD = 3, /* with no answer ever, before the command itself counts as broken */
  MOST_TRIALS = 4,      /* processes for suspects, beside the usual ones */
};

typedef struct pool pool;

typedef struct runner {
  eddy_link link;
  pool *pool;
  channel channel;
  eddy_link errands;
  size_t held, stopped;
  bool closed;    /* to further jobs */
  bool is_trial;  /* of suspects */
  bool dismissed; /* so its end is no death */
  bool ended;     /* but may not be replaced yet */
  int shortage;   /* the failure for which it was dismissed, or 0 */
  eddy_id deadline;
  eddy_time answered_at;
  /* Ids that it was asked to cancel. It may answer both the job and that request. */
  int64_t *cancelled;
  size_t cancelled_count;
} runner;

/* A job in the pool. Its id is `serial * slots + slot`: unique, and found without a search. */
typedef struct errand {
  eddy_link link; /* in its runner's list, among the suspects, or among the free */
  eddy_jobs_attempt *attempt;
  pool *pool;
  runner *runner;
  int64_t id;
  eddy_jobs_suspicion suspicion;
  bool stopped;
} errand;

struct pool {
  shift *owner;
  const invocation *call;
  eddy_scope *scope;
  errand *slots;
  size_t slots_used, trials, failures;
  eddy_link free, runners, suspects;
  eddy_id check; /* of requests that are yet to go out */
  bool heard;
};

#define ERRAND_OF(at) EDDY_CONTAINER(at, errand, link)
#define RUNNER_OF(at) EDDY_CONTAINER(at, runner, link)

static void detach(errand *job) {
  eddy_list_remove(&job->link);
  if (job->runner) {
    job->runner->held--;
    job->runner->stopped -= job->stopped;
  }
  job->runner = NULL;
}

static void finish(pool *self, errand *job, int result) {
  detach(job);
  eddy_list_push(&self->free, &job->link);
  eddy_jobs_finish(job->attempt, cli_shift_judge(self->owner, job->attempt, result));
}

static void dismiss(runner *self) {
  self->closed = self->dismissed = true;
  eddy_process_stop(self->channel.process);
}

/* What was lost on the way to or from the process would be awaited for good. */
static void break_off(runner *self, int failure) {
  if (!eddy_jobs_is_shortage(failure)) {
    cli_shift_abandon(self->pool->owner, failure);
    return;
  }
  self->shortage = failure;
  dismiss(self);
}

/* A process that has not given up a stopped job is replaced, and ends once its other jobs have. */
static int enforce(void *data) {
  runner *self = data;
  self->deadline = 0;
  self->closed |= self->stopped > 0;
  if (self->closed && self->held == self->stopped)
    dismiss(self);
  return 0;
}

static void enforce_later(runner *self) {
  if (!self->deadline)
    self->deadline = eddy_timeout(COURTESY, enforce, self);
}

static void review(runner *self) {
  if (!self->stopped && !self->closed && self->deadline) {
    eddy_cancel(self->deadline);
    self->deadline = 0;
  }
  if (self->closed && self->held == self->stopped)
    dismiss(self);
}

static void try_suspects(pool *self);
static void send_anywhere(pool *self, errand *job);

static int ask_to_cancel(runner *self, int64_t id) {
  int64_t *longer = reallocarray(self->cancelled, self->cancelled_count + 1, sizeof *longer);
  if (!longer)
    return -ENOMEM;
  self->cancelled = longer;
  self->cancelled[self->cancelled_count++] = id;
  return cli_protocol_ask(self->channel.requests, id, NULL);
}

/* Takes an answer for an id that the process does not hold. Only a request to cancel excuses it. */
static int take_extra_answer(runner *self, const errand *slot, int64_t id) {
  for (size_t i = self->cancelled_count; i-- > 0;) {
    if (self->cancelled[i] == id) {
      self->cancelled[i] = self->cancelled[--self->cancelled_count];
      return 0;
    }
  }
  bool ended = id >= self->pool->call->jobs && (id < slot->id || (id == slot->id && !slot->runner));
  return eddy_fail(-EPROTO, "a worker answered the id %lld%s", (long long)id,
                   ended ? " a second time" : ", which it was not given");
}

static int take_answers(runner *self) {
  pool *owner = self->pool;
  for (;;) {
    json_auto_t *answer = NULL;
    int64_t id = cli_protocol_read(self->channel.answers, &answer);
    if (id <= 0)
      return (int)id;
    owner->heard = true;
    errand *job = &owner->slots[id % owner->call->jobs];
    if (job->id != id || job->runner != self) {
      EDDY_TRY(take_extra_answer(self, job, id));
      continue;
    }
    self->answered_at = eddy_now();
    eddy_jobs_defer_failure(job->attempt);
    finish(owner, job, cli_protocol_apply(answer, job->attempt));
    review(self);
  }
}

static void fail_for_deaths(pool *self, errand *job, const eddy_exit *exit) {
  phrase how = cli_phrase_exit(exit);
  eddy_jobs_set_exit_status(job->attempt, exit->code);
  finish(self, job, eddy_fail(-ECHILD, "its worker %s, %d times", how.text, EDDY_JOBS_LONE_DEATHS));
  if (++self->failures == FAILURES_UNHEARD && !self->heard)
    cli_shift_abandon(
        self->owner, eddy_fail(-ECHILD, "the workers keep ending without having answered any job"));
}

/* Finds each job of a process that has ended a new place. */
static void disperse(runner *self, const eddy_exit *exit) {
  pool *owner = self->pool;
  size_t held = self->held;
  bool shutdown = owner->owner->signal != 0;
  if (held > self->stopped && !self->dismissed && !shutdown)
    cli_say("a worker %s with %zu job%s unanswered", cli_phrase_exit(exit).text, held,
            plural((int64_t)held));
  eddy_link *first_suspect = owner->suspects.next;
  while (!eddy_list_empty(&self->errands)) {
    errand *job = ERRAND_OF(self->errands.next);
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

/* A replacement that started just before our own signal would miss the shutdown. One that exits
 * with 0 right after an answer has only retired, as some do after so many jobs. */
static void delay_restart(runner *self, const eddy_exit *exit) {
  const shift *owner = self->pool->owner;
  bool retired = exit->code == 0 && eddy_now() - self->answered_at < RESTART_DELAY;
  if (self->held == self->stopped || self->dismissed || retired || owner->signal)
    return;
  self->ended = true;
  if (!cli_shift_await_shutdown(owner, exit))
    eddy_sleep(RESTART_DELAY);
}

static int serve(void *data) {
  runner *self = data;
  pool *owner = self->pool;
  /* Until it is listed, and has been given its job. */
  eddy_yield();
  int result = take_answers(self);
  if (result < 0)
    break_off(self, result);
  /* One that has closed its output can answer no more, even if it runs on. */
  self->closed = true;
  eddy_process_stop(self->channel.process);
  result = eddy_process_wait(self->channel.process);
  if (eddy_jobs_is_shortage(result))
    break_off(self, result);
  eddy_process_signal_group(self->channel.process, SIGKILL);
  eddy_exit exit = eddy_process_exit(self->channel.process);
  delay_restart(self, &exit);
  eddy_cancel(self->deadline);
  cli_channel_close(&self->channel);
  eddy_list_remove(&self->link);
  owner->trials -= self->is_trial;
  disperse(self, &exit);
  free(self->cancelled);
  free(self);
  try_suspects(owner);
  return 0;
}

/* Only an eager start says at once if there is no memory for the task's stack. */
static int launch(void *data) {
  static const eddy_task_options task = {.name = "serve", .eager = true};
  runner *self = data;
  EDDY_TRY(cli_channel_open(&self->channel, self->pool->owner));
  return eddy_task_start(NULL, serve, self, &task, NULL);
}

/* Returns the process, or NULL once `job` has been handed back for want of one. */
static runner *start_runner(pool *self, errand *job) {
  if (self->owner->failure || self->owner->signal) {
    eddy_jobs_hand_back(job->attempt);
    finish(self, job, 0);
    return NULL;
  }
  runner *started = calloc(1, sizeof *started);
  int result = -ENOMEM;
  if (started) {
    started->pool = self;
    eddy_list_init(&started->errands);
    result = eddy_scope_call(self->scope, launch, started);
  }
  if (result == 0) {
    eddy_list_push(&self->runners, &started->link);
    return started;
  }
  if (!eddy_jobs_is_shortage(result))
    cli_shift_abandon(self->owner, result);
  finish(self, job, result);
  if (started)
    cli_channel_close(&started->channel);
  free(started);
  return NULL;
}

/* A broken pipe means that the process has gone, which its reader is about to find. */
static void check_sent(runner *self, int result) {
  if (result < 0 && result != -EPIPE && result != -ECONNRESET)
    break_off(self, eddy_wrap(result, "cannot send a job to a worker"));
}

/* Requests go out later, and only the next write tells how that went. */
static int check_runners(void *data) {
  pool *self = data;
  bool unsent = false;
  EDDY_LIST_EACH (link, &self->runners) {
    runner *each = RUNNER_OF(link);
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
  self->check = eddy_timeout(CHECK_DELAY, check_runners, self);
  return 0;
}

static void send_to(pool *self, runner *to, errand *job) {
  job->runner = to;
  job->id += self->call->jobs;
  eddy_list_push(&to->errands, &job->link);
  to->held++;
  if (job->suspicion.deaths)
    eddy_jobs_restart_timeout(job->attempt);
  check_sent(to,
             cli_protocol_ask(to->channel.requests, job->id, eddy_jobs_attempt_job(job->attempt)));
  if (self->check <= 0)
    eddy_scope_call(self->scope, check_later, self);
}

static void send_anywhere(pool *self, errand *job) {
  runner *idlest = NULL;
  int64_t open = 0;
  EDDY_LIST_EACH (link, &self->runners) {
    runner *each = RUNNER_OF(link);
    open += !each->closed || each->ended;
    if (!each->closed && (!idlest || each->held < idlest->held))
      idlest = each;
  }
  /* An idle process may be about to exit, as some do after so many jobs. */
  bool wants_another =
      !idlest || ((idlest->held || job->suspicion.deaths) && open < self->call->workers);
  runner *chosen = wants_another ? start_runner(self, job) : idlest;
  if (chosen)
    send_to(self, chosen, job);
}

static void try_suspects(pool *self) {
  while (self->trials < MOST_TRIALS && !eddy_list_empty(&self->suspects)) {
    runner *trial = start_runner(self, ERRAND_OF(self->suspects.next));
    if (!trial)
      continue;
    trial->closed = trial->is_trial = true;
    self->trials++;
    int32_t cohort = ERRAND_OF(self->suspects.next)->suspicion.cohort;
    for (int32_t room = cohort == EDDY_JOBS_ALONE ? 1 : cohort;
         room && !eddy_list_empty(&self->suspects); room--)
      send_to(self, trial, ERRAND_OF(eddy_list_pop(&self->suspects)));
  }
}

static void stop_errand(eddy_jobs_attempt *attempt, void *data) {
  errand *job = data;
  runner *holder = job->runner;
  if (!holder) {
    finish(job->pool, job, 0);
    return;
  }
  job->stopped = true;
  holder->stopped++;
  eddy_jobs_stop reason = eddy_jobs_stop_reason(attempt);
  const invocation *call = holder->pool->call;
  if (reason == EDDY_JOBS_STOP_LEASE)
    eddy_process_signal_group(holder->channel.process, SIGKILL);
  /* A command that is given one job at a time need not know of cancelling. */
  bool simple = call->jobs <= call->workers && !call->handler;
  if (simple || reason == EDDY_JOBS_STOP_LEASE || reason == EDDY_JOBS_STOP_HAND_BACK) {
    dismiss(holder);
  } else {
    check_sent(holder, ask_to_cancel(holder, job->id));
    enforce_later(holder);
  }
}

int cli_pool_job(eddy_jobs_attempt *attempt, void *data) {
  pool *self = ((shift *)data)->pool;
  eddy_link *unused = eddy_list_pop(&self->free);
  errand *job = unused ? ERRAND_OF(unused) : &self->slots[self->slots_used++];
  *job = (errand){.attempt = attempt, .pool = self, .id = unused ? job->id : job - self->slots};
  eddy_list_init(&job->link);
  eddy_jobs_on_stop(attempt, stop_errand, job);
  send_anywhere(self, job);
  return 0;
}

void cli_pool_signal(pool *self, int signal) {
  EDDY_LIST_EACH (link, &self->runners) {
    runner *each = RUNNER_OF(link);
    eddy_process_signal_group(each->channel.process, signal);
    if (signal == SIGCONT)
      EDDY_LIST_EACH (held, &each->errands)
        eddy_jobs_restart_timeout(ERRAND_OF(held)->attempt);
  }
}

static int release_runners(void *data) {
  pool *self = data;
  EDDY_LIST_EACH (link, &self->runners) {
    runner *each = RUNNER_OF(link);
    each->closed = true;
    cli_channel_end_requests(&each->channel);
    enforce_later(each);
  }
  return 0;
}

static int work_with(pool *self) {
  EDDY_TRY(eddy_scope_new(&(eddy_scope_options){.name = "workers", .shield = true}, &self->scope));
  int result = eddy_jobs_worker_run(self->owner->worker);
  eddy_error *error = result < 0 ? eddy_error_take(result) : NULL;
  eddy_cancel(self->check);
  eddy_scope_call(self->scope, release_runners, self);
  eddy_scope_join(self->scope);
  return error ? eddy_rethrow(error) : 0;
}

int cli_pool_work(shift *owner) {
  const invocation *call = owner->call;
  OWNED errand *slots = calloc((size_t)call->jobs, sizeof *slots);
  if (!slots)
    return -ENOMEM;
  pool self = {.owner = owner, .call = call, .slots = slots};
  eddy_list_init(&self.free);
  eddy_list_init(&self.runners);
  eddy_list_init(&self.suspects);
  owner->pool = &self;
  int result = work_with(&self);
  owner->pool = NULL;
  return result;
}

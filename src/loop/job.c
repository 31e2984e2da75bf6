#include "job.h"
#include "host.h"

#include <eddy/op.h>

void eddy_job_open(eddy_job *job, const eddy_job_type *type, eddy_context *context) {
  open_job(eddy__loop, job, type, context);
}

void eddy_job_close(eddy_job *job) { close_job(eddy__loop, job); }

void eddy_job_schedule(eddy_job *job, eddy_phase phase) { schedule_job(eddy__loop, job, phase); }

void eddy_job_schedule_at(eddy_job *job, eddy_time deadline) {
  schedule_job_at(eddy__loop, job, deadline);
}

void eddy_job_schedule_next(eddy_job *job) {
  eddy_list_remove(&job->link);
  eddy_list_push(eddy__loop->batch.next, &job->link);
}

void eddy_job_cancel(eddy_job *job) {
  if (job->cancelled || !job->type->cancel)
    return;
  eddy_job_set_referenced(job, true);
  job->cancelled = true;
  job->type->cancel(job);
  tell_host(eddy__loop); /* its alarm may have been set for this job */
}

void eddy_job_set_referenced(eddy_job *job, bool referenced) {
  if (job->referenced == referenced || job->cancelled)
    return;
  job->referenced = referenced;
  size_t active = !job->type->passive;
  if (referenced) {
    eddy__loop->active += active;
    job->context->holds++;
  } else {
    eddy__loop->active -= active;
    release_context(job->context);
  }
}

const char *eddy_job_name(const eddy_job *job) {
  if (job->type->cancel == eddy_op_cancel_job)
    return EDDY_CONTAINER(job, const eddy_op, job)->type->name;
  return job->type->name;
}

const char *eddy_phase_name(eddy_phase phase) {
  static const char *const names[EDDY_PHASE_COUNT] = {
      [EDDY_PHASE_NONE] = "none",
      [EDDY_PHASE_TIMERS] = "timers",
      [EDDY_PHASE_PENDING] = "pending",
      [EDDY_PHASE_IDLE] = "idle",
      [EDDY_PHASE_PREPARE] = "prepare",
      [EDDY_PHASE_POLL] = "poll",
      [EDDY_PHASE_CHECK] = "check",
      [EDDY_PHASE_IMMEDIATES] = "check",
      [EDDY_PHASE_CLOSE] = "close",
      [EDDY_PHASE_TICKS] = "ticks",
      [EDDY_PHASE_MICROTASKS] = "microtasks",
      [EDDY_PHASE_REJECTIONS] = "rejections",
  };
  return names[phase];
}

void eddy_job_schedule_chore(eddy_job *job, const eddy_job_type *type, eddy_time delay) {
  eddy_loop *loop = eddy__loop;
  if (loop->options.virtual_time)
    return;
  if (!job->context) {
    eddy_job_open(job, type, &loop->background);
    job->internal = job->coarse = true;
    eddy_job_set_referenced(job, false);
  }
  eddy_job_schedule_at(job, deadline_in(loop, delay));
}

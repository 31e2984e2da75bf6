/* The steps of a job's life, inline for the files of this layer that run them for every call. */
#ifndef EDDY_LOOP_JOB_H
#define EDDY_LOOP_JOB_H

#include "loop.h"

static inline void open_job(eddy_loop *loop, eddy_job *job, const eddy_job_type *type,
                            eddy_context *context) {
  eddy_list_init(&job->link);
  job->due = loop->recent_time;
  job->type = type;
  job->context = context;
  job->site = eddy_site;
  job->slot = 0;
  job->referenced = true;
  job->cancelled = job->timed = job->internal = job->coarse = false;
  eddy_list_push(&context->jobs, &job->member);
  context->holds++;
  loop->active += !type->passive;
  if (is_observed(loop))
    eddy__observe_opening(loop, job);
}

static inline void close_job(eddy_loop *loop, eddy_job *job) {
  eddy_context *context = job->context;
  if (!eddy_list_empty(&job->link))
    eddy_list_remove(&job->link);
  eddy_list_remove(&job->member);
  job->context = NULL;
  if (job->slot)
    retire_id(&loop->ids, job->slot);
  if (job->referenced) {
    loop->active -= !job->type->passive;
    release_context(context);
  }
}

static inline void schedule_job(eddy_loop *loop, eddy_job *job, eddy_phase phase) {
  if (!eddy_list_empty(&job->link))
    eddy_list_remove(&job->link);
  eddy_list_push(&loop->queues[phase], &job->link);
  loop->marked |= 1U << phase;
  if (is_observed(loop))
    eddy__observe_scheduling(loop, job, phase);
  if (phase == EDDY_PHASE_MICROTASKS && loop->engine.hold_place)
    loop->engine.hold_place(loop->engine.data);
}

static inline void schedule_job_at(eddy_loop *loop, eddy_job *job, eddy_time deadline) {
  job->due = deadline;
  job->timed = true;
  /* In the wheel it would join a timers phase that is under way, perhaps again and again. */
  if (deadline <= loop->timers_due_by && loop->phase == EDDY_PHASE_TIMERS) {
    schedule_job(loop, job, EDDY_PHASE_TIMERS);
    return;
  }
  if (!eddy_list_empty(&job->link))
    eddy_list_remove(&job->link);
  eddy__wheel_add(&loop->timers, job);
  if (!job->coarse)
    pace_note_timer(&loop->pace, deadline);
  if (is_observed(loop))
    eddy__observe_scheduling(loop, job, EDDY_PHASE_TIMERS);
}

#endif

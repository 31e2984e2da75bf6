#include "group.h"

/* Node's clock counts whole milliseconds, so timers that are started back to back fire in one
 * phase. Here the first of them waits up to this long for the others. */
#define COHORT EDDY_US(250)
#define FIRST_BUCKET_COUNT 16

struct js_group {
  eddy_job job;
  eddy_link members;
  js_groups *groups;
  eddy_js *js;
  js_group *next_in_bucket;
  eddy_time cohort_deadline;
  int32_t milliseconds;
};

static js_group **bucket_of(const js_groups *groups, int32_t milliseconds) {
  uint32_t hash = (uint32_t)milliseconds * 0x9e3779b1U;
  return &groups->buckets[((uint64_t)hash * groups->bucket_count) >> 32];
}

static void add_to_bucket(js_group *group) {
  js_group **bucket = bucket_of(group->groups, group->milliseconds);
  group->next_in_bucket = *bucket;
  *bucket = group;
}

static bool grow(JSContext *ctx, js_groups *groups) {
  js_group **old = groups->buckets;
  uint32_t old_count = groups->bucket_count, count = old ? old_count * 2 : FIRST_BUCKET_COUNT;
  js_group **buckets = js_mallocz(ctx, count * sizeof(js_group *));
  if (!buckets)
    return false;
  groups->buckets = buckets;
  groups->bucket_count = count;
  for (uint32_t i = 0; old && i < old_count; i++) {
    for (js_group *group = old[i], *next; group; group = next) {
      next = group->next_in_bucket;
      add_to_bucket(group);
    }
  }
  js_free(ctx, old);
  return true;
}

static js_group_member *first_member(const js_group *group) {
  return (js_group_member *)EDDY_JOB_OF(group->members.next);
}

static void end_firing(js_group *group) {
  if (group->groups->firing == group) {
    group->groups->firing = NULL;
    eddy__js_batch_end(group->js);
  }
}

static void free_if_empty(js_group *group) {
  if (!eddy_list_empty(&group->members))
    return;
  end_firing(group);
  js_group **place = bucket_of(group->groups, group->milliseconds);
  while (*place != group)
    place = &(*place)->next_in_bucket;
  *place = group->next_in_bucket;
  group->groups->count--;
  eddy_job_close(&group->job);
  js_free(group->js->ctx, group);
}

static void forget_phase_time(eddy_flusher *flusher) {
  EDDY_CONTAINER(flusher, js_groups, phase_end)->phase_time = 0;
}

/* Time stands still for a whole phase, so that a timer started in it waits for the next. */
static eddy_time phase_time(js_groups *groups) {
  if (!groups->phase_time) {
    groups->phase_time = eddy_now();
    groups->phase_end.flush = forget_phase_time;
    eddy_list_init(&groups->phase_end.link);
    eddy_flush_soon(&groups->phase_end);
  }
  return groups->phase_time;
}

/* Puts the first member next in line, and the group behind it, to look at the one after. */
static int run_group(eddy_job *job) {
  js_group *group = (js_group *)job;
  js_group_member *first = first_member(group);
  eddy_time due = first->deadline > group->cohort_deadline ? first->deadline : group->cohort_deadline;
  if (due > phase_time(group->groups)) {
    end_firing(group);
    eddy_job_schedule_at(job, due);
    return 0;
  }
  group->groups->firing = group;
  eddy__js_batch_begin(group->js);
  first->group = NULL;
  eddy_job_schedule_next(job);
  eddy_job_schedule_next(&first->scheduled.job);
  free_if_empty(group);
  return 0;
}

static js_group *group_for(js_groups *groups, eddy_js *js, int32_t milliseconds, eddy_time due) {
  /* It needs no cancelling: it goes with its last member. */
  static const eddy_job_type GROUP = {.name = "timer group", .run = run_group};
  if (groups->count == groups->bucket_count && !grow(js->ctx, groups))
    return NULL;
  js_group *group = *bucket_of(groups, milliseconds);
  while (group && group->milliseconds != milliseconds)
    group = group->next_in_bucket;
  if (group)
    return group;
  group = js_malloc(js->ctx, sizeof *group);
  if (!group)
    return NULL;
  *group = (js_group){.groups = groups, .js = js, .milliseconds = milliseconds};
  eddy_list_init(&group->members);
  add_to_bucket(group);
  groups->count++;
  eddy_job_open(&group->job, &GROUP, eddy_context_background());
  eddy_job_set_referenced(&group->job, false);
  eddy_job_schedule_at(&group->job, due);
  return group;
}

bool eddy__js_group_join(js_groups *groups, js_group_member *member, eddy_time start,
                         int32_t milliseconds) {
  eddy_time deadline = start + EDDY_MS(milliseconds);
  js_group *group = group_for(groups, member->scheduled.js, milliseconds, deadline);
  if (!group)
    return false;
  if (member->group != group)
    eddy__js_group_leave(member);
  eddy_job_unschedule(&member->scheduled.job);
  eddy_list_push(&group->members, &member->scheduled.job.link);
  member->group = group;
  member->deadline = deadline;
  if (deadline - first_member(group)->deadline < COHORT)
    group->cohort_deadline = deadline;
  return true;
}

void eddy__js_group_leave(js_group_member *member) {
  js_group *group = member->group;
  if (!group)
    return;
  member->group = NULL;
  eddy_job_unschedule(&member->scheduled.job);
  free_if_empty(group);
}

void eddy__js_groups_finish(JSContext *ctx, js_groups *groups) {
  if (groups->phase_time)
    eddy_list_remove(&groups->phase_end.link);
  js_free(ctx, groups->buckets);
}

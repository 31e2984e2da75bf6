/* Node's order of timers.
 *
 * Timers of one delay form a group: a list in the order that they were started, which is also that
 * of their deadlines. When a group's time comes, all of its due timers fire before any other timer,
 * even one with an earlier deadline. So it is the group that waits among the loop's timers.
 *
 *     waiting  Its runnable is scheduled for its first timer's deadline, or earlier if timers have
 *              since been cleared.
 *     firing   run_group() takes out the first timer, and schedules it to run next, with the group
 *              right behind. So each timer is a callback of its own, with ticks and microtasks
 *              after it. This repeats until no timer is due; then the group waits again.
 *
 * The first group to run in a turn opens a round (round.h), which end_round() closes or repeats.
 *
 * Invariants:
 * - At most one group is firing.
 * - A timer is in a group's list exactly while its `group` is set, which it is not when it fires.
 * - A group is freed as soon as it is empty and not firing, so none is left at teardown. */
#include "group.h"

/* Node's clock counts whole milliseconds, so timers that are started back to back fire in one
 * phase. Here the first of them waits up to this long for the others. */
#define COALESCING_WINDOW EDDY_US(250)
#define CACHE_LINE 64
#define FIRST_BUCKET_COUNT 16

struct js_group {
  eddy_runnable runnable;
  eddy_link members;
  js_groups *groups;
  eddy_js *js;
  js_group *next_in_bucket;
  eddy_time coalesced_deadline;
  int32_t milliseconds;
  bool fresh; /* no timer has joined since it was made, or since its last one was cleared */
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
  return (js_group_member *)EDDY_RUNNABLE_OF(group->members.next);
}

static eddy_time due_time(const js_group *group) {
  eddy_time first = first_member(group)->deadline;
  return first > group->coalesced_deadline ? first : group->coalesced_deadline;
}

static void end_firing(js_group *group) {
  if (group->groups->firing == group) {
    group->groups->firing = NULL;
    eddy__js_release_ticks(group->js, JS_HOLD_BATCH | JS_HOLD_THROWN);
  }
}

static void free_if_empty(js_group *group) {
  if (!eddy_list_empty(&group->members) || group->groups->firing == group)
    return;
  js_group **place = bucket_of(group->groups, group->milliseconds);
  while (*place != group)
    place = &(*place)->next_in_bucket;
  *place = group->next_in_bucket;
  group->groups->count--;
  eddy_runnable_close(&group->runnable);
  js_free(group->js->ctx, group);
}

static bool has_due_member(const js_group *group) {
  return !eddy_list_empty(&group->members) && due_time(group) <= group->groups->round.now;
}

static js_group *earliest_group(const js_groups *groups) {
  js_group *earliest = NULL;
  for (uint32_t i = 0; i < groups->bucket_count; i++) {
    for (js_group *group = groups->buckets[i]; group; group = group->next_in_bucket) {
      if (!earliest || group->runnable.due < earliest->runnable.due)
        earliest = group;
    }
  }
  return earliest;
}

/* Runs after the timers phase, and decides whether Node would make another round. The loop has left
 * that phase, so in such a round this schedules each due group itself, and runs again after it. */
static int end_round(eddy_runnable *runnable) {
  js_groups *groups = EDDY_CONTAINER(runnable, js_groups, round.end);
  js_round *round = &groups->round;
  js_group *next = round->repeated || js_round_may_repeat(round) ? earliest_group(groups) : NULL;
  if (next && (!round->repeated || next->runnable.due > round->now)) {
    JS_PROFILE_HOOK(next->js, after_round, round);
    if (js_round_repeats(round, next->runnable.due))
      js_round_begin(round, true);
    else
      next = NULL;
  }
  if (next && next->runnable.due <= round->now) {
    eddy_runnable_schedule_next(runnable);
    eddy_runnable_schedule_next(&next->runnable);
  } else {
    eddy_runnable_close(runnable);
  }
  return 0;
}

static void open_round(js_round *round, eddy_js *js) {
  static const eddy_runnable_type ROUND_END = {"end of timers", end_round, eddy_runnable_close,
                                               false};
  js_round_begin(round, false);
  eddy_runnable_open(&round->end, &ROUND_END, &js->context);
  round->end.internal = true;
  eddy_runnable_schedule(&round->end, EDDY_PHASE_PENDING);
}

void eddy__js_group_fired(js_groups *groups) {
  const js_group *group = groups->firing;
  if (!group)
    return;
  bool has_more = !eddy_list_empty(&group->members);
  js_round_fired(&groups->round, has_more || groups->count > 1);
  JS_PROFILE_HOOK(group->js, after_timer, &groups->round, has_more);
  groups->round.expects_more = has_due_member(group);
}

/* The members of a large group lie far apart, and waiting for memory is most of their cost. */
static void prefetch_around(const js_group_member *member) {
  const char *next = (const char *)member->scheduled.runnable.link.next;
  for (size_t offset = 0; offset < sizeof *member + CACHE_LINE; offset += CACHE_LINE)
    __builtin_prefetch(next + offset);
  __builtin_prefetch(member->scheduled.object);
}

/* Puts the first member next in line, and the group behind it, to look at the one after. */
static int run_group(eddy_runnable *runnable) {
  js_group *group = (js_group *)runnable;
  js_groups *groups = group->groups;
  assert(!groups->firing || groups->firing == group);
  if (!groups->round.end.context)
    open_round(&groups->round, group->js);
  if (has_due_member(group)) {
    js_group_member *first = first_member(group);
    assert(first->group == group);
    prefetch_around(first);
    first->group = NULL;
    groups->firing = group;
    js_round_firing(&groups->round);
    eddy_runnable_schedule_next(runnable);
    eddy_runnable_schedule_next(&first->scheduled.runnable);
    return 0;
  }
  if (groups->round.expects_more)
    eddy__js_group_fired(groups);
  if (!eddy_list_empty(&group->members)) {
    eddy_time due = due_time(group);
    if (groups->firing == group && group->js->profile.next_due)
      due = group->js->profile.next_due(&groups->round, due);
    eddy_runnable_schedule_at(runnable, due);
  }
  end_firing(group);
  free_if_empty(group);
  return 0;
}

/* The members are being cancelled too, and the group is freed with the last of them. */
static void cancel_group(eddy_runnable *runnable) {
  end_firing((js_group *)runnable);
  free_if_empty((js_group *)runnable);
}

static js_group *group_for(js_groups *groups, eddy_js *js, int32_t milliseconds, eddy_time due) {
  static const eddy_runnable_type GROUP = {"timer group", run_group, cancel_group, false};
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
  *group = (js_group){.groups = groups, .js = js, .milliseconds = milliseconds, .fresh = true};
  eddy_list_init(&group->members);
  add_to_bucket(group);
  groups->count++;
  eddy_runnable_open(&group->runnable, &GROUP, &js->context);
  group->runnable.internal = true;
  /* Being a millisecond late does no harm to a long delay. The loop cannot tell that by itself,
   * since a group's next deadline is often near, however long its delay. */
  group->runnable.coarse = milliseconds > 2;
  eddy_runnable_set_referenced(&group->runnable, false);
  eddy_runnable_schedule_at(&group->runnable, due);
  return group;
}

bool eddy__js_group_join(js_groups *groups, js_group_member *member, eddy_time start,
                         int32_t milliseconds) {
  eddy_time deadline = start + EDDY_MS(milliseconds);
  js_group *group = group_for(groups, member->scheduled.js, milliseconds, deadline);
  if (!group)
    return false;
  js_round_started(&groups->round, start, group->fresh ? deadline : EDDY_FOREVER);
  group->fresh = false;
  if (member->group != group)
    eddy__js_group_leave(member);
  eddy_runnable_unschedule(&member->scheduled.runnable);
  eddy_list_push(&group->members, &member->scheduled.runnable.link);
  member->group = group;
  member->deadline = member->scheduled.runnable.due = deadline;
  member->scheduled.runnable.timed = true;
  if (deadline - first_member(group)->deadline < COALESCING_WINDOW)
    group->coalesced_deadline = deadline;
  return true;
}

void eddy__js_group_leave(js_group_member *member) {
  js_group *group = member->group;
  if (!group)
    return;
  assert(!eddy_list_empty(&group->members));
  member->group = NULL;
  eddy_runnable_unschedule(&member->scheduled.runnable);
  group->fresh = eddy_list_empty(&group->members);
  js_round_cleared(&group->groups->round, member->deadline);
  free_if_empty(group);
}

void eddy__js_groups_finish(JSContext *ctx, js_groups *groups) {
  assert(groups->count == 0 && !groups->firing);
  js_free(ctx, groups->buckets);
}

/* Node's order of timers: those of one delay form a group. group.c explains it. */
#ifndef EDDY_JS_GROUP_H
#define EDDY_JS_GROUP_H

#include "round.h"

typedef struct js_group js_group;

/* The groups of one runtime. Zeroed, it is empty. */
typedef struct js_groups {
  js_group **buckets;
  uint32_t bucket_count, count;
  js_group *firing;
  js_round round;
} js_groups;

/* A timer waits in its group's list, through its runnable's link, until it is about to fire. */
typedef struct js_group_member {
  js_scheduled scheduled;
  js_group *group;
  eddy_time deadline;
} js_group_member;

/* Has the member's open runnable run `milliseconds` after `start`. Returns false without memory. */
bool eddy__js_group_join(js_groups *groups, js_group_member *member, eddy_time start,
                         int32_t milliseconds);

/* Takes a member out of its group, if it is in one. */
void eddy__js_group_leave(js_group_member *member);

/* Call after a member's callback, before its ticks. */
void eddy__js_group_fired(js_groups *groups);

/* Frees what is left once there are no groups. */
void eddy__js_groups_finish(JSContext *ctx, js_groups *groups);

#endif

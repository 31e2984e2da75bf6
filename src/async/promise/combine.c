/* all, allSettled, race and any.
 *
 * A combination has a member for each source promise, which watches it. It ends when one member
 * decides the outcome early, as the first rejection does for `all`, or else when the last has
 * settled. */
#include "../teardown.h"
#include "promise.h"

#include <stdlib.h>

typedef enum rule { ALL, ALL_SETTLED, RACE, ANY } rule;

typedef struct member {
  eddy_runnable runnable;
  struct combination *combination;
  eddy_promise *source; /* NULL once it is no longer needed */
} member;

/* Becomes the value of ALL and ALL_SETTLED, and then keeps the sources whose values it shares. */
typedef struct combination {
  eddy_outcomes outcomes;
  eddy_promise *promise;
  rule rule;
  size_t waiting;
  teardown_link dead;
  member members[]; /* followed by the items of `outcomes` */
} combination;

static void destroy_combination(teardown_link *dead) {
  combination *self = EDDY_CONTAINER(dead, combination, dead);
  for (size_t i = 0; i < self->outcomes.count; i++) {
    member *each = &self->members[i];
    if (each->runnable.context)
      eddy_runnable_close(&each->runnable);
    if (each->source)
      eddy__promise_release_reader(each->source);
    eddy_error_release(self->outcomes.items[i].error);
    eddy_value_drop(self->outcomes.items[i].value);
  }
  free(self);
}

/* Folding promises with eddy_all() nests each outcome in the next. */
static void free_combination(void *self) {
  static __thread teardown combinations;
  tear_down(&combinations, &((combination *)self)->dead, destroy_combination);
}

static eddy_error *gather_rejections(const combination *self) {
  eddy_error *error = eddy_error_new(-ENOENT, NULL, "no promise was fulfilled");
  for (size_t i = 0; i < self->outcomes.count; i++)
    error = eddy_error_add(error, eddy_error_retain(self->outcomes.items[i].error));
  return error;
}

/* Settles the promise, as `decider` if one has decided early. The others are no longer watched, so
 * that racing a long-lived promise again and again leaks nothing. */
static void conclude(combination *self, member *decider) {
  eddy_promise *promise = self->promise;
  bool wanted = !is_settled(promise);
  if (wanted && !decider && self->rule != ANY) {
    eddy__promise_resolve(promise, eddy_pointer(self, free_combination));
    eddy__promise_release_reader(promise);
    return;
  }
  if (wanted && !decider) {
    eddy__promise_reject(promise, promise->runnable.cancelled ? eddy_error_take(-ECANCELED)
                                                              : gather_rejections(self));
  } else if (wanted && is_settled(decider->source)) {
    eddy__promise_settle_as(promise, decider->source);
    decider->source = NULL;
  } else if (wanted) {
    eddy__promise_reject(promise, eddy_error_take(-ECANCELED));
  }
  free_combination(self);
  eddy__promise_release_reader(promise);
}

static int run_member(eddy_runnable *runnable) {
  member *each = (member *)runnable;
  combination *self = each->combination;
  eddy_promise *source = each->source;
  bool fulfilled = source->state == PROMISE_FULFILLED;
  eddy_runnable_close(runnable);
  if (!is_settled(source) || is_settled(self->promise) || self->rule == RACE ||
      self->rule == (fulfilled ? ANY : ALL)) {
    conclude(self, each);
    return 0;
  }
  struct eddy_outcome *outcome = &self->outcomes.items[each - self->members];
  if (fulfilled)
    outcome->value = eddy__promise_take_value(source);
  else
    outcome->error = eddy_error_retain(source->error);
  if (!fulfilled || !value_of(source)->drop) {
    eddy__promise_release_reader(source);
    each->source = NULL;
  }
  assert(self->waiting > 0);
  if (--self->waiting == 0)
    conclude(self, NULL);
  return 0;
}

static void cancel_member(eddy_runnable *runnable) {
  if (!eddy__promise_will_settle(((member *)runnable)->source))
    eddy_runnable_schedule(runnable, EDDY_PHASE_MICROTASKS);
}

static void watch(combination *self, member *each, eddy_promise *source) {
  static const eddy_runnable_type type = {"promise", run_member, cancel_member, .passive = true};
  each->combination = self;
  each->source = source;
  eddy_runnable_open(&each->runnable, &type, eddy_context_current());
  eddy__promise_watch(source, &each->runnable);
  eddy__promise_become_reader(source);
  if (each->runnable.context->cancelled)
    eddy_runnable_cancel(&each->runnable);
}

static combination *allocate(eddy_promise *const *sources, size_t count) {
  size_t each = sizeof(member) + sizeof(struct eddy_outcome);
  for (size_t i = 0; i < count; i++)
    if (!sources[i])
      return NULL;
  return calloc(1, sizeof(combination) + count * each);
}

static eddy_promise *combine(rule rule, eddy_promise *const *sources, size_t count) {
  if (rule == RACE && count == 0)
    return eddy_promise_new();
  for (size_t i = 0; i < count; i++)
    if (check_promise(sources[i]) < 0)
      return eddy_rejected(eddy_error_take(-EPERM));
  combination *self = allocate(sources, count);
  eddy_promise *promise = self ? eddy__promise_new(PROMISE_COMBINED) : NULL;
  if (!promise) {
    for (size_t i = 0; i < count; i++)
      eddy_promise_release(sources[i]);
    free(self);
    return NULL;
  }
  promise->readers++;
  self->outcomes = (eddy_outcomes){count, (struct eddy_outcome *)(self->members + count)};
  self->promise = promise;
  self->rule = rule;
  self->waiting = count;
  for (size_t i = 0; i < count; i++)
    watch(self, &self->members[i], sources[i]);
  if (count == 0)
    conclude(self, NULL);
  return promise;
}

eddy_promise *(eddy_all)(eddy_promise *const *promises, size_t count) {
  return combine(ALL, promises, count);
}

eddy_promise *(eddy_all_settled)(eddy_promise *const *promises, size_t count) {
  return combine(ALL_SETTLED, promises, count);
}

eddy_promise *(eddy_race)(eddy_promise *const *promises, size_t count) {
  return combine(RACE, promises, count);
}

eddy_promise *(eddy_any)(eddy_promise *const *promises, size_t count) {
  return combine(ANY, promises, count);
}

/* What the flow operators share.
 *
 * Collecting a flow calls `run` from the end of the chain up to its source. On the way, each
 * operator puts a sink on the stack, and items then travel back down as plain calls. */
#ifndef EDDY_ASYNC_FLOW_FLOW_H
#define EDDY_ASYNC_FLOW_FLOW_H

#include "../fiber.h"
#include "../teardown.h"

#include <eddy/flow.h>
#include <eddy/lowlevel/context.h>
#include <eddy/retry.h>
#include <eddy/task.h>

/* Takes the items of one collection. Operators embed it in their state. */
typedef struct eddy__sink eddy__sink;

/* Takes over `item`. Returns 0, or a failure after which it is not called again. */
typedef int eddy__accept_fn(eddy__sink *sink, eddy_value item);

/* The commonest sinks are steps of eddy__push() itself, and have no `accept`. */
typedef enum { STEP_ACCEPT, STEP_MAP, STEP_FILTER, STEP_FOLD } eddy__step;

struct eddy__sink {
  eddy__accept_fn *accept;
  const eddy_flow *flow; /* the operator */
  eddy__sink *next;
  eddy__step step;
};

/* Runs one collection into `out`, from the calling task. Returns 0 or a failure. */
typedef int eddy__run_fn(const eddy_flow *flow, eddy__sink *out);

/* Immutable, but for `references`. */
struct eddy_flow {
  eddy__run_fn *run;
  eddy_flow *upstream;
  union {
    eddy_produce_fn *produce;
    eddy_generator_fn *generate;
    eddy_sender_fn *send;
    eddy_item_fn *action;
    eddy_map_fn *map;
    eddy_transform_fn *transform;
    eddy_pair_fn *pair;
    eddy_fold_fn *fold;
    eddy_expand_fn *expand;
    eddy_ending_fn *ending;
  };
  void *data;
  eddy_value owned; /* dropped with the flow */
  union {
    eddy__accept_fn *accept; /* of an operator that keeps no state */
    size_t count;
    eddy_time duration;
    const eddy_item_type *type;
    eddy_map_options concurrency;
    eddy_retry_options retry;
    eddy_value *total; /* of a fold */
    struct {
      uint64_t first, stride, count;
    } sequence;
    struct {
      eddy_channel_options options;
      eddy_sender_fn *unsubscribe;
    } channel;
  };
  union {
    size_t references;
    teardown_link dead;
  };
};

/* Both return a flow like `model`, and take over what it owns. The second adds it to a chain. */
eddy_flow *eddy__flow_source(eddy_flow model);
eddy_flow *eddy__flow_operator(eddy_flow *upstream, eddy_flow model);

/* Releases `flow`, and returns one that fails with -EINVAL and `reason`. */
eddy_flow *eddy__flow_invalid(eddy_flow *flow, const char *reason);

/* eddy_flow_release() as an eddy_drop. */
void eddy__flow_drop(void *flow);

#define USUALLY(condition) __builtin_expect(!!(condition), 1)

/* Each operator of a chain takes some of the task's stack on the way up, and most take more on the
 * way down. The last sixteenth of it is left for the user's functions. */
static inline bool eddy__stack_has_room(void) {
  const sys_stack *own = &eddy__fiber->system.stack;
  return (size_t)((char *)__builtin_frame_address(0) - own->low) > own->size / 16;
}

/* Fails with -EOVERFLOW. */
__attribute__((cold)) int eddy__chain_too_long(void);

static inline int eddy__run(const eddy_flow *flow, eddy__sink *out) {
  return USUALLY(eddy__stack_has_room()) ? flow->run(flow, out) : eddy__chain_too_long();
}

static inline void eddy__item_drop(const eddy_value *item) {
  if (!USUALLY(item->drop == NULL))
    item->drop(item->pointer);
}

/* Gives `item` to `sink`. Takes it over, and returns 0 or a failure.
 *
 * Calls are most of what a plain chain costs. Running its steps in this loop leaves only those of
 * the user's functions, which makes the chain twice as fast. */
__attribute__((always_inline)) static inline int eddy__push(eddy__sink *sink, eddy_value item) {
  int status;
  for (;;) {
    if (USUALLY(sink->step == STEP_MAP)) {
      eddy_value result = {0};
      status = sink->flow->map(&item, &result, sink->flow->data);
      eddy__item_drop(&item);
      /* Field by field: one wide load would stall on the function's narrow stores. */
      item.number = *(volatile int64_t *)&result.number;
      item.drop = result.drop;
      if (!USUALLY(status >= 0))
        break;
      sink = sink->next;
    }
    if (USUALLY(sink->step == STEP_FILTER)) {
      status = sink->flow->action(&item, sink->flow->data);
      if (status <= 0)
        break;
      sink = sink->next;
    }
    if (USUALLY(sink->step == STEP_FOLD)) {
      status = sink->flow->fold(sink->flow->total, &item, sink->flow->data);
      break;
    }
    if (sink->step == STEP_ACCEPT) {
      if (USUALLY(!sink->next || eddy__stack_has_room()))
        return sink->accept(sink, item);
      status = eddy__chain_too_long();
      break;
    }
  }
  eddy__item_drop(&item);
  return status < 0 ? status : 0;
}

/* Runs a flow that may be NULL, and uses up a reference to it. It counts as one await
 * (EDDY_ONE_AWAIT). Otherwise, inside a scope that the collector or a producer declared, an
 * operator such as a retry would take that scope's timeout for a failure of the upstream. */
int eddy__run_once(eddy_flow *flow, eddy__sink *out);

/* Runs the flow that the operator's `expand` makes of `item`, which it takes over. */
int eddy__run_expanded(const eddy_flow *flow, eddy_value item, eddy__sink *out);

/* Pushes `result` unless `status`, from the user's function that made it, is a failure. */
int eddy__push_result(eddy__sink *sink, int status, eddy_value result);

/* A sink stops its upstream by setting a flag and failing with -ECANCELED. This turns the result of
 * that upstream back into a success. */
int eddy__unless_stopped(int result, bool stopped);

/* A sink that sends to a channel. */
typedef struct eddy__channel_sink {
  eddy__sink sink;
  eddy_channel *channel;
} eddy__channel_sink;

eddy__channel_sink eddy__sink_to_channel(eddy_channel *channel);

/* Pushes what `channel` gives until it is closed. */
int eddy__drain(eddy_channel *channel, eddy__sink *out);

/* ---- Emitters: the sinks that a user's function gets, which check how it uses them ---- */

struct eddy_emitter {
  eddy__sink sink;
  eddy_task *task;
  eddy_error *failure; /* of the first emit that failed */
};

eddy_emitter eddy__emitter_open(eddy__sink *next);

/* Returns what the collection comes to, given what the user's function returned. */
int eddy__emitter_close(eddy_emitter *emitter, int result);

/* ---- Failures ---- */

/* Returns `failure`, which may be NULL, with the error behind `result` added if that is negative.
 * Any other failure replaces a cancellation. Takes over `failure`, and the caller owns the
 * result. */
eddy_error *eddy__failure_add(eddy_error *failure, int result);

/* Returns 0 for NULL, and otherwise rethrows. */
int eddy__failure_throw(eddy_error *failure);

/* ---- Items ---- */

/* Fails with -EINVAL if `item` cannot be copied as `type`, which may be NULL. */
int eddy__item_check(const eddy_item_type *type, eddy_value item);

/* Stores a copy of `item` for the caller to own. Fails with -EINVAL or -ENOMEM. */
int eddy__item_copy(const eddy_item_type *type, eddy_value item, eddy_value *copy);

bool eddy__item_equal(const eddy_item_type *type, eddy_value a, eddy_value b);

/* Appends `item` to `*items`, which is made if it is NULL. Takes over `item` in every case. */
int eddy__items_add(eddy_items **items, eddy_value item);

#endif

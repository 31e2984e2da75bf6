/* Hot flows: items that exist whether or not anyone collects, and go to every collector. Each
 * collector gets a copy of its own, made as the eddy_item_type says. They belong to one loop:
 * emitting or setting from another thread fails with -EPERM. */
#ifndef EDDY_HOT_FLOW_H
#define EDDY_HOT_FLOW_H

#include <eddy/flow.h>

EDDY_BEGIN_DECLS

/* A broadcast of events, of which no collector misses one. */
typedef struct eddy_shared eddy_shared;

typedef struct eddy_shared_options {
  size_t replay;   /* how many of the latest items a new collector gets first */
  size_t capacity; /* how far the slowest collector may lag before emitters wait; default: 64 */
  const eddy_item_type *type;
} eddy_shared_options;

/* Makes a shared flow. The caller frees it. Fails with -ENOMEM. */
int eddy_shared_new(const eddy_shared_options *options, eddy_shared **shared);

/* Closes it, and frees it once its flows are gone too. NULL is allowed. */
void eddy_shared_free(eddy_shared *shared);

/* Returns a flow of the replayed items and of all that are emitted during the collection. */
eddy_flow *eddy_shared_flow(eddy_shared *shared);

/* Waits for room, and gives `item` to every present collector or, on failure, to none. Takes over
 * `item` in every case. Fails with -EPIPE once closed, -ECANCELED, -EINVAL or -ENOMEM. */
int eddy_shared_emit(eddy_shared *shared, eddy_value item);
#define eddy_shared_emit(...) EDDY_SITED(eddy_shared_emit, __VA_ARGS__)
eddy_id eddy_shared_emit_cb(eddy_shared *shared, eddy_value item, eddy_callback *callback,
                            void *data);
#define eddy_shared_emit_cb(...) EDDY_SITED(eddy_shared_emit_cb, __VA_ARGS__)

/* Like eddy_shared_emit(), but needs no task: instead of waiting it fails with -EAGAIN, and only
 * then does the caller still own `item`. */
int eddy_shared_try_emit(eddy_shared *shared, eddy_value item);

/* Ends present and later collections, after the items due to them, with `error`, which may be NULL.
 * Takes over `error`. Only the first close counts. */
void eddy_shared_close(eddy_shared *shared, eddy_error *error);

/* Returns how many collections are running. */
size_t eddy_shared_collectors(const eddy_shared *shared);

/* Collects `flow` into `shared`, and closes that with the outcome: one run for many collectors. */
int eddy_flow_to_shared(eddy_flow *flow, eddy_shared *shared);
#define eddy_flow_to_shared(...) EDDY_SITED(eddy_flow_to_shared, __VA_ARGS__)
eddy_id eddy_flow_to_shared_cb(eddy_flow *flow, eddy_shared *shared, eddy_callback *callback,
                               void *data);
#define eddy_flow_to_shared_cb(...) EDDY_SITED(eddy_flow_to_shared_cb, __VA_ARGS__)

/* A value that can be watched. Setting it never waits, so a slow collector skips to the latest. */
typedef struct eddy_state eddy_state;

/* Makes a state flow. Takes over `initial` in every case. The caller frees the state. Fails with
 * -ENOMEM, or -EINVAL for a value with a destructor but no type. */
int eddy_state_new(eddy_value initial, const eddy_item_type *type, eddy_state **state);

/* Ends its collections, and frees it once its flows are gone too. NULL is allowed. */
void eddy_state_free(eddy_state *state);

/* Returns a flow of the present value and of each change, never the same twice in a row. */
eddy_flow *eddy_state_flow(eddy_state *state);

/* Returns the value, borrowed until the next set. */
eddy_value eddy_state_get(const eddy_state *state);

/* Replaces the value, unless `value` equals it. Takes over `value`, and fails, as eddy_state_new()
 * does. */
int eddy_state_set(eddy_state *state, eddy_value value);

EDDY_END_DECLS

#endif

/* Flows: asynchronous sequences, with Kotlin's contract.
 *
 *     eddy_flow *flow = eddy_flow_new(read_keystrokes, terminal);
 *     flow = eddy_flow_debounce(flow, EDDY_MS(300));
 *     flow = eddy_flow_flat_map_latest(flow, search, index);
 *     return eddy_flow_collect(flow, show, screen);
 *
 * A flow is a recipe: nothing runs until it is collected, and each collection reruns the producer.
 * All of it runs in the collector's task, and may await, unless an operator adds concurrency.
 *
 * A flow is reference-counted, and belongs to one thread. A function that returns one gives the
 * caller a reference, and one that takes a flow uses a reference up, so chains need no clean-up.
 * Without memory the result is NULL, which every function here passes on or reports as -ENOMEM.
 * A bad argument gives a flow that fails with -EINVAL. Each `data` is borrowed: see
 * eddy_flow_own().
 *
 * An item is an eddy_value, and is delivered or dropped exactly once. An item with no destructor
 * must stay valid for as long as the collector may use it, because operators can hold items back.
 */
#ifndef EDDY_FLOW_H
#define EDDY_FLOW_H

#include <eddy/channel.h>
#include <eddy/generator.h>

EDDY_BEGIN_DECLS

typedef struct eddy_flow eddy_flow;

/* Where a producer sends its items. Valid until the function that was given it returns. */
typedef struct eddy_emitter eddy_emitter;

/* The shapes of your functions. A negative return fails the flow. `item` is borrowed;
 * eddy_value_take() makes it the function's own. What is stored in `result` goes downstream. */
typedef int eddy_produce_fn(eddy_emitter *out, void *data);
typedef int eddy_item_fn(eddy_value *item, void *data);
typedef int eddy_map_fn(eddy_value *item, eddy_value *result, void *data);
typedef int eddy_transform_fn(eddy_value *item, eddy_emitter *out, void *data);
typedef int eddy_pair_fn(eddy_value *first, eddy_value *second, eddy_value *result, void *data);
/* Updates `total` in place, and drops what it replaces. */
typedef int eddy_fold_fn(eddy_value *total, eddy_value *item, void *data);
/* Returns the flow for `item`, which stays valid until that flow has ended. */
typedef eddy_flow *eddy_expand_fn(eddy_value *item, void *data);
/* Is told how the upstream ended. `error` is borrowed. */
typedef int eddy_ending_fn(eddy_error *error, eddy_emitter *out, void *data);
/* Sends items into `channel`, which is borrowed. */
typedef int eddy_sender_fn(eddy_channel *channel, void *data);

/* How to copy and compare pointer items, for operators that both keep an item and pass it on. It
 * must outlive the flow. A NULL type means numbers or borrowed pointers, which are compared by
 * value; an item that has a destructor then fails the flow with -EINVAL. */
typedef struct eddy_item_type {
  void *(*copy)(const void *item); /* a copy or a new reference, or NULL without memory */
  eddy_drop *drop;                 /* frees what `copy` returned */
  bool (*equal)(const void *a, const void *b); /* default: the same address */
} eddy_item_type;

/* Items that are C strings. */
extern const eddy_item_type eddy_strings;

/* An array that owns its items. */
typedef struct eddy_items {
  size_t count;
  eddy_value *items;
} eddy_items;

/* Frees an eddy_items with its items. NULL is allowed. */
void eddy_items_free(void *items);

/* Adds a reference and returns `flow`: for collecting it more than once. */
eddy_flow *eddy_flow_retain(eddy_flow *flow);

/* Drops a reference: for a flow that will not be collected after all. */
void eddy_flow_release(eddy_flow *flow);

/* Gives `flow` a value to drop when it is freed, such as the `data` of one of its functions. Takes
 * over `value` in every case. */
eddy_flow *eddy_flow_own(eddy_flow *flow, eddy_value value);

/* ---- Building ---- */

/* Calls `produce` for each collection. The flow ends when it returns. */
eddy_flow *eddy_flow_new(eddy_produce_fn *produce, void *data);

/* Runs the rest of the chain on `item`, which it takes over in every case. Returns 0, the failure
 * from downstream, or -ECANCELED if the task is cancelled or no more items are wanted. The producer
 * must then clean up and return that failure: later emits fail too, and so does the flow, whatever
 * it returns. Fails with -EPERM in any task but the producer's own. */
int eddy_emit(eddy_emitter *out, eddy_value item);

/* Emits every item of `flow`. Returns as eddy_emit() does, or the failure of `flow`. */
int eddy_emit_all(eddy_emitter *out, eddy_flow *flow);

/* Emits the numbers from `first` up to, and not including, `end`. */
eddy_flow *eddy_flow_range(int64_t first, int64_t end);

/* Emits a pointer to each of the `count` elements of `size` bytes. Borrows the array. */
eddy_flow *eddy_flow_from_array(const void *array, size_t count, size_t size);

/* Emits each value, borrowed: the array is copied, but the caller still owns what they point to. */
eddy_flow *eddy_flow_from_values(const eddy_value *values, size_t count);

/* Runs a new generator for each collection. */
eddy_flow *eddy_flow_from_generator(eddy_generator_fn *body, void *data);

/* Emits what it receives until `channel` is closed. It has a reference of its own, and never closes
 * the channel. Collectors share the items: each goes to one of them. */
eddy_flow *eddy_flow_from_channel(eddy_channel *channel);

/* For a producer with several tasks. Each collection runs `send` in a task and scope of its own,
 * with a new channel. The flow ends when the scope does, or when the channel is closed. */
eddy_flow *eddy_flow_from_sender(eddy_sender_fn *send, void *data,
                                 const eddy_channel_options *options);

/* For a source that calls back. Each collection calls `subscribe` with a new channel, into which
 * the source puts items with eddy_channel_try_send() until it closes it. If `subscribe` succeeded,
 * `unsubscribe`, which may be NULL, is called once however the collection ends. Timers and requests
 * that `subscribe` started are cancelled then. Callbacks cannot wait, so unless `options` give a
 * capacity or conflate, the channel is unlimited. */
eddy_flow *eddy_flow_from_callbacks(eddy_sender_fn *subscribe, eddy_sender_fn *unsubscribe,
                                    void *data, const eddy_channel_options *options);

/* Fails each collection with `error`. Takes over the reference. */
eddy_flow *eddy_flow_failed(eddy_error *error);

/* ---- Transforming ---- */

/* Emits what `map` makes of each item. */
eddy_flow *eddy_flow_map(eddy_flow *flow, eddy_map_fn *map, void *data);

/* Keeps the items for which `keep` returns more than 0. */
eddy_flow *eddy_flow_filter(eddy_flow *flow, eddy_item_fn *keep, void *data);

/* Lets `transform` emit any number of items for each. */
eddy_flow *eddy_flow_transform(eddy_flow *flow, eddy_transform_fn *transform, void *data);

/* Shows each item to `action`, and passes it on. */
eddy_flow *eddy_flow_on_each(eddy_flow *flow, eddy_item_fn *action, void *data);

/* Emits copies of `initial`, which it takes over, and of the total after each item. */
eddy_flow *eddy_flow_scan(eddy_flow *flow, eddy_value initial, const eddy_item_type *type,
                          eddy_fold_fn *fold, void *data);

/* Emits pointers to eddy_items of `size` items each. The last may have fewer. */
eddy_flow *eddy_flow_chunked(eddy_flow *flow, size_t size);

/* Drops each item that equals the one before. */
eddy_flow *eddy_flow_distinct_until_changed(eddy_flow *flow, const eddy_item_type *type);

/* Emits the first `count` items, and stops the producer. */
eddy_flow *eddy_flow_take(eddy_flow *flow, size_t count);

/* Stops the producer at the first item for which `keep` returns 0. */
eddy_flow *eddy_flow_take_while(eddy_flow *flow, eddy_item_fn *keep, void *data);

/* Drops the first `count` items. */
eddy_flow *eddy_flow_drop(eddy_flow *flow, size_t count);

/* Emits the items of each item's flow, one flow after the other. */
eddy_flow *eddy_flow_flat_map_concat(eddy_flow *flow, eddy_expand_fn *expand, void *data);

/* ---- Concurrency ----
 * These run their upstream in other tasks, which end before the collection does. A failure there
 * cancels the rest at once, and reaches the collector after the items that were already waiting. */

/* Lets the producer run up to `capacity` items ahead of the collector. */
eddy_flow *eddy_flow_buffer(eddy_flow *flow, size_t capacity);

/* Never makes the producer wait: a slow collector gets only the latest item. */
eddy_flow *eddy_flow_conflate(eddy_flow *flow);

typedef struct eddy_map_options {
  size_t limit;   /* most items being mapped or waiting for the collector; default: 16 */
  bool unordered; /* emits results as they come, instead of in the order of the items */
} eddy_map_options;

/* Maps each item in a task of its own. */
eddy_flow *eddy_flow_map_concurrent(eddy_flow *flow, eddy_map_fn *map, void *data,
                                    const eddy_map_options *options);

/* Maps each item on the pool's CPU lane. `map` runs as in eddy_work(), and cannot await. */
eddy_flow *eddy_flow_map_on_pool(eddy_flow *flow, eddy_map_fn *map, void *data,
                                 const eddy_map_options *options);

/* Collects the flows of up to `limit` items at once, or 16 if that is 0. */
eddy_flow *eddy_flow_flat_map_merge(eddy_flow *flow, eddy_expand_fn *expand, void *data,
                                    size_t limit);

/* Collects the flow of the latest item, after cancelling that of the one before. */
eddy_flow *eddy_flow_flat_map_latest(eddy_flow *flow, eddy_expand_fn *expand, void *data);

/* Collects all the flows at once. Uses up a reference to each. */
eddy_flow *eddy_flow_merge(eddy_flow *const *flows, size_t count);

/* Pairs the nth items of both flows. When either ends, the other is cancelled. */
eddy_flow *eddy_flow_zip(eddy_flow *first, eddy_flow *second, eddy_pair_fn *pair, void *data);

/* Pairs the latest items of both flows whenever either emits, until both have ended. The items are
 * used again, so `pair` only borrows them, and cannot take them. */
eddy_flow *eddy_flow_combine(eddy_flow *first, eddy_flow *second, eddy_pair_fn *pair, void *data);

/* ---- Time ----
 * These too run their upstream in another task. */

/* Emits an item once no other has followed it for `quiet`, or the upstream has ended well. */
eddy_flow *eddy_flow_debounce(eddy_flow *flow, eddy_time quiet);

/* Emits the latest new item at each multiple of `period`. One left at the end is dropped. */
eddy_flow *eddy_flow_sample(eddy_flow *flow, eddy_time period);

/* Fails with -ETIMEDOUT if the collector has to wait `limit` for an item or for the end. */
eddy_flow *eddy_flow_timeout(eddy_flow *flow, eddy_time limit);

/* ---- Failure ---- */

/* Calls `handle` if the upstream fails, but never for a cancellation or a failure downstream. It
 * may emit, and the flow ends with what it returns: with the same error if that is its code. */
eddy_flow *eddy_flow_catch(eddy_flow *flow, eddy_ending_fn *handle, void *data);

typedef struct eddy_flow_retry_options {
  unsigned retries;      /* further collections; default: 2 */
  eddy_time backoff;     /* before the first retry; default: 100 ms; negative: none */
  double factor;         /* by which it grows each time; default: 2 */
  eddy_time max_backoff; /* default: 30 s, or `backoff` if that is longer */
  /* Says whether `error`, which is borrowed, is worth a retry. Default: all are. */
  bool (*when)(eddy_error *error, void *data);
  void *data;
} eddy_flow_retry_options;

/* Collects the upstream anew, from its first item, after a failure that a catch would see. */
eddy_flow *eddy_flow_retry(eddy_flow *flow, const eddy_flow_retry_options *options);

/* Calls `action` however the collection ends: with NULL, and it may then emit; or with the failure
 * from either side, which it cannot undo. That is -ECANCELED if no more items were wanted. */
eddy_flow *eddy_flow_on_completion(eddy_flow *flow, eddy_ending_fn *action, void *data);

/* ---- Collecting ----
 * Each runs the flow in the calling task, and returns once all that the flow started has ended.
 * They fail with the flow's failure, -ECANCELED, or -EPERM outside a task, and then store nothing.
 *
 * A callback form runs the flow in a new task, and its result is the first item, the count or the
 * array. It borrows a `total` until it calls back. If it cannot start, it closes no channel. */

/* Calls `action`, which may be NULL, with each item. */
int eddy_flow_collect(eddy_flow *flow, eddy_item_fn *action, void *data);
#define eddy_flow_collect(...) EDDY_SITED(eddy_flow_collect, __VA_ARGS__)
eddy_id eddy_flow_collect_cb(eddy_flow *flow, eddy_item_fn *action, void *action_data,
                             eddy_callback *callback, void *data);
#define eddy_flow_collect_cb(...) EDDY_SITED(eddy_flow_collect_cb, __VA_ARGS__)

/* Stores the first item, for the caller to own, and stops the producer. Fails with -ENODATA if
 * there is none. */
int eddy_flow_first(eddy_flow *flow, eddy_value *item);
#define eddy_flow_first(...) EDDY_SITED(eddy_flow_first, __VA_ARGS__)
eddy_id eddy_flow_first_cb(eddy_flow *flow, eddy_callback *callback, void *data);
#define eddy_flow_first_cb(...) EDDY_SITED(eddy_flow_first_cb, __VA_ARGS__)

/* Folds each item into `total`, which the caller initialises, and owns even after a failure. */
int eddy_flow_fold(eddy_flow *flow, eddy_value *total, eddy_fold_fn *fold, void *data);
#define eddy_flow_fold(...) EDDY_SITED(eddy_flow_fold, __VA_ARGS__)
eddy_id eddy_flow_fold_cb(eddy_flow *flow, eddy_value *total, eddy_fold_fn *fold, void *fold_data,
                          eddy_callback *callback, void *data);
#define eddy_flow_fold_cb(...) EDDY_SITED(eddy_flow_fold_cb, __VA_ARGS__)

/* Returns the number of items. */
int64_t eddy_flow_count(eddy_flow *flow);
#define eddy_flow_count(...) EDDY_SITED(eddy_flow_count, __VA_ARGS__)
eddy_id eddy_flow_count_cb(eddy_flow *flow, eddy_callback *callback, void *data);
#define eddy_flow_count_cb(...) EDDY_SITED(eddy_flow_count_cb, __VA_ARGS__)

/* Stores all the items, for the caller to free with eddy_items_free(). */
int eddy_flow_to_array(eddy_flow *flow, eddy_items **items);
#define eddy_flow_to_array(...) EDDY_SITED(eddy_flow_to_array, __VA_ARGS__)
eddy_id eddy_flow_to_array_cb(eddy_flow *flow, eddy_callback *callback, void *data);
#define eddy_flow_to_array_cb(...) EDDY_SITED(eddy_flow_to_array_cb, __VA_ARGS__)

/* Sends each item to `channel`, and then closes it, with the flow's failure if there is one. */
int eddy_flow_to_channel(eddy_flow *flow, eddy_channel *channel);
#define eddy_flow_to_channel(...) EDDY_SITED(eddy_flow_to_channel, __VA_ARGS__)
eddy_id eddy_flow_to_channel_cb(eddy_flow *flow, eddy_channel *channel, eddy_callback *callback,
                                void *data);
#define eddy_flow_to_channel_cb(...) EDDY_SITED(eddy_flow_to_channel_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif

/* Random trees of scopes, channels, flows and queues, which fail and are cancelled at random
 * points. Nothing outlives its scope or collection, no limit is exceeded, no failure is dropped,
 * each item is freed exactly once, and nothing hangs. */
#include "tokens.h"

#include <stdlib.h>

static uint64_t seed;
static int failures_raised; /* in this run */
static bool seen[1024];     /* by the number of the failure */
static bool may_fail, may_recover;
static long results_shared;
static long endings[3]; /* of all runs: well, cancelled, failed */

static uint32_t roll(uint32_t bound) { return random_below(&seed, bound); }

static eddy_time roll_time(uint32_t most) { return EDDY_MS(1 + roll(most)); }

/* A scope, a collection or an operator. It counts the user code that is running inside it. */
typedef struct region {
  struct region *parent;
  int depth;
  int running;
  int calls, limit; /* of this operator's own function */
  bool ended;
  eddy_channel *channel;
  eddy_shared *shared;
  eddy_queue *queue;
} region;

static void enter(region *place, int step) {
  for (; place; place = place->parent) {
    assert_false(place->ended);
    place->running += step;
  }
}

static void end(region *place) {
  assert_int_equal(place->running, 0);
  place->ended = true;
}

/* What all user code does: nothing, a yield or a sleep, and now and then a failure. */
static int work(region *place) {
  enter(place, 1);
  int result = 0;
  switch (roll(4)) {
  case 0:
    result = eddy_yield();
    break;
  case 1:
    result = eddy_sleep(roll_time(8));
    break;
  }
  if (result < 0 && roll(4) == 0) {
    EDDY_SCOPE(clean_up, .shield = true);
    assert_ok(eddy_sleep(roll_time(4)));
    assert_ok(eddy_scope_join(clean_up));
  }
  enter(place, -1);
  if (result == 0 && may_fail && roll(60) == 0)
    return eddy_fail(-EIO, "failure %d", ++failures_raised);
  return result;
}

static void count_call(region *place) {
  place->calls++;
  if (place->limit)
    assert_true(place->calls <= place->limit);
}

/* ---- The functions that operators are given ---- */

static int produce(eddy_emitter *out, void *place) {
  int result = 0;
  enter(place, 1);
  for (uint32_t left = roll(7); left && result == 0; left--)
    if ((result = work(place)) == 0)
      result = eddy_emit(out, token(roll(3)));
  enter(place, -1);
  return result;
}

static int act(eddy_value *item, void *place) {
  EDDY_TRY(work(place));
  return token_peek(*item) >= 0 && roll(8) > 0;
}

static int convert(eddy_value *item, eddy_value *result, void *data) {
  region *place = data;
  count_call(place);
  *result = roll(2) ? eddy_value_take(item) : token(token_peek(*item));
  int status = work(place);
  place->calls--;
  return status;
}

static int emit_twice(eddy_value *item, eddy_emitter *out, void *place) {
  EDDY_TRY(eddy_emit(out, token(token_peek(*item))));
  EDDY_TRY(work(place));
  return eddy_emit(out, eddy_value_take(item));
}

static int accumulate(eddy_value *total, eddy_value *item, void *place) {
  *(int64_t *)total->pointer += token_peek(*item);
  return work(place);
}

static int add(eddy_value *first, eddy_value *second, eddy_value *result, void *place) {
  *result = token(token_peek(*first) + token_peek(*second));
  return work(place);
}

static int first_of_chunk(eddy_value *item, eddy_value *result, void *data) {
  *result = eddy_value_take(&((eddy_items *)item->pointer)->items[0]);
  return 0;
}

static int emit_last(eddy_error *error, eddy_emitter *out, void *place) {
  EDDY_TRY(work(place));
  return eddy_emit(out, token(0));
}

static int send_one(void *data) {
  region *place = data;
  EDDY_TRY(work(place));
  return eddy_channel_send(place->channel, token(1));
}

static int send_from_tasks(eddy_channel *channel, void *place) {
  region inner = {place, .channel = channel};
  EDDY_SCOPE(scope);
  for (uint32_t left = roll(4); left; left--)
    EDDY_TRY(eddy_spawn(scope, send_one, &inner));
  return eddy_scope_join(scope);
}

/* ---- Queues ---- */

static region *scope_around(region *place) {
  while (!place->shared)
    place = place->parent;
  return place;
}

static int process(const eddy_queue_entry *entry, eddy_value *result, void *data) {
  region *place = data;
  count_call(place);
  *result = token(token_peek(entry->item));
  int status = work(place);
  place->calls--;
  return status;
}

/* Marks the number of each failure that `error` holds, at any depth. */
static void mark_failures(const eddy_error *error) {
  if (!error)
    return;
  if (eddy_error_code(error) == -EIO)
    seen[strtol(eddy_error_message(error) + sizeof "failure", NULL, 10)] = true;
  mark_failures(eddy_error_cause(error));
  for (size_t i = 0; eddy_error_other(error, i); i++)
    mark_failures(eddy_error_other(error, i));
}

static void see_outcome(const eddy_queue_entry *entry, eddy_error *error, eddy_value result,
                        void *data) {
  mark_failures(error);
}

/* Makes the queue of the current scope, unless that is cancelled. */
static void open_queue(region *scope, region *entries) {
  eddy_queue_options options = {.task = process,
                                .data = entries,
                                .limit = entries->limit,
                                .capacity = roll(3),
                                .max_results = roll(3),
                                .timeout = may_recover && may_fail ? roll_time(12) : 0,
                                .retries = may_recover ? roll(2) : 0,
                                .on_finished = see_outcome};
  int result = eddy_queue_new(&options, &scope->queue);
  assert_true(result == 0 || result == -ECANCELED);
}

/* Maps an item through the queue of this scope or of one further out, and disturbs other keys. */
static int ask_queue(eddy_value *item, eddy_value *result, void *place) {
  static const char names[] = "abcd";
  region *scope = scope_around(place);
  if (scope->depth < 2 && roll(2))
    scope = scope_around(scope->parent);
  int64_t number = token_peek(*item) % 4;
  eddy_key other = {&names[roll(4)], 1};
  if (roll(4) == 0)
    (roll(2) ? eddy_queue_invalidate : eddy_queue_cancel)(scope->queue, other);
  eddy_queue_item request = {token(number), (int)roll(3)};
  int status = eddy_queue_add(scope->queue, (eddy_key){&names[number], 1}, &request, result);
  if (status == -ECANCELED && !eddy_cancelled())
    *result = token(number);
  else
    EDDY_TRY(status);
  assert_int_equal(token_peek(*result), number);
  results_shared += status == 0;
  return 0;
}

/* ---- Random flows ---- */

static eddy_flow *random_flow(region *parent, int depth);

static int collect_counted(eddy_emitter *out, void *data) {
  region *place = data;
  count_call(place);
  int result = eddy_emit_all(out, random_flow(place, place->depth / 2));
  place->calls--;
  return result;
}

static eddy_flow *expand(eddy_value *item, void *place) {
  return eddy_flow_new(collect_counted, place);
}

static eddy_flow *random_source(region *place) {
  region *scope = scope_around(place);
  switch (roll(8)) {
  case 0:
    return eddy_flow_from_sender(send_from_tasks, place,
                                 &(eddy_channel_options){.capacity = roll(2)});
  case 1:
    return eddy_flow_from_channel(scope->channel);
  case 2:
    return eddy_shared_flow(scope->shared);
  default:
    return eddy_flow_new(produce, place);
  }
}

static eddy_flow *random_operator(region *place, eddy_flow *flow) {
  int limit = 1 + (int)roll(3);
  eddy_map_options options = {limit, roll(2)};
  switch (roll(may_recover ? 27 : 24)) {
  case 0:
    return eddy_flow_map(flow, convert, place);
  case 1:
    return eddy_flow_filter(flow, act, place);
  case 2:
    return eddy_flow_transform(flow, emit_twice, place);
  case 3:
    return eddy_flow_scan(flow, token(0), &token_type, accumulate, place);
  case 4:
    return eddy_flow_map(eddy_flow_chunked(flow, limit), first_of_chunk, NULL);
  case 5:
    return eddy_flow_distinct_until_changed(flow, &token_type);
  case 6:
    return eddy_flow_take(flow, roll(5));
  case 7:
    return eddy_flow_take_while(flow, act, place);
  case 8:
    return eddy_flow_drop(flow, roll(2));
  case 9:
    return eddy_flow_buffer(flow, roll(4));
  case 10:
    return eddy_flow_conflate(flow);
  case 11:
    place->limit = limit;
    return eddy_flow_map_concurrent(flow, convert, place, &options);
  case 12:
    return eddy_flow_on_each(flow, act, place);
  case 13:
    place->limit = 1;
    return eddy_flow_flat_map_concat(flow, expand, place);
  case 14:
    place->limit = limit;
    return eddy_flow_flat_map_merge(flow, expand, place, limit);
  case 15:
    place->limit = 1;
    return eddy_flow_flat_map_latest(flow, expand, place);
  case 16:
    return eddy_flow_merge((eddy_flow *[]){flow, random_flow(place, place->depth / 2)}, 2);
  case 17:
    return eddy_flow_zip(flow, random_flow(place, place->depth / 2), add, place);
  case 18:
    return eddy_flow_combine(flow, random_flow(place, place->depth / 2), add, place);
  case 19:
    return eddy_flow_debounce(flow, roll_time(6));
  case 20:
    return eddy_flow_sample(flow, roll_time(6));
  case 21:
    return eddy_flow_on_completion(flow, emit_last, place);
  case 22:
    return eddy_flow_map(flow, ask_queue, place);
  case 23:
    return eddy_flow_map_concurrent(flow, ask_queue, place, &options);
  case 24:
    return eddy_flow_timeout(flow, roll_time(30));
  case 25:
    return eddy_flow_catch(flow, emit_last, place);
  default:
    return eddy_flow_retry(flow, &(eddy_flow_retry_options){.backoff = roll_time(3)});
  }
}

static eddy_flow *random_flow(region *parent, int depth) {
  region *place = malloc(sizeof *place);
  *place = (region){parent, .depth = depth};
  eddy_flow *flow =
      depth ? random_operator(place, random_flow(place, depth - 1)) : random_source(place);
  return eddy_flow_own(flow, eddy_pointer(place, free));
}

/* ---- Random scopes ---- */

static int feed_scope(eddy_value *item, void *data) {
  region *scope = data;
  EDDY_TRY(eddy_sleep(roll_time(3))); /* the item may come round again, so time must pass */
  return roll(2) ? eddy_channel_send(scope->channel, eddy_value_take(item))
                 : eddy_shared_emit(scope->shared, eddy_value_take(item));
}

static int collect_something(void *scope) {
  region collection = {.parent = scope};
  enter(scope, 1);
  eddy_flow *flow = random_flow(&collection, (int)roll(6));
  int result = roll(3) ? eddy_flow_collect(flow, act, &collection)
                       : eddy_flow_collect(flow, feed_scope, scope);
  end(&collection);
  enter(scope, -1);
  endings[result == 0 ? 0 : result == -ECANCELED ? 1 : 2]++;
  return result;
}

static int cancel_scope(void *scope) {
  eddy_scope_cancel(scope);
  return 0;
}

static int run_scope(void *data) {
  region *parent = data;
  region place = {parent, .depth = parent->depth - 1};
  eddy_shared_options sharing = {roll(3), 1 + roll(3), &token_type};
  assert_ok(eddy_channel_new(&(eddy_channel_options){.capacity = roll(3)}, &place.channel));
  assert_ok(eddy_shared_new(&sharing, &place.shared));
  enter(parent, 1);
  EDDY_SCOPE(scope, .limit = roll(4), .supervise = roll(4) == 0);
  region entries = {&place, .limit = 1 + (int)roll(3)};
  open_queue(&place, &entries);
  /* Every scope is cancelled in the end, since nobody may ever feed or read its channel. */
  eddy_timeout(roll_time(120), cancel_scope, scope);
  eddy_error *failure = NULL;
  for (uint32_t left = 1 + roll(4); left && !failure; left--) {
    int result = place.depth && roll(3) == 0 ? eddy_spawn(scope, run_scope, &place)
                                             : eddy_spawn(scope, collect_something, &place);
    if (result < 0 && result != -ECANCELED)
      failure = eddy_error_take(result);
  }
  int result = eddy_scope_join(scope);
  if (result < 0 && result != -ECANCELED)
    failure = eddy_error_add(failure, eddy_error_take(result));
  end(&place);
  enter(parent, -1);
  eddy_queue_close(place.queue);
  eddy_channel_release(place.channel);
  eddy_shared_free(place.shared);
  return failure ? eddy_rethrow(failure) : result;
}

static int run_trees(void *data) {
  for (uint64_t run = 1; run <= 3000; run++) {
    seed = run;
    failures_raised = 0;
    may_fail = run % 4 > 0;
    may_recover = run % 2;
    int result = run_scope(&(region){.depth = 3});
    eddy_error *error = result < 0 ? eddy_error_take(result) : NULL;
    mark_failures(error);
    for (int i = 1; i <= failures_raised && !may_recover; i++)
      if (!seen[i])
        fail_msg("run %d dropped failure %d", (int)run, i);
    if (!may_fail)
      assert_ok(result);
    memset(seen, 0, sizeof seen);
    eddy_error_release(error);
    no_tokens_left(NULL);
  }
  return 0;
}

static void random_trees_keep_every_promise(void **state) {
  run_task(&(eddy_loop_options){.virtual_time = true}, run_trees, NULL);
  for (size_t i = 0; i < COUNT(endings); i++)
    assert_true(endings[i] > 300);
  assert_true(results_shared > 300);
}

/* ---- Order ---- */

static int to_token(eddy_value *item, eddy_value *result, void *place) {
  *result = token(item->number);
  return work(place);
}

static eddy_flow *only_item(eddy_value *item, void *data) {
  return eddy_flow_map(eddy_flow_range(token_peek(*item), token_peek(*item) + 1), to_token, data);
}

static int keep_first(eddy_value *first, eddy_value *second, eddy_value *result, void *data) {
  *result = eddy_value_take(first);
  return 0;
}

static int copy_on_pool(eddy_value *item, eddy_value *result, void *data) {
  *result = token(token_peek(*item));
  return 0;
}

/* Adds an operator that passes on every item, in order. */
static eddy_flow *add_faithful(eddy_flow *flow, region *place) {
  switch (roll(7)) {
  case 0:
    return eddy_flow_buffer(flow, roll(5));
  case 1:
    return eddy_flow_map_concurrent(flow, convert, place, &(eddy_map_options){.limit = roll(5)});
  case 2:
    return eddy_flow_flat_map_merge(flow, only_item, place, 1);
  case 3:
    return eddy_flow_timeout(flow, EDDY_SECONDS(9));
  case 4:
    return eddy_flow_zip(flow, eddy_flow_range(0, INT64_MAX), keep_first, NULL);
  case 5:
    return eddy_flow_map_on_pool(flow, copy_on_pool, NULL, NULL);
  default:
    return eddy_flow_merge(&flow, 1);
  }
}

static int check_next(eddy_value *item, void *next) {
  assert_int_equal(token_peek(*item), (*(int *)next)++);
  return work(NULL);
}

VIRTUAL_TEST(faithful_chains_give_a_prefix_and_end_well_only_if_it_is_whole) {
  enum { ITEMS = 12 };
  int whole = 0;
  for (uint64_t run = 1; run <= 1000; run++) {
    seed = run;
    may_fail = run % 2;
    region place = {0};
    eddy_flow *flow = eddy_flow_map(eddy_flow_range(0, ITEMS), to_token, &place);
    for (uint32_t left = 1 + roll(4); left; left--)
      flow = add_faithful(flow, &place);
    int next = 0;
    EDDY_SCOPE(scope, .timeout = roll_time(80));
    int result = eddy_flow_collect(flow, check_next, &next);
    end(&place);
    eddy_scope_join(scope);
    if (result == 0)
      assert_int_equal(next, ITEMS);
    whole += result == 0;
  }
  assert_in_range(whole, 200, 800);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      TOKEN_TEST(random_trees_keep_every_promise),
      TOKEN_TEST(faithful_chains_give_a_prefix_and_end_well_only_if_it_is_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}

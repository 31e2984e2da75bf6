/* V8 sorts arrays with Tim Peters's TimSort, and typed arrays with a plain merge sort.
 *
 * TimSort cuts its input into runs that are already in order, and lengthens the short ones by
 * binary insertion. It keeps the runs on a stack, and merges neighbours so that their lengths fall
 * at least as fast as Fibonacci's numbers. A merge takes one item at a time, until one run has won
 * several times in a row. Then it gallops: it searches, in steps that double, for how many more
 * will win.
 *
 * With a comparator that contradicts itself, the result depends on every choice of which pair to
 * compare next. So no constant or step here is free to change. */
#include "engine/sorting.h"

#include <string.h>

enum {
  LONGEST_INSERTION = 64,
  GALLOP_WINS = 7,
  MOST_RUNS = 85, /* enough for 2^64 items */
};

typedef struct run {
  JSValue *items;
  ptrdiff_t count;
} run;

typedef struct sorter {
  JSContext *ctx;
  JSValueConst comparator;
  bool threw; /* all items count as equal from then on, so that the sort ends without losing any */
  JSValue *spare;           /* room for half of the items */
  ptrdiff_t wins_to_gallop; /* falls while galloping pays, and rises when it does not */
  run runs[MOST_RUNS];
  int run_count;
} sorter;

static double compare(sorter *sort, JSValueConst a, JSValueConst b) {
  if (sort->threw)
    return 0;
  JSValueConst pair[] = {a, b};
  JSValue result = JS_Call(sort->ctx, sort->comparator, JS_UNDEFINED, JS_COUNT(pair), pair);
  if (JS_VALUE_GET_TAG(result) == JS_TAG_INT)
    return JS_VALUE_GET_INT(result);
  double order = 0;
  sort->threw = JS_IsException(result) || JS_ToFloat64(sort->ctx, &order, result) < 0;
  JS_FreeValue(sort->ctx, result);
  return order;
}

static bool is_less(sorter *sort, JSValueConst a, JSValueConst b) {
  return compare(sort, a, b) < 0;
}

static void move(JSValue *to, const JSValue *from, ptrdiff_t count) {
  memmove(to, from, (size_t)count * sizeof *to);
}

/* --- Searching a run --- */

/* Where a key goes among the items that equal it. */
typedef enum tie { BEFORE_EQUALS, AFTER_EQUALS } tie;

static bool precedes(sorter *sort, JSValueConst item, JSValueConst key, tie rule) {
  return rule == BEFORE_EQUALS ? is_less(sort, item, key) : !is_less(sort, key, item);
}

/* Returns the place of `key`, which is known to be from `low` to `high`. */
static ptrdiff_t bisect(sorter *sort, const JSValue *items, ptrdiff_t low, ptrdiff_t high,
                        JSValueConst key, tie rule) {
  while (low < high) {
    ptrdiff_t middle = low + (high - low) / 2;
    if (precedes(sort, items[middle], key, rule))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Returns how many items precede `key`, searching from the run's start. */
static ptrdiff_t gallop_up(sorter *sort, run in, JSValueConst key, tie rule) {
  ptrdiff_t low = 0, probe = 0;
  for (; probe < in.count && precedes(sort, in.items[probe], key, rule); probe = 2 * probe + 1)
    low = probe + 1;
  return bisect(sort, in.items, low, probe < in.count ? probe : in.count, key, rule);
}

/* Returns how many items follow `key`, searching from the run's end. */
static ptrdiff_t gallop_down(sorter *sort, run in, JSValueConst key, tie rule) {
  ptrdiff_t high = in.count, probe = in.count - 1;
  for (; probe >= 0 && !precedes(sort, in.items[probe], key, rule); probe -= in.count - probe)
    high = probe;
  return in.count - bisect(sort, in.items, probe >= 0 ? probe + 1 : 0, high, key, rule);
}

/* --- Merging two runs --- */

/* The shorter run is set aside, and the room that it leaves is filled from the outer end: upwards
 * if it was the left one, and otherwise downwards. The runs shrink as their items are taken. */
typedef struct merger {
  run left, right;
  bool upwards;
  JSValue *edge; /* between what has been filled and the rest */
} merger;

static JSValueConst next_of(const merger *merge, run from) {
  return from.items[merge->upwards ? 0 : from.count - 1];
}

/* The last item of the run that was set aside is known to come after all the others. */
static bool is_decided(const merger *merge) {
  return merge->upwards ? merge->left.count <= 1 || merge->right.count == 0
                        : merge->right.count <= 1 || merge->left.count == 0;
}

/* Moves a run's next items to their place. Returns false once nothing is left to compare. */
static inline bool take(merger *merge, run *from, ptrdiff_t count) {
  from->count -= count;
  if (merge->upwards) {
    move(merge->edge, from->items, count);
    merge->edge += count;
    from->items += count;
  } else {
    merge->edge -= count;
    move(merge->edge, from->items + from->count, count);
  }
  return !is_decided(merge);
}

/* Each of these two returns true when it is the other's turn, and false at the end. */
static bool take_singly(sorter *sort, merger *merge) {
  const run *last = NULL;
  for (ptrdiff_t wins = 0; wins < sort->wins_to_gallop;) {
    bool swapped = is_less(sort, next_of(merge, merge->right), next_of(merge, merge->left));
    run *winner = swapped == merge->upwards ? &merge->right : &merge->left;
    if (!take(merge, winner, 1))
      return false;
    wins = winner == last ? wins + 1 : 1;
    last = winner;
  }
  return true;
}

static bool take_galloping(sorter *sort, merger *merge) {
  __typeof__(gallop_up) *gallop = merge->upwards ? gallop_up : gallop_down;
  ptrdiff_t left_wins, right_wins;
  sort->wins_to_gallop++;
  do {
    if (sort->wins_to_gallop > 1)
      sort->wins_to_gallop--;
    left_wins = gallop(sort, merge->left, next_of(merge, merge->right), AFTER_EQUALS);
    if (!take(merge, &merge->left, left_wins) || !take(merge, &merge->right, 1))
      return false;
    right_wins = gallop(sort, merge->right, next_of(merge, merge->left), BEFORE_EQUALS);
    if (!take(merge, &merge->right, right_wins) || !take(merge, &merge->left, 1))
      return false;
  } while (left_wins >= GALLOP_WINS || right_wins >= GALLOP_WINS);
  sort->wins_to_gallop++;
  return true;
}

static void merge_neighbours(sorter *sort, run left, run right) {
  /* The items at either end that are in place already take no part. */
  ptrdiff_t placed = gallop_up(sort, left, right.items[0], AFTER_EQUALS);
  left = (run){left.items + placed, left.count - placed};
  if (left.count == 0)
    return;
  right.count -= gallop_down(sort, right, left.items[left.count - 1], BEFORE_EQUALS);
  if (right.count == 0)
    return;

  merger merge = {left, right, .upwards = left.count <= right.count};
  merge.edge = merge.upwards ? left.items : right.items + right.count;
  run *aside = merge.upwards ? &merge.left : &merge.right;
  run *other = merge.upwards ? &merge.right : &merge.left;
  move(sort->spare, aside->items, aside->count);
  aside->items = sort->spare;

  bool undecided = take(&merge, other, 1);
  while (undecided)
    undecided = take_singly(sort, &merge) && take_galloping(sort, &merge);
  take(&merge, other, other->count);
  take(&merge, aside, aside->count);
}

/* --- The stack of runs --- */

/* Tells whether the run at `index`, if there is one, is no longer than the next two together. */
static bool is_too_short(const sorter *sort, int index) {
  const run *runs = sort->runs;
  return index >= 0 && runs[index].count <= runs[index + 1].count + runs[index + 2].count;
}

/* Merges until the lengths fall fast enough, or at the end until one run is left. */
static void collapse(sorter *sort, bool at_end) {
  run *runs = sort->runs;
  while (sort->run_count > 1) {
    int at = sort->run_count - 2;
    if (at_end || is_too_short(sort, at - 1) || is_too_short(sort, at - 2)) {
      if (at > 0 && runs[at - 1].count < runs[at + 1].count)
        at--;
    } else if (runs[at].count > runs[at + 1].count) {
      return;
    }
    merge_neighbours(sort, runs[at], runs[at + 1]);
    runs[at].count += runs[at + 1].count;
    if (at + 2 < sort->run_count--)
      runs[at + 1] = runs[at + 2];
  }
}

/* Returns a length that cuts `count` items into a power of two of runs, or into a few less. */
static ptrdiff_t shortest_run(ptrdiff_t count) {
  bool inexact = false;
  for (; count >= LONGEST_INSERTION; count /= 2)
    inexact |= count % 2;
  return count + inexact;
}

/* Returns how many items at the start are in order, once it has reversed any that strictly fall. */
static ptrdiff_t find_run(sorter *sort, run rest) {
  if (rest.count == 1)
    return 1;
  JSValue *items = rest.items;
  bool falls = is_less(sort, items[1], items[0]);
  ptrdiff_t count = 2;
  while (count < rest.count && is_less(sort, items[count], items[count - 1]) == falls)
    count++;
  for (ptrdiff_t low = 0, high = count - 1; falls && low < high; low++, high--) {
    JSValue lowest = items[high];
    items[high] = items[low];
    items[low] = lowest;
  }
  return count;
}

static run next_run(sorter *sort, run rest, ptrdiff_t shortest) {
  JSValue *items = rest.items;
  ptrdiff_t count = find_run(sort, rest);
  for (; count < shortest && count < rest.count; count++) {
    JSValue key = items[count];
    ptrdiff_t place = bisect(sort, items, 0, count, key, AFTER_EQUALS);
    move(items + place + 1, items + place, count - place);
    items[place] = key;
  }
  return (run){items, count};
}

static void timsort(sorter *sort, run rest) {
  ptrdiff_t shortest = shortest_run(rest.count);
  while (rest.count > 0) {
    run next = next_run(sort, rest, shortest);
    rest = (run){rest.items + next.count, rest.count - next.count};
    sort->runs[sort->run_count++] = next;
    collapse(sort, false);
  }
  collapse(sort, true);
}

/* --- The plain merge sort --- */

static void merge_sort(sorter *sort, run all) {
  if (all.count < 2)
    return;
  ptrdiff_t half = all.count / 2;
  merge_sort(sort, (run){all.items, half});
  merge_sort(sort, (run){all.items + half, all.count - half});
  move(sort->spare, all.items, half);
  const JSValue *left = sort->spare, *right = all.items + half, *end = all.items + all.count;
  for (JSValue *to = all.items; to < right; to++)
    *to = right < end && compare(sort, *left, *right) > 0 ? *right++ : *left++;
}

static bool sort_by(void (*method)(sorter *, run), JSContext *ctx, JSValueConst comparator,
                    JSValue *items, size_t count) {
  /* The stack of runs is left unset, since clearing it would cost more than a short sort. */
  sorter sort;
  sort.ctx = ctx;
  sort.comparator = comparator;
  sort.threw = false;
  sort.wins_to_gallop = GALLOP_WINS;
  sort.run_count = 0;
  JSValue nearby[LONGEST_INSERTION / 2];
  sort.spare = count < LONGEST_INSERTION ? nearby : js_malloc(ctx, count / 2 * sizeof *items);
  if (!sort.spare)
    return false;
  method(&sort, (run){items, (ptrdiff_t)count});
  if (sort.spare != nearby)
    js_free(ctx, sort.spare);
  return !sort.threw;
}

bool eddy__js_timsort(JSContext *ctx, JSValueConst comparator, JSValue *items, size_t count) {
  return sort_by(timsort, ctx, comparator, items, count);
}

bool eddy__js_merge_sort(JSContext *ctx, JSValueConst comparator, JSValue *items, size_t count) {
  return sort_by(merge_sort, ctx, comparator, items, count);
}

/* Random operations on each store, checked after every step against a model in memory. */
#include "fixture.h"

enum { STEPS = 250, LETTERS = 6, LONGEST_INPUT = 40, MOST_JOBS = LETTERS * LONGEST_INPUT };

/* The job for the Nth occurrence of a letter. "f" stands for an item that fails. */
static eddy_jobs_state model[LETTERS][LONGEST_INPUT]; /* 0: there is none */

static struct { int letter, occurrence; } listed[LONGEST_INPUT];
static int listed_count;

static const char *const items[LETTERS] = {"a", "b", "c", "d", "e", "fail"};

static eddy_jobs_state *state_at(int position) {
  return &model[listed[position].letter][listed[position].occurrence];
}

static void give_input(eddy_jobs_queue *queue, uint64_t *seed) {
  eddy_jobs_spec specs[LONGEST_INPUT];
  int seen[LETTERS] = {0}, skipped = 0;
  bool fresh = random_below(seed, 4) == 0;
  if (fresh)
    memset(model, 0, sizeof model);
  listed_count = (int)random_below(seed, LONGEST_INPUT + 1);
  for (int i = 0; i < listed_count; i++) {
    int letter = listed[i].letter = (int)random_below(seed, LETTERS);
    listed[i].occurrence = seen[letter]++;
    specs[i] = (eddy_jobs_spec){.item = items[letter], .item_size = strlen(items[letter])};
    if (*state_at(i) == EDDY_JOBS_DONE)
      skipped++;
    else
      *state_at(i) = EDDY_JOBS_WAITING;
  }
  eddy_jobs_input *input;
  assert_ok(eddy_jobs_input_open(queue, &(eddy_jobs_input_options){fresh, .wait = true}, &input));
  assert_int_equal(eddy_jobs_input_add(input, specs, listed_count), skipped);
  eddy_jobs_input_close(input);
}

static int move_listed(unsigned from, eddy_jobs_state to) {
  int moved = 0;
  for (int i = 0; i < listed_count; i++) {
    if (*state_at(i) & from) {
      *state_at(i) = to;
      moved++;
    }
  }
  return moved;
}

static int note_start(eddy_jobs_attempt *attempt, void *data) {
  const char *item = eddy_jobs_attempt_job(attempt)->item;
  note((void *)item);
  return *item == 'f' ? -EIO : 0;
}

static void work(eddy_jobs_queue *queue, uint64_t *seed) {
  for (int i = 0; i < listed_count; i++) {
    if (*state_at(i) != EDDY_JOBS_WAITING)
      continue;
    note((void *)items[listed[i].letter]);
    *state_at(i) = *items[listed[i].letter] == 'f' ? EDDY_JOBS_FAILED : EDDY_JOBS_DONE;
  }
  const char *expected = text("%s", take_notes());
  eddy_jobs_worker_options options = {note_start, .concurrency = 1 + random_below(seed, 8),
                                      .drain = true};
  assert_ok(eddy_jobs_work(queue, &options));
  assert_notes(expected);
}

static void clean(eddy_jobs_queue *queue, eddy_jobs_state state) {
  int removed = 0;
  for (int i = 0; i < MOST_JOBS; i++) {
    eddy_jobs_state *job = &model[i / LONGEST_INPUT][i % LONGEST_INPUT];
    removed += *job == state;
    *job = *job == state ? 0 : *job;
  }
  assert_int_equal(eddy_jobs_clean(queue, &(eddy_jobs_filter){.states = state}), removed);
}

/* A worker deletes the earliest of the jobs that a limit counts. */
static void prune(unsigned states, int kept) {
  for (int i = listed_count, seen = 0; kept && i--;)
    if (*state_at(i) & states && ++seen > kept)
      *state_at(i) = 0;
}

static void work_and_prune(eddy_jobs_queue *queue, uint64_t *seed) {
  int keep = (int)random_below(seed, 12), keep_failed = (int)random_below(seed, 4);
  assert_ok(eddy_jobs_set_limits(queue, &(eddy_jobs_limits){.keep = keep}));
  assert_ok(eddy_jobs_set_keep_failed(queue, keep_failed));
  EVENTUALLY(!status_of(queue)->input_open);
  work(queue, seed);
  prune(EDDY_JOBS_DONE, keep);
  prune(EDDY_JOBS_FAILED | EDDY_JOBS_CANCELLED, keep_failed);
}

static void compare(eddy_jobs_queue *queue) {
  const eddy_jobs_status *status = status_of(queue);
  const int64_t counts[] = {status->waiting, status->running, status->done, status->failed,
                            status->cancelled};
  int64_t shelved = 0;
  for (int i = 0; i < MOST_JOBS; i++)
    shelved += model[i / LONGEST_INPUT][i % LONGEST_INPUT] != 0;
  for (size_t bit = 0; bit < COUNT(counts); bit++) {
    int count = 0;
    for (int i = 0; i < listed_count; i++)
      if (*state_at(i) == 1u << bit)
        count += !note((void *)items[listed[i].letter]);
    const char *expected = text("%s", take_notes());
    assert_string_equal(items_of(queue, 1u << bit), expected);
    assert_int_equal(counts[bit], count);
    shelved -= count;
  }
  assert_int_equal(status->shelved, shelved);
}

static void take_step(eddy_jobs_queue *queue, uint64_t *seed) {
  eddy_jobs_state ended = EDDY_JOBS_DONE << random_below(seed, 3);
  switch (random_below(seed, 8)) {
  case 0:
    assert_int_equal(eddy_jobs_cancel(queue, NULL),
                     move_listed(EDDY_JOBS_WAITING, EDDY_JOBS_CANCELLED));
    break;
  case 1:
  case 2:
    assert_int_equal(eddy_jobs_retry(queue, &(eddy_jobs_filter){.states = ended}),
                     move_listed(ended, EDDY_JOBS_WAITING));
    break;
  case 3:
    clean(queue, ended);
    break;
  case 4:
  case 5:
    work_and_prune(queue, seed);
    break;
  default:
    give_input(queue, seed);
  }
}

TASK_TEST(the_store_agrees_with_the_model) {
  uint64_t seed = 1;
  eddy_jobs_queue *queue = new_queue();
  for (int step = 0; step < STEPS; step++) {
    take_step(queue, &seed);
    compare(queue);
  }
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_store_agrees_with_the_model)};
  return run_on_each_store(tests, COUNT(tests));
}

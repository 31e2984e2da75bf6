/* Which queue a run gets, and what becomes of the queues of earlier runs.
 *
 * Equal runs, those with one recipe, have a family of queues: NAME, NAME-2, NAME-3 and so on. Each
 * fresh start takes the next place, so it neither waits for another run nor harms it, and
 * `--resume` takes the last. A run that comes to its end deletes those that had come to theirs
 * before it began. The others stay until they expire.
 *
 * A run with --queue uses that very queue. Its family has only what must make way: the results of
 * an interrupted run, and a run that found the queue in use. */
#include "command.h"

#include <ctype.h>

/* Older queues of a family are left to expire, so that a run's cost does not grow with them. */
enum { MOST_SUPERSEDED = 8 };

enum { MOST_REMOVALS = 200 };

typedef struct family {
  int64_t *places; /* ascending */
  size_t count;
} family;

static void free_family(family *self) { free(self->places); }

#define FAMILY(name) family name __attribute__((cleanup(free_family))) = {0}

static int64_t last_place(const family *self) {
  return self->count ? self->places[self->count - 1] : 0;
}

/* It is named for people, after its program, and for resuming, after its recipe. */
static phrase name_family(const invocation *call) {
  phrase name;
  if (call->queue_name) {
    snprintf(name.text, sizeof name.text, "%.200s-beside-%.12s", call->queue_name, call->recipe);
    return name;
  }
  snprintf(name.text, sizeof name.text, "%.24s-%.12s", basename(call->handler ?: call->command[0]),
           call->recipe);
  for (char *at = name.text; *at; at++)
    if (!isalnum((unsigned char)*at) && (at == name.text || !strchr(".-", *at)))
      *at = '_';
  return name;
}

static int queue_at(const invocation *call, const run_queue *self, int64_t place,
                    eddy_jobs_queue **queue) {
  char name[sizeof self->family.text + 24];
  snprintf(name, sizeof name, place > 1 ? "%s-%lld" : "%s", self->family.text, (long long)place);
  return eddy_jobs_queue_get(call->store, name, queue);
}

/* Returns the place that the rest of a name gives, or 0. */
static int64_t place_in(const char *rest) {
  if (*rest != '-' || rest[1] < '1' || rest[1] > '9')
    return !*rest;
  char *end;
  int64_t place = strtoll(rest + 1, &end, 10);
  return !*end && place > 1 && place < INT64_MAX / 2 ? place : 0;
}

static int ascending(const void *first, const void *second) {
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  return (a > b) - (a < b);
}

static int find_family(const invocation *call, const run_queue *self, family *found) {
  OWNED eddy_jobs_names *names = NULL;
  EDDY_TRY(eddy_jobs_find_queues(call->store, self->family.text, &names));
  free(found->places);
  *found = (family){malloc((names->count + 1) * sizeof *found->places), 0};
  if (!found->places)
    return -ENOMEM;
  for (size_t i = 0; i < names->count; i++)
    if ((found->places[found->count] = place_in(names->names[i] + strlen(self->family.text))))
      found->count++;
  qsort(found->places, found->count, sizeof *found->places, ascending);
  return 0;
}

/* Tidying up is not worth failing a run for, and a later run tries again. */
static void ignore(int result) {
  if (result < 0)
    eddy_error_release(eddy_error_take(result));
}

/* Removes a queue that has expired, unless it is in use. Returns 0 if it is too young, as those
 * after it then are. One that has only settings has no age. */
static int expire(eddy_jobs_queue *queue) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  if (status->idle > RUN_LIFE)
    ignore(eddy_jobs_remove_queue(queue));
  return status->idle > RUN_LIFE || !status->idle;
}

static int expire_runs(const invocation *call) {
  OWNED eddy_jobs_names *names = NULL;
  EDDY_TRY(eddy_jobs_list_queues(call->store, &names));
  int expired = 1;
  for (size_t i = names->count; i-- && expired;) {
    eddy_jobs_queue *queue;
    EDDY_TRY(eddy_jobs_queue_get(call->store, names->names[i], &queue));
    EDDY_TRY(expired = expire(queue));
  }
  return 0;
}

/* In a store of the user's own, only what has been set aside expires. */
static int expire_set_aside(const invocation *call, const run_queue *self, const family *earlier) {
  /* Without --queue, the last of the family is the present run. */
  size_t count = call->queue_name || !earlier->count ? earlier->count : earlier->count - 1;
  int expired = 1;
  for (size_t i = 0; i < count && expired; i++) {
    eddy_jobs_queue *queue;
    EDDY_TRY(queue_at(call, self, earlier->places[i], &queue));
    EDDY_TRY(expired = expire(queue));
  }
  return 0;
}

static bool is_one_of(const char *word, const char *const *words) {
  while (*words && strcasecmp(word, *words) != 0)
    words++;
  return *words;
}

/* There is no default, since a key that was pressed earlier must not bring back old results. */
static bool hears_yes(FILE *terminal, const eddy_jobs_status *last) {
  static const char *const YES[] = {"y", "yes", "r", "resume", NULL};
  static const char *const NO[] = {"n", "no", "f", "fresh", NULL};
  dprintf(fileno(terminal),
          "eddy: the last equal run was interrupted %s ago, with %lld of %lld items done.\n",
          cli_phrase_duration(last->idle - last->idle % EDDY_SECONDS(1)).text,
          (long long)last->done, (long long)count_jobs(last));
  for (char line[256];;) {
    dprintf(fileno(terminal), "Resume it? With no, every item runs afresh. [y/n] ");
    if (!fgets(line, sizeof line, terminal)) {
      dprintf(fileno(terminal), "\n");
      return false;
    }
    line[strcspn(line, "\r\n")] = '\0';
    if (is_one_of(line, YES) || is_one_of(line, NO))
      return is_one_of(line, YES);
  }
}

/* Standard input has the items, so the answer comes from the terminal itself. */
static bool asks_to_resume(const eddy_jobs_status *last) {
  FILE *terminal = fopen("/dev/tty", "r+e");
  if (!terminal)
    return false;
  bool resume = tcgetpgrp(fileno(terminal)) == getpgrp() && hears_yes(terminal, last);
  fclose(terminal);
  return resume;
}

static int resume(invocation *call, run_queue *self) {
  eddy_jobs_input_options options = {.recipe = call->recipe};
  self->resumed = true;
  int result = eddy_jobs_input_open(call->queue, &options, &self->input);
  if (result != -EBUSY)
    return result;
  eddy_error *busy = eddy_error_take(result);
  cli_say("%s; waiting for it", eddy_error_message(busy));
  eddy_error_release(busy);
  options.wait = true;
  return eddy_jobs_input_open(call->queue, &options, &self->input);
}

static int open_fresh(const invocation *call, eddy_jobs_queue *queue, eddy_jobs_input **input) {
  eddy_jobs_input_options options = {.fresh = true, .recipe = call->recipe};
  return eddy_jobs_input_open(queue, &options, input);
}

/* Returns the place. Runs that start together look at the same one, and one of them gets it. */
static int64_t open_next(const invocation *call, const run_queue *self, eddy_jobs_queue **queue,
                         eddy_jobs_input **input) {
  for (int64_t place = 0;;) {
    FAMILY(earlier);
    EDDY_TRY(find_family(call, self, &earlier));
    place = MAX(place, last_place(&earlier)) + 1;
    EDDY_TRY(queue_at(call, self, place, queue));
    int result = open_fresh(call, *queue, input);
    OWNED eddy_jobs_status *status = NULL;
    if (result != -EBUSY)
      return result < 0 ? result : place;
    /* The store's own lock fails in the same way, and no other place would fare better. */
    eddy_error *busy = eddy_error_take(result);
    if (eddy_jobs_get_status(*queue, &status) < 0 || !status->exists)
      return eddy_rethrow(busy);
    eddy_error_release(busy);
  }
}

static void mention_set_aside(const invocation *call, eddy_jobs_queue *queue, int64_t done) {
  cli_say("the last equal run was interrupted. This one starts afresh, and that one's %lld "
          "result%s set aside for %d days, in queue %s",
          (long long)done, done == 1 ? " is" : "s are", RUN_LIFE_DAYS, eddy_jobs_queue_name(queue));
  cli_advise_resuming(call, "to resume that one", queue);
}

static int copy_aside(const invocation *call, const run_queue *self) {
  eddy_jobs_queue *aside;
  eddy_jobs_input *input;
  EDDY_TRY(open_next(call, self, &aside, &input));
  int64_t copied = eddy_jobs_input_copy(input, call->queue);
  eddy_jobs_input_close(input);
  EDDY_TRY(copied);
  if (!copied) {
    /* The input takes a moment to close. */
    for (int tries = 0; tries < MOST_REMOVALS && eddy_jobs_remove_queue(aside) == -EBUSY; tries++)
      EDDY_TRY(eddy_sleep(EDDY_MS(10)));
    return 0;
  }
  mention_set_aside(call, aside, copied);
  return 0;
}

static int start_in_named_queue(invocation *call, run_queue *self, bool unfinished) {
  if (unfinished && !call->fresh)
    EDDY_TRY(copy_aside(call, self));
  int result = open_fresh(call, call->queue, &self->input);
  if (result != -EBUSY)
    return result;
  eddy_error *busy = eddy_error_take(result);
  int64_t place = open_next(call, self, &call->queue, &self->input);
  if (place > 0)
    cli_say("%s, so this run has queue %s", eddy_error_message(busy),
            eddy_jobs_queue_name(call->queue));
  eddy_error_release(busy);
  return (int)MIN(place, 0);
}

static int start_in_family(invocation *call, run_queue *self, bool unfinished, int64_t done) {
  if (unfinished && call->fresh)
    self->discarded = self->place;
  else if (unfinished)
    mention_set_aside(call, call->queue, done);
  EDDY_TRY(self->place = open_next(call, self, &call->queue, &self->input));
  return 0;
}

int cli_run_queue_exists(const invocation *call, bool only_interrupted) {
  run_queue self = {.family = name_family(call)};
  eddy_jobs_queue *last;
  FAMILY(all);
  EDDY_TRY(find_family(call, &self, &all));
  if (!all.count || !only_interrupted)
    return all.count > 0;
  EDDY_TRY(queue_at(call, &self, last_place(&all), &last));
  return eddy_jobs_input_was_interrupted(last, call->recipe);
}

/* A run whose reader left has jobs waiting, but was not interrupted. A run of 0.1.0 that a signal
 * stopped looks the same, so where there may be such runs, the results are kept. */
static bool may_be_interrupted(const invocation *call, const eddy_jobs_status *status) {
  return call->origin != STORE_OF_RUNS && status->waiting && !status->input_open;
}

int cli_run_queue_open(invocation *call, run_queue *self) {
  *self = (run_queue){.family = name_family(call), .began = eddy_now()};
  FAMILY(earlier);
  if (call->origin == STORE_OF_RUNS)
    ignore(expire_runs(call));
  EDDY_TRY(find_family(call, self, &earlier));
  if (call->origin != STORE_OF_RUNS)
    ignore(expire_set_aside(call, self, &earlier));

  self->place = call->queue_name ? 0 : MAX(last_place(&earlier), 1);
  EDDY_TRY(call->queue_name ? eddy_jobs_queue_get(call->store, call->queue_name, &call->queue)
                            : queue_at(call, self, self->place, &call->queue));
  OWNED eddy_jobs_status *last = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &last));
  int interrupted =
      last->interrupted ? eddy_jobs_input_was_interrupted(call->queue, call->recipe) : 0;
  EDDY_TRY(interrupted);
  if (call->resume || (interrupted && !call->fresh && asks_to_resume(last)))
    return resume(call, self);
  bool unfinished =
      interrupted || (last->done && !last->interrupted && may_be_interrupted(call, last));
  return call->queue_name ? start_in_named_queue(call, self, unfinished)
                          : start_in_family(call, self, unfinished, last->done);
}

static int supersede(const invocation *call, const run_queue *self, int64_t place) {
  eddy_jobs_queue *queue;
  OWNED eddy_jobs_status *status = NULL;
  eddy_time our_age = eddy_now() - self->began;
  EDDY_TRY(queue_at(call, self, place, &queue));
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  bool finished = !status->interrupted && !may_be_interrupted(call, status);
  bool replaced = (finished || place == self->discarded) && status->idle >= our_age;
  return replaced ? eddy_jobs_remove_queue(queue) : 0;
}

void cli_run_queue_supersede(const invocation *call, const run_queue *self) {
  FAMILY(all);
  if (self->place > 1)
    ignore(find_family(call, self, &all));
  for (size_t i = all.count; i-- && all.count - i <= MOST_SUPERSEDED;)
    if (all.places[i] < self->place)
      ignore(supersede(call, self, all.places[i]));
}

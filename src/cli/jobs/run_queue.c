/* Which queue a run gets, and what becomes of the queues of earlier runs.
 *
 * Runs are equal if they have the same recipe: the digest of their command and folder (template.c).
 * Equal runs have a series of queues: NAME, NAME-2, NAME-3 and so on. Each fresh start takes the
 * next ordinal, so it neither waits for another run nor harms it, and `--resume` takes the last. A
 * run that finishes deletes the queues of the equal runs that had finished before it began. The
 * others stay until they expire.
 *
 * A run with --queue uses that very queue. Its series has only the queues that are needed beside
 * that one: a copy of an interrupted run's results, and the queue of a run that found the named one
 * in use. */
#include "run_queue.h"
#include "command.h"
#include "console.h"
#include "location.h"

#include <ctype.h>

/* Older queues of a series are left to expire, so that a run's cost does not grow with them. */
enum { MOST_SUPERSEDED = 8 };

enum { MOST_REMOVALS = 200 };

typedef struct series {
  int64_t *ordinals; /* ascending */
  size_t count;
} series;

static void free_series(series *self) { free(self->ordinals); }

#define SERIES(name) series name __attribute__((cleanup(free_series))) = {0}

static int64_t last_ordinal(const series *self) {
  return self->count ? self->ordinals[self->count - 1] : 0;
}

/* The name has the program, for people to read, and the recipe, for --resume to find. */
static phrase name_series(const invocation *call) {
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

static int queue_at(const invocation *call, const run_queue *self, int64_t ordinal,
                    eddy_jobs_queue **queue) {
  char name[sizeof self->series.text + 24];
  snprintf(name, sizeof name, ordinal > 1 ? "%s-%lld" : "%s", self->series.text,
           (long long)ordinal);
  return eddy_jobs_queue_get(call->store, name, queue);
}

/* Returns the ordinal that the rest of a name gives, or 0. */
static int64_t ordinal_in(const char *rest) {
  if (*rest != '-' || rest[1] < '1' || rest[1] > '9')
    return !*rest;
  char *end;
  int64_t ordinal = strtoll(rest + 1, &end, 10);
  return !*end && ordinal > 1 && ordinal < INT64_MAX / 2 ? ordinal : 0;
}

static int ascending(const void *first, const void *second) {
  int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
  return (a > b) - (a < b);
}

static int find_series(const invocation *call, const run_queue *self, series *found) {
  OWNED eddy_jobs_names *names = NULL;
  EDDY_TRY(eddy_jobs_find_queues(call->store, self->series.text, &names));
  free(found->ordinals);
  *found = (series){malloc((names->count + 1) * sizeof *found->ordinals), 0};
  if (!found->ordinals)
    return -ENOMEM;
  for (size_t i = 0; i < names->count; i++)
    if ((found->ordinals[found->count] = ordinal_in(names->names[i] + strlen(self->series.text))))
      found->count++;
  qsort(found->ordinals, found->count, sizeof *found->ordinals, ascending);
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
static int expire_set_aside(const invocation *call, const run_queue *self, const series *earlier) {
  /* Without --queue, the last of the series is the present run. */
  size_t count = call->queue_name || !earlier->count ? earlier->count : earlier->count - 1;
  int expired = 1;
  for (size_t i = 0; i < count && expired; i++) {
    eddy_jobs_queue *queue;
    EDDY_TRY(queue_at(call, self, earlier->ordinals[i], &queue));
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

/* Returns the ordinal. Runs that start together look at the same one, and one of them gets it. */
static int64_t open_next(const invocation *call, const run_queue *self, eddy_jobs_queue **queue,
                         eddy_jobs_input **input) {
  for (int64_t ordinal = 0;;) {
    SERIES(earlier);
    EDDY_TRY(find_series(call, self, &earlier));
    ordinal = MAX(ordinal, last_ordinal(&earlier)) + 1;
    EDDY_TRY(queue_at(call, self, ordinal, queue));
    int result = open_fresh(call, *queue, input);
    OWNED eddy_jobs_status *status = NULL;
    if (result != -EBUSY)
      return result < 0 ? result : ordinal;
    /* A locked SQLite file gives -EBUSY too, and then no other queue would fare better. */
    eddy_error *busy = eddy_error_take(result);
    if (eddy_jobs_get_status(*queue, &status) < 0 || !status->exists)
      return eddy_rethrow(busy);
    eddy_error_release(busy);
  }
}

static void mention_set_aside(const invocation *call, eddy_jobs_queue *queue, int64_t done) {
  if (!done)
    return;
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
  int64_t ordinal = open_next(call, self, &call->queue, &self->input);
  if (ordinal > 0)
    cli_say("%s, so this run has queue %s", eddy_error_message(busy),
            eddy_jobs_queue_name(call->queue));
  eddy_error_release(busy);
  return (int)MIN(ordinal, 0);
}

static int start_in_series(invocation *call, run_queue *self, bool unfinished, int64_t done) {
  if (unfinished && call->fresh)
    self->discarded = self->ordinal;
  else if (unfinished)
    mention_set_aside(call, call->queue, done);
  EDDY_TRY(self->ordinal = open_next(call, self, &call->queue, &self->input));
  return 0;
}

int cli_run_queue_exists(const invocation *call, bool only_interrupted) {
  run_queue self = {.series = name_series(call)};
  eddy_jobs_queue *last;
  SERIES(all);
  EDDY_TRY(find_series(call, &self, &all));
  if (!all.count || !only_interrupted)
    return all.count > 0;
  EDDY_TRY(queue_at(call, &self, last_ordinal(&all), &last));
  return eddy_jobs_input_was_interrupted(last, call->recipe);
}

/* A run whose reader left has jobs waiting, but was not interrupted. A run of 0.1.0 that a signal
 * stopped looks the same, so where there may be such runs, the results are kept. */
static bool may_be_interrupted(const invocation *call, const eddy_jobs_status *status) {
  return call->origin != STORE_OF_RUNS && status->waiting && !status->input_open;
}

int cli_run_queue_open(invocation *call, run_queue *self) {
  *self = (run_queue){.series = name_series(call), .began = eddy_now()};
  SERIES(earlier);
  if (call->origin == STORE_OF_RUNS)
    ignore(expire_runs(call));
  EDDY_TRY(find_series(call, self, &earlier));
  if (call->origin != STORE_OF_RUNS)
    ignore(expire_set_aside(call, self, &earlier));

  self->ordinal = call->queue_name ? 0 : MAX(last_ordinal(&earlier), 1);
  EDDY_TRY(call->queue_name ? eddy_jobs_queue_get(call->store, call->queue_name, &call->queue)
                            : queue_at(call, self, self->ordinal, &call->queue));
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
                          : start_in_series(call, self, unfinished, last->done);
}

static int supersede(const invocation *call, const run_queue *self, int64_t ordinal) {
  eddy_jobs_queue *queue;
  OWNED eddy_jobs_status *status = NULL;
  eddy_time our_age = eddy_now() - self->began;
  EDDY_TRY(queue_at(call, self, ordinal, &queue));
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  bool finished = !status->interrupted && !may_be_interrupted(call, status);
  bool replaced = (finished || ordinal == self->discarded) && status->idle >= our_age;
  return replaced ? eddy_jobs_remove_queue(queue) : 0;
}

void cli_run_queue_supersede(const invocation *call, const run_queue *self) {
  SERIES(all);
  if (self->ordinal > 1)
    ignore(find_series(call, self, &all));
  for (size_t i = all.count; i-- && all.count - i <= MOST_SUPERSEDED;)
    if (all.ordinals[i] < self->ordinal)
      ignore(supersede(call, self, all.ordinals[i]));
}

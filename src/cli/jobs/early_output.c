/* --unordered and --line-buffer: printing a job's output without waiting for its turn.
 *
 * The printer (results.c) still follows the store in the order of the input, since that is where
 * reused results and those of other workers are. But our own attempts pass their output on from
 * here, and leave a mark by which the printer skips the job when it gets there.
 *
 * An attempt may end where it cannot wait, so its output is copied to a list, which one task
 * writes. If the reader falls far behind, --line-buffer makes the commands wait, as a pipe would,
 * and --unordered leaves further outputs to the printer. */
#include "output.h"

#include <eddy/lowlevel/jobs_pool.h>
#include <search.h>

enum { MOST_UNWRITTEN = 32 << 20 };

typedef struct piece {
  eddy_link link;
  char *tag;
  size_t size;
  char bytes[];
} piece;

/* The outcome whose output was passed on. Any other, as from another worker, is still printed. */
typedef struct mark {
  int64_t number;
  uint32_t attempts;
  bool succeeded;
} mark;

struct early_output {
  const invocation *call;
  output *to;
  eddy_link pieces;
  size_t unwritten;
  eddy_event *has_work, *has_room;
  void *marks; /* a tree, for tsearch() */
  bool finished, lacks_memory;
  bool closed; /* nothing writes the pieces any more */
};

int cli_early_new(const invocation *call, output *to, early_output **made) {
  early_output *self = *made = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (early_output){call, .to = to};
  eddy_list_init(&self->pieces);
  return eddy_event_new(&self->has_work) ?: eddy_event_new(&self->has_room);
}

static size_t weight_of(const piece *each) {
  return sizeof *each + each->size + (each->tag ? strlen(each->tag) : 0);
}

static void drop_first(early_output *self) {
  piece *first = EDDY_CONTAINER(eddy_list_pop(&self->pieces), piece, link);
  self->unwritten -= weight_of(first);
  free(first->tag);
  free(first);
}

void cli_early_free(early_output *self) {
  if (!self)
    return;
  while (!eddy_list_empty(&self->pieces))
    drop_first(self);
  tdestroy(self->marks, free);
  eddy_event_free(self->has_work);
  eddy_event_free(self->has_room);
  free(self);
}

static int write_pieces(early_output *self) {
  for (;;) {
    eddy_event_reset(self->has_work);
    while (!eddy_list_empty(&self->pieces)) {
      const piece *first = EDDY_CONTAINER(self->pieces.next, piece, link);
      EDDY_TRY(cli_output_write(self->to, first->tag, (eddy_bytes){first->bytes, first->size}));
      drop_first(self);
    }
    eddy_event_set(self->has_room);
    EDDY_TRY(cli_output_flush(self->to));
    if (self->lacks_memory)
      return eddy_fail(-ENOMEM, "no memory to print a job's output");
    if (self->finished && eddy_list_empty(&self->pieces))
      return 0;
    EDDY_TRY(eddy_event_wait(self->has_work));
  }
}

int cli_early_run(early_output *self) {
  int result = write_pieces(self);
  self->closed = true;
  eddy_event_set(self->has_room);
  return result;
}

void cli_early_finish(early_output *self) {
  self->finished = true;
  eddy_event_set(self->has_work);
}

static void pass_on(early_output *self, const eddy_jobs_job *job, const char *from,
                    const char *to) {
  if (from == to || self->closed)
    return;
  eddy_event_set(self->has_work);
  piece *copy = malloc(sizeof *copy + (size_t)(to - from));
  if (!copy || cli_tag_new(self->call, job, &copy->tag) < 0) {
    self->lacks_memory = true;
    free(copy);
    return;
  }
  copy->size = (size_t)(to - from);
  memcpy(copy->bytes, from, copy->size);
  eddy_list_push(&self->pieces, &copy->link);
  self->unwritten += weight_of(copy);
}

static const char *after_last_line(const char *bytes, size_t size) {
  const char *newline = memrchr(bytes, '\n', size);
  return newline ? newline + 1 : bytes;
}

int cli_early_lines(early_output *self, const eddy_jobs_attempt *attempt, size_t old_size) {
  eddy_bytes all = eddy_jobs_attempt_output(attempt);
  const char *end = after_last_line(all.data + old_size, all.size - old_size);
  if (end > all.data + old_size)
    pass_on(self, eddy_jobs_attempt_job(attempt), after_last_line(all.data, old_size), end);
  if (self->unwritten < MOST_UNWRITTEN || self->closed)
    return 0;
  eddy_event_reset(self->has_room);
  return eddy_event_wait(self->has_room);
}

static int by_number(const void *first, const void *second) {
  int64_t a = ((const mark *)first)->number, b = ((const mark *)second)->number;
  return (a > b) - (a < b);
}

static mark *find_mark(early_output *self, int64_t number) {
  mark **found = (mark **)tfind(&(mark){.number = number}, &self->marks, by_number);
  return found ? *found : NULL;
}

static bool is_same(const mark *left, mark outcome) {
  return left && left->attempts == outcome.attempts && left->succeeded == outcome.succeeded;
}

static void leave_mark(early_output *self, mark outcome) {
  mark *made = malloc(sizeof *made), **found = NULL;
  if (made) {
    *made = outcome;
    found = (mark **)tsearch(made, &self->marks, by_number);
  }
  if (found) {
    **found = outcome;
  } else {
    self->lacks_memory = true;
    eddy_event_set(self->has_work);
  }
  if (!found || *found != made)
    free(made);
}

void cli_early_end(early_output *self, const eddy_jobs_attempt *attempt, bool succeeded) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  eddy_bytes all = eddy_jobs_attempt_output(attempt);
  const char *end = all.data + all.size;
  mark outcome = {job->number, job->attempts + 1, succeeded};
  if (!all.size)
    return;
  /* A long-lived worker's output comes in one piece, with its answer. */
  if (self->call->line_buffer && !self->call->workers) {
    pass_on(self, job, after_last_line(all.data, all.size), end);
    leave_mark(self, outcome);
    return;
  }
  bool is_final = succeeded || eddy_jobs_is_last_attempt(attempt);
  /* An attempt runs again if our lease ends before its outcome is stored. */
  bool is_repeat = is_same(find_mark(self, job->number), outcome);
  if (is_final && !is_repeat && self->unwritten < MOST_UNWRITTEN) {
    pass_on(self, job, all.data, end);
    leave_mark(self, outcome);
  }
}

bool cli_early_take_printed(early_output *self, const eddy_jobs_job *job) {
  OWNED mark *left = find_mark(self, job->number);
  if (left)
    tdelete(left, &self->marks, by_number);
  return is_same(left, (mark){job->number, job->attempts, job->state == EDDY_JOBS_DONE});
}

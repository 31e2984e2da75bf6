/* Deciding when the opens, reads and closes of eddy_files go to the OS in batches.
 *
 * With a warm cache, most of their cost is entering the kernel, which a batch does once. But it
 * makes each wait for the next poll, and a batch of one costs more than the plain call. So they are
 * batched only while several callers make requests in the same turn. A program that reads and
 * hashes small files 64 at a time gains 10% by batches, and one that reads them in turn would lose
 * 40%. */
#include "async/private.h"
#include "loop/private.h"
#include "request.h"

#include <eddy/lowlevel/memory.h>

enum {
  ENOUGH_CALLERS = 4,
  BATCHING_TURNS = 3, /* an open takes two, in which its caller asks for nothing */
  LARGEST_BATCH = 64, /* each member may keep a descriptor open meanwhile */
};

typedef struct batching {
  uint64_t turn, ends_at_turn;
  const void *callers[ENOUGH_CALLERS];
  unsigned caller_count, batched; /* in that turn */
} batching;

static void count_caller(batching *self, const eddy_op *op) {
  /* A task that gets its results at once makes many requests in a turn, but counts once. */
  const void *caller = eddy__runnable_task(&op->runnable) ?: (const void *)op;
  for (unsigned i = 0; i < self->caller_count; i++)
    if (self->callers[i] == caller)
      return;
  self->callers[self->caller_count++] = caller;
  if (self->caller_count == ENOUGH_CALLERS)
    self->ends_at_turn = self->turn + BATCHING_TURNS;
}

static bool gets_place_in_batch(const eddy_op *op) {
  static const eddy_loop_state_type type = {.size = sizeof(batching)};
  batching *self = eddy_loop_state(&type);
  if (!self)
    return false;
  if (self->turn != eddy__turn())
    *self = (batching){.turn = eddy__turn(), .ends_at_turn = self->ends_at_turn};
  if (self->caller_count < ENOUGH_CALLERS)
    count_caller(self, op);
  return self->turn < self->ends_at_turn && self->batched++ < LARGEST_BATCH;
}

/* What the batch could not finish starts again, by itself. */
static void complete_batched(sys_file_call *call, int64_t outcome) {
  fs_op *self = EDDY_CONTAINER(call, fs_op, call);
  if (outcome != SYS_PENDING) {
    eddy__fs_end(self, outcome);
    return;
  }
  eddy_site = self->op.runnable.site;
  bool gives_up = self->op.runnable.cancelled && call->progress.bytes == 0;
  eddy__fs_started_late(&self->op, gives_up ? -ECANCELED : eddy__fs_start(&self->op));
}

static bool join_batch(fs_op *self) {
  sys_backend *backend = eddy__backend();
  self->call.complete = complete_batched;
  return eddy__poll_follows_soon() && eddy__sys_file_can_batch(backend, &self->call) &&
         gets_place_in_batch(&self->op) && eddy__fs_keep_arguments(self) == 0 &&
         eddy__sys_file_start_in_batch(backend, &self->call);
}

int64_t eddy__fs_start_or_batch(fs_op *self) {
  return join_batch(self) ? EDDY_PENDING : eddy__fs_start(&self->op);
}

/* The loop's side of the pool: work is staged, published in batches, and completes operations. */
#include "lane.h"
#include "loop.h"

#include <eddy/lowlevel/op.h>
#include <eddy/pool.h>
#include <stdlib.h>

enum { BLOCKING_THREADS = 64, LARGEST_BATCH = 32 };

typedef struct pool_lane {
  lane *lane;
  eddy_link staged;
  size_t staged_count;
  size_t in_flight;
  eddy_flusher flusher;
} pool_lane;

/* Parts work from its operation. */
static void forget(const work *work) {
  assert(work->op->work == work && eddy__loop->work_in_flight > 0);
  eddy__loop->lanes[work->lane]->in_flight--;
  eddy__loop->work_in_flight--;
  work->op->work = NULL;
}

static void complete(work *work, int result) {
  eddy_op *op = work->op;
  if (op) {
    forget(work);
    if (work->observed && work->span->thread)
      eddy__observe_work(eddy__loop, &op->runnable, work->span);
    if (work->lane == LANE_DETACHED && result == 0)
      op->value = eddy_value_take(&work->data);
    op->error = work->error;
    work->error = NULL;
    eddy_op_complete(op, result);
  }
  eddy__locals_release(work->locals);
  eddy__work_free(work);
}

static void deliver(message *outcome) {
  work *done = EDDY_CONTAINER(outcome, work, outcome);
  complete(done, done->result);
}

static int publish(pool_lane *lane) {
  lane->staged_count = 0;
  eddy_list_remove(&lane->flusher.link);
  return eddy_list_empty(&lane->staged) ? 0 : eddy__lane_publish(lane->lane, &lane->staged);
}

/* Tries again if an early publication failed, and this time fails the work. */
static void flush(eddy_flusher *flusher) {
  pool_lane *lane = EDDY_CONTAINER(flusher, pool_lane, flusher);
  int status = publish(lane);
  for (eddy_link *link; (link = eddy_list_pop(&lane->staged));) {
    work *refused = EDDY_CONTAINER(link, work, link);
    refused->error = eddy_error_new(status, NULL, "cannot start a thread for the pool");
    complete(refused, status);
  }
}

unsigned eddy_core_count(void) { return eddy__sys_core_count(); }

static unsigned most_threads(const eddy_loop_options *options, int index) {
  if (index != EDDY_LANE_CPU)
    return options->blocking_threads ?: BLOCKING_THREADS;
  return options->cpu_threads ?: eddy_core_count();
}

static pool_lane *open_lane(eddy_loop *loop, int index) {
  pool_lane *lane = calloc(1, sizeof *lane);
  if (!lane)
    return NULL;
  lane->lane = eddy__lane_new(most_threads(&loop->options, index), index == LANE_DETACHED,
                              &loop->inbox, deliver);
  if (!lane->lane) {
    free(lane);
    return NULL;
  }
  eddy_list_init(&lane->staged);
  eddy_list_init(&lane->flusher.link);
  lane->flusher.flush = flush;
  return loop->lanes[index] = lane;
}

static int64_t start(eddy_op *op, int index, eddy_fn *fn, eddy_value data) {
  if (UNLIKELY(!op->type->cancel)) {
    eddy_value_drop(data);
    return eddy_fail(-EINVAL, "an operation on the pool must be cancelled by eddy_work_cancel()");
  }
  eddy_loop *loop = eddy__loop;
  pool_lane *lane = loop->lanes[index] ?: open_lane(loop, index);
  bool observed = is_observed(loop);
  work *work = lane ? malloc(sizeof *work + observed * sizeof *work->span) : NULL;
  if (!work) {
    eddy_value_drop(data);
    return -ENOMEM;
  }
  *work = (struct eddy_work){
      .fn = fn, .data = data, .site = op->runnable.site, .op = op, .lane = index};
  /* Detached work may outlive the loop, whose memory the values are in. */
  if (index != LANE_DETACHED)
    work->locals = eddy__locals_retain(op->runnable.context->locals);
  if (observed) {
    work->observed = true;
    *work->span = (eddy_work_span){0};
  }
  op->work = work;
  loop->work_in_flight++;
  eddy_list_push(&lane->staged, &work->link);
  /* An idle lane starts at once. A busy one gets a batch, for one lock and wake-up. */
  bool at_once = lane->in_flight++ == 0 || ++lane->staged_count == LARGEST_BATCH;
  if (!at_once || publish(lane) < 0)
    eddy__flush_soon(&lane->flusher);
  return EDDY_PENDING;
}

int64_t eddy_work_start(eddy_op *op, eddy_lane lane, eddy_fn *fn, void *data) {
  if (lane != EDDY_LANE_CPU && lane != EDDY_LANE_BLOCKING)
    return eddy_fail(-EINVAL, "the pool has no lane %d", (int)lane);
  return start(op, (int)lane, fn, eddy_pointer(data, NULL));
}

int64_t eddy_work_start_detached(eddy_op *op, eddy_fn *fn, eddy_value data) {
  return start(op, LANE_DETACHED, fn, data);
}

void eddy_work_cancel(eddy_op *op) {
  work *work = op->work;
  if (eddy__lane_withdraw(eddy__loop->lanes[work->lane]->lane, work)) {
    complete(work, -ECANCELED);
    return;
  }
  atomic_store(&work->cancelled, true);
  if (work->lane == LANE_DETACHED) {
    forget(work);
    work->op = NULL;
    eddy_op_complete(op, -ECANCELED);
  }
}

void eddy__pool_stats(const eddy_loop *loop, eddy_loop_stats *stats) {
  for (int index = 0; index < LANE_COUNT; index++) {
    const pool_lane *lane = loop->lanes[index];
    if (!lane)
      continue;
    eddy_lane_stats *total = index == EDDY_LANE_CPU ? &stats->cpu : &stats->blocking;
    unsigned busy;
    total->threads += eddy__lane_threads(lane->lane, &busy);
    total->busy += busy;
    total->in_flight += lane->in_flight;
  }
}

void eddy__pool_close(eddy_loop *loop) {
  for (int index = 0; index < LANE_COUNT; index++)
    if (loop->lanes[index])
      eddy__lane_close(loop->lanes[index]->lane);
  eddy__inbox_deliver(&loop->inbox);
  for (int index = 0; index < LANE_COUNT; index++)
    free(loop->lanes[index]);
}

/* Adding jobs. Calls wait in a list on their queue, and one background task writes as many of them
 * as fit in each commit. */
#include "internal.h"

#include <eddy/lowlevel/op.h>

typedef struct add_op add_op;

/* A call's jobs. It outlives a cancelled call until the writer is done with it. */
typedef struct {
  eddy_link link;
  add_op *op; /* NULL once cancelled */
  job_addition *jobs;
  size_t count, written;
  int64_t added;
} addition;

struct add_op {
  eddy_op op;
  eddy_jobs_queue *queue;
  const eddy_jobs_spec *specs;
  size_t count;
  int64_t *numbers;
  addition *addition;
};

int eddy__jobs_check_specs(const eddy_jobs_spec *specs, size_t count) {
  for (const eddy_jobs_spec *spec = specs; count--; spec++) {
    if (spec->item_size > EDDY_JOBS_ITEM_MAX)
      return eddy_fail(-E2BIG, "an item of %zu bytes is over the limit of %d", spec->item_size,
                       EDDY_JOBS_ITEM_MAX);
    if (spec->item_size && !spec->item)
      return eddy_fail(-EINVAL, "an item has a size but no bytes");
    if (spec->id && (!*spec->id || strlen(spec->id) > EDDY_JOBS_NAME_MAX))
      return eddy_fail(-EINVAL, "a job's id has 1 to %d bytes", EDDY_JOBS_NAME_MAX);
    if (spec->delay < 0 || spec->policy.backoff < 0 || spec->policy.timeout < 0)
      return eddy_fail(-EINVAL, "a job's delay, back-off and timeout cannot be negative");
  }
  return 0;
}

static size_t key_size(const eddy_jobs_spec *spec, size_t key_room) {
  return key_room || !spec->id ? key_room : strlen(spec->id);
}

job_addition *eddy__jobs_additions(const eddy_jobs_spec *specs, size_t count, size_t key_room) {
  size_t size = count * sizeof(job_addition);
  for (size_t i = 0; i < count; i++)
    size += specs[i].item_size + key_size(&specs[i], key_room);
  job_addition *jobs = malloc(size + 1);
  if (!jobs)
    return NULL;
  char *room = (char *)(jobs + count);
  for (size_t i = 0; i < count; i++) {
    const eddy_jobs_spec *spec = &specs[i];
    job_body body = {.key = {room, key_size(spec, key_room)},
                     .retries = spec->policy.retries,
                     .backoff = to_micros(spec->policy.backoff),
                     .timeout = to_micros(spec->policy.timeout)};
    if (spec->id && !key_room)
      memcpy(room, spec->id, body.key.size);
    room += body.key.size;
    body.item = (eddy_bytes){room, spec->item_size};
    if (spec->item_size)
      room = mempcpy(room, spec->item, spec->item_size);
    jobs[i] = (job_addition){body, spec->priority, to_micros(spec->delay), .existed = false};
  }
  return jobs;
}

size_t eddy__jobs_batch(const job_addition *jobs, size_t count) {
  size_t taken = 0;
  for (size_t bytes = 0; taken < MIN(count, JOBS_BATCH) && bytes < JOBS_BATCH_BYTES; taken++)
    bytes += jobs[taken].body.item.size;
  return taken;
}

static addition *first_addition(eddy_jobs_queue *queue) {
  return EDDY_CONTAINER(queue->additions.next, addition, link);
}

static void end_addition(addition *call, eddy_error *error) {
  if (call->op)
    call->op->queue->add_callers--;
  if (call->op && error)
    eddy_op_fail(&call->op->op, eddy_error_retain(error));
  else if (call->op)
    eddy_op_complete(&call->op->op, call->added);
  eddy_list_remove(&call->link);
  free(call->jobs);
  free(call);
}

/* Fills `batch` from the first calls in the list. It stops at a cancelled call. */
static size_t gather(eddy_jobs_queue *queue, job_addition *batch) {
  size_t count = 0;
  EDDY_LIST_EACH (link, &queue->additions) {
    addition *call = EDDY_CONTAINER(link, addition, link);
    if (!call->op || count == JOBS_BATCH)
      break;
    size_t taken = MIN(call->count - call->written, JOBS_BATCH - count);
    memcpy(batch + count, call->jobs + call->written, taken * sizeof *batch);
    count += taken;
  }
  return eddy__jobs_batch(batch, count);
}

/* Tells the first calls in the list what became of their part of a batch. */
static void scatter(eddy_jobs_queue *queue, const job_addition *batch, size_t count,
                    eddy_error *error) {
  while (count) {
    addition *call = first_addition(queue);
    size_t taken = MIN(call->count - call->written, count);
    for (size_t i = 0; i < taken && !error; i++) {
      call->added += !batch[i].existed;
      if (call->op && call->op->numbers)
        call->op->numbers[call->written + i] = batch[i].state.number;
    }
    call->written += taken;
    batch += taken;
    count -= taken;
    if (error || call->written == call->count)
      end_addition(call, error);
  }
}

static int write_batch(eddy_jobs_queue *queue, job_addition *batch, size_t count) {
  EDDY_SCOPE(scope, .name = "job addition");
  queue->add_scope = scope;
  jobs_request request = {REQUEST_ADD, .add = {batch, count, .loose = true}};
  int result = eddy__jobs_call(queue, &request, NULL);
  queue->add_scope = NULL;
  return result;
}

static int write_additions(void *data) {
  eddy_jobs_queue *queue = data;
  job_addition *batch = malloc(JOBS_BATCH * sizeof *batch);
  while (!eddy_list_empty(&queue->additions)) {
    size_t count = batch ? gather(queue, batch) : 0;
    int result = count ? write_batch(queue, batch, count) : -ENOMEM;
    eddy_error *error = result < 0 ? eddy_error_take(result) : NULL;
    if (count)
      scatter(queue, batch, count, error);
    else
      end_addition(first_addition(queue), error);
    eddy_error_release(error);
  }
  free(batch);
  assert(!queue->add_callers);
  queue->adding = false;
  eddy_jobs_store *store = queue->store;
  eddy__jobs_release(&store);
  return 0;
}

static int64_t add_start(eddy_op *op) {
  add_op *add = (add_op *)op;
  eddy_jobs_queue *queue = add->queue;
  int result = eddy__jobs_check_specs(add->specs, add->count);
  if (result < 0 || !add->count)
    return result;
  if (!queue->adding) {
    result = eddy__jobs_background("job writer", write_additions, queue);
    if (result < 0)
      return result;
    queue->adding = true;
    hold_store(queue->store);
  }
  addition *call = malloc(sizeof *call);
  job_addition *jobs = eddy__jobs_additions(add->specs, add->count, 0);
  if (!call || !jobs) {
    free(call);
    free(jobs);
    return -ENOMEM;
  }
  *call = (addition){.op = add, .jobs = jobs, .count = add->count};
  eddy_list_push(&queue->additions, &call->link);
  add->addition = call;
  queue->add_callers++;
  return EDDY_PENDING;
}

/* Once nobody waits for it, a write stops waiting for the store. */
static void add_cancel(eddy_op *op) {
  add_op *add = (add_op *)op;
  add->addition->op = NULL;
  assert(add->queue->adding && add->queue->add_callers > 0);
  if (!--add->queue->add_callers && add->queue->add_scope)
    eddy_scope_cancel(add->queue->add_scope);
  eddy_op_complete(op, -ECANCELED);
}

static const eddy_op_type add_type = {"add jobs", sizeof(add_op), add_start, .cancel = add_cancel};

int64_t eddy_jobs_add(eddy_jobs_queue *queue, const eddy_jobs_spec *specs, size_t count,
                      int64_t *numbers) {
  add_op add = {.queue = queue, .specs = specs, .count = count, .numbers = numbers};
  return eddy_op_await(&add_type, &add.op);
}

eddy_id eddy_jobs_add_cb(eddy_jobs_queue *queue, const eddy_jobs_spec *specs, size_t count,
                         int64_t *numbers, eddy_callback *callback, void *data) {
  add_op add = {.queue = queue, .specs = specs, .count = count, .numbers = numbers};
  return eddy_op_submit(&add_type, &add.op, callback, data);
}

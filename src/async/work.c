/* Running a function on the pool, as an operation. */
#include <eddy/lowlevel/op.h>
#include <eddy/pool.h>
#include <eddy/task.h>

typedef struct work_op {
  eddy_op op;
  eddy_lane lane;
  eddy_fn *fn;
  void *data;
} work_op;

static int64_t start_work(eddy_op *op) {
  const work_op *work = (work_op *)op;
  return eddy_work_start(op, work->lane, work->fn, work->data);
}

static const eddy_op_type work_type = {"pool work", sizeof(work_op), start_work,
                                       .cancel = eddy_work_cancel};

int(eddy_work)(eddy_lane lane, eddy_fn *fn, void *data) {
  return (int)eddy_op_await(&work_type, &(work_op){.lane = lane, .fn = fn, .data = data}.op);
}

eddy_id(eddy_work_cb)(eddy_lane lane, eddy_fn *fn, void *fn_data, eddy_callback *callback,
                      void *data) {
  work_op work = {.lane = lane, .fn = fn, .data = fn_data};
  return eddy_op_submit(&work_type, &work.op, callback, data);
}

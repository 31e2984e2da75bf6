/* Operations: write one primitive, and get the task, callback and promise forms from it.
 *
 *     typedef struct { eddy_op op; gate *gate; } pass_op;
 *
 *     static int64_t pass_start(eddy_op *op) {
 *       gate *gate = ((pass_op *)op)->gate;
 *       if (gate->open)
 *         return 0;
 *       eddy_list_push(&gate->waiters, &op->job.link);  // later: eddy_op_complete(op, 0)
 *       return EDDY_PENDING;
 *     }
 *     static const eddy_op_type pass = {"gate", sizeof(pass_op), pass_start, .passive = true};
 *
 *     int gate_pass(gate *gate) { return eddy_op_await(&pass, &(pass_op){.gate = gate}.op); }
 *     eddy_id gate_pass_cb(gate *gate, eddy_callback *callback, void *data) {
 *       return eddy_op_submit(&pass, &(pass_op){.gate = gate}.op, callback, data);
 *     }
 *
 * task.h has eddy_op_await(), and eddy_task_submit() for operations of several steps. */
#ifndef EDDY_OP_H
#define EDDY_OP_H

#include <eddy/job.h>

EDDY_BEGIN_DECLS

/* What a primitive returns when the result will come through eddy_op_complete(). */
#define EDDY_PENDING INT64_MIN

typedef struct eddy_op eddy_op;

typedef struct eddy_op_type {
  const char *name;
  size_t size; /* of the struct that begins with the eddy_op */
  /* The primitive. It runs before either form returns, so this is when to copy borrowed arguments.
   * Returns a result, a failure (through eddy_fail(), for a message) or EDDY_PENDING. It does not
   * complete its own operation, but may schedule its job, which then ends it with the result 0.
   * The job is open, and the operation's memory stays in place. */
  int64_t (*start)(eddy_op *op);
  /* Asks a pending operation to end. It, or something later, calls eddy_op_complete(), with
   * -ECANCELED only if nothing happened. If NULL, the operation is completed so at once. */
  void (*cancel)(eddy_op *op);
  /* Frees what the operation holds. Called exactly once, just before the caller learns the outcome,
   * even if `start` never ran. It may still set `result`, `value` and `error`. May be NULL. */
  void (*finish)(eddy_op *op);
  bool passive;     /* as for a job; it then completes in the pending phase */
  bool must_start;  /* starts even in a cancelled scope, and is then cancelled; for closing */
  eddy_phase phase; /* where it completes, if not in the poll or pending phase */
} eddy_op_type;

/* Starts out zeroed. The primitive may use `job.link` and `value`, and read `result`. */
struct eddy_op {
  eddy_job job;
  const eddy_op_type *type;
  int64_t result; /* EDDY_PENDING from the start until completion */
  /* An operation that yields an object stores it here, and its result is 0. Otherwise a callback
   * gets the result as a number. On failure the value is dropped. */
  eddy_value value;
  eddy_error *error;
  eddy_callback *callback;
  void *data;
  struct eddy_work *work;
};

/* The operation whose `job.link` this is. */
#define EDDY_OP_OF(pointer) EDDY_CONTAINER(pointer, eddy_op, job.link)

/* Ends a pending operation. It leaves its wait list at once, and its task or callback runs later,
 * so this is safe to call from anywhere on the loop's thread. */
void eddy_op_complete(eddy_op *op, int64_t result);

/* Like eddy_op_complete(), for a failure with details. Takes over the reference. */
void eddy_op_fail(eddy_op *op, eddy_error *error);

/* The callback form. Copies the struct that `op` begins, and starts the copy. Even a result that
 * is ready at once reaches `callback` from the loop. With a NULL `callback`, the result is dropped
 * and a failure goes to the scope. Returns an id, or fails with -EPERM, -ENOMEM or -ECANCELED. */
eddy_id eddy_op_submit(const eddy_op_type *type, eddy_op *op, eddy_callback *callback, void *data);

/* Given as the callback, this makes a start fail with -ENOMEM. It is for a caller that has no
 * memory for its own part, so that the start still frees what it takes over. */
int eddy_op_no_memory(int error, eddy_value result, void *data);

/* The steps that both forms share, for building another. eddy_op_begin() opens the job, as a
 * `job_type` whose cancel function is eddy_op_cancel_job(), and runs the primitive. It returns
 * `op->result`. Once that is known, eddy_op_end() closes the job, makes the operation's error
 * current if it failed, and returns the result. eddy_op_refuse() replaces both for an operation
 * that cannot start, and returns `code`. */
int64_t eddy_op_begin(eddy_op *op, const eddy_op_type *type, const eddy_job_type *job_type);
int64_t eddy_op_end(eddy_op *op);
int64_t eddy_op_refuse(eddy_op *op, const eddy_op_type *type, int code);
void eddy_op_cancel_job(eddy_job *job);

EDDY_END_DECLS

#endif

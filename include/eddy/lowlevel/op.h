/* Operations: write one primitive, and get the task, callback and promise forms from it.
 *
 *     typedef struct { eddy_op op; gate *gate; } pass_op;
 *
 *     static int64_t pass_start(eddy_op *op) {
 *       gate *gate = ((pass_op *)op)->gate;
 *       if (gate->open)
 *         return 0;
 *       eddy_list_push(&gate->waiters, &op->runnable.link);  // later: eddy_op_complete(op, 0)
 *       return EDDY_PENDING;
 *     }
 *     static const eddy_op_type pass = {"gate", sizeof(pass_op), pass_start, .passive = true};
 *
 *     int gate_pass(gate *gate) { return eddy_op_await(&pass, &(pass_op){.gate = gate}.op); }
 *     eddy_id gate_pass_cb(gate *gate, eddy_callback *callback, void *data) {
 *       return eddy_op_submit(&pass, &(pass_op){.gate = gate}.op, callback, data);
 *     }
 *
 * steps.h is for operations of several steps. */
#ifndef EDDY_LOWLEVEL_OP_H
#define EDDY_LOWLEVEL_OP_H

#include <eddy/lowlevel/runnable.h>
#include <eddy/pool.h>

EDDY_BEGIN_DECLS

/* What a primitive returns when the result will come through eddy_op_complete(). */
#define EDDY_PENDING INT64_MIN

typedef struct eddy_op eddy_op;

typedef struct eddy_op_type {
  const char *name;
  size_t size; /* of the struct that begins with the eddy_op */
  /* The primitive. It runs before either form returns, so this is when to copy borrowed arguments.
   * Returns a result, a failure (through eddy_fail(), for a message) or EDDY_PENDING. It does not
   * complete its own operation, but may schedule its runnable, which then ends it with the result
   * 0. The runnable is open, and the operation's memory stays in place. */
  int64_t (*start)(eddy_op *op);
  /* Asks a pending operation to end. It, or something later, calls eddy_op_complete(), with
   * -ECANCELED only if nothing happened. If NULL, the operation is completed so at once. */
  void (*cancel)(eddy_op *op);
  /* Frees what the operation holds. Called exactly once, just before the caller learns the outcome,
   * even if `start` never ran. It may still set `result`, `value` and `error`. May be NULL. */
  void (*finish)(eddy_op *op);
  bool passive;     /* as for a runnable; it then completes in the pending phase */
  bool must_start;  /* starts even in a cancelled scope, and is then cancelled; for closing */
  eddy_phase phase; /* where it completes, if not in the poll or pending phase */
} eddy_op_type;

/* Starts out zeroed. The primitive may use `runnable.link` and `value`, and read `result`. */
struct eddy_op {
  eddy_runnable runnable;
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

/* The operation whose `runnable.link` this is. */
#define EDDY_OP_OF(pointer) EDDY_CONTAINER(pointer, eddy_op, runnable.link)

/* Ends a pending operation. It leaves its wait list at once, and its task or callback runs later,
 * so this is safe to call from anywhere on the loop's thread. */
void eddy_op_complete(eddy_op *op, int64_t result);

/* Like eddy_op_complete(), for a failure with details. Takes over the reference. */
void eddy_op_fail(eddy_op *op, eddy_error *error);

/* The task form. Runs the primitive on `op` in place, and suspends if need be. Returns the result;
 * on success the caller owns `op->value`. Fails with -EPERM outside a task, and with -ECANCELED,
 * before starting, in a cancelled scope. */
int64_t eddy_op_await(const eddy_op_type *type, eddy_op *op);

/* The callback form. Copies the struct that `op` begins, and starts the copy. Even a result that
 * is ready at once reaches `callback` from the loop. With a NULL `callback`, the result is dropped
 * and a failure goes to the scope. Returns an id, or fails with -EPERM, -ENOMEM or -ECANCELED. */
eddy_id eddy_op_submit(const eddy_op_type *type, eddy_op *op, eddy_callback *callback, void *data);

/* Returns the operation that `runnable` belongs to, or NULL if it is something else. */
eddy_op *eddy_runnable_op(const eddy_runnable *runnable);

/* Hands started and cancelled I/O to the kernel now, rather than at the next poll. The descriptor
 * of a cancelled eddy_wait_ready_cb() may then be closed without waiting for its callback. */
void eddy_io_submit(void);

/* For a primitive to return: EDDY_PENDING, after which `fn`'s return completes `op`, or a
 * failure. Until then `fn` may use the operation's `value` and the fields that follow the eddy_op.
 * The operation's cancel function must be eddy_work_cancel(). */
int64_t eddy_work_start(eddy_op *op, eddy_lane lane, eddy_fn *fn, void *data);

/* Like eddy_work_start(), for a call that may stall and cannot be interrupted, such as a name
 * lookup. It has a lane of its own, and neither cancelling nor freeing the loop waits for it. So
 * `fn` may touch only `data`, which must own its memory and have a drop that works on any thread.
 * Takes over `data`, which becomes the operation's value if `fn` returns 0. */
int64_t eddy_work_start_detached(eddy_op *op, eddy_fn *fn, eddy_value data);

/* Cancels an operation that was started by either function above. */
void eddy_work_cancel(eddy_op *op);

EDDY_END_DECLS

#endif

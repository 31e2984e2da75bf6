/* What the later layers of libeddy may use of this one, beyond its public headers. */
#ifndef EDDY_LOOP_PRIVATE_H
#define EDDY_LOOP_PRIVATE_H

#include "sys/completions.h"

#include <eddy/lowlevel/op.h>

/* Returns 0 if `loop` is this thread's loop. Fails with -EPERM if not. */
int eddy__loop_check(const eddy_loop *loop);

/* Like eddy__loop_check(), for an object that has room for the `loop_tag` of its context, but not
 * for a pointer. Tags repeat after 65,536 loops, and a mistake between two such goes unnoticed. */
int eddy__loop_check_tag(uint16_t loop_tag);

/* Returns the number of the present turn of this thread's loop: 0 before the first. */
uint64_t eddy__turn(void);

/* Makes `context` a child of an ancestor of its parent. Both must own the same resources. */
void eddy__context_move_up(eddy_context *context, eddy_context *ancestor);

/* A running runnable holds its context until it returns. This gives that hold up early, so that the
 * context can end meanwhile, as a task's scope does. A failure of the runnable then goes to the
 * root. */
void eddy__release_running_context(void);

/* Given as the callback, this makes a start fail with -ENOMEM. It is for a caller that has no
 * memory for its own part, so that the start still frees what it takes over. */
int eddy__op_no_memory(int error, eddy_value result, void *data);

/* The steps that both forms share, for building another. eddy__op_begin() opens the runnable, as a
 * `runnable_type` whose cancel function is eddy__op_cancel_runnable(), and runs the primitive. It
 * returns `op->result`. Once that is known, eddy__op_end() closes the runnable, makes the
 * operation's error current if it failed, and returns the result. eddy__op_refuse() replaces both
 * for an operation that cannot start, and returns `code`. */
int64_t eddy__op_begin(eddy_op *op, const eddy_op_type *type,
                       const eddy_runnable_type *runnable_type);
int64_t eddy__op_end(eddy_op *op);
int64_t eddy__op_refuse(eddy_op *op, const eddy_op_type *type, int code);
void eddy__op_cancel_runnable(eddy_runnable *runnable);

/* Batched work that must reach the kernel or another thread before the loop waits. Embed it, with
 * `link` initialised and `flush` set. `flush` runs outside any runnable, and calls no user code. */
typedef struct eddy_flusher {
  eddy_link link;
  void (*flush)(struct eddy_flusher *flusher);
} eddy_flusher;

/* Calls `flush` once, before the loop next polls or returns. Asking twice changes nothing, and
 * eddy_list_remove() on the link withdraws the request. */
void eddy__flush_soon(eddy_flusher *flusher);

/* What a loop must still do if the process exits, such as sending buffered output. */
typedef struct eddy_exit_flusher eddy_exit_flusher;

/* Has exit() call `flush`, on this loop's thread, if the flusher's count is above 0 then. `flush`
 * may block, and calls no user code. Returns NULL without memory. Free the flusher, which may be
 * NULL, from the `finish` of a loop's state. */
eddy_exit_flusher *eddy__exit_flusher_new(void (*flush)(void));
void eddy__exit_flusher_free(eddy_exit_flusher *flusher);

/* Adds `change` to the count of things to flush, which starts at 0. */
void eddy__exit_flusher_count(eddy_exit_flusher *flusher, int change);

/* With these, EDDY_AUTO keeps the memory of a closed resource for as long as a variable may point
 * to it. `closed` hears of each eddy_resource_mark_closed(). `keep` is asked before retired memory
 * is dropped, and takes it over if it returns true. */
typedef struct close_hooks {
  void (*closed)(const void *resource);
  bool (*keep)(eddy_value memory);
} close_hooks;

/* Gives them to this thread's loop, which has none until it needs them. */
void eddy__close_hooks_set(const close_hooks *hooks);

/* Returns the backend of this thread's loop, which must exist, for starting a request. */
sys_backend *eddy__backend(void);

/* True if a request may be left for the next poll, to share its system call with others. It may not
 * if a host or a virtual clock could see the delay. */
bool eddy__poll_follows_soon(void);

/* Runs the completions that are ready, without waiting. What they wake runs later, from the loop.
 * It is for a call that cannot await, and needs a request to have ended. Fails as a poll does. */
int eddy__collect_completions(void);

/* An operation that is one request to the OS. Its start function passes `request`, with
 * eddy__request_op_complete() as the completion, and its cancel function is the other one. */
typedef struct request_op {
  eddy_op op;
  sys_request request;
} request_op;

void eddy__request_op_complete(sys_request *request, int64_t result, const void *bytes);
void eddy__request_op_cancel(eddy_op *op);

#endif

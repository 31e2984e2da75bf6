/* A child's life on the loop: waiting for its exit, and stopping its group.
 *
 * Three things change independently. The child is `running` until it has been reaped. The user may
 * have `closed` the process. And a stop may be under way:
 *
 *                   stop signal                    grace is over: SIGKILL
 *     NOT_STOPPING --------------> ASKED ----------------------------------> KILLED
 *          ^                         | child and group have ended               | child has ended
 *          +-------------------------+------------------------------------------+
 *
 * "Leftovers" are members of the child's group that remain after the child itself has ended.
 *
 * - While the child is running, one request for its exit is active. The user's scope does not own
 *   that, because a cancelled child must still be reaped.
 * - `runnable` stands for the child in the user's scope: cancelling it stops the child, and the
 *   scope waits for it. It is open while the child runs, while a stop is under way, and while there
 *   are leftovers that cancelling would have to stop. It also times the grace.
 * - Only a running child has waits.
 * - Every change ends with update(), which restores these rules. That frees the process once it is
 *   closed and its runnable is too, which may be long after eddy_process_close(). */
#include "../unreferenced.h"
#include "shared_streams.h"
#include "sys/processes.h"
#include "sys/signals.h"

#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>

#define DEFAULT_GRACE EDDY_SECONDS(2)

/* No event tells that a group has become empty, so during the grace we look again. */
#define GROUP_CHECK_PERIOD EDDY_MS(5)

struct eddy_process {
  eddy_resource resource; /* first, for EDDY_AUTO */
  eddy_runnable runnable;
  sys_child *child;
  pid_t pid;
  piped_input *inputs;
  eddy_link waits;
  eddy_exit exit;
  eddy_time grace, kill_at;
  int stop_signal;
  enum { NOT_STOPPING, ASKED, KILLED } stopping;
  bool has_group, kill_leftovers, outlive;
  bool running, referenced, closed;
};

pid_t eddy_process_pid(const eddy_process *process) { return process->pid; }

eddy_exit eddy_process_exit(const eddy_process *process) { return process->exit; }

static int signal_child(eddy_process *process, int signal) {
  return process->running ? eddy__sys_child_signal(process->child, signal) : -ESRCH;
}

int eddy_process_signal(eddy_process *process, int signal) {
  return eddy_resource_check(&process->resource) ?: signal_child(process, signal);
}

/* Once the group has been seen empty, it is never looked at again: its number may be reused. */
static bool has_leftovers(eddy_process *process) {
  if (process->running)
    return false;
  process->has_group = process->has_group && eddy__sys_group_has_members(process->child);
  return process->has_group;
}

static int signal_group(eddy_process *process, int signal) {
  if (process->running ? !process->has_group : !has_leftovers(process))
    return signal_child(process, signal);
  int result = eddy__sys_group_signal(process->child, signal);
  return result == -ESRCH ? signal_child(process, signal) : result;
}

int eddy_process_signal_group(eddy_process *process, int signal) {
  return eddy_resource_check(&process->resource) ?: signal_group(process, signal);
}

/* For the calls that cannot return a failure. */
static bool is_misused(const eddy_process *process) {
  return eddy_resource_check(&process->resource) < 0 && eddy_print_mistake(-EBADF) < 0;
}

static void time_grace(eddy_process *process) {
  eddy_runnable_set_referenced(&process->runnable, true);
  eddy_time next = process->running ? EDDY_FOREVER : eddy_deadline(GROUP_CHECK_PERIOD);
  if (process->stopping == ASKED)
    eddy_runnable_schedule_at(&process->runnable,
                              next < process->kill_at ? next : process->kill_at);
}

/* Brings the runnable in line with the state, after any change. May free a closed process. */
static void update(eddy_process *process) {
  eddy_runnable *runnable = &process->runnable;
  assert(runnable->context || (!process->running && !process->stopping));
  assert(process->running || (eddy_list_empty(&process->waits) && !process->inputs));
  bool leftovers = has_leftovers(process);
  if (!process->running && (!leftovers || process->stopping == KILLED))
    process->stopping = NOT_STOPPING;

  if (process->stopping) {
    time_grace(process);
  } else if (process->running || (leftovers && !process->closed && !runnable->cancelled)) {
    eddy_runnable_unschedule(runnable);
    eddy_runnable_set_referenced(runnable, process->running && process->referenced);
  } else {
    if (runnable->context)
      eddy_runnable_close(runnable);
    eddy__sys_child_disown(process->child);
    if (process->closed) {
      eddy__sys_child_free(process->child);
      eddy_resource_retire(eddy_pointer(process, free));
    }
  }
}

static void ask_to_stop(eddy_process *process) {
  if (process->stopping || signal_group(process, process->stop_signal) == -ESRCH)
    return;
  /* A suspended process would not act on the request. */
  signal_group(process, SYS_SIGNAL_CONTINUE);
  process->kill_at = eddy_deadline(process->grace);
  if (process->runnable.context)
    process->stopping = ASKED;
}

void eddy_process_stop(eddy_process *process) {
  if (is_misused(process))
    return;
  ask_to_stop(process);
  update(process);
}

/* The child itself is signalled too, in case it has moved to another group. */
static void kill_all(eddy_process *process) {
  signal_group(process, SYS_SIGNAL_KILL);
  signal_child(process, SYS_SIGNAL_KILL);
}

static int check_grace(eddy_runnable *runnable) {
  eddy_process *process = EDDY_CONTAINER(runnable, eddy_process, runnable);
  assert(process->stopping);
  if (eddy_now() >= process->kill_at) {
    kill_all(process);
    process->stopping = KILLED;
  }
  update(process);
  return 0;
}

static void on_cancelled(eddy_runnable *runnable) {
  eddy_process *process = EDDY_CONTAINER(runnable, eddy_process, runnable);
  process->referenced = false;
  if (process->outlive) {
    /* The child runs on, so its runnable must leave the scope, or that would wait for it. */
    eddy_runnable_close(runnable);
    eddy_runnable_open(runnable, runnable->type, eddy_context_background());
  } else {
    ask_to_stop(process);
  }
  update(process);
}

static void end_waits(eddy_process *process, int result) {
  while (!eddy_list_empty(&process->waits))
    eddy_op_complete(EDDY_OP_OF(process->waits.next), result);
}

static int on_ended(int error, eddy_value ready, void *data) {
  eddy_process *process = data;
  assert(process->running);
  /* If the wait has failed, nobody would reap the child, so it is killed. Its exit is then the
   * failure, so that it does not seem to have died by itself. */
  if (error && !process->outlive) {
    kill_all(process);
    eddy__sys_child_reap(process->child);
  }
  process->exit = error ? (eddy_exit){.code = error} : eddy__sys_child_reap(process->child);
  process->running = false;
  if (error && process->outlive)
    eddy__piped_inputs_detach(process->inputs);
  eddy__piped_inputs_end(process->inputs);
  process->inputs = NULL;
  end_waits(process, process->exit.code);
  if (process->kill_leftovers)
    ask_to_stop(process);
  update(process);
  return 0;
}

/* Returns the context of the request for the child's exit. That is the background, which nothing
 * cancels. But freeing the loop would then wait for a child with `outlive`, so that one gets the
 * root: it is reaped if it ends while the loop lasts, and left alone afterwards. */
static eddy_context *watching_context(const eddy_process *process) {
  if (!process->outlive)
    return eddy_context_background();
  eddy_context *context = eddy_context_current();
  while (context->parent && context->parent->parent)
    context = context->parent;
  return context;
}

static void close_resource(eddy_resource *resource) {
  eddy_process_close(EDDY_CONTAINER(resource, eddy_process, resource));
}

typedef struct exit_op {
  request_op base;
  const sys_child *child;
} exit_op;

static int64_t start_exit_wait(eddy_op *op) {
  exit_op *self = (exit_op *)op;
  return eddy__sys_child_wait(eddy__backend(), &self->base.request, self->child);
}

static int spawn(eddy_process *process, const char *const *argv,
                 const eddy_process_options *options) {
  if (!argv || !argv[0])
    return eddy_fail(-EINVAL, "cannot run an empty list of arguments");
  for (size_t i = 1; i < options->keep_count; i++)
    if (options->keep[i] < options->keep[i - 1])
      return eddy_fail(-EINVAL, "the descriptors to keep must be in ascending order");
  const char *step;
  process->pid = eddy__sys_child_spawn(argv, options, &process->child, &step);
  if (process->pid > 0)
    return 0;
  return eddy_fail(process->pid, "cannot %s '%s': %s", step, options->program ?: argv[0],
                   eddy__sys_error_text(process->pid));
}

static int spawn_and_watch(eddy_process *process, const char *const *argv,
                           const eddy_process_options *options) {
  static const eddy_op_type type = {"process exit", sizeof(exit_op), start_exit_wait,
                                    .cancel = eddy__request_op_cancel};
  int result = spawn(process, argv, options);
  if (result < 0)
    return result;
  exit_op wait = {.child = process->child};
  eddy_id id = submit_unreferenced(watching_context(process), &type, &wait.base, on_ended, process);
  if (id > 0)
    return 0;
  kill_all(process);
  eddy__sys_child_reap(process->child);
  eddy__sys_child_free(process->child);
  return (int)id;
}

int(eddy_process_start)(const char *const *argv, const eddy_process_options *options,
                        eddy_process **process) {
  static const eddy_runnable_type type = {"process", check_grace, .cancel = on_cancelled};
  static const eddy_process_options defaults;
  if (!options)
    options = &defaults;
  *process = NULL;
  eddy_context *context = eddy_context_current();
  if (!context || context->cancelled)
    return context ? -ECANCELED : -EPERM;
  eddy_process *self = malloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (eddy_process){
      .exit = {.code = -EAGAIN},
      .grace = options->grace ? options->grace : DEFAULT_GRACE,
      .stop_signal = options->stop_signal ? options->stop_signal : SYS_SIGNAL_TERMINATE,
      .has_group = options->group != EDDY_GROUP_SHARED,
      .kill_leftovers = options->kill_leftovers,
      .outlive = options->outlive,
      .running = true,
      .referenced = true,
  };
  eddy_list_init(&self->waits);
  eddy_process_options adjusted = *options;
  int result =
      eddy__share_streams(&adjusted, &self->inputs) ?: spawn_and_watch(self, argv, &adjusted);
  if (result < 0) {
    eddy__piped_inputs_end(self->inputs);
    free(self);
    return result;
  }
  eddy_runnable_open(&self->runnable, &type, context);
  eddy_resource_open(&self->resource, "process", close_resource);
  *process = self;
  return 0;
}

void eddy_process_set_referenced(eddy_process *process, bool referenced) {
  if (is_misused(process))
    return;
  process->referenced = referenced;
  update(process);
}

static int descriptor_or_failure(sys_handle pipe) {
  return sys_handle_is_open(pipe) ? sys_descriptor_of(pipe) : -EBADF;
}

int eddy_process_take_descriptor(eddy_process *process, size_t index) {
  return eddy_resource_check(&process->resource)
             ?: descriptor_or_failure(eddy__sys_child_take_pipe(process->child, index));
}

int(eddy_process_take_stream)(eddy_process *process, size_t index, eddy_stream **stream) {
  int fd = eddy_resource_check(&process->resource)
               ?: descriptor_or_failure(eddy__sys_child_pipe(process->child, index));
  int result = fd < 0 ? fd : eddy_stream_adopt(fd, stream);
  if (result >= 0)
    eddy__sys_child_take_pipe(process->child, index);
  return result;
}

void eddy_process_close(eddy_process *process) {
  if (!process || eddy_resource_mark_closed(&process->resource) < 0)
    return;
  end_waits(process, -ECANCELED);
  if (process->running && !process->outlive)
    ask_to_stop(process);
  eddy__sys_child_close_pipes(process->child);
  process->closed = true;
  process->referenced = false;
  update(process);
}

typedef struct wait_op {
  eddy_op op;
  eddy_process *process;
} wait_op;

static int64_t start_wait(eddy_op *op) {
  eddy_process *process = ((wait_op *)op)->process;
  if (eddy_resource_check(&process->resource) < 0)
    return -EBADF;
  if (!process->running)
    return process->exit.code;
  eddy_list_push(&process->waits, &op->runnable.link);
  return EDDY_PENDING;
}

static const eddy_op_type wait_type = {"process wait", sizeof(wait_op), .start = start_wait};

int(eddy_process_wait)(eddy_process *process) {
  return (int)eddy_op_await(&wait_type, &(wait_op){.process = process}.op);
}

eddy_id(eddy_process_wait_cb)(eddy_process *process, eddy_callback *callback, void *data) {
  return eddy_op_submit(&wait_type, &(wait_op){.process = process}.op, callback, data);
}

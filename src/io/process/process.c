/* A child's life on the loop: reaping it through its pidfd, and stopping its group. */
#include "../housekeeping.h"
#include "launch.h"
#include "loan.h"

#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <stdlib.h>

#define DEFAULT_GRACE EDDY_SECONDS(2)

/* No event tells that a group has become empty, so during the grace we look again. */
#define GROUP_CHECK_PERIOD EDDY_MS(5)

enum { SIGNAL_EXIT_BASE = 128 };

struct eddy_process {
  eddy_resource resource; /* first, for EDDY_AUTO */
  /* Stands for the child in its scope, and times the grace. Open while there is any to stop. */
  eddy_runnable runnable;
  child child;
  loan *loan;
  eddy_link waits;
  eddy_exit exit;
  eddy_time grace, kill_at;
  int stop_signal;
  enum { NOT_STOPPING, ASKED, KILLED } stopping;
  bool has_group, kill_leftovers, outlive;
  bool running, referenced, closed;
};

pid_t eddy_process_pid(const eddy_process *process) { return process->child.pid; }

eddy_exit eddy_process_exit(const eddy_process *process) { return process->exit; }

static int signal_child(eddy_process *process, int signal) {
  return process->running ? eddy__child_signal(&process->child, signal) : -ESRCH;
}

int eddy_process_signal(eddy_process *process, int signal) {
  return eddy_resource_check(&process->resource) ?: signal_child(process, signal);
}

static bool exists(pid_t target) { return kill(target, 0) == 0 || errno == EPERM; }

/* True if the child has ended and others of its group have not. The number cannot be reused while
 * they last, so a process that has it shows that they are gone, and the group is a stranger's. */
static bool has_leftovers(eddy_process *process) {
  pid_t pid = process->child.pid;
  if (process->running)
    return false;
  process->has_group = process->has_group && exists(-pid) && !exists(pid);
  return process->has_group;
}

static int signal_group(eddy_process *process, int signal) {
  if (process->running ? !process->has_group : !has_leftovers(process))
    return signal_child(process, signal);
  if (kill(-process->child.pid, signal) == 0)
    return 0;
  return errno == ESRCH ? signal_child(process, signal) : -errno;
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
static void settle(eddy_process *process) {
  eddy_runnable *runnable = &process->runnable;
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
    tether_untie(&process->child.tether);
    if (process->closed) {
      eddy__child_release(&process->child);
      eddy_resource_retire(eddy_pointer(process, free));
    }
  }
}

static void ask_to_stop(eddy_process *process) {
  if (process->stopping || signal_group(process, process->stop_signal) == -ESRCH)
    return;
  /* A suspended process would not act on the request. */
  signal_group(process, SIGCONT);
  process->kill_at = eddy_deadline(process->grace);
  if (process->runnable.context)
    process->stopping = ASKED;
}

void eddy_process_stop(eddy_process *process) {
  if (is_misused(process))
    return;
  ask_to_stop(process);
  settle(process);
}

/* The child itself is signalled too, in case it has moved to another group. */
static void kill_all(eddy_process *process) {
  signal_group(process, SIGKILL);
  signal_child(process, SIGKILL);
}

static int check_grace(eddy_runnable *runnable) {
  eddy_process *process = EDDY_CONTAINER(runnable, eddy_process, runnable);
  if (eddy_now() >= process->kill_at) {
    kill_all(process);
    process->stopping = KILLED;
  }
  settle(process);
  return 0;
}

static void give_up(eddy_runnable *runnable) {
  eddy_process *process = EDDY_CONTAINER(runnable, eddy_process, runnable);
  process->referenced = false;
  if (process->outlive) {
    /* A scope would wait for a runnable that it has cancelled. */
    eddy_runnable_close(runnable);
    eddy_runnable_open(runnable, runnable->type, eddy_context_background());
  } else {
    ask_to_stop(process);
  }
  settle(process);
}

static eddy_exit reap(const child *ended) {
  siginfo_t info = {0};
  int result = eddy__child_reap(ended, &info);
  if (result < 0)
    return (eddy_exit){.code = result};
  if (info.si_code == CLD_EXITED)
    return (eddy_exit){.code = info.si_status};
  return (eddy_exit){SIGNAL_EXIT_BASE + info.si_status, info.si_status};
}

static void end_waits(eddy_process *process, int result) {
  while (!eddy_list_empty(&process->waits))
    eddy_op_complete(EDDY_OP_OF(process->waits.next), result);
}

static int on_ended(int error, eddy_value ready, void *data) {
  eddy_process *process = data;
  /* A child that we can no longer watch must not run on, nor seem to have died by itself. */
  if (error && !process->outlive) {
    kill_all(process);
    reap(&process->child);
  }
  process->exit = error ? (eddy_exit){.code = error} : reap(&process->child);
  process->running = false;
  if (error && process->outlive)
    eddy__loan_hand_over(process->loan);
  eddy__loan_end(process->loan);
  close(process->child.pidfd);
  process->child.pidfd = -1;
  end_waits(process, process->exit.code);
  if (process->kill_leftovers)
    ask_to_stop(process);
  settle(process);
  return 0;
}

/* Stopping a child needs a watch that nothing cancels. One that may outlive the loop is watched
 * from the root instead, so that it is reaped while the loop lasts and let go when that ends. */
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

static int launch_and_watch(eddy_process *process, const char *const *argv,
                            const eddy_process_options *options) {
  int result = eddy__launch(argv, options, &process->child);
  if (result < 0)
    return result;
  eddy_id id =
      eddy__when_readable(watching_context(process), process->child.pidfd, on_ended, process);
  if (id > 0)
    return 0;
  kill_all(process);
  reap(&process->child);
  eddy__child_release(&process->child);
  return (int)id;
}

int(eddy_process_start)(const char *const *argv, const eddy_process_options *options,
                        eddy_process **process) {
  static const eddy_runnable_type type = {"process", check_grace, .cancel = give_up};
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
      .stop_signal = options->stop_signal ? options->stop_signal : SIGTERM,
      .has_group = options->group != EDDY_GROUP_SHARED,
      .kill_leftovers = options->kill_leftovers,
      .outlive = options->outlive,
      .running = true,
      .referenced = true,
  };
  eddy_list_init(&self->waits);
  eddy_process_options lent = *options;
  int result = eddy__loan_begin(&lent, &self->loan) ?: launch_and_watch(self, argv, &lent);
  if (result < 0) {
    eddy__loan_end(self->loan);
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
  settle(process);
}

static int take_descriptor(eddy_process *process, size_t index) {
  if (index >= process->child.slot_count || process->child.slots[index].our_end < 0)
    return -EBADF;
  int fd = process->child.slots[index].our_end;
  process->child.slots[index].our_end = -1;
  return fd;
}

int eddy_process_take_descriptor(eddy_process *process, size_t index) {
  return eddy_resource_check(&process->resource) ?: take_descriptor(process, index);
}

int(eddy_process_take_stream)(eddy_process *process, size_t index, eddy_stream **stream) {
  int fd = eddy_process_take_descriptor(process, index);
  int result = fd < 0 ? fd : eddy_stream_adopt(fd, stream);
  if (fd >= 0 && result < 0)
    process->child.slots[index].our_end = fd;
  return result;
}

void eddy_process_close(eddy_process *process) {
  if (!process || eddy_resource_mark_closed(&process->resource) < 0)
    return;
  end_waits(process, -ECANCELED);
  if (process->running && !process->outlive)
    ask_to_stop(process);
  for (size_t i = 0; i < process->child.slot_count; i++) {
    int fd = take_descriptor(process, i);
    if (fd >= 0)
      close(fd);
  }
  process->closed = true;
  process->referenced = false;
  settle(process);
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

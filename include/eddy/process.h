/* Child processes. No shell is involved unless it is the program.
 *
 *     eddy_process_output *output;
 *     EDDY_TRY(eddy_process_run((const char *[]){"git", "status", NULL}, NULL, &output));
 *     fputs(output->out.data, stdout);
 *     free(output);
 *
 * By default a child leads a process group of its own, and belongs to the scope that started it:
 * the scope waits for it, and cancelling stops the group, politely and then by force. If this
 * process dies, even by SIGKILL, the kernel kills the group. A child gets only the descriptors that
 * are named for it, no blocked signals and no ignored ones. eddy leaves SIGCHLD alone, and reaps
 * only its own children. */
#ifndef EDDY_PROCESS_H
#define EDDY_PROCESS_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

struct eddy_stream;

typedef enum eddy_stdio_kind {
  EDDY_STDIO_DEFAULT, /* 0 to 2: as the starting function says; above: closed */
  EDDY_STDIO_INHERIT, /* this process's descriptor of the same number */
  EDDY_STDIO_NULL,    /* /dev/null */
  EDDY_STDIO_PIPE,    /* a new pipe, which the child reads if it is 0 and otherwise writes */
  EDDY_STDIO_SOCKET,  /* a new pair of unix sockets, for both directions */
  EDDY_STDIO_FD,      /* a copy of `fd`, which stays the caller's */
  EDDY_STDIO_OUTPUT,  /* whatever the child's descriptor 1 is, as with 2>&1 */
} eddy_stdio_kind;

typedef struct eddy_stdio {
  eddy_stdio_kind kind;
  int fd;
} eddy_stdio;

typedef enum eddy_process_group {
  EDDY_GROUP_NEW,     /* a new group, whose id is the child's pid */
  EDDY_GROUP_SHARED,  /* ours: it can read the terminal, and signals reach the child alone */
  EDDY_GROUP_SESSION, /* a new session and group, with no terminal */
  /* As EDDY_GROUP_NEW, but opening /dev/tty fails. There, a prompt would stop the child for good.
   */
  EDDY_GROUP_NO_TERMINAL,
} eddy_process_group;

/* Nothing here is used after the start has returned. */
typedef struct eddy_process_options {
  /* Default: argv[0]. Without a slash, it is sought in the PATH of the child's environment. */
  const char *program;
  const char *const *environment; /* "NAME=value" up to a NULL; default: ours */
  const char *directory;          /* entered before the program is sought */
  const eddy_stdio *stdio;        /* the child's descriptors, from 0 */
  size_t stdio_count;
  /* Further descriptors of ours, in ascending order, that stay open in the child under their own
   * numbers, unless they are close-on-exec. Numbers that `stdio` covers are passed over. */
  const int *keep;
  size_t keep_count;
  eddy_process_group group;
  bool set_uid, set_gid; /* either also drops the supplementary groups, if that is allowed */
  uid_t uid;
  gid_t gid;
  int stop_signal;     /* the polite request to stop; default: SIGTERM */
  eddy_time grace;     /* from then until SIGKILL; default: 2 seconds */
  bool kill_leftovers; /* when the child ends, the rest of its group is stopped too */
  bool outlive;        /* cancelling, closing and our own death all leave the child running */
} eddy_process_options;

/* How a child ended. */
typedef struct eddy_exit {
  int code;   /* its exit status, or as in a shell 128 plus `signal` */
  int signal; /* what killed it, or 0 */
} eddy_exit;

typedef struct eddy_process eddy_process;

/* Starts `argv`, which ends with NULL, and returns once the program has been executed. Descriptors
 * 0 to 2 are inherited by default, but in a new group, which could not read a terminal, /dev/null
 * replaces one as the input. The caller closes the process. Fails with what exec or a step before
 * it did, such as -ENOENT or -EACCES, or with -ECANCELED in a cancelled scope.
 *
 * The child's descriptors block. For a connected socket, that clears O_NONBLOCK for the caller too.
 * One from eddy_stream_descriptor() takes the stream's unread input along if it is the child's 0.
 * Elsewhere the start fails with -EBUSY if the stream has output that cannot be sent at once. */
int eddy_process_start(const char *const *argv, const eddy_process_options *options,
                       eddy_process **process);
#define eddy_process_start(...) EDDY_SITED(eddy_process_start, __VA_ARGS__)

/* Returns the child's pid, which is also its group's id unless the group is shared. */
pid_t eddy_process_pid(const eddy_process *process);

/* Hand the caller our end of the child's pipe or socket `index`, as a blocking descriptor or as a
 * stream. Both fail with -EBADF if there is none, or it has been taken. */
int eddy_process_take_descriptor(eddy_process *process, size_t index);
int eddy_process_take_stream(eddy_process *process, size_t index, struct eddy_stream **stream);
#define eddy_process_take_stream(...) EDDY_SITED(eddy_process_take_stream, __VA_ARGS__)

/* Waits for the child to end, and returns the `code` of its eddy_exit. Any number may wait, also
 * afterwards. Cancelling only the wait leaves the child alone. Fails with -ECHILD if the host
 * reaped it, by ignoring SIGCHLD or with waitpid(-1). */
int eddy_process_wait(eddy_process *process);
#define eddy_process_wait(...) EDDY_SITED(eddy_process_wait, __VA_ARGS__)
eddy_id eddy_process_wait_cb(eddy_process *process, eddy_callback *callback, void *data);
#define eddy_process_wait_cb(...) EDDY_SITED(eddy_process_wait_cb, __VA_ARGS__)

/* Returns how the child ended. Until that is known, `code` is negative. */
eddy_exit eddy_process_exit(const eddy_process *process);

/* Send `signal` to the child, or to all of its group, which may outlast it. Both fail with -ESRCH
 * if nobody is left. */
int eddy_process_signal(eddy_process *process, int signal);
int eddy_process_signal_group(eddy_process *process, int signal);

/* Sends the group the stop signal, and SIGKILL if any of it is left after the grace. */
void eddy_process_stop(eddy_process *process);

/* Says whether the loop and the scope wait for the child. A wait has its own eddy_unref(). */
void eddy_process_set_referenced(eddy_process *process, bool referenced);

/* Stops a child that still runs, closes the ends that were not taken, and frees the process. It
 * does not wait: the child's scope does. Waits on it fail with -ECANCELED. NULL is allowed. */
void eddy_process_close(eddy_process *process);

/* What happens when a child writes more than the limit. */
typedef enum eddy_overflow {
  EDDY_OVERFLOW_FAIL,       /* it is stopped, and the run fails with -EFBIG */
  EDDY_OVERFLOW_STOP,       /* it is stopped, and the start is kept, to 64 KiB past the limit */
  EDDY_OVERFLOW_KEEP_START, /* it runs on */
  EDDY_OVERFLOW_KEEP_END,
} eddy_overflow;

typedef struct eddy_process_run_options {
  eddy_process_options process;
  const void *input; /* borrowed until the end; the child need not read it all */
  size_t input_size;
  size_t output_limit; /* on each of the two outputs; default: 64 MiB */
  eddy_overflow overflow;
  bool shared_limit; /* the child is also stopped, if `overflow` says so, once both together pass it
                      */
  eddy_time timeout; /* stops the child after this long; the output so far is still given */
  /* Called once the child runs, before anything else happens on the loop. It must not await. */
  void (*on_start)(pid_t pid, void *data);
  void *data;
} eddy_process_run_options;

typedef struct eddy_captured {
  const char *data; /* followed by a zero byte */
  size_t size;
  bool truncated;
} eddy_captured;

/* One block of memory, freed with free(). */
typedef struct eddy_process_output {
  pid_t pid;
  eddy_exit exit;
  bool timed_out;
  eddy_captured out, err;
} eddy_process_output;

/* Runs a child until it has ended and its outputs are closed. By default, its input is `input` and
 * both outputs are captured. A child that fails is no failure here: look at `exit`. If cancelled,
 * this returns only once the group has ended or been killed; `outlive` is ignored. Fails as
 * eddy_process_start() and eddy_process_wait() do. */
int eddy_process_run(const char *const *argv, const eddy_process_run_options *options,
                     eddy_process_output **output);
#define eddy_process_run(...) EDDY_SITED(eddy_process_run, __VA_ARGS__)
eddy_id eddy_process_run_cb(const char *const *argv, const eddy_process_run_options *options,
                            eddy_callback *callback, void *data);
#define eddy_process_run_cb(...) EDDY_SITED(eddy_process_run_cb, __VA_ARGS__)

/* Like eddy_process_run(), but blocks the thread. Any thread, with or without a loop. `on_start`
 * is called on another thread. */
int eddy_process_run_sync(const char *const *argv, const eddy_process_run_options *options,
                          eddy_process_output **output);

EDDY_END_DECLS

#endif

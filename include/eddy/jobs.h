/* Durable job queues, in a SQLite file or on Redis. Link with libeddy-jobs.
 *
 *     static int shout(eddy_jobs_attempt *attempt, void *data) {
 *       const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
 *       return eddy_jobs_write(attempt, job->item, job->item_size);
 *     }
 *
 *     EDDY_TRY(eddy_jobs_open("jobs.db", NULL, &store));
 *     EDDY_TRY(eddy_jobs_queue_get(store, "words", &queue));
 *     EDDY_TRY(eddy_jobs_add(queue, &(eddy_jobs_spec){.item = "hi", .item_size = 2}, 1, NULL));
 *     EDDY_TRY(eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = shout, .drain = true}));
 *
 * Delivery is at least once: a job may run again after a crash, but gets one result. Commands that
 * a handler starts through process.h die with the worker, and so do not run on beside their reruns.
 *
 * Whatever reaches the store can also fail with -ENOSPC if the disk or Redis is full, -ENOTCONN
 * if Redis stays away, -EPROTO if the store has a newer format, -EIO or -ENOMEM. A call that fails
 * or is cancelled may have taken effect, in whole or in part. Callback forms copy their arguments,
 * and get what the task form returns or yields. Moments are nanoseconds since 1970 on the store's
 * clock. */
#ifndef EDDY_JOBS_H
#define EDDY_JOBS_H

#include <eddy/error.h>

EDDY_BEGIN_DECLS

#define EDDY_JOBS_NAME_MAX 255              /* bytes in a queue's name or a job's id */
#define EDDY_JOBS_ITEM_MAX (1 << 20)        /* bytes in an item */
#define EDDY_JOBS_OUTPUT_DEFAULT (16 << 20) /* bytes of a job's output */
#define EDDY_JOBS_OUTPUT_MAX (256 << 20)
#define EDDY_JOBS_LOG_MAX (64 << 10) /* bytes kept from the end of a log */

/* Stores and queues */

typedef struct eddy_jobs_store eddy_jobs_store;
typedef struct eddy_jobs_queue eddy_jobs_queue;

typedef struct eddy_jobs_store_options {
  bool must_exist;    /* a missing SQLite file is -ENOENT, and is not created */
  eddy_time patience; /* how long a call waits for an absent Redis or a locked file; default 30 s */
} eddy_jobs_store_options;

/* Opens a SQLite file by its path, or redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], which
 * may name several nodes of a Cluster, with commas between. docs/job-stores.md has the options that
 * may follow. A new file is private. The caller closes the store. Fails at once if Redis cannot be
 * reached, with -EINVAL for a bad URL or a file that is no job store, -EACCES for a wrong password
 * or a missing permission, -ENOTSUP for a server that could lose jobs, and -EBUSY for another
 * host's file on a network file system. No message holds the password. */
int eddy_jobs_open(const char *location, const eddy_jobs_store_options *options,
                   eddy_jobs_store **store);
#define eddy_jobs_open(...) EDDY_SITED(eddy_jobs_open, __VA_ARGS__)
eddy_id eddy_jobs_open_cb(const char *location, const eddy_jobs_store_options *options,
                          eddy_callback *callback, void *data);
#define eddy_jobs_open_cb(...) EDDY_SITED(eddy_jobs_open_cb, __VA_ARGS__)

/* Gives up the store and its queues. Calls under way, workers and inputs keep it open until they
 * end. NULL is allowed. */
void eddy_jobs_close(eddy_jobs_store *store);

/* Returns the location without its password, borrowed from the store. */
const char *eddy_jobs_store_name(const eddy_jobs_store *store);

/* Yields the queue called `name`, borrowed from the store. It does not wait: a queue comes to exist
 * when it is first written to. Fails with -EINVAL for an empty or overlong name. */
int eddy_jobs_queue_get(eddy_jobs_store *store, const char *name, eddy_jobs_queue **queue);

/* Returns the queue's name, borrowed from the store. */
const char *eddy_jobs_queue_name(const eddy_jobs_queue *queue);

typedef struct eddy_jobs_names {
  size_t count;
  const char **names;
} eddy_jobs_names;

/* Yields the names of the store's queues, the one last added to first. Free with free(). */
int eddy_jobs_list_queues(eddy_jobs_store *store, eddy_jobs_names **names);
#define eddy_jobs_list_queues(...) EDDY_SITED(eddy_jobs_list_queues, __VA_ARGS__)
eddy_id eddy_jobs_list_queues_cb(eddy_jobs_store *store, eddy_callback *callback, void *data);
#define eddy_jobs_list_queues_cb(...) EDDY_SITED(eddy_jobs_list_queues_cb, __VA_ARGS__)

/* Like eddy_jobs_list_queues(), for the names that start with `prefix`, in alphabetical order. It
 * does not look into the queues, which on Redis takes a call for each. */
int eddy_jobs_find_queues(eddy_jobs_store *store, const char *prefix, eddy_jobs_names **names);
#define eddy_jobs_find_queues(...) EDDY_SITED(eddy_jobs_find_queues, __VA_ARGS__)

/* Deletes the queue from the store, with its jobs, results and limits. Fails with -EBUSY, deleting
 * nothing, while it has a worker or an open input. */
int eddy_jobs_remove_queue(eddy_jobs_queue *queue);
#define eddy_jobs_remove_queue(...) EDDY_SITED(eddy_jobs_remove_queue, __VA_ARGS__)

/* Adding */

/* How a job is tried. A zero field of a job's means its worker's, and of a worker's the default. */
typedef struct eddy_jobs_policy {
  int32_t retries;   /* further attempts after a failure; default, or if negative, none */
  eddy_time backoff; /* before the first retry; default 1 s. It doubles each time, up to an hour or
                        itself, and each wait is lengthened by up to half at random. */
  eddy_time timeout; /* for one attempt; default none */
} eddy_jobs_policy;

typedef struct eddy_jobs_spec {
  const void *item; /* any bytes */
  size_t item_size;
  const char *id;   /* if the queue has a job with this id, in any state, nothing is added */
  int32_t priority; /* higher runs first; equals run in the order they were added */
  eddy_time delay;
  eddy_jobs_policy policy;
} eddy_jobs_spec;

/* Adds jobs, and returns how many were new once they would survive the death of any process. Calls
 * that overlap share commits. `numbers` may be NULL; otherwise it gets each job's number, and must
 * last until the call ends. Fails, adding nothing, with -E2BIG or -EINVAL for a bad spec. */
int64_t eddy_jobs_add(eddy_jobs_queue *queue, const eddy_jobs_spec *specs, size_t count,
                      int64_t *numbers);
#define eddy_jobs_add(...) EDDY_SITED(eddy_jobs_add, __VA_ARGS__)
eddy_id eddy_jobs_add_cb(eddy_jobs_queue *queue, const eddy_jobs_spec *specs, size_t count,
                         int64_t *numbers, eddy_callback *callback, void *data);
#define eddy_jobs_add_cb(...) EDDY_SITED(eddy_jobs_add_cb, __VA_ARGS__)

/* An input makes a queue hold exactly one list of items, resuming by content. An item that an
 * earlier input held keeps its job, with that job's priority and policy: if done it is skipped, and
 * if it failed, waits for a retry or was cancelled it starts anew. Equal items are separate jobs.
 * Jobs that are left out are shelved: they neither run nor count, until an input names them again.
 * Memory use is constant. */
typedef struct eddy_jobs_input eddy_jobs_input;

typedef struct eddy_jobs_input_options {
  bool fresh; /* first deletes the jobs of earlier inputs with this recipe, shelved ones too */
  bool wait;  /* waits for another input to be closed, instead of failing with -EBUSY */
  /* Says how items are worked, such as a command line. An item finds only a job that was added
   * with the same recipe. May be NULL. */
  const char *recipe;
} eddy_jobs_input_options;

/* Shelves every job, and yields an empty input. A queue has one input at a time, so keep it open
 * until the results are read. Fails with -EEXIST if the queue holds jobs from eddy_jobs_add().
 * If the input loses the queue to another, as after a long suspension, this store's workers and
 * readers of the queue fail with -ESTALE. */
int eddy_jobs_input_open(eddy_jobs_queue *queue, const eddy_jobs_input_options *options,
                         eddy_jobs_input **input);
#define eddy_jobs_input_open(...) EDDY_SITED(eddy_jobs_input_open, __VA_ARGS__)
eddy_id eddy_jobs_input_open_cb(eddy_jobs_queue *queue, const eddy_jobs_input_options *options,
                                eddy_callback *callback, void *data);
#define eddy_jobs_input_open_cb(...) EDDY_SITED(eddy_jobs_input_open_cb, __VA_ARGS__)

/* Appends items, best some thousands at a time, and returns how many of them were skipped. The
 * specs' ids are ignored. Until it succeeds, this store's pages end before them. Fails as
 * eddy_jobs_add() does, and with -EBUSY during another call. */
int64_t eddy_jobs_input_add(eddy_jobs_input *input, const eddy_jobs_spec *specs, size_t count);
#define eddy_jobs_input_add(...) EDDY_SITED(eddy_jobs_input_add, __VA_ARGS__)
eddy_id eddy_jobs_input_add_cb(eddy_jobs_input *input, const eddy_jobs_spec *specs, size_t count,
                               eddy_callback *callback, void *data);
#define eddy_jobs_input_add_cb(...) EDDY_SITED(eddy_jobs_input_add_cb, __VA_ARGS__)

/* Appends the jobs of its recipe that are done in another queue of the same store, shelved ones
 * too, with their results. A later input finds them as it would have there. The input must be on an
 * empty queue. Returns how many they are. Fails as eddy_jobs_input_add() does. */
int64_t eddy_jobs_input_copy(eddy_jobs_input *input, eddy_jobs_queue *from);
#define eddy_jobs_input_copy(...) EDDY_SITED(eddy_jobs_input_copy, __VA_ARGS__)

/* Bounds the store under an input that has no end. Deletes the jobs of the input's first `count`
 * items, as far as each has ended at least `older_than` ago, and returns how many it deleted. A
 * later input runs those items again. Fails as eddy_jobs_input_add() does. */
int64_t eddy_jobs_input_trim(eddy_jobs_input *input, int64_t count, eddy_time older_than);
#define eddy_jobs_input_trim(...) EDDY_SITED(eddy_jobs_input_trim, __VA_ARGS__)

/* Frees the input, on which no call may be under way. Its jobs stay. NULL is allowed. */
void eddy_jobs_input_close(eddy_jobs_input *input);

/* Like eddy_jobs_input_close(), but the input counts as interrupted, as if this process had died.
 */
void eddy_jobs_input_abandon(eddy_jobs_input *input);

/* Returns 1 if the queue's last input with this recipe, which may be NULL, was interrupted. */
int eddy_jobs_input_was_interrupted(eddy_jobs_queue *queue, const char *recipe);
#define eddy_jobs_input_was_interrupted(...)                                                       \
  EDDY_SITED(eddy_jobs_input_was_interrupted, __VA_ARGS__)

/* Reading */

typedef enum eddy_jobs_state {
  EDDY_JOBS_WAITING = 1,
  EDDY_JOBS_RUNNING = 2,
  EDDY_JOBS_DONE = 4,
  EDDY_JOBS_FAILED = 8,
  EDDY_JOBS_CANCELLED = 16,
  EDDY_JOBS_ENDED = EDDY_JOBS_DONE | EDDY_JOBS_FAILED | EDDY_JOBS_CANCELLED,
} eddy_jobs_state;

/* Returns "waiting", "running", "done", "failed" or "cancelled". */
const char *eddy_jobs_state_name(eddy_jobs_state state);

/* The item, output and log are never NULL, and are followed by a NUL that is not counted. */
typedef struct eddy_jobs_job {
  int64_t number; /* names the job in its queue for good; from 1, with gaps */
  const char *id; /* or NULL */
  const char *item;
  size_t item_size;
  eddy_jobs_state state;
  int32_t priority;
  uint32_t attempts; /* that have ended; one that is interrupted does not count */
  uint32_t deaths;   /* of workers that held it */
  eddy_time added_at;
  eddy_time at; /* when it is due, started or ended */
  /* From the last attempt that ended: */
  eddy_time duration;
  int error;           /* 0, or the failure's code */
  const char *message; /* the failure's, or "" */
  int32_t exit_status; /* from eddy_jobs_set_exit_status(), or 0 */
  const char *output;
  size_t output_size;
  const char *log;
  size_t log_size;
  uint64_t log_dropped; /* bytes that came before `log` */
} eddy_jobs_job;

/* Chooses jobs. Each field that is set narrows the choice. A call fails with -ESTALE for a number
 * that Redis has lost, and given to another job, since this store was opened. */
typedef struct eddy_jobs_filter {
  unsigned states; /* eddy_jobs_state flags */
  int64_t number;
  const char *id;
  eddy_time older_than; /* by the job's `at` */
} eddy_jobs_filter;

typedef struct eddy_jobs_query {
  eddy_jobs_filter filter;
  int64_t cursor; /* 0, or the previous page's */
  size_t limit;   /* most jobs on the page; default and at most 1,024 */
  bool follow;    /* passes no job before it has ended, and waits for it, even if Redis is away */
  bool brief;     /* leaves the output and log empty */
} eddy_jobs_query;

typedef struct eddy_jobs_page {
  size_t count; /* 0 only at the end */
  const eddy_jobs_job *jobs;
  int64_t cursor;
} eddy_jobs_page;

/* Yields the next jobs in the order they were added, or in the order of the input. A page holds a
 * few megabytes at most, or else one job. Free it with free(). Fails with -ESTALE if the queue gets
 * a new input meanwhile, or if Redis loses jobs that `follow` waits for. */
int eddy_jobs_read(eddy_jobs_queue *queue, const eddy_jobs_query *query, eddy_jobs_page **page);
#define eddy_jobs_read(...) EDDY_SITED(eddy_jobs_read, __VA_ARGS__)
eddy_id eddy_jobs_read_cb(eddy_jobs_queue *queue, const eddy_jobs_query *query,
                          eddy_callback *callback, void *data);
#define eddy_jobs_read_cb(...) EDDY_SITED(eddy_jobs_read_cb, __VA_ARGS__)

/* Limits that hold across all workers. Zero means none. */
typedef struct eddy_jobs_limits {
  int64_t concurrency; /* most jobs running at once */
  int64_t rate;        /* most starts in each `period`, evenly spaced */
  eddy_time period;    /* default 1 s */
  int64_t keep;        /* most done jobs to keep; workers delete the earliest added */
} eddy_jobs_limits;

typedef struct eddy_jobs_worker_info {
  int64_t id;
  char host[65];
  int64_t pid;
  int64_t concurrency;
  int64_t running, finished; /* as of about a second ago */
  double rate;
  eddy_time started_at;
} eddy_jobs_worker_info;

typedef struct eddy_jobs_status {
  int64_t waiting, running, done, failed, cancelled;
  int64_t delayed; /* of those waiting */
  int64_t shelved;
  bool paused;
  eddy_jobs_limits limits;
  double rate;       /* jobs that end a second, lately, or on average if no worker can say */
  eddy_time eta;     /* until all have ended, or -1 if unknown */
  eddy_time elapsed; /* from the first start of the present work, to its end or to now */
  int64_t bytes;     /* the SQLite file's size, or about what the queue takes in Redis */
  size_t worker_count;
  const eddy_jobs_worker_info *workers;
  int64_t keep_failed; /* see eddy_jobs_set_keep_failed() */
  bool exists;         /* false until the queue is first written to */
  bool input_open;
  bool interrupted; /* as eddy_jobs_input_was_interrupted(), for any recipe */
  eddy_time idle;   /* since a job was last added or ended; 0 if none has been */
} eddy_jobs_status;

/* Yields the state of the queue, in time that does not grow with it. Free with free(). The jobs of
 * a worker that is known to be dead count as waiting. */
int eddy_jobs_get_status(eddy_jobs_queue *queue, eddy_jobs_status **status);
#define eddy_jobs_get_status(...) EDDY_SITED(eddy_jobs_get_status, __VA_ARGS__)
eddy_id eddy_jobs_get_status_cb(eddy_jobs_queue *queue, eddy_callback *callback, void *data);
#define eddy_jobs_get_status_cb(...) EDDY_SITED(eddy_jobs_get_status_cb, __VA_ARGS__)

/* Waits until no job is waiting or running, even if Redis is away meanwhile. Fails with -ESTALE if
 * Redis comes back without some of the jobs. */
int eddy_jobs_wait(eddy_jobs_queue *queue);
#define eddy_jobs_wait(...) EDDY_SITED(eddy_jobs_wait, __VA_ARGS__)
eddy_id eddy_jobs_wait_cb(eddy_jobs_queue *queue, eddy_callback *callback, void *data);
#define eddy_jobs_wait_cb(...) EDDY_SITED(eddy_jobs_wait_cb, __VA_ARGS__)

/* Changing. Those with a filter, which may be NULL, return how many jobs they changed. */

/* Makes ended jobs wait again, as if new. Unless the filter names states, only failed ones, or
 * else the one job that it names if that failed or was cancelled. A job that was cancelled while it
 * ran is delayed by 3 s, so that its worker can stop it first. */
int64_t eddy_jobs_retry(eddy_jobs_queue *queue, const eddy_jobs_filter *filter);
#define eddy_jobs_retry(...) EDDY_SITED(eddy_jobs_retry, __VA_ARGS__)
eddy_id eddy_jobs_retry_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                           eddy_callback *callback, void *data);
#define eddy_jobs_retry_cb(...) EDDY_SITED(eddy_jobs_retry_cb, __VA_ARGS__)

/* Cancels jobs that are waiting or running. Their workers, anywhere, stop them within a second. */
int64_t eddy_jobs_cancel(eddy_jobs_queue *queue, const eddy_jobs_filter *filter);
#define eddy_jobs_cancel(...) EDDY_SITED(eddy_jobs_cancel, __VA_ARGS__)
eddy_id eddy_jobs_cancel_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                            eddy_callback *callback, void *data);
#define eddy_jobs_cancel_cb(...) EDDY_SITED(eddy_jobs_cancel_cb, __VA_ARGS__)

/* Deletes ended jobs with their results, and shelved jobs that are not running. A SQLite file
 * shrinks by their size. It works on a full disk. */
int64_t eddy_jobs_clean(eddy_jobs_queue *queue, const eddy_jobs_filter *filter);
#define eddy_jobs_clean(...) EDDY_SITED(eddy_jobs_clean, __VA_ARGS__)
eddy_id eddy_jobs_clean_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                           eddy_callback *callback, void *data);
#define eddy_jobs_clean_cb(...) EDDY_SITED(eddy_jobs_clean_cb, __VA_ARGS__)

/* Pauses or resumes the queue. While it is paused workers take no jobs, and finish those held. */
int eddy_jobs_set_paused(eddy_jobs_queue *queue, bool paused);
#define eddy_jobs_set_paused(...) EDDY_SITED(eddy_jobs_set_paused, __VA_ARGS__)
eddy_id eddy_jobs_set_paused_cb(eddy_jobs_queue *queue, bool paused, eddy_callback *callback,
                                void *data);
#define eddy_jobs_set_paused_cb(...) EDDY_SITED(eddy_jobs_set_paused_cb, __VA_ARGS__)

/* Replaces the queue's limits, which are stored with it. Fails with -EINVAL if one is negative. */
int eddy_jobs_set_limits(eddy_jobs_queue *queue, const eddy_jobs_limits *limits);
#define eddy_jobs_set_limits(...) EDDY_SITED(eddy_jobs_set_limits, __VA_ARGS__)
eddy_id eddy_jobs_set_limits_cb(eddy_jobs_queue *queue, const eddy_jobs_limits *limits,
                                eddy_callback *callback, void *data);
#define eddy_jobs_set_limits_cb(...) EDDY_SITED(eddy_jobs_set_limits_cb, __VA_ARGS__)

/* Sets how many failed and cancelled jobs to keep, as `keep` does for those that are done. The
 * default, 0, keeps them all. Fails with -EINVAL if `count` is negative. */
int eddy_jobs_set_keep_failed(eddy_jobs_queue *queue, int64_t count);
#define eddy_jobs_set_keep_failed(...) EDDY_SITED(eddy_jobs_set_keep_failed, __VA_ARGS__)
eddy_id eddy_jobs_set_keep_failed_cb(eddy_jobs_queue *queue, int64_t count, eddy_callback *callback,
                                     void *data);
#define eddy_jobs_set_keep_failed_cb(...) EDDY_SITED(eddy_jobs_set_keep_failed_cb, __VA_ARGS__)

/* Working */

typedef struct eddy_jobs_worker eddy_jobs_worker;

/* One try at one job. It is valid until it ends. */
typedef struct eddy_jobs_attempt eddy_jobs_attempt;

typedef int eddy_jobs_handler(eddy_jobs_attempt *attempt, void *data);

typedef struct eddy_jobs_worker_options {
  /* Set one of the two. `task` runs as a task, in a scope that is cancelled to stop it, and its
   * return ends the attempt. `callback` must not suspend. Unless it fails, which ends the attempt,
   * it or something later must call eddy_jobs_finish(), even if it is asked to stop. */
  eddy_jobs_handler *task;
  eddy_jobs_handler *callback;
  /* Told of trouble that the worker rides out, such as an absent Redis or a lost lease. It borrows
   * the error. May be NULL. */
  void (*on_trouble)(const eddy_error *error, void *data);
  void *data;         /* for all three */
  size_t concurrency; /* most attempts at once; default 1 */
  bool drain;         /* ends once no job in the queue is waiting or running */
  eddy_jobs_policy policy;
  eddy_time lease;     /* how long its jobs stay its own without contact; default 15 s */
  size_t output_limit; /* default EDDY_JOBS_OUTPUT_DEFAULT */
} eddy_jobs_worker_options;

/* Yields a worker for the caller to run once and free. Fails with -EINVAL for bad options. */
int eddy_jobs_worker_new(eddy_jobs_queue *queue, const eddy_jobs_worker_options *options,
                         eddy_jobs_worker **worker);

/* Works jobs until the worker is stopped or has drained the queue, and returns 0 once every attempt
 * has ended and is recorded. Failed jobs are not its failure, and it waits for an absent Redis. It
 * fails if the store keeps refusing, as when full, and with -ENOTCONN if it had to stop with jobs
 * unrecorded, which will run again. Cancelling it is a stop with no grace. */
int eddy_jobs_worker_run(eddy_jobs_worker *worker);
#define eddy_jobs_worker_run(...) EDDY_SITED(eddy_jobs_worker_run, __VA_ARGS__)
eddy_id eddy_jobs_worker_run_cb(eddy_jobs_worker *worker, eddy_callback *callback, void *data);
#define eddy_jobs_worker_run_cb(...) EDDY_SITED(eddy_jobs_worker_run_cb, __VA_ARGS__)

/* Sets the option `drain` from now on, as when the last job has been added. */
void eddy_jobs_worker_drain(eddy_jobs_worker *worker);

/* Takes no more jobs. Attempts that outlast `grace` are stopped, and their jobs handed back at no
 * cost. A later call can only shorten the grace: 0 hands back at once. */
void eddy_jobs_worker_stop(eddy_jobs_worker *worker, eddy_time grace);

/* For a process that has been suspended, before it lets its attempts' work go on. If the lease has
 * run out, blocks the thread for up to `patience` while it is renewed. Returns true if the jobs are
 * still the worker's. Otherwise every attempt has been asked to stop. */
bool eddy_jobs_worker_confirm_lease(eddy_jobs_worker *worker, eddy_time patience);

/* Frees a worker that is not running. NULL is allowed. */
void eddy_jobs_worker_free(eddy_jobs_worker *worker);

/* Makes, runs and frees a worker. */
int eddy_jobs_work(eddy_jobs_queue *queue, const eddy_jobs_worker_options *options);
#define eddy_jobs_work(...) EDDY_SITED(eddy_jobs_work, __VA_ARGS__)

/* Returns the job, borrowed from the attempt, without the outcome of earlier attempts. */
const eddy_jobs_job *eddy_jobs_attempt_job(const eddy_jobs_attempt *attempt);

/* Appends to the output. Past the worker's limit it keeps what fits and fails with -EFBIG, and the
 * job then fails with that error and no retry, whatever the handler returns. After -ENOMEM the job
 * is handed back instead, as in any shortage. */
int eddy_jobs_write(eddy_jobs_attempt *attempt, const void *bytes, size_t size);

/* Appends to the log, which is for diagnostics such as a command's standard error. */
void eddy_jobs_log(eddy_jobs_attempt *attempt, const void *bytes, size_t size);

/* Stores a number with the result. It has no bearing on whether the attempt failed. */
void eddy_jobs_set_exit_status(eddy_jobs_attempt *attempt, int32_t status);

/* Starts the attempt's timeout anew, as when its work has to begin again through no fault of its
 * own. Does nothing if it has none, or once it has run out. */
void eddy_jobs_restart_timeout(eddy_jobs_attempt *attempt);

/* If this attempt fails, the job is not retried. */
void eddy_jobs_give_up(eddy_jobs_attempt *attempt);

/* For trouble that is not the job's own, such as a machine that is shutting down. Once the attempt
 * ends, the job waits again at no cost, whatever the handler returns. If that is a shortage
 * (-EAGAIN, -EMFILE, -ENFILE, -ENOMEM or -ENOBUFS), the worker tells `on_trouble` once, and runs
 * fewer attempts until it has passed. */
void eddy_jobs_hand_back(eddy_jobs_attempt *attempt);

/* For work done by other processes, which a shutdown may signal just before this one. If the
 * attempt fails, that is recorded up to 100 ms later, while the next job runs in its place. If the
 * worker is stopping by then, the job is handed back instead. */
void eddy_jobs_defer_failure(eddy_jobs_attempt *attempt);

/* Ends an attempt of a `callback` handler. A negative `result` is a failure, with the details of
 * an eddy_fail(). */
void eddy_jobs_finish(eddy_jobs_attempt *attempt, int result);

/* Why an attempt was asked to stop. From then on, what its handler returns is ignored. */
typedef enum eddy_jobs_stop {
  EDDY_JOBS_NOT_STOPPED,
  EDDY_JOBS_STOP_TIMEOUT,   /* the attempt fails with -ETIMEDOUT */
  EDDY_JOBS_STOP_CANCELLED, /* the job is no longer this worker's */
  EDDY_JOBS_STOP_HAND_BACK, /* the worker is stopping; the job returns once the attempt ends */
  EDDY_JOBS_STOP_LEASE,     /* the job may soon run elsewhere: stop without delay */
} eddy_jobs_stop;

eddy_jobs_stop eddy_jobs_stop_reason(const eddy_jobs_attempt *attempt);

/* Has `fn` called once if the attempt is asked to stop. It must not suspend, and may finish the
 * attempt. Call this before the handler first returns or suspends. */
void eddy_jobs_on_stop(eddy_jobs_attempt *attempt, void (*fn)(eddy_jobs_attempt *, void *data),
                       void *data);

EDDY_END_DECLS

#endif

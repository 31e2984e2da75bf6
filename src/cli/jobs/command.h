/* What the files of the `eddy jobs` command share. A function that fails has set an error whose
 * message is fit for the user. */
#ifndef EDDY_JOBS_COMMAND_INTERNAL_H
#define EDDY_JOBS_COMMAND_INTERNAL_H

#include <eddy/jobs.h>
#include <eddy/list.h>
#include <eddy/stream.h>
#include <eddy/task.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Frees a pointer variable at the end of its block. */
#define OWNED __attribute__((cleanup(free_owned)))
static inline void free_owned(void *variable) { free(*(void **)variable); }

static inline double in_seconds(eddy_time time) { return (double)time / 1e9; }
static inline const char *temporary_folder(void) { return getenv("TMPDIR") ?: P_tmpdir; }
static inline const char *plural(int64_t count) { return count == 1 ? "" : "s"; }

static inline int64_t count_jobs(const eddy_jobs_status *status) {
  return status->waiting + status->running + status->done + status->failed + status->cancelled;
}

enum { STATUS_JOBS_FAILED = 1, STATUS_TROUBLE = 2, STATUS_SIGNAL_BASE = 128 };

/* --- subcommands.c, options.c: the command line --- */

typedef struct invocation invocation;

/* What a subcommand takes and does. An option names the traits that it goes with. */
enum {
  TAKES_ITEMS = 1 << 0,
  TAKES_COMMAND = 1 << 1,
  TAKES_NUMBERS = 1 << 2,
  ONLY_READS = 1 << 3,
  NEEDS_STORE = 1 << 4,
  NEEDS_QUEUE = 1 << 5,
  IS_RUN = 1 << 6,
  IS_ADD = 1 << 7,
  IS_WORK = 1 << 8,
  IS_STATUS = 1 << 9,
  IS_RESULTS = 1 << 10,
  IS_RETRY = 1 << 11,
  IS_CLEAN = 1 << 12,
  IS_LIMIT = 1 << 13,
  IS_DASHBOARD = 1 << 14,
};

typedef struct subcommand {
  const char *name;
  int (*run)(invocation *call); /* returns the exit status, or fails */
  unsigned traits;
  const char *arguments, *summary, *details;
} subcommand;

/* Ends with one that has no name. */
extern const subcommand cli_subcommands[];

typedef struct start_rate {
  int64_t starts;
  eddy_time period;
} start_rate;

enum { NOT_GIVEN = -1, MOST_OPTIONS = 40 };

typedef enum store_origin {
  STORE_NAMED,     /* by --store or EDDY_STORE */
  STORE_IN_FOLDER, /* eddy-jobs.db */
  STORE_OF_RUNS,   /* the one for this host and folder, in the user's state folder */
  STORE_TEMPORARY,
} store_origin;

struct invocation {
  const subcommand *subcommand;
  char **operands; /* what is neither an option nor the command */
  size_t operand_count;
  char **command; /* up to a NULL, or NULL */
  const char *const *script_host;

  const char *given[MOST_OPTIONS]; /* each option's text, by its place in options.c, or NULL */

  char *store_option, *queue_name, *handler;
  bool nul_separated, fresh, resume, unique, drain, json, done, failed, cancelled, follow;
  int64_t jobs, workers, priority, output_limit, port;
  int64_t retries, concurrency, keep,
      keep_failed; /* these and the rate's starts may be NOT_GIVEN */
  start_rate rate;
  eddy_time backoff, timeout, delay, grace, lease, older_than;

  FILE *items;     /* checked, each followed by a NUL */
  char *program;   /* the command's file, unless that depends on the item */
  char recipe[65]; /* a digest of the command and the folder */
  char *location;  /* of the store */
  store_origin origin;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
};

/* Fills in the first three groups of fields. Returns 1 if it has printed help instead. */
int cli_options_parse(invocation *call, int argc, char **argv);

/* Writes the options and the command again for a shell, without the options that say which store
 * and queue, and whether to resume. */
void cli_options_repeat(const invocation *call, FILE *out);

/* Returns the job's number that an operand gives. */
int64_t cli_options_number(const char *operand);

/* To the library, 0 retries leave the choice to the worker, and a negative number means none. */
static inline eddy_jobs_policy policy_of(const invocation *call) {
  int32_t retries = call->retries == NOT_GIVEN ? 0 : (int32_t)call->retries ?: -1;
  return (eddy_jobs_policy){retries, call->backoff, call->timeout};
}

static inline unsigned states_of(const invocation *call) {
  return (call->done ? EDDY_JOBS_DONE : 0) | (call->failed ? EDDY_JOBS_FAILED : 0) |
         (call->cancelled ? EDDY_JOBS_CANCELLED : 0);
}

int cli_command_run(invocation *call);
int cli_command_add(invocation *call);
int cli_command_work(invocation *call);
int cli_command_status(invocation *call);
int cli_command_results(invocation *call);
int cli_command_wait(invocation *call);
int cli_command_retry(invocation *call);
int cli_command_cancel(invocation *call);
int cli_command_pause(invocation *call);
int cli_command_resume(invocation *call);
int cli_command_clean(invocation *call);
int cli_command_limit(invocation *call);
int cli_command_dashboard(invocation *call);

/* --- console.c: words for people --- */

typedef struct phrase {
  char text[512];
} phrase;

/* Prints a line of our own on standard error. */
void cli_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Passes a command's bytes to standard error, or to a terminal, clear of the progress line. */
void cli_console_write(int fd, const char *bytes, size_t size);

/* Replaces the progress line, or with NULL removes it. */
void cli_console_progress(const char *line);

/* Returns the error's message, followed by those of its causes. */
phrase cli_phrase_error(const eddy_error *error);

/* Returns the start of someone's text, with nothing that a terminal would act on. */
phrase cli_phrase_excerpt(const char *bytes, size_t size);

/* Writes a space, and then the word as a shell takes it. */
void cli_put_word(FILE *out, const char *word);

/* Says `lead`, and then `eddy jobs WORDS` with the options that name the queue and its store. */
void cli_advise(const invocation *call, const char *lead, const char *words);

/* The same, for the command that resumes the run in `queue`. */
void cli_advise_resuming(const invocation *call, const char *lead, eddy_jobs_queue *queue);

phrase cli_phrase_duration(eddy_time duration);

/* Returns "exited with status 3" or the like. */
struct eddy_exit;
phrase cli_phrase_exit(const struct eddy_exit *exit);

/* --- digest.c --- */

/* Writes the first `kept` bytes (1 to 32) of the SHA-256 of `data` in hex, and then a NUL. Returns
 * the address of the NUL. */
char *cli_hex_digest(char *text, size_t kept, const char *data, size_t size);

/* --- location.c, state.c: which store --- */

/* If the user names a store, sets `location` and the EDDY_STORE that commands get. */
int cli_location_take_named(invocation *call);

/* Otherwise sets `location` and `origin`. It makes no store. */
int cli_location_choose(invocation *call);

/* Opens the store, which may turn out to be another than the one chosen. */
int cli_location_open(invocation *call);

/* Frees the location, and deletes a temporary store, which must have been closed. */
void cli_location_free(invocation *call);

/* Makes `name` the call's queue. Returns whether the store has it, or an error. */
int cli_take_queue(invocation *call, const char *name);

/* How long the results of a run are kept. */
#define RUN_LIFE_DAYS 14
#define RUN_LIFE EDDY_SECONDS(RUN_LIFE_DAYS * 86400)

/* Yields the path of the store for this host's runs in this folder, for the caller to free,
 * or NULL if the user has no state folder. */
int cli_state_locate(char **path);

/* Readies the state folder for a run to write that store, and deletes stores that have expired. */
int cli_state_prepare(const char *path);

/* Deletes the temporary stores that killed runs have left. */
void cli_state_sweep_temporary(void);

/* Deletes a store's files. `folder` is as for unlinkat(). */
void cli_state_delete(int folder, const char *store);

/* --- run_queue.c: which queue a run gets --- */

typedef struct run_queue {
  eddy_jobs_input *input;
  bool resumed;
  phrase family;     /* the name that the queues of equal runs start with */
  int64_t place;     /* among those; 0 for a queue that the user named */
  int64_t discarded; /* the place of an interrupted run that --fresh gave up */
  eddy_time began;
} run_queue;

/* Returns 1 if the store has an equal run, or with `only_interrupted`, if the last one was that. */
int cli_run_queue_exists(const invocation *call, bool only_interrupted);

/* Sets the invocation's queue, and opens its input, which the caller closes. */
int cli_run_queue_open(invocation *call, run_queue *self);

/* For a run that has come to its end: deletes the results of the equal runs that it replaces. */
void cli_run_queue_supersede(const invocation *call, const run_queue *self);

/* --- store_files.c --- */

typedef struct store_files {
  char path[PATH_MAX];    /* the real one of a SQLite store, or empty */
  const char *given_name; /* which may be a link's */
  struct stat file;
  bool is_of_runs;   /* then the other folders' stores, beside it, count too */
  bool checks_links; /* of any name: a look at each item is little only beside a command's start */
} store_files;

void cli_store_files_find(const invocation *call, store_files *self);

/* True if the item is the path of the store, or of a side file, even one that is yet to be made. */
bool cli_store_files_include(const store_files *self, const char *item);

/* --- items.c --- */

/* Reads and checks the whole input, into `call->items`. */
int cli_items_spool(invocation *call);

/* Adds the items to the queue, or to `input` if that is not NULL. Returns how many there are.
 * `known` gets how many of them were skipped. */
int64_t cli_items_add(invocation *call, eddy_jobs_input *input, int64_t *known);

/* --- results.c, status.c, change.c --- */

typedef struct printer {
  const invocation *call;
  eddy_jobs_query query;
  eddy_scope *reading;       /* while it waits for the store */
  eddy_time patience;        /* for each page, if not 0 */
  int64_t printed, not_done; /* jobs, and those of them that had not succeeded */
  int64_t unended;           /* jobs that plain output has left out */
  eddy_time first_done_at;   /* the earliest end of a job that was done, or 0 */
} printer;

/* Prints what the query finds on standard output. Fails with -EPIPE if the reader has gone. */
int cli_printer_run(printer *self);

/* Makes a printer that follows the queue finish with the jobs that have ended by now. */
void cli_printer_stop_following(printer *self);

/* Keeps the progress line up to date, on a terminal, until the current scope is cancelled. */
int cli_progress_start(invocation *call);

/* Says what to do about failures, and last how the queue's jobs ended. Of those that are done,
 * `reused` are an earlier run's, from the moment `reused_from` on. Returns the exit status. */
int cli_status_conclude(const invocation *call, const eddy_jobs_status *status, int64_t reused,
                        eddy_time reused_from);

/* Returns the queue's limits in words, or "". */
phrase cli_phrase_limits(const eddy_jobs_status *status);

/* Stores the limits that were given, if any, and yields the status for the caller to free. */
int cli_limits_update(const invocation *call, eddy_jobs_status **status);

/* --- json.c. Without memory, these give NULL or -ENOMEM. --- */

/* Sets `name` to the bytes as text. If they are not UTF-8, the text has U+FFFD where they are not,
 * and NAME_base64 has them exactly. */
int cli_json_set_bytes(json_t *object, const char *name, const char *bytes, size_t size);

json_t *cli_json_job(const eddy_jobs_job *job);
json_t *cli_json_status(const invocation *call, const eddy_jobs_status *status);

/* Returns the value as a line, for the caller to free. Takes over `value`, which may be NULL. */
char *cli_json_line(json_t *value);

#define DEFAULT_STORE "eddy-jobs.db"
#define RUNS_STORE_START "runs-"
#define TEMPORARY_FOLDER_START "eddy-run-"

/* What SQLite and the library add to a store's name for its files, itself first. */
#define STORE_SUFFIXES                                                                             \
  { "", "-wal", "-shm", "-journal", "-host" }

#endif

/* `eddy jobs`. main.c reads the command line into an `invocation` (options.c), opens the store
 * (location.c) and the queue, and calls one of the subcommands (subcommands.c). `run` and `work` go
 * on in work.c. In a run, items.c reads the input, feed.c stores it, template.c makes each item a
 * command, and results.c prints the outputs. This folder uses only the libraries' public headers.
 *
 * Throughout, a function that fails has set an error whose message is fit for the user. */
#ifndef EDDY_CLI_JOBS_COMMAND_H
#define EDDY_CLI_JOBS_COMMAND_H

#include "record.h"

#include <eddy/cleanup.h>
#include <eddy/jobs.h>
#include <eddy/list.h>
#include <eddy/stream.h>
#include <eddy/task.h>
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

typedef enum halt_time { HALT_NEVER, HALT_SOON, HALT_NOW } halt_time;

typedef struct halt_rule {
  halt_time when;
  double failures;
  bool in_percent;
} halt_rule;

/* How far a run has come, in what its queue cannot tell. */
typedef struct run_totals {
  int64_t items;   /* that have been read */
  bool growing;    /* more may come */
  bool typed;      /* they come from a terminal */
  int64_t trimmed; /* jobs that were printed, and then deleted to bound the store */
  int64_t failed;  /* of the jobs that were printed */
} run_totals;

enum { NOT_GIVEN = -1, MOST_OPTIONS = 64 };

#define LIST_START ":::"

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
  char **lists;   /* the words after the first :::, up to a NULL; or NULL */
  const char *const *script_host;

  const char *given[MOST_OPTIONS]; /* each option's text, by its index in settings.c, or NULL */

  char *store_option, *queue_name, *handler, *item_placeholder, *separator;
  bool nul_separated, csv, tsv, jsonl, header;
  bool keep_order, unordered, line_buffer, tag, quiet, dry_run;
  bool fresh, resume, unique, drain, json, done, failed, cancelled, follow;
  int64_t jobs, workers, priority, output_limit, port, keep_printed;
  /* These and the rate's starts may be NOT_GIVEN. */
  int64_t retries, concurrency, keep, keep_failed, group_size;
  start_rate rate;
  halt_rule halt;
  eddy_time backoff, timeout, delay, grace, lease, older_than;

  struct item_reader *items;
  struct template *template;
  run_totals totals;
  char *program;   /* the command's file, unless that depends on the item */
  char recipe[65]; /* a digest of the command and the folder */
  char *location;  /* of the store */
  store_origin origin;
  eddy_jobs_store *store;
  eddy_jobs_queue *queue;
};

/* Fills in the first three groups of fields. Returns 1 if it has printed help instead. */
int cli_options_parse(invocation *call, int argc, char **argv);

/* Writes the options and the command again for a shell, without the items, and without the options
 * that say which store and queue, and whether to resume. */
void cli_options_repeat(const invocation *call, FILE *out);

/* Returns the job's number that an operand gives. */
int64_t cli_options_number(const char *operand);

/* To the library, 0 retries leave the choice to the worker, and a negative number means none. */
static inline eddy_jobs_policy policy_of(const invocation *call) {
  int32_t retries = call->retries == NOT_GIVEN ? 0 : (int32_t)call->retries ?: -1;
  return (eddy_jobs_policy){retries, call->backoff, call->timeout};
}

static inline bool splits_lines(const invocation *call) {
  return call->separator || call->csv || call->tsv || call->jsonl || call->header;
}

/* True if a job's output is printed by whoever runs it, without waiting for its turn. */
static inline bool prints_early(const invocation *call) {
  return (call->unordered || call->line_buffer) && !call->keep_order;
}

static inline unsigned states_of(const invocation *call) {
  return (call->done ? EDDY_JOBS_DONE : 0) | (call->failed ? EDDY_JOBS_FAILED : 0) |
         (call->cancelled ? EDDY_JOBS_CANCELLED : 0);
}

int cli_command_run(invocation *call);
int cli_command_dry_run(invocation *call);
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

/* --- digest.c --- */

/* Writes the first `kept` bytes (1 to 32) of the SHA-256 of `data` in hex, and then a NUL. Returns
 * the address of the NUL. */
char *cli_hex_digest(char *text, size_t kept, const char *data, size_t size);

#endif

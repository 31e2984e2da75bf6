/* What the tests of the job library share. */
#ifndef EDDY_TESTS_JOBS_FIXTURE_H
#define EDDY_TESTS_JOBS_FIXTURE_H

#include "servers.h"

#include <eddy/jobs.h>
#include <eddy/loop.h>
#include <eddy/process.h>
#include <eddy/task.h>
#include <stdlib.h>
#include <string.h>

/* The store under test, and its servers if it has any. */
extern char location[512];
extern server servers[CLUSTER_SIZE];
extern int server_count;

typedef struct {
  int servers; /* 0 for SQLite, 1 or CLUSTER_SIZE */
  const struct CMUnitTest *tests;
  size_t count;
} store_run;

/* Makes the runs at once, in a process each, and returns how many failed. */
int run_on_stores(const store_run *runs, size_t count);

/* Runs the same tests on SQLite, Redis and a Cluster. */
int run_on_each_store(const struct CMUnitTest *tests, size_t count);

/* Opens `location`, until the loop is freed, and returns a queue that no test has used. It starts
 * an empty journal too. */
eddy_jobs_queue *new_queue(void);

/* Returns the store of the latest new_queue(). */
eddy_jobs_store *current_store(void);

/* Add jobs: one for each word, or `count` that are `pattern` and then their index. */
void add_words(eddy_jobs_queue *queue, const char *words);
void add_numbered(eddy_jobs_queue *queue, const char *pattern, int count);

/* A handler that writes "start ITEM" in the journal, obeys the item, and outputs it. If it is
 * stopped, it writes "stop ITEM". An item may begin with:
 *   sleep:MS  waits               gate     waits for open_gate()
 *   block:MS  blocks the thread   command  runs a process group that waits for open_gate()
 *   fail      fails               crash    kills the process
 *   hog       blocks the thread until open_gate() */
int obey(eddy_jobs_attempt *attempt, void *data);
void open_gate(void);

/* The journal is a file that the test and its workers share. */
void journal_write(const char *verb, const char *item);
int journal_count(const char *start);

/* Returns the items that were started, in order, with spaces between. */
const char *journal_starts(void);

/* Works with obey() until the queue has drained. */
void drain(eddy_jobs_queue *queue, size_t concurrency);

/* These return a copy that lasts until the next call. */
const eddy_jobs_status *status_of(eddy_jobs_queue *queue);
const eddy_jobs_job *job_of(eddy_jobs_queue *queue, int64_t number);

/* Returns the items in the queue's order, with spaces between. */
const char *items_of(eddy_jobs_queue *queue, unsigned states);

/* Asserts that the queue holds `count` jobs, each done in one attempt with its item as output. */
void assert_all_right(eddy_jobs_queue *queue, int count);

/* Asserts that a call failed with `code`, and that its message holds `words`. Returns the message.
 */
const char *assert_failure(int64_t result, int code, const char *words);

/* Adds jobs until the store fails with -ENOSPC and `words`. Returns how many it acknowledged. */
int fill_up(eddy_jobs_queue *queue, const char *words);

/* Returns the path of a program, given from the folder of this one. */
const char *program_path(const char *name);

/* Starts worker_program.c on a queue. A lease of 0 is the default. */
typedef struct {
  int concurrency;
  int lease_ms;
  bool drain;
  const char *location;  /* default: the store under test */
  const char *namespace; /* the path of a network namespace to run in */
} worker_plan;

eddy_process *start_worker(eddy_jobs_queue *queue, worker_plan plan);

/* Sends a signal, unless it is 0, waits for the worker, and returns its exit status. */
int end_worker(eddy_process *worker, int signal);

/* Cuts a worker off from its store in mid-job, and checks that it stops, that another takes over,
 * and that what it finished meanwhile is refused. `set_link` cuts or mends its way to the store. */
void check_partition(worker_plan cut_off, worker_plan other, void (*set_link)(bool up));

#define pause_ms(milliseconds) assert_ok(eddy_sleep(EDDY_MS(milliseconds)))

/* Waits until `condition` holds, and fails after a minute. */
#define EVENTUALLY(condition)                                                                      \
  for (eddy_time limit = eddy_deadline(EDDY_SECONDS(60)); !(condition); eddy_sleep(EDDY_MS(20)))   \
    if (eddy_now() > limit)                                                                        \
  fail_msg("never happened: %s", #condition)

#endif

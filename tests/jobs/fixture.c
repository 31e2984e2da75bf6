#include "fixture.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

char location[512];
server servers[CLUSTER_SIZE];
int server_count;

static eddy_jobs_store *store;

static int run_on(int size, const struct CMUnitTest *tests, size_t count) {
  static const char *const names[] = {"sqlite", "redis", NULL, "cluster"};
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  server_count = size;
  if (size == 1)
    server_start(servers, "");
  else if (size)
    cluster_start(servers);
  snprintf(location, sizeof location, "%s", size ? servers->url : text("%s/jobs.db", scratch()));
  /* The runs print side by side, so each test's name says which store it is on. */
  static struct CMUnitTest named[32];
  static char labels[COUNT(named)][128];
  assert_true(count <= COUNT(named));
  for (size_t i = 0; i < count; i++) {
    snprintf(labels[i], sizeof *labels, "%s: %s", names[size], tests[i].name);
    named[i] = tests[i];
    named[i].name = labels[i];
  }
  int failures = _cmocka_run_group_tests(names[size], named, count, NULL, NULL);
  for (int i = 0; i < size; i++)
    server_kill(&servers[i]);
  return failures > 0;
}

int run_on_stores(const store_run *runs, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fork() == 0)
      exit(run_on(runs[i].servers, runs[i].tests, runs[i].count));
  int failures = 0;
  for (int status; wait(&status) > 0; count--)
    failures += status != 0;
  return failures + (int)count;
}

int run_on_each_store(const struct CMUnitTest *tests, size_t count) {
  const store_run runs[] = {{0, tests, count}, {1, tests, count}, {CLUSTER_SIZE, tests, count}};
  return run_on_stores(runs, COUNT(runs));
}

eddy_jobs_queue *new_queue(void) {
  static int serial;
  eddy_jobs_queue *queue;
  assert_ok(eddy_jobs_open(location, NULL, &store));
  assert_ok(eddy_jobs_queue_get(store, text("queue-%d", ++serial), &queue));
  setenv("JOURNAL", text("%s/journal-%d", scratch(), serial), 1);
  journal_write("queue", eddy_jobs_queue_name(queue));
  return queue;
}

eddy_jobs_store *current_store(void) { return store; }

void add_words(eddy_jobs_queue *queue, const char *words) {
  eddy_jobs_spec specs[64];
  size_t count = 0;
  for (size_t size; (size = strcspn(words, " ")); words += size + (words[size] == ' '))
    specs[count++] = (eddy_jobs_spec){.item = words, .item_size = size};
  assert_int_equal(eddy_jobs_add(queue, specs, count, NULL), count);
}

void add_numbered(eddy_jobs_queue *queue, const char *pattern, int count) {
  enum { PART = 5000 };
  static eddy_jobs_spec specs[PART];
  static char items[PART][32];
  for (int done = 0, size; done < count; done += size) {
    size = count - done < PART ? count - done : PART;
    for (int i = 0; i < size; i++)
      specs[i] = (eddy_jobs_spec){
          .item = items[i],
          .item_size = snprintf(items[i], sizeof *items, "%s-%d", pattern, done + i)};
    int64_t added = eddy_jobs_add(queue, specs, size, NULL);
    assert_ok(added);
    assert_int_equal(added, size);
  }
}

void journal_write(const char *verb, const char *item) {
  const char *line = text("%s %s\n", verb, item);
  int fd = open(getenv("JOURNAL") ?: "", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  assert_int_equal(write(fd, line, strlen(line)), strlen(line));
  close(fd);
}

int journal_count(const char *start) {
  char line[2048];
  int count = 0;
  FILE *file = fopen(getenv("JOURNAL") ?: "", "re");
  assert_non_null(file);
  while (fgets(line, sizeof line, file))
    count += strncmp(line, start, strlen(start)) == 0;
  fclose(file);
  return count;
}

const char *journal_starts(void) { return shell("sed -n 's/^start //p' $JOURNAL | paste -sd ' '"); }

void open_gate(void) { journal_write("open", "gate"); }

static int run_command(void) {
  const char *script = "(until grep -q '^open' $JOURNAL; do sleep 0.1; done) & "
                       "echo \"child $!\" >> $JOURNAL; wait";
  eddy_process_output *output;
  EDDY_TRY(eddy_process_run((const char *[]){"sh", "-c", script, NULL}, NULL, &output));
  free(output);
  return 0;
}

static int follow_item(const char *item) {
  long milliseconds = strtol(item + strcspn(item, ":") + (strchr(item, ':') != NULL), NULL, 10);
  if (strncmp(item, "sleep", 5) == 0)
    return eddy_sleep(EDDY_MS(milliseconds));
  if (strncmp(item, "block", 5) == 0)
    return usleep(milliseconds * 1000);
  if (strncmp(item, "fail", 4) == 0)
    return eddy_fail(-EIO, "told to fail");
  if (strncmp(item, "crash", 5) == 0)
    return raise(SIGKILL);
  while (strncmp(item, "hog", 3) == 0 && !journal_count("open"))
    usleep(50000);
  if (strncmp(item, "command", 7) == 0)
    return run_command();
  while (strncmp(item, "gate", 4) == 0 && !journal_count("open"))
    EDDY_TRY(eddy_sleep(EDDY_MS(50)));
  return 0;
}

int obey(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  journal_write("start", job->item);
  int result = follow_item(job->item);
  if (eddy_jobs_stop_reason(attempt))
    journal_write("stop", job->item);
  else if (result == 0)
    journal_write("end", job->item);
  return result < 0 ? result : eddy_jobs_write(attempt, job->item, job->item_size);
}

void drain(eddy_jobs_queue *queue, size_t concurrency) {
  eddy_jobs_worker_options options = {.task = obey, .concurrency = concurrency, .drain = true};
  assert_ok(eddy_jobs_work(queue, &options));
}

const eddy_jobs_status *status_of(eddy_jobs_queue *queue) {
  static eddy_jobs_status *last;
  eddy_jobs_status *status;
  assert_ok(eddy_jobs_get_status(queue, &status));
  free(last);
  return last = status;
}

const eddy_jobs_job *job_of(eddy_jobs_queue *queue, int64_t number) {
  static eddy_jobs_page *last;
  eddy_jobs_page *page;
  assert_ok(eddy_jobs_read(queue, &(eddy_jobs_query){.filter.number = number}, &page));
  assert_int_equal(page->count, 1);
  free(last);
  last = page;
  return page->jobs;
}

static int each_job(eddy_jobs_queue *queue, unsigned states, void (*visit)(const eddy_jobs_job *)) {
  eddy_jobs_query query = {.filter.states = states};
  for (int total = 0;;) {
    eddy_jobs_page *page;
    assert_ok(eddy_jobs_read(queue, &query, &page));
    size_t count = page->count;
    for (size_t i = 0; i < count; i++)
      visit(&page->jobs[i]);
    query.cursor = page->cursor;
    free(page);
    if (!count)
      return total;
    total += (int)count;
  }
}

static void note_item(const eddy_jobs_job *job) { note((void *)job->item); }

const char *items_of(eddy_jobs_queue *queue, unsigned states) {
  each_job(queue, states, note_item);
  return take_notes();
}

static void assert_right(const eddy_jobs_job *job) {
  assert_string_equal(job->message, "");
  assert_int_equal(job->state, EDDY_JOBS_DONE);
  assert_int_equal(job->attempts, 1);
  assert_string_equal(job->output, job->item);
}

void assert_all_right(eddy_jobs_queue *queue, int count) {
  assert_int_equal(each_job(queue, 0, assert_right), count);
  const eddy_jobs_status *status = status_of(queue);
  assert_int_equal(status->done, count);
  assert_int_equal(status->waiting | status->running | status->failed | status->cancelled, 0);
}

const char *assert_failure(int64_t result, int code, const char *words) {
  assert_true(result < 0);
  eddy_error *error = eddy_error_take((int)result);
  const char *message = "";
  for (const eddy_error *link = error; link; link = eddy_error_cause(link))
    message = text("%s%s; ", message, eddy_error_message(link));
  eddy_error_release(error);
  if (result != code || !strstr(message, words))
    fail_msg("expected %s with \"%s\", but got %s: %s", eddy_code_name(code), words,
             eddy_code_name((int)result), message);
  return message;
}

int fill_up(eddy_jobs_queue *queue, const char *words) {
  enum { PART = 20 };
  static char item[1000];
  eddy_jobs_spec specs[PART];
  memset(item, 'x', sizeof item);
  for (int i = 0; i < PART; i++)
    specs[i] = (eddy_jobs_spec){.item = item, .item_size = sizeof item};
  int added = 0;
  int64_t result;
  while ((result = eddy_jobs_add(queue, specs, PART, NULL)) == PART && added < 10000)
    added += PART;
  assert_failure(result, -ENOSPC, words);
  assert_true(added > 0);
  return added;
}

const char *program_path(const char *name) {
  char self[1024] = "";
  assert_true(readlink("/proc/self/exe", self, sizeof self - 1) > 0);
  return text("%s/%s", dirname(self), name);
}

eddy_process *start_worker(eddy_jobs_queue *queue, worker_plan plan) {
  const char *arguments[] = {"nsenter",
                             text("--net=%s", plan.namespace ?: ""),
                             program_path("jobs-worker-program"),
                             plan.location ?: location,
                             eddy_jobs_queue_name(queue),
                             text("%d", plan.concurrency),
                             text("%d", plan.lease_ms),
                             plan.drain ? "drain" : "stay",
                             NULL};
  eddy_process *worker;
  assert_ok(eddy_process_start(arguments + (plan.namespace ? 0 : 2), NULL, &worker));
  return worker;
}

int end_worker(eddy_process *worker, int signal) {
  if (signal)
    eddy_process_signal(worker, signal);
  int status = eddy_process_wait(worker);
  eddy_process_close(worker);
  return status;
}

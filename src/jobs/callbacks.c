/* The callback forms. Each runs its task form, which copies its arguments before it suspends. */
#include "internal.h"

#include <eddy/lowlevel/steps.h>

typedef struct {
  void *object;
  const void *argument;
  size_t count;
} arguments;

static eddy_id submit(const char *name, eddy_steps *steps, arguments given, eddy_callback *callback,
                      void *data) {
  return eddy_task_submit(name, steps, &given, sizeof given, callback, data);
}

/* Makes the object that a task form stored in `result` the callback's own. */
static int64_t yield(int outcome, eddy_value *result, eddy_drop *drop) {
  if (outcome == 0)
    result->drop = drop;
  return outcome;
}

static void drop_store(void *store) { eddy_jobs_close(store); }

static int64_t open_steps(void *data, eddy_value *result) {
  arguments *given = data;
  eddy_jobs_store *store = NULL;
  int outcome = eddy_jobs_open(given->object, given->argument, &store);
  result->pointer = store;
  return yield(outcome, result, drop_store);
}

eddy_id eddy_jobs_open_cb(const char *location, const eddy_jobs_store_options *options,
                          eddy_callback *callback, void *data) {
  return submit("open a job store", open_steps, (arguments){(void *)location, options, 0}, callback,
                data);
}

static int64_t list_steps(void *data, eddy_value *result) {
  eddy_jobs_names *names = NULL;
  int outcome = eddy_jobs_list_queues(((arguments *)data)->object, &names);
  result->pointer = names;
  return yield(outcome, result, free);
}

eddy_id eddy_jobs_list_queues_cb(eddy_jobs_store *store, eddy_callback *callback, void *data) {
  return submit("list queues", list_steps, (arguments){.object = store}, callback, data);
}

static void drop_input(void *input) { eddy_jobs_input_close(input); }

static int64_t input_open_steps(void *data, eddy_value *result) {
  arguments *given = data;
  eddy_jobs_input *input = NULL;
  int outcome = eddy_jobs_input_open(given->object, given->argument, &input);
  result->pointer = input;
  return yield(outcome, result, drop_input);
}

eddy_id eddy_jobs_input_open_cb(eddy_jobs_queue *queue, const eddy_jobs_input_options *options,
                                eddy_callback *callback, void *data) {
  return submit("open an input", input_open_steps, (arguments){queue, options, 0}, callback, data);
}

static int64_t input_add_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_input_add(given->object, given->argument, given->count);
}

eddy_id eddy_jobs_input_add_cb(eddy_jobs_input *input, const eddy_jobs_spec *specs, size_t count,
                               eddy_callback *callback, void *data) {
  return submit("add to an input", input_add_steps, (arguments){input, specs, count}, callback,
                data);
}

static int64_t read_steps(void *data, eddy_value *result) {
  arguments *given = data;
  eddy_jobs_page *page = NULL;
  int outcome = eddy_jobs_read(given->object, given->argument, &page);
  result->pointer = page;
  return yield(outcome, result, free);
}

eddy_id eddy_jobs_read_cb(eddy_jobs_queue *queue, const eddy_jobs_query *query,
                          eddy_callback *callback, void *data) {
  return submit("read jobs", read_steps, (arguments){queue, query, 0}, callback, data);
}

static int64_t status_steps(void *data, eddy_value *result) {
  eddy_jobs_status *status = NULL;
  int outcome = eddy_jobs_get_status(((arguments *)data)->object, &status);
  result->pointer = status;
  return yield(outcome, result, free);
}

eddy_id eddy_jobs_get_status_cb(eddy_jobs_queue *queue, eddy_callback *callback, void *data) {
  return submit("queue status", status_steps, (arguments){.object = queue}, callback, data);
}

static int64_t wait_steps(void *data, eddy_value *result) {
  return eddy_jobs_wait(((arguments *)data)->object);
}

eddy_id eddy_jobs_wait_cb(eddy_jobs_queue *queue, eddy_callback *callback, void *data) {
  return submit("wait for jobs", wait_steps, (arguments){.object = queue}, callback, data);
}

static int64_t retry_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_retry(given->object, given->argument);
}

eddy_id eddy_jobs_retry_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                           eddy_callback *callback, void *data) {
  return submit("retry jobs", retry_steps, (arguments){queue, filter, 0}, callback, data);
}

static int64_t cancel_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_cancel(given->object, given->argument);
}

eddy_id eddy_jobs_cancel_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                            eddy_callback *callback, void *data) {
  return submit("cancel jobs", cancel_steps, (arguments){queue, filter, 0}, callback, data);
}

static int64_t clean_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_clean(given->object, given->argument);
}

eddy_id eddy_jobs_clean_cb(eddy_jobs_queue *queue, const eddy_jobs_filter *filter,
                           eddy_callback *callback, void *data) {
  return submit("clean jobs", clean_steps, (arguments){queue, filter, 0}, callback, data);
}

static int64_t pause_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_set_paused(given->object, *(const bool *)given->argument);
}

eddy_id eddy_jobs_set_paused_cb(eddy_jobs_queue *queue, bool paused, eddy_callback *callback,
                                void *data) {
  return submit("pause a queue", pause_steps, (arguments){queue, &paused, 0}, callback, data);
}

static int64_t limit_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_set_limits(given->object, given->argument);
}

eddy_id eddy_jobs_set_limits_cb(eddy_jobs_queue *queue, const eddy_jobs_limits *limits,
                                eddy_callback *callback, void *data) {
  return submit("limit a queue", limit_steps, (arguments){queue, limits, 0}, callback, data);
}

static int64_t keep_failed_steps(void *data, eddy_value *result) {
  arguments *given = data;
  return eddy_jobs_set_keep_failed(given->object, *(const int64_t *)given->argument);
}

eddy_id eddy_jobs_set_keep_failed_cb(eddy_jobs_queue *queue, int64_t count, eddy_callback *callback,
                                     void *data) {
  return submit("limit a queue", keep_failed_steps, (arguments){queue, &count, 0}, callback, data);
}

static int64_t run_steps(void *data, eddy_value *result) {
  return eddy_jobs_worker_run(((arguments *)data)->object);
}

eddy_id eddy_jobs_worker_run_cb(eddy_jobs_worker *worker, eddy_callback *callback, void *data) {
  return submit("job worker", run_steps, (arguments){.object = worker}, callback, data);
}

/* Redis's replies. The input's first line has a letter for each call to make, and the rest is the
 * script that mock_redis.h describes. In a seed, a capital letter is a call that must succeed, so
 * that the seeds keep up with the replies' format. */
#include "mock_redis.h"

#include "jobs/store/store.h"

#include <ctype.h>

enum { MOST_CALLS = 4 };

static eddy_jobs_store *store;
static eddy_jobs_queue *queue;

/* hiredis allocates whatever length an array claims. */
const char *__asan_default_options(void) {
  return "allocator_may_return_null=1:max_allocation_size_mb=32";
}

static void check_job(const eddy_jobs_job *job) {
  CHECK(!job->item[job->item_size] && !job->output[job->output_size] && !job->log[job->log_size]);
  CHECK(job->message && (!job->id || *job->id));
  CHECK(job->state <= EDDY_JOBS_CANCELLED && __builtin_popcount(job->state) == 1);
}

/* An addition is acknowledged only once the server has taken it, and has it in its log. */
static int64_t add(void) {
  eddy_jobs_spec specs[] = {{.item = "a", .item_size = 1},
                            {.item = "b", .item_size = 1, .id = "b"}};
  int64_t numbers[2], added;
  int before = redis.requests;
  EDDY_TRY(added = eddy_jobs_add(queue, specs, 2, numbers));
  CHECK(added <= 2 && redis.requests > before && !redis.unconfirmed);
  return 0;
}

static int64_t read_page(eddy_jobs_query query) {
  eddy_jobs_page *page;
  EDDY_TRY(eddy_jobs_read(queue, &query, &page));
  for (size_t i = 0; i < page->count; i++) {
    check_job(&page->jobs[i]);
    CHECK(!query.filter.number || page->jobs[i].number == query.filter.number);
    CHECK(!query.filter.states || page->jobs[i].state & query.filter.states);
  }
  free(page);
  return 0;
}

static int64_t get_status(void) {
  eddy_jobs_status *status;
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  CHECK(status->eta >= -1 && status->elapsed >= 0);
  for (size_t i = 0; i < status->worker_count; i++)
    CHECK(memchr(status->workers[i].host, '\0', sizeof status->workers[i].host));
  free(status);
  return 0;
}

static int64_t list_queues(void) {
  eddy_jobs_names *list;
  EDDY_TRY(eddy_jobs_list_queues(store, &list));
  for (size_t i = 0; i < list->count; i++)
    CHECK(eddy_jobs_queue_get(store, list->names[i], &(eddy_jobs_queue *){NULL}) == 0);
  free(list);
  return 0;
}

/* A worker does this on another thread, and reads its own record. */
static int64_t renew(void) {
  JOBS_REPLY(reply);
  EDDY_TRY(eddy__jobs_call(queue, &(jobs_request){.kind = REQUEST_RENEW}, &reply));
  CHECK(reply.holder_count);
  return 0;
}

static int handle(eddy_jobs_attempt *attempt, void *data) {
  const eddy_jobs_job *job = eddy_jobs_attempt_job(attempt);
  check_job(job);
  return job->number % 2 ? eddy_jobs_write(attempt, job->item, job->item_size) : -EDOM;
}

static int64_t make_call(int letter) {
  switch (letter) {
  case 'a':
    return add();
  case 'r':
    return read_page((eddy_jobs_query){.filter = {EDDY_JOBS_ENDED, .older_than = 1}});
  case 'f':
    return read_page((eddy_jobs_query){.filter.number = 1, .follow = true});
  case 's':
    return get_status();
  case 'l':
    return list_queues();
  case 'c':
    return eddy_jobs_cancel(queue, NULL);
  case 't':
    return eddy_jobs_retry(queue, NULL);
  case 'd':
    return eddy_jobs_clean(queue, NULL);
  case 'n':
    return renew();
  case 'z':
    return eddy_jobs_wait(queue);
  case 'w':
    return eddy_jobs_work(queue, &(eddy_jobs_worker_options){.task = handle, .drain = true});
  default:
    return 0;
  }
}

/* Some calls would wait for ever for a server that is away. Those give -ECANCELED. */
static int64_t call(int letter) {
  EDDY_SCOPE(scope, .timeout = EDDY_MS(300));
  int64_t result = make_call(letter);
  return result == -ETIMEDOUT && eddy_cancelled() ? -ECANCELED : result;
}

/* A failure is one that jobs.h names, and says why. */
static void check_result(int64_t result) {
  static const int codes[] = {ENOSPC, ENOTCONN, EPROTO, EIO, EACCES, ENOTSUP, ESTALE};
  bool named = false;
  for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
    named |= result == -codes[i];
  CHECK(result >= 0 || result == -ECANCELED || named);
  CHECK(!named || result == -ESTALE || is_explained(result));
}

static int check(void *data) {
  redis = (mock_redis){.script = *(eddy_bytes *)data};
  eddy_bytes letters = take_until(&redis.script, '\n');
  bool healthy_at_first = starts(redis.script, ">EVALSHA\n");
  eddy_jobs_store_options options = {.patience = EDDY_MS(10)};
  int result = eddy_jobs_open("redis://:secret@127.0.0.1:1/2", &options, &store);
  CHECK(result == 0 || !healthy_at_first);
  check_result(result);
  if (result < 0)
    return 0;
  EDDY_TRY(eddy_jobs_queue_get(store, "q", &queue));
  for (size_t i = 0; i < MIN(letters.size, MOST_CALLS); i++) {
    unsigned char letter = letters.data[i];
    int64_t outcome = call(tolower(letter));
    CHECK(outcome >= 0 || !replaying || !isupper(letter));
    check_result(outcome);
  }
  eddy_jobs_close(store);
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  run_input(data, size, true, check);
  CHECK(redis.connections == 0);
  return 0;
}

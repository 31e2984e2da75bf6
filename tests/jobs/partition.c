#include "fixture.h"

#include <signal.h>

void check_partition(worker_plan cut_off, worker_plan other, void (*set_link)(bool up)) {
  eddy_jobs_queue *queue = new_queue();
  cut_off.concurrency = other.concurrency = 2;
  cut_off.lease_ms = 4000;
  add_words(queue, "gate sleep:999999");
  eddy_process *first = start_worker(queue, cut_off);
  EVENTUALLY(journal_count("start") == 2);
  set_link(false);
  open_gate();
  eddy_process *second = start_worker(queue, other);
  EVENTUALLY(journal_count("start sleep") == 2 && status_of(queue)->done == 1);
  assert_string_equal(shell("grep -o '^[a-z]* sleep' $JOURNAL | paste -sd ,"),
                      "start sleep,stop sleep,start sleep");
  assert_int_equal(journal_count("end gate"), 2);
  eddy_time ended_at = job_of(queue, 1)->at;

  set_link(true);
  EVENTUALLY(status_of(queue)->worker_count == 2);
  assert_int_equal(job_of(queue, 1)->at, ended_at);
  assert_int_equal(job_of(queue, 1)->attempts, 1);
  assert_int_equal(job_of(queue, 2)->state, EDDY_JOBS_RUNNING);
  assert_int_equal(eddy_jobs_cancel(queue, NULL), 1);
  assert_int_equal(end_worker(second, SIGTERM), 0);
  add_words(queue, "after");
  assert_ok(eddy_jobs_wait(queue));
  assert_int_equal(end_worker(first, SIGTERM), 0);
}

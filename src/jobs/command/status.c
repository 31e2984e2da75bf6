/* A queue's state in words: `status`, `wait`, the progress line and the closing summary. */
#include "command.h"

#define PROGRESS_PERIOD EDDY_MS(250)

phrase eddy__phrase_limits(const eddy_jobs_limits *limits) {
  phrase words = {""};
  char *end = words.text;
  if (limits->concurrency)
    end += sprintf(end, "%lld at once, ", (long long)limits->concurrency);
  if (limits->rate)
    end += sprintf(end, "%lld started every %.16s, ", (long long)limits->rate,
                   eddy__phrase_duration(limits->period).text);
  if (limits->keep)
    end += sprintf(end, "%lld kept, ", (long long)limits->keep);
  if (end > words.text)
    end[-2] = '\0';
  return words;
}

static phrase describe_eta(const eddy_jobs_status *status) {
  return status->eta < 0 ? (phrase){"unknown"} : eddy__phrase_duration(status->eta);
}

static void print_status(const invocation *call, const eddy_jobs_status *status) {
  printf("queue      %s%s\n", eddy_jobs_queue_name(call->queue), status->paused ? " (paused)" : "");
  printf("store      %s (%.1f MB)\n", eddy_jobs_store_name(call->store),
         (double)status->bytes / 1e6);
  printf("waiting    %lld", (long long)status->waiting);
  if (status->delayed)
    printf(" (%lld delayed)", (long long)status->delayed);
  printf("\nrunning    %lld\ndone       %lld\nfailed     %lld\n", (long long)status->running,
         (long long)status->done, (long long)status->failed);
  if (status->cancelled)
    printf("cancelled  %lld\n", (long long)status->cancelled);
  if (status->shelved)
    printf("shelved    %lld (no longer in the input)\n", (long long)status->shelved);
  printf("rate       %.2f a second\n", status->rate);
  printf("ETA        %s\n", describe_eta(status).text);
  printf("time taken %s\n", eddy__phrase_duration(status->elapsed).text);
  phrase limits = eddy__phrase_limits(&status->limits);
  if (*limits.text)
    printf("limits     %s\n", limits.text);
  for (size_t i = 0; i < status->worker_count; i++) {
    const eddy_jobs_worker_info *worker = &status->workers[i];
    printf("worker     process %lld on %s: %lld of %lld running, %lld finished\n",
           (long long)worker->pid, worker->host, (long long)worker->running,
           (long long)worker->concurrency, (long long)worker->finished);
  }
}

int eddy__command_status(invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  if (!call->json) {
    print_status(call, status);
    return EXIT_SUCCESS;
  }
  OWNED char *line = eddy__json_line(eddy__json_status(call, status));
  if (!line)
    return -ENOMEM;
  fputs(line, stdout);
  return EXIT_SUCCESS;
}

static void show_progress(const eddy_jobs_status *status) {
  long long ended = status->done + status->failed + status->cancelled;
  long long total = ended + status->waiting + status->running;
  char line[256];
  snprintf(line, sizeof line, "%lld/%lld (%lld%%), %lld running, %lld failed, %.1f/s, ETA %.16s%s",
           ended, total, total ? 100 * ended / total : 100, (long long)status->running,
           (long long)status->failed, status->rate, describe_eta(status).text,
           status->paused ? ", paused" : "");
  eddy__console_progress(line);
}

static int keep_progress(void *data) {
  const invocation *call = data;
  while (eddy_sleep(PROGRESS_PERIOD) == 0) {
    OWNED eddy_jobs_status *status = NULL;
    /* A job in the background must not draw over the shell's prompt. */
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if ((foreground < 0 || foreground == getpgrp()) &&
        eddy_jobs_get_status(call->queue, &status) == 0)
      show_progress(status);
  }
  eddy__console_progress(NULL);
  return 0;
}

int eddy__progress_start(invocation *call) {
  return isatty(STDERR_FILENO) ? eddy_spawn(NULL, keep_progress, call) : 0;
}

int eddy__status_conclude(const invocation *call, const eddy_jobs_status *status) {
  bool is_run = call->subcommand->traits & IS_RUN;
  if (!status->failed && !status->cancelled) {
    if (isatty(STDERR_FILENO))
      eddy__say("%lld done", (long long)status->done);
    return EXIT_SUCCESS;
  }
  phrase place = eddy__phrase_place(call);
  eddy__say("%lld done, %lld failed, %lld cancelled", (long long)status->done,
            (long long)status->failed, (long long)status->cancelled);
  if (status->failed)
    eddy__say("to see the failures: eddy jobs results --failed %s", place.text);
  if (is_run)
    eddy__say("to retry only those, run the same command again");
  else
    eddy__say("to retry them: eddy jobs retry %s%s",
              status->cancelled ? "--failed --cancelled " : "", place.text);
  return STATUS_JOBS_FAILED;
}

static int wait_with_progress(invocation *call) {
  EDDY_SCOPE(scope, .name = "wait");
  EDDY_TRY(eddy__progress_start(call));
  return eddy_jobs_wait(call->queue);
}

int eddy__command_wait(invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(wait_with_progress(call));
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  return eddy__status_conclude(call, status);
}

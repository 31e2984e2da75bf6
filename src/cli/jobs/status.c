/* A queue's state in words: `status`, `wait`, the progress line and the closing summary. */
#include "command.h"
#include "console.h"
#include "report.h"

#include <termios.h>
#include <time.h>

#define PROGRESS_PERIOD EDDY_MS(250)

phrase cli_phrase_limits(const eddy_jobs_status *status) {
  const eddy_jobs_limits *limits = &status->limits;
  phrase words = {""};
  char *end = words.text;
  if (limits->concurrency)
    end += sprintf(end, "%lld at once, ", (long long)limits->concurrency);
  if (limits->rate)
    end += sprintf(end, "%lld started every %.16s, ", (long long)limits->rate,
                   cli_phrase_duration(limits->period).text);
  if (limits->keep)
    end += sprintf(end, "%lld kept, ", (long long)limits->keep);
  if (status->keep_failed)
    end += sprintf(end, "%lld failure%s kept, ", (long long)status->keep_failed,
                   plural(status->keep_failed));
  if (end > words.text)
    end[-2] = '\0';
  return words;
}

static phrase describe_eta(const eddy_jobs_status *status) {
  return status->eta < 0 ? (phrase){"unknown"} : cli_phrase_duration(status->eta);
}

static void print_status(const invocation *call, const eddy_jobs_status *status) {
  printf("queue      %s%s\n", eddy_jobs_queue_name(call->queue),
         status->paused        ? " (paused)"
         : status->interrupted ? " (interrupted)"
                               : "");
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
  printf("time taken %s\n", cli_phrase_duration(status->elapsed).text);
  phrase limits = cli_phrase_limits(status);
  if (*limits.text)
    printf("limits     %s\n", limits.text);
  for (size_t i = 0; i < status->worker_count; i++) {
    const eddy_jobs_worker_info *worker = &status->workers[i];
    printf("worker     process %lld on %s: %lld of %lld running, %lld finished\n",
           (long long)worker->pid, worker->host, (long long)worker->running,
           (long long)worker->concurrency, (long long)worker->finished);
  }
}

int cli_command_status(invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  if (!call->json) {
    print_status(call, status);
    return EXIT_SUCCESS;
  }
  OWNED char *line = cli_json_line(cli_json_status(call, status));
  if (!line)
    return -ENOMEM;
  fputs(line, stdout);
  return EXIT_SUCCESS;
}

static void show_progress(const run_totals *totals, const eddy_jobs_status *status) {
  long long ended = totals->trimmed + status->done + status->failed + status->cancelled;
  long long total = ended + status->waiting + status->running;
  char share[64], outlook[32] = "total unknown", line[256];
  if (totals->growing) {
    sprintf(share, "%lld/%lld+", ended, total);
  } else {
    sprintf(share, "%lld/%lld (%lld%%)", ended, total, total ? 100 * ended / total : 100);
    sprintf(outlook, "ETA %.16s", describe_eta(status).text);
  }
  snprintf(line, sizeof line, "%s, %lld running, %lld failed, %.1f/s, %s%s", share,
           (long long)status->running,
           (long long)MAX(status->failed, totals->trimmed ? totals->failed : 0), status->rate,
           outlook, status->paused ? ", paused" : "");
  cli_console_progress(line);
}

/* The line must not be drawn over items that are being typed, over the shell's prompt from the
 * background, or over a pager, which takes the terminal out of its line mode. */
static bool terminal_is_free(const run_totals *totals) {
  pid_t foreground = tcgetpgrp(STDERR_FILENO);
  struct termios mode;
  return !(totals->typed && totals->growing) &&
         (foreground < 0 || (foreground == getpgrp() && tcgetattr(STDERR_FILENO, &mode) == 0 &&
                             mode.c_lflag & ICANON));
}

static int keep_progress(void *data) {
  const invocation *call = data;
  while (eddy_sleep(PROGRESS_PERIOD) == 0) {
    OWNED eddy_jobs_status *status = NULL;
    if (terminal_is_free(&call->totals) && eddy_jobs_get_status(call->queue, &status) == 0)
      show_progress(&call->totals, status);
  }
  cli_console_progress(NULL);
  return 0;
}

int cli_progress_start(invocation *call) {
  return isatty(STDERR_FILENO) ? eddy_spawn(NULL, keep_progress, call) : 0;
}

static void advise_on_failures(const invocation *call, const eddy_jobs_status *status) {
  if (call->totals.trimmed) {
    cli_say("the earliest %lld results have been deleted, with any failures among them",
            (long long)call->totals.trimmed);
    return;
  }
  if (status->failed)
    cli_advise(call, "to see the failures", "results --failed");
  if (call->subcommand->traits & IS_RUN)
    cli_advise_resuming(call, "to retry only those", call->queue);
  else if (call->origin == STORE_OF_RUNS)
    cli_say("to retry only those, repeat the run with --resume");
  else
    cli_advise(call, "to retry them", status->cancelled ? "retry --failed --cancelled" : "retry");
}

int cli_status_conclude(const invocation *call, const eddy_jobs_status *status, int64_t reused,
                        eddy_time reused_from) {
  char earlier[96] = "", failures[96] = "", date[32] = "";
  struct tm local;
  if (reused && localtime_r(&(time_t){reused_from / EDDY_SECONDS(1)}, &local))
    strftime(date, sizeof date, "%F %R", &local);
  if (reused)
    sprintf(earlier, ", %lld reused (%sfrom %s)", (long long)reused,
            reused > 1 ? "the oldest " : "", date);
  if (status->failed || status->cancelled) {
    advise_on_failures(call, status);
    sprintf(failures, ", %lld failed, %lld cancelled", (long long)status->failed,
            (long long)status->cancelled);
  }
  if (*earlier || *failures || isatty(STDERR_FILENO))
    cli_say("%lld done%s%s", (long long)MAX(status->done - reused, 0), earlier, failures);
  return *failures ? STATUS_JOBS_FAILED : EXIT_SUCCESS;
}

static int wait_with_progress(invocation *call) {
  EDDY_SCOPE(scope, .name = "wait");
  EDDY_TRY(cli_progress_start(call));
  return eddy_jobs_wait(call->queue);
}

int cli_command_wait(invocation *call) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(wait_with_progress(call));
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  return cli_status_conclude(call, status, 0, 0);
}

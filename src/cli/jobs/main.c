/* From the command line to an open queue, and from a failure to an exit status. */
#include "console.h"
#include "entry.h"
#include "items.h"
#include "location.h"
#include "template.h"

#include <signal.h>

#define DEFAULT_QUEUE "default"

enum { MOST_NAMES_SHOWN = 8 };

static phrase list_names(const eddy_jobs_names *queues) {
  phrase list = {"none"};
  size_t size = 0;
  for (size_t i = 0; i < MIN(queues->count, MOST_NAMES_SHOWN + 1); i++)
    size += snprintf(list.text + size, sizeof list.text - size, "%s%.48s", i ? ", " : "",
                     i < MOST_NAMES_SHOWN ? queues->names[i] : "...");
  return list;
}

static int take_named_queue(invocation *call) {
  int exists = cli_take_queue(call, call->queue_name);
  if (exists)
    return MIN(exists, 0);
  if (!(call->subcommand->traits & NEEDS_QUEUE) && call->origin != STORE_OF_RUNS) {
    cli_say("queue %s is new", call->queue_name);
    return 0;
  }
  OWNED eddy_jobs_names *queues = NULL;
  EDDY_TRY(eddy_jobs_find_queues(call->store, "", &queues));
  return eddy_fail(-ENOENT, "%s has no queue %s; it has %s", eddy_jobs_store_name(call->store),
                   call->queue_name, list_names(queues).text);
}

static int take_only_queue(invocation *call) {
  OWNED eddy_jobs_names *queues = NULL;
  EDDY_TRY(eddy_jobs_find_queues(call->store, "", &queues));
  if (queues->count > 1)
    return eddy_fail(-EINVAL, "%s holds several queues, so choose one with --queue: %s",
                     eddy_jobs_store_name(call->store), list_names(queues).text);
  return eddy_jobs_queue_get(call->store, queues->count ? queues->names[0] : DEFAULT_QUEUE,
                             &call->queue);
}

/* The store of a folder's runs is this user's alone, so they mean the last run. */
static int take_last_run(invocation *call) {
  OWNED eddy_jobs_names *queues = NULL;
  EDDY_TRY(eddy_jobs_list_queues(call->store, &queues));
  if (!queues->count)
    return eddy_fail(-ENOENT, "no run in this folder has left results");
  if (queues->count > 1)
    cli_say("queue %s, of the last run here", queues->names[0]);
  return eddy_jobs_queue_get(call->store, queues->names[0], &call->queue);
}

/* In a shared store, the queue that was last added to may be anybody's, so it is not the
 * default. */
static int take_queue_to_read(invocation *call) {
  int exists = cli_take_queue(call, DEFAULT_QUEUE);
  if (exists)
    return MIN(exists, 0);
  EDDY_TRY(take_only_queue(call));
  cli_say("queue %s", eddy_jobs_queue_name(call->queue));
  return 0;
}

static int choose_queue(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (traits & IS_RUN)
    return 0; /* it chooses as it opens its input */
  if (traits & (IS_ADD | IS_WORK))
    return eddy_jobs_queue_get(call->store, call->queue_name ?: DEFAULT_QUEUE, &call->queue);
  if (call->queue_name)
    return take_named_queue(call);
  if (!(traits & ONLY_READS))
    return take_only_queue(call);
  return call->origin == STORE_OF_RUNS ? take_last_run(call) : take_queue_to_read(call);
}

/* All but a stream's later items are checked before the store is touched. */
static int carry_out(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (traits & TAKES_COMMAND)
    EDDY_TRY(cli_recipe_prepare(call));
  if (call->dry_run)
    return cli_items_open(call) ?: cli_command_dry_run(call);
  EDDY_TRY(cli_location_choose(call));
  if (traits & TAKES_ITEMS)
    EDDY_TRY(cli_items_open(call));
  EDDY_TRY(cli_location_open(call));
  EDDY_TRY(choose_queue(call));
  return call->subcommand->run(call);
}

static int explain(int result) {
  if (result != -EPIPE) {
    cli_say_error(result);
    return STATUS_TROUBLE;
  }
  /* A reader that has left, as head does, is not worth a message. */
  eddy_error_release(eddy_error_take(result));
  return STATUS_SIGNAL_BASE + SIGPIPE;
}

static int app(void *data) {
  invocation *call = data;
  int status = carry_out(call);
  cli_console_progress(NULL);
  if (status >= 0 && fflush(stdout) != 0)
    status = eddy_fail(-errno, "cannot write to standard output: %m");
  if (status < 0)
    status = explain(status);
  eddy_jobs_close(call->store);
  return status;
}

int cli_jobs_main(int argc, char **argv, const char *const *script_host) {
  invocation call = {.script_host = script_host};
  int status = cli_options_parse(&call, argc, argv);
  if (status > 0)
    return EXIT_SUCCESS;
  if (status < 0) {
    status = explain(status);
    fprintf(stderr, "Try `eddy jobs %s%s--help`.\n", call.subcommand ? call.subcommand->name : "",
            call.subcommand ? " " : "");
    return status;
  }
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);
  status = cli_location_take_named(&call);
  status = status < 0 ? explain(status) : eddy_main(app, &call);
  cli_items_close(call.items);
  cli_template_free(call.template);
  cli_location_free(&call);
  free(call.program);
  return status;
}

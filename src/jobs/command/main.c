/* From the command line to an open queue, and from a failure to an exit status. */
#include "work.h"

#include <ctype.h>
#include <eddy/jobs_command.h>
#include <signal.h>

#define DEFAULT_QUEUE "default"

enum { MOST_NAMES_SHOWN = 8 };

/* A run's queue is named for people, after its program, and for resuming, after its recipe. */
static phrase name_for_run(const invocation *call) {
  phrase name;
  snprintf(name.text, sizeof name.text, "%.24s-%.12s", basename(call->handler ?: call->command[0]),
           call->recipe);
  for (char *at = name.text; *at; at++)
    if (!isalnum((unsigned char)*at) && (at == name.text || !strchr(".-", *at)))
      *at = '_';
  return name;
}

static phrase list_names(const eddy_jobs_names *queues) {
  phrase list = {"none"};
  size_t size = 0;
  for (size_t i = 0; i < MIN(queues->count, MOST_NAMES_SHOWN + 1); i++)
    size += snprintf(list.text + size, sizeof list.text - size, "%s%.48s", i ? ", " : "",
                     i < MOST_NAMES_SHOWN ? queues->names[i] : "...");
  return list;
}

static int check_exists(const invocation *call, const eddy_jobs_names *queues) {
  for (size_t i = 0; i < queues->count; i++)
    if (!strcmp(queues->names[i], call->queue_name))
      return 0;
  if (call->subcommand->traits & NEEDS_QUEUE)
    return eddy_fail(-ENOENT, "%s has no queue %s; it has %s", eddy_jobs_store_name(call->store),
                     call->queue_name, list_names(queues).text);
  eddy__say("queue %s is new", call->queue_name);
  return 0;
}

static int choose_queue(invocation *call) {
  unsigned traits = call->subcommand->traits;
  const char *name = call->queue_name;
  if (traits & IS_RUN && !name)
    return eddy_jobs_queue_get(call->store, name_for_run(call).text, &call->queue);
  if (traits & (TAKES_ITEMS | TAKES_COMMAND))
    return eddy_jobs_queue_get(call->store, name ?: DEFAULT_QUEUE, &call->queue);

  OWNED eddy_jobs_names *queues = NULL;
  EDDY_TRY(eddy_jobs_list_queues(call->store, &queues));
  if (name) {
    EDDY_TRY(check_exists(call, queues));
  } else if (queues->count > 1 && !(traits & ONLY_READS)) {
    return eddy_fail(-EINVAL, "%s holds several queues, so choose one with --queue: %s",
                     eddy_jobs_store_name(call->store), list_names(queues).text);
  } else {
    name = queues->count ? queues->names[0] : DEFAULT_QUEUE;
    if (traits & ONLY_READS)
      eddy__say("queue %s%s", name, queues->count > 1 ? ", the last one added to" : "");
  }
  return eddy_jobs_queue_get(call->store, name, &call->queue);
}

/* Whatever can be refused is refused before the store is touched. */
static int carry_out(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (traits & TAKES_COMMAND)
    EDDY_TRY(eddy__template_check(call));
  if (traits & TAKES_ITEMS)
    EDDY_TRY(eddy__items_spool(call));
  eddy_jobs_store_options options = {.must_exist = traits & NEEDS_STORE};
  EDDY_TRY(eddy_jobs_open(call->location, &options, &call->store));
  EDDY_TRY(choose_queue(call));
  return call->subcommand->run(call);
}

static int explain(int result) {
  eddy_error *error = eddy_error_take(result);
  /* A reader that has seen enough, such as head, is no news. */
  if (result != -EPIPE)
    eddy__say("%s", eddy__phrase_error(error).text);
  eddy_error_release(error);
  return result == -EPIPE ? STATUS_SIGNAL_BASE + SIGPIPE : STATUS_TROUBLE;
}

static int app(void *data) {
  invocation *call = data;
  int status = carry_out(call);
  eddy__console_progress(NULL);
  if (status >= 0 && fflush(stdout) != 0)
    status = eddy_fail(-errno, "cannot write to standard output: %m");
  if (status < 0)
    status = explain(status);
  eddy_jobs_close(call->store);
  return status;
}

/* Returns a copy of the store's location, and leaves no password for commands or `ps` to see. */
static char *take_location(char *option) {
  char *variable = getenv("EDDY_STORE");
  char *given = option ?: variable;
  char *location = strdup(given && *given ? given : DEFAULT_STORE);
  if (given && strchr(given, '@'))
    memset(given, '*', strlen(given));
  unsetenv("EDDY_STORE");
  return location;
}

int eddy_jobs_command(int argc, char **argv, const char *const *script_host) {
  invocation call = {.script_host = script_host};
  int status = eddy__options_parse(&call, argc, argv);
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
  call.names_store = call.location != NULL;
  call.location = take_location(call.location);
  status = call.location ? eddy_main(app, &call) : explain(-ENOMEM);
  if (call.items)
    fclose(call.items);
  free(call.location);
  free(call.program);
  return status;
}

/* Which store a subcommand uses.
 *
 * One that the user names comes first, and then eddy-jobs.db in the folder. Without those, `add`
 * and `work` make that file, since a queue must move with its folder. But a run's commands often
 * work on the whole folder, so its results go to the state folder, where the other subcommands find
 * them. They find a run there even once the file exists, if it is asked for and the file lacks it.
 */
#include "location.h"
#include "command.h"
#include "console.h"
#include "run_queue.h"

#include <fcntl.h>
#include <libgen.h>

#define STORE_VARIABLE "EDDY_STORE"

static int set_location(invocation *call, store_origin origin, const char *location) {
  free(call->location);
  call->origin = origin;
  call->location = strdup(location);
  return call->location ? 0 : -ENOMEM;
}

/* A command may change folder before it uses the store. */
static int pass_on(const char *location, bool from_option) {
  OWNED char *folder = NULL;
  OWNED char *absolute = NULL;
  if (from_option && *location != '/' && !strstr(location, "://")) {
    if (!(folder = getcwd(NULL, 0)))
      return eddy_fail(-errno, "cannot name the current folder: %m");
    if (asprintf(&absolute, "%s/%s", folder, location) < 0) {
      absolute = NULL;
      return -ENOMEM;
    }
  }
  return setenv(STORE_VARIABLE, absolute ?: location, true) < 0 ? -ENOMEM : 0;
}

/* `ps` shows the words and the environment that we were started with. */
static void hide_password(char *location) {
  if (location && strchr(location, '@'))
    memset(location, '*', strlen(location));
}

int cli_location_take_named(invocation *call) {
  char *variable = getenv(STORE_VARIABLE);
  if (!call->store_option && !(variable && *variable))
    return 0;
  EDDY_TRY(set_location(call, STORE_NAMED, call->store_option ?: variable));
  EDDY_TRY(pass_on(call->location, call->store_option));
  hide_password(call->store_option);
  hide_password(variable);
  return 0;
}

int cli_take_queue(invocation *call, const char *name) {
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(eddy_jobs_queue_get(call->store, name, &call->queue));
  EDDY_TRY(eddy_jobs_get_status(call->queue, &status));
  return status->exists;
}

/* Returns whether a store has the queue that is named, or else an equal run. */
static int has_wanted(const invocation *call, const char *location, bool only_interrupted) {
  invocation look = *call;
  EDDY_TRY(eddy_jobs_open(location, &(eddy_jobs_store_options){.must_exist = true}, &look.store));
  int found = call->queue_name ? cli_take_queue(&look, call->queue_name)
                               : cli_run_queue_exists(&look, only_interrupted);
  eddy_jobs_close(look.store);
  return found;
}

/* Returns whether what the user wants is among the folder's runs, and not in its file. */
static int wants_run(const invocation *call, const char *runs, bool has_file) {
  if (!call->queue_name && !(call->subcommand->traits & IS_RUN))
    return false;
  int in_file = has_file ? has_wanted(call, DEFAULT_STORE, false) : false;
  return in_file ? MIN(in_file, 0) : has_wanted(call, runs, !call->resume);
}

int cli_location_choose(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (call->location)
    return 0;
  /* In a folder that cannot be searched, a run still works. */
  bool has_file = access(DEFAULT_STORE, F_OK) == 0 || (errno != ENOENT && errno != EACCES);
  OWNED char *runs = NULL;
  EDDY_TRY(cli_state_locate(&runs));
  bool has_runs = runs && access(runs, F_OK) == 0;
  /* `pause` and `limit` may come before the first `add` to a queue. */
  bool makes_file = traits & (IS_ADD | IS_WORK) ||
                    (!(traits & (NEEDS_STORE | IS_RUN)) && (call->queue_name || !has_runs));
  int wanted = false;
  if (has_runs && (has_file || makes_file) && !(traits & IS_ADD))
    EDDY_TRY(wanted = wants_run(call, runs, has_file));
  if (!wanted && (has_file || makes_file))
    return set_location(call, STORE_IN_FOLDER, DEFAULT_STORE);
  if (has_runs || traits & IS_RUN)
    return set_location(call, runs ? STORE_OF_RUNS : STORE_TEMPORARY, runs ?: "");
  return eddy_fail(-ENOENT, "there is no " DEFAULT_STORE " here, and no run in this folder has "
                            "left results. To name a store, use --store");
}

static int open_chosen(invocation *call) {
  eddy_jobs_store_options options = {.must_exist = call->subcommand->traits & NEEDS_STORE};
  return eddy_jobs_open(call->location, &options, &call->store);
}

static int open_temporary(invocation *call, const char *cause) {
  char path[PATH_MAX];
  snprintf(path, sizeof path - sizeof "/" DEFAULT_STORE, "%s/" TEMPORARY_FOLDER_START "XXXXXX",
           temporary_folder());
  cli_state_sweep_temporary();
  if (!mkdtemp(path))
    return eddy_fail(-errno, "%s, and cannot make the temporary folder %s: %m", cause, path);
  strcpy(strchr(path, 0), "/" DEFAULT_STORE);
  if (set_location(call, STORE_TEMPORARY, path) < 0) {
    rmdir(dirname(path));
    return -ENOMEM;
  }
  cli_say("%s, so this run has a temporary store and cannot be resumed; to keep its results, "
          "set XDG_STATE_HOME or use --store",
          cause);
  return open_chosen(call);
}

static int open_for_run(invocation *call) {
  int prepared = cli_state_prepare(call->location), result = prepared ?: open_chosen(call);
  bool unwritable = prepared || result == -ENOSPC || result == -EDQUOT;
  /* A user who resumes would rather mend the disk than have everything run again in a temporary
   * store. */
  if (!unwritable || result == -ENOMEM || (call->resume && access(call->location, F_OK) == 0))
    return result;
  eddy_error *error = eddy_error_take(result);
  phrase cause = cli_phrase_error(error);
  eddy_error_release(error);
  return open_temporary(call, cause.text);
}

int cli_location_open(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (call->origin == STORE_TEMPORARY)
    return open_temporary(call, "there is no home folder");
  if (call->origin == STORE_OF_RUNS && traits & IS_RUN)
    return open_for_run(call);
  return open_chosen(call);
}

void cli_location_free(invocation *call) {
  if (call->origin == STORE_TEMPORARY && call->location && *call->location) {
    cli_state_delete(AT_FDCWD, call->location);
    rmdir(dirname(call->location));
  }
  free(call->location);
}

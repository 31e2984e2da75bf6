/* Which store a subcommand uses.
 *
 * One that the user names comes first, and then eddy-jobs.db in the folder. Without those, `add`
 * and `work` make that file, since a queue must move with its folder. But a run's commands often
 * work on the whole folder, so its results go to the state folder, where the other subcommands find
 * them. */
#include "command.h"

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

static int choose_named(invocation *call, char *variable) {
  EDDY_TRY(set_location(call, STORE_NAMED, call->store_option ?: variable));
  EDDY_TRY(pass_on(call->location, call->store_option));
  hide_password(call->store_option);
  hide_password(variable);
  return 0;
}

int eddy__location_choose(invocation *call) {
  unsigned traits = call->subcommand->traits;
  char *variable = getenv(STORE_VARIABLE);
  if (call->store_option || (variable && *variable))
    return choose_named(call, variable);
  /* In a folder that cannot be searched, a run still works. */
  if (traits & (IS_ADD | IS_WORK) || access(DEFAULT_STORE, F_OK) == 0 ||
      (errno != ENOENT && errno != EACCES))
    return set_location(call, STORE_IN_FOLDER, DEFAULT_STORE);
  OWNED char *path = NULL;
  int result = eddy__state_locate(&path);
  if (result < 0 && result != -ENOENT)
    return result;
  if (path && (traits & IS_RUN || access(path, F_OK) == 0))
    return set_location(call, STORE_OF_RUNS, path);
  if (traits & NEEDS_STORE)
    return eddy_fail(-ENOENT, "there is no " DEFAULT_STORE " here, and no run in this folder has "
                              "left results. To name a store, use --store");
  return set_location(call, traits & IS_RUN ? STORE_TEMPORARY : STORE_IN_FOLDER,
                      traits & IS_RUN ? "" : DEFAULT_STORE);
}

static int open_chosen(invocation *call) {
  eddy_jobs_store_options options = {.must_exist = call->subcommand->traits & NEEDS_STORE};
  return eddy_jobs_open(call->location, &options, &call->store);
}

static int open_temporary(invocation *call, const char *cause) {
  char path[PATH_MAX];
  snprintf(path, sizeof path - sizeof "/" DEFAULT_STORE, "%s/eddy-run-XXXXXX", temporary_folder());
  if (!mkdtemp(path))
    return eddy_fail(-errno, "%s, and cannot make the temporary folder %s: %m", cause, path);
  strcpy(strchr(path, 0), "/" DEFAULT_STORE);
  if (set_location(call, STORE_TEMPORARY, path) < 0) {
    rmdir(dirname(path));
    return -ENOMEM;
  }
  eddy__say("%s, so this run has a temporary store and cannot be resumed; to keep its results, "
            "set XDG_STATE_HOME or use --store",
            cause);
  return open_chosen(call);
}

static int open_for_run(invocation *call) {
  int prepared = eddy__state_prepare(call->location), result = prepared ?: open_chosen(call);
  bool unwritable = prepared || result == -ENOSPC || result == -EDQUOT;
  if (!unwritable || result == -ENOMEM)
    return result;
  eddy_error *error = eddy_error_take(result);
  phrase cause = eddy__phrase_error(error);
  eddy_error_release(error);
  return open_temporary(call, cause.text);
}

/* `pause` and `limit` may come before the first `add` to a queue, which is then no run's. */
static int open_for_setting(invocation *call) {
  eddy_jobs_queue *queue;
  OWNED eddy_jobs_status *status = NULL;
  EDDY_TRY(open_chosen(call));
  EDDY_TRY(eddy_jobs_queue_get(call->store, call->queue_name, &queue));
  EDDY_TRY(eddy_jobs_get_status(queue, &status));
  if (status->exists)
    return 0;
  eddy_jobs_close(call->store);
  call->store = NULL;
  return set_location(call, STORE_IN_FOLDER, DEFAULT_STORE) ?: open_chosen(call);
}

int eddy__location_open(invocation *call) {
  unsigned traits = call->subcommand->traits;
  if (call->origin == STORE_TEMPORARY)
    return open_temporary(call, "there is no home folder");
  if (call->origin == STORE_OF_RUNS && traits & IS_RUN)
    return open_for_run(call);
  if (call->origin == STORE_OF_RUNS && !(traits & NEEDS_STORE) && call->queue_name)
    return open_for_setting(call);
  return open_chosen(call);
}

void eddy__location_free(invocation *call) {
  if (call->origin == STORE_TEMPORARY && call->location && *call->location) {
    eddy__state_delete(AT_FDCWD, call->location);
    rmdir(dirname(call->location));
  }
  free(call->location);
}

/* Which store a subcommand uses, and the files of a SQLite one. */
#ifndef EDDY_CLI_JOBS_LOCATION_H
#define EDDY_CLI_JOBS_LOCATION_H

#include "command.h"

#define DEFAULT_STORE "eddy-jobs.db"
#define RUNS_STORE_START "runs-"
#define TEMPORARY_FOLDER_START "eddy-run-"

/* What SQLite and the library add to a store's name for its files, itself first. */
#define STORE_SUFFIXES                                                                             \
  { "", "-wal", "-shm", "-journal", "-host" }

/* --- location.c, state.c: which store --- */

/* If the user names a store, sets `location` and the EDDY_STORE that commands get. */
int cli_location_take_named(invocation *call);

/* Otherwise sets `location` and `origin`. It makes no store. */
int cli_location_choose(invocation *call);

/* Opens the store, which may turn out to be another than the one chosen. */
int cli_location_open(invocation *call);

/* Frees the location, and deletes a temporary store, which must have been closed. */
void cli_location_free(invocation *call);

/* Makes `name` the call's queue. Returns whether the store has it, or an error. */
int cli_take_queue(invocation *call, const char *name);

/* How long the results of a run are kept. */
#define RUN_LIFE_DAYS 14
#define RUN_LIFE EDDY_SECONDS(RUN_LIFE_DAYS * 86400)

/* Yields the path of the store for this host's runs in this folder, for the caller to free,
 * or NULL if the user has no state folder. */
int cli_state_locate(char **path);

/* Readies the state folder for a run to write that store, and deletes stores that have expired. */
int cli_state_prepare(const char *path);

/* Deletes the temporary stores that killed runs have left. */
void cli_state_sweep_temporary(void);

/* Deletes a store's files. `folder` is as for unlinkat(). */
void cli_state_delete(int folder, const char *store);

/* --- store_files.c --- */

typedef struct store_files {
  char path[PATH_MAX];    /* the real one of a SQLite store, or empty */
  const char *given_name; /* which may be a link's */
  struct stat file;
  bool is_of_runs;   /* then the other folders' stores, beside it, count too */
  bool checks_links; /* stat() each item, which is cheap only beside starting a command */
} store_files;

void cli_store_files_find(const invocation *call, store_files *self);

/* True if the item is the path of the store, or of a side file, even one that is yet to be made. */
bool cli_store_files_include(const store_files *self, const char *item);

#endif

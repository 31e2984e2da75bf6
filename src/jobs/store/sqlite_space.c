/* The SQLite file's room on its disk.
 *
 * Even a deletion is first written to the log, so on a full disk nothing could be deleted. Hence
 * the file is kept longer than its pages, and grows before a commit instead of at a checkpoint.
 * Then a checkpoint needs no room, so the log can always be emptied and used again. And the spare
 * length can be given to the log when the user wants to delete jobs. */
#include "sqlite.h"

#include <pthread.h>
#include <sys/param.h>
#include <unistd.h>

#define FILE_SYSTEM "eddy"

enum {
  LEAST_SPARE = 256 << 10,
  MOST_SPARE = 4 << 20,
  FEW_FREE_PAGES = 32,
  CHEAP_RATIO = 4,           /* of free pages to those that may have to move */
  LARGEST_STEP = 512,        /* pages that one commit gives back */
  LARGEST_REBUILD = 1 << 14, /* pages in use; a rebuild keeps writers out until it ends */
};

/* Deleting a result changes about one page in 400 of its own size. */
static int64_t spare_for(int64_t size) { return MIN(LEAST_SPARE + size / 64, MOST_SPARE); }

/* A checkpoint cuts the file down to its pages. SQLite's way to change that is a "file system" of
 * our own, which is the usual one but for how it truncates the main file. */
static sqlite3_vfs file_system, *usual_system;
static sqlite3_io_methods file_methods;
static int (*usual_truncate)(sqlite3_file *file, sqlite3_int64 size);
static pthread_mutex_t methods_mutex = PTHREAD_MUTEX_INITIALIZER;

static int truncate_to_spare(sqlite3_file *file, sqlite3_int64 size) {
  sqlite3_int64 present, kept = size ? size + 2 * spare_for(size) : 0;
  int status = file->pMethods->xFileSize(file, &present);
  return status != SQLITE_OK || present <= kept ? status : usual_truncate(file, kept);
}

static int open_file(sqlite3_vfs *system, const char *path, sqlite3_file *file, int flags,
                     int *opened_as) {
  int status = usual_system->xOpen(usual_system, path, file, flags, opened_as);
  if (status != SQLITE_OK || !(flags & SQLITE_OPEN_MAIN_DB) || !path)
    return status;
  pthread_mutex_lock(&methods_mutex);
  if (!usual_truncate) {
    file_methods = *file->pMethods;
    usual_truncate = file_methods.xTruncate;
    file_methods.xTruncate = truncate_to_spare;
  }
  pthread_mutex_unlock(&methods_mutex);
  file->pMethods = &file_methods;
  return SQLITE_OK;
}

int eddy__sqlite_connect(const char *path, sqlite3 **database) {
  pthread_mutex_lock(&methods_mutex);
  if (!usual_system && (usual_system = sqlite3_vfs_find("unix"))) {
    file_system = *usual_system;
    file_system.zName = FILE_SYSTEM;
    file_system.xOpen = open_file;
    sqlite3_vfs_register(&file_system, false);
  }
  pthread_mutex_unlock(&methods_mutex);
  const int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
  int status = sqlite3_open_v2(path, database, flags, FILE_SYSTEM);
  /* SQLite settles for reading after any failure, even a passing lack of descriptors. */
  if (status != SQLITE_OK || !sqlite3_db_readonly(*database, "main") || eaccess(path, W_OK) < 0)
    return status;
  sqlite3_close(*database);
  return sqlite3_open_v2(path, database, flags, FILE_SYSTEM);
}

int64_t eddy__sqlite_size(transaction *t) {
  return eddy__sqlite_number(t, SQL(t, "PRAGMA page_count"), 0) *
         eddy__sqlite_number(t, SQL(t, "PRAGMA page_size"), 0);
}

static sqlite3_file *file_of(const sqlite_store *store) {
  sqlite3_file *file = NULL;
  sqlite3_file_control(store->database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
  return file;
}

static bool grow_file(const sqlite_store *store, sqlite3_int64 size) {
  /* SQLite ignores the hint unless it has a chunk to round it to. */
  sqlite3_file_control(store->database, "main", SQLITE_FCNTL_CHUNK_SIZE, &(int){4096});
  return sqlite3_file_control(store->database, "main", SQLITE_FCNTL_SIZE_HINT, &size) == SQLITE_OK;
}

void eddy__sqlite_reserve(transaction *t, bool grows) {
  int64_t used = eddy__sqlite_size(t), spare = grows ? spare_for(used) : 0;
  if (t->error)
    return;
  sqlite3_file *file = file_of(t->store);
  sqlite3_int64 present = 0;
  file->pMethods->xFileSize(file, &present);
  /* Twice the spare, so that most commits find enough. */
  if (present < used + spare && !grow_file(t->store, used + 2 * spare))
    t->error = eddy__sqlite_full(t->store);
}

/* Before SQLite 3.51.3, a checkpoint that starts just as another process commits can corrupt the
 * file (the "WAL-reset bug"). So a second connection makes it, while this one keeps writers out.
 * SQLite's modes that do so themselves also wait for readers, or else go on without the lock.
 * Returns true if the whole log is in the file, and so no reader needs a page past the last. */
static bool move_log(const sqlite_store *store) {
  sqlite3 *second = NULL;
  int logged = 0, moved = -1;
  if (eddy__sqlite_connect(store->store.location, &second) == SQLITE_OK &&
      sqlite3_exec(second, "PRAGMA synchronous = FULL", NULL, NULL, NULL) == SQLITE_OK)
    sqlite3_wal_checkpoint_v2(second, "main", SQLITE_CHECKPOINT_PASSIVE, &logged, &moved);
  sqlite3_close(second);
  return logged >= 0 && moved == logged;
}

/* If the lock is taken, whoever commits next tries again. */
void eddy__sqlite_checkpoint(sqlite_store *store, bool give_up_spare) {
  transaction guard = {.store = store};
  eddy_error *current = eddy_error_swap(NULL);
  store->log_is_long = false;
  if (store->database && !give_up_spare)
    sqlite3_busy_handler(store->database, NULL, NULL);
  eddy__sqlite_begin(&guard, true);
  int64_t used = eddy__sqlite_size(&guard);
  if (store->database)
    sqlite3_busy_handler(store->database, eddy__sqlite_wait_for_lock, store);
  /* An exclusive connection moves the log as it closes, and has no readers to mind. */
  bool exclusive = store->access == ACCESS_EXCLUSIVE;
  if (!guard.error && (exclusive || move_log(store)) && give_up_spare)
    store->gave_up_spare |= usual_truncate(file_of(store), used) == SQLITE_OK;
  eddy__sqlite_end(&guard);
  eddy_error_release(eddy_error_swap(current));
}

void eddy__sqlite_regain_spare(sqlite_store *store) {
  transaction t = {.store = store};
  eddy_error *current = eddy_error_swap(NULL);
  eddy__sqlite_close(store);
  eddy__sqlite_begin(&t, true);
  int64_t used = eddy__sqlite_size(&t), spare = 2 * spare_for(used);
  while (!t.error && spare > LEAST_SPARE / 4 && !grow_file(store, used + spare))
    spare -= spare / 8;
  eddy__sqlite_end(&t);
  eddy_error_release(eddy_error_swap(current));
}

/* Returns how many free pages were left before it. */
static int64_t give_back(sqlite_store *store, int pages) {
  transaction t = {.store = store};
  char sql[64];
  snprintf(sql, sizeof sql, "PRAGMA incremental_vacuum(%d)", pages);
  eddy__sqlite_begin(&t, true);
  int64_t left = eddy__sqlite_number(&t, SQL(&t, "PRAGMA freelist_count"), 0);
  eddy__sqlite_execute(&t, sql);
  return eddy__sqlite_end(&t) ?: left;
}

static int give_back_all(sqlite_store *store) {
  for (int step = LARGEST_STEP; step && !eddy_cancelled();) {
    int64_t left = give_back(store, step);
    if (left == -ENOSPC) {
      eddy__sqlite_checkpoint(store, true);
      left = give_back(store, step);
    }
    if (left == -ENOSPC)
      step /= 2;
    else if (left <= step)
      return (int)MIN(left, 0);
  }
  return 0;
}

/* A file of 0.1.0 cannot move its pages, until it has been rebuilt once. */
static int rebuild(sqlite_store *store) {
  transaction t = {.store = store};
  if (!store->database)
    return 0;
  eddy__sqlite_checkpoint(store, true);
  eddy__sqlite_execute(&t, "PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
  return t.error == -ENOSPC ? 0 : t.error;
}

static int shrink(sqlite_store *store, bool if_cheap) {
  transaction t = {.store = store};
  eddy__sqlite_begin(&t, false);
  int64_t free_pages = eddy__sqlite_number(&t, SQL(&t, "PRAGMA freelist_count"), 0);
  int64_t in_use = eddy__sqlite_number(&t, SQL(&t, "PRAGMA page_count"), 0) - free_pages;
  bool can_move = eddy__sqlite_number(&t, SQL(&t, "PRAGMA auto_vacuum"), 0);
  EDDY_TRY(eddy__sqlite_end(&t));
  if (free_pages < FEW_FREE_PAGES || (if_cheap && free_pages < CHEAP_RATIO * in_use) ||
      (!can_move && in_use > MIN(free_pages, LARGEST_REBUILD)))
    return 0;
  EDDY_TRY(can_move ? give_back_all(store) : rebuild(store));
  eddy__sqlite_checkpoint(store, false);
  return 0;
}

int eddy__sqlite_shrink(void *store) { return shrink(store, false); }

int eddy__sqlite_shrink_if_cheap(void *store) { return shrink(store, true); }

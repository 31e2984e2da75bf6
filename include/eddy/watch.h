/* Watching a file or directory for changes. */
#ifndef EDDY_WATCH_H
#define EDDY_WATCH_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

enum {
  EDDY_CHANGE_CONTENT = 1, /* written to, or its attributes changed */
  EDDY_CHANGE_NAME = 2,    /* created, removed or moved */
  EDDY_CHANGE_LOST = 4,    /* changes came faster than they were taken: look at everything again */
};

/* One block of memory, freed with free(). */
__extension__ typedef struct eddy_change {
  int events;
  char name[]; /* of an entry in the watched directory, or else the watched path's last part */
} eddy_change;

typedef struct eddy_fs_watcher eddy_fs_watcher;

/* Starts recording changes to a file, or to a directory and its direct entries. It follows the file
 * and not the name, so to see a file being replaced, watch its directory. The caller closes the
 * watcher, which keeps the loop alive only while someone waits on it. Fails with -ENOENT, or with
 * -ENOSPC or -EMFILE at the system's limit on watches. */
int eddy_fs_watch(const char *path, eddy_fs_watcher **watcher);
#define eddy_fs_watch(...) EDDY_SITED(eddy_fs_watch, __VA_ARGS__)

/* Gives the oldest change, waiting for one if need be. Equal changes in a row count as one, and
 * past 16,384 unread ones the rest become one EDDY_CHANGE_LOST. */
int eddy_fs_watcher_next(eddy_fs_watcher *watcher, eddy_change **change);
#define eddy_fs_watcher_next(...) EDDY_SITED(eddy_fs_watcher_next, __VA_ARGS__)
eddy_id eddy_fs_watcher_next_cb(eddy_fs_watcher *watcher, eddy_callback *callback, void *data);
#define eddy_fs_watcher_next_cb(...) EDDY_SITED(eddy_fs_watcher_next_cb, __VA_ARGS__)

/* Stops watching and frees the watcher. Waits on it fail with -ECANCELED. NULL is allowed. */
void eddy_fs_watcher_close(eddy_fs_watcher *watcher);

EDDY_END_DECLS

#endif

/* Watching files and directories for changes.
 *
 * A loop's watches form a set, which one request at a time reads. While none does, the OS keeps the
 * changes, or reports later that it has lost some. */
#ifndef EDDY_SYS_WATCHES_H
#define EDDY_SYS_WATCHES_H

#include "completions.h"

typedef struct sys_watch_set sys_watch_set;

/* Embed it, and set `changed`. That gets EDDY_CHANGE_ bits, and the name of a directory's entry, or
 * NULL for the watched path itself. It must not add or remove a watch. */
typedef struct sys_watch {
  void (*changed)(struct sys_watch *watch, int events, const char *name);
  sys_watch_state os;
} sys_watch;

/* Fails with -ENOMEM or -EMFILE. Close the set once it has no watch and no request. Closing NULL is
 * allowed. */
int eddy__sys_watch_set_open(sys_watch_set **set);
void eddy__sys_watch_set_close(sys_watch_set *set);

/* Starts a request that reports some changes to their watches, and then completes with 0. */
int64_t eddy__sys_watch_set_read(sys_backend *backend, sys_request *request, sys_watch_set *set);

/* Watches `path` from now on. Earlier changes may be reported to other watches meanwhile. Fails as
 * eddy_fs_watch() does. */
int eddy__sys_watch_add(sys_watch_set *set, sys_watch *watch, const char *path);
void eddy__sys_watch_remove(sys_watch_set *set, sys_watch *watch);

/* Returns static text for a failure of the functions above, which may name a setting to change. */
const char *eddy__sys_watch_error_text(int code);

#endif

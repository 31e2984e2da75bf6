/* Opening a file whose name comes from a stranger. For servers: http_files.h is built on it. */
#ifndef EDDY_LOWLEVEL_OPEN_INSIDE_H
#define EDDY_LOWLEVEL_OPEN_INSIDE_H

#include <eddy/file.h>

EDDY_BEGIN_DECLS

/* With this flag, names that start with a dot are allowed, but for "." and "..". */
enum { EDDY_INSIDE_DOT_FILES = 1 };

/* Opens for reading the regular file at `path` inside `folder`, for the caller to close, and
 * describes it in `info` unless that is NULL. `folder` is trusted, and may be a symbolic link.
 *
 * Fails with -EXDEV if `path` starts with a slash, has a name that starts with a dot, or passes a
 * symbolic link that leads to such a name or out of the folder. That holds even while others change
 * the folder. Also fails with -EISDIR for a folder, with -ENXIO for a pipe, socket or device, for
 * which it never waits, and as eddy_file_open() does. */
int eddy_file_open_inside(const char *folder, const char *path, unsigned flags, eddy_file **file,
                          eddy_file_info *info);
#define eddy_file_open_inside(...) EDDY_SITED(eddy_file_open_inside, __VA_ARGS__)
eddy_id eddy_file_open_inside_cb(const char *folder, const char *path, unsigned flags,
                                 eddy_callback *callback, void *data);
#define eddy_file_open_inside_cb(...) EDDY_SITED(eddy_file_open_inside_cb, __VA_ARGS__)

EDDY_END_DECLS

#endif

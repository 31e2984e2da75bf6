/* Static files, in libeddy-web: handlers that serve a folder.
 *
 *     return eddy_http_serve("127.0.0.1:8080", eddy_http_files, "public", NULL);
 *
 * They answer GET and HEAD, with types, ETags, conditional requests, ranges and index files. No
 * path leaves the folder, by "..", an encoding or a symbolic link. Folders are never listed. */
#ifndef EDDY_HTTP_FILES_H
#define EDDY_HTTP_FILES_H

#include <eddy/http.h>

EDDY_BEGIN_DECLS

/* A handler whose data is the path of a folder, a const char *. It serves the file that the route's
 * wildcard names, or without one, the whole decoded path. A Content-Type that was added before it
 * stands. What is missing, hidden, outside or no regular file gets a 404, and what the process may
 * not read a 403. Fails as eddy_http_respond() or reading does, or with -ESTALE, which cuts the
 * response short, if the file is changed in place while it is being sent. */
int eddy_http_files(eddy_http_request *request, void *folder);

typedef struct eddy_http_files_options {
  const char *folder;
  const char *index; /* the file that stands for its folder; default: "index.html"; "" for none */
  /* The header's value. The default, "no-cache", has browsers ask whether their copy is still good.
   * "" leaves the header out. */
  const char *cache_control;
  bool dot_files; /* also serves names that start with a dot */
  /* Never lends a file's pages to the kernel. For large files that are overwritten in place,
   * without being truncated or replaced: the kernel would send whatever the pages hold by then. */
  bool always_copy;
} eddy_http_files_options;

/* The same, with an eddy_http_files_options as its data, which it borrows and does not change.
 * Fails with -EINVAL without a folder, or for a `cache_control` that is no header's value. */
int eddy_http_files_with(eddy_http_request *request, void *options);

EDDY_END_DECLS

#endif

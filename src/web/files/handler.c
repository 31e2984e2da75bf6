/* The handlers. A request's path names a file, source.c gets one version of it, conditions.c
 * chooses the status, and answer.c sends it. */
#include "files.h"

#include <eddy/cleanup.h>
#include <eddy/lowlevel/open_inside.h>
#include <eddy/routes.h>
#include <eddy/task.h>
#include <string.h>

/* Returns the three joined, in the request's memory, or NULL. */
static const char *join(eddy_http_request *request, const char *first, const char *second,
                        const char *third) {
  char *text = eddy__http_allocate(request, strlen(first) + strlen(second) + strlen(third) + 1);
  if (text)
    stpcpy(stpcpy(stpcpy(text, first), second), third);
  return text;
}

/* A file must have one path, or another spelling might get around a route that guards it.
 * eddy_http_decoded_path() has refused "//", "." and "..". That leaves an encoded slash, and a raw
 * backslash, which in a redirect a browser would take for a slash: "/\host" is another site. */
static bool hides_separator(const char *raw) {
  for (; (raw = strpbrk(raw, "%\\")); raw++)
    if (*raw == '\\' || (raw[1] == '2' && (raw[2] | 0x20) == 'f'))
      return true;
  return false;
}

/* Links in an index file are relative to its folder only if the address ends in a slash. */
static int redirect_to_slash(eddy_http_request *request) {
  const char *path = eddy_http_path(request), *query = eddy_http_query(request);
  assert(path[0] == '/' && path[1] != '/' && path[1] != '\\');
  const char *location = join(request, path, *query ? "/?" : "/", query);
  if (!location)
    return -ENOMEM;
  EDDY_TRY(eddy_http_add_header(request, "Location", location));
  return eddy__files_answer_plainly(request, 301);
}

static int answer_failure(eddy_http_request *request, int code) {
  int status;
  switch (code) {
  case -ENOENT:
  case -ENOTDIR:
  case -EISDIR:
  case -ENAMETOOLONG:
  case -ELOOP:
  case -EXDEV:
  case -ENXIO:
    status = 404;
    break;
  case -EACCES:
  case -EPERM:
    status = 403;
    break;
  case -ESTALE:
    status = 503;
    EDDY_TRY(eddy_http_add_header(request, "Retry-After", "1"));
    break;
  default:
    return code;
  }
  eddy_error_release(eddy_error_swap(NULL));
  return eddy__files_answer_plainly(request, status);
}

static int serve(eddy_http_request *request, const eddy_http_files_options *options,
                 const char *path, bool ends_in_slash) {
  const char *index = options->index ?: "index.html";
  source_name name = {options->folder, path, options->dot_files ? EDDY_INSIDE_DOT_FILES : 0};
  source *file;
  int status = ends_in_slash || !*path ? -EISDIR : eddy__files_open(&name, &file);
  bool is_folder = status == -EISDIR;
  if (is_folder && *index) {
    eddy_error_release(eddy_error_swap(NULL));
    name.path = join(request, path, ends_in_slash || !*path ? "" : "/", index);
    status = name.path ? eddy__files_open(&name, &file) : -ENOMEM;
  }
  if (status < 0)
    return answer_failure(request, status);
  EDDY_DEFER(eddy__files_release, file);
  return is_folder && !ends_in_slash ? redirect_to_slash(request)
                                     : eddy__files_answer(request, options, file);
}

int eddy_http_files_with(eddy_http_request *request, void *data) {
  const eddy_http_files_options *options = data;
  if (!eddy__http_notes(request))
    return -EBADF;
  if (!options || !options->folder)
    return eddy_fail(-EINVAL, "static files need a folder");
  const char *method = eddy_http_method(request), *raw = eddy_http_path(request);
  if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
    EDDY_TRY(eddy_http_add_header(request, "Allow", "GET, HEAD"));
    return eddy__files_answer_plainly(request, 405);
  }
  const char *decoded = eddy_http_decoded_path(request);
  if (!decoded || *raw != '/')
    return eddy__files_answer_plainly(request, 400);
  if (hides_separator(raw))
    return eddy__files_answer_plainly(request, 404);
  const char *path = eddy_http_parameter(request, "*") ?: decoded + 1;
  return serve(request, options, path, raw[strlen(raw) - 1] == '/');
}

int eddy_http_files(eddy_http_request *request, void *folder) {
  return eddy_http_files_with(request, &(eddy_http_files_options){.folder = folder});
}

/* Decoding a path, a request's or a pattern's.
 *
 * A route that guards others is only as good as this rule: what is matched and what is served come
 * from one text, and that text has one meaning. So a path that a file system or a later server
 * would read as another, by dropping "." or "//" or by following "..", is refused and not tidied.
 * And "%2F" stays in the text: as a slash, it would make folders that no route was compared with.
 */
#include "decode.h"

#include "../push/utf8.h"

#include <assert.h>

static size_t count_segments(const char *raw) {
  size_t count = 0;
  for (; *raw; raw++)
    count += *raw == '/';
  return count;
}

/* The segments are followed by the text, and then by their values. Neither is longer than `raw`. */
size_t eddy__path_space(const char *raw) {
  return sizeof(decoded_path) + count_segments(raw) * sizeof(path_segment) + 2 * (strlen(raw) + 1);
}

/* A parameter may end up in a file's name, so this also looks between its encoded slashes. */
static bool has_dot_segment(eddy_bytes value) {
  while (value.size > 0) {
    eddy_bytes part = cut(&value, '/');
    if (part.size > 0 && part.size <= 2 && part.data[0] == '.' && part.data[part.size - 1] == '.')
      return true;
  }
  return false;
}

/* Appends to both `text` and `value`, and moves them on. Returns NULL, or what is wrong. */
static const char *decode_segment(eddy_bytes raw, char **text, char **value) {
  char *in_text = *text, *in_value = *value;
  for (const char *at = raw.data, *end = at + raw.size; at < end; at += *at == '%' ? 3 : 1) {
    int byte = *at == '%' ? escaped_byte(at, end) : (unsigned char)*at;
    if (byte <= 0)
      return byte < 0 ? "the path has a % that starts no escape" : "the path has a NUL";
    *in_value++ = (char)byte;
    if (byte == '/')
      in_text = stpcpy(in_text, "%2F");
    else
      *in_text++ = (char)byte;
  }
  if (has_dot_segment((eddy_bytes){*value, (size_t)(in_value - *value)}))
    return "the path has a . or .. segment";
  *in_value++ = '\0';
  *text = in_text;
  *value = in_value;
  return NULL;
}

const char *eddy__split_path(const char *raw, decoded_path *path) {
  if (*raw != '/')
    return "the path does not start with a slash";
  eddy_bytes rest = bytes_of(raw + 1);
  path->count = count_segments(raw);
  char *text = (char *)&path->segments[path->count], *value = text + strlen(raw) + 1;
  path->text = text;
  for (size_t i = 0; i < path->count; i++) {
    eddy_bytes piece = cut(&rest, '/');
    if (piece.size == 0 && i + 1 < path->count)
      return "the path has an empty segment";
    *text++ = '/';
    path_segment *segment = &path->segments[i];
    *segment = (path_segment){.text.data = text, .value = value};
    const char *fault = decode_segment(piece, &text, &value);
    if (fault)
      return fault;
    segment->text.size = (size_t)(text - segment->text.data);
  }
  *text = '\0';
  assert(text < path->segments[0].value);
  return eddy__is_utf8(path->text, (size_t)(text - path->text)) ? NULL : "the path is not UTF-8";
}

int eddy__decode_path(const eddy_http_request *request, decoded_parts **result) {
  EDDY_TRY(eddy__decoded_parts(request, result));
  decoded_parts *parts = *result;
  if (parts->path || parts->path_fault)
    return 0;
  const char *raw = eddy_http_path(request);
  decoded_path *path = eddy__http_allocate(request, eddy__path_space(raw));
  if (!path)
    return -ENOMEM;
  parts->path_fault = eddy__split_path(raw, path);
  parts->path = parts->path_fault ? NULL : path;
  return 0;
}

const char *eddy_http_decoded_path(const eddy_http_request *request) {
  decoded_parts *parts;
  int status = eddy__decode_path(request, &parts);
  eddy__raise_decoding_failure(status);
  return status == 0 && parts->path ? parts->path->text : NULL;
}

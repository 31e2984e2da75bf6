/* multipart/form-data, from a body that is whole in memory. With the boundary B, it looks like
 * this:
 *
 *     --B
 *     Content-Disposition: form-data; name="photo"; filename="cat.png"
 *     Content-Type: image/png
 *
 *     the file's bytes
 *     --B--
 *
 * Lines end with CRLF, and the one before a boundary belongs to the boundary. Whatever comes before
 * the first boundary or after the last is ignored. */
#include "decode.h"

enum { LONGEST_BOUNDARY = 70 };

/* What the head of a part says. What it does not say has NULL for its data. */
typedef struct {
  eddy_bytes name, filename, type;
} part_head;

static bool skip(eddy_bytes *rest, eddy_bytes start) {
  if (rest->size < start.size || memcmp(rest->data, start.data, start.size) != 0)
    return false;
  *rest = (eddy_bytes){rest->data + start.size, rest->size - start.size};
  return true;
}

/* Like cut(), for a longer separator, which must be there. */
static bool cut_at(eddy_bytes *rest, eddy_bytes separator, eddy_bytes *before) {
  const char *found = memmem(rest->data, rest->size, separator.data, separator.size);
  if (!found)
    return false;
  *before = (eddy_bytes){rest->data, (size_t)(found - rest->data)};
  *rest = (eddy_bytes){found + separator.size, rest->size - before->size - separator.size};
  return true;
}

/* Takes a parameter's value, and the semicolon after it. Browsers send a backslash as it is, even
 * last in a name, while some libraries put one before a quote. So a quote ends the value unless it
 * has a backslash before it and more than a semicolon after it. */
static eddy_bytes cut_value(eddy_bytes *rest) {
  *rest = trim(*rest);
  if (!skip(rest, bytes_of("\"")))
    return trim(cut(rest, ';'));
  eddy_bytes value = {rest->data, 0};
  for (bool escaped = true; escaped && rest->size > 0;) {
    eddy_bytes piece = cut(rest, '"');
    value.size = (size_t)(piece.data + piece.size - value.data);
    escaped = piece.size > 0 && piece.data[piece.size - 1] == '\\' && rest->size > 0 &&
              *rest->data != ';';
  }
  cut(rest, ';');
  return value;
}

/* Looks in a list such as `a=1; b="2"`. */
static eddy_bytes find_parameter(eddy_bytes list, const char *wanted) {
  while (list.size > 0) {
    eddy_bytes name = cut(&list, '='), value = cut_value(&list);
    if (is_word(name, wanted))
      return value;
  }
  return (eddy_bytes){0};
}

/* Takes the head off `part`. Returns NULL, or what is wrong. */
static const char *cut_head(eddy_bytes *part, part_head *head) {
  eddy_bytes line;
  while (part->size > 0 && !skip(part, bytes_of("\r\n"))) {
    if (!cut_at(part, bytes_of("\r\n"), &line))
      return "a part of the form has no empty line after its headers";
    eddy_bytes name = cut(&line, ':');
    if (is_word(name, "Content-Type")) {
      head->type = trim(line);
    } else if (is_word(name, "Content-Disposition") && is_word(cut(&line, ';'), "form-data")) {
      head->name = find_parameter(line, "name");
      head->filename = find_parameter(line, "filename");
    } else if (is_word(name, "Content-Transfer-Encoding") && !is_word(line, "binary") &&
               !is_word(line, "8bit") && !is_word(line, "7bit")) {
      return "a part of the form has a Content-Transfer-Encoding";
    }
  }
  return head->name.data ? NULL : "a part of the form has no name";
}

/* Undoes both ways to write a quote: a backslash before it, and "%22". */
static const char *decode_name(const eddy_http_request *request, eddy_bytes raw) {
  char *plain = eddy__http_allocate(request, raw.size + 1);
  if (!plain)
    return NULL;
  size_t size = 0;
  for (size_t i = 0; i < raw.size; i++)
    if (raw.data[i] != '\\' || i + 1 == raw.size || raw.data[i + 1] != '"')
      plain[size++] = raw.data[i];
  return eddy__decode_text(request, (eddy_bytes){plain, size}, ESCAPES_QUOTED);
}

/* A program that saves the file under the client's name must at least stay in its folder. */
static const char *without_folder(const char *filename) {
  for (const char *at = filename; *at; at++)
    if (*at == '/' || *at == '\\')
      filename = at + 1;
  return strcmp(filename, ".") == 0 || strcmp(filename, "..") == 0 ? "" : filename;
}

static int make_field(const eddy_http_request *request, const part_head *head, eddy_bytes content,
                      eddy_form_field *field) {
  const char *name = decode_name(request, head->name);
  if (!head->filename.data) {
    const char *value = eddy__decode_text(request, content, ESCAPES_NONE);
    if (!name || !value)
      return -ENOMEM;
    *field = (eddy_form_field){.name = name, .value = value, .size = strlen(value)};
    return 0;
  }
  const char *filename = decode_name(request, head->filename);
  const char *type =
      head->type.data ? eddy__decode_text(request, head->type, ESCAPES_NONE) : "text/plain";
  char *bytes = eddy__http_allocate(request, content.size + 1);
  if (!name || !filename || !type || !bytes)
    return -ENOMEM;
  memcpy(bytes, content.data, content.size);
  bytes[content.size] = '\0';
  *field = (eddy_form_field){name, bytes, content.size, without_folder(filename), type};
  return 0;
}

/* `rest` follows a boundary. Takes the next part and its boundary, and returns true. Returns false
 * after the last part, or with a `fault`. */
static bool cut_part(eddy_bytes *rest, eddy_bytes delimiter, eddy_bytes *part, const char **fault) {
  eddy_bytes padding;
  if (skip(rest, bytes_of("--")))
    return false;
  if (!cut_at(rest, bytes_of("\r\n"), &padding) || !cut_at(rest, delimiter, part))
    *fault = "the form lacks its last boundary";
  else if (trim(padding).size > 0)
    *fault = "the form has text after a boundary";
  return !*fault;
}

static int parse_parts(const eddy_http_request *request, eddy_bytes parts, eddy_bytes delimiter,
                       eddy_form *form, const char **fault) {
  size_t count = 0;
  eddy_bytes part;
  for (eddy_bytes rest = parts; cut_part(&rest, delimiter, &part, fault);)
    if (++count > MOST_FORM_FIELDS)
      return -E2BIG;
  if (*fault)
    return -EPROTO;
  eddy_form_field *fields = eddy__http_allocate(request, count * sizeof *fields + 1);
  if (!fields)
    return -ENOMEM;
  for (eddy_form_field *field = fields; cut_part(&parts, delimiter, &part, fault); field++) {
    part_head head = {0};
    *fault = cut_head(&part, &head);
    EDDY_TRY(*fault ? -EPROTO : make_field(request, &head, part, field));
  }
  *form = (eddy_form){fields, count};
  return 0;
}

int eddy__parse_multipart(const eddy_http_request *request, eddy_bytes parameters, eddy_bytes body,
                          eddy_form *form, const char **fault) {
  eddy_bytes boundary = find_parameter(parameters, "boundary"), preamble;
  if (boundary.size == 0 || boundary.size > LONGEST_BOUNDARY) {
    *fault = "the form's Content-Type needs a boundary of 1 to 70 bytes";
    return -EPROTO;
  }
  char text[sizeof "\r\n--" + LONGEST_BOUNDARY];
  snprintf(text, sizeof text, "\r\n--%.*s", (int)boundary.size, boundary.data);
  eddy_bytes delimiter = bytes_of(text);
  if (!skip(&body, bytes_of(text + strlen("\r\n"))) && !cut_at(&body, delimiter, &preamble)) {
    *fault = "the form does not have the boundary that its Content-Type names";
    return -EPROTO;
  }
  *fault = NULL;
  return parse_parts(request, body, delimiter, form, fault);
}

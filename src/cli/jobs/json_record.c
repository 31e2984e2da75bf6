/* A line of JSON as a record. Jansson checks the line and decodes its strings. It does not keep how
 * a value was written, and would turn 1.10 into 1.1, so other cells are cut from the line itself.
 */
#include "command.h"
#include "record.h"

#define JSON_SPACE " \t\r\n"

/* In valid JSON, returns the colon, comma, bracket or NUL that follows the value or key at `at`. */
static const char *skip_value(const char *at) {
  for (size_t depth = 0; *at; at++) {
    if (*at == '"')
      while (*++at != '"')
        at += *at == '\\';
    else if (*at == '[' || *at == '{')
      depth++;
    else if (*at == ']' || *at == '}' ? !depth-- : !depth && (*at == ',' || *at == ':'))
      break;
  }
  return at;
}

static const char *copy_text(char **room, const char *text, size_t size) {
  char *copy = *room;
  *(char *)mempcpy(copy, text, size) = '\0';
  *room += size + 1;
  return copy;
}

/* The value is written at `start`, perhaps after spaces. */
static const char *copy_cell(char **room, const json_t *value, const char *start, const char *end) {
  const char *text = json_string_value(value);
  if (json_is_null(value) || (text && strlen(text) != json_string_length(value)))
    return NULL;
  if (text)
    return copy_text(room, text, json_string_length(value));
  start += strspn(start, JSON_SPACE);
  while (strchr(JSON_SPACE, end[-1]))
    end--;
  return copy_text(room, start, (size_t)(end - start));
}

/* Jansson keeps an object's members in the order of the text. */
static void copy_cells(record *made, json_t *value, char *room) {
  bool is_scalar = !json_is_object(value) && !json_is_array(value);
  const char *start = made->json + strspn(made->json, JSON_SPACE) + !is_scalar;
  void *member = json_object_iter(value);
  for (size_t i = 0; i < made->count; i++) {
    const json_t *cell = is_scalar ? value : json_array_get(value, i);
    if (made->names) {
      const char *name = json_object_iter_key(member);
      made->names[i] = copy_text(&room, name, strlen(name));
      cell = json_object_iter_value(member);
      member = json_object_iter_next(value, member);
      start = skip_value(start) + 1;
    }
    const char *end = skip_value(start);
    made->cells[i] = copy_cell(&room, cell, start, end);
    start = end + 1;
  }
}

static int refuse(const char *line, const json_error_t *problem) {
  const char *advice = "";
  switch (json_error_code(problem)) {
  case json_error_duplicate_key:
    return eddy_fail(-EILSEQ, "%s", problem->text);
  case json_error_premature_end_of_input:
    advice = line[strspn(line, JSON_SPACE)] == '['
                 ? ". If the file is one pretty-printed array, convert it with jq -c '.[]'"
                 : ". If the file is pretty-printed, convert it with jq -c .";
    break;
  case json_error_end_of_input_expected:
    advice = ". Each line must hold one value, as jq -c . writes them";
    break;
  default:
    break;
  }
  return eddy_fail(-EILSEQ, "invalid JSON at column %d: %s%s", problem->column, problem->text,
                   advice);
}

int cli_json_record(const char *line, record **parsed) {
  json_error_t problem;
  /* Jansson takes most failures to allocate for errors of syntax, and overlooks some. */
  errno = 0;
  json_auto_t *value = json_loads(
      line, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES,
      &problem);
  if (errno == ENOMEM)
    return -ENOMEM;
  if (!value)
    return refuse(line, &problem);
  bool named = json_is_object(value);
  size_t count = named                  ? json_object_size(value)
                 : json_is_array(value) ? json_array_size(value)
                                        : 1;
  size_t texts = named ? 2 * count : count;
  /* No text is longer than it was written, and each NUL takes the place of the byte after it. */
  record *made = *parsed = malloc(sizeof *made + texts * sizeof *made->cells + strlen(line) + 1);
  if (!made)
    return -ENOMEM;
  const char **cells = (void *)(made + 1);
  *made = (record){RECORD_JSON, count, cells, named ? cells + count : NULL, .json = line};
  copy_cells(made, value, (char *)(cells + texts));
  return 0;
}

/* The JSON lines that long-lived workers read and write. docs/jobs.md describes them. */
#include "console.h"
#include "record.h"
#include "report.h"
#include "work.h"

#include <ctype.h>
#include <float.h>
#include <openssl/evp.h>

/* Room for the largest output as base64, or as text with a fair share of escapes. */
#define LONGEST_ANSWER ((size_t)2 * EDDY_JOBS_OUTPUT_MAX)

#define ANSWER_STYLE (JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES)

/* A parsed value takes dozens of times its text. The default output has no room for more. */
enum { MOST_VALUES = EDDY_JOBS_OUTPUT_DEFAULT / 2 };

int cli_protocol_ask(eddy_stream *to, int64_t id, const eddy_jobs_job *job) {
  json_auto_t *request =
      job ? json_pack("{sI sI sI}", "id", (json_int_t)id, "number", (json_int_t)job->number,
                      "attempt", (json_int_t)job->attempts + 1)
          : json_pack("{sI sb}", "id", (json_int_t)id, "cancel", true);
  if (job && job->id)
    EDDY_TRY(cli_json_set_bytes(request, "job_id", job->id, strlen(job->id)));
  if (job)
    EDDY_TRY(cli_json_set_item(request, job));
  OWNED char *line = job ? cli_json_line_with_fields(json_incref(request), job)
                         : cli_json_line(json_incref(request));
  return line ? eddy_write_now(to, line, strlen(line)) : -ENOMEM;
}

/* Returns the size of the next line, which stays unread, or 0 at the end. The last one may lack its
 * newline. */
static ssize_t peek_line(eddy_stream *from, const char **line) {
  for (size_t searched = 0; searched < LONGEST_ANSWER;) {
    ssize_t size = eddy_peek(from, searched + 1, line);
    if (size <= (ssize_t)searched)
      return size == -ECONNRESET ? 0 : size;
    const char *end = memchr(*line + searched, '\n', (size_t)size - searched);
    if (end)
      return end + 1 - *line;
    searched = (size_t)size;
  }
  return eddy_fail(-EPROTO, "a worker wrote a line of more than %zu bytes", LONGEST_ANSWER);
}

static int check_value_count(const char *line, size_t size) {
  size_t values = 0;
  bool quoted = false;
  for (size_t i = 0; size > MOST_VALUES && i < size; i++) {
    quoted ^= line[i] == '"';
    values += !quoted && (line[i] == ',' || line[i] == '[' || line[i] == '{');
    i += line[i] == '\\';
  }
  if (values <= MOST_VALUES)
    return 0;
  return eddy_fail(-EPROTO,
                   "a worker's answer has more than %d values: send its output as a string",
                   MOST_VALUES);
}

/* A null counts as absent. */
static const json_t *field(const json_t *answer, const char *name) {
  const json_t *value = json_object_get(answer, name);
  return json_is_null(value) ? NULL : value;
}

/* A result or an error under another name must not be dropped. The request may be echoed. */
static int check_fields(json_t *answer) {
  static const char *const KNOWN[] = {
      "id",     "output",       "output_base64", "error",       "retry",  "log",           "fatal",
      "number", "attempt",      "item",          "item_base64", "job_id", "job_id_base64", "cancel",
      "fields", "fields_base64"};
  const char *name;
  json_t *value;
  json_object_foreach(answer, name, value) {
    bool known = false;
    for (size_t i = 0; i < COUNT(KNOWN) && !known; i++)
      known = !strcmp(name, KNOWN[i]);
    if (!known)
      return eddy_fail(-EPROTO,
                       "a worker's answer has the unknown field \"%s\". Beside its id, it may have "
                       "output, output_base64, error, retry and log",
                       cli_phrase_excerpt(name, strlen(name)).text);
  }
  const json_t *retry = json_object_get(answer, "retry");
  if (retry && !json_is_boolean(retry) && !json_is_null(retry))
    return eddy_fail(-EPROTO, "the retry in a worker's answer must be true or false");
  return 0;
}

static int fail_as_told(const json_t *fatal) {
  OWNED char *text = json_dumps(fatal, JSON_COMPACT | JSON_ENCODE_ANY);
  return eddy_fail(-EPROTO, "%s", json_string_value(fatal) ?: text ?: "fatal");
}

static bool is_empty(const char *line, ssize_t size) {
  return line[0] == '\n' || (size == 2 && line[0] == '\r' && line[1] == '\n');
}

/* Jansson has no integers beyond 64 bits, but an answer may repeat one from the fields. So this
 * reads every number as a real, and then takes those that matter from the text. */
static json_t *load_with_big_integers(const char *line, size_t size, json_error_t *problem) {
  json_auto_t *answer = json_loadb(line, size, ANSWER_STYLE | JSON_DECODE_INT_AS_REAL, problem);
  OWNED char *text = strndup(line, size);
  OWNED record *members = NULL;
  if (!json_is_object(answer) || !text || cli_json_record(text, &members) < 0)
    return NULL;
  for (size_t i = 0; i < members->count; i++) {
    const char *name = members->names[i], *written = members->cells[i];
    if (!written || json_is_string(json_object_get(answer, name)))
      continue;
    if (!strcmp(name, "id"))
      json_object_set_new(answer, name, json_loads(written, JSON_DECODE_ANY, NULL));
    else if (!strcmp(name, "output") || !strcmp(name, "log"))
      json_object_set_new(answer, name, json_sprintf("%s\n", written));
  }
  return json_incref(answer);
}

int64_t cli_protocol_read(eddy_stream *from, json_t **answer) {
  const char *line;
  ssize_t size;
  do {
    if ((size = peek_line(from, &line)) <= 0)
      return size;
    eddy_stream_consume(from, (size_t)size);
  } while (is_empty(line, size));

  EDDY_TRY(check_value_count(line, (size_t)size));
  json_error_t problem;
  /* Jansson takes most failures to allocate for errors of syntax, and overlooks some. */
  errno = 0;
  *answer = json_loadb(line, (size_t)size, ANSWER_STYLE, &problem);
  if (!*answer && errno != ENOMEM && json_error_code(&problem) == json_error_numeric_overflow)
    *answer = load_with_big_integers(line, (size_t)size, &problem);
  if (errno == ENOMEM)
    return -ENOMEM;
  /* A process that dies while it writes leaves the start of a line. */
  bool has_newline = line[size - 1] == '\n';
  if (!*answer && !has_newline && json_error_code(&problem) != json_error_duplicate_key)
    return 0;
  const json_t *fatal = field(*answer, "fatal");
  if (fatal && !json_is_false(fatal))
    return fail_as_told(fatal);
  int64_t id = json_integer_value(json_object_get(*answer, "id"));
  if (id > 0)
    return check_fields(*answer) ?: id;
  return eddy_fail(-EPROTO,
                   "a worker wrote a line that is no answer (%s): %s\nAnswers look like "
                   "{\"id\":1,\"output\":\"text\"}; anything else belongs on standard error",
                   *answer ? "it lacks the id" : problem.text,
                   cli_phrase_excerpt(line, (size_t)size - has_newline).text);
}

/* OpenSSL takes no line breaks, takes "=" anywhere, and counts the padding as bytes. */
static int write_base64(eddy_jobs_attempt *attempt, const json_t *value) {
  const char *text = json_string_value(value);
  size_t size = json_string_length(value), length = 0, padding = 0;
  OWNED unsigned char *digits = malloc(size + 1), *bytes = malloc(size + 1);
  if (!digits || !bytes)
    return -ENOMEM;
  bool valid = text != NULL;
  for (size_t i = 0; i < size; i++) {
    if (isspace((unsigned char)text[i]))
      continue;
    valid &= text[i] == '=' ? ++padding <= 2 : !padding;
    digits[length++] = text[i];
  }
  int decoded = valid ? EVP_DecodeBlock(bytes, digits, (int)length) : -1;
  if (decoded < 0 || (size_t)decoded / 3 * 4 != length)
    return eddy_fail(-EPROTO, "the answer's output_base64 is not base64");
  return eddy_jobs_write(attempt, bytes, decoded - padding);
}

/* The library's own 17 digits would turn 0.1 into 0.10000000000000001. */
static char *dump_exactly(const json_t *value) {
  for (int digits = DBL_DIG;; digits++) {
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(digits));
    if (!text || digits == DBL_DECIMAL_DIG)
      return text;
    json_auto_t *again = json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (json_equal(again, value))
      return text;
    free(text);
  }
}

static int write_log(eddy_jobs_attempt *attempt, const void *bytes, size_t size) {
  eddy_jobs_log(attempt, bytes, size);
  return 0;
}

/* A string is stored exactly, and any other value as a line of JSON. */
static int store_value(eddy_jobs_attempt *attempt, const json_t *value, typeof(write_log) *store) {
  if (json_is_string(value))
    return store(attempt, json_string_value(value), json_string_length(value));
  OWNED char *text = dump_exactly(value);
  if (!text)
    return -ENOMEM;
  EDDY_TRY(store(attempt, text, strlen(text)));
  return store(attempt, "\n", 1);
}

int cli_protocol_apply(const json_t *answer, eddy_jobs_attempt *attempt) {
  const json_t *value;
  if ((value = field(answer, "log")))
    EDDY_TRY(store_value(attempt, value, write_log));
  if ((value = field(answer, "output_base64")))
    EDDY_TRY(write_base64(attempt, value));
  else if ((value = field(answer, "output")))
    EDDY_TRY(store_value(attempt, value, eddy_jobs_write));
  if (!(value = field(answer, "error")) || json_is_false(value))
    return 0;
  if (json_is_false(field(answer, "retry")))
    eddy_jobs_give_up(attempt);
  OWNED char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
  return eddy_fail(-ECHILD, "%s", json_string_value(value) ?: text ?: "error");
}

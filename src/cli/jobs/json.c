/* Jobs and statuses as JSON. Times are in seconds. */
#include "command.h"
#include "record.h"
#include "report.h"

#include <openssl/asn1.h>
#include <openssl/evp.h>

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
#define LINE_STYLE (JSON_COMPACT | JSON_REAL_PRECISION(9))

static json_t *lossy_string(const char *bytes, size_t size) {
  OWNED char *text = malloc(size * strlen(REPLACEMENT_CHARACTER) + 1);
  if (!text)
    return NULL;
  char *end = text;
  for (size_t at = 0; at < size;) {
    unsigned long character;
    int length = UTF8_getc((const unsigned char *)bytes + at, (int)MIN(size - at, 4), &character);
    end = length > 0 && character <= 0x10ffff ? mempcpy(end, bytes + at, (size_t)length)
                                              : stpcpy(end, REPLACEMENT_CHARACTER);
    at += (size_t)MAX(length, 1);
  }
  return json_stringn(text, (size_t)(end - text));
}

static json_t *text_string(const char *text) {
  return json_string(text) ?: lossy_string(text, strlen(text));
}

static json_t *base64_string(const char *bytes, size_t size) {
  OWNED unsigned char *text = malloc(size / 3 * 4 + 5);
  if (!text)
    return NULL;
  EVP_EncodeBlock(text, (const unsigned char *)bytes, (int)size);
  return json_string_nocheck((const char *)text);
}

int cli_json_set_bytes(json_t *object, const char *name, const char *bytes, size_t size) {
  if (json_object_set_new(object, name, json_stringn(bytes, size)) == 0)
    return 0;
  char exact_name[32];
  snprintf(exact_name, sizeof exact_name, "%s_base64", name);
  bool failed = json_object_set_new(object, name, lossy_string(bytes, size)) ||
                json_object_set_new(object, exact_name, base64_string(bytes, size));
  return failed ? -ENOMEM : 0;
}

/* Only an item that starts with a NUL can be more than a line, so most need no decoding. */
static bool is_plain(const eddy_jobs_job *job) { return !job->item_size || *job->item; }

int cli_json_set_item(json_t *object, const eddy_jobs_job *job) {
  if (is_plain(job))
    return cli_json_set_bytes(object, "item", job->item, job->item_size);
  size_t size;
  OWNED char *text = cli_item_text(job, &size);
  return text ? cli_json_set_bytes(object, "item", text, size) : -ENOMEM;
}

json_t *cli_json_job(const eddy_jobs_job *job) {
  /* A command that did not end by itself has no exit status. */
  bool exited = job->state == EDDY_JOBS_DONE || job->exit_status;
  json_auto_t *object = json_pack(
      "{sI so? ss sI so? so? sf sI}", "number", (json_int_t)job->number, "id",
      job->id ? text_string(job->id) : NULL, "state", eddy_jobs_state_name(job->state), "attempts",
      (json_int_t)job->attempts, "exit_status", exited ? json_integer(job->exit_status) : NULL,
      "error", job->error ? text_string(job->message) : NULL, "duration", in_seconds(job->duration),
      "log_dropped", (json_int_t)job->log_dropped);
  bool failed = cli_json_set_item(object, job) ||
                cli_json_set_bytes(object, "output", job->output, job->output_size) ||
                cli_json_set_bytes(object, "log", job->log, job->log_size);
  return failed ? NULL : json_incref(object);
}

static json_t *describe_workers(const eddy_jobs_status *status) {
  json_auto_t *list = json_array();
  for (size_t i = 0; i < status->worker_count; i++) {
    const eddy_jobs_worker_info *worker = &status->workers[i];
    json_t *entry = json_pack(
        "{so sI sI sI sI sf}", "host", text_string(worker->host), "pid", (json_int_t)worker->pid,
        "concurrency", (json_int_t)worker->concurrency, "running", (json_int_t)worker->running,
        "finished", (json_int_t)worker->finished, "rate", worker->rate);
    if (json_array_append_new(list, entry))
      return NULL;
  }
  return json_incref(list);
}

json_t *cli_json_status(const invocation *call, const eddy_jobs_status *status) {
  const eddy_jobs_limits *limits = &status->limits;
  // clang-format off
  return json_pack("{so so sI sI sI sI sI sI sI sb sf so? sf sI s{sI sI sf sI} sI so}",
                   "queue", text_string(eddy_jobs_queue_name(call->queue)),
                   "store", text_string(eddy_jobs_store_name(call->store)),
                   "waiting", (json_int_t)status->waiting,
                   "running", (json_int_t)status->running,
                   "done", (json_int_t)status->done,
                   "failed", (json_int_t)status->failed,
                   "cancelled", (json_int_t)status->cancelled,
                   "delayed", (json_int_t)status->delayed,
                   "shelved", (json_int_t)status->shelved,
                   "paused", status->paused,
                   "rate", status->rate,
                   "eta", status->eta < 0 ? NULL : json_real(in_seconds(status->eta)),
                   "elapsed", in_seconds(status->elapsed),
                   "bytes", (json_int_t)status->bytes,
                   "limits", "concurrency", (json_int_t)limits->concurrency,
                             "rate", (json_int_t)limits->rate,
                             "period", in_seconds(limits->period),
                             "keep", (json_int_t)limits->keep,
                   "keep_failed", (json_int_t)status->keep_failed,
                   "workers", describe_workers(status));
  // clang-format on
}

char *cli_json_line(json_t *value) {
  OWNED char *text = json_dumps(value, LINE_STYLE);
  json_decref(value);
  char *line;
  return text && asprintf(&line, "%s\n", text) >= 0 ? line : NULL;
}

/* Takes over `cell`. The cells of columns that share a name become an array, so none is lost. */
static int add_named_cell(json_t *fields, const char *name, json_t *cell) {
  json_auto_t *key = text_string(name);
  json_t *earlier = json_object_get(fields, json_string_value(key));
  if (json_is_array(earlier))
    return json_array_append_new(earlier, cell);
  return json_object_set_new(fields, json_string_value(key),
                             earlier ? json_pack("[Oo]", earlier, cell) : cell);
}

/* Returns whether the fields that it has set are exact, or fails. */
static int set_cells(json_t *object, const record *row, bool as_base64) {
  json_t *fields = row->names ? json_object() : json_array();
  if (json_object_set_new(object, as_base64 ? "fields_base64" : "fields", fields))
    return -ENOMEM;
  bool is_exact = true;
  for (size_t i = 0; i < row->count; i++) {
    const char *text = row->cells[i];
    json_t *cell = as_base64 ? base64_string(text, strlen(text)) : text_string(text);
    is_exact &= as_base64 || (cell && !strcmp(json_string_value(cell), text));
    if (row->names ? add_named_cell(fields, row->names[i], cell)
                   : json_array_append_new(fields, cell))
      return -ENOMEM;
  }
  return is_exact;
}

/* Jansson would round the numbers, so the fields go in as they were written. */
static char *line_with_json(const json_t *object, const char *fields) {
  OWNED char *text = json_dumps(object, LINE_STYLE | JSON_EMBED);
  char *line;
  if (!text || asprintf(&line, "{%s,\"fields\":%s}\n", text, fields) < 0)
    return NULL;
  /* JSON allows a CR between values, where many readers would end the line. */
  for (char *mark = line; (mark = strpbrk(mark, "\r\n"))[1];)
    *mark = ' ';
  return line;
}

char *cli_json_line_with_fields(json_t *value, const eddy_jobs_job *job) {
  json_auto_t *object = value;
  OWNED record *row = NULL;
  /* Any other failure is of an item that only looks like a record, and so has no fields. */
  if (!object || (!is_plain(job) && cli_record_decode(job, &row) == -ENOMEM))
    return NULL;
  if (row && row->kind == RECORD_JSON)
    return line_with_json(object, row->json);
  if (row && row->kind != RECORD_LINE &&
      (set_cells(object, row, false) ?: set_cells(object, row, true)) < 0)
    return NULL;
  return cli_json_line(json_incref(object));
}

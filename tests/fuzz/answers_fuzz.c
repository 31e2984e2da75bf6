/* The JSON lines of long-lived workers. The input is what a worker writes, and also an item that is
 * sent to one. The attempt is a mock. */
#include "cli/jobs/work.h"
#include "fuzz.h"

#include <ctype.h>
#include <eddy/lowlevel/transport.h>
#include <openssl/evp.h>

struct eddy_jobs_attempt {
  buffer output, log;
  bool gave_up;
};

int __wrap_eddy_jobs_write(eddy_jobs_attempt *attempt, const void *bytes, size_t size) {
  append(&attempt->output, bytes, size);
  return 0;
}

void __wrap_eddy_jobs_log(eddy_jobs_attempt *attempt, const void *bytes, size_t size) {
  append(&attempt->log, bytes, size);
}

void __wrap_eddy_jobs_give_up(eddy_jobs_attempt *attempt) { attempt->gave_up = true; }

typedef struct {
  eddy_bytes unsent;
  size_t piece;
  buffer received;
} mock_worker;

static ssize_t read_worker(void *state, void *room, size_t size) {
  mock_worker *worker = state;
  eddy_bytes piece = take(&worker->unsent, MIN(size, worker->piece));
  memcpy(room, piece.data, piece.size);
  return (ssize_t)piece.size;
}

static ssize_t write_worker(void *state, const void *bytes, size_t size) {
  append(&((mock_worker *)state)->received, bytes, size);
  return (ssize_t)size;
}

static void close_worker(void *state) { buffer_free(&((mock_worker *)state)->received); }

static eddy_bytes string_of(const json_t *value) {
  return (eddy_bytes){json_string_value(value), json_string_length(value)};
}

static const json_t *given(const json_t *answer, const char *name) {
  const json_t *value = json_object_get(answer, name);
  return json_is_null(value) ? NULL : value;
}

/* Spaces apart, the text is the bytes' own encoding. The last digit may have bits to spare. */
static bool encodes(eddy_bytes text, eddy_bytes bytes) {
  OWNED unsigned char *expected = malloc(bytes.size * 2 + 5);
  size_t size = EVP_EncodeBlock(expected, (const unsigned char *)bytes.data, (int)bytes.size);
  size_t matched = 0;
  for (const char *digit = text.data; digit < text.data + text.size; digit++) {
    if (isspace((unsigned char)*digit))
      continue;
    bool spare = matched < size && expected[matched] != '=' && expected[matched + 1] == '=';
    if (matched == size || (*digit != (char)expected[matched] && !spare))
      return false;
    matched++;
  }
  return matched == size;
}

static void check_stored(const json_t *value, eddy_bytes stored) {
  if (!value || json_is_string(value)) {
    CHECK(same(stored, string_of(value)));
    return;
  }
  json_auto_t *again = json_loadb(stored.data, stored.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
  CHECK(json_equal(again, value));
  CHECK(memchr(stored.data, '\n', stored.size) == stored.data + stored.size - 1);
}

static void check_answer(const json_t *answer) {
  eddy_jobs_attempt attempt = {0};
  int result = cli_protocol_apply(answer, &attempt);
  const json_t *base64 = given(answer, "output_base64"), *error = given(answer, "error");
  check_stored(given(answer, "log"), contents(attempt.log));
  if (result == -EPROTO) {
    CHECK(base64 && !attempt.output.size && is_explained(result));
  } else {
    CHECK(result == (error && !json_is_false(error) ? -ECHILD : 0));
    CHECK(attempt.gave_up == (result < 0 && json_is_false(given(answer, "retry"))));
    if (base64)
      CHECK(json_is_string(base64) && encodes(string_of(base64), contents(attempt.output)));
    else
      check_stored(given(answer, "output"), contents(attempt.output));
  }
  buffer_free(&attempt.output);
  buffer_free(&attempt.log);
}

/* Each line is one answer, however it is cut up on its way. */
static void check_answers(eddy_stream *stream, eddy_bytes lines) {
  for (int64_t id = 1; id > 0;) {
    json_auto_t *answer = NULL;
    id = cli_protocol_read(stream, &answer);
    while (starts(lines, "\n") || starts(lines, "\r\n"))
      take_until(&lines, '\n');
    bool has_newline = memchr(lines.data, '\n', lines.size) != NULL;
    eddy_bytes line = take_until(&lines, '\n');
    json_error_t problem;
    json_auto_t *expected =
        json_loadb(line.data, line.size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
    /* Only a line that was cut short goes without a word. */
    CHECK(id != 0 || (!has_newline && !expected));
    CHECK(id >= 0 || id == -EPROTO);
    if (id <= 0)
      break;
    if (expected)
      CHECK(json_equal(answer, expected) && id == json_integer_value(given(expected, "id")));
    else
      CHECK(json_error_code(&problem) == json_error_numeric_overflow);
    check_answer(answer);
  }
}

static void check_request(eddy_stream *stream, const mock_worker *worker, eddy_bytes item) {
  CHECK(cli_protocol_ask(stream, 7, &(eddy_jobs_job){.item = item.data, .item_size = item.size}) ==
        0);
  CHECK(eddy_flush(stream) == 0);
  eddy_bytes rest = contents(worker->received), line = take_until(&rest, '\n');
  json_auto_t *request = json_loadb(line.data, line.size, JSON_ALLOW_NUL, NULL);
  const json_t *exact = given(request, "item_base64");
  CHECK(!rest.size && json_is_string(given(request, "item")));
  CHECK(exact ? encodes(string_of(exact), item) : same(string_of(given(request, "item")), item));
}

static int check(void *data) {
  static const eddy_transport transport = {"worker", read_worker, write_worker,
                                           .close = close_worker};
  const eddy_bytes *input = data;
  mock_worker worker = {.unsent = *input, .piece = 1 << input->size % 12};
  eddy_stream *stream;
  EDDY_TRY(eddy_stream_new(&transport, &worker, NULL, &stream));
  check_request(stream, &worker, *input);
  check_answers(stream, *input);
  return eddy_close(stream);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  return run_input(data, size, true, check);
}

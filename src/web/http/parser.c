/* The HTTP/1 parser: llhttp, with limits and with the checks that some of its versions lack.
 *
 * llhttp calls back as it goes, but our callers ask for one event at a time. So the callback that
 * has an event pauses llhttp, and eddy_http_parse() returns how far it got. The `stage` follows:
 *
 *     BETWEEN_MESSAGES    a message's first byte leads to IN_HEAD
 *     IN_HEAD             the blank line gives EDDY_HTTP_HEAD, and leads to IN_BODY
 *     IN_BODY             each part gives EDDY_HTTP_BODY. The end, with any trailers, gives
 *                         EDDY_HTTP_END, and leads back to BETWEEN_MESSAGES if the connection is
 *                         kept alive
 *     AFTER_LAST_MESSAGE  if it is not, or once the input has ended; any further byte is an error
 *
 * Invariants:
 * - Every message passes through IN_BODY, even if it has no body.
 * - A call gives at most one event.
 * - The first failure sticks, and llhttp is not run again.
 * - All but the body counts as framing: the head, chunk sizes and trailers. At most max_head_size
 *   bytes of it come between two events, which bounds the memory that a peer can make us use. */
#include "fields.h"
#include "text.h"

#include <assert.h>
#include <ctype.h>
#include <eddy/error.h>
#include <eddy/http_codec.h>
#include <llhttp.h>

/* The head or the trailers. */
typedef struct {
  text strings; /* each ends with a NUL: any target or reason, then names and values by turns */
  text fields;  /* an array of eddy_http_field, made once the strings can no longer move */
  size_t count;
} section;

typedef enum { BETWEEN_MESSAGES, IN_HEAD, IN_BODY, AFTER_LAST_MESSAGE } parser_stage;

struct eddy_http_parser {
  llhttp_t llhttp;
  eddy_http_parser_options options;
  parser_stage stage;
  eddy_http_message message;
  eddy_http_event event;
  section head, trailers;
  section *filling;
  size_t framing_size; /* bytes since the last event */
  char last_bytes[3];  /* of those, the latest first */
  const char *piece;   /* what llhttp is working on */
  bool target_ended, version_seen;
  bool answers_head, answers_connect;
  bool chunked, until_close; /* as the head says: trailers can change llhttp's own flags */
  int failure;
  eddy_http_fault fault;
  const char *explanation;
};

static eddy_http_parser *parser_of(llhttp_t *llhttp) { return (eddy_http_parser *)llhttp; }

/* Keeps the first fault. Returns what stops llhttp. */
static int refuse(eddy_http_parser *parser, int status, const char *name, const char *explanation) {
  if (!parser->failure) {
    parser->failure = status == 431 ? -EMSGSIZE : status == 500 ? -ENOMEM : -EPROTO;
    parser->fault = (eddy_http_fault){status, name};
    parser->explanation = explanation;
  }
  return -1;
}

static int refuse_for_memory(eddy_http_parser *parser) {
  return refuse(parser, 500, "HPE_INTERNAL", "out of memory");
}

static int pause_with(eddy_http_parser *parser, eddy_http_event_kind kind) {
  assert(parser->event.kind == EDDY_HTTP_MORE);
  parser->event.kind = kind;
  return HPE_PAUSED;
}

static void clear_section(section *part) {
  text_clear(&part->strings);
  text_clear(&part->fields);
  part->count = 0;
}

static int begin_message(llhttp_t *llhttp) {
  eddy_http_parser *parser = parser_of(llhttp);
  assert(parser->stage == BETWEEN_MESSAGES);
  clear_section(&parser->head);
  clear_section(&parser->trailers);
  parser->filling = &parser->head;
  parser->stage = IN_HEAD;
  parser->target_ended = parser->version_seen = false;
  return 0;
}

/* llhttp also takes "RTSP/" and "ICE/" before a version, and only its latest releases say which it
 * saw. Of the three, only "HTTP/" has a T three bytes before the version. */
static int check_protocol(llhttp_t *llhttp, const char *version, size_t size) {
  eddy_http_parser *parser = parser_of(llhttp);
  if (parser->version_seen)
    return 0;
  parser->version_seen = true;
  size_t back = sizeof parser->last_bytes, here = version - parser->piece;
  if ((here >= back ? *(version - back) : parser->last_bytes[back - here - 1]) != 'T')
    return refuse(parser, 400, "HPE_INVALID_CONSTANT", "the protocol is not HTTP");
  return 0;
}

static int add_to_string(llhttp_t *llhttp, const char *bytes, size_t size) {
  text_append(&parser_of(llhttp)->filling->strings, bytes, size);
  return 0;
}

static int add_to_reason(llhttp_t *llhttp, const char *bytes, size_t size) {
  if (memchr(bytes, '\0', size))
    return refuse(parser_of(llhttp), 400, "HPE_INVALID_STATUS", "the reason holds a NUL");
  return add_to_string(llhttp, bytes, size);
}

static int end_string(llhttp_t *llhttp) { return add_to_string(llhttp, "", 1); }

static int end_target(llhttp_t *llhttp) {
  parser_of(llhttp)->target_ended = true;
  return end_string(llhttp);
}

static int end_name(llhttp_t *llhttp) {
  const text *strings = &parser_of(llhttp)->filling->strings;
  if (strings->failed)
    return refuse_for_memory(parser_of(llhttp));
  if (strings->size == 0 || strings->data[strings->size - 1] == '\0')
    return refuse(parser_of(llhttp), 400, "HPE_INVALID_HEADER_TOKEN", "a header has no name");
  return end_string(llhttp);
}

static int end_field(llhttp_t *llhttp) {
  section *part = parser_of(llhttp)->filling;
  text *strings = &part->strings;
  while (strings->size > 0 &&
         (strings->data[strings->size - 1] == ' ' || strings->data[strings->size - 1] == '\t'))
    strings->size--;
  part->count++;
  return end_string(llhttp);
}

static const char *next_string(const char *string) { return string + strlen(string) + 1; }

static bool index_fields(section *part, const char *string, eddy_http_fields *fields) {
  for (size_t i = 0; i < part->count; i++) {
    eddy_http_field field = {string, next_string(string)};
    text_append(&part->fields, &field, sizeof field);
    string = next_string(field.value);
  }
  *fields = (eddy_http_fields){(const eddy_http_field *)part->fields.data, part->count};
  return !part->fields.failed;
}

static bool ends_in_chunked(const char *codings) {
  const char *comma = strrchr(codings, ','), *last = comma ? comma + 1 : codings;
  return strcasecmp(last + strspn(last, " \t"), "chunked") == 0;
}

/* llhttp 8 misses a word if a tab follows it. */
static void take_connection_header(llhttp_t *llhttp, const char *words) {
  if (eddy__http_list_has(words, WORD("close"), true))
    llhttp->flags |= F_CONNECTION_CLOSE;
  if (llhttp->http_minor == 0 && eddy__http_list_has(words, WORD("keep-alive"), true))
    llhttp->flags |= F_CONNECTION_KEEP_ALIVE;
  if (llhttp->flags & F_UPGRADE && eddy__http_list_has(words, WORD("upgrade"), true))
    llhttp->upgrade = true;
}

static int check_headers(eddy_http_parser *parser) {
  eddy_http_message *message = &parser->message;
  size_t hosts = 0, lengths = 0, codings = 0;
  const char *coding = NULL, *host = NULL;
  for (size_t i = 0; i < message->headers.count; i++) {
    const eddy_http_field *field = &message->headers.items[i];
    if (is_named(field->name, "host") && hosts++ == 0)
      host = field->value;
    lengths += is_named(field->name, "content-length");
    if (is_named(field->name, "transfer-encoding")) {
      codings++;
      coding = field->value;
    }
    if (is_named(field->name, "connection"))
      take_connection_header(&parser->llhttp, field->value);
    if (is_named(field->name, "expect") && message->minor_version == 1)
      message->expects_continue |= strcasecmp(field->value, "100-continue") == 0;
  }
  if (lengths + (codings > 0) > 1)
    return refuse(parser, 400, "HPE_UNEXPECTED_CONTENT_LENGTH", "the body is framed twice");
  if (coding && message->minor_version == 0)
    return refuse(parser, 400, "HPE_INVALID_TRANSFER_ENCODING", "HTTP/1.0 has no transfer codings");
  if (coding && ends_in_chunked(coding)) /* llhttp 8 misses this too before a tab */
    parser->llhttp.flags |= F_CHUNKED;
  if (parser->options.responses)
    return 0;
  if (coding && (codings > 1 || strcasecmp(coding, "chunked") != 0))
    return refuse(parser, 400, "HPE_INVALID_TRANSFER_ENCODING", "the coding is not just chunked");
  if (hosts > 1 || (hosts == 0 && message->minor_version == 1 && !parser->options.host_optional))
    return refuse(parser, 400, "HPE_INVALID_HEADER_TOKEN", "a request needs one Host header");
  if (host && !is_host(host))
    return refuse(parser, 400, "HPE_INVALID_HEADER_TOKEN", "the Host header is not a host");
  return 0;
}

/* llhttp's way to skip a body is a result of on_headers_complete, but we need that result to pause.
 */
static void skip_body(llhttp_t *llhttp) { llhttp->flags |= F_SKIPBODY; }

static void frame_response(eddy_http_parser *parser) {
  llhttp_t *llhttp = &parser->llhttp;
  int status = llhttp->status_code;
  llhttp->upgrade = status == 101 || (parser->answers_connect && status / 100 == 2);
  if (llhttp->upgrade || parser->answers_head || status < 200 || status == 204 || status == 304)
    skip_body(llhttp);
}

static int frame_request(eddy_http_parser *parser) {
  const llhttp_t *llhttp = &parser->llhttp;
  if (llhttp->method == HTTP_CONNECT && (llhttp->content_length > 0 || llhttp->flags & F_CHUNKED))
    return refuse(parser, 400, "HPE_UNEXPECTED_CONTENT_LENGTH", "a CONNECT has no body");
  return 0;
}

static int64_t body_length(const eddy_http_parser *parser) {
  if (parser->llhttp.flags & F_SKIPBODY)
    return 0;
  if (parser->chunked || parser->until_close)
    return EDDY_HTTP_UNKNOWN_LENGTH;
  return (int64_t)parser->llhttp.content_length;
}

static int end_head(llhttp_t *llhttp) {
  eddy_http_parser *parser = parser_of(llhttp);
  eddy_http_message *message = &parser->message;
  assert(parser->stage == IN_HEAD);
  const char *first = parser->head.strings.data;
  *message = (eddy_http_message){.minor_version = llhttp->http_minor};
  if (parser->head.strings.failed ||
      !index_fields(&parser->head, next_string(first), &message->headers))
    return refuse_for_memory(parser);
  if (llhttp->http_major != 1)
    return refuse(parser, 505, "HPE_INVALID_VERSION", "the version is not 1.0 or 1.1");
  if (llhttp->content_length > INT64_MAX)
    return refuse(parser, 400, "HPE_INVALID_CONTENT_LENGTH", "the length is too large");
  if (check_headers(parser) < 0)
    return -1;
  if (parser->options.responses) {
    message->status = llhttp->status_code;
    message->reason = first;
    frame_response(parser);
  } else {
    message->method = llhttp_method_name(llhttp->method);
    message->target = first;
    if (frame_request(parser) < 0)
      return -1;
  }
  parser->chunked = llhttp->flags & F_CHUNKED;
  parser->until_close = llhttp_message_needs_eof(llhttp);
  message->length = body_length(parser);
  message->upgrade = llhttp->upgrade;
  message->keep_alive = llhttp_should_keep_alive(llhttp) || message->status / 100 == 1;
  parser->filling = &parser->trailers;
  parser->stage = IN_BODY;
  return pause_with(parser, EDDY_HTTP_HEAD);
}

static int add_to_body(llhttp_t *llhttp, const char *bytes, size_t size) {
  eddy_http_parser *parser = parser_of(llhttp);
  assert(parser->stage == IN_BODY);
  parser->event.body = (eddy_bytes){bytes, size};
  return size > 0 ? pause_with(parser, EDDY_HTTP_BODY) : 0;
}

static int end_message(llhttp_t *llhttp) {
  eddy_http_parser *parser = parser_of(llhttp);
  assert(parser->stage == IN_BODY);
  section *trailers = &parser->trailers;
  if (trailers->strings.failed ||
      !index_fields(trailers, trailers->strings.data, &parser->message.trailers))
    return refuse_for_memory(parser);
  parser->stage = parser->message.keep_alive ? BETWEEN_MESSAGES : AFTER_LAST_MESSAGE;
  return pause_with(parser, EDDY_HTTP_END);
}

static const llhttp_settings_t callbacks = {
    .on_message_begin = begin_message,
    .on_url = add_to_string,
    .on_url_complete = end_target,
    .on_version = check_protocol,
    .on_status = add_to_reason,
    .on_status_complete = end_string,
    .on_header_field = add_to_string,
    .on_header_field_complete = end_name,
    .on_header_value = add_to_string,
    .on_header_value_complete = end_field,
    .on_headers_complete = end_head,
    .on_body = add_to_body,
    .on_message_complete = end_message,
};

/* Every version of llhttp is lax about a lone CR or LF, or a folded line, somewhere. */
static bool has_plain_lines(char previous, const char *bytes, size_t size) {
  /* Without branches, so that the compiler can use vectors. */
#define IS_IRREGULAR(before, byte)                                                                 \
  ((((before) == '\r') != ((byte) == '\n')) |                                                      \
   (((before) == '\n') & (((byte) == ' ') | ((byte) == '\t'))))
  unsigned char irregular = IS_IRREGULAR(previous, bytes[0]);
#pragma omp simd reduction(| : irregular)
  for (size_t i = 1; i < size; i++)
    irregular |= IS_IRREGULAR(bytes[i - 1], bytes[i]);
  return !irregular;
#undef IS_IRREGULAR
}

static void check_framing(eddy_http_parser *parser, const char *bytes, size_t size) {
  if (size == 0)
    return;
  parser->framing_size += size;
  if (parser->framing_size > parser->options.max_head_size)
    refuse(parser, 431, "HPE_HEADER_OVERFLOW", "the headers are too large");
  if (!has_plain_lines(parser->last_bytes[0], bytes, size))
    refuse(parser, 400, "HPE_STRICT", "a line is folded, or has a CR or LF on its own");
  for (size_t i = sizeof parser->last_bytes; i-- > 0;)
    parser->last_bytes[i] = (char)(i < size ? bytes[size - 1 - i] : parser->last_bytes[i - size]);
}

/* Returns how many of the bytes llhttp used. */
static size_t execute(eddy_http_parser *parser, const char *bytes, size_t size) {
  llhttp_t *llhttp = &parser->llhttp;
  assert(!parser->failure && parser->framing_size <= parser->options.max_head_size);
  parser->piece = bytes;
  llhttp_errno_t outcome = llhttp_execute(llhttp, bytes, size);
  if (outcome == HPE_OK)
    return size;
  if (outcome != HPE_PAUSED) {
    refuse(parser, 400, llhttp_errno_name(outcome), llhttp_get_error_reason(llhttp));
    return 0;
  }
  size_t used = llhttp_get_error_pos(llhttp) - bytes;
  /* llhttp would stop parsing after a request to upgrade or close. The caller may decline either.
   */
  if (parser->event.kind == EDDY_HTTP_END)
    llhttp_reset(llhttp);
  else
    llhttp_resume(llhttp);
  return used;
}

/* Strict llhttp refuses bytes past ASCII in a target, but curl sends a query as it was typed, and
 * HTTP/2 allows that. So llhttp is shown a letter in place of each. Returns how many of the bytes
 * that used: none, unless the request line has such a byte. */
static size_t execute_to_last_high_byte(eddy_http_parser *parser, const char *bytes, size_t size) {
  text *target = &parser->head.strings;
  size_t used = 0, next = 0;
  while (parser->stage == BETWEEN_MESSAGES && next < size &&
         (bytes[next] == '\r' || bytes[next] == '\n'))
    next++;
  for (; next < size && bytes[next] != '\n' && !parser->failure; next++) {
    if (isascii((unsigned char)bytes[next]))
      continue;
    used += execute(parser, bytes + used, next - used);
    if (parser->failure || parser->stage != IN_HEAD || parser->target_ended || target->size == 0 ||
        target->data[0] != '/')
      break;
    used += execute(parser, "x", 1);
    target->data[target->size - 1] = bytes[next];
  }
  return used;
}

static int report_failure(const eddy_http_parser *parser) {
  return eddy_fail(parser->failure, "bad HTTP message: %s", parser->explanation);
}

ssize_t eddy_http_parse(eddy_http_parser *parser, const void *bytes, size_t size,
                        eddy_http_event *event) {
  *event = parser->event = (eddy_http_event){.kind = EDDY_HTTP_MORE};
  if (parser->stage == AFTER_LAST_MESSAGE && size > 0)
    refuse(parser, 400, "HPE_CLOSED_CONNECTION", "bytes follow the last message");
  if (parser->failure)
    return report_failure(parser);
  /* One byte past the limit is enough to fail, and no more than that is copied. */
  size_t allowed = parser->options.max_head_size - parser->framing_size + 1;
  bool plain_body = parser->stage == IN_BODY && !parser->chunked;
  if (!plain_body && size > allowed)
    size = allowed;
  bytes = size > 0 ? bytes : "";
  bool before_target_end =
      parser->stage == BETWEEN_MESSAGES || (parser->stage == IN_HEAD && !parser->target_ended);
  size_t used = before_target_end && !parser->options.responses
                    ? execute_to_last_high_byte(parser, bytes, size)
                    : 0;
  if (!parser->failure)
    used += execute(parser, (const char *)bytes + used, size - used);
  if (!parser->failure)
    check_framing(parser, bytes, used - parser->event.body.size);
  if (parser->failure)
    return report_failure(parser);
  if (parser->event.kind != EDDY_HTTP_MORE) {
    parser->framing_size = 0;
    parser->last_bytes[0] = '\0';
  }
  *event = parser->event;
  return (ssize_t)used;
}

int eddy_http_parse_end(eddy_http_parser *parser, eddy_http_event *event) {
  *event = (eddy_http_event){.kind = EDDY_HTTP_MORE};
  if (parser->failure)
    return report_failure(parser);
  if (parser->stage == IN_BODY && parser->until_close) {
    event->kind = EDDY_HTTP_END;
  } else if (parser->stage == IN_BODY || parser->stage == IN_HEAD) {
    refuse(parser, 400, "HPE_INVALID_EOF_STATE", "it was cut short");
    parser->failure = -ECONNRESET;
    return report_failure(parser);
  }
  parser->stage = AFTER_LAST_MESSAGE;
  llhttp_reset(&parser->llhttp);
  return 0;
}

int eddy_http_parser_new(const eddy_http_parser_options *options, eddy_http_parser **made) {
  eddy_http_parser *parser = calloc(1, sizeof *parser);
  if (!parser)
    return -ENOMEM;
  if (options)
    parser->options = *options;
  size_t *limit = &parser->options.max_head_size;
  *limit = *limit == 0 ? DEFAULT_MAX_HEAD_SIZE : *limit < SIZE_MAX ? *limit : SIZE_MAX - 1;
  llhttp_init(&parser->llhttp, parser->options.responses ? HTTP_RESPONSE : HTTP_REQUEST,
              &callbacks);
  *made = parser;
  return 0;
}

static void free_section(section *part) {
  text_free(&part->strings);
  text_free(&part->fields);
}

void eddy_http_parser_free(eddy_http_parser *parser) {
  if (!parser)
    return;
  free_section(&parser->head);
  free_section(&parser->trailers);
  free(parser);
}

const eddy_http_message *eddy_http_parser_message(const eddy_http_parser *parser) {
  return &parser->message;
}

void eddy_http_parser_set_method(eddy_http_parser *parser, const char *method) {
  parser->answers_head = strcmp(method, "HEAD") == 0;
  parser->answers_connect = strcmp(method, "CONNECT") == 0;
}

eddy_http_fault eddy_http_parser_fault(const eddy_http_parser *parser) { return parser->fault; }

/* HTTP/1.1 messages, in libeddy-web: the server's own parser, for requests or responses from any
 * source of bytes. Nothing here waits or needs a loop.
 *
 *     eddy_http_event event;
 *     do {
 *       ssize_t used = eddy_http_parse(parser, bytes, size, &event);
 *       ...  // stop if it failed; handle the event
 *       bytes += used, size -= used;
 *     } while (event.kind != EDDY_HTTP_MORE);
 *
 * It refuses what two parsers could read differently: both a length and a transfer coding, two
 * lengths, a CR or LF on its own, folded lines, a space before a colon, and bad chunk sizes. */
#ifndef EDDY_HTTP_CODEC_H
#define EDDY_HTTP_CODEC_H

#include <eddy/stream.h>

EDDY_BEGIN_DECLS

enum { EDDY_HTTP_UNKNOWN_LENGTH = -1 };

/* A header or trailer. */
typedef struct eddy_http_field {
  const char *name, *value;
} eddy_http_field;

typedef struct eddy_http_fields {
  const eddy_http_field *items;
  size_t count;
} eddy_http_fields;

/* All but the body. Fields keep their order and spelling; values lose the space around them. */
typedef struct eddy_http_message {
  const char *method, *target; /* of a request; the target is as it was sent */
  int status;                  /* of a response */
  const char *reason;
  int minor_version; /* 0 or 1 */
  eddy_http_fields headers;
  eddy_http_fields trailers; /* empty until the message has ended */
  int64_t length;            /* of the body, or EDDY_HTTP_UNKNOWN_LENGTH */
  bool keep_alive;           /* another message may follow */
  bool expects_continue;     /* the client waits for "100 Continue" before it sends the body */
  /* An upgrade or CONNECT: what follows the message's end is another protocol. To decline a
   * request for one, just go on parsing. */
  bool upgrade;
  bool http2; /* it came by HTTP/2, and not from this parser; `minor_version` is then 1 */
} eddy_http_message;

typedef struct eddy_http_parser eddy_http_parser;

typedef struct eddy_http_parser_options {
  bool responses; /* default: requests */
  /* Most bytes in a head, and also in the trailers or between two chunks. Default: 16 KiB. */
  size_t max_head_size;
  bool host_optional; /* takes HTTP/1.1 requests that have no Host header */
} eddy_http_parser_options;

typedef enum eddy_http_event_kind {
  EDDY_HTTP_MORE, /* all the bytes are used, and more are needed */
  EDDY_HTTP_HEAD, /* eddy_http_parser_message() has a new message */
  EDDY_HTTP_BODY,
  EDDY_HTTP_END, /* follows every head, those of 1xx responses too */
} eddy_http_event_kind;

typedef struct eddy_http_event {
  eddy_http_event_kind kind;
  eddy_bytes body; /* for EDDY_HTTP_BODY: a part of the bytes that were given, never empty */
} eddy_http_event;

/* Makes a parser for one connection, for the caller to free. Fails with -ENOMEM. */
int eddy_http_parser_new(const eddy_http_parser_options *options, eddy_http_parser **parser);

/* NULL is allowed. */
void eddy_http_parser_free(eddy_http_parser *parser);

/* Parses up to the next event, and returns how many bytes that used. Call it until the event is
 * EDDY_HTTP_MORE, even with no bytes left. It keeps no pointer to them. Fails, for good, with
 * -EMSGSIZE past the limit, -ENOMEM, or -EPROTO, also for bytes after the last message. */
ssize_t eddy_http_parse(eddy_http_parser *parser, const void *bytes, size_t size,
                        eddy_http_event *event);

/* Tells the parser that the input has ended. The event is EDDY_HTTP_END if that ends a response,
 * or EDDY_HTTP_MORE between messages. Fails with -ECONNRESET if a message was cut short. */
int eddy_http_parse_end(eddy_http_parser *parser, eddy_http_event *event);

/* Returns the latest message, borrowed: from its EDDY_HTTP_HEAD until the parser is given a byte
 * past its end. */
const eddy_http_message *eddy_http_parser_message(const eddy_http_parser *parser);

/* Names the method that the coming responses answer, as HEAD and CONNECT change their framing. */
void eddy_http_parser_set_method(eddy_http_parser *parser, const char *method);

/* Why a parser failed. */
typedef struct eddy_http_fault {
  int status;       /* to answer with, such as 400 or 431; 0 if it has not failed */
  const char *name; /* as in llhttp and Node, such as "HPE_INVALID_CHUNK_SIZE"; static */
} eddy_http_fault;

eddy_http_fault eddy_http_parser_fault(const eddy_http_parser *parser);

/* Returns the value of the first field that has `name`, in any case, or NULL. */
const char *eddy_http_find(eddy_http_fields fields, const char *name);

/* Return 0 if the text is safe to send. Fail with -EINVAL if a name or method is not a token, or a
 * value holds CR, LF or another control character than tab. */
int eddy_http_check_token(const char *text);
int eddy_http_check_field(const char *name, const char *value);

/* Returns the usual words for a status, such as "Not Found", or "". */
const char *eddy_http_reason(int status);

EDDY_END_DECLS

#endif

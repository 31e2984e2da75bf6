/* A request and its response, whichever protocol carries them. exchange.c explains its life. */
#ifndef EDDY_WEB_EXCHANGE_H
#define EDDY_WEB_EXCHANGE_H

#include "fields.h"
#include "server.h"
#include "text.h"

#define DEFAULT_CONTENT_TYPE "text/plain; charset=utf-8"

typedef struct exchange exchange;

/* What HTTP/1.1 and HTTP/2 do differently. The callers have checked that each call is in order. */
typedef struct {
  /* Gives up to `limit` bytes of the body, in place until the caller next waits, and returns 1. At
   * the end it gives none, and sets `received`. Returns 0 if more must arrive first. */
  int (*take_input)(exchange *self, size_t limit, eddy_bytes *part);
  int (*await_input)(exchange *self);
  bool (*has_input)(const exchange *self);
  int (*send_continue)(exchange *self);
  /* These two send a head made of `status`, `length` and `fields`. Unless `wait` is set, the output
   * grows past its bound instead. They and write() add to `written` only if they fail midway. */
  int (*respond)(exchange *self, eddy_bytes body, bool wait);
  int (*begin)(exchange *self);
  int (*write)(exchange *self, eddy_bytes bytes, bool wait);
  /* Ends a streamed response, with `fields` as its trailers. */
  int (*end)(exchange *self);
  size_t (*unsent)(const exchange *self);
  /* Makes sure that a client's leaving is noticed while no read waits. May be NULL. */
  int (*watch)(exchange *self);
} http_protocol;

typedef enum {
  RESPONSE_UNSENT,
  RESPONSE_STREAMING,
  RESPONSE_SENT,
  RESPONSE_UPGRADED
} response_stage;

struct exchange {
  const http_protocol *protocol;
  connection *connection;
  eddy_scope *scope;         /* times out at the earlier of the two deadlines */
  eddy_scope *handler_scope; /* inside that, while the handler runs */
  eddy_time read_deadline, write_deadline;
  eddy_time started; /* if anybody asks */
  struct memory_block *memory;
  request_notes notes;

  const eddy_http_message *message; /* NULL until the head is whole */
  const char *path, *query;
  text body;                /* for eddy_http_read_body() */
  eddy_time body_time_left; /* how much longer the body may be waited for */
  size_t progress;          /* bytes of the body since that time was last reset */
  bool begun;               /* a byte of the request has come */
  bool received;            /* the whole request has, with its body */
  bool awaits_continue;     /* the client sends no body until it gets "100 Continue" */
  bool reading;             /* a task is waiting to */
  bool is_head;             /* the method is HEAD */

  text *fields; /* the response's headers, and later its trailers, as lines of HTTP/1.1 */
  response_stage stage;
  int status;
  int64_t length;   /* of the body, as the head states it */
  uint64_t written; /* of the body */
  bool has_date, has_type;
  bool bodiless; /* the body is left out, as for a HEAD */
  bool writing;  /* a task is waiting to */
  bool broken;   /* a part of the response is missing */
  bool last;     /* an HTTP/1.1 connection closes after this response */
  bool closes;   /* the handler has asked for that, whatever the protocol */

  int error_status; /* the status to answer with if the client has erred, or 0 */
  bool abandoned;   /* the handler was cancelled because of its client */
  bool cancels_on_disconnect, ends_early;
  bool observed; /* `on_finish` has heard of it */
};

static inline int check_handle(const eddy_http_request *handle) {
  return handle->exchange ? 0
                          : eddy_fail(-EBADF, "an HTTP request is used after its handler ended");
}

static inline int already_begun(void) {
  return eddy_fail(-EALREADY, "the response has already begun");
}

static inline const eddy_http_options *options_of(const exchange *self) {
  return &self->connection->server->options;
}

static inline bool is_stopping(const exchange *self) { return self->connection->server->stopping; }

/* False for the statuses whose head describes no body. */
static inline bool status_has_body(int status) { return status != 204 && status != 304; }

/* Without a type a browser would guess, and might take a user's text for HTML. */
static inline bool needs_default_type(const exchange *self) {
  return !self->has_type && self->length != 0 && status_has_body(self->status);
}

static inline void exchange_init(exchange *self, const http_protocol *protocol,
                                 connection *connection, text *fields) {
  *self = (exchange){.protocol = protocol,
                     .connection = connection,
                     .fields = fields,
                     .read_deadline = EDDY_FOREVER,
                     .write_deadline = EDDY_FOREVER};
}

/* exchange.c */

/* Calls `steps` in the exchange's `scope`, and returns its result or the timeout. */
int eddy__http_within_limits(exchange *self, int (*steps)(exchange *));

/* Sets `deadline`, one of the exchange's two, to `moment`, or to `limit` from now. */
void eddy__http_set_deadline(exchange *self, eddy_time *deadline, eddy_time moment);
void eddy__http_limit_wait(exchange *self, eddy_time *deadline, eddy_time limit);

/* Returns `result`. If that is a failure that the client caused, sets `error_status`, so that it
 * is not reported as the server's own. */
int eddy__http_note_client_error(exchange *self, int result);

/* Runs the handler on a request whose head is `message`, and ends the response. */
int eddy__http_handle(exchange *self, const eddy_http_message *message);

/* Cancels the handler, because of its client. */
void eddy__http_abandon_exchange(exchange *self);

/* Deals with the failure `status`: reports it if it is the server's own, and answers if that can
 * still be done. Returns false if the client has only a part of a response, or none. */
bool eddy__http_fail(exchange *self, int status);

/* Tells `on_finish` of the exchange, unless that has been done. */
void eddy__http_tell_observer(exchange *self, bool complete);

/* Frees what the exchange holds, but not its `fields`. */
void eddy__http_clear(exchange *self);

/* Returns aligned memory that lasts until the exchange is cleared, or NULL. */
void *eddy__http_exchange_allocate(exchange *self, size_t size);

/* request.c */

/* Takes `message` as the request's head. Fails with -ENOMEM. */
int eddy__http_open_request(exchange *self, const eddy_http_message *message);

/* Skips the rest of the body or, if that is not worth it, makes the request the last. */
int eddy__http_skip_body(exchange *self);

/* Sends "100 Continue", if the client is waiting for that. */
int eddy__http_send_continue(exchange *self);

/* response.c */

/* Fails unless a part of `size` bytes can be added to a streamed response. */
int eddy__http_check_write(const exchange *self, uint64_t size);

/* Ends the response once its handler is done. */
int eddy__http_end_response(exchange *self);

/* Answers with a bare status, without waiting, in place of the handler. */
int eddy__http_send_error(exchange *self, int status);

/* Appends "name: value\r\n". */
void eddy__http_print_field(text *lines, const char *name, const char *value);

#endif

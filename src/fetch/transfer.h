/* A transfer: one call of eddy_fetch(), from its options to the last byte of its response. Users
 * know it as an eddy_response.
 *
 *     transfer.c    its states, time limits, retries and redirects; start reading there
 *     request.c     what it sends, and upload.c the body of that
 *     response.c    what it has received
 *     pool.c        finds it a connection, or has dial.c make one; idle.c closes spare ones
 *     connection.c  waits on a connection's stream, for http1.c or http2.c */
#ifndef EDDY_FETCH_TRANSFER_H
#define EDDY_FETCH_TRANSFER_H

#include "decode.h"
#include "request.h"

#include <assert.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/op.h>
#include <eddy/lowlevel/resource.h>
#include <eddy/lowlevel/transport.h>
#include <eddy/scope.h>

enum {
  MAX_HEAD_SIZE = 64 * 1024,
  MAX_HEADER_BYTES = 4 * MAX_HEAD_SIZE, /* with 1xx heads and trailers */
};

typedef struct eddy_response transfer;
typedef struct connection connection;
typedef struct origin origin;

/* One block, with all its text. */
typedef struct {
  size_t size;
  int status;
  const char *reason;
  size_t count;
  eddy_http_field fields[];
} response_head;

/* Bytes that are added at the back and taken from the front. */
typedef struct {
  char *memory;
  size_t start, end, capacity;
} byte_buffer;

typedef struct {
  eddy_bytes bytes;
  char *copy;          /* of `bytes`, unless they are still the caller's */
  eddy_stream *stream; /* instead of `bytes` */
  eddy_id wait;        /* for `stream`; until its callback the transfer's memory must stay */
  size_t wanted;       /* by that wait */
  int64_t taken;       /* by the present connection */
  bool held;           /* until the server says "100 Continue" */
  bool stream_ended;   /* what it has unread is all that is left */
  bool done;           /* the present connection needs no more */
} upload;

struct eddy_response {
  eddy_resource resource; /* first, for eddy_resource_value() */
  fetch_request request;
  upload upload;
  eddy_op *waiter; /* for the head */

  origin *origin;         /* while it waits for a connection */
  struct dial *dial;      /* if one is being made for it */
  connection *connection; /* while it has one */
  eddy_link link;         /* in the origin's queue, or among a connection's transfers */
  int32_t stream_id;      /* in HTTP/2 */

  eddy_runnable timer; /* open until the transfer has finished */
  eddy_time deadline, stall_timeout, last_progress;

  response_head *head;
  const char *location; /* in `head`, if that is a redirect to follow */
  size_t header_bytes;  /* in answer to the present try, so far */
  byte_buffer received; /* of the body, and not yet read */
  decoder *decoder;     /* made by the first read, so that a body which nobody reads cannot fail */
  eddy_stream *body;    /* once closed, it is retired after the response and so outlasts it */
  eddy_stream *upgraded;
  eddy_error *error;

  uint8_t retries;
  bool needs_new_connection;
  bool may_have_arrived; /* on an earlier try */
  bool answered;         /* all of the response has come */
  bool being_read;       /* `body` is calling its transport, and so must not be woken */
  bool finished;
  bool closed; /* all that it owned is freed */
};

/* transfer.c, for the pool and the protocols */

/* Says that the transfer has its connection, which is about to send the request. */
void eddy__transfer_begin(transfer *self);

/* Hears of a head whose status is below 200. Fails with -EPROTO unless that is 1xx. */
int eddy__transfer_take_interim(transfer *self, int status);

/* Gives a transfer the final head, which it copies, or a part of the body. Fail with -ENOMEM. */
int eddy__transfer_take_head(transfer *self, int status, const char *reason,
                             eddy_http_fields headers);
int eddy__transfer_take_body(transfer *self, eddy_bytes bytes);

/* Counts bytes of heads or trailers. Fails with -EMSGSIZE past the limit. */
int eddy__transfer_count_headers(transfer *self, size_t size);

/* Says that bytes have moved, which puts off the stall timeout. */
static inline void eddy__transfer_progress(transfer *self) { self->last_progress = eddy_now(); }

/* True if the rest of the upload is worth sending, although the whole response has come. */
static inline bool eddy__transfer_was_accepted(const transfer *self) {
  return self->head->status / 100 == 2;
}

/* Ends the present try with 0, or with a failure whose error is current. A connection that calls
 * this has let go of the transfer first. */
void eddy__transfer_end(transfer *self, int status);

/* Why a request got no answer at all. */
typedef enum {
  LOST_WITH_OLD_CONNECTION, /* the server may have acted on it */
  REFUSED,                  /* the server says that it did not */
  REFUSED_AFTER_OTHERS,     /* the same, by a connection that did serve some */
} no_answer;

/* Like eddy__transfer_end() with a failure, but sends the request again where that is safe. */
void eddy__transfer_retry(transfer *self, no_answer reason);

/* Takes the transfer from the pool or its connection, and frees all that it owns. */
void eddy__transfer_free(transfer *self);

/* Frees the memory of a closed transfer, unless a callback has yet to use it. */
void eddy__transfer_retire(transfer *self);

/* response.c */

/* Makes `body`, which from then on owns the transfer. */
int eddy__response_open_body(transfer *self);

/* Fails with -ENOMEM. */
int eddy__buffer_append(byte_buffer *self, const void *bytes, size_t size);
void eddy__buffer_free(byte_buffer *self);

static inline size_t eddy__buffer_size(const byte_buffer *self) { return self->end - self->start; }

/* upload.c */

/* Stops borrowing the caller's bytes: copies them if `needed`, or else forgets them. */
int eddy__upload_keep(upload *self, bool needed);

/* Takes up to `most` bytes of the request's body, borrowed until the next call, and sets `done`
 * with the last. The piece is empty only then. If none is ready, it fails with -EAGAIN, and calls
 * the connection's `send` later. */
int eddy__upload_take(transfer *self, size_t most, eddy_bytes *piece);

/* Drops the body. */
void eddy__upload_free(upload *self);

#endif

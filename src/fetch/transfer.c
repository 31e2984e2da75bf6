/* A transfer's states. It is a struct that callbacks drive, with no task of its own, so that very
 * many can wait at once.
 *
 *     queued --> connected --the final head--> receiving --> finished --> closed
 *        ^          |   \--a redirect's head--> redirecting
 *        \--retry---/                               |
 *        \------------------------------------------/
 *
 *     queued       it has an `origin`. The pool is finding or making a connection.
 *     connected    it has a `connection`, which sends the request. eddy_fetch() is the `waiter`.
 *     receiving    it has a `head`, and a `body` stream that reads from `received`. The upload may
 *                  still go on.
 *     redirecting  it has a `location`, and its timer is about to follow that. Until then the
 *                  connection parses what it has, which mostly ends the exchange and so saves it.
 *     finished     reads give the rest of `received`, and then `error` if there is one.
 *     closed       by the user, or because eddy_fetch() failed.
 *
 * A failure or a timeout leads from any state to finished.
 *
 * Invariants:
 * - It has at most one of `origin` and `connection`, and neither once it has finished.
 * - A transfer that finishes without a `body` has an error. The first error is the one kept.
 * - No user code runs from here: waking a waiter or a reader only schedules it. */
#include "connection.h"
#include "upgrade.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_RETRIES = 5 };
#define DEFAULT_STALL_TIMEOUT EDDY_SECONDS(300)
#define CONTINUE_TIMEOUT EDDY_SECONDS(1) /* since a server need not know of "Expect" */

static void leave_pool_and_connection(transfer *self) {
  assert(!self->origin || !self->connection);
  if (self->origin)
    eddy__pool_withdraw(self);
  if (self->connection)
    self->connection->type->abandon(self->connection, self);
}

static void stop(transfer *self) {
  self->finished = true;
  leave_pool_and_connection(self);
  if (self->timer.context)
    eddy_runnable_close(&self->timer);
  eddy__upload_free(&self->upload);
}

static void finish(transfer *self, int status) {
  assert(!self->finished && (status < 0 || self->body));
  if (status < 0)
    self->error = eddy_error_take(status);
  stop(self);
  if (self->waiter)
    eddy_op_fail(self->waiter, eddy_error_retain(self->error));
  self->waiter = NULL;
  /* If it is being read, it will look again by itself. */
  if (self->body && !self->being_read)
    eddy_stream_wake(self->body);
}

static int unanswered(eddy_error *cause) {
  return eddy_rethrow(
      eddy_error_new(-ECONNRESET, cause, "fetch: the connection closed before any answer"));
}

void eddy__transfer_end(transfer *self, int status) {
  /* What becomes of a redirect's own body does not matter. */
  if (self->location) {
    eddy_error_release(eddy_error_swap(NULL));
    return;
  }
  /* The failure of a new connection must not suggest that the request never left. */
  if (self->may_have_arrived && (status == -ECONNREFUSED || status == -ENXIO))
    status = unanswered(eddy_error_take(status));
  finish(self, status);
}

static void free_head(transfer *self) {
  if (self->head)
    eddy_dealloc(self->head, self->head->size);
  self->head = NULL;
  self->location = NULL;
}

static int try_to_send(transfer *self) {
  assert(!self->head && !self->finished);
  self->header_bytes = 0;
  self->answered = false;
  self->upload.taken = 0;
  self->upload.held = false;
  self->upload.done = self->request.length == 0 || self->request.length == NO_BODY;
  return eddy__pool_submit(self);
}

void eddy__transfer_retry(transfer *self, no_answer reason) {
  bool lost = reason == LOST_WITH_OLD_CONNECTION;
  bool safe = lost ? eddy__request_is_repeatable(&self->request)
                   : !self->request.streams || self->upload.taken == 0;
  self->retries += reason != REFUSED_AFTER_OTHERS;
  self->may_have_arrived |= lost;
  self->needs_new_connection |= lost;
  int status;
  if (safe && self->retries <= MAX_RETRIES)
    status = try_to_send(self);
  else
    status = lost ? unanswered(NULL) : eddy_fail(-ECONNRESET, "fetch: the server refused it");
  if (status < 0)
    finish(self, status);
}

/* Only time in which the server could have moved bytes counts against it. */
static bool waits_for_server(const transfer *self) {
  return self->connection && !self->upload.wait && eddy__buffer_size(&self->received) == 0;
}

static int on_timer(eddy_runnable *timer);

/* Progress does not move the timer: when that comes too early, it is set again. */
static void set_timer(transfer *self, eddy_time now, eddy_time until_stall) {
  static const eddy_runnable_type type = {.name = "fetch timeout", .run = on_timer};
  eddy_runnable *timer = &self->timer;
  if (!timer->context) {
    eddy_runnable_open(timer, &type, eddy_context_background());
    eddy_runnable_set_referenced(timer, false);
    timer->internal = timer->coarse = true;
  }
  /* A virtual clock does not wait for sockets, so on it every server would seem to stall. There
   * the background timer is not set. */
  if (self->deadline - now > until_stall)
    eddy_runnable_schedule_background(timer, &type, until_stall);
  if (self->deadline != EDDY_FOREVER && eddy_list_empty(&timer->link))
    eddy_runnable_schedule_at(timer, self->deadline);
}

static int follow_redirect(transfer *self, eddy_time now) {
  leave_pool_and_connection(self);
  int status = eddy__redirect(&self->request, self->head->status, self->location);
  free_head(self);
  EDDY_TRY(status);
  if (self->request.length == NO_BODY)
    eddy__upload_free(&self->upload);
  self->retries = 0;
  self->may_have_arrived = self->needs_new_connection = false;
  set_timer(self, now, self->stall_timeout);
  return try_to_send(self);
}

static int check_for_stall(transfer *self, eddy_time now) {
  eddy_time quiet = waits_for_server(self) ? now - self->last_progress : 0;
  if (quiet < self->stall_timeout) {
    set_timer(self, now, self->stall_timeout - quiet);
    return 0;
  }
  self->connection->stalled = true;
  return eddy_fail(-ETIMEDOUT, "fetch: the server moved no bytes for %g s",
                   (double)self->stall_timeout / (double)EDDY_SECONDS(1));
}

void eddy__transfer_begin(transfer *self) {
  eddy__transfer_progress(self);
  self->upload.held =
      !self->upload.done && eddy__request_says(&self->request, "Expect", "100-continue");
  if (self->upload.held)
    eddy_runnable_schedule_at(&self->timer, MIN(self->deadline, eddy_deadline(CONTINUE_TIMEOUT)));
}

/* Through the timer, since a connection must not send while it parses. */
static void release_body_soon(transfer *self) {
  if (self->upload.held)
    eddy_runnable_schedule(&self->timer, EDDY_PHASE_PENDING);
}

static void release_body(transfer *self, eddy_time now) {
  self->upload.held = false;
  set_timer(self, now, self->stall_timeout);
  self->connection->type->send(self->connection, self);
}

static int on_timer(eddy_runnable *timer) {
  transfer *self = EDDY_CONTAINER(timer, transfer, timer);
  eddy_time now = eddy_now();
  int status = 0;
  if (now >= self->deadline)
    status = eddy_fail(-ETIMEDOUT, "fetch: the request took longer than its timeout");
  else if (self->location)
    status = follow_redirect(self, now);
  else if (self->upload.held)
    release_body(self, now);
  else
    status = check_for_stall(self, now);
  if (status < 0)
    finish(self, status);
  return 0;
}

int eddy__transfer_count_headers(transfer *self, size_t size) {
  self->header_bytes += size;
  if (self->header_bytes > MAX_HEADER_BYTES)
    return eddy_fail(-EMSGSIZE, "fetch: the response has too many headers");
  return 0;
}

static response_head *copy_head(int status, const char *reason, eddy_http_fields headers) {
  size_t size = sizeof(response_head) + headers.count * sizeof(eddy_http_field) +
                eddy__fields_text_size(headers) + strlen(reason) + 1;
  response_head *head = eddy_alloc(size);
  if (!head)
    return NULL;
  char *end = eddy__fields_copy(headers, head->fields, (char *)(head->fields + headers.count));
  *head = (response_head){size, status, memcpy(end, reason, strlen(reason) + 1), headers.count};
  return head;
}

int eddy__transfer_take_interim(transfer *self, int status) {
  /* nghttp2 would take such a head for the final one, and go on to its body. */
  if (status < 100)
    return eddy_fail(-EPROTO, "fetch: the response's status, %03d, is below 100", status);
  if (status == 100)
    release_body_soon(self);
  return 0;
}

int eddy__transfer_take_head(transfer *self, int status, const char *reason,
                             eddy_http_fields headers) {
  assert(!self->head && self->waiter);
  response_head *head = self->head = copy_head(status, reason, headers);
  if (!head)
    return -ENOMEM;
  headers.items = head->fields;
  self->location = eddy__redirect_location(&self->request, status, headers);
  if (self->location) {
    eddy_runnable_schedule(&self->timer, EDDY_PHASE_PENDING);
    return 0;
  }
  if (eddy__transfer_was_accepted(self))
    release_body_soon(self);
  EDDY_TRY(eddy__response_open_body(self));
  eddy_op_complete(self->waiter, 0);
  self->waiter = NULL;
  return 0;
}

int eddy__transfer_take_body(transfer *self, eddy_bytes bytes) {
  if (self->location)
    return 0;
  EDDY_TRY(eddy__buffer_append(&self->received, bytes.data, bytes.size));
  eddy_stream_wake(self->body);
  return 0;
}

static void free_memory(void *self) { eddy_dealloc(self, sizeof(transfer)); }

void eddy__transfer_retire(transfer *self) {
  if (!self->upload.wait)
    eddy_resource_retire(eddy_pointer(self, free_memory));
}

void eddy__transfer_free(transfer *self) {
  assert(!self->closed && !self->waiter);
  self->closed = true;
  if (!self->finished)
    stop(self);
  eddy__request_free(&self->request);
  free_head(self);
  eddy__buffer_free(&self->received);
  eddy__decoder_free(self->decoder);
  eddy_stream_release(self->upgraded);
  eddy_error_release(self->error);
  eddy__transfer_retire(self);
}

typedef struct {
  eddy_op op;
  const char *url;
  const eddy_fetch_options *options; /* NULL once the transfer has taken them */
  bool borrows;                      /* the options last until the operation ends */
  bool upgrades;
} fetch_op;

static void close_resource(eddy_resource *resource) {
  eddy_response_close(EDDY_CONTAINER(resource, transfer, resource));
}

static int prepare(transfer *self, const fetch_op *call, const eddy_fetch_options *options) {
  self->request.upgrades = call->upgrades;
  EDDY_TRY(eddy__request_init(&self->request, call->url, options));
  if (options->body.data && !options->body_stream)
    self->upload.bytes = options->body;
  if (!call->borrows)
    EDDY_TRY(eddy__upload_keep(&self->upload, true));
  self->deadline = options->timeout ? eddy_deadline(options->timeout) : EDDY_FOREVER;
  self->stall_timeout = options->stall_timeout > 0 ? options->stall_timeout : DEFAULT_STALL_TIMEOUT;
  set_timer(self, options->timeout ? eddy_now() : 0, self->stall_timeout);
  return 0;
}

static int64_t start_fetch(eddy_op *op) {
  fetch_op *call = (fetch_op *)op;
  const eddy_fetch_options *options = call->options;
  transfer *self = eddy_alloc(sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (transfer){.upload.stream = options->body_stream};
  call->options = NULL;
  eddy_list_init(&self->link);
  /* The transfer closes it. If a failing domain did too, it would be closed twice. */
  if (options->body_stream)
    eddy_resource_forget(eddy_value_resource(eddy_stream_value(options->body_stream)));
  eddy_resource_open(&self->resource, "HTTP response", close_resource);
  op->value = eddy_resource_value(&self->resource);
  EDDY_TRY(prepare(self, call, options));
  EDDY_TRY(try_to_send(self));
  if (self->error)
    return eddy_rethrow(eddy_error_retain(self->error));
  self->waiter = op;
  return EDDY_PENDING;
}

static void cancel_fetch(eddy_op *op) {
  transfer *self = op->value.pointer;
  self->waiter = NULL;
  stop(self);
  eddy_op_complete(op, -ECANCELED);
}

static void finish_fetch(eddy_op *op) {
  const eddy_fetch_options *untaken = ((fetch_op *)op)->options;
  transfer *self = op->value.pointer;
  if (untaken)
    eddy_stream_release(untaken->body_stream);
  else if (op->result == 0)
    op->result = eddy__upload_keep(&self->upload, !self->finished && !self->upload.done);
}

static const eddy_op_type fetch_type = {
    .name = "fetch",
    .size = sizeof(fetch_op),
    .start = start_fetch,
    .cancel = cancel_fetch,
    .finish = finish_fetch,
};

static const eddy_fetch_options defaults;

static int await_fetch(const char *url, const eddy_fetch_options *options, bool upgrades,
                       eddy_response **response) {
  fetch_op call = {
      .url = url, .options = options ?: &defaults, .borrows = true, .upgrades = upgrades};
  int status = (int)eddy_op_await(&fetch_type, &call.op);
  if (status == 0)
    *response = call.op.value.pointer;
  return status;
}

int(eddy_fetch)(const char *url, const eddy_fetch_options *options, eddy_response **response) {
  return await_fetch(url, options, false, response);
}

eddy_id(eddy_fetch_cb)(const char *url, const eddy_fetch_options *options, eddy_callback *callback,
                       void *data) {
  fetch_op call = {.url = url, .options = options ?: &defaults};
  return eddy_op_submit(&fetch_type, &call.op, callback, data);
}

int eddy__fetch_upgrade(const char *url, const eddy_fetch_options *options,
                        eddy_response **response, eddy_stream **stream) {
  EDDY_TRY(await_fetch(url, options, true, response));
  *stream = (*response)->upgraded;
  (*response)->upgraded = NULL;
  eddy_value_unpark(eddy_stream_value(*stream));
  return 0;
}

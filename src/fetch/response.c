/* One libcurl transfer: the response's head, its body as a stream, and a streamed upload.
 *
 *     awaiting the head  `running`, with no `head`. eddy_fetch() waits as `head_waiter`.
 *     receiving          `running`, with a `head`. libcurl fills `received`, which the body stream
 *                        reads. When that is full the transfer is paused, until it has been read.
 *     finished           not `running`. Reads give the rest of `received`, and then `error` if
 *                        there is one, or else the end.
 *     ended              the body stream, which owns the response, has been closed.
 *
 * A redirect stops the transfer, and starts it again from the first state. An upload is paused
 * while its stream has no bytes, and a callback resumes it.
 *
 * Invariants:
 * - A transfer that finishes without a head has an error. The first error is the one that is kept.
 * - The unread part of `received` lies within its capacity.
 * - An ended response keeps its memory while `upload_waiting`, since that callback will use it. */
#include "transfer.h"

#include <eddy/lowlevel/steps.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
  MAX_HEAD_SIZE = 64 * 1024,
  MAX_HEADER_BYTES = 4 * MAX_HEAD_SIZE, /* with 1xx heads and trailers, which libcurl keeps */
};

static void fail_with(eddy_response *self, int code) {
  eddy_error *error = eddy_error_take(code);
  if (self->error)
    eddy_error_release(error);
  else
    self->error = error;
}

static void fail_unanswered(eddy_response *self) {
  fail_with(self, eddy_fail(-ECONNRESET, "fetch: the connection closed before any answer"));
}

/* If a kept connection closes before any answer, libcurl tries a new one, whatever the method. But
 * the server may have acted on the request. */
static int permit_sending(void *data, char *peer, char *local, int peer_port, int local_port) {
  eddy_response *self = data;
  if (self->sent && !self->repeatable) {
    fail_unanswered(self);
    return CURL_PREREQFUNC_ABORT;
  }
  self->sent = true;
  return CURL_PREREQFUNC_OK;
}

/* libcurl makes sockets without SOCK_CLOEXEC, so child processes would inherit them. It also hides
 * why socket() failed, so that running out of descriptors would look like a refused connection. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address) {
  eddy_response *self = data;
  int fd = socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
  self->socket_failure = fd < 0 ? errno : 0;
  return fd;
}

static int code_of(const eddy_response *self, CURLcode outcome) {
  long cause = 0;
  switch (outcome) {
  case CURLE_COULDNT_RESOLVE_HOST:
  case CURLE_COULDNT_RESOLVE_PROXY:
    return -ENXIO;
  case CURLE_COULDNT_CONNECT:
    curl_easy_getinfo(self->easy, CURLINFO_OS_ERRNO, &cause);
    return -((int)cause ?: self->socket_failure ?: ECONNREFUSED);
  case CURLE_OPERATION_TIMEDOUT:
    return -ETIMEDOUT;
  case CURLE_PEER_FAILED_VERIFICATION:
    return -EKEYREJECTED;
  case CURLE_GOT_NOTHING:
  case CURLE_PARTIAL_FILE:
  case CURLE_RECV_ERROR:
    return -ECONNRESET;
  case CURLE_SEND_ERROR:
    return -EPIPE;
  case CURLE_URL_MALFORMAT:
  case CURLE_SSL_CERTPROBLEM:
  case CURLE_SSL_CACERT_BADFILE:
    return -EINVAL;
  case CURLE_OUT_OF_MEMORY:
    return -ENOMEM;
  default:
    return -EPROTO;
  }
}

void eddy__response_finish(eddy_response *self, CURLcode outcome) {
  if (outcome == CURLE_OK && !self->head)
    outcome = CURLE_GOT_NOTHING;
  /* The failure of a new connection must not suggest that the request never left. */
  if (self->sent && !self->error &&
      (outcome == CURLE_COULDNT_CONNECT || outcome == CURLE_COULDNT_RESOLVE_HOST))
    fail_unanswered(self);
  if (outcome != CURLE_OK && !self->error)
    self->error =
        eddy_error_new(code_of(self, outcome), NULL, "fetch: %s",
                       *self->error_text ? self->error_text : curl_easy_strerror(outcome));
  assert(self->head || self->error);
  eddy__transfer_stop(self);
  eddy__transfer_wake_later(self);
}

void eddy__response_abort(eddy_response *self, int code) {
  fail_with(self, eddy_fail(code, "fetch: cannot wait for the server: %s", strerror(-code)));
  eddy__response_finish(self, CURLE_ABORTED_BY_CALLBACK);
}

void eddy__response_wake(eddy_response *self) {
  if (self->head_waiter && (self->head || !self->running)) {
    eddy_op_complete(self->head_waiter, 0);
    self->head_waiter = NULL;
  }
  eddy_stream_wake(self->body);
}

static int parse_head(eddy_response *self, const char *line, size_t size) {
  self->header_bytes += size;
  if (self->header_bytes > MAX_HEADER_BYTES)
    return eddy_fail(-EMSGSIZE, "fetch: the response has too many headers");
  for (eddy_http_event event = {.kind = EDDY_HTTP_HEAD}; !self->head && event.kind;) {
    ssize_t used = eddy_http_parse(self->parser, line, size, &event);
    EDDY_TRY(used);
    line += used;
    size -= used;
    const eddy_http_message *message = eddy_http_parser_message(self->parser);
    if (event.kind == EDDY_HTTP_HEAD && (message->status >= 200 || message->upgrade))
      self->head = message;
  }
  return 0;
}

static size_t take_header(char *line, size_t one, size_t size, void *data) {
  eddy_response *self = data;
  int status = parse_head(self, line, size);
  if (status < 0)
    fail_with(self, status);
  eddy__transfer_wake_later(self);
  return status < 0 ? CURL_WRITEFUNC_ERROR : size;
}

static size_t take_body(char *bytes, size_t one, size_t size, void *data) {
  eddy_response *self = data;
  if (self->end >= EDDY_STREAM_BUFFER) {
    self->paused |= CURLPAUSE_RECV;
    return CURL_WRITEFUNC_PAUSE;
  }
  if (size >= self->capacity - self->end) {
    size_t capacity = 2 * (self->end + size) + 1;
    char *received = realloc(self->received, capacity);
    if (!received) {
      fail_with(self, -ENOMEM);
      return CURL_WRITEFUNC_ERROR;
    }
    self->received = received;
    self->capacity = capacity;
  }
  memcpy(self->received + self->end, bytes, size);
  self->end += size;
  eddy__transfer_wake_later(self);
  return size;
}

static void resume(eddy_response *self, int direction) {
  if (!self->running || !(self->paused & direction))
    return;
  self->paused &= ~direction;
  CURLcode outcome = curl_easy_pause(self->easy, self->paused);
  if (outcome != CURLE_OK)
    eddy__response_finish(self, outcome);
}

/* Returns 0 only if nothing is left of what was received. */
static ssize_t take_received(eddy_response *self, void *buffer, size_t size) {
  assert(self->start <= self->end && self->end < self->capacity);
  eddy_bytes unread = {self->received + self->start, self->end - self->start};
  if (self->decoder) {
    ssize_t count = eddy__decode(self->decoder, &unread, buffer, size);
    self->start = self->end - unread.size;
    return count;
  }
  size = MIN(size, unread.size);
  memcpy(buffer, unread.data, size);
  self->start += size;
  return (ssize_t)size;
}

static ssize_t read_body(void *state, void *buffer, size_t size) {
  eddy_response *self = state;
  do {
    if (self->end > 0 && !self->keep_encoding && !self->decoder) {
      EDDY_TRY(eddy__decoder_new(self->head->headers, &self->decoder));
      self->keep_encoding = !self->decoder;
    }
    ssize_t count = self->end > 0 ? take_received(self, buffer, size) : 0;
    if (count != 0)
      return count;
    self->start = self->end = 0;
    resume(self, CURLPAUSE_RECV);
  } while (self->end > 0);
  if (self->error)
    return eddy_rethrow(eddy_error_retain(self->error));
  return self->running ? -EAGAIN : self->decoder ? eddy__decoder_finish(self->decoder) : 0;
}

static int resume_upload(int error, eddy_value unused, void *data) {
  eddy_response *self = data;
  assert(self->upload_waiting);
  self->upload_waiting = false;
  if (self->ended) {
    eddy_resource_retire(eddy_pointer(self, free));
    return 0;
  }
  resume(self, CURLPAUSE_SEND);
  eddy__response_wake(self);
  return 0;
}

static int wait_for_upload(eddy_response *self) {
  eddy_context *caller = eddy_context_enter(eddy_context_background());
  eddy_id wait = eddy_peek_cb(self->upload, 1, resume_upload, self);
  eddy_context_enter(caller);
  self->upload_waiting = wait > 0;
  return wait < 0 ? (int)wait : eddy_unref(wait);
}

static size_t give_upload(char *buffer, size_t one, size_t size, void *data) {
  eddy_response *self = data;
  ssize_t count = self->upload_waiting ? 0 : eddy_try_read(self->upload, buffer, size);
  if (count == -EAGAIN)
    count = wait_for_upload(self);
  if (count < 0) {
    fail_with(self, eddy_wrap((int)count, "fetch: cannot read the request's body"));
    return CURL_READFUNC_ABORT;
  }
  if (self->upload_waiting) {
    self->paused |= CURLPAUSE_SEND;
    return CURL_READFUNC_PAUSE;
  }
  if (self->upload_left >= 0 && (count > self->upload_left || (count == 0 && self->upload_left))) {
    fail_with(self, eddy_fail(-EMSGSIZE, "fetch: the request's body is not of its stated size"));
    return CURL_READFUNC_ABORT;
  }
  self->upload_left -= count;
  return count;
}

static ssize_t refuse_write(void *state, const void *bytes, size_t size) {
  return eddy_fail(-EBADF, "the body of a response cannot be written");
}

static void free_response(void *state) {
  eddy_response *self = state;
  assert(!self->ended);
  self->ended = true;
  eddy__transfer_stop(self);
  curl_easy_cleanup(self->easy);
  eddy_list_remove(&self->wake_link);
  eddy_stream_release(self->upload);
  curl_slist_free_all(self->request_headers);
  curl_url_cleanup(self->url);
  eddy_http_parser_free(self->parser);
  eddy_error_release(self->error);
  eddy__decoder_free(self->decoder);
  free(self->received);
  if (!self->upload_waiting)
    eddy_resource_retire(eddy_pointer(self, free));
}

static void close_resource(eddy_resource *resource) {
  eddy_response_close(EDDY_CONTAINER(resource, eddy_response, resource));
}

/* The response closes its streams. If a failing domain did too, they would be closed twice. */
static void remove_from_domain(eddy_stream *stream) {
  if (stream)
    eddy_resource_forget(eddy_value_resource(eddy_stream_value(stream)));
}

int eddy__response_new(eddy_stream *upload, eddy_response **made) {
  static const eddy_transport transport = {"HTTP response", read_body, refuse_write,
                                           .close = free_response};
  eddy_response *self = calloc(1, sizeof *self);
  if (!self) {
    eddy_stream_release(upload);
    return -ENOMEM;
  }
  self->upload = upload;
  eddy_list_init(&self->wake_link);
  CURL *easy = self->easy = curl_easy_init();
  int status = easy ? eddy_stream_new(&transport, self, NULL, &self->body) : -ENOMEM;
  if (status < 0) {
    free_response(self);
    return status;
  }
  remove_from_domain(self->body);
  eddy_stream_lend(self->body, "eddy_response_body()");
  remove_from_domain(upload);
  eddy_resource_open(&self->resource, transport.name, close_resource);
  curl_easy_setopt(easy, CURLOPT_PRIVATE, self);
  curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, self->error_text);
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, open_socket);
  curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, self);
  curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, permit_sending);
  curl_easy_setopt(easy, CURLOPT_PREREQDATA, self);
  curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(easy, CURLOPT_HEADERDATA, self);
  curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(easy, CURLOPT_WRITEDATA, self);
  curl_easy_setopt(easy, CURLOPT_READFUNCTION, give_upload);
  curl_easy_setopt(easy, CURLOPT_READDATA, self);
  *made = self;
  return 0;
}

typedef struct {
  eddy_op op;
  eddy_response *response;
} head_op;

static int64_t start_transfer(eddy_op *op) {
  eddy_response *self = ((head_op *)op)->response;
  assert(!self->head_waiter);
  eddy_http_parser_free(self->parser);
  eddy_error_release(self->error);
  self->parser = NULL;
  self->error = NULL;
  self->head = NULL;
  self->header_bytes = self->start = self->end = 0;
  self->paused = 0;
  self->sent = false;
  EDDY_TRY(eddy_http_parser_new(
      &(eddy_http_parser_options){.responses = true, .max_head_size = MAX_HEAD_SIZE},
      &self->parser));
  EDDY_TRY(eddy__transfer_start(self));
  self->head_waiter = op;
  return EDDY_PENDING;
}

static void cancel_transfer(eddy_op *op) {
  ((head_op *)op)->response->head_waiter = NULL;
  eddy_op_complete(op, -ECANCELED);
}

int eddy__response_await_head(eddy_response *self) {
  static const eddy_op_type type = {"fetch", sizeof(head_op), start_transfer,
                                    .cancel = cancel_transfer};
  EDDY_TRY(eddy_op_await(&type, &(head_op){.response = self}.op));
  return self->head ? 0 : eddy_rethrow(eddy_error_retain(self->error));
}

/* For the calls that cannot return a failure. */
static bool is_misused(const eddy_response *response) {
  return eddy_resource_check(&response->resource) < 0 && eddy_print_mistake(-EBADF) < 0;
}

static const eddy_http_message *head_of(const eddy_response *response) {
  static const eddy_http_message none = {.status = -EBADF, .reason = ""};
  return is_misused(response) ? &none : response->head;
}

int eddy_response_status(const eddy_response *response) { return head_of(response)->status; }

const char *eddy_response_reason(const eddy_response *response) {
  return head_of(response)->reason;
}

const char *eddy_response_url(const eddy_response *response) {
  if (is_misused(response))
    return "";
  char *url = NULL;
  curl_easy_getinfo(response->easy, CURLINFO_EFFECTIVE_URL, &url);
  return url;
}

bool eddy_response_redirected(const eddy_response *response) { return response->redirected; }

eddy_http_fields eddy_response_headers(const eddy_response *response) {
  return head_of(response)->headers;
}

const char *eddy_response_header(const eddy_response *response, const char *name) {
  return eddy_http_find(head_of(response)->headers, name);
}

eddy_stream *eddy_response_body(eddy_response *response) { return response->body; }

int(eddy_response_read)(eddy_response *response, size_t limit, eddy_bytes *body) {
  EDDY_TRY(eddy_resource_check(&response->resource));
  eddy_stream *stream = response->body;
  const char *bytes;
  ssize_t size = eddy_peek(stream, MIN(limit, SIZE_MAX - 1) + 1, &bytes);
  EDDY_TRY(size);
  if ((size_t)size > limit)
    return eddy_fail(-EMSGSIZE, "the response's body is larger than %zu bytes", limit);
  eddy_stream_consume(stream, size);
  *body = (eddy_bytes){bytes, size};
  return 0;
}

typedef struct {
  eddy_response *response;
  size_t limit;
  eddy_bytes *body;
} read_call;

static int64_t read_steps(void *arguments, eddy_value *unused) {
  const read_call *call = arguments;
  return eddy_response_read(call->response, call->limit, call->body);
}

eddy_id(eddy_response_read_cb)(eddy_response *response, size_t limit, eddy_bytes *body,
                               eddy_callback *callback, void *data) {
  read_call call = {response, limit, body};
  return eddy_task_submit("response body", read_steps, &call, sizeof call, callback, data);
}

void eddy_response_close(eddy_response *response) {
  if (!response || eddy_resource_mark_closed(&response->resource) < 0)
    return;
  eddy_stream_lend(response->body, NULL);
  eddy_stream_reset(response->body);
}

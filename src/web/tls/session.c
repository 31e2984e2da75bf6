/* TLS as a transport over another stream, the lower one.
 *
 * OpenSSL reaches that stream through a BIO that never waits: a read takes what has arrived, and a
 * write goes into the stream's buffer. Whoever called OpenSSL does the waiting. Once OpenSSL has
 * failed, the failure is kept in `fatal`, and is the result of every later call. */
#include "tls.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <eddy/scope.h>
#include <openssl/err.h>
#include <string.h>

/* The records of one large write, which then reach the kernel in one call and with no further copy.
 * A loop has one, so that it stays in the cache and costs a connection nothing. */
typedef struct record_batch {
  bool in_use; /* TLS may run inside TLS */
  size_t size;
  char bytes[EDDY_TRANSPORT_BATCH + SSL3_RT_MAX_PACKET_SIZE];
} record_batch;

/* Returns a count, or a failure. TLS ends with a message, so the end of input is one. */
static ssize_t take_input(tls_session *session, char *buffer, size_t size) {
  if (session->has_early_byte) {
    session->has_early_byte = false;
    buffer[0] = session->early_byte;
    /* A failure sticks to the lower stream, so the next read meets it again. */
    ssize_t more = size > 1 ? eddy_try_read(session->lower, buffer + 1, size - 1) : 0;
    return 1 + (more > 0 ? more : 0);
  }
  ssize_t count = eddy_try_read(session->lower, buffer, size);
  session->lower_ended = count == 0;
  return count ?: eddy_fail(-ECONNRESET, "the TLS connection was cut short");
}

/* OpenSSL is told "try again" even if the read failed, since a failure would be fatal to it. So a
 * peer that has stopped sending without a close_notify can still be written to. */
static int read_lower(BIO *bio, char *buffer, size_t size, size_t *count) {
  tls_session *session = BIO_get_data(bio);
  ssize_t result = take_input(session, buffer, size);
  BIO_clear_retry_flags(bio);
  if (result > 0) {
    *count = result;
    return 1;
  }
  session->lower_failure = (int)result;
  BIO_set_retry_read(bio);
  return 0;
}

static int send_batch(tls_session *session) {
  size_t size = session->batch->size;
  session->batch->size = 0;
  return eddy_write_now(session->lower, session->batch->bytes, size);
}

static int send_record(tls_session *session, const char *bytes, size_t size) {
  record_batch *batch = session->batch;
  if (!batch)
    return eddy_write_now(session->lower, bytes, size);
  /* A peer can ask for records so small that their headers fill the batch. */
  if (size > sizeof batch->bytes - batch->size)
    return send_batch(session) ?: eddy_write_now(session->lower, bytes, size);
  memcpy(batch->bytes + batch->size, bytes, size);
  batch->size += size;
  return 0;
}

static int write_lower(BIO *bio, const char *bytes, size_t size, size_t *count) {
  tls_session *session = BIO_get_data(bio);
  session->lower_failure = send_record(session, bytes, size);
  BIO_clear_retry_flags(bio);
  *count = session->lower_failure ? 0 : size;
  return !session->lower_failure;
}

static long control_lower(BIO *bio, int command, long number, void *pointer) {
  return command == BIO_CTRL_FLUSH;
}

int eddy__tls_begin_call(tls_session *session) {
  if (session->fatal)
    return eddy_rethrow(eddy_error_retain(session->fatal));
  assert(!session->batch || session->batch->in_use);
  session->lower_failure = 0;
  if (ERR_peek_error())
    ERR_clear_error();
  return 0;
}

int eddy__tls_call_result(tls_session *session, int result) {
  int kind = SSL_get_error(session->ssl, result);
  if (kind == SSL_ERROR_ZERO_RETURN && !session->lower_failure)
    return 0;
  if (kind != SSL_ERROR_SSL && session->lower_failure)
    return session->lower_failure;
  if (kind == SSL_ERROR_WANT_READ)
    return -EAGAIN;
  session->fatal = eddy_error_take(eddy__tls_fail(-EPROTO, "TLS failed"));
  return eddy_rethrow(eddy_error_retain(session->fatal));
}

bool eddy__tls_is_between_records(const tls_session *session) {
  return !SSL_has_pending(session->ssl) && strcmp(SSL_rstate_string(session->ssl), "RH") == 0;
}

/* SSL_MODE_RELEASE_BUFFERS misses those of the handshake, and of later messages such as a ticket.
 * Before 3.0.14, OpenSSL would also free a record whose body it has yet to read. */
void eddy__tls_release_buffers(tls_session *session) {
  if (eddy__tls_is_between_records(session))
    SSL_free_buffers(session->ssl);
}

/* Most reads find nothing, and OpenSSL would set up a buffer and free it again to learn that.
 * Returns 0 if it has something to work on. */
static int check_for_input(tls_session *session) {
  if (session->fatal || session->has_early_byte || SSL_has_pending(session->ssl) ||
      eddy_stream_unread(session->lower).size > 0)
    return 0;
  ssize_t result = take_input(session, &session->early_byte, 1);
  session->has_early_byte = result > 0;
  return result > 0 ? 0 : (int)result;
}

static ssize_t read_session(void *state, void *buffer, size_t size) {
  tls_session *session = state;
  size_t count;
  assert(!session->settings);
  EDDY_TRY(check_for_input(session));
  EDDY_TRY(eddy__tls_begin_call(session));
  int result = SSL_read_ex(session->ssl, buffer, size, &count);
  ssize_t outcome = result > 0 ? (ssize_t)count : eddy__tls_call_result(session, result);
  eddy__tls_release_buffers(session);
  return outcome;
}

static ssize_t write_records(tls_session *session, const void *bytes, size_t size) {
  size_t count;
  EDDY_TRY(eddy__tls_begin_call(session));
  int result = SSL_write_ex(session->ssl, bytes, size, &count);
  return result > 0 ? (ssize_t)count : eddy__tls_call_result(session, result) ?: -EPIPE;
}

static ssize_t write_session(void *state, const void *bytes, size_t size) {
  static const eddy_loop_state_type batch_type = {.size = sizeof(record_batch)};
  tls_session *session = state;
  assert(!session->settings && !session->batch);
  record_batch *batch = size > SSL3_RT_MAX_PLAIN_LENGTH ? eddy_loop_state(&batch_type) : NULL;
  if (!batch || batch->in_use)
    return write_records(session, bytes, size);
  batch->in_use = true;
  batch->size = 0;
  session->batch = batch;
  ssize_t count = write_records(session, bytes, size);
  int status = count > 0 ? send_batch(session) : 0;
  session->batch = NULL;
  batch->in_use = false;
  return status ?: count;
}

static int shut_session_down(void *state) {
  tls_session *session = state;
  EDDY_TRY(eddy__tls_begin_call(session));
  int result = SSL_shutdown(session->ssl);
  return result >= 0 ? 0 : eddy__tls_call_result(session, result);
}

static void free_session(void *state) {
  tls_session *session = state;
  SSL_free(session->ssl);
  eddy_tls_context_release(session->context);
  free(session->resumption);
  eddy_error_release(session->fatal);
  free(session->server_name);
  free(session->protocol);
  free(session);
}

const eddy_transport eddy__tls_transport = {
    .name = "TLS stream",
    .read = read_session,
    .write = write_session,
    .shutdown = shut_session_down,
    .close = free_session,
};

static BIO *new_lower_bio(void) {
  static BIO_METHOD *_Atomic shared;
  if (!shared) {
    BIO_METHOD *none = NULL, *method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "eddy stream");
    if (!method)
      return NULL;
    BIO_meth_set_read_ex(method, read_lower);
    BIO_meth_set_write_ex(method, write_lower);
    BIO_meth_set_ctrl(method, control_lower);
    if (!atomic_compare_exchange_strong(&shared, &none, method))
      BIO_meth_free(method);
  }
  return BIO_new(shared);
}

tls_session *eddy__tls_session_new(eddy_tls_context *context, eddy_stream *lower) {
  tls_session *session = calloc(1, sizeof *session);
  if (!session)
    return NULL;
  session->lower = lower;
  session->context = eddy_tls_context_retain(context);
  session->ssl = SSL_new(context->ssl);
  BIO *bio = session->ssl && SSL_set_app_data(session->ssl, session) ? new_lower_bio() : NULL;
  if (!bio) {
    free_session(session);
    return NULL;
  }
  BIO_set_data(bio, session);
  SSL_set_bio(session->ssl, bio, bio);
  return session;
}

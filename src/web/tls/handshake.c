/* TLS handshakes, for both sides.
 *
 * A handshake runs in a task: the caller's, or one of its own for the callback forms. It connects
 * if it was given an address, and makes a session over that lower stream. Then exchange() calls
 * OpenSSL again and again. OpenSSL never waits (see session.c), and each call ends in one of these:
 *
 *     needs input      the task awaits the lower stream, and calls again
 *     needs a context  a server has learnt which name the client wants. The task calls the
 *                      chooser, which is the `choose` option and may await, and then calls again
 *     done             the session and the lower stream pass to a new stream
 *     failed           both are freed, as they are on a timeout or a cancellation
 *
 * Invariants:
 * - The task never suspends with OpenSSL on its stack, since OpenSSL keeps its errors by thread.
 * - `session->settings` points into the task's memory. It is set throughout the handshake, and
 *   cleared before the new stream exists.
 * - A handshake that found a problem with a certificate succeeds only with `report_only`.
 * - The lower stream is ours from the start: every failure releases it. */
#include "tls.h"

#include <eddy/lowlevel/runnable.h>
#include <eddy/lowlevel/steps.h>
#include <eddy/task.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <string.h>

#define DEFAULT_TIMEOUT EDDY_SECONDS(30)

typedef struct {
  tls_settings settings;
  bool server;
  eddy_stream *lower; /* or else `address` is connected to */
  const char *address;
  bool session_refused; /* it failed, perhaps only because it offered to resume */
} handshake;

static int copy_text(char *copy, size_t capacity, const char *text, const char *what) {
  if ((size_t)snprintf(copy, capacity, "%s", text ?: "") >= capacity)
    return eddy_fail(-EINVAL, "the TLS %s is longer than %zu bytes", what, capacity - 1);
  return 0;
}

int eddy__tls_settings_init(tls_settings *settings, const eddy_tls_options *options, bool server) {
  settings->options = options ? *options : (eddy_tls_options){0};
  options = &settings->options;
  if (server && !options->context && !options->choose)
    return eddy_fail(-EINVAL, "a TLS server needs a context with a certificate");
  EDDY_TRY(copy_text(settings->host, sizeof settings->host, options->host, "host"));
  EDDY_TRY(copy_text(settings->protocols, sizeof settings->protocols, options->protocols,
                     "list of protocols"));
  settings->options.host = settings->options.protocols = NULL;
  eddy_tls_context_retain(options->context);
  return 0;
}

/* Turns "h2,http/1.1" into ALPN's form, which has each name after its length. Returns the size. */
static unsigned encode_protocols(const char *list, unsigned char *encoded) {
  unsigned size = 0;
  while (*(list += strspn(list, ", "))) {
    size_t length = strcspn(list, ", ");
    encoded[size] = length;
    memcpy(encoded + size + 1, list, length);
    size += length + 1;
    list += length;
  }
  return size;
}

int eddy__tls_select_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                              const unsigned char *offered, unsigned offered_size, void *unused) {
  const tls_settings *settings = ((tls_session *)SSL_get_app_data(ssl))->settings;
  unsigned char ours[sizeof settings->protocols], *match;
  unsigned size = encode_protocols(settings->protocols, ours);
  if (size == 0)
    return SSL_TLSEXT_ERR_NOACK;
  if (SSL_select_next_proto(&match, chosen_size, ours, size, offered, offered_size) !=
      OPENSSL_NPN_NEGOTIATED)
    return SSL_TLSEXT_ERR_ALERT_FATAL;
  /* The answer must outlive `ours`. */
  *chosen = memmem(offered, offered_size, match, *chosen_size);
  return SSL_TLSEXT_ERR_OK;
}

static bool is_wrong_host(int problem) {
  return problem == X509_V_ERR_HOSTNAME_MISMATCH || problem == X509_V_ERR_IP_ADDRESS_MISMATCH;
}

/* OpenSSL checks the name before signatures and dates. A caller who goes on to check the name in
 * its own way must not miss those, so any other problem replaces that one. */
static int record_verification(int valid, X509_STORE_CTX *store) {
  const SSL *ssl = X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx());
  tls_session *session = SSL_get_app_data(ssl);
  if (!valid && (!session->problem || is_wrong_host(session->problem)))
    session->problem = X509_STORE_CTX_get_error(store);
  if (is_wrong_host(session->problem))
    session->problem = X509_V_ERR_HOSTNAME_MISMATCH;
  return valid || session->report_only;
}

static int expect_host(SSL *ssl, char *host) {
  size_t length = strlen(host);
  if (length > 0 && host[length - 1] == '.')
    host[length - 1] = '\0';
  /* OpenSSL takes no name to mean any, and a leading dot to mean any subdomain. */
  if (!host[0] || host[0] == '.')
    return eddy_fail(-EINVAL, "a TLS client needs the host to verify");
  X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);
  X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  if (X509_VERIFY_PARAM_set1_ip_asc(checks, host) ||
      (X509_VERIFY_PARAM_set1_host(checks, host, 0) && SSL_set_tlsext_host_name(ssl, host)))
    return 0;
  return eddy__tls_fail(-EINVAL, "bad TLS host");
}

/* Gives the edition of the system's authorities if those are the ones, or else leaves it. */
static int choose_authorities(tls_session *session, unsigned *edition) {
  const eddy_tls_context *context = session->context;
  if (context->client_store)
    SSL_set1_verify_cert_store(session->ssl, context->client_store);
  if (context->has_authorities)
    return 0;
  eddy_tls_context *system;
  EDDY_TRY(eddy__tls_system_context(&system));
  SSL_set1_verify_cert_store(session->ssl, SSL_CTX_get_cert_store(system->ssl));
  session->hint = system->hint;
  *edition = system->edition;
  eddy_tls_context_release(system);
  return 0;
}

static int prepare_client(tls_session *session, tls_settings *settings) {
  SSL *ssl = session->ssl;
  SSL_set_connect_state(ssl);
  SSL_set_verify(ssl, SSL_VERIFY_PEER, record_verification);
  if (settings->host[0] || !session->report_only)
    EDDY_TRY(expect_host(ssl, settings->host));
  tls_server server = {.port = settings->options.port, .report_only = session->report_only};
  memcpy(server.host, settings->host, sizeof server.host);
  EDDY_TRY(choose_authorities(session, &server.edition));
  if (server.host[0] && server.port)
    EDDY_TRY(eddy__tls_offer_session(session, &server));
  unsigned char protocols[sizeof settings->protocols];
  unsigned size = encode_protocols(settings->protocols, protocols);
  return SSL_set_alpn_protos(ssl, protocols, size) == 0 ? 0 : -ENOMEM;
}

/* Suspends the handshake, so that the chooser does not await with OpenSSL on its stack. */
static int pause_for_chooser(SSL *ssl, void *unused) {
  return SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name) ? -1 : 1;
}

static int run_chooser(tls_session *session) {
  const eddy_tls_options *options = &session->settings->options;
  const char *name = SSL_get_servername(session->ssl, TLSEXT_NAMETYPE_host_name);
  eddy_tls_context *chosen = NULL;
  int status = options->choose(name, &chosen, options->data);
  if (status >= 0 && chosen && !SSL_set_SSL_CTX(session->ssl, chosen->ssl))
    status = -ENOMEM;
  eddy_tls_context_release(chosen);
  SSL_set_cert_cb(session->ssl, NULL, NULL);
  return status;
}

static int prepare_server(tls_session *session, const eddy_tls_options *options) {
  SSL *ssl = session->ssl;
  SSL_set_accept_state(ssl);
  int demand = session->report_only ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
  bool asks = options->verify != EDDY_TLS_VERIFY_DEFAULT;
  SSL_set_verify(ssl, asks ? SSL_VERIFY_PEER | demand : SSL_VERIFY_NONE, record_verification);
  if (options->choose)
    SSL_set_cert_cb(ssl, pause_for_chooser, NULL);
  if (!asks && !options->choose)
    return 0;
  /* A resumed session would skip both the chooser and the check of the client. So give no tickets,
   * and take none that the same context gave under other options. */
  static const unsigned char no_resuming[] = "once";
  SSL_set_options(ssl, SSL_OP_NO_TICKET);
  SSL_set_num_tickets(ssl, 0);
  SSL_set_session_id_context(ssl, no_resuming, sizeof no_resuming);
  return 0;
}

static int exchange(tls_session *session) {
  assert(session->settings);
  for (;;) {
    EDDY_TRY(eddy__tls_begin_call(session));
    int result = SSL_do_handshake(session->ssl);
    if (result > 0)
      return 0;
    if (SSL_want_x509_lookup(session->ssl)) {
      EDDY_TRY(run_chooser(session));
      continue;
    }
    result = eddy__tls_call_result(session, result);
    if (session->problem && !session->report_only)
      return eddy_fail(-EKEYREJECTED, "the peer's certificate is refused: %s%s",
                       X509_verify_cert_error_string(session->problem), session->hint ?: "");
    if (result != -EAGAIN)
      return result ?: eddy_fail(-ECONNRESET, "the peer closed during the TLS handshake");
    EDDY_TRY(eddy_peek(session->lower, 1, NULL));
  }
}

static int exchange_in_time(tls_session *session) {
  EDDY_SCOPE(scope, .name = "TLS handshake",
             .timeout = session->settings->options.timeout ?: DEFAULT_TIMEOUT);
  int status = (int)EDDY_ONE_AWAIT(exchange(session));
  if (status == -ETIMEDOUT && eddy_cancelled())
    return eddy_fail(-ETIMEDOUT, "the peer did not finish the TLS handshake in time");
  return status;
}

static int keep_outcome(tls_session *session) {
  if (session->resumption && SSL_session_reused(session->ssl))
    session->problem = session->resumption->problem;
  assert(!session->fatal && (!session->problem || session->report_only));
  const char *name = SSL_get_servername(session->ssl, TLSEXT_NAMETYPE_host_name);
  const unsigned char *protocol;
  unsigned size;
  SSL_get0_alpn_selected(session->ssl, &protocol, &size);
  session->settings = NULL;
  eddy__tls_release_buffers(session);
  if (name && !(session->server_name = strdup(name)))
    return -ENOMEM;
  return size && !(session->protocol = strndup((const char *)protocol, size)) ? -ENOMEM : 0;
}

/* OpenSSL frees its state in an atexit() handler, after which buffered output could not be
 * encrypted. Ours is registered later, and so runs earlier. */
static void flush_before_openssl_ends(void) { (void)atexit(eddy_flush_for_exit); }

/* On success the new stream owns `lower`. */
static int run_handshake(handshake *self, eddy_stream **stream) {
  eddy_tls_options *options = &self->settings.options;
  if (!options->context && !self->server)
    EDDY_TRY(eddy__tls_system_context(&options->context));
  /* A server that only has a chooser starts out with no certificate, and trusts nobody. */
  if (!options->context)
    EDDY_TRY(eddy_tls_context_new(NULL, &options->context));
  tls_session *session = eddy__tls_session_new(options->context, self->lower);
  if (!session)
    return -ENOMEM;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, flush_before_openssl_ends);
  session->settings = &self->settings;
  session->report_only = options->verify == EDDY_TLS_INSECURE_REPORT_ONLY;
  int status =
      self->server ? prepare_server(session, options) : prepare_client(session, &self->settings);
  status = status ?: exchange_in_time(session) ?: keep_outcome(session);
  status = status ?: eddy_stream_new(&eddy__tls_transport, session, self->lower, stream);
  /* Some servers fail a handshake whose session they do not know, instead of starting afresh. */
  self->session_refused = session->resumption && session->resumption->offered &&
                          (status == -EPROTO || status == -ECONNRESET);
  if (self->session_refused)
    eddy__tls_forget_session(session);
  if (status < 0)
    eddy__tls_transport.close(session);
  return status;
}

static int connect_and_shake(handshake *self, eddy_stream **stream) {
  char *host = self->settings.host;
  const char *start = self->address + (self->address[0] == '['), *colon = strrchr(start, ':');
  bool has_port = colon && strncmp(start, "unix:", strlen("unix:")) != 0;
  if (has_port && !host[0]) {
    size_t length = strcspn(start, "]%");
    length = start + length < colon ? length : (size_t)(colon - start);
    snprintf(host, sizeof self->settings.host, "%.*s", (int)length, start);
  }
  if (has_port && !self->settings.options.port)
    self->settings.options.port = (uint16_t)strtoul(colon + 1, NULL, 10);
  /* The callback form's caller keeps its text only until the first suspension. */
  char address[sizeof self->settings.host + sizeof ":65535"];
  EDDY_TRY(copy_text(address, sizeof address, self->address, "address"));
  int status = eddy_connect(address, NULL, &self->lower) ?: run_handshake(self, stream);
  if (!self->session_refused)
    return status;
  eddy_error_release(eddy_error_take(status));
  eddy_stream_reset(self->lower);
  self->lower = NULL;
  self->settings.options.port = 0; /* another connection may have saved a session meanwhile */
  return eddy_connect(address, NULL, &self->lower) ?: run_handshake(self, stream);
}

static void release_handshake(handshake *self) {
  eddy_tls_context_release(self->settings.options.context);
  eddy_stream_release(self->lower);
}

static int64_t handshake_steps(void *arguments, eddy_value *result) {
  handshake *self = arguments;
  eddy_stream *stream = NULL;
  int status = (self->address ? connect_and_shake : run_handshake)(self, &stream);
  if (status == 0) {
    self->lower = NULL;
    *result = eddy_stream_value(stream);
  }
  release_handshake(self);
  return status;
}

static int begin(handshake *self, const eddy_tls_options *options) {
  int status = eddy__tls_settings_init(&self->settings, options, self->server);
  if (status < 0)
    eddy_stream_release(self->lower);
  return status;
}

static int await_handshake(handshake *self, const eddy_tls_options *options, eddy_stream **stream) {
  eddy_value result = {0};
  EDDY_TRY(begin(self, options));
  if (!eddy_task_current()) {
    release_handshake(self);
    return eddy_fail(-EPERM, "TLS handshake: only a task can await; use the callback form");
  }
  EDDY_TRY(EDDY_ONE_AWAIT(handshake_steps(self, &result)));
  *stream = result.pointer;
  return 0;
}

static eddy_id submit_handshake(handshake *self, const eddy_tls_options *options,
                                eddy_callback *callback, void *data) {
  EDDY_TRY(begin(self, options));
  eddy_id id =
      eddy_task_submit("TLS handshake", handshake_steps, self, sizeof *self, callback, data);
  if (id < 0)
    release_handshake(self);
  return id;
}

int(eddy_tls_connect)(const char *address, const eddy_tls_options *options, eddy_stream **stream) {
  return await_handshake(&(handshake){.address = address}, options, stream);
}

eddy_id(eddy_tls_connect_cb)(const char *address, const eddy_tls_options *options,
                             eddy_callback *callback, void *data) {
  return submit_handshake(&(handshake){.address = address}, options, callback, data);
}

int(eddy_tls_start)(eddy_stream *lower, const eddy_tls_options *options, eddy_stream **stream) {
  return await_handshake(&(handshake){.lower = lower}, options, stream);
}

eddy_id(eddy_tls_start_cb)(eddy_stream *lower, const eddy_tls_options *options,
                           eddy_callback *callback, void *data) {
  return submit_handshake(&(handshake){.lower = lower}, options, callback, data);
}

int(eddy_tls_accept)(eddy_stream *lower, const eddy_tls_options *options, eddy_stream **stream) {
  return await_handshake(&(handshake){.server = true, .lower = lower}, options, stream);
}

eddy_id(eddy_tls_accept_cb)(eddy_stream *lower, const eddy_tls_options *options,
                            eddy_callback *callback, void *data) {
  return submit_handshake(&(handshake){.server = true, .lower = lower}, options, callback, data);
}

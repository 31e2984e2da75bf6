/* What the TLS files share. */
#ifndef EDDY_WEB_TLS_H
#define EDDY_WEB_TLS_H

#include <assert.h>
#include <eddy/lowlevel/transport.h>
#include <eddy/tls.h>
#include <openssl/ssl.h>
#include <stdatomic.h>

struct eddy_tls_context {
  atomic_size_t references;
  SSL_CTX *ssl;
  bool has_authorities;
};

/* The state of one connection, and its SSL's application data. */
typedef struct tls_session {
  SSL *ssl;
  BIO_METHOD *method;
  eddy_stream *lower;
  struct record_batch *batch; /* where records go during a large write */
  int lower_failure; /* of the present call into OpenSSL; its details are the current error */
  eddy_error *fatal; /* after which OpenSSL allows no further call */
  int problem;       /* an X509_V_ code */
  bool report_only;  /* a `problem` does not fail the handshake */
  const struct tls_settings *settings; /* during the handshake */
  char *server_name;
  char *protocol;
} tls_session;

/* A copy of eddy_tls_options that owns what it points to. */
typedef struct tls_settings {
  eddy_tls_options options;
  char host[256];
  char protocols[256];
} tls_settings;

/* context.c */

/* Fails with `code`, and with `what` and OpenSSL's reason as the message. Empties its queue. */
int eddy__tls_fail(int code, const char *what);

/* Lends the loop's context that has the system's authorities and no certificate. */
int eddy__tls_system_context(eddy_tls_context **context);

/* handshake.c */

/* Copies and checks `options`. The caller releases `settings->options.context` on success. */
int eddy__tls_settings_init(tls_settings *settings, const eddy_tls_options *options, bool server);

/* OpenSSL's ALPN callback. */
int eddy__tls_select_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                              const unsigned char *offered, unsigned offered_size, void *unused);

/* session.c */

extern const eddy_transport eddy__tls_transport;

/* Makes a session that borrows `lower`, or returns NULL. The transport's `close` frees it. */
tls_session *eddy__tls_session_new(const eddy_tls_context *context, eddy_stream *lower);

/* Call the first before each call into OpenSSL that moves bytes, and the second if it did not
 * succeed. The first repeats an earlier fatal failure. The second returns -EAGAIN, 0 for the peer's
 * close_notify, or a failure. */
int eddy__tls_begin_call(tls_session *session);
int eddy__tls_call_result(tls_session *session, int result);

#endif

/* What the TLS files share. */
#ifndef EDDY_WEB_TLS_H
#define EDDY_WEB_TLS_H

#include <assert.h>
#include <eddy/lowlevel/transport.h>
#include <eddy/tls.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>

enum { TLS_SAVED_SESSIONS = 256 };

/* The sessions that a context's clients can resume. */
typedef struct tls_sessions {
  pthread_mutex_t lock;
  struct saved_session *items[TLS_SAVED_SESSIONS]; /* the latest first */
  size_t count;
} tls_sessions;

struct eddy_tls_context {
  atomic_size_t references;
  SSL_CTX *ssl;
  bool has_authorities;
  X509_STORE *client_store; /* its authorities and the system's, if it wants both */
  tls_sessions sessions;
  /* Of the system's context: */
  unsigned edition; /* counts up, from 1, each time that it is replaced */
  const char *hint; /* why it may lack authorities, to add to a message; or NULL */
};

/* What a client must have in common with the one whose session it resumes, besides the context. */
typedef struct tls_server {
  char host[256];
  uint16_t port;
  bool report_only;
  unsigned edition; /* of the system's authorities, if they are the ones trusted; or else 0 */
} tls_server;

typedef struct tls_resumption {
  tls_server server;
  bool offered;
  /* Of the session that was offered: */
  int problem;
  time_t expiry;
} tls_resumption;

/* The state of one connection, and its SSL's application data. */
typedef struct tls_session {
  SSL *ssl;
  eddy_tls_context *context;  /* a reference */
  tls_resumption *resumption; /* of a client that saves its sessions */
  eddy_stream *lower;
  bool has_early_byte; /* it was read from `lower`, and OpenSSL has yet to take it */
  char early_byte;
  bool lower_ended;           /* its input has, without a failure */
  struct record_batch *batch; /* where records go during a large write */
  int lower_failure; /* of the present call into OpenSSL; its details are the current error */
  eddy_error *fatal; /* after which OpenSSL allows no further call */
  int problem;       /* an X509_V_ code */
  bool report_only;  /* a `problem` does not fail the handshake */
  const struct tls_settings *settings; /* during the handshake */
  const char *hint;                    /* of the system's context, if that is whom it trusts */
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

/* system.c */

/* Gives the context that has the system's authorities and no certificate, to release. */
int eddy__tls_system_context(eddy_tls_context **context);

/* Makes the `client_store` of a new context. */
int eddy__tls_join_system(eddy_tls_context *context);

/* resume.c */

/* Has a client offer the session that it has for `server`, if any, and save those that it gets. */
int eddy__tls_offer_session(tls_session *session, const tls_server *server);

/* Drops the session of that server. */
void eddy__tls_forget_session(const tls_session *session);

/* OpenSSL's callback for a new session. */
int eddy__tls_save_session(SSL *ssl, SSL_SESSION *given);

void eddy__tls_free_sessions(tls_sessions *all);

/* handshake.c */

/* Copies and checks `options`. The caller releases `settings->options.context` on success. */
int eddy__tls_settings_init(tls_settings *settings, const eddy_tls_options *options, bool server);

/* OpenSSL's ALPN callback. */
int eddy__tls_select_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                              const unsigned char *offered, unsigned offered_size, void *unused);

/* session.c */

extern const eddy_transport eddy__tls_transport;

/* Makes a session that borrows `lower`, or returns NULL. The transport's `close` frees it. */
tls_session *eddy__tls_session_new(eddy_tls_context *context, eddy_stream *lower);

/* True if OpenSSL holds no part of a record. */
bool eddy__tls_is_between_records(const tls_session *session);

/* Frees OpenSSL's record buffers, unless they hold input. */
void eddy__tls_release_buffers(tls_session *session);

/* Call the first before each call into OpenSSL that moves bytes, and the second if it did not
 * succeed. The first repeats an earlier fatal failure. The second returns -EAGAIN, 0 for the peer's
 * close_notify, or a failure. */
int eddy__tls_begin_call(tls_session *session);
int eddy__tls_call_result(tls_session *session, int result);

#endif

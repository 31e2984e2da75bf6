/* The sessions that clients can resume. A context keeps the latest one of each server.
 *
 * A resumed handshake sees no certificate: it takes over the outcome of the full handshake that the
 * session stems from. So a session is offered only where that outcome would be the same: with the
 * same context, authorities, host, port and verify mode, and before the certificate expires. Each
 * resumption brings a new session, which inherits the outcome and its expiry.
 *
 * OpenSSL spoils a session that it has used, or whose connection ended abruptly. So only copies go
 * in and out, which also means that no two threads share one. */
#include "tls.h"

#include <string.h>
#include <sys/param.h>
#include <time.h>

enum { SECONDS_A_DAY = 24 * 60 * 60 };

typedef struct saved_session {
  tls_server server;
  SSL_SESSION *session;
  int problem;
  time_t expiry;
} saved_session;

static void free_saved(saved_session *saved) {
  if (saved)
    SSL_SESSION_free(saved->session);
  free(saved);
}

static bool same_server(const tls_server *a, const tls_server *b) {
  return a->port == b->port && a->report_only == b->report_only && a->edition == b->edition &&
         strcmp(a->host, b->host) == 0;
}

/* Takes the server's session out of the list, or returns NULL. The caller has the lock. */
static saved_session *take(tls_sessions *all, const tls_server *server) {
  size_t index = 0;
  while (index < all->count && !same_server(&all->items[index]->server, server))
    index++;
  if (index == all->count)
    return NULL;
  saved_session *saved = all->items[index];
  for (all->count--; index < all->count; index++)
    all->items[index] = all->items[index + 1];
  return saved;
}

static void put_first(tls_sessions *all, saved_session *saved) {
  if (all->count == TLS_SAVED_SESSIONS)
    free_saved(all->items[--all->count]);
  for (size_t index = all->count++; index > 0; index--)
    all->items[index] = all->items[index - 1];
  all->items[0] = saved;
}

/* For the outcome of a full handshake: a day, or until a certificate that verified expires. */
static time_t expiry_of(const tls_session *session) {
  const STACK_OF(X509) *chain = session->problem ? NULL : SSL_get0_verified_chain(session->ssl);
  int64_t left = SECONDS_A_DAY;
  for (int i = 0; i < sk_X509_num(chain); i++) {
    int days = 0, seconds = 0;
    ASN1_TIME_diff(&days, &seconds, NULL, X509_get0_notAfter(sk_X509_value(chain, i)));
    left = MIN(left, (int64_t)days * SECONDS_A_DAY + seconds);
  }
  return time(NULL) + left;
}

int eddy__tls_save_session(SSL *ssl, SSL_SESSION *given) {
  const tls_session *session = SSL_get_app_data(ssl);
  const tls_resumption *resumption = session->resumption;
  saved_session *saved = resumption ? malloc(sizeof *saved) : NULL;
  if (!saved)
    return 0;
  bool resumed = SSL_session_reused(ssl);
  *saved = (saved_session){.server = resumption->server,
                           .session = SSL_SESSION_dup(given),
                           .problem = resumed ? resumption->problem : session->problem,
                           .expiry = resumed ? resumption->expiry : expiry_of(session)};
  assert(!saved->problem || saved->server.report_only);
  tls_sessions *all = &session->context->sessions;
  pthread_mutex_lock(&all->lock);
  free_saved(take(all, &saved->server));
  if (saved->session)
    put_first(all, saved);
  else
    free_saved(saved);
  pthread_mutex_unlock(&all->lock);
  return 0; /* OpenSSL keeps `given` */
}

int eddy__tls_offer_session(tls_session *session, const tls_server *server) {
  tls_resumption *resumption = session->resumption = malloc(sizeof *resumption);
  if (!resumption)
    return -ENOMEM;
  *resumption = (tls_resumption){.server = *server};
  SSL_SESSION *copy = NULL;
  tls_sessions *all = &session->context->sessions;
  pthread_mutex_lock(&all->lock);
  saved_session *saved = take(all, server);
  if (saved && time(NULL) < saved->expiry) {
    copy = SSL_SESSION_dup(saved->session);
    resumption->problem = saved->problem;
    resumption->expiry = saved->expiry;
    put_first(all, saved);
  } else {
    free_saved(saved);
  }
  pthread_mutex_unlock(&all->lock);
  resumption->offered = copy && SSL_set_session(session->ssl, copy);
  SSL_SESSION_free(copy);
  return 0;
}

void eddy__tls_forget_session(const tls_session *session) {
  tls_sessions *all = &session->context->sessions;
  pthread_mutex_lock(&all->lock);
  free_saved(take(all, &session->resumption->server));
  pthread_mutex_unlock(&all->lock);
}

void eddy__tls_free_sessions(tls_sessions *all) {
  while (all->count > 0)
    free_saved(all->items[--all->count]);
  pthread_mutex_destroy(&all->lock);
}

/* TLS 1.2 and 1.3, in libeddy-web. A handshake gives an ordinary stream (stream.h).
 *
 * A client verifies the server's chain and host name unless told otherwise. If a connection ends
 * without TLS's closing message, reading fails with -ECONNRESET: a part never passes for the whole.
 * A peer that breaks the protocol, or refuses us, gives -EPROTO. */
#ifndef EDDY_TLS_H
#define EDDY_TLS_H

#include <eddy/net.h>

EDDY_BEGIN_DECLS

/* PEM, from a file or from memory. Set one field, or none. */
typedef struct eddy_pem {
  const char *file;
  const char *text;
} eddy_pem;

typedef enum eddy_tls_version { EDDY_TLS_1_2 = 0x303, EDDY_TLS_1_3 = 0x304 } eddy_tls_version;

/* Who we are and whom we trust, which never changes. It also has what resuming a session takes, so
 * share one. Reference-counted, and usable on any thread. */
typedef struct eddy_tls_context eddy_tls_context;

typedef struct eddy_tls_context_options {
  eddy_pem certificate;   /* ours, and then its intermediates; optional for a client */
  eddy_pem key;           /* default: found in `certificate` */
  const char *passphrase; /* of the key */
  /* The only authorities to trust. By default a client trusts the system's, and a server none. */
  eddy_pem authorities;
  eddy_tls_version min_version, max_version;
  const char *ciphers;     /* for TLS 1.2, in OpenSSL's notation */
  bool system_authorities; /* a client trusts the system's too, and not only `authorities` */
} eddy_tls_context_options;

/* Makes a context for the caller to release. It reads any files at once, blocking. Fails with the
 * error of opening one, with -ENOMEM, or with -EINVAL and a message that names the faulty part. */
int eddy_tls_context_new(const eddy_tls_context_options *options, eddy_tls_context **context);

/* Add and drop a reference. Streams hold their own. NULL is allowed. */
eddy_tls_context *eddy_tls_context_retain(eddy_tls_context *context);
void eddy_tls_context_release(eddy_tls_context *context);

typedef enum eddy_tls_verify {
  EDDY_TLS_VERIFY_DEFAULT, /* a client verifies the server; a server asks for no certificate */
  EDDY_TLS_VERIFY_PEER,    /* a server demands a valid certificate too */
  /* Asks for a certificate and checks it, but goes on whatever the outcome, which
   * eddy_tls_describe() gives. Unless the caller looks, the peer could be anyone. */
  EDDY_TLS_INSECURE_REPORT_ONLY,
} eddy_tls_verify;

/* Picks a server's context for the name that a client asked for (SNI). It runs in the handshake's
 * task, and may await. It stores a reference that the handshake takes over, or leaves NULL to keep
 * the default. Its failure is the handshake's. */
typedef int eddy_tls_chooser(const char *name, eddy_tls_context **context, void *data);

typedef struct eddy_tls_options {
  eddy_tls_context *context; /* a server needs this, or `choose` */
  /* For a client: the name or IP address that the certificate must have. A name is sent (SNI). */
  const char *host;
  /* Application protocols (ALPN), best first, such as "h2,http/1.1". If both sides name some and
   * they share none, the handshake fails. */
  const char *protocols;
  eddy_tls_verify verify;
  eddy_tls_chooser *choose;
  void *data;        /* for `choose` */
  eddy_time timeout; /* for the handshake, which then fails with -ETIMEDOUT; default: 30 s */
  /* For a client: the server's port. With it, the handshake resumes a session that the context has
   * had with the same `host`, `port` and `verify`. */
  uint16_t port;
} eddy_tls_options;

/* Connects as eddy_connect() does, and shakes hands. `host` and `port` default to those in
 * `address`. The caller closes the stream; a callback gets it as its result. Fails with
 * -EKEYREJECTED for a certificate that does not verify, and the message says why. The callback
 * forms borrow nothing but `options->data`. */
int eddy_tls_connect(const char *address, const eddy_tls_options *options, eddy_stream **stream);
#define eddy_tls_connect(...) EDDY_SITED(eddy_tls_connect, __VA_ARGS__)
eddy_id eddy_tls_connect_cb(const char *address, const eddy_tls_options *options,
                            eddy_callback *callback, void *data);
#define eddy_tls_connect_cb(...) EDDY_SITED(eddy_tls_connect_cb, __VA_ARGS__)

/* Shakes hands as a client over any stream, on which nothing may be waiting. Takes over `lower`,
 * even on failure. Its unread input counts as TLS, so plain text that was smuggled in ahead of the
 * handshake fails it. Also fails with -EINVAL if there is no `host` to verify. */
int eddy_tls_start(eddy_stream *lower, const eddy_tls_options *options, eddy_stream **stream);
#define eddy_tls_start(...) EDDY_SITED(eddy_tls_start, __VA_ARGS__)
eddy_id eddy_tls_start_cb(eddy_stream *lower, const eddy_tls_options *options,
                          eddy_callback *callback, void *data);
#define eddy_tls_start_cb(...) EDDY_SITED(eddy_tls_start_cb, __VA_ARGS__)

/* The same as a server, such as over a stream from eddy_accept(). */
int eddy_tls_accept(eddy_stream *lower, const eddy_tls_options *options, eddy_stream **stream);
#define eddy_tls_accept(...) EDDY_SITED(eddy_tls_accept, __VA_ARGS__)
eddy_id eddy_tls_accept_cb(eddy_stream *lower, const eddy_tls_options *options,
                           eddy_callback *callback, void *data);
#define eddy_tls_accept_cb(...) EDDY_SITED(eddy_tls_accept_cb, __VA_ARGS__)

/* What a handshake settled. The strings are borrowed from the stream. */
typedef struct eddy_tls_session {
  const char *version;     /* such as "TLSv1.3" */
  const char *cipher;      /* OpenSSL's name for it */
  const char *protocol;    /* from ALPN, or NULL */
  const char *server_name; /* from SNI, or NULL */
  /* NULL if the peer's certificate verified. Otherwise OpenSSL's symbol for why not, such as
   * "CERT_HAS_EXPIRED", or "NO_CERTIFICATE". "HOSTNAME_MISMATCH" implies that the chain is good. */
  const char *problem;
  const char *problem_text; /* the same in words */
  bool resumed; /* the certificates and any problem are then those of an earlier handshake */
  bool hung_up; /* the input has ended between two records, but without TLS's closing message */
} eddy_tls_session;

/* Fails with -EINVAL if the stream is not TLS. */
int eddy_tls_describe(const eddy_stream *stream, eddy_tls_session *session);

typedef struct eddy_certificate {
  char *subject, *issuer; /* a line for each part, such as "CN=example.com" */
  /* A line for each, such as "DNS:example.com" or "IP Address:127.0.0.1". Here and above, control
   * characters and backslashes are escaped, as "\0A". */
  char *alt_names;
  char *serial;                  /* in hexadecimal */
  int64_t not_before, not_after; /* seconds since 1970 */
  uint8_t sha256[32];            /* of `der` */
  uint8_t *der;
  size_t der_size;
} eddy_certificate;

/* Gives a certificate that the peer sent, for the caller to free: its own at `index` 0, then the
 * rest of its chain. Fails with -ENOENT past the last, -EINVAL or -ENOMEM. */
int eddy_tls_peer_certificate(const eddy_stream *stream, size_t index,
                              eddy_certificate **certificate);

/* NULL is allowed. */
void eddy_certificate_free(eddy_certificate *certificate);

EDDY_END_DECLS

#endif

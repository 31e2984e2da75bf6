/* Contexts: certificates, keys and authorities. */
#include "tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <string.h>

int eddy__tls_fail(int code, const char *what) {
  const char *reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return eddy_fail(code, "%s: %s", what, reason ?: "no reason given");
}

static bool is_given(eddy_pem pem) { return pem.file || pem.text; }

static int open_pem(eddy_pem pem, BIO **source) {
  *source = pem.file ? BIO_new_file(pem.file, "re") : BIO_new_mem_buf(pem.text, -1);
  if (*source)
    return 0;
  int cause = pem.file ? errno : ENOMEM;
  ERR_clear_error();
  return eddy_fail(-cause, "cannot open %s: %s", pem.file ?: "PEM text", strerror(cause));
}

typedef int certificate_user(SSL_CTX *ssl, X509 *certificate, size_t index);

static int add_own(SSL_CTX *ssl, X509 *certificate, size_t index) {
  return index == 0 ? SSL_CTX_use_certificate(ssl, certificate)
                    : (int)SSL_CTX_add1_chain_cert(ssl, certificate);
}

static int add_authority(SSL_CTX *ssl, X509 *certificate, size_t index) {
  return X509_STORE_add_cert(SSL_CTX_get_cert_store(ssl), certificate) &&
         SSL_CTX_add_client_CA(ssl, certificate);
}

/* Without a callback, OpenSSL would ask on the terminal. */
static int give_passphrase(char *buffer, int capacity, int writing, void *passphrase) {
  int size = passphrase ? snprintf(buffer, capacity, "%s", (const char *)passphrase) : -1;
  return size < capacity ? size : -1;
}

static int load_certificates(SSL_CTX *ssl, eddy_pem pem, certificate_user *use, const char *what) {
  BIO *source;
  int status = open_pem(pem, &source);
  if (status < 0)
    return status;
  size_t count = 0;
  bool used = true;
  for (X509 *next; used && (next = PEM_read_bio_X509_AUX(source, NULL, give_passphrase, NULL));) {
    used = use(ssl, next, count++);
    X509_free(next);
  }
  BIO_free(source);
  if (!used || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    return eddy__tls_fail(-EINVAL, what);
  ERR_clear_error();
  return count > 0 ? 0 : eddy_fail(-EINVAL, "%s: no PEM certificate found", what);
}

static int load_key(SSL_CTX *ssl, eddy_pem pem, const char *passphrase) {
  BIO *source;
  int status = open_pem(pem, &source);
  if (status < 0)
    return status;
  EVP_PKEY *key = PEM_read_bio_PrivateKey(source, NULL, give_passphrase, (void *)passphrase);
  BIO_free(source);
  if (!key)
    return eddy__tls_fail(-EINVAL, "no PEM key found, or its passphrase is missing or wrong");
  bool matches = SSL_CTX_use_PrivateKey(ssl, key) && SSL_CTX_check_private_key(ssl);
  EVP_PKEY_free(key);
  return matches ? 0 : eddy__tls_fail(-EINVAL, "the key does not belong to the certificate");
}

static int configure(SSL_CTX *ssl, const eddy_tls_context_options *options) {
  SSL_CTX_set_options(ssl, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS);
  /* Sessions resume from tickets, which cost the server no memory. One serves any number of
   * connections, and each of those gets a new one. A client's are kept by resume.c. */
  SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL |
                                          SSL_SESS_CACHE_NO_AUTO_CLEAR);
  SSL_CTX_sess_set_new_cb(ssl, eddy__tls_save_session);
  SSL_CTX_set_num_tickets(ssl, 1);
  SSL_CTX_set_alpn_select_cb(ssl, eddy__tls_select_protocol, NULL);
  if (!SSL_CTX_set_min_proto_version(ssl, options->min_version ?: EDDY_TLS_1_2) ||
      !SSL_CTX_set_max_proto_version(ssl, options->max_version))
    return eddy__tls_fail(-EINVAL, "bad TLS version");
  if (options->ciphers && !SSL_CTX_set_cipher_list(ssl, options->ciphers))
    return eddy__tls_fail(-EINVAL, "bad ciphers");

  int status = 0;
  if (is_given(options->authorities))
    status = load_certificates(ssl, options->authorities, add_authority, "bad authorities");
  else /* each handshake would search an empty store for the rest of the chain */
    SSL_CTX_set_mode(ssl, SSL_MODE_NO_AUTO_CHAIN);
  if (!is_given(options->certificate))
    return is_given(options->key) ? eddy_fail(-EINVAL, "a key needs its certificate") : status;
  eddy_pem key = is_given(options->key) ? options->key : options->certificate;
  status = status ?: load_certificates(ssl, options->certificate, add_own, "bad certificate");
  return status ?: load_key(ssl, key, options->passphrase);
}

int eddy_tls_context_new(const eddy_tls_context_options *options, eddy_tls_context **made) {
  static const eddy_tls_context_options defaults;
  options = options ?: &defaults;
  eddy_tls_context *context = calloc(1, sizeof *context);
  if (!context)
    return -ENOMEM;
  ERR_clear_error();
  context->references = 1;
  pthread_mutex_init(&context->sessions.lock, NULL);
  context->has_authorities = is_given(options->authorities);
  context->ssl = SSL_CTX_new(TLS_method());
  int status = context->ssl ? configure(context->ssl, options) : -ENOMEM;
  if (status == 0 && context->has_authorities && options->system_authorities)
    status = eddy__tls_join_system(context);
  if (status < 0)
    eddy_tls_context_release(context);
  else
    *made = context;
  return status;
}

eddy_tls_context *eddy_tls_context_retain(eddy_tls_context *context) {
  if (context)
    context->references++;
  return context;
}

void eddy_tls_context_release(eddy_tls_context *context) {
  if (!context || --context->references > 0)
    return;
  eddy__tls_free_sessions(&context->sessions);
  X509_STORE_free(context->client_store);
  SSL_CTX_free(context->ssl);
  free(context);
}

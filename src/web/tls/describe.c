/* What a handshake settled, and the peer's certificates. */
#include "tls.h"

#include <eddy/scope.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <time.h>

static int find_session(const eddy_stream *stream, const tls_session **session) {
  *session = eddy_stream_state(stream, &eddy__tls_transport);
  return *session ? 0 : eddy_fail(-EINVAL, "the stream is not TLS");
}

static const char *problem_name(int problem) {
#define NAME(symbol)                                                                               \
  case X509_V_ERR_##symbol:                                                                        \
    return #symbol
  switch (problem) {
    NAME(CERT_CHAIN_TOO_LONG);
    NAME(CERT_HAS_EXPIRED);
    NAME(CERT_NOT_YET_VALID);
    NAME(CERT_REJECTED);
    NAME(CERT_SIGNATURE_FAILURE);
    NAME(CERT_UNTRUSTED);
    NAME(DEPTH_ZERO_SELF_SIGNED_CERT);
    NAME(HOSTNAME_MISMATCH);
    NAME(INVALID_CA);
    NAME(INVALID_PURPOSE);
    NAME(PATH_LENGTH_EXCEEDED);
    NAME(SELF_SIGNED_CERT_IN_CHAIN);
    NAME(UNABLE_TO_GET_ISSUER_CERT);
    NAME(UNABLE_TO_GET_ISSUER_CERT_LOCALLY);
    NAME(UNABLE_TO_VERIFY_LEAF_SIGNATURE);
  default:
    return "UNSPECIFIED";
  }
#undef NAME
}

int eddy_tls_describe(const eddy_stream *stream, eddy_tls_session *description) {
  const tls_session *session;
  EDDY_TRY(find_session(stream, &session));
  *description = (eddy_tls_session){
      .version = SSL_get_version(session->ssl),
      .cipher = SSL_get_cipher_name(session->ssl),
      .protocol = session->protocol,
      .server_name = session->server_name,
      .resumed = SSL_session_reused(session->ssl),
      .hung_up = session->lower_ended && eddy__tls_is_between_records(session),
  };
  if (session->problem) {
    description->problem = problem_name(session->problem);
    description->problem_text = X509_verify_cert_error_string(session->problem);
  } else if (!SSL_get0_peer_certificate(session->ssl)) {
    description->problem = "NO_CERTIFICATE";
    description->problem_text = "the peer gave no certificate";
  }
  return 0;
}

/* Returns a copy of what was printed to `text`, and empties that. */
static char *take_text(BIO *text) {
  char *bytes;
  long size = BIO_get_mem_data(text, &bytes);
  char *copy = strndup(size > 0 ? bytes : "", size);
  BIO_reset(text);
  return copy;
}

static char *format_name(BIO *text, const X509_NAME *name) {
  X509_NAME_print_ex(text, name, 0,
                     ASN1_STRFLGS_ESC_2253 | ASN1_STRFLGS_ESC_CTRL | ASN1_STRFLGS_UTF8_CONVERT |
                         XN_FLAG_SEP_MULTILINE | XN_FLAG_FN_SN);
  return take_text(text);
}

/* Other kinds of name are left out: OpenSSL prints them unescaped, so one could pass for two. */
static const char *alt_name_label(int type) {
  return type == GEN_DNS ? "DNS:" : type == GEN_URI ? "URI:" : type == GEN_EMAIL ? "email:" : NULL;
}

static char *format_alt_names(BIO *text, const X509 *x509) {
  GENERAL_NAMES *names = X509_get_ext_d2i(x509, NID_subject_alt_name, NULL, NULL);
  for (int i = 0; i < sk_GENERAL_NAME_num(names); i++) {
    GENERAL_NAME *name = sk_GENERAL_NAME_value(names, i);
    const char *label = alt_name_label(name->type);
    if (!label && name->type != GEN_IPADD)
      continue;
    BIO_printf(text, "%s%s", BIO_pending(text) > 0 ? "\n" : "", label ?: "");
    if (label)
      ASN1_STRING_print_ex(text, name->d.ia5, ASN1_STRFLGS_ESC_CTRL | ASN1_STRFLGS_ESC_MSB);
    else
      GENERAL_NAME_print(text, name);
  }
  GENERAL_NAMES_free(names);
  return take_text(text);
}

static int64_t seconds_of(const ASN1_TIME *time) {
  struct tm parts;
  return ASN1_TIME_to_tm(time, &parts) ? timegm(&parts) : 0;
}

static bool fill_certificate(eddy_certificate *certificate, const X509 *x509, BIO *text) {
  certificate->subject = format_name(text, X509_get_subject_name(x509));
  certificate->issuer = format_name(text, X509_get_issuer_name(x509));
  certificate->alt_names = format_alt_names(text, x509);
  i2a_ASN1_INTEGER(text, X509_get0_serialNumber(x509));
  certificate->serial = take_text(text);
  certificate->not_before = seconds_of(X509_get0_notBefore(x509));
  certificate->not_after = seconds_of(X509_get0_notAfter(x509));
  certificate->der_size = i2d_X509(x509, &certificate->der);
  return certificate->subject && certificate->issuer && certificate->alt_names &&
         certificate->serial && certificate->der &&
         X509_digest(x509, EVP_sha256(), certificate->sha256, NULL);
}

static const X509 *peer_certificate(const SSL *ssl, size_t index) {
  if (index == 0)
    return SSL_get0_peer_certificate(ssl);
  /* A server's copy of the chain lacks the peer's own. */
  index -= SSL_is_server(ssl);
  return index < INT_MAX ? sk_X509_value(SSL_get_peer_cert_chain(ssl), (int)index) : NULL;
}

int eddy_tls_peer_certificate(const eddy_stream *stream, size_t index, eddy_certificate **made) {
  const tls_session *session;
  EDDY_TRY(find_session(stream, &session));
  const X509 *x509 = peer_certificate(session->ssl, index);
  if (!x509)
    return eddy_fail(-ENOENT, "the peer sent no certificate at index %zu", index);
  eddy_certificate *certificate = calloc(1, sizeof *certificate);
  BIO *text = BIO_new(BIO_s_mem());
  bool filled = certificate && text && fill_certificate(certificate, x509, text);
  BIO_free(text);
  if (!filled) {
    eddy_certificate_free(certificate);
    return -ENOMEM;
  }
  *made = certificate;
  return 0;
}

void eddy_certificate_free(eddy_certificate *certificate) {
  if (!certificate)
    return;
  free(certificate->subject);
  free(certificate->issuer);
  free(certificate->alt_names);
  free(certificate->serial);
  OPENSSL_free(certificate->der);
  free(certificate);
}

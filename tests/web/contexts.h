/* TLS contexts from the certificates that make-certificates makes. */
#ifndef EDDY_TESTS_WEB_CONTEXTS_H
#define EDDY_TESTS_WEB_CONTEXTS_H

#include "support.h"

#include <eddy/tls.h>

/* Returns a context that trusts the tests' authority, and presents `name` unless that is NULL. */
static inline eddy_tls_context *new_context(const char *name) {
  char file[512];
  snprintf(file, sizeof file, CERTIFICATES "%s.pem", name ?: "");
  eddy_tls_context_options options = {.certificate.file = name ? file : NULL,
                                      .authorities.file = CERTIFICATES "authority.crt"};
  eddy_tls_context *context;
  assert_ok(eddy_tls_context_new(&options, &context));
  return context;
}

#endif

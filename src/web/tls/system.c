/* The system's authorities. Parsing them takes tens of milliseconds, so the process does it once,
 * on demand, and again only if the variables that move them have changed. */
#include "tls.h"

#include <eddy/scope.h>
#include <openssl/err.h>
#include <pthread.h>
#include <string.h>

/* After OpenSSL's own place, which is wrong if it was built for another system. */
static const char *const BUNDLES[] = {
    "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Alpine, Arch */
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora, RHEL */
    "/etc/pki/tls/certs/ca-bundle.crt",                  /* older ones of those */
    "/etc/ssl/ca-bundle.pem",                            /* openSUSE */
    "/etc/ssl/cert.pem",                                 /* the BSDs, macOS */
    NULL,
};
#define USUAL_FOLDER "/etc/ssl/certs"

/* The values of SSL_CERT_FILE and SSL_CERT_DIR, or "". */
typedef struct {
  const char *file, *folders;
} places;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static eddy_tls_context *current;
static char *current_file, *current_folders;

/* OpenSSL reads a file in these when it needs the authority that the file is named after. */
static bool add_folders(X509_STORE *store, places given) {
  if (*given.folders)
    return X509_STORE_load_path(store, given.folders);
  return *given.file || (X509_STORE_load_path(store, X509_get_default_cert_dir()) &&
                         X509_STORE_load_path(store, USUAL_FOLDER));
}

/* Returns 1 if the file was loaded, 0 if it is of no use, or a failure. */
static int add_file(X509_STORE *store, const char *path) {
  errno = 0;
  if (X509_STORE_load_file(store, path))
    return 1;
  int cause = errno;
  ERR_clear_error();
  /* The result is kept for good, so it must not come of a passing shortage. */
  if (cause == ENOMEM || cause == EMFILE || cause == ENFILE)
    return eddy_fail(-cause, "cannot read %s: %s", path, strerror(cause));
  return 0;
}

static int load(eddy_tls_context *context, places given) {
  X509_STORE *store = SSL_CTX_get_cert_store(context->ssl);
  int loaded = add_file(store, *given.file ? given.file : X509_get_default_cert_file());
  for (const char *const *bundle = BUNDLES; loaded == 0 && !*given.file && *bundle; bundle++)
    loaded = add_file(store, *bundle);
  EDDY_TRY(loaded);
  if (!loaded && *given.file)
    context->hint = " (SSL_CERT_FILE names no file of PEM certificates that can be read)";
  else if (!loaded && !*given.folders)
    context->hint = " (this system has no bundle of authorities: install ca-certificates)";
  return add_folders(store, given) ? 0 : -ENOMEM;
}

/* Makes `current` the context for the present environment. The caller has the lock. */
static int refresh(void) {
  places given = {secure_getenv("SSL_CERT_FILE") ?: "", secure_getenv("SSL_CERT_DIR") ?: ""};
  if (current && !strcmp(given.file, current_file) && !strcmp(given.folders, current_folders))
    return 0;
  eddy_tls_context *context = NULL;
  char *file = strdup(given.file), *folders = strdup(given.folders);
  int status = file && folders ? eddy_tls_context_new(NULL, &context) : -ENOMEM;
  status = status ?: load(context, given);
  if (status < 0) {
    eddy_tls_context_release(context);
    free(file);
    free(folders);
    return status;
  }
  context->edition = current ? current->edition + 1 : 1;
  eddy_tls_context_release(current);
  free(current_file);
  free(current_folders);
  current = context;
  current_file = file;
  current_folders = folders;
  return 0;
}

int eddy__tls_system_context(eddy_tls_context **context) {
  pthread_mutex_lock(&lock);
  int status = refresh();
  *context = status < 0 ? NULL : eddy_tls_context_retain(current);
  pthread_mutex_unlock(&lock);
  return status;
}

static bool share_certificates(X509_STORE *from, X509_STORE *to) {
  STACK_OF(X509) *certificates = X509_STORE_get1_all_certs(from);
  bool shared = certificates;
  for (int i = 0; shared && i < sk_X509_num(certificates); i++)
    shared = X509_STORE_add_cert(to, sk_X509_value(certificates, i));
  sk_X509_pop_free(certificates, X509_free);
  return shared;
}

int eddy__tls_join_system(eddy_tls_context *context) {
  X509_STORE *both = context->client_store = X509_STORE_new();
  pthread_mutex_lock(&lock);
  int status = both ? refresh() : -ENOMEM;
  if (status == 0 && !(share_certificates(SSL_CTX_get_cert_store(current->ssl), both) &&
                       share_certificates(SSL_CTX_get_cert_store(context->ssl), both) &&
                       add_folders(both, (places){current_file, current_folders})))
    status = -ENOMEM;
  pthread_mutex_unlock(&lock);
  return status;
}

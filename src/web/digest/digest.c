/* Hashes, HMAC and key derivation, on OpenSSL. */
#include <eddy/digest.h>
#include <eddy/error.h>

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>

enum { KECCAK_STATE_SIZE = 200 };

/* One of the two is set. */
struct eddy_digest {
  EVP_MD_CTX *hash;
  EVP_MAC_CTX *mac;
};

static int refused(void) {
  const char *reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return eddy_fail(-EINVAL, "%s", reason ?: "OpenSSL refused the parameters");
}

static int hand_over(eddy_digest made, eddy_digest **digest) {
  *digest = made.hash || made.mac ? malloc(sizeof made) : NULL;
  if (*digest) {
    **digest = made;
    return 0;
  }
  EVP_MD_CTX_free(made.hash);
  EVP_MAC_CTX_free(made.mac);
  return -ENOMEM;
}

static OSSL_PARAM hash_parameter(const char *name) {
  return OSSL_PARAM_construct_utf8_string(OSSL_ALG_PARAM_DIGEST, (char *)name, 0);
}

int eddy_digest_new(const char *hash, const void *key, size_t key_size, eddy_digest **digest) {
  const EVP_MD *kind = EVP_get_digestbyname(hash);
  eddy_digest made = {0};
  bool started = false;
  if (kind && key) {
    EVP_MAC *hmac = EVP_MAC_fetch(NULL, OSSL_MAC_NAME_HMAC, NULL);
    made.mac = hmac ? EVP_MAC_CTX_new(hmac) : NULL;
    EVP_MAC_free(hmac);
    OSSL_PARAM parameters[] = {hash_parameter(EVP_MD_get0_name(kind)), OSSL_PARAM_END};
    started = made.mac && EVP_MAC_init(made.mac, key, key_size, parameters);
  } else if (kind) {
    made.hash = EVP_MD_CTX_new();
    started = made.hash && EVP_DigestInit_ex(made.hash, kind, NULL);
  }
  if (started)
    return hand_over(made, digest);
  ERR_clear_error();
  EVP_MD_CTX_free(made.hash);
  EVP_MAC_CTX_free(made.mac);
  return eddy_fail(-ENOTSUP, "there is no hash called %s", hash);
}

int eddy_digest_copy(const eddy_digest *digest, eddy_digest **copy) {
  eddy_digest made = {0};
  if (digest->mac) {
    made.mac = EVP_MAC_CTX_dup(digest->mac);
  } else if ((made.hash = EVP_MD_CTX_new()) && !EVP_MD_CTX_copy_ex(made.hash, digest->hash)) {
    EVP_MD_CTX_free(made.hash);
    return -ENOMEM;
  }
  return hand_over(made, copy);
}

void eddy_digest_free(eddy_digest *digest) {
  if (!digest)
    return;
  EVP_MD_CTX_free(digest->hash);
  EVP_MAC_CTX_free(digest->mac);
  free(digest);
}

size_t eddy_digest_size(const eddy_digest *digest) {
  if (digest->mac)
    return EVP_MAC_CTX_get_mac_size(digest->mac);
  /* From 3.4, OpenSSL has no default size for SHAKE. It was half of the state outside the block. */
  if (eddy_digest_extendable(digest))
    return (KECCAK_STATE_SIZE - EVP_MD_CTX_get_block_size(digest->hash)) / 2;
  return EVP_MD_CTX_get_size(digest->hash);
}

bool eddy_digest_extendable(const eddy_digest *digest) {
  return digest->hash && (EVP_MD_get_flags(EVP_MD_CTX_get0_md(digest->hash)) & EVP_MD_FLAG_XOF);
}

int eddy_digest_update(eddy_digest *digest, const void *data, size_t size) {
  int done = digest->mac ? EVP_MAC_update(digest->mac, data, size)
                         : EVP_DigestUpdate(digest->hash, data, size);
  return done ? 0 : refused();
}

int eddy_digest_finish(eddy_digest *digest, void *result, size_t size) {
  if (eddy_digest_extendable(digest))
    return size == 0 || EVP_DigestFinalXOF(digest->hash, result, size) ? 0 : refused();
  if (size != eddy_digest_size(digest))
    return eddy_fail(-EINVAL, "the hash gives %zu bytes, not %zu", eddy_digest_size(digest), size);
  int done = digest->mac ? EVP_MAC_final(digest->mac, result, &size, size)
                         : EVP_DigestFinal_ex(digest->hash, result, NULL);
  return done ? 0 : refused();
}

typedef struct name_visitor {
  void (*visit)(const char *name, void *data);
  void *data;
} name_visitor;

/* OpenSSL also lists hashes whose provider is not loaded. */
static void visit_if_usable(const EVP_MD *kind, const char *name, const char *original,
                            void *data) {
  const name_visitor *visitor = data;
  kind = kind ?: EVP_get_digestbyname(original);
  EVP_MD *usable = kind ? EVP_MD_fetch(NULL, EVP_MD_get0_name(kind), NULL) : NULL;
  if (usable)
    visitor->visit(name, visitor->data);
  EVP_MD_free(usable);
}

void eddy_digest_names(void (*visit)(const char *name, void *data), void *data) {
  EVP_MD_do_all_sorted(visit_if_usable, &(name_visitor){visit, data});
  ERR_clear_error();
}

static OSSL_PARAM bytes_parameter(const char *name, const void *data, size_t size) {
  return OSSL_PARAM_construct_octet_string(name, (void *)(data ?: ""), size);
}

int eddy_derive_key(const eddy_derivation *derivation, void *key, size_t size) {
  static const char *const NAMES[] = {[EDDY_PBKDF2] = OSSL_KDF_NAME_PBKDF2,
                                      [EDDY_SCRYPT] = OSSL_KDF_NAME_SCRYPT,
                                      [EDDY_HKDF] = OSSL_KDF_NAME_HKDF};
  if (size == 0)
    return 0;
  eddy_derivation given = *derivation;
  const EVP_MD *hash = given.hash ? EVP_get_digestbyname(given.hash) : NULL;
  /* Each function takes the parameters that it knows, and ignores the rest. */
  OSSL_PARAM parameters[] = {
      hash_parameter(hash ? EVP_MD_get0_name(hash) : ""),
      bytes_parameter(OSSL_KDF_PARAM_PASSWORD, given.secret, given.secret_size),
      bytes_parameter(OSSL_KDF_PARAM_KEY, given.secret, given.secret_size),
      bytes_parameter(OSSL_KDF_PARAM_SALT, given.salt, given.salt_size),
      bytes_parameter(OSSL_KDF_PARAM_INFO, given.info, given.info_size),
      OSSL_PARAM_construct_uint64(OSSL_KDF_PARAM_ITER, &given.cost),
      OSSL_PARAM_construct_uint64(OSSL_KDF_PARAM_SCRYPT_N, &given.cost),
      OSSL_PARAM_construct_uint64(OSSL_KDF_PARAM_SCRYPT_R, &given.block_size),
      OSSL_PARAM_construct_uint64(OSSL_KDF_PARAM_SCRYPT_P, &given.parallelism),
      OSSL_PARAM_construct_uint64(OSSL_KDF_PARAM_SCRYPT_MAXMEM, &given.max_memory),
      OSSL_PARAM_END,
  };
  EVP_KDF *function = EVP_KDF_fetch(NULL, NAMES[given.kind], NULL);
  EVP_KDF_CTX *context = function ? EVP_KDF_CTX_new(function) : NULL;
  int result = context && EVP_KDF_derive(context, key, size, parameters) > 0 ? 0 : refused();
  EVP_KDF_CTX_free(context);
  EVP_KDF_free(function);
  return result;
}

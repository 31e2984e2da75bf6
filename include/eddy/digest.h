/* Hashes, HMAC and key derivation, in libeddy-web. They compute on the calling thread, which may be
 * any: give long work to the pool (pool.h). A hash is named as in OpenSSL, such as "sha256". */
#ifndef EDDY_DIGEST_H
#define EDDY_DIGEST_H

#include <eddy/base.h>

EDDY_BEGIN_DECLS

typedef struct eddy_digest eddy_digest;

/* Starts a hash, or an HMAC if `key` is not NULL. Fails with -ENOTSUP for an unknown name, or
 * -ENOMEM. The caller frees `*digest`. */
int eddy_digest_new(const char *hash, const void *key, size_t key_size, eddy_digest **digest);

/* Makes an independent digest that has had the same input. Fails with -ENOMEM. */
int eddy_digest_copy(const eddy_digest *digest, eddy_digest **copy);

/* Accepts NULL. */
void eddy_digest_free(eddy_digest *digest);

/* Returns the usual size of the result, in bytes. */
size_t eddy_digest_size(const eddy_digest *digest);

/* True if the result can have any size, as SHAKE's can. */
bool eddy_digest_extendable(const eddy_digest *digest);

/* Adds input. Fails with -EINVAL if OpenSSL does. */
int eddy_digest_update(eddy_digest *digest, const void *data, size_t size);

/* Writes the result, after which the digest can only be freed. Fails with -EINVAL for a `size` that
 * the hash cannot give. */
int eddy_digest_finish(eddy_digest *digest, void *result, size_t size);

/* Calls `visit` with each name that a hash is known by, which lasts only for that call. */
void eddy_digest_names(void (*visit)(const char *name, void *data), void *data);

typedef enum eddy_derivation_kind { EDDY_PBKDF2, EDDY_SCRYPT, EDDY_HKDF } eddy_derivation_kind;

typedef struct eddy_derivation {
  eddy_derivation_kind kind;
  const char *hash;                 /* for PBKDF2 and HKDF */
  const void *secret, *salt, *info; /* `info` is for HKDF */
  size_t secret_size, salt_size, info_size;
  uint64_t cost;                                /* PBKDF2's iterations, or scrypt's N */
  uint64_t block_size, parallelism, max_memory; /* scrypt's r and p, and its limit in bytes */
} eddy_derivation;

/* Fills `key`. Fails with -EINVAL, and OpenSSL's reason, for parameters that it refuses. */
int eddy_derive_key(const eddy_derivation *derivation, void *key, size_t size);

EDDY_END_DECLS

#endif

/* Digests as text, for the names of stores, queues and marks. */

/* OpenSSL's newer calls, SHA256() among them, first read its configuration and load its providers,
 * which takes a tenth of a short run's time. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include "command.h"

#include <openssl/sha.h>

char *cli_hex_digest(char *text, size_t kept, const char *data, size_t size) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, data, size);
  SHA256_Final(digest, &state);
  for (size_t i = 0; i < kept; i++)
    text += sprintf(text, "%02x", digest[i]);
  return text;
}

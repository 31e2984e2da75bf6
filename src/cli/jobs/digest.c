/* Digests as text, for the names of stores, queues and marks. */
#include "command.h"

#include <openssl/sha.h>

char *cli_hex_digest(char *text, size_t kept, const char *data, size_t size) {
  unsigned char digest[SHA256_DIGEST_LENGTH];
  SHA256((const unsigned char *)data, size, digest);
  for (size_t i = 0; i < kept; i++)
    text += sprintf(text, "%02x", digest[i]);
  return text;
}

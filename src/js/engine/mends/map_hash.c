/* A Map or Set hashes only the low half of each 64 bits of a BigInt. Keys that differ in the high
 * half, as packed pairs and many ids do, share one chain, and each look-up walks all of them. The
 * hash is below every built-in that could be replaced. */
#include "engine/mend.h"

/* JSBigInt, for a value that needs more than 64 bits. */
typedef struct long_bigint {
  int ref_count;
  uint32_t count;
  uint64_t limbs[];
} long_bigint;

/* Multiplying by 2^64 over the golden ratio carries every bit into the high ones. */
static uint64_t mix(uint64_t hash, uint64_t limb) {
  return ((hash << 32 | hash >> 32) ^ limb) * 0x9e3779b97f4a7c15;
}

/* Returns a hash of `bits` bits. A small BigInt may have either form, and must hash alike. */
JS_REDIRECT(uint32_t, map_hash_key, JSValueConst key, int bits) {
  uint64_t hash = 0;
  if (JS_VALUE_GET_TAG(key) == JS_TAG_SHORT_BIG_INT) {
    hash = mix(hash, JS_VALUE_GET_SHORT_BIG_INT(key));
  } else if (JS_VALUE_GET_TAG(key) == JS_TAG_BIG_INT) {
    const long_bigint *big = JS_VALUE_GET_PTR(key);
    for (uint32_t i = 0; i < big->count; i++)
      hash = mix(hash, big->limbs[i]);
  } else {
    return JS_ENGINE(map_hash_key)(key, bits);
  }
  return hash >> (64 - bits);
}

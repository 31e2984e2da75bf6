/* The engine's hash for a Map or Set has two faults, below every built-in that could be replaced.
 *
 * It takes only the low half of each 64 bits of a BigInt. Keys that differ in the high half, as
 * packed pairs and many ids do, share one chain, and each look-up walks all of them.
 *
 * It reads all of a string at each look-up, so a cache that is keyed by a file's text costs that
 * text's length each time that it is asked. */
#include "engine/layouts.h"
#include "engine/mend.h"

#define LONG_STRING 256
/* An atom of this type has its text's hash, with the type as the seed. */
#define STRING_ATOM 1
#define HASH_MASK ((1U << 30) - 1)

JS_BORROW(uint32_t, hash_string_rope, JSValueConst string, uint32_t seed);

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

/* A flat string keeps its hash where an atom does. Beside it goes the length that was hashed, as
 * the engine appends in place to a string that nothing else holds. */
static uint32_t hash_of_text(JSValueConst string) {
  const js_rope *rope = eddy__js_rope(string);
  if (rope && eddy__js_string_length(rope->right) == 0)
    return hash_of_text(rope->left);
  js_flat_string *flat = rope ? NULL : JS_VALUE_GET_PTR(string);
  if (flat && (flat->atom_type ? flat->atom_type == STRING_ATOM : flat->hash_next == flat->length))
    return flat->hash;
  uint32_t hash = JS_ENGINE(hash_string_rope)(string, STRING_ATOM) & HASH_MASK;
  if (flat && !flat->atom_type) {
    flat->hash = hash;
    flat->hash_next = flat->length;
  }
  return hash;
}

/* A small BigInt may have either form, and must hash alike. It is apart so that other keys do not
 * pay for the registers that it saves. */
__attribute__((noinline)) static uint32_t hash_of(JSValueConst key, int bits) {
  uint64_t hash = 0;
  if (JS_IsString(key)) {
    hash = mix(hash, hash_of_text(key));
  } else if (JS_VALUE_GET_TAG(key) == JS_TAG_SHORT_BIG_INT) {
    hash = mix(hash, JS_VALUE_GET_SHORT_BIG_INT(key));
  } else {
    const long_bigint *big = JS_VALUE_GET_PTR(key);
    for (uint32_t i = 0; i < big->count; i++)
      hash = mix(hash, big->limbs[i]);
  }
  return hash >> (64 - bits);
}

/* Returns a hash of `bits` bits. */
JS_REDIRECT(uint32_t, map_hash_key, JSValueConst key, int bits) {
  bool mended =
      JS_IsString(key) ? eddy__js_string_length(key) >= LONG_STRING : JS_IsBigInt(NULL, key);
  return mended ? hash_of(key, bits) : JS_ENGINE(map_hash_key)(key, bits);
}

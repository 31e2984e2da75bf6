/* normalize() loses the Korean vowel U+11A7 after a syllable, because the engine takes it for "no
 * final consonant". It composes with nothing, so here it passes as a value that is no character.
 * Only this private function sees the text as code points, where there is room for such a value. */
#include "engine/mend.h"

enum { VOWEL = 0x11a7, STAND_IN = 0x110000 };

static void replace_all(uint32_t *text, int length, uint32_t from, uint32_t to) {
  for (int i = 0; i < length; i++) {
    if (text[i] == from)
      text[i] = to;
  }
}

/* Returns the length of the result, or -1 without memory. `text` is the caller's own copy. */
JS_REDIRECT(int, unicode_normalize, uint32_t **result, uint32_t *text, int length, int form,
            void *allocator, void *reallocate) {
  replace_all(text, length, VOWEL, STAND_IN);
  length = JS_ENGINE(unicode_normalize)(result, text, length, form, allocator, reallocate);
  if (length > 0)
    replace_all(*result, length, STAND_IN, VOWEL);
  return length;
}

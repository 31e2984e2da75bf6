/* The engine tries a pattern at every position of the text, even one that can match only at the
 * start, so /^#/ takes as long to refuse a text as to read it. It compiles that search into a loop
 * before the pattern, which here is jumped over. Literals are compiled without any built-in. */
#include "engine/compiler.h" /* so that the patterns of lib are mended too */

#include <string.h>

/* The instructions that matter here. A jump or split has a 32-bit distance from its own end. */
enum { TEXT_START = 9, JUMP = 13, SPLIT_JUMP_FIRST = 14, SPLIT_NEXT_FIRST = 15, GROUP_START = 19 };
enum { HEADER_SIZE = 8, JUMP_SIZE = 5, GROUP_START_SIZE = 2, SEARCH_LOOP_SIZE = 11 };

/* True if every way through the code begins with a ^ that is not multiline. */
static bool is_anchored(const uint8_t *code) {
  for (;;) {
    if (*code == GROUP_START) {
      code += GROUP_START_SIZE;
    } else if (*code == SPLIT_NEXT_FIRST) {
      int32_t distance = 0;
      memcpy(&distance, code + 1, sizeof distance);
      code += JUMP_SIZE;
      /* The other way is the last alternative, and the remaining ones follow. */
      const uint8_t *other = code + distance;
      while (*other == GROUP_START)
        other += GROUP_START_SIZE;
      if (*other != TEXT_START)
        return false;
    } else {
      return *code == TEXT_START;
    }
  }
}

JS_REDIRECT(uint8_t *, lre_compile, int *size, char *message, int message_size, const char *source,
            size_t source_size, int flags, void *ctx) {
  uint8_t *compiled =
      JS_ENGINE(lre_compile)(size, message, message_size, source, source_size, flags, ctx);
  uint8_t *code = compiled ? compiled + HEADER_SIZE : NULL;
  /* A sticky pattern has no loop. */
  if (code && *code == SPLIT_JUMP_FIRST && is_anchored(code + SEARCH_LOOP_SIZE))
    *code = JUMP;
  return compiled;
}

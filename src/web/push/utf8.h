/* The check that bytes are text. */
#ifndef EDDY_WEB_PUSH_UTF8_H
#define EDDY_WEB_PUSH_UTF8_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* True for whole UTF-8, with no overlong form, no surrogate and nothing past U+10FFFF. */
static inline bool eddy__is_utf8(const void *bytes, size_t size) {
  const unsigned char *text = bytes;
  for (size_t at = 0; at < size;) {
    uint64_t word;
    if (at + sizeof word <= size) {
      memcpy(&word, text + at, sizeof word);
      if (!(word & 0x8080808080808080)) {
        at += sizeof word;
        continue;
      }
    }
    unsigned lead = text[at++];
    if (lead < 0x80)
      continue;
    size_t following = lead < 0xe0 ? 1 : lead < 0xf0 ? 2 : 3;
    if (lead < 0xc2 || lead > 0xf4 || size - at < following)
      return false;
    /* Each of the forbidden forms shows in the second byte. */
    unsigned least = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    unsigned most = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
    if (text[at] < least || text[at] > most)
      return false;
    for (size_t i = 1; i < following; i++)
      if ((text[at + i] & 0xc0) != 0x80)
        return false;
    at += following;
  }
  return true;
}

#endif

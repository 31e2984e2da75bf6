/* Percent escapes, for text that goes into a URL or a cookie. */
#include "decode.h"

size_t eddy__escaped_size(const char *text, escape_test *needs_escape) {
  size_t size = 0;
  for (; *text; text++)
    size += needs_escape((unsigned char)*text) ? 3 : 1;
  return size;
}

char *eddy__print_escaped(char *out, const char *text, escape_test *needs_escape) {
  for (; *text; text++) {
    if (needs_escape((unsigned char)*text))
      out += sprintf(out, "%%%02X", (unsigned char)*text);
    else
      *out++ = *text;
  }
  return out;
}

static bool has_meaning_in_url(unsigned char byte) {
  return !strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._~", byte);
}

const char *eddy_http_escape(const eddy_http_request *request, const char *text) {
  bool running = eddy__http_notes(request);
  char *escaped =
      running ? eddy__http_allocate(request, eddy__escaped_size(text, has_meaning_in_url) + 1)
              : NULL;
  if (!escaped) {
    eddy__raise_decoding_failure(running ? -ENOMEM : -EBADF);
    return "";
  }
  *eddy__print_escaped(escaped, text, has_meaning_in_url) = '\0';
  return escaped;
}

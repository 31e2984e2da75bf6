/* Turning a client's bytes into text, and keeping the results with the request. */
#include "decode.h"

#include "../push/utf8.h"

int eddy__decoded_parts(const eddy_http_request *request, decoded_parts **parts) {
  request_notes *notes = eddy__http_notes(request);
  if (!notes)
    return -EBADF;
  if (!notes->decoded) {
    notes->decoded = eddy__http_allocate(request, sizeof *notes->decoded);
    if (!notes->decoded)
      return -ENOMEM;
    *notes->decoded = (decoded_parts){0};
  }
  *parts = notes->decoded;
  return 0;
}

void eddy__raise_decoding_failure(int status) {
  if (status == -EBADF)
    eddy_print_mistake(status);
  else if (status < 0)
    eddy_raise(eddy_error_take(status));
}

int eddy__refuse_request(eddy_http_request *request, int status, const char *reason) {
  char line[160];
  snprintf(line, sizeof line, "%s%s%s\n", eddy_http_reason(status), reason ? ": " : "",
           reason ?: "");
  return eddy_http_respond(request, status, line, strlen(line));
}

static size_t unescape(eddy_bytes raw, escape_rules rules, char *text) {
  char *out = text;
  for (const char *at = raw.data, *end = at + raw.size; at < end; at++) {
    int byte = rules == ESCAPES_NONE ? -1 : escaped_byte(at, end);
    if (byte >= 0 && (rules != ESCAPES_QUOTED || byte == '"' || byte == '\r' || byte == '\n')) {
      *out++ = (char)byte;
      at += 2;
    } else {
      *out++ = *at == '+' && rules == ESCAPES_URLENCODED ? ' ' : *at;
    }
  }
  *out = '\0';
  return (size_t)(out - text);
}

/* How many bytes a character has that starts with `lead`, if any does. */
static size_t character_size(unsigned char lead) {
  return lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

/* Returns how many bytes one U+FFFD stands for, where there is no whole character: as many as
 * could still have become one. That is the rule of browsers. */
static size_t broken_size(const char *at, size_t left) {
  size_t whole = character_size((unsigned char)*at), size = 1;
  unsigned char completed[4] = {(unsigned char)*at, 0x80, 0x80, 0x80};
  for (; size < whole && size < left; size++) {
    completed[size] = (unsigned char)at[size];
    if (!eddy__is_utf8(completed, whole))
      break;
  }
  return size;
}

static const char *mend(const eddy_http_request *request, const char *text, size_t size) {
  static const char replacement[] = "\xef\xbf\xbd";
  char *mended = eddy__http_allocate(request, size * strlen(replacement) + 1), *out = mended;
  if (!mended)
    return NULL;
  for (const char *end = text + size; text < end;) {
    size_t whole = character_size((unsigned char)*text), left = (size_t)(end - text);
    bool valid = *text && whole <= left && eddy__is_utf8(text, whole);
    eddy_bytes character = valid ? (eddy_bytes){text, whole} : bytes_of(replacement);
    memcpy(out, character.data, character.size);
    out += character.size;
    text += valid ? whole : broken_size(text, left);
  }
  *out = '\0';
  return mended;
}

const char *eddy__decode_text(const eddy_http_request *request, eddy_bytes raw,
                              escape_rules rules) {
  char *text = eddy__http_allocate(request, raw.size + 1);
  if (!text)
    return NULL;
  size_t size = unescape(raw, rules, text);
  return strlen(text) == size && eddy__is_utf8(text, size) ? text : mend(request, text, size);
}

/* Header fields, dates and status lines. */
#include "fields.h"
#include "private.h"

#include <ctype.h>
#include <eddy/error.h>
#include <eddy/http_codec.h>
#include <string.h>
#include <time.h>

const char *eddy_http_find(eddy_http_fields fields, const char *name) {
  for (size_t i = 0; i < fields.count; i++)
    if (strcasecmp(fields.items[i].name, name) == 0)
      return fields.items[i].value;
  return NULL;
}

eddy_bytes eddy__http_next_item(const char **list) {
  if (!*list)
    return WORD("");
  const char *start = *list + strspn(*list, ", \t");
  size_t size = strcspn(start, ",");
  *list = start + size;
  while (size > 0 && (start[size - 1] == ' ' || start[size - 1] == '\t'))
    size--;
  return (eddy_bytes){start, size};
}

bool eddy__http_list_has(const char *list, eddy_bytes item, bool any_case) {
  for (eddy_bytes each; (each = eddy__http_next_item(&list)).size;)
    if (each.size == item.size &&
        !(any_case ? strncasecmp : strncmp)(each.data, item.data, item.size))
      return true;
  return false;
}

bool eddy__http_header_has(eddy_http_fields headers, const char *name, eddy_bytes item,
                           bool any_case) {
  for (size_t i = 0; i < headers.count; i++)
    if (!strcasecmp(headers.items[i].name, name) &&
        eddy__http_list_has(headers.items[i].value, item, any_case))
      return true;
  return false;
}

static bool is_token_byte(char byte) {
  return isascii(byte) && (isalnum(byte) || (byte && strchr("-!#$%&'*+.^_`|~", byte)));
}

int eddy_http_check_token(const char *text) {
  const char *end = text;
  while (is_token_byte(*end))
    end++;
  if (end == text)
    return eddy_fail(-EINVAL, "an HTTP name is empty or starts with a forbidden byte");
  if (*end)
    return eddy_fail(-EINVAL, "an HTTP name has a forbidden byte after \"%.*s\"", (int)(end - text),
                     text);
  return 0;
}

int eddy_http_check_field(const char *name, const char *value) {
  int status = eddy_http_check_token(name);
  for (const unsigned char *byte = (const unsigned char *)value; status == 0 && *byte; byte++)
    if ((*byte < ' ' && *byte != '\t') || *byte == '\x7f')
      return eddy_fail(-EINVAL, "the header %s holds CR, LF or another control character", name);
  return status;
}

/* strftime() would use the locale's names. */
void eddy__http_format_date(int64_t seconds, char date[HTTP_DATE_SIZE]) {
  const int64_t end_of_9999 = 253402300799;
  time_t moment = seconds < 0 ? 0 : seconds > end_of_9999 ? end_of_9999 : seconds;
  struct tm at;
  gmtime_r(&moment, &at);
  /* The remainders only show the compiler that each number fits. */
  snprintf(date, HTTP_DATE_SIZE, "%.3s, %02u %.3s %04u %02u:%02u:%02u GMT",
           &"SunMonTueWedThuFriSat"[3 * at.tm_wday], at.tm_mday % 100U,
           &"JanFebMarAprMayJunJulAugSepOctNovDec"[3 * at.tm_mon], (at.tm_year + 1900) % 10000U,
           at.tm_hour % 100U, at.tm_min % 100U, at.tm_sec % 100U);
}

const char *eddy_http_reason(int status) {
  /* llhttp only has symbols, such as NOT_FOUND. */
  static const struct {
    int status;
    const char *words;
  } reasons[] = {
      {200, "OK"},
      {100, "Continue"},
      {101, "Switching Protocols"},
      {102, "Processing"},
      {103, "Early Hints"},
      {201, "Created"},
      {202, "Accepted"},
      {203, "Non-Authoritative Information"},
      {204, "No Content"},
      {205, "Reset Content"},
      {206, "Partial Content"},
      {207, "Multi-Status"},
      {300, "Multiple Choices"},
      {301, "Moved Permanently"},
      {302, "Found"},
      {303, "See Other"},
      {304, "Not Modified"},
      {307, "Temporary Redirect"},
      {308, "Permanent Redirect"},
      {400, "Bad Request"},
      {401, "Unauthorized"},
      {402, "Payment Required"},
      {403, "Forbidden"},
      {404, "Not Found"},
      {405, "Method Not Allowed"},
      {406, "Not Acceptable"},
      {407, "Proxy Authentication Required"},
      {408, "Request Timeout"},
      {409, "Conflict"},
      {410, "Gone"},
      {411, "Length Required"},
      {412, "Precondition Failed"},
      {413, "Payload Too Large"},
      {414, "URI Too Long"},
      {415, "Unsupported Media Type"},
      {416, "Range Not Satisfiable"},
      {417, "Expectation Failed"},
      {421, "Misdirected Request"},
      {422, "Unprocessable Entity"},
      {425, "Too Early"},
      {426, "Upgrade Required"},
      {428, "Precondition Required"},
      {429, "Too Many Requests"},
      {431, "Request Header Fields Too Large"},
      {451, "Unavailable For Legal Reasons"},
      {500, "Internal Server Error"},
      {501, "Not Implemented"},
      {502, "Bad Gateway"},
      {503, "Service Unavailable"},
      {504, "Gateway Timeout"},
      {505, "HTTP Version Not Supported"},
      {507, "Insufficient Storage"},
  };
  for (size_t i = 0; i < sizeof reasons / sizeof *reasons; i++)
    if (reasons[i].status == status)
      return reasons[i].words;
  return "";
}

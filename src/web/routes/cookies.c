/* Reading and setting cookies. */
#include "decode.h"

#include "../push/utf8.h"

#include <inttypes.h>

/* Browsers drop a larger cookie, and ignore a longer attribute, without a word. */
enum { LARGEST_COOKIE = 4096, LONGEST_ATTRIBUTE = 1024 };

/* A name stays encoded. Otherwise a subdomain could plant "%5F_Host-id", to pass for "__Host-id".
 */
static int decode_cookie(const eddy_http_request *request, eddy_bytes pair,
                         eddy_form_field *field) {
  eddy_bytes name = trim(cut(&pair, '=')), value = trim(pair);
  if (value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"')
    value = (eddy_bytes){value.data + 1, value.size - 2};
  *field = (eddy_form_field){.name = eddy__decode_text(request, name, ESCAPES_NONE),
                             .value = eddy__decode_text(request, value, ESCAPES_PERCENT)};
  if (!field->name || !field->value)
    return -ENOMEM;
  field->size = strlen(field->value);
  return 0;
}

/* Returns how many cookies there are, and decodes them unless `fields` is NULL. */
static ssize_t list_cookies(const eddy_http_request *request, eddy_form_field *fields) {
  eddy_http_fields headers = eddy_http_request_message(request)->headers;
  ssize_t count = 0;
  for (size_t i = 0; i < headers.count; i++) {
    if (strcasecmp(headers.items[i].name, "Cookie") != 0)
      continue;
    for (eddy_bytes rest = bytes_of(headers.items[i].value); rest.size > 0;) {
      eddy_bytes pair = cut(&rest, ';');
      if (!memchr(pair.data, '=', pair.size))
        continue;
      if (fields)
        EDDY_TRY(decode_cookie(request, pair, &fields[count]));
      count++;
    }
  }
  return count;
}

static int parse_cookies(const eddy_http_request *request, eddy_form *cookies) {
  size_t count = (size_t)list_cookies(request, NULL);
  eddy_form_field *fields = eddy__http_allocate(request, count * sizeof *fields + 1);
  EDDY_TRY(fields ? list_cookies(request, fields) : -ENOMEM);
  *cookies = (eddy_form){fields, count};
  return 0;
}

eddy_form eddy_http_cookies(const eddy_http_request *request) {
  decoded_parts *parts;
  int status = eddy__decoded_parts(request, &parts);
  if (status == 0 && !parts->cookies.items)
    status = parse_cookies(request, &parts->cookies);
  eddy__raise_decoding_failure(status);
  return status == 0 ? parts->cookies : (eddy_form){0};
}

const char *eddy_http_cookie(const eddy_http_request *request, const char *name) {
  return eddy_form_value(eddy_http_cookies(request), name);
}

static bool needs_escape(unsigned char byte) {
  return byte <= ' ' || byte > '~' || strchr("\"%,;\\", byte);
}

static bool is_attribute(const char *text) {
  size_t size = 0;
  while (text[size] > ' ' && text[size] <= '~' && text[size] != ';')
    size++;
  return !text[size] && size > 0 && size <= LONGEST_ATTRIBUTE;
}

static bool has_prefix(const char *name, const char *prefix) {
  return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

/* Returns NULL, or why a browser would drop or misread the cookie. */
static const char *fault_in_options(const char *name, const eddy_cookie_options *options) {
  bool for_host = has_prefix(name, "__Host-");
  if (*options->path != '/' || !is_attribute(options->path))
    return "its path must be as in a URL, start with a slash and have no semicolon";
  if (options->domain && !is_attribute(options->domain))
    return "its domain must be ASCII, with no space or semicolon";
  if (options->max_age < 0 || (unsigned)options->same_site > EDDY_SAME_SITE_NONE)
    return "max_age or same_site is out of range";
  if (options->allow_plain_http &&
      (for_host || has_prefix(name, "__Secure-") || options->same_site == EDDY_SAME_SITE_NONE))
    return "browsers take it only if it is Secure";
  if (for_host && (options->domain || strcmp(options->path, "/") != 0))
    return "browsers take it only with no domain and the path /";
  return NULL;
}

static void print_attributes(char *out, const eddy_cookie_options *options, bool deleting) {
  static const char *const same_site[] = {"Lax", "Strict", "None"};
  out += sprintf(out, "; Path=%s", options->path);
  if (options->domain)
    out += sprintf(out, "; Domain=%s", options->domain);
  if (deleting || options->max_age > 0)
    out += sprintf(out, "; Max-Age=%" PRId64,
                   deleting ? 0 : (options->max_age - 1) / EDDY_SECONDS(1) + 1);
  sprintf(out, "; SameSite=%s%s%s", same_site[options->same_site],
          options->allow_scripts ? "" : "; HttpOnly", options->allow_plain_http ? "" : "; Secure");
}

int eddy_http_set_cookie(eddy_http_request *request, const char *name, const char *value,
                         const eddy_cookie_options *given) {
  eddy_cookie_options options = given ? *given : (eddy_cookie_options){0};
  options.path = options.path ?: "/";
  const char *text = value ?: "";
  EDDY_TRY(eddy_wrap(eddy_http_check_token(name), "cannot set a cookie"));
  const char *fault = fault_in_options(name, &options);
  if (fault)
    return eddy_fail(-EINVAL, "cannot set the cookie %s: %s", name, fault);
  if (!eddy__is_utf8(text, strlen(text)))
    return eddy_fail(-EILSEQ, "cannot set the cookie %s: its value is not UTF-8", name);
  if (strlen(name) + eddy__escaped_size(text, needs_escape) > LARGEST_COOKIE)
    return eddy_fail(-EMSGSIZE, "cannot set the cookie %s: it is larger than %d bytes", name,
                     LARGEST_COOKIE);
  char line[LARGEST_COOKIE + 2 * LONGEST_ATTRIBUTE +
            sizeof "=; Path=; Domain=; Max-Age=9223372037; SameSite=Strict; HttpOnly; Secure"];
  print_attributes(eddy__print_escaped(line + sprintf(line, "%s=", name), text, needs_escape),
                   &options, !value);
  return eddy_http_add_header(request, "Set-Cookie", line);
}

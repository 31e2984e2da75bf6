/* The conditions and ranges of a request for a static file. The input is the file's size on a line,
 * and then lines of "Name:value". */
#include "fuzz.h"
#include "web/files/files.h"

enum { MOST_FIELDS = 8 };

static char *copy_of(eddy_bytes bytes) { return strndup(bytes.data, bytes.size); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  eddy_bytes input = {size ? (const char *)data : "", size};
  char *first = copy_of(take_until(&input, '\n'));
  file_version version = {strtoll(first, NULL, 10) & INT64_MAX, 784111777, "\"0123456789abcdef\""};
  free(first);
  eddy_http_field fields[MOST_FIELDS];
  size_t count = 0;
  for (; count < MOST_FIELDS && input.size > 0; count++) {
    eddy_bytes line = take_until(&input, '\n');
    fields[count].name = copy_of(take_until(&line, ':'));
    fields[count].value = copy_of(line);
  }

  eddy_http_message request = {.method = "GET", .headers = {fields, count}};
  range_list ranges;
  int status = eddy__files_choose_status(&request, &version, &ranges);
  CHECK(status == 200 || status == 206 || status == 304 || status == 412 || status == 416);
  CHECK(status != 206 || (ranges.count > 0 && ranges.count <= MOST_RANGES));
  int64_t allowance = version.size;
  for (size_t i = 0; status == 206 && i < ranges.count; i++) {
    byte_range range = ranges.items[i];
    CHECK(range.start >= 0 && range.size > 0 && range.size <= version.size - range.start);
    allowance -= range.size;
    CHECK(allowance >= 0);
  }
  request.method = "HEAD";
  CHECK(eddy__files_choose_status(&request, &version, &ranges) ==
        (status == 206 || status == 416 ? 200 : status));

  for (size_t i = 0; i < count; i++) {
    free((char *)fields[i].name);
    free((char *)fields[i].value);
  }
  return 0;
}

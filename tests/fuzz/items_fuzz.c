/* Item files. The input is the file, which is read as lines, with --unique and with -0. */
#include "cli/jobs/items.h"
#include "fuzz.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Appends each item to `items`, followed by a NUL. */
static int read_items(eddy_bytes file, invocation call, buffer *items) {
  BUFFER(path);
  append_format(&path, "%s/items", own_folder());
  FILE *out = fopen(path.data, "wxe");
  CHECK(out && fwrite(file.data, 1, file.size, out) == file.size && fclose(out) == 0);
  call.subcommand = &(subcommand){.traits = IS_ADD};
  call.operands = &path.data;
  call.operand_count = 1;
  int result = cli_items_open(&call);
  CHECK(result == 0 || is_explained(result));
  for (eddy_bytes item; result == 0 && cli_items_next(call.items, &item) > 0;)
    append(items, item.data, item.size + 1);
  cli_items_close(call.items);
  CHECK(unlink(path.data) == 0);
  return result;
}

/* What docs/jobs.md says that the items are. Returns the size of the longest. */
static size_t expect_items(eddy_bytes file, char separator, buffer *items) {
  size_t longest = 0;
  while (file.size) {
    eddy_bytes item = take_until(&file, separator);
    while (separator && item.size && item.data[item.size - 1] == '\r')
      item.size--;
    if (separator && starts(item, BYTE_ORDER_MARK))
      take(&item, strlen(BYTE_ORDER_MARK));
    bool blank = true;
    for (size_t i = 0; i < item.size; i++)
      blank &= separator && (item.data[i] == ' ' || item.data[i] == '\t');
    if (blank)
      continue;
    append(items, item.data, item.size);
    append(items, "", 1);
    longest = MAX(longest, item.size);
  }
  return longest;
}

static void check_as_windows_saves_it(eddy_bytes file, eddy_bytes expected) {
  BUFFER(saved);
  BUFFER(items);
  append_format(&saved, "%s", starts(file, BYTE_ORDER_MARK) ? "" : BYTE_ORDER_MARK);
  while (file.size) {
    eddy_bytes line = take_until(&file, '\n');
    append_format(&saved, "%.*s\r\n", (int)line.size, line.data);
  }
  CHECK(read_items(contents(saved), (invocation){0}, &items) == 0);
  CHECK(same(contents(items), expected));
}

static void check_lines(eddy_bytes file, bool unique) {
  BUFFER(expected);
  BUFFER(items);
  size_t longest = expect_items(file, '\n', &expected);
  bool has_nul = memchr(file.data, '\0', file.size);
  bool only_cr = !memchr(file.data, '\n', file.size) && strchr(contents(expected).data, '\r');
  int result = read_items(file, (invocation){.unique = unique}, &items);
  CHECK((result < 0) == (has_nul || only_cr || (unique && longest > EDDY_JOBS_NAME_MAX)));
  CHECK(result < 0 || same(contents(items), contents(expected)));
  if (result == 0)
    check_as_windows_saves_it(file, contents(items));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  eddy_bytes file = {(const char *)data, size};
  /* Other encodings and spreadsheets are for lists_fuzz.c. */
  if (!starts(file, "\xff\xfe") && !starts(file, "\xfe\xff") && !starts(file, "PK\3\4") &&
      !starts(file, "\xd0\xcf\x11\xe0") && !(size >= 4 && !memcmp(data, "\0\0\xfe\xff", 4)))
    check_lines(file, size % 2);
  BUFFER(expected);
  BUFFER(items);
  expect_items(file, '\0', &expected);
  CHECK(read_items(file, (invocation){.nul_separated = true}, &items) == 0);
  CHECK(same(contents(items), contents(expected)));
  return 0;
}

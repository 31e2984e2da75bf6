/* Item files. The input is the file, which is read as lines, with --unique and with -0. */
#include "cli/jobs/command.h"
#include "fuzz.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static buffer *added; /* each followed by a NUL */

int64_t __wrap_eddy_jobs_add(eddy_jobs_queue *queue, const eddy_jobs_spec *specs, size_t count,
                             int64_t *numbers) {
  for (const eddy_jobs_spec *spec = specs; spec < specs + count; spec++) {
    CHECK(!spec->id || (strlen(spec->id) == spec->item_size && spec->item_size <= 255));
    append(added, spec->item, spec->item_size);
    append(added, "", 1);
  }
  return (int64_t)count;
}

static int read_items(eddy_bytes file, invocation call, buffer *items) {
  BUFFER(path);
  append_format(&path, "%s/items", own_folder());
  FILE *out = fopen(path.data, "wxe");
  CHECK(out && fwrite(file.data, 1, file.size, out) == file.size && fclose(out) == 0);
  call.subcommand = &(subcommand){.traits = IS_ADD};
  call.operands = &path.data;
  call.operand_count = 1;
  added = items;
  int result = cli_items_spool(&call);
  CHECK(result == 0 ? cli_items_add(&call, NULL, &(int64_t){0}) >= 0 : is_explained(result));
  CHECK(fclose(call.items) == 0 && unlink(path.data) == 0);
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
  check_lines(file, size % 2);
  BUFFER(expected);
  BUFFER(items);
  expect_items(file, '\0', &expected);
  CHECK(read_items(file, (invocation){.nul_separated = true}, &items) == 0);
  CHECK(same(contents(items), contents(expected)));
  return 0;
}

/* The input. It goes to a temporary file first, so that a fault anywhere in it stops everything
 * while memory stays constant. Nothing else runs yet, so plain blocking reads do. */
#include "command.h"
#include "console.h"
#include "location.h"

#include <eddy/fs_request.h>
#include <fcntl.h>
#include <poll.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { PART_ITEMS = 4096, PART_BYTES = 1 << 20, LINE_ROOM = EDDY_JOBS_ITEM_MAX + 16 };

typedef struct source {
  const invocation *call;
  FILE *file;
  const char *name;
  char *line;
  long long number;
  store_files store;
} source;

static int refuse_size(const source *from, size_t most) {
  return eddy_fail(-E2BIG, "item %lld of %s is longer than the limit of %zu bytes%s", from->number,
                   from->name, most, most == EDDY_JOBS_NAME_MAX ? " for --unique" : "");
}

static int refuse_store(const source *from, const char *item) {
  return eddy_fail(-EINVAL,
                   "item %lld of %s, %s, is a file of the job store. Leave it out, "
                   "as with find ... ! -path '*/%s*', or use another --store",
                   from->number, from->name, cli_phrase_excerpt(item, strlen(item)).text,
                   from->store.is_of_runs ? "eddy/" RUNS_STORE_START : basename(from->store.path));
}

/* Reads up to the next separator or the end, and returns the size. */
static ssize_t read_line(source *from) {
  int separator = from->call->nul_separated ? '\0' : '\n';
  ssize_t size = 0;
  from->number++;
  for (int byte; (byte = getc_unlocked(from->file)) != EOF && byte != separator;) {
    if (byte == '\0')
      return eddy_fail(-EILSEQ,
                       "line %lld of %s holds a NUL byte. It may be UTF-16: save it as UTF-8. If "
                       "NULs separate the items, use -0",
                       from->number, from->name);
    if (size == LINE_ROOM - 1)
      return refuse_size(from, EDDY_JOBS_ITEM_MAX);
    from->line[size++] = (char)byte;
  }
  from->line[size] = '\0';
  return ferror(from->file) ? eddy_fail(-errno, "cannot read %s: %m", from->name) : size;
}

/* Drops what editors add. Files that were joined have a byte order mark at each start. */
static const char *trim(char *line, size_t size) {
  while (size && line[size - 1] == '\r')
    line[--size] = '\0';
  if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
    line += strlen(BYTE_ORDER_MARK);
  return line[strspn(line, " \t")] ? line : "";
}

static int copy_items(source *from, FILE *spool) {
  size_t most = from->call->unique ? EDDY_JOBS_NAME_MAX : EDDY_JOBS_ITEM_MAX;
  bool lines = !from->call->nul_separated;
  while (!feof(from->file) && !ferror(spool)) {
    ssize_t size;
    EDDY_TRY(size = read_line(from));
    const char *item = lines ? trim(from->line, (size_t)size) : from->line;
    if (lines && from->number == 1 && feof(from->file) && strchr(item, '\r'))
      return eddy_fail(-EILSEQ,
                       "the lines of %s seem to end in a bare CR: convert it with tr '\\r' '\\n'",
                       from->name);
    if (strlen(item) > most)
      return refuse_size(from, most);
    if (cli_store_files_include(&from->store, item))
      return refuse_store(from, item);
    if (*item)
      fwrite_unlocked(item, 1, strlen(item) + 1, spool);
  }
  if (ferror(spool) || fseek(spool, 0, SEEK_SET) != 0)
    return eddy_fail(-errno, "cannot copy the input to a temporary file (see TMPDIR): %m");
  return 0;
}

static int open_spool(FILE **spool) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/eddy-items-XXXXXX", temporary_folder());
  int fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0 && unlink(path) == 0 && (*spool = fdopen(fd, "w+")))
    return 0;
  int result = eddy_fail(-errno, "cannot make the temporary file %s: %m", path);
  if (fd >= 0)
    close(fd);
  return result;
}

/* stdio would take a named pipe that has no writer yet to have ended. And it would fail on a pipe
 * that our parent has left non-blocking, and at a terminal's hang-up. */
static ssize_t read_standard_input(void *unused, char *bytes, size_t size) {
  eddy_fs_request request = {EDDY_FS_READ, .fd = STDIN_FILENO, .offset = EDDY_FILE_CURSOR,
                             .buffers = &(struct iovec){bytes, size}, .count = 1};
  bool readable = (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) != O_WRONLY;
  eddy_value count;
  int status;
  do {
    if (readable)
      TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, -1));
  } while ((status = eddy_fs_sync(&request, &count)) == -EAGAIN);
  errno = -status;
  return status < 0 ? -1 : count.number;
}

int cli_items_spool(invocation *call) {
  OWNED char *line = malloc(LINE_ROOM);
  if (!line)
    return -ENOMEM;
  EDDY_TRY(open_spool(&call->items));
  source from = {call, NULL, "standard input", line, .number = 0};
  cli_store_files_find(call, &from.store);
  if (call->operand_count && strcmp(call->operands[0], "-") != 0) {
    from.name = call->operands[0];
    from.file = fopen(from.name, "re");
  } else {
    if (isatty(STDIN_FILENO))
      cli_say("type the items, one a line, and then Ctrl-D");
    from.file = fopencookie(NULL, "r", (cookie_io_functions_t){.read = read_standard_input});
  }
  if (!from.file)
    return eddy_fail(-errno, "cannot open %s: %m", from.name);
  int result = copy_items(&from, call->items);
  fclose(from.file);
  return result;
}

/* Fills `specs` with the next items, whose bytes go to `room`. Returns how many. */
static ssize_t read_part(const invocation *call, eddy_jobs_spec *specs, char *room) {
  eddy_jobs_spec spec = {.priority = (int32_t)call->priority, .delay = call->delay};
  /* A run's policy is its worker's, so that it can change from one run to the next. */
  if (call->subcommand->traits & IS_ADD)
    spec.policy = policy_of(call);
  ssize_t count = 0;
  for (char *end = room; count < PART_ITEMS && end - room < PART_BYTES; *end++ = '\0') {
    const char *item = end;
    for (int byte; (byte = getc_unlocked(call->items)) > 0;)
      *end++ = (char)byte;
    if (end == item)
      break;
    spec.item = item;
    spec.item_size = (size_t)(end - item);
    spec.id = call->unique ? item : NULL;
    specs[count++] = spec;
  }
  return ferror(call->items) ? eddy_fail(-errno, "cannot read a temporary file: %m") : count;
}

int64_t cli_items_add(invocation *call, eddy_jobs_input *input, int64_t *known) {
  OWNED eddy_jobs_spec *specs = malloc(PART_ITEMS * sizeof *specs);
  OWNED char *room = malloc(PART_BYTES + LINE_ROOM);
  if (!specs || !room)
    return -ENOMEM;
  *known = 0;
  for (int64_t total = 0;;) {
    ssize_t count = read_part(call, specs, room);
    if (count <= 0)
      return count < 0 ? count : total;
    int64_t result = input ? eddy_jobs_input_add(input, specs, (size_t)count)
                           : eddy_jobs_add(call->queue, specs, (size_t)count, NULL);
    if (result < 0)
      return eddy_wrap((int)result, "stopped after storing %lld items", (long long)total);
    *known += input ? result : count - result;
    total += count;
  }
}

int cli_command_add(invocation *call) {
  int64_t total, known;
  EDDY_TRY(total = cli_items_add(call, NULL, &known));
  /* In full, since a job that has changed folder may be writing to a new file. */
  OWNED char *path = realpath(call->location, NULL);
  cli_say("added %lld job%s to queue %s in %s", (long long)(total - known), plural(total - known),
          eddy_jobs_queue_name(call->queue), path ?: eddy_jobs_store_name(call->store));
  if (known)
    cli_say("left out %lld that it already had", (long long)known);
  return EXIT_SUCCESS;
}

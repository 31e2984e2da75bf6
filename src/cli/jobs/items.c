/* From the input to items. Records come from a list or from the command line, are grouped for -n,
 * checked against the command, and encoded.
 *
 * A run takes the items of a pipe or a terminal as they come. Any other input first goes whole to a
 * temporary file, the spool, so that a fault anywhere in it stops everything while memory stays
 * constant. */
#include "items.h"
#include "console.h"
#include "location.h"
#include "template.h"

#include <eddy/fs_request.h>
#include <eddy/io.h>
#include <eddy/timer.h>
#include <fcntl.h>

/* A group for -n ends early rather than pass this many bytes of arguments, as in xargs. */
enum { GROUP_BYTES = 128 << 10, GROUP_ITEMS = GROUP_BYTES / (sizeof(char *) + 1) + 1 };

#define ONE_TURN EDDY_MS(1)
#define SIGNAL_LAG EDDY_MS(10)

typedef struct group {
  const char **cells;
  char *text;
  record held; /* read already, but the first of the next group */
  bool holds;
  eddy_error *error; /* of the reading, to be told once the items before it have been taken */
} group;

struct item_reader {
  const invocation *call;
  int fd;
  bool is_stream;
  const char *name;
  char *separator;
  list_format format;
  list_reader *list;
  combinations *combinations;
  group group;
  store_files store;
  int64_t records, items; /* so far */
  place where;            /* of the last record */
  bool inside_line;       /* the last read ended there */
  eddy_fn *before_waiting;
  void *waiting_data;
  eddy_bytes first; /* of a stream, until it has been taken */
  FILE *spool;      /* of each item's size and bytes */
  char *item;
};

/* --- Reading records --- */

/* A plain read would take a named pipe that has no writer yet to have ended. And it would fail on a
 * pipe that our parent has left non-blocking, and at a terminal's hang-up. */
static ssize_t read_input(void *data, char *bytes, size_t size) {
  item_reader *self = data;
  eddy_fs_request request = {EDDY_FS_READ, .fd = self->fd, .offset = EDDY_FILE_CURSOR,
                             .buffers = &(struct iovec){bytes, size}, .count = 1};
  if (self->before_waiting)
    EDDY_TRY(self->before_waiting(self->waiting_data));
  bool may_wait = self->is_stream && (fcntl(self->fd, F_GETFL) & O_ACCMODE) != O_WRONLY;
  eddy_value count;
  int status;
  do {
    if (may_wait)
      EDDY_TRY(eddy_wait_ready(self->fd, EDDY_READABLE));
  } while ((status = eddy_fs_sync(&request, &count)) == -EAGAIN);
  if (status < 0)
    return eddy_fail(status, "cannot read %s: %s", self->name, strerror(-status));
  /* Ctrl-C ends the writer too, and its end may be seen before our own signal. So the loop gets a
   * turn first, and more time if half a line would otherwise run. */
  if (!count.number && self->before_waiting) {
    EDDY_TRY(eddy_sleep(self->inside_line ? SIGNAL_LAG : ONE_TURN));
    EDDY_TRY(self->before_waiting(self->waiting_data));
  }
  self->inside_line =
      count.number && bytes[count.number - 1] != (self->format.nul_separated ? '\0' : '\n');
  return count.number;
}

static int check_store_files(item_reader *self, const record *next) {
  for (size_t i = 0; i < next->count; i++)
    if (next->cells[i] && cli_store_files_include(&self->store, next->cells[i]))
      return eddy_fail(-EINVAL,
                       "%s, %s, is a file of the job store. Leave it out, as with "
                       "find ... ! -path '*/%s*', or use another --store",
                       cli_phrase_place(&self->where).text,
                       cli_phrase_excerpt(next->cells[i], strlen(next->cells[i])).text,
                       self->store.is_of_runs ? "eddy/" RUNS_STORE_START
                                              : basename(self->store.path));
  return 0;
}

static int next_record(item_reader *self, record *next) {
  int found = self->list ? cli_list_next(self->list, next)
                         : cli_combinations_next(self->combinations, next);
  if (found <= 0)
    return found;
  bool has_lines = self->list && !self->format.nul_separated;
  self->records++;
  self->where = (place){has_lines ? "line" : "item",
                        self->list ? cli_list_line(self->list) : self->records, self->name};
  return check_store_files(self, next) ?: 1;
}

static int next_of_group(item_reader *self, record *next) {
  group *gathered = &self->group;
  if (!gathered->holds)
    return next_record(self, next);
  gathered->holds = false;
  *next = gathered->held;
  return 1;
}

static int next_group(item_reader *self, record *next) {
  group *gathered = &self->group;
  if (gathered->error)
    return eddy_rethrow(EDDY_MOVE(gathered->error));
  size_t count = 0, size = 0;
  for (record line; (int64_t)count < self->call->group_size;) {
    int found = next_of_group(self, &line);
    if (found < 0 && !count)
      return found;
    if (found < 0)
      gathered->error = eddy_error_take(found);
    if (found <= 0)
      break;
    size_t added = strlen(line.cells[0]) + 1;
    gathered->holds = count && size + added + (count + 1) * sizeof(char *) > GROUP_BYTES;
    if (gathered->holds) {
      gathered->held = line;
      break;
    }
    gathered->cells[count++] = memcpy(gathered->text + size, line.cells[0], added);
    size += added;
  }
  *next = (record){RECORD_CELLS, count, .cells = gathered->cells};
  return count > 0;
}

static int read_item(item_reader *self, eddy_bytes *item) {
  const invocation *call = self->call;
  record next;
  int found = self->group.cells ? next_group(self, &next) : next_record(self, &next);
  if (found <= 0)
    return found;
  self->items++;
  if (call->template && !call->workers)
    EDDY_TRY(cli_template_check(call->template, &next, &self->where));
  next.sequence = call->template && cli_template_has_sequence(call->template) ? self->items : 0;
  size_t most = call->unique ? EDDY_JOBS_NAME_MAX : EDDY_JOBS_ITEM_MAX;
  if (cli_record_encode(&next, NULL) > most)
    return eddy_fail(-E2BIG, "%s is longer than the limit of %zu bytes%s",
                     cli_phrase_place(&self->where).text, most,
                     call->unique ? " for --unique" : "");
  *item = (eddy_bytes){self->item, cli_record_encode(&next, self->item)};
  self->item[item->size] = '\0';
  return 1;
}

/* --- The spool --- */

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

static int fill_spool(item_reader *self) {
  EDDY_TRY(open_spool(&self->spool));
  eddy_bytes item;
  int found = 0;
  while (!ferror(self->spool) && (found = read_item(self, &item)) > 0) {
    fwrite_unlocked(&(uint32_t){(uint32_t)item.size}, sizeof(uint32_t), 1, self->spool);
    fwrite_unlocked(item.data, 1, item.size, self->spool);
  }
  EDDY_TRY(found);
  if (ferror(self->spool) || fseek(self->spool, 0, SEEK_SET) != 0)
    return eddy_fail(-errno, "cannot copy the input to a temporary file (see TMPDIR): %m");
  return 0;
}

static int read_spool(item_reader *self, eddy_bytes *item) {
  uint32_t size;
  if (fread_unlocked(&size, sizeof size, 1, self->spool) != 1 || size > EDDY_JOBS_ITEM_MAX ||
      fread_unlocked(self->item, 1, size, self->spool) != size)
    return feof(self->spool) ? 0 : eddy_fail(-EIO, "cannot read a temporary file: %m");
  self->item[size] = '\0';
  *item = (eddy_bytes){self->item, size};
  return 1;
}

int cli_items_next(item_reader *self, eddy_bytes *item) {
  if (self->spool)
    return read_spool(self, item);
  if (!self->first.data)
    return read_item(self, item);
  *item = self->first;
  self->first.data = NULL;
  return 1;
}

/* --- Opening --- */

/* Returns a copy with a tab for each \t, which is hard to type. */
static char *with_tabs(const char *typed) {
  char *copy = strdup(typed), *end = copy;
  if (!copy)
    return NULL;
  for (; *typed; typed++) {
    bool tab = typed[0] == '\\' && typed[1] == 't';
    *end++ = tab ? '\t' : *typed;
    typed += tab;
  }
  *end = '\0';
  return copy;
}

static int choose_format(item_reader *self) {
  const invocation *call = self->call;
  if (call->separator && !(self->separator = with_tabs(call->separator)))
    return -ENOMEM;
  if (call->csv && self->separator && (self->separator[1] || strchr("\"\r\n", *self->separator)))
    return eddy_fail(-EINVAL,
                     "with --csv, --colsep takes one ASCII character, and no quote or line break");
  list_syntax syntax = splits_lines(call) ? LIST_COLSEP : LIST_LINES;
  if (call->csv || call->tsv || call->jsonl)
    syntax = call->csv ? LIST_CSV : call->tsv ? LIST_TSV : LIST_JSONL;
  /* As in GNU parallel, --header alone means tabs. */
  const char *separator = self->separator ?: syntax == LIST_COLSEP ? "\t" : NULL;
  self->format = (list_format){syntax, separator, call->header, call->nul_separated};
  return 0;
}

static int open_list(item_reader *self) {
  const invocation *call = self->call;
  EDDY_TRY(choose_format(self));
  self->name = "standard input";
  if (call->operand_count && strcmp(call->operands[0], "-") != 0) {
    self->name = call->operands[0];
    /* Without the flag, a named pipe would block the loop until it has a writer. */
    int fd = open(self->name, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
      return eddy_fail(-errno, "cannot open %s: %m", self->name);
    self->fd = fd;
  }
  if (isatty(self->fd))
    cli_say("type the items, one a line, and then Ctrl-D");
  EDDY_TRY(cli_list_open(&self->format, self->name, read_input, self, &self->list));
  struct stat file;
  self->is_stream = fstat(self->fd, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
  return 0;
}

static int open_group(group *self) {
  self->cells = (const char **)malloc(GROUP_ITEMS * sizeof *self->cells);
  self->text = malloc(EDDY_JOBS_ITEM_MAX + 1);
  return self->cells && self->text ? 0 : -ENOMEM;
}

/* A fresh run replaces earlier results, which one that cannot even start must not do. And the
 * writer may be `eddy jobs results`, which must not find this run to be the last. */
static int await_first_item(invocation *call) {
  item_reader *self = call->items;
  /* At a terminal the question about resuming comes first, or it would take items for answers. */
  call->totals.typed = isatty(self->fd);
  int found = true;
  if (!call->totals.typed)
    EDDY_TRY(found = read_item(self, &self->first));
  call->totals.growing = found;
  return 0;
}

int cli_items_open(invocation *call) {
  EDDY_TRY(cli_combinations_check(call));
  item_reader *self = call->items = calloc(1, sizeof *self);
  if (!self)
    return -ENOMEM;
  *self = (item_reader){call, .fd = STDIN_FILENO, .name = "the command line",
                        .item = malloc(EDDY_JOBS_ITEM_MAX + 1)};
  if (!self->item)
    return -ENOMEM;
  cli_store_files_find(call, &self->store);
  if (call->group_size > 0)
    EDDY_TRY(open_group(&self->group));
  EDDY_TRY(call->lists ? cli_combinations_new(call, &self->combinations) : open_list(self));
  if (self->is_stream && call->subcommand->traits & IS_RUN)
    return await_first_item(call);
  EDDY_TRY(fill_spool(self));
  call->totals.items = self->items;
  return 0;
}

void cli_items_stream(item_reader *self, eddy_fn *fn, void *data) {
  /* The store's folder may not have existed before, or the run may have had to take another. */
  cli_store_files_find(self->call, &self->store);
  self->before_waiting = fn;
  self->waiting_data = data;
}

void cli_items_close(item_reader *self) {
  if (!self)
    return;
  if (self->spool)
    fclose(self->spool);
  if (self->fd != STDIN_FILENO)
    close(self->fd);
  cli_list_close(self->list);
  eddy_error_release(self->group.error);
  free((void *)self->group.cells);
  free(self->group.text);
  free(self->combinations);
  free(self->separator);
  free(self->item);
  free(self);
}

/* A record as a job's item. docs/job-stores.md has the format.
 *
 * All that decides a job's command is in its item, the header's names and {#} included. A run
 * resumes by comparing items, so it never reuses the result of a command that would now differ. */
#include "record.h"
#include "command.h"

/* No line of a list starts with a NUL. */
static const char MARK[] = {'\0', 'e', 'd', 'd', 'y'};

static size_t append(char *item, size_t size, const char *text) {
  size_t added = strlen(text) + 1;
  if (item)
    memcpy(item + size, text, added);
  return size + added;
}

size_t cli_record_encode(const record *self, char *item) {
  if (self->kind == RECORD_LINE && !self->sequence) {
    size_t size = strlen(self->cells[0]);
    if (item)
      memcpy(item, self->cells[0], size);
    return size;
  }
  if (item)
    memcpy(item, MARK, sizeof MARK);
  char head[24];
  sprintf(head, "%c%lld", self->kind, (long long)self->sequence);
  size_t size = append(item, sizeof MARK, head);
  if (self->kind == RECORD_JSON)
    return append(item, size, self->json);
  for (size_t i = 0; i < self->count; i++) {
    if (self->kind == RECORD_NAMED)
      size = append(item, size, self->names[i]);
    size = append(item, size, self->cells[i]);
  }
  return size;
}

static const char *next_text(const char *text) { return strchr(text, 0) + 1; }

/* Returns how many texts follow the head, or 0 if the item is not one that we have encoded. */
static size_t count_texts(const eddy_jobs_job *job) {
  const char *end = job->item + job->item_size;
  if (job->item_size <= sizeof MARK || memcmp(job->item, MARK, sizeof MARK) != 0 || end[-1])
    return 0;
  size_t count = 0;
  for (const char *text = next_text(job->item + sizeof MARK); text < end; text = next_text(text))
    count++;
  switch (job->item[sizeof MARK]) {
  case RECORD_LINE:
  case RECORD_JSON:
    return count == 1;
  case RECORD_CELLS:
    return count;
  case RECORD_NAMED:
    return count % 2 ? 0 : count;
  default:
    return 0;
  }
}

static record *new_record(record_kind kind, size_t texts) {
  record *made = malloc(sizeof *made + texts * sizeof *made->cells);
  if (!made)
    return NULL;
  *made = (record){kind, kind == RECORD_NAMED ? texts / 2 : texts, .cells = (void *)(made + 1)};
  if (kind == RECORD_NAMED)
    made->names = made->cells + made->count;
  return made;
}

static int decode_cells(record_kind kind, const char *text, size_t texts, record **decoded) {
  record *made = *decoded = new_record(kind, texts);
  if (!made)
    return -ENOMEM;
  for (size_t i = 0; i < made->count; i++, text = next_text(text)) {
    if (made->names) {
      made->names[i] = text;
      text = next_text(text);
    }
    made->cells[i] = text;
  }
  return 0;
}

int cli_record_decode(const eddy_jobs_job *job, record **decoded) {
  size_t texts = count_texts(job);
  if (!texts) {
    EDDY_TRY(decode_cells(RECORD_LINE, job->item, 1, decoded));
    if (strlen(job->item) != job->item_size)
      (*decoded)->cells[0] = NULL;
    return 0;
  }
  const char *head = job->item + sizeof MARK;
  EDDY_TRY(*head == RECORD_JSON ? cli_json_record(next_text(head), decoded)
                                : decode_cells(*head, next_text(head), texts, decoded));
  (*decoded)->sequence = strtoll(head + 1, NULL, 10);
  return 0;
}

char *cli_item_text(const eddy_jobs_job *job, size_t *size) {
  char *joined = malloc(job->item_size + 1), *end = joined;
  if (!joined)
    return NULL;
  size_t texts = count_texts(job);
  if (texts) {
    const char *head = job->item + sizeof MARK, *text = next_text(head);
    for (size_t i = 0; i < texts; i++, text = next_text(text))
      if (*head != RECORD_NAMED || i % 2)
        end = stpcpy(stpcpy(end, text), i + 1 < texts ? " " : "");
  } else {
    end = mempcpy(joined, job->item, job->item_size);
  }
  *end = '\0';
  *size = (size_t)(end - joined);
  return joined;
}

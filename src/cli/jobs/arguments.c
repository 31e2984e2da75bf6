/* A job's arguments: the command's words, with the item in its placeholders. */
#include "template.h"

/* The arguments are made twice: to measure them, and then with `words` and `text` to write to. */
typedef struct argument_list {
  const char **words;
  char *text;
  size_t count, size;
} argument_list;

static void add_text(argument_list *list, eddy_bytes text) {
  if (list->text)
    memcpy(list->text + list->size, text.data, text.size);
  list->size += text.size;
}

static void start_word(argument_list *list) {
  if (list->count)
    add_text(list, (eddy_bytes){"", 1});
  if (list->words)
    list->words[list->count] = list->text + list->size;
  list->count++;
}

/* {} is a line of JSON as a whole, and otherwise each cell as an argument. */
static void add_item(argument_list *list, const record *item, path_part part) {
  for (size_t i = 0; i < (item->json ? 1 : item->count); i++) {
    if (i)
      start_word(list);
    add_text(list, cli_path_part(item->json ?: item->cells[i], part));
  }
}

static void add_value(argument_list *list, const template *self, const occurrence *each,
                      const record *item, int64_t slot) {
  const placeholder *form = &each->form;
  if (form->kind == PLACEHOLDER_ITEM) {
    add_item(list, item, form->part);
  } else if (form->kind == PLACEHOLDER_COLUMN) {
    path_part part;
    ssize_t index = cli_template_column(self, each, item, &part);
    add_text(list, index < 0 ? (eddy_bytes){form->start, (size_t)form->size}
                             : cli_path_part(item->cells[index], part));
  } else {
    char digits[24];
    long long number = form->kind == PLACEHOLDER_SLOT ? slot : item->sequence;
    add_text(list, (eddy_bytes){digits, (size_t)sprintf(digits, "%lld", number)});
  }
}

static void add_arguments(argument_list *list, const template *self, const record *item,
                          int64_t slot, bool appends_item) {
  for (size_t word = 0, next = 0; word < self->word_count; word++) {
    const char *rest = self->call->command[word];
    start_word(list);
    for (; next < self->count && self->occurrences[next].word == word; next++) {
      const occurrence *each = &self->occurrences[next];
      add_text(list, (eddy_bytes){rest, (size_t)(each->form.start - rest)});
      add_value(list, self, each, item, slot);
      rest = each->form.start + each->form.size;
    }
    add_text(list, (eddy_bytes){rest, strlen(rest)});
  }
  if (appends_item) {
    start_word(list);
    add_item(list, item, PART_WHOLE);
  }
  add_text(list, (eddy_bytes){"", 1});
}

int cli_arguments_make(const template *self, const eddy_jobs_job *job, int64_t slot,
                       const char ***arguments) {
  OWNED record *item = NULL;
  int matches;
  EDDY_TRY(cli_record_decode(job, &item));
  EDDY_TRY(matches = cli_template_match(self, item, NULL));
  item->sequence = item->sequence ?: job->number;
  bool appends_item = !matches && self->call->group_size != 0;

  argument_list measured = {0};
  add_arguments(&measured, self, item, slot, appends_item);
  const char **words = (const char **)malloc((measured.count + 1) * sizeof *words + measured.size);
  if (!words)
    return -ENOMEM;
  argument_list list = {words, .text = (char *)(words + measured.count + 1)};
  add_arguments(&list, self, item, slot, appends_item);
  words[list.count] = NULL;
  *arguments = words;
  return 0;
}

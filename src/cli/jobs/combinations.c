/* The items on the command line. Several lists give every combination, the last varying fastest. */
#include "items.h"

enum { MOST_COMBINATIONS = 10 * 1000 * 1000 };

typedef struct word_list {
  char *const *words;
  size_t count;
} word_list;

struct combinations {
  size_t list_count, total, next;
  const char **cells;
  word_list lists[];
};

/* GNU parallel's other separators would be taken for items, or for arguments. */
static int check_separators(char *const *words) {
  for (; words && *words; words++) {
    if (!strcmp(*words, ":::+") || !strcmp(*words, "::::+"))
      return eddy_fail(-EINVAL,
                       "eddy lacks GNU parallel's %s. To pair two lists, make them columns:\n"
                       "  paste a.txt b.txt | eddy jobs run --colsep '\\t' -- COMMAND {1} {2}",
                       *words);
    if (!strcmp(*words, "::::"))
      return eddy_fail(-EINVAL,
                       "eddy lacks GNU parallel's ::::. Name the file before the command:\n"
                       "  eddy jobs run FILE -- COMMAND");
  }
  return 0;
}

int cli_combinations_check(const invocation *call) {
  return check_separators(call->command) ?: check_separators(call->lists);
}

static void split_lists(combinations *self, char *const *words) {
  word_list *list = self->lists;
  *list = (word_list){words, 0};
  for (; *words; words++)
    if (!strcmp(*words, LIST_START))
      *++list = (word_list){words + 1, 0};
    else
      list->count++;
}

int cli_combinations_new(const invocation *call, combinations **made) {
  size_t count = 1;
  for (char *const *word = call->lists; *word; word++)
    count += !strcmp(*word, LIST_START);
  if (count > 1 && call->group_size > 0)
    return eddy_fail(-EINVAL,
                     "-n groups the items of one :::, and not the combinations of several");
  combinations *self = *made =
      malloc(sizeof *self + count * (sizeof *self->lists + sizeof *self->cells));
  if (!self)
    return -ENOMEM;
  *self = (combinations){count, .total = 1, .cells = (void *)(self->lists + count)};
  split_lists(self, call->lists);
  for (size_t i = 0; i < count; i++)
    self->total = MIN(self->total * self->lists[i].count, MOST_COMBINATIONS + 1);
  if (self->total > MOST_COMBINATIONS)
    return eddy_fail(-E2BIG,
                     "the lists after ::: have more than %d combinations. Send that many "
                     "through a pipe, with --colsep",
                     MOST_COMBINATIONS);
  return 0;
}

int cli_combinations_next(combinations *self, record *next) {
  if (self->next == self->total)
    return 0;
  size_t rest = self->next++;
  for (size_t i = self->list_count; i--; rest /= self->lists[i].count)
    self->cells[i] = self->lists[i].words[rest % self->lists[i].count];
  *next = (record){self->list_count > 1 ? RECORD_CELLS : RECORD_LINE, self->list_count,
                   .cells = self->cells};
  return 1;
}

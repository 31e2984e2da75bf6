/* The user's command: finding its placeholders, and checking them against the records.
 *
 * The words are searched once, for all that may be a placeholder. Whether braces such as {url} are
 * one depends on the record, so those are checked for each record as it is read. What would
 * silently give another command than the user meant is refused. */
#include "template.h"

#include <ctype.h>

#define EACH_OCCURRENCE(each, self)                                                                \
  for (occurrence *each = (self)->occurrences; each && each < (self)->occurrences + (self)->count; \
       each++)

static phrase text_of(const occurrence *each) {
  return cli_phrase_excerpt(each->form.start, (size_t)each->form.size);
}

static int refuse_in_script(const occurrence *each) {
  phrase text = text_of(each);
  return eddy_fail(-EINVAL,
                   "%s inside a shell's -c script would run %s as code. Pass it as an argument:\n"
                   "  sh -c 'echo \"$1\"' sh %s",
                   text.text, each->form.kind == PLACEHOLDER_ITEM ? "the item" : "its value",
                   text.text);
}

/* The shell need not come first: env, sudo, timeout or docker may start it. */
static bool is_script(char *const *command, size_t word) {
  for (size_t i = 0; i < word; i++)
    if (cli_shell_script(command + i) == command[word])
      return true;
  return false;
}

static int find_occurrences(template *self, size_t word) {
  const char *text = self->call->command[word];
  placeholder found;
  for (const char *from = text;
       cli_placeholder_find(text, from, self->call->item_placeholder, &found);
       from = found.start + found.size) {
    occurrence *longer = reallocarray(self->occurrences, self->count + 1, sizeof *longer);
    if (!longer)
      return -ENOMEM;
    self->occurrences = longer;
    longer[self->count++] =
        (occurrence){found, word, .in_script = is_script(self->call->command, word)};
    self->places_item |= found.kind == PLACEHOLDER_ITEM;
  }
  return 0;
}

/* GNU parallel's Perl expressions, and what its --plus adds. */
static bool is_unsupported(const occurrence *each) {
  static const char *const FORMS[] = {"{..}", "{...}", "{/..}", "{/...}", "{+/}", "{+.}", "{##}"};
  phrase text = text_of(each);
  for (size_t i = 0; i < COUNT(FORMS); i++)
    if (!strcmp(text.text, FORMS[i]))
      return true;
  const char *perl = each->form.start + 1 + strspn(each->form.start + 1, "-0123456789");
  return *perl == '=' && strstr(perl + 1, "=}");
}

/* Left as text, a placeholder of GNU parallel's would have every job write to one file. But {2} may
 * be a regular expression's, which is taken for granted where {} shows how the item is passed. */
static int check_occurrence(const template *self, const occurrence *each) {
  const placeholder *form = &each->form;
  if (form->kind != PLACEHOLDER_COLUMN)
    return each->in_script ? refuse_in_script(each) : 0;
  if (form->position && self->numbered)
    return 0; /* that depends on the record */
  if (form->position && (!self->places_item || form->part != PART_WHOLE))
    return eddy_fail(
        -EINVAL,
        "%s names a column, but plain lines have none. Write {} or {.} for the item, "
        "or split the lines with --colsep or --csv. With -I TEXT, braces are plain text",
        text_of(each).text);
  if (is_unsupported(each))
    return eddy_fail(-EINVAL,
                     "eddy lacks GNU parallel's %s. A shell can take the item apart:\n"
                     "  sh -c 'convert \"$1\" \"${1%%%%.*}.png\"' sh {}\n"
                     "If you mean that text itself, add -I {}",
                     text_of(each).text);
  return 0;
}

static int check_word(const template *self, const char *word) {
  if (self->call->workers && !strcmp(word, "{}"))
    return eddy_fail(-EINVAL, "with --workers the items come as JSON lines, so {} means nothing");
  if (!self->places_item && !strcmp(word, LIST_START))
    return eddy_fail(-EINVAL, "only run takes items after :::. For work, eddy jobs add adds them");
  return 0;
}

int cli_template_new(const invocation *call, template **made) {
  template *self = *made = calloc(1, sizeof *self);
  if (!self)
    return -ENOMEM;
  self->call = call;
  for (; call->command[self->word_count]; self->word_count++)
    if (!call->workers)
      EDDY_TRY(find_occurrences(self, self->word_count));
  self->numbered =
      splits_lines(call) || (call->group_size > 0 ? !self->places_item : call->lists != NULL);
  for (size_t i = 0; i < self->word_count; i++)
    EDDY_TRY(check_word(self, call->command[i]));
  EACH_OCCURRENCE (each, self)
    EDDY_TRY(check_occurrence(self, each));
  if (call->item_placeholder && !self->count && call->group_size != 0)
    return eddy_fail(-EINVAL,
                     "the command lacks the %s of -I. To run it once for each item, but "
                     "without the item, use -n 0",
                     call->item_placeholder);
  if (call->group_size == 0 && self->places_item)
    return eddy_fail(-EINVAL,
                     "with -n 0 a command gets no item, so it takes no placeholder for it");
  return 0;
}

void cli_template_free(template *self) {
  if (self)
    free(self->occurrences);
  free(self);
}

bool cli_template_has_sequence(const template *self) {
  EACH_OCCURRENCE (each, self)
    if (each->form.kind == PLACEHOLDER_SEQUENCE)
      return true;
  return false;
}

bool cli_template_has_position(const template *self) {
  EACH_OCCURRENCE (each, self)
    if (each->form.position && self->numbered)
      return true;
  return false;
}

bool cli_template_may_vary_program(const template *self) {
  for (size_t i = 0; i < self->count && self->occurrences[i].word == 0; i++)
    if (self->occurrences[i].form.kind != PLACEHOLDER_COLUMN || self->numbered)
      return true;
  return false;
}

/* --- Checking a record --- */

ssize_t cli_template_column(const template *self, const occurrence *each, const record *item,
                            path_part *part) {
  ssize_t index = cli_placeholder_column(&each->form, item, self->numbered, part);
  /* One ::: gives no second column, so beside {}, a {2} is text, as it is for plain lines. */
  bool is_text = index == COLUMN_MISSING && item->kind == RECORD_LINE && self->places_item;
  return is_text ? COLUMN_IS_TEXT : index;
}

static phrase describe_columns(const invocation *call, const record *item) {
  phrase words;
  int size = sprintf(words.text, "%zu %s%s", item->count, call->group_size > 0 ? "item" : "column",
                     plural((int64_t)item->count));
  for (size_t i = 0; item->names && i < item->count && size < (int)sizeof words.text; i++)
    size += snprintf(words.text + size, sizeof words.text - (size_t)size, "%s{%s}",
                     i ? ", " : ", named ",
                     cli_phrase_excerpt(item->names[i], strlen(item->names[i])).text);
  return words;
}

/* Where a row has a single cell, the likely cause is in how it was split. */
static const char *hint_for(const invocation *call, const record *item) {
  if (item->count > 1 || !splits_lines(call) || call->jsonl)
    return "";
  if (call->separator && !call->csv)
    return ". Is it a title? If not, note that --colsep takes plain text, and no pattern";
  return call->csv || call->tsv ? ". Is it a title, or is the separator another?"
                                : ". Alone, --header splits at tabs; for commas, add --csv";
}

static int check_column(const template *self, const occurrence *each, const record *item,
                        ssize_t index, const place *where) {
  if (index == COLUMN_MISSING)
    return eddy_fail(-EINVAL, "%s has only %s, so %s is missing%s", cli_phrase_place(where).text,
                     describe_columns(self->call, item).text, text_of(each).text,
                     hint_for(self->call, item));
  if (index == COLUMN_AMBIGUOUS)
    return eddy_fail(-EINVAL, "%s could be more than one column: %s has %s", text_of(each).text,
                     cli_phrase_place(where).text, describe_columns(self->call, item).text);
  if (!item->cells[index])
    return eddy_fail(-EINVAL, "in %s, %s is null or holds a NUL, and so cannot be an argument",
                     cli_phrase_place(where).text, text_of(each).text);
  return each->in_script ? refuse_in_script(each) : 0;
}

static int check_item(const template *self, const occurrence *each, const record *item,
                      const place *where) {
  size_t count = item->json ? 1 : item->count;
  bool several = count > 1 || self->call->group_size > 1;
  if (!several || (size_t)each->form.size == strlen(self->call->command[each->word]))
    return 0;
  if (self->call->group_size > 1)
    return eddy_fail(-EINVAL,
                     "with -n, %s stands for several items, so it must be a whole argument",
                     text_of(each).text);
  return eddy_fail(-EINVAL,
                   "%s stands for all %zu columns of %s, so it must be a whole argument. For one "
                   "of them, write {1} or {2}",
                   text_of(each).text, count, cli_phrase_place(where).text);
}

int cli_template_match(const template *self, const record *item, const place *where) {
  if (item->kind == RECORD_LINE && !item->cells[0])
    return eddy_fail(-EILSEQ, "an item with a NUL byte cannot be an argument");
  int matches = 0;
  EACH_OCCURRENCE (each, self) {
    path_part part;
    ssize_t index = 0;
    if (each->form.kind == PLACEHOLDER_ITEM)
      EDDY_TRY(check_item(self, each, item, where));
    if (each->form.kind == PLACEHOLDER_COLUMN &&
        (index = cli_template_column(self, each, item, &part)) != COLUMN_IS_TEXT)
      EDDY_TRY(check_column(self, each, item, index, where));
    matches += index != COLUMN_IS_TEXT;
  }
  /* With columns, braces that match nothing are more likely a mistyped name than a script's. */
  if (matches || !self->count || !(item->names || splits_lines(self->call)))
    return matches;
  const char *hint = item->names || self->call->jsonl ? hint_for(self->call, item)
                                                      : ". If that row has names, add --header";
  return eddy_fail(-EINVAL,
                   "%s names no column, and the command has no other placeholder: %s has %s%s",
                   text_of(self->occurrences).text, cli_phrase_place(where).text,
                   describe_columns(self->call, item).text, hint);
}

/* Beside a column "user", neither {User} nor JSON's {user.name} is meant as text. */
static int check_lookalike(const occurrence *each, const record *item) {
  const char *inside = each->form.start + 1;
  for (size_t i = 0; item->names && i < item->count; i++) {
    size_t size = strlen(item->names[i]);
    if (!size || strncasecmp(inside, item->names[i], size) != 0)
      continue;
    if (inside[size] == '}')
      return eddy_fail(-EINVAL, "%s names no column; did you mean {%s}?", text_of(each).text,
                       cli_phrase_excerpt(item->names[i], size).text);
    if (item->json && inside[size] == '.' && isalnum((unsigned char)inside[size + 1]))
      return eddy_fail(-EINVAL,
                       "%s names no column: only a line's own members are. jq -c can lift "
                       "out a nested one",
                       text_of(each).text);
  }
  return 0;
}

/* `--colsep '\|'` is a habit from GNU parallel, and would leave the whole line in {1}. */
static int check_separator(const invocation *call, const record *item, const place *where) {
  const char *typed = call->separator;
  if (!typed || item->count > 1 || !typed[1] || !strcmp(typed, "\\t") || !strpbrk(typed, "\\[+*"))
    return 0;
  return eddy_fail(-EINVAL, "%s does not hold '%s': --colsep takes plain text, and no pattern",
                   cli_phrase_place(where).text, cli_phrase_excerpt(typed, strlen(typed)).text);
}

/* The members of an object may come in any order, so that {1} would be now one and now another. */
static int check_same_member(const template *self, occurrence *each, const char *name,
                             const place *where) {
  phrase shown = cli_phrase_excerpt(name, strlen(name));
  if (where->number == self->first.number)
    each->first_name = shown;
  if (!strcmp(shown.text, each->first_name.text))
    return 0;
  return eddy_fail(-EINVAL, "%s is the member {%s} in %s, but not in %s. Give it by name",
                   text_of(each).text, shown.text, cli_phrase_place(where).text,
                   cli_phrase_place(&self->first).text);
}

int cli_template_check(template *self, const record *item, const place *where) {
  bool first = !self->first.number;
  if (first) {
    self->first = *where;
    EDDY_TRY(check_separator(self->call, item, where));
  }
  EACH_OCCURRENCE (each, self) {
    if (each->form.kind != PLACEHOLDER_COLUMN)
      continue;
    path_part part;
    ssize_t index = cli_template_column(self, each, item, &part);
    bool is_column = index != COLUMN_IS_TEXT;
    if (index >= 0 && each->form.position && item->json && item->names)
      EDDY_TRY(check_same_member(self, each, item->names[index], where));
    if (first)
      each->was_column = is_column;
    if (first && !is_column)
      EDDY_TRY(check_lookalike(each, item));
    if (is_column != each->was_column)
      return eddy_fail(is_column ? -EDOM : -EINVAL, "%s is missing in %s, though %s has it",
                       text_of(each).text, cli_phrase_place(is_column ? &self->first : where).text,
                       cli_phrase_place(is_column ? where : &self->first).text);
  }
  EDDY_TRY(cli_template_match(self, item, where));
  return 0;
}

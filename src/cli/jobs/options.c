/* Reading the command line. */
#include "options.h"

#include <assert.h>
#include <getopt.h>

/* What getopt_long() returns: a letter, or the index of a setting or a habit above these. */
enum { OPERAND = 1, FIRST_SETTING = 256, FIRST_HABIT = FIRST_SETTING + MOST_OPTIONS };

enum { MOST_LONG_NAMES = 320 };

/* A subcommand's options, as getopt_long() takes them. */
typedef struct grammar {
  struct option names[MOST_LONG_NAMES + 1];
  size_t name_count;
  char letters[2 * CHAR_MAX];
  int meanings[CHAR_MAX + 1]; /* of each letter */
} grammar;

static void add_name(grammar *self, const char *name, int has_value, int meaning) {
  assert(self->name_count < MOST_LONG_NAMES);
  self->names[self->name_count++] = (struct option){name, has_value, NULL, meaning};
}

static void add_letter(grammar *self, char letter, int has_value, int meaning) {
  sprintf(strchr(self->letters, 0), "%c%s", letter, has_value == required_argument ? ":" : "");
  self->meanings[(unsigned char)letter] = meaning;
}

static void add_spellings(grammar *self, const char *const *spellings, int has_value, int meaning) {
  for (; spellings && *spellings; spellings++)
    if ((*spellings)[1] == '-')
      add_name(self, *spellings + 2, has_value, meaning);
    else
      add_letter(self, (*spellings)[1], has_value, meaning);
}

/* The habits are known to getopt_long() too. Otherwise it would take GNU parallel's --res for a
 * short form of --resume, and its --st for --store. */
static void make_grammar(grammar *self, const subcommand *chosen) {
  strcpy(self->letters, "-:h");
  add_name(self, "help", no_argument, 'h');
  EACH_SETTING (option, chosen) {
    int has_value = takes_value(option) ? required_argument : no_argument;
    int meaning = FIRST_SETTING + (int)(option - cli_settings);
    add_name(self, option->name, has_value, meaning);
    if (option->letter)
      add_letter(self, option->letter, has_value, meaning);
    add_spellings(self, option->also, has_value, meaning);
  }
  for (int i = 0; chosen->traits & IS_RUN && cli_habits[i].spellings; i++)
    add_spellings(self, cli_habits[i].spellings, optional_argument, FIRST_HABIT + i);
}

/* Letter by letter, -rate would be -r and -a te. */
static bool lacks_a_dash(const subcommand *chosen, const char *word) {
  EACH_SETTING (option, chosen) {
    if (option->help && word[0] == '-' && !strcmp(word + 1, option->name))
      return true;
  }
  return false;
}

static int refuse_loose_command(void) {
  return eddy_fail(-EINVAL, "a command goes after --, as in: -- gzip {}");
}

/* Operands are gathered at the front of the arguments, over words that have been read. */
static int take_operand(invocation *call, char *word) {
  const subcommand *chosen = call->subcommand;
  bool is_file = chosen->traits & TAKES_ITEMS && !strstr(word, "://");
  if (chosen->traits & TAKES_NUMBERS)
    EDDY_TRY(cli_options_number(word));
  if (chosen->traits & TAKES_NUMBERS || (is_file && !call->operand_count)) {
    call->operands[call->operand_count++] = word;
    return 0;
  }
  if (chosen->traits & TAKES_COMMAND && !call->command)
    return refuse_loose_command();
  return eddy_fail(-EINVAL, "%s does not expect '%s'%s", chosen->name, cli_phrase_word(word).text,
                   is_file ? ": it reads one file, and cat can join several" : "");
}

/* Without a --, a command's name is read as the file, and then its options as ours. Only --handler
 * needs no command. */
static bool may_be_in_loose_command(const invocation *call, int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    if (!strncmp(argv[i], "--handler", strlen("--handler")))
      return false;
  return call->subcommand->traits & TAKES_COMMAND && call->operand_count && !call->command;
}

/* xargs's --replace takes a value only after =, so whatever follows it was not meant as one. */
static int refuse_missing_value(const char *word) {
  return eddy_fail(-EINVAL, "%s needs a value%s", cli_phrase_word(word).text,
                   strcmp(word, "--replace") ? "" : ". Leave it out, and {} stands for the item");
}

/* `found` is what getopt_long() made of `word`, and `index` that of the long name, or -1. */
static int take_option(invocation *call, const grammar *known, int found, int index,
                       const char *word) {
  if (found == '?' || lacks_a_dash(call->subcommand, word))
    return cli_refuse_option(call->subcommand, word);
  if (found == ':' || (!strcmp(word, "--replace") && *optarg == '-'))
    return refuse_missing_value(word);
  if (found == 'h') {
    cli_help_subcommand(call->subcommand);
    return 1;
  }
  int meaning = index < 0 ? known->meanings[found] : found;
  if (meaning >= FIRST_HABIT)
    return cli_habit_refuse(&cli_habits[meaning - FIRST_HABIT],
                            index < 0 ? (char[]){(char)found, 0} : known->names[index].name);
  const setting *option = &cli_settings[meaning - FIRST_SETTING];
  return option->kind == INPUT_FILE ? take_operand(call, optarg)
                                    : cli_setting_apply(call, option, optarg);
}

/* GNU parallel's --header takes a pattern, where : means the first line. Ours takes nothing. */
static void drop_header_pattern(int argc, char **argv) {
  static char header[] = "--header";
  for (int i = 1; i < argc; i++)
    if (!strcmp(argv[i], "--header=:") || (!strcmp(argv[i], ":") && !strcmp(argv[i - 1], header)))
      argv[i] = header;
}

static int read_options(invocation *call, int argc, char **argv) {
  grammar known = {0};
  make_grammar(&known, call->subcommand);
  drop_header_pattern(argc, argv);
  call->operands = argv;
  for (int at = 1;; at = optind) {
    int index = -1, found = getopt_long(argc, argv, known.letters, known.names, &index);
    if (found == -1)
      return 0;
    bool loose = found != OPERAND && may_be_in_loose_command(call, argc, argv);
    /* As in du -h. After the name of a file, it is meant for us. */
    if (loose && found == 'h' && index < 0 && access(call->operands[0], F_OK) < 0)
      return refuse_loose_command();
    int result = found == OPERAND ? take_operand(call, optarg)
                                  : take_option(call, &known, found, index, argv[at]);
    if (result < 0 && loose) {
      eddy_error_release(eddy_error_take(result));
      return refuse_loose_command();
    }
    if (result != 0)
      return result;
  }
}

static int check_conflicts(const invocation *call) {
  bool long_lived = call->workers || call->handler;
  const struct {
    bool found;
    const char *message;
  } conflicts[] = {
      {call->resume && call->fresh, "give either --resume or --fresh"},
      {call->keep_order && call->unordered, "give either -k or --unordered"},
      {call->tag && call->json, "give either --tag or --json"},
      {call->csv + call->tsv + call->jsonl > 1, "give only one of --csv, --tsv and --jsonl"},
      {call->separator && (call->tsv || call->jsonl), "--colsep goes alone, or with --csv"},
      {call->jsonl && call->header, "JSON names its own fields, so --jsonl takes no --header"},
      {call->nul_separated && (call->csv || call->tsv || call->jsonl),
       "-0 does not go with --csv, --tsv or --jsonl"},
      {call->group_size > 0 && splits_lines(call), "-n groups lines, and not rows of columns"},
      {call->lists && call->operand_count, "the items come either from a file or after :::"},
      {call->lists && call->header, "--header names no list after :::. Write {1}, {2} and so on"},
      {call->lists && splits_lines(call),
       "items after ::: are not split into columns; each further ::: adds one"},
      {long_lived && (call->item_placeholder || call->group_size == 0 || call->dry_run),
       "--workers and --handler start no command for an item, so -I, -n 0 and --dry-run mean "
       "nothing"},
  };
  for (size_t i = 0; i < COUNT(conflicts); i++)
    if (conflicts[i].found)
      return eddy_fail(-EINVAL, "%s", conflicts[i].message);
  return 0;
}

/* Cuts the lists of items off the command line, and returns how many words are left. */
static int take_lists(invocation *call, int argc, char **argv) {
  if (!(call->subcommand->traits & IS_RUN))
    return argc;
  int start = 2;
  while (start < argc && strcmp(argv[start], LIST_START) != 0)
    start++;
  if (start < argc) {
    call->lists = argv + start + 1;
    argv[start] = NULL;
  }
  return start;
}

static int check_command(const invocation *call) {
  if (!(call->subcommand->traits & TAKES_COMMAND))
    return call->command ? eddy_fail(-EINVAL, "%s takes no command", call->subcommand->name) : 0;
  if (call->command && call->handler)
    return eddy_fail(-EINVAL, "give either --handler or a command");
  if (call->command || call->handler)
    return 0;
  for (char *const *word = call->lists; word && *word; word++)
    if (!strcmp(*word, "--"))
      return eddy_fail(-EINVAL, "::: goes after the command, as in: -- gzip {} ::: a b");
  return refuse_loose_command();
}

int cli_options_parse(invocation *call, int argc, char **argv) {
  bool wants_help = argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
                                 !strcmp(argv[1], "help"));
  const char *name = argc > 1 + wants_help ? argv[1 + wants_help] : NULL;
  if (!name) {
    cli_help_overview(wants_help ? stdout : stderr);
    return wants_help ? 1 : eddy_fail(-EINVAL, "name a subcommand");
  }
  const subcommand *chosen = cli_subcommands;
  while (chosen->name && strcmp(chosen->name, name) != 0)
    chosen++;
  if (!chosen->name)
    return cli_refuse_subcommand(name);
  if (wants_help) {
    cli_help_subcommand(chosen);
    return 1;
  }
  call->subcommand = chosen;
  call->grace = EDDY_SECONDS(30);
  call->retries = call->concurrency = call->keep = call->keep_failed = call->group_size =
      call->rate.starts = NOT_GIVEN;

  argc = take_lists(call, argc, argv);
  int dashes = 2;
  while (dashes < argc && strcmp(argv[dashes], "--") != 0)
    dashes++;
  call->command = dashes + 1 < argc ? argv + dashes + 1 : NULL;
  return read_options(call, dashes - 1, argv + 1) ?: check_command(call) ?: check_conflicts(call);
}

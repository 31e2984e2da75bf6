/* Reading the command line, and printing help. */
#include "command.h"
#include "console.h"

#include <getopt.h>

typedef enum value_kind { FLAG, TEXT, INTEGER, SIZE, DURATION, RATE, HALT } value_kind;

typedef struct setting {
  const char *name;
  char letter;
  unsigned traits; /* the subcommand needs one of them; 0 for all */
  size_t offset;
  value_kind kind;
  const char *value, *help;
  int64_t least, most;
} setting;

#define AT(field) offsetof(invocation, field)
#define TRIES (TAKES_ITEMS | TAKES_COMMAND)
#define LONGEST EDDY_SECONDS(10 * 365 * 86400)
#define LARGEST 1000000000

static const setting SETTINGS[] = {
    {"jobs", 'j', TAKES_COMMAND, AT(jobs), INTEGER, "N",
     "Jobs at once (default: one a core, or one a worker)", 1, 1000000},
    {"null", '0', TAKES_ITEMS, AT(nul_separated), FLAG, .help = "Items end with NUL, not newline"},
    {"replace", 'I', TAKES_COMMAND, AT(item_placeholder), TEXT, "TEXT",
     .help = "TEXT stands for the item, and braces are plain text"},
    {"max-args", 'n', IS_RUN, AT(group_size), INTEGER, "N",
     "Give each command N items; with 0, run it for each item without it", 0, LARGEST},
    {"colsep", 0, IS_RUN, AT(separator), TEXT, "SEP",
     .help = "Split lines into columns at this text, in which \\t is a tab"},
    {"csv", 0, IS_RUN, AT(csv), FLAG, .help = "Read CSV, with commas or semicolons"},
    {"tsv", 0, IS_RUN, AT(tsv), FLAG, .help = "Read the same with tabs"},
    {"jsonl", 0, IS_RUN, AT(jsonl), FLAG, .help = "Read a JSON object or array a line"},
    {"header", 0, IS_RUN, AT(header), FLAG, .help = "The first row names the columns"},
    {"keep-order", 'k', IS_RUN, AT(keep_order), FLAG,
     .help = "Print the outputs in the order of the input (default)"},
    {"unordered", 0, IS_RUN, AT(unordered), FLAG, .help = "Print each output when its job ends"},
    {"line-buffer", 0, IS_RUN, AT(line_buffer), FLAG, .help = "Print whole lines as they come"},
    {"tag", 0, IS_RUN | IS_RESULTS, AT(tag), FLAG,
     .help = "Start each line with its item and a tab"},
    {"quiet", 0, TAKES_COMMAND, AT(quiet), FLAG, .help = "Print no line for a failed attempt"},
    {"halt", 0, IS_RUN, AT(halt), HALT, "RULE",
     .help = "now,fail=N or soon,fail=N: stop once N jobs, or N%, have failed"},
    {"dry-run", 0, IS_RUN, AT(dry_run), FLAG, .help = "Print the commands, and run none"},
    {"resume", 0, IS_RUN, AT(resume), FLAG, .help = "Reuse the results of the last equal run"},
    {"fresh", 0, IS_RUN, AT(fresh), FLAG,
     .help = "Run every item, even if the last equal run was interrupted"},
    {"drain", 0, IS_WORK, AT(drain), FLAG, .help = "Exit once every job has ended"},
    {"workers", 0, TAKES_COMMAND, AT(workers), INTEGER, "N",
     "Start the command N times, and exchange JSON lines with it", 1, 10000},
    {"handler", 0, TAKES_COMMAND, AT(handler), TEXT, "FILE",
     .help = "Call this JavaScript module's function instead of a command"},
    {"retries", 0, TRIES, AT(retries), INTEGER, "N",
     "Further attempts after a failure (default: 0)", 0, LARGEST},
    {"backoff", 0, TRIES, AT(backoff), DURATION, "TIME",
     "Wait before the first retry, then doubled (default: 1s)", 1, LONGEST},
    {"timeout", 0, TRIES, AT(timeout), DURATION, "TIME", "Fail an attempt that takes longer", 0,
     LONGEST},
    {"grace", 0, TAKES_COMMAND, AT(grace), DURATION, "TIME",
     "How long jobs may go on after a signal (default: 30s)", 0, LONGEST},
    {"lease", 0, TAKES_COMMAND, AT(lease), DURATION, "TIME",
     "How long jobs stay ours without contact (default: 15s)", 0, LONGEST},
    {"max-output", 0, TAKES_COMMAND, AT(output_limit), SIZE, "SIZE",
     "Fail a job that prints more (default: 16M; at most 256M)", 1, EDDY_JOBS_OUTPUT_MAX},
    {"priority", 0, IS_ADD, AT(priority), INTEGER, "N", "Higher runs first (default: 0)", -LARGEST,
     LARGEST},
    {"delay", 0, IS_ADD, AT(delay), DURATION, "TIME", "Start no sooner than this", 0, LONGEST},
    {"unique", 0, IS_ADD, AT(unique), FLAG,
     .help = "Make each item its job's id, and add no id twice"},
    {"rate", 0, IS_RUN | IS_LIMIT, AT(rate), RATE, "N[/TIME]",
     "Most starts a second, or in TIME, across all workers", 0, LARGEST},
    {"concurrency", 0, IS_LIMIT, AT(concurrency), INTEGER, "N", "Most jobs running at once", 0,
     LARGEST},
    {"keep", 0, IS_LIMIT, AT(keep), INTEGER, "N", "Most done jobs to keep", 0, LARGEST},
    {"keep", 0, IS_RUN, AT(keep_printed), INTEGER, "N",
     "Keep only the last N of the results that have been printed", 1, LARGEST},
    {"keep-failed", 0, IS_LIMIT, AT(keep_failed), INTEGER, "N",
     "Most failed and cancelled jobs to keep", 0, LARGEST},
    {"json", 0, IS_STATUS | IS_RESULTS, AT(json), FLAG, .help = "Print JSON, one object a line"},
    {"follow", 0, IS_RESULTS, AT(follow), FLAG, .help = "Wait for the jobs that have not ended"},
    {"done", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(done), FLAG,
     .help = "Choose jobs that are done"},
    {"failed", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(failed), FLAG, .help = "Choose failed jobs"},
    {"cancelled", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(cancelled), FLAG,
     .help = "Choose cancelled jobs"},
    {"older-than", 0, IS_CLEAN, AT(older_than), DURATION, "TIME",
     "Choose jobs that ended at least this long ago", 0, LONGEST},
    {"port", 0, IS_DASHBOARD, AT(port), INTEGER, "N", "Listen here (default: any free port)", 0,
     UINT16_MAX},
    {"store", 0, 0, AT(store_option), TEXT, "PATH|URL",
     .help = "A SQLite file or redis[s]:// (default: $EDDY_STORE, or the folder's)"},
    {"queue", 0, 0, AT(queue_name), TEXT, "NAME", .help = "The queue in that store"},
};

_Static_assert(COUNT(SETTINGS) <= MOST_OPTIONS, "an invocation has room for every option");

enum { OPERAND = 1, FIRST_SETTING = 256, LONGEST_WORD = 32 };

static bool goes_with(const setting *option, const subcommand *chosen) {
  return !option->traits || option->traits & chosen->traits;
}

static void print_overview(FILE *out) {
  fputs("Usage: eddy jobs SUBCOMMAND [OPTION...]\n\n"
        "Durable jobs: many slow items, on one machine or many, none lost.\n\n"
        "Subcommands, each of which takes --help:\n",
        out);
  for (const subcommand *each = cli_subcommands; each->name; each++)
    fprintf(out, "  %-11s%s\n", each->name, each->summary);
  fputs("\nA TIME is 500ms, 30s, 5m, 2h or 7d, and a bare number is seconds.\n\n"
        "Environment:\n"
        "  EDDY_STORE      The store, unless --store names one\n"
        "  XDG_STATE_HOME  Otherwise run keeps results in its eddy/ (default: ~/.local/state)\n\n"
        "Exit status:\n"
        "  0         Success\n"
        "  1         run or wait found failed or cancelled jobs, or results left some out\n"
        "  2         The command line or input is wrong, or the store or output failed\n"
        "  130, 143  run was stopped by SIGINT or SIGTERM\n"
        "  141       The reader of the output went away\n\n"
        "Examples:\n"
        "  eddy jobs run urls.txt -j 32 -- curl -fsS {} > pages.txt\n"
        "  eddy jobs results --failed\n",
        out);
}

/* The man pages and the completions are made from this text. */
static void print_help(const subcommand *chosen) {
  printf("Usage: eddy jobs %s %s\n\n%s.\n\nOptions:\n", chosen->name, chosen->arguments,
         chosen->summary);
  for (const setting *option = SETTINGS; option < SETTINGS + COUNT(SETTINGS); option++) {
    if (!goes_with(option, chosen))
      continue;
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
    width += printf("--%s %s", option->name, option->value ?: "");
    printf("%*s%s\n", 22 - width, "", option->help);
  }
  printf("  -h, --help          Print this help\n\n%s", chosen->details);
}

/* Returns what may be shown of a misplaced word, which could be a URL with a password. */
static phrase shown(const char *word) {
  return cli_phrase_excerpt(word, strcspn(word, strchr(word, '@') ? "=:@" : "="));
}

/* True if the words differ by at most two edits, and agree in most of their letters. */
static bool resembles(const char *typed, const char *name) {
  size_t size = strlen(name), row[LONGEST_WORD];
  for (size_t j = 0; j <= size; j++)
    row[j] = j;
  for (const char *letter = typed; *letter; letter++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= size; j++) {
      size_t replaced = diagonal + (*letter != name[j - 1]);
      diagonal = row[j];
      row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
    }
  }
  bool shuffled =
      strlen(typed) == size && strspn(typed, name) == size && strspn(name, typed) == size;
  return row[size] <= (shuffled ? 2 : MIN((size + 1) / 3, 2)) ||
         (size > 4 && !strncmp(typed, name, 4));
}

static int refuse_subcommand(const char *word) {
  if (word[0] == '-')
    return eddy_fail(-EINVAL, "the subcommand comes first, before %s", shown(word).text);
  for (const subcommand *each = cli_subcommands; each->name; each++)
    if (resembles(word, each->name))
      return eddy_fail(-EINVAL, "no subcommand %s; did you mean %s?", shown(word).text, each->name);
  return eddy_fail(-EINVAL, "no subcommand %s", shown(word).text);
}

static int refuse_option(const subcommand *chosen, const char *word) {
  phrase typed = shown(word);
  const char *name = typed.text + strspn(typed.text, "-");
  for (const setting *option = SETTINGS; option < SETTINGS + COUNT(SETTINGS); option++) {
    if (!goes_with(option, chosen) || !resembles(name, option->name))
      continue;
    if (option->kind == FLAG && strchr(word, '=') && !strcmp(name, option->name))
      return eddy_fail(-EINVAL, "--%s takes no value", name);
    return eddy_fail(-EINVAL, "%s has no option %s; did you mean --%s?", chosen->name, typed.text,
                     option->name);
  }
  return eddy_fail(-EINVAL, "%s has no option %s", chosen->name, typed.text);
}

typedef struct unit {
  const char *suffix;
  double factor;
} unit;

static const unit TIME_UNITS[] = {{"", 1e9},     {"ms", 1e6},   {"s", 1e9},     {"m", 60e9},
                                  {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0}};
static const unit SIZE_UNITS[] = {{"", 1},       {"k", 0x1p10},  {"kb", 0x1p10},  {"kib", 0x1p10},
                                  {"m", 0x1p20}, {"mb", 0x1p20}, {"mib", 0x1p20}, {0}};

/* A unit alone means one of it, as in the rate 600/m. */
static bool parse_amount(const char *text, const unit *units, int64_t *amount) {
  char *suffix;
  double number = strtod(text, &suffix);
  while (units->suffix && strcasecmp(suffix, units->suffix) != 0)
    units++;
  number = (suffix == text ? 1 : number) * units->factor;
  if (!*text || !units->suffix || !(number >= 0 && number < 0x1p62))
    return false;
  *amount = (int64_t)number;
  return true;
}

static bool parse_integer(const char *text, char stop, int64_t *number) {
  char *end;
  *number = strtoll(text, &end, 10);
  return end != text && (!*end || *end == stop);
}

static bool parse_rate(const char *text, start_rate *rate) {
  const char *slash = strchr(text, '/');
  return parse_integer(text, '/', &rate->starts) &&
         parse_amount(slash ? slash + 1 : "s", TIME_UNITS, &rate->period) && rate->period > 0;
}

static bool parse_halt(const char *text, halt_rule *rule) {
  *rule = (halt_rule){HALT_NEVER};
  if (!strcmp(text, "never"))
    return true;
  bool now = !strncmp(text, "now,fail=", strlen("now,fail="));
  if (!now && strncmp(text, "soon,fail=", strlen("soon,fail=")) != 0)
    return false;
  const char *number = strchr(text, '=') + 1;
  bool in_percent = strchr(number, '%');
  char *end;
  *rule = (halt_rule){now ? HALT_NOW : HALT_SOON, strtod(number, &end), in_percent};
  return end == number + strspn(number, in_percent ? "0123456789." : "0123456789") &&
         !strcmp(end, in_percent ? "%" : "") && rule->failures > 0 &&
         rule->failures <= (in_percent ? 100 : LARGEST);
}

static int set(invocation *call, const setting *option, char *text) {
  void *field = (char *)call + option->offset;
  int64_t *number = field;
  bool valid = false;
  char wanted[64] = "a time, such as 500ms, 30s, 5m, 2h or 7d, up to 3650d";
  const char **given = &call->given[option - SETTINGS];
  /* Whoever names two queues means both. A later number may well override an alias's. */
  if (*given && option->kind == TEXT)
    return eddy_fail(-EINVAL, "--%s is given twice, and takes only one", option->name);
  *given = text ?: "";
  switch (option->kind) {
  case FLAG:
    *(bool *)field = true;
    return 0;
  case TEXT:
    *(char **)field = text;
    return *text ? 0 : eddy_fail(-EINVAL, "--%s is empty", option->name);
  case HALT:
    if (parse_halt(text, field))
      return 0;
    return eddy_fail(-EINVAL,
                     "--halt takes now,fail=N or soon,fail=N, or the same with N%%, not '%s'",
                     cli_phrase_excerpt(text, strlen(text)).text);
  case INTEGER:
    valid = parse_integer(text, 0, number);
    snprintf(wanted, sizeof wanted, "a whole number from %lld to %lld", (long long)option->least,
             (long long)option->most);
    break;
  case SIZE:
    valid = parse_amount(text, SIZE_UNITS, number);
    snprintf(wanted, sizeof wanted, "a size, such as 64K, up to %dM", (int)(option->most >> 20));
    break;
  case DURATION:
    /* The library would take a back-off of 0 for its default. */
    valid = parse_amount(text, TIME_UNITS, number);
    *number = MAX(*number, option->least);
    break;
  case RATE:
    valid = parse_rate(text, field);
    strcpy(wanted, "a rate, such as 10, 600/m or 1/5s, up to " EDDY_QUOTE(LARGEST));
  }
  if (valid && *number >= option->least && *number <= option->most)
    return 0;
  return eddy_fail(-EINVAL, "--%s takes %s, not '%s'", option->name, wanted, shown(text).text);
}

void cli_options_repeat(const invocation *call, FILE *out) {
  static const size_t LEFT_OUT[] = {AT(store_option), AT(queue_name), AT(fresh), AT(resume)};
  for (size_t i = 0; i < COUNT(SETTINGS); i++) {
    bool repeated = call->given[i];
    for (size_t j = 0; j < COUNT(LEFT_OUT); j++)
      repeated &= SETTINGS[i].offset != LEFT_OUT[j];
    if (repeated)
      fprintf(out, " --%s", SETTINGS[i].name);
    if (repeated && SETTINGS[i].kind != FLAG)
      cli_put_word(out, call->given[i]);
  }
  fputs(call->command ? " --" : "", out);
  for (char *const *word = call->command; word && *word; word++)
    cli_put_word(out, *word);
}

int64_t cli_options_number(const char *operand) {
  int64_t number;
  if (parse_integer(operand, 0, &number) && number > 0)
    return number;
  return eddy_fail(-EINVAL, "'%s' is not a job's number", shown(operand).text);
}

static const setting *setting_of(int found) {
  if (found >= FIRST_SETTING)
    return &SETTINGS[found - FIRST_SETTING];
  const setting *option = SETTINGS;
  while (option->letter != found)
    option++;
  return option;
}

static int refuse_loose_command(void) {
  return eddy_fail(-EINVAL, "a command goes after --, as in: -- gzip {}");
}

/* Operands are gathered at the front of `argv`, over words that have been read. */
static int read_options(invocation *call, int argc, char **argv) {
  const subcommand *chosen = call->subcommand;
  struct option known[COUNT(SETTINGS) + 2] = {{"help", no_argument, NULL, 'h'}}, *last = known;
  char letters[2 * COUNT(SETTINGS)] = "-:h", *letter = strchr(letters, 0);
  for (int i = 0; i < (int)COUNT(SETTINGS); i++) {
    const setting *option = &SETTINGS[i];
    if (!goes_with(option, chosen))
      continue;
    *++last = (struct option){option->name, option->kind != FLAG, NULL, FIRST_SETTING + i};
    if (option->letter)
      letter += sprintf(letter, "%c%s", option->letter, option->kind == FLAG ? "" : ":");
  }
  call->operands = argv;
  for (int at = 1, found; (found = getopt_long(argc, argv, letters, known, NULL)) != -1;
       at = optind) {
    if (found == 'h') {
      print_help(chosen);
      return 1;
    }
    if (found == '?')
      return refuse_option(chosen, argv[at]);
    if (found == ':')
      return eddy_fail(-EINVAL, "%s needs a value", argv[at]);
    if (found != OPERAND) {
      EDDY_TRY(set(call, setting_of(found), optarg));
    } else if (chosen->traits & TAKES_NUMBERS) {
      EDDY_TRY(cli_options_number(optarg));
      argv[call->operand_count++] = optarg;
    } else if (chosen->traits & TAKES_ITEMS && !call->operand_count && !strstr(optarg, "://")) {
      argv[call->operand_count++] = optarg;
    } else if (chosen->traits & TAKES_COMMAND && !call->command) {
      return refuse_loose_command();
    } else {
      return eddy_fail(-EINVAL, "%s does not expect '%s'", chosen->name, shown(optarg).text);
    }
  }
  return 0;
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
  EDDY_TRY(check_conflicts(call));
  if (!(call->subcommand->traits & TAKES_COMMAND))
    return call->command ? eddy_fail(-EINVAL, "%s takes no command", call->subcommand->name) : 0;
  if (call->command && call->handler)
    return eddy_fail(-EINVAL, "give either --handler or a command");
  return call->command || call->handler ? 0 : refuse_loose_command();
}

int cli_options_parse(invocation *call, int argc, char **argv) {
  bool wants_help = argc > 1 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") ||
                                 !strcmp(argv[1], "help"));
  const char *name = argc > 1 + wants_help ? argv[1 + wants_help] : NULL;
  if (!name) {
    print_overview(wants_help ? stdout : stderr);
    return wants_help ? 1 : eddy_fail(-EINVAL, "name a subcommand");
  }
  const subcommand *chosen = cli_subcommands;
  while (chosen->name && strcmp(chosen->name, name) != 0)
    chosen++;
  if (!chosen->name)
    return refuse_subcommand(name);
  if (wants_help) {
    print_help(chosen);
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
  return read_options(call, dashes - 1, argv + 1) ?: check_command(call);
}

/* Reading the command line of eddy run, and printing its help. */
#include "options.h"

#include "../commands.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* Options that are only checked here, or not even that, the host reads from process.execArgv. */
enum { FOR_HOST = 256, PROFILE, MEMORY_LIMIT, EXPLAIN, STALL, METRICS, TRACE };

static const char *const PROFILES[] = {
    [EDDY_JS_NODE] = "node", [EDDY_JS_NODE10] = "node10", [EDDY_JS_BROWSER] = "browser", NULL};
static const char *const INPUT_TYPES[] = {"commonjs", "module", NULL};
static const char *const REJECTION_MODES[] = {"throw", "strict", "warn", "warn-with-error-code",
                                              "none",  NULL};

static const struct setting {
  const char *name;
  int id; /* the letter, if it has one */
  const char *value, *help;
  const char *const *choices;
} SETTINGS[] = {
    {"eval", 'e', "CODE", .help = "Run CODE"},
    {"print", 'p', "CODE", .help = "Run CODE and print its value"},
    {"require", 'r', "MODULE", .help = "Load a CommonJS module first"},
    {"import", FOR_HOST, "MODULE", .help = "Load an ES module first"},
    {"input-type", FOR_HOST, .choices = INPUT_TYPES, .help = "What CODE or standard input is"},
    {"conditions", 'C', "NAME", .help = "Match this too in a package's exports and imports"},
    {"profile", PROFILE, .choices = PROFILES,
     .help = "Whose order of callbacks to follow (default: node)"},
    {"memory-limit", MEMORY_LIMIT, "MIB", .help = "Fail once the heap would pass this size"},
    {"max-old-space-size", MEMORY_LIMIT, "MIB", .help = "Node's name for --memory-limit"},
    {"unhandled-rejections", FOR_HOST, .choices = REJECTION_MODES,
     .help = "What a rejection with no handler does (default: throw)"},
    {"no-warnings", FOR_HOST, .help = "Print no process warnings"},
    {"no-deprecation", FOR_HOST, .help = "Print no deprecation warnings"},
    {"throw-deprecation", FOR_HOST, .help = "Throw deprecation warnings"},
    {"trace-warnings", FOR_HOST, .help = "Print each warning's stack"},
    {"expose-gc", FOR_HOST, .help = "Define gc()"},
    {"explain", EXPLAIN, .help = "Print each callback, and the line that scheduled it"},
    {"stall", STALL, "MS", .help = "Print the stack of a callback that has run this long"},
    {"metrics", METRICS, .help = "Print the loop's delay, busy share and depths at the end"},
    {"trace", TRACE, "FILE", .help = "Write a Chrome trace, for Perfetto, to FILE"},
    {"version", 'v', .help = "Print the version"},
    {"help", 'h', .help = "Print this help"},
};

enum { SETTING_COUNT = sizeof SETTINGS / sizeof *SETTINGS, HELP_COLUMN = 25 };

static int print_choices(FILE *out, const char *const *choices) {
  int width = 0;
  for (int i = 0; choices && choices[i]; i++)
    width += fprintf(out, "%c%s", i ? '|' : ' ', choices[i]);
  return width;
}

/* The man pages and the completions are made from this text. */
static void print_help(void) {
  puts("Usage: eddy run [OPTION...] FILE [ARG...]\n"
       "       eddy run [OPTION...] -e CODE [ARG...]\n"
       "       eddy run [OPTION...] [- [ARG...]]\n\n"
       "Run a JavaScript program.\n\n"
       "Options:");
  for (const struct setting *option = SETTINGS; option < SETTINGS + SETTING_COUNT; option++) {
    int width = option->id < FOR_HOST ? printf("  -%c, ", option->id) : printf("  ");
    width += printf("--%s%s%s", option->name, option->value ? " " : "", option->value ?: "");
    width += print_choices(stdout, option->choices);
    bool fits = width + 2 <= HELP_COLUMN;
    printf("%s%*s%s\n", fits ? "" : "\n", HELP_COLUMN - (fits ? width : 0), "", option->help);
  }
  puts("\nThe program is a CommonJS or ES module, as for Node 20. Without FILE or CODE, it comes\n"
       "from standard input. Diagnosis goes to standard error, and SIGUSR1 prints what keeps the\n"
       "program running.\n\n"
       "Environment:\n"
       "  NODE_OPTIONS  Node's options; one that eddy lacks, or cannot load, gives a warning\n\n"
       "Exit status:\n"
       "  0   The program ended, and set no other status\n"
       "  1   It threw, left a rejection unhandled, or passed --memory-limit\n"
       "  7   Its uncaughtException listener threw\n"
       "  9   The command line is wrong\n"
       "  13  Its top-level await can never end\n\n"
       "Examples:\n"
       "  eddy run app.js --port 8080\n"
       "  eddy run -p 'require(\"crypto\").hash(\"sha256\", \"eddy\")'\n"
       "  eddy run --stall 100 --metrics server.js\n"
       "  eddy run --explain --profile browser order.js");
}

__attribute__((format(printf, 1, 2))) static int refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("eddy: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\nTry `eddy run --help`.\n", stderr);
  va_end(arguments);
  return EDDY_CLI_BAD_USAGE;
}

/* Suggests, among the options of about the same length, the one that begins most alike. */
static int refuse_option(const char *word) {
  const char *typed = word + strspn(word, "-"), *closest = NULL;
  int size = (int)strcspn(typed, "="), most_alike = 2;
  for (const struct setting *option = SETTINGS; option < SETTINGS + SETTING_COUNT; option++) {
    int alike = 0;
    while (alike < size && typed[alike] == option->name[alike])
      alike++;
    if (alike > most_alike && abs(size - (int)strlen(option->name)) <= 2) {
      most_alike = alike;
      closest = option->name;
    }
  }
  if (!closest)
    return refuse("unsupported option: %s", word);
  if (typed == word + 2 && most_alike == size && !closest[size])
    return refuse("--%s takes no value", closest);
  return refuse("unsupported option: %s; did you mean --%s?", word, closest);
}

static int index_of(const char *text, const char *const *choices) {
  for (int i = 0; choices[i]; i++) {
    if (!strcmp(text, choices[i]))
      return i;
  }
  return -1;
}

static int refuse_choice(const struct setting *option, const char *text) {
  fprintf(stderr, "eddy: --%s takes", option->name);
  print_choices(stderr, option->choices);
  fprintf(stderr, ", not '%s'\n", text);
  return EDDY_CLI_BAD_USAGE;
}

static int parse_memory_limit(const char *text, size_t *limit) {
  char *end;
  long long mebibytes = strtoll(text, &end, 10);
  if (*end || mebibytes < 1 || __builtin_mul_overflow(mebibytes, MIB, limit))
    return refuse("the memory limit must be a positive number of MiB: %s", text);
  return 0;
}

static int parse_stall(const char *text, eddy_time *limit) {
  char *end;
  long long milliseconds = strtoll(text, &end, 10);
  if (*end || milliseconds < 1 || __builtin_mul_overflow(milliseconds, EDDY_MS(1), limit))
    return refuse("--stall needs a positive whole number of milliseconds: %s", text);
  return 0;
}

/* Node's users also write -pe CODE and -p -e CODE, where the code is one argument further on. */
static const char *code_of(int argc, char **argv, int at) {
  bool doubled = !strcmp(argv[at], "-pe") || !strcmp(optarg, "-e");
  return doubled && optind < argc ? argv[optind++] : optarg;
}

int eddy_cli_run_options(int argc, char **argv, invocation *run) {
  struct option known[SETTING_COUNT + 1] = {0};
  for (int i = 0; i < SETTING_COUNT; i++) {
    const struct setting *option = &SETTINGS[i];
    known[i] = (struct option){option->name, option->value || option->choices, NULL, option->id};
  }
  int status = 0;
  while (status == 0) {
    int at = optind, index = -1;
    int option = getopt_long(argc, argv, "+:e:p:r:C:hv", known, &index);
    /* getopt accepts abbreviations, which the host would not recognise. */
    if (index >= 0 && strcspn(argv[at] + 2, "=") != strlen(SETTINGS[index].name))
      return refuse_option(argv[at]);
    if (index >= 0 && SETTINGS[index].choices && index_of(optarg, SETTINGS[index].choices) < 0)
      return refuse_choice(&SETTINGS[index], optarg);
    switch (option) {
    case -1:
      return 0;
    case 'e':
    case 'p':
      run->code = code_of(argc, argv, at);
      break;
    case PROFILE:
      run->options.profile = index_of(optarg, PROFILES);
      break;
    case MEMORY_LIMIT:
      status = parse_memory_limit(optarg, &run->options.memory_limit);
      break;
    case EXPLAIN:
      run->diagnosis.explain = true;
      break;
    case STALL:
      status = parse_stall(optarg, &run->diagnosis.stall);
      break;
    case METRICS:
      run->diagnosis.metrics = true;
      break;
    case TRACE:
      run->diagnosis.trace = optarg;
      break;
    case 'h':
      print_help();
      exit(EXIT_SUCCESS);
    case 'v':
      puts("eddy " EDDY_VERSION);
      exit(EXIT_SUCCESS);
    case ':':
      return refuse("this option needs a value: %s", argv[at]);
    case '?':
      return refuse_option(argv[at]);
    default:
      break;
    }
  }
  return status;
}

/* eddy run: a JavaScript program, from a file, the command line or standard input. */
#include "commands.h"
#include "diagnosis.h"

#include <eddy/job.h>
#include <eddy/js.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
/* Room for about as many nested calls as Node allows. */
#define SCRIPT_STACK_SIZE (16 * MIB)
#define STACK_MARGIN MIB

static const char HELP[] =
    "Usage: eddy run [OPTION...] FILE [ARG...]\n"
    "       eddy run [OPTION...] -e CODE [ARG...]\n"
    "       eddy run [OPTION...] [- [ARG...]]       reads the program from standard input\n\n"
    "Options:\n"
    "  -e, --eval CODE         Run CODE\n"
    "  -p, --print CODE        Run CODE and print its value\n"
    "  -r, --require MODULE    Load a CommonJS module first\n"
    "  --import MODULE         Load an ES module first\n"
    "  --input-type TYPE       Treat CODE or standard input as commonjs or module\n"
    "  -C, --conditions NAME   Match this condition too in a package's exports and imports\n"
    "  --profile NAME          Order callbacks as node (the default), node10 or browser does\n"
    "  --memory-limit MIB      Fail once the heap would pass this size\n"
    "                          (also --max-old-space-size)\n"
    "  --unhandled-rejections MODE\n"
    "                          throw (the default), strict, warn, warn-with-error-code or none\n"
    "  --no-warnings, --no-deprecation, --throw-deprecation, --trace-warnings, --expose-gc\n"
    "                          As on Node\n"
    "  -v, --version           Print the version\n\n"
    "Diagnosis, on standard error (SIGUSR1 prints what keeps the script running):\n"
    "  --explain               Print each callback as it runs, and the line that scheduled it\n"
    "  --stall MS              Print the stack of a callback that has run for this long\n"
    "  --metrics               Print the loop's delay, busy share and depths at the end\n"
    "  --trace FILE            Write a Chrome trace, for Perfetto, to FILE\n";

/* Options that are only checked here, or not even that, the host reads from process.execArgv. */
enum {
  FOR_HOST = 256,
  PROFILE,
  MEMORY_LIMIT,
  INPUT_TYPE,
  REJECTIONS,
  EXPLAIN,
  STALL,
  METRICS,
  TRACE
};

static const struct option OPTIONS[] = {
    {"eval", required_argument, NULL, 'e'},
    {"print", required_argument, NULL, 'p'},
    {"require", required_argument, NULL, FOR_HOST},
    {"import", required_argument, NULL, FOR_HOST},
    {"input-type", required_argument, NULL, INPUT_TYPE},
    {"conditions", required_argument, NULL, FOR_HOST},
    {"unhandled-rejections", required_argument, NULL, REJECTIONS},
    {"no-warnings", no_argument, NULL, FOR_HOST},
    {"no-deprecation", no_argument, NULL, FOR_HOST},
    {"throw-deprecation", no_argument, NULL, FOR_HOST},
    {"trace-warnings", no_argument, NULL, FOR_HOST},
    {"expose-gc", no_argument, NULL, FOR_HOST},
    {"profile", required_argument, NULL, PROFILE},
    {"memory-limit", required_argument, NULL, MEMORY_LIMIT},
    {"max-old-space-size", required_argument, NULL, MEMORY_LIMIT},
    {"explain", no_argument, NULL, EXPLAIN},
    {"stall", required_argument, NULL, STALL},
    {"metrics", no_argument, NULL, METRICS},
    {"trace", required_argument, NULL, TRACE},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
    {0},
};

typedef struct invocation {
  eddy_js_options options;
  diagnosis diagnosis;
  const char *code;
} invocation;

__attribute__((format(printf, 1, 2))) static int refuse(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("eddy: ", stderr);
  vfprintf(stderr, format, arguments);
  fputs("\nTry `eddy run --help`.\n", stderr);
  va_end(arguments);
  return EDDY_CLI_BAD_USAGE;
}

static const char *const PROFILES[] = {
    [EDDY_JS_NODE] = "node", [EDDY_JS_NODE10] = "node10", [EDDY_JS_BROWSER] = "browser", NULL};
static const char *const INPUT_TYPES[] = {"commonjs", "module", NULL};
static const char *const REJECTION_MODES[] = {"throw", "strict", "warn", "warn-with-error-code",
                                              "none",  NULL};

static int index_of(const char *text, const char *const *choices) {
  for (int i = 0; choices[i]; i++) {
    if (!strcmp(text, choices[i]))
      return i;
  }
  return -1;
}

static int check_choice(const char *option, const char *text, const char *const *choices) {
  if (index_of(text, choices) >= 0)
    return 0;
  return refuse("invalid value for --%s: %s", option, text);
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

/* Returns 0, or an exit status. */
static int parse_options(int argc, char **argv, invocation *run) {
  int status = 0;
  while (status == 0) {
    int at = optind, index = -1;
    int option = getopt_long(argc, argv, "+:e:p:r:C:hv", OPTIONS, &index);
    /* getopt accepts abbreviations, which the host would not recognise. */
    if (index >= 0 && strcspn(argv[at] + 2, "=") != strlen(OPTIONS[index].name))
      option = '?';
    switch (option) {
    case -1:
      return 0;
    case 'e':
    case 'p':
      run->code = code_of(argc, argv, at);
      break;
    case PROFILE:
      run->options.profile = index_of(optarg, PROFILES);
      status = check_choice(OPTIONS[index].name, optarg, PROFILES);
      break;
    case INPUT_TYPE:
      status = check_choice(OPTIONS[index].name, optarg, INPUT_TYPES);
      break;
    case REJECTIONS:
      status = check_choice(OPTIONS[index].name, optarg, REJECTION_MODES);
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
    case 'v':
      fputs(option == 'h' ? HELP : "eddy " EDDY_VERSION "\n", stdout);
      exit(EXIT_SUCCESS);
    case ':':
      return refuse("this option needs a value: %s", argv[at]);
    case '?':
      return refuse("unsupported option: %s", argv[at]);
    default:
      break;
    }
  }
  return status;
}

/* The main thread's stack grows up to whatever the limit is at the time. */
static size_t reserve_stack(void) {
  const size_t wanted = SCRIPT_STACK_SIZE + STACK_MARGIN;
  struct rlimit limit = {.rlim_cur = 2 * STACK_MARGIN};
  if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur < wanted) {
    struct rlimit raised = {limit.rlim_max < wanted ? limit.rlim_max : wanted, limit.rlim_max};
    if (setrlimit(RLIMIT_STACK, &raised) == 0)
      limit = raised;
  }
  if (limit.rlim_cur >= wanted)
    return SCRIPT_STACK_SIZE;
  return limit.rlim_cur > 2 * STACK_MARGIN ? limit.rlim_cur - STACK_MARGIN : limit.rlim_cur / 2;
}

/* The kernel frees a process much faster than the runtime can be taken apart. */
static void end_process(int status, void *data) {
  eddy_flush_now();
  _exit(eddy_cli_diagnosis_finish(data, status));
}

int eddy_cli_run(int argc, char **argv) {
  invocation run = {.options = {.forkable = true, .on_exit = end_process, .data = &run.diagnosis}};
  int status = parse_options(argc, argv, &run);
  if (status != 0)
    return status;
  int option_count = optind - 1 - (optind > 1 && !strcmp(argv[optind - 1], "--"));
  char *host_arguments[option_count + 1];
  memcpy(host_arguments, argv + 1, option_count * sizeof *argv);
  host_arguments[option_count] = NULL;
  const char *file = run.code || optind == argc || !strcmp(argv[optind], "-") ? NULL : argv[optind];
  run.options.host_arguments = host_arguments;
  run.options.arguments = argv + optind + (file != NULL);
  run.options.stack_size = reserve_stack();

  /* As on Node, a closed pipe is the script's EPIPE, and a full file its EFBIG. */
  signal(SIGPIPE, SIG_IGN);
  signal(SIGXFSZ, SIG_IGN);

  eddy_loop *loop;
  eddy_js *js;
  if ((status = eddy_loop_new(NULL, &loop)) < 0 ||
      (status = eddy_cli_diagnosis_start(&run.diagnosis)) < 0 ||
      (status = eddy_js_new(&run.options, &js)) < 0)
    return eddy_cli_fail(status);
  if (run.code)
    eddy_js_run_source(js, "[eval]", run.code, strlen(run.code));
  else
    eddy_js_run_file(js, file);
  /* This returns only for a failure outside the script, which the loop has printed. */
  eddy_js_wait(js);
  end_process(EXIT_FAILURE, &run.diagnosis);
  return EXIT_FAILURE;
}

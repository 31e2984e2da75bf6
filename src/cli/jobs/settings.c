/* Every option, and writing out again those that were given. */
#include "options.h"

#define AT(field) offsetof(invocation, field)
#define TRIES (TAKES_ITEMS | TAKES_COMMAND)
#define LONGEST EDDY_SECONDS(10 * 365 * 86400)

const setting cli_settings[] = {
    {"jobs", 'j', TAKES_COMMAND, AT(jobs), SLOTS, "N",
     "Jobs at once, or N% of the cores; also -P (default: one a core or worker)", .least = 1,
     .most = 1000000, .also = SPELLINGS("-P", "--max-procs", "--maxprocs")},
    {"null", '0', TAKES_ITEMS, AT(nul_separated), FLAG, .help = "Items end with NUL, not newline"},
    {"replace", 'I', TAKES_COMMAND, AT(item_placeholder), TEXT, "TEXT",
     .help = "TEXT stands for the item, and braces are plain text"},
    {"max-args", 'n', IS_RUN, AT(group_size), INTEGER, "N",
     "Give each command N items; with 0, run it for each item without it", .least = 0,
     .most = LARGEST,
     .also = SPELLINGS("-N", "--maxargs", "--max-replace-args", "--maxreplaceargs")},
    {"colsep", 0, IS_RUN, AT(separator), TEXT, "SEP",
     .help = "Split lines into columns at this text, in which \\t is a tab",
     .also = SPELLINGS("-C", "--col-sep")},
    {"csv", 0, IS_RUN, AT(csv), FLAG, .help = "Read CSV, with commas or semicolons"},
    {"tsv", 0, IS_RUN, AT(tsv), FLAG, .help = "Read the same with tabs"},
    {"jsonl", 0, IS_RUN, AT(jsonl), FLAG, .help = "Read a JSON object or array a line"},
    {"header", 0, IS_RUN, AT(header), FLAG, .help = "The first row names the columns"},
    {"keep-order", 'k', IS_RUN, AT(keep_order), FLAG,
     .help = "Print the outputs in the order of the input (default)",
     .also = SPELLINGS("--keeporder")},
    {"unordered", 0, IS_RUN, AT(unordered), FLAG, .help = "Print each output when its job ends",
     .also = SPELLINGS("--no-keep-order", "--nokeeporder", "--no-k", "--nok")},
    {"line-buffer", 0, IS_RUN, AT(line_buffer), FLAG, .help = "Print whole lines as they come",
     .also = SPELLINGS("--lb", "--linebuffer", "--line-buffered", "--linebuffered")},
    {"tag", 0, IS_RUN | IS_RESULTS, AT(tag), FLAG,
     .help = "Start each line with its item and a tab"},
    {"quiet", 0, TAKES_COMMAND, AT(quiet), FLAG, .help = "Print no line for a failed attempt"},
    {"halt", 0, IS_RUN, AT(halt), HALT, "RULE",
     .help = "now,fail=N or soon,fail=N: stop once N jobs, or N%, have failed",
     .also = SPELLINGS("--halt-on-error", "--haltonerror")},
    {"dry-run", 0, IS_RUN, AT(dry_run), FLAG, .help = "Print the commands, and run none",
     .also = SPELLINGS("--dryrun", "--dr")},
    {"resume", 0, IS_RUN, AT(resume), FLAG, .help = "Reuse the results of the last equal run"},
    {"fresh", 0, IS_RUN, AT(fresh), FLAG,
     .help = "Run every item, even if the last equal run was interrupted"},
    {"drain", 0, IS_WORK, AT(drain), FLAG, .help = "Exit once every job has ended"},
    {"workers", 0, TAKES_COMMAND, AT(workers), INTEGER, "N",
     "Start the command N times, and exchange JSON lines with it", .least = 1, .most = 10000},
    {"handler", 0, TAKES_COMMAND, AT(handler), TEXT, "FILE",
     .help = "Call this JavaScript module's function instead of a command"},
    {"retries", 0, TRIES, AT(retries), INTEGER, "N",
     "Further attempts after a failure (default: 0)", .least = 0, .most = LARGEST},
    {"backoff", 0, TRIES, AT(backoff), DURATION, "TIME",
     "Wait before the first retry, then doubled (default: 1s)", .least = 1, .most = LONGEST},
    {"timeout", 0, TRIES, AT(timeout), DURATION, "TIME", "Fail an attempt that takes longer",
     .least = 0, .most = LONGEST},
    {"grace", 0, TAKES_COMMAND, AT(grace), DURATION, "TIME",
     "How long jobs may go on after a signal (default: 30s)", .least = 0, .most = LONGEST},
    {"lease", 0, TAKES_COMMAND, AT(lease), DURATION, "TIME",
     "How long jobs stay ours without contact (default: 15s)", .least = 0, .most = LONGEST},
    {"max-output", 0, TAKES_COMMAND, AT(output_limit), SIZE, "SIZE",
     "Fail a job that prints more (default: 16M; at most 256M)", .least = 1,
     .most = EDDY_JOBS_OUTPUT_MAX},
    {"priority", 0, IS_ADD, AT(priority), INTEGER, "N", "Higher runs first (default: 0)",
     .least = -LARGEST, .most = LARGEST},
    {"delay", 0, IS_ADD, AT(delay), DURATION, "TIME", "Start no sooner than this", .least = 0,
     .most = LONGEST},
    {"unique", 0, IS_ADD, AT(unique), FLAG,
     .help = "Make each item its job's id, and add no id twice"},
    {"rate", 0, IS_RUN | IS_LIMIT, AT(rate), RATE, "N[/TIME]",
     "Most starts a second, or in TIME, across all workers", .least = 0, .most = LARGEST},
    {"concurrency", 0, IS_LIMIT, AT(concurrency), INTEGER, "N", "Most jobs running at once",
     .least = 0, .most = LARGEST},
    {"keep", 0, IS_LIMIT, AT(keep), INTEGER, "N", "Most done jobs to keep", .least = 0,
     .most = LARGEST},
    {"keep", 0, IS_RUN, AT(keep_printed), INTEGER, "N",
     "Keep only the last N of the results that have been printed", .least = 1, .most = LARGEST},
    {"keep-failed", 0, IS_LIMIT, AT(keep_failed), INTEGER, "N",
     "Most failed and cancelled jobs to keep", .least = 0, .most = LARGEST},
    {"json", 0, IS_STATUS | IS_RESULTS, AT(json), FLAG, .help = "Print JSON, one object a line"},
    {"follow", 0, IS_RESULTS, AT(follow), FLAG, .help = "Wait for the jobs that have not ended"},
    {"done", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(done), FLAG,
     .help = "Choose jobs that are done"},
    {"failed", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(failed), FLAG, .help = "Choose failed jobs"},
    {"cancelled", 0, IS_RESULTS | IS_RETRY | IS_CLEAN, AT(cancelled), FLAG,
     .help = "Choose cancelled jobs"},
    {"older-than", 0, IS_CLEAN, AT(older_than), DURATION, "TIME",
     "Choose jobs that ended at least this long ago", .least = 0, .most = LONGEST},
    {"port", 0, IS_DASHBOARD, AT(port), INTEGER, "N", "Listen here (default: any free port)",
     .least = 0, .most = UINT16_MAX},
    {"store", 0, 0, AT(store_option), TEXT, "PATH|URL",
     .help = "A SQLite file or redis[s]:// (default: $EDDY_STORE, or the folder's)"},
    {"queue", 0, 0, AT(queue_name), TEXT, "NAME", .help = "The queue in that store"},
    {"arg-file", 'a', TAKES_ITEMS, .kind = INPUT_FILE, .also = SPELLINGS("--argfile")},
    {"no-run-if-empty", 'r', IS_RUN, .kind = IGNORED, .also = SPELLINGS("--norunifempty")},
    {"quote", 'q', IS_RUN, .kind = IGNORED},
    {"group", 0, IS_RUN, .kind = IGNORED},
    {"gnu", 0, IS_RUN, .kind = IGNORED},
    {"plain", 0, IS_RUN, .kind = IGNORED},
    {"will-cite", 0, IS_RUN, .kind = IGNORED,
     .also = SPELLINGS("--willcite", "--no-notice", "--nonotice", "--nn")},
    {0},
};

_Static_assert(COUNT(cli_settings) <= MOST_OPTIONS, "an invocation has room for every option");

void cli_options_repeat(const invocation *call, FILE *out) {
  static const size_t LEFT_OUT[] = {AT(store_option), AT(queue_name), AT(fresh), AT(resume)};
  for (size_t i = 0; cli_settings[i].name; i++) {
    bool repeated = call->given[i];
    for (size_t j = 0; j < COUNT(LEFT_OUT); j++)
      repeated &= cli_settings[i].offset != LEFT_OUT[j];
    if (repeated)
      fprintf(out, " --%s", cli_settings[i].name);
    if (repeated && takes_value(&cli_settings[i]))
      cli_put_word(out, call->given[i]);
  }
  fputs(call->command ? " --" : "", out);
  for (char *const *word = call->command; word && *word; word++)
    cli_put_word(out, *word);
}

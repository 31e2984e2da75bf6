/* The subcommands, and what their help says. */
#include "command.h"
#include "location.h"

#define COMMAND_RULES                                                                              \
  "{} in an argument becomes the item. With no placeholder, the item is the last argument.\n"      \
  "{.} is the item without its extension, {/} without its folder, {/.} without both, and {//}\n"   \
  "its folder. {#} is the job's number, and {%} its slot, from 1 to -j. No shell is involved.\n"   \
  "The first Ctrl-C or SIGTERM lets running jobs finish; a second hands them back.\n\n"            \
  "With --workers, the command reads lines such as {\"id\":1,\"item\":\"text\"}, and writes and\n" \
  "flushes {\"id\":1,\"output\":\"text\"} or {\"id\":1,\"error\":\"why\"} for each, in any "       \
  "order.\n"                                                                                       \
  "If -j is above --workers, it may also read {\"id\":1,\"cancel\":true}.\n\n"

#define RESULTS_LIFE "Results are kept for " EDDY_QUOTE(RUN_LIFE_DAYS) " days.\n\n"

#define READS (ONLY_READS | NEEDS_STORE)
#define CHANGES (NEEDS_STORE | NEEDS_QUEUE)

const subcommand cli_subcommands[] = {
    {"run", cli_command_run, IS_RUN | TAKES_ITEMS | TAKES_COMMAND,
     "[FILE] [OPTION...] -- COMMAND [ARG...] [::: ITEM...]",
     "Run a command for each line, and print the outputs in order",
     "Without FILE or :::, the lines come from standard input, and jobs start as they arrive.\n"
     "Columns, and several ::: for all combinations, give {1}, {2} and so on, and a header or\n"
     "JSON gives {name}. Every line runs, every time. With --resume, lines that the last equal "
     "run\n"
     "has done are skipped, wherever they have moved, and their stored output is "
     "printed.\n" RESULTS_LIFE COMMAND_RULES "Examples:\n"
     "  eddy jobs run urls.txt -j 32 --retries 3 -- curl -fsS {} > pages.txt\n"
     "  find . -name '*.wav' -print0 | eddy jobs run -0 -- flac --silent\n"
     "  eddy jobs run --halt soon,fail=1 -- convert {} {.}.png ::: *.jpg\n"
     "  eddy jobs run pages.csv --csv --header -- curl -fsS {url} -o {file}\n"
     "  eddy jobs run files.txt -- sh -c 'gzip < \"$1\" | wc -c' sh {}\n"
     "  eddy jobs run prompts.txt -j 10000 --workers 4 -- python3 worker.py\n"
     "  eddy jobs run urls.txt -j 500 --handler fetch.js\n"},
    {"add", cli_command_add, IS_ADD | TAKES_ITEMS, "[FILE] [OPTION...]", "Add a job for each line",
     "Without FILE, the lines come from standard input. None is added before all are read.\n\n"
     "Examples:\n"
     "  eddy jobs add urls.txt\n"
     "  seq 1000 | eddy jobs add --store redis://10.0.0.5 --queue pages --priority 5\n"},
    {"work", cli_command_work, IS_WORK | TAKES_COMMAND, "[OPTION...] -- COMMAND [ARG...]",
     "Work a queue's jobs, and store their output",
     COMMAND_RULES "Examples:\n"
                   "  eddy jobs work -j 8 --drain -- ./process {}\n"
                   "  eddy jobs work --store redis://10.0.0.5 --queue pages --handler page.js\n"},
    {"status", cli_command_status, IS_STATUS | READS, "[OPTION...]",
     "Show counts, rate, ETA and time taken",
     "Examples:\n"
     "  eddy jobs status\n"
     "  eddy jobs status --json | jq .failed\n"},
    {"results", cli_command_results, IS_RESULTS | TAKES_NUMBERS | READS | NEEDS_QUEUE,
     "[NUMBER...] [OPTION...]", "Print the jobs' output in the order of the input",
     "The exit status is 1 if plain output leaves out jobs that have not ended.\n\n"
     "Examples:\n"
     "  eddy jobs results > out.txt\n"
     "  eddy jobs results --failed --json | jq -r .item\n"},
    {"wait", cli_command_wait, READS | NEEDS_QUEUE, "[OPTION...]", "Wait until every job has ended",
     "The exit status is 1 if a job failed or was cancelled.\n\n"
     "Example:\n"
     "  eddy jobs wait && eddy jobs results > out.txt\n"},
    {"retry", cli_command_retry, IS_RETRY | TAKES_NUMBERS | CHANGES, "[NUMBER...] [OPTION...]",
     "Make failed jobs wait for a worker again",
     "Examples:\n"
     "  eddy jobs retry\n"
     "  eddy jobs retry 17 42 --queue pages\n"},
    {"cancel", cli_command_cancel, TAKES_NUMBERS | CHANGES, "[NUMBER...] [OPTION...]",
     "Cancel waiting and running jobs, on any machine",
     "Without numbers it cancels all of them. `eddy jobs results --json` shows the numbers.\n\n"
     "Examples:\n"
     "  eddy jobs cancel --queue pages\n"
     "  eddy jobs cancel 17\n"},
    {"pause", cli_command_pause, 0, "[OPTION...]",
     "Have workers finish their jobs and take no more",
     "Example:\n"
     "  eddy jobs pause --queue pages\n"},
    {"resume", cli_command_resume, CHANGES, "[OPTION...]", "Undo a pause",
     "Example:\n"
     "  eddy jobs resume --queue pages\n"},
    {"limit", cli_command_limit, IS_LIMIT, "[OPTION...]", "Set limits that hold across all workers",
     "A limit is stored with the queue, and 0 removes it. --keep spares failures.\n\n"
     "Example:\n"
     "  eddy jobs limit --rate 600/m --concurrency 50 --keep 100000\n"},
    {"clean", cli_command_clean, IS_CLEAN | TAKES_NUMBERS | CHANGES, "[NUMBER...] [OPTION...]",
     "Delete ended jobs and their output",
     "It also deletes the jobs of lines that are no longer in a run's input.\n\n"
     "Examples:\n"
     "  eddy jobs clean\n"
     "  eddy jobs clean --done --older-than 7d\n"},
    {"dashboard", cli_command_dashboard, IS_DASHBOARD | READS, "[OPTION...]",
     "Serve a page with progress, workers and failures",
     "It listens on loopback, and prints a URL whose token is needed to see the page.\n\n"
     "Example:\n"
     "  eddy jobs dashboard --port 8080\n"},
    {0},
};

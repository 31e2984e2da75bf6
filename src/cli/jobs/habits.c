/* The options of GNU parallel and xargs that run does not take, and what to do instead. Those that
 * it takes are in settings.c. docs/jobs-parallel.md has both, and a test compares it with this. */
#include "options.h"

const habit cli_habits[] = {
    /* Input */
    {SPELLINGS("-d", "--delimiter"), LACKED,
     "Items end with a newline already, or with -0 with NUL. For another character: "
     "tr , '\\0' | eddy jobs run -0 ..."},
    {SPELLINGS("-L", "-l", "--max-lines", "--maxlines"), LACKED,
     "A line is one item, and -n N gives a command N of them. To split a line at spaces, use "
     "--colsep ' '"},
    {SPELLINGS("-X", "-m", "--xargs"), LACKED,
     "Use -n with a large number, such as -n 1000. A group ends early if it would be too long"},
    {SPELLINGS("-s", "-x", "--max-chars", "--maxchars", "--exit", "--show-limits", "--showlimits"),
     NEEDLESS, "a command gets one item, and a group for -n ends before it passes 128 KiB"},
    {SPELLINGS("-E", "-e", "--eof"), LACKED,
     "Cut the input first: sed '/^END$/Q' | eddy jobs run ..."},
    {SPELLINGS("--link", "--xapply"), LACKED,
     "To pair two lists, make them columns: paste a.txt b.txt | eddy jobs run --colsep '\\t' ..."},
    {SPELLINGS("--arg-sep", "--argsep", "--arg-file-sep", "--argfilesep"), LACKED,
     "Items follow :::, or are the lines of a file that is named before the --"},
    {SPELLINGS("--skip-first-line", "--skipfirstline"), LACKED,
     "Use --header if that line names columns, or else: tail -n +2 | eddy jobs run ..."},
    {SPELLINGS("--trim"), LACKED,
     "Items and cells are passed as they are, so trim them first, as with sed"},
    {SPELLINGS("--shuf"), LACKED, "Shuffle the input first: shuf | eddy jobs run ..."},
    {SPELLINGS("--filter"), LACKED, "Filter the input first, as with grep or awk"},
    {SPELLINGS("--pipe", "--spreadstdin", "--pipe-part", "--pipepart", "--block", "--block-size",
               "--blocksize", "--block-timeout", "--bt", "--recstart", "--recend", "--regexp",
               "--remove-rec-sep", "--rrs", "--round-robin", "--roundrobin", "--round", "--cat",
               "--fifo", "--tee", "--shard", "--bin", "--group-by"),
     LACKED,
     "Commands get no standard input. Cut it into files with split -C 10M, and run a command for "
     "each file. Or use --workers, which read the items as JSON lines"},

    /* The command */
    {SPELLINGS("-i"), NEEDLESS, "{} stands for the item already, and -I TEXT chooses another text"},
    {SPELLINGS("--plus", "--rpl", "--parens", "--extensionreplace", "--er", "--basenamereplace",
               "--bnr", "--dirnamereplace", "--dnr", "--basenameextensionreplace", "--bner",
               "--seqreplace", "--slotreplace"),
     LACKED,
     "The placeholders are {}, {.}, {/}, {//}, {/.}, {#}, {%} and the columns. A shell can do "
     "more: -- sh -c 'echo \"${1##*.}\"' sh {}"},
    {SPELLINGS("--process-slot-var", "--processslotvar"), LACKED,
     "{%} is the slot, counted from 1: -- env SLOT={%} COMMAND {}"},
    {SPELLINGS("--workdir", "--work-dir", "--wd"), LACKED, "Use: -- env -C FOLDER COMMAND"},
    {SPELLINGS("--env", "--record-env", "--session"), NEEDLESS,
     "commands inherit the whole environment. To call a function that bash has exported: "
     "-- bash -c 'NAME \"$1\"' bash {}"},
    {SPELLINGS("--nice"), LACKED, "Commands inherit eddy's priority: nice eddy jobs run ..."},
    {SPELLINGS("-p", "--interactive"), LACKED,
     "To see the commands before they run, use --dry-run"},
    {SPELLINGS("-o", "--open-tty", "--tty", "--tmux", "--tmux-pane", "--tmuxpane"), LACKED,
     "Commands cannot use the terminal. For an editor or a prompt, use a shell's loop, or xargs "
     "-o"},
    {SPELLINGS("--shell-quote", "--shellquote"), LACKED,
     "--dry-run prints each command quoted for a shell"},

    /* Pace */
    {SPELLINGS("--delay"), LACKED, "To start one job every 2 seconds, use --rate 1/2s"},
    {SPELLINGS("--load", "--memfree", "--memsuspend", "--noswap", "--limit"), LACKED,
     "eddy does not watch the machine's load or memory, so bound the work with -j or --rate"},
    {SPELLINGS("--number-of-cpus", "--number-of-cores", "--number-of-threads",
               "--number-of-sockets", "--use-cpus-instead-of-cores",
               "--use-cores-instead-of-threads", "--use-sockets-instead-of-threads"),
     LACKED,
     "eddy counts cores as nproc does, within a container's quota. Give -j a number, or a share "
     "such as 50%"},
    {SPELLINGS("--term-seq", "--termseq"), LACKED,
     "A job that is stopped gets SIGTERM, and a second later SIGKILL. --grace is how long jobs may "
     "go on after Ctrl-C"},
    {SPELLINGS("--semaphore", "--semaphore-name", "--semaphorename", "--id", "--semaphore-timeout",
               "--st", "--fg", "--bg", "--wait"),
     LACKED,
     "Use a queue: eddy jobs add puts items in, work -j N runs them, and wait waits for them"},

    /* Output */
    {SPELLINGS("-u", "--ungroup", "--latest-line", "--latestline", "--ll"), LACKED,
     "--line-buffer prints whole lines as they come"},
    {SPELLINGS("--tagstring", "--tag-string", "--ctag", "--ctagstring", "--color", "--colour",
               "--color-failed", "--cf"),
     LACKED, "--tag starts each line with its item and a tab"},
    {SPELLINGS("-t", "-v", "--verbose"), LACKED,
     "--dry-run prints the commands without running them, and --tag shows the item of each line"},
    {SPELLINGS("--silent"), NEEDLESS,
     "commands are not printed. --quiet leaves out the lines about failures"},
    {SPELLINGS("--bar", "--eta", "--progress", "--total-jobs", "--total"), NEEDLESS,
     "a terminal shows the progress and an ETA already. From elsewhere, use eddy jobs status"},
    {SPELLINGS("--results", "--result", "--res", "--files", "--output-as-files", "--outputasfiles"),
     LACKED,
     "Each job's output is stored, and eddy jobs results prints it, also as --json. For a file "
     "each: -- sh -c 'COMMAND \"$1\" > \"$1.out\"' sh {}"},
    {SPELLINGS("--tmpdir", "--tempdir", "--compress", "--compress-program"), LACKED,
     "Outputs go to the store, which --store names. Temporary files go to $TMPDIR"},

    /* Resuming */
    {SPELLINGS("--joblog", "--jl"), NEEDLESS,
     "every run is recorded. --resume goes on from the last one, and eddy jobs results --json "
     "gives each job's exit status and duration"},
    {SPELLINGS("--resume-failed", "--resumefailed", "--retry-failed", "--retryfailed"), LACKED,
     "Use --resume, which runs the failed items as well as the unfinished ones"},

    /* Other machines */
    {SPELLINGS("-S", "-M", "--sshlogin", "--sshloginfile", "--slf", "--ssh", "--ssh-delay",
               "--sshdelay", "--controlmaster", "--filter-hosts", "--hostgroups", "--hgrp", "--sql",
               "--sql-master", "--sqlmaster", "--sql-worker", "--sqlworker", "--sql-and-worker",
               "--sqlandworker"),
     LACKED,
     "To use several machines, eddy jobs add the items to a Redis --store, and run eddy jobs work "
     "on each"},
    {SPELLINGS("--onall", "--nonall"), LACKED,
     "Make the hosts the items: eddy jobs run hosts.txt --tag -- ssh {} COMMAND"},
    {SPELLINGS("--transfer", "--transfer-file", "--transferfile", "--tf", "--return", "--trc",
               "--cleanup", "--basefile", "--bf", "--rsync-opts", "--template", "--tmpl"),
     LACKED, "eddy copies no files. Use shared storage, or a script that copies them"},

    /* The program itself */
    {SPELLINGS("-J", "--profile", "--shebang", "--hashbang", "--shebang-wrap", "--embed"), LACKED,
     "eddy reads options only from its command line, so keep them in an alias or a script"},
    {SPELLINGS("--citation", "--bibtex"), NEEDLESS, "eddy asks for no citation"},
    {SPELLINGS("-V", "--version", "--minversion"), LACKED, "Use eddy --version"},
    {0},
};

int cli_habit_refuse(const habit *self, const char *name) {
  const char *dashes = name[1] ? "--" : "-";
  if (self->verdict == NEEDLESS)
    return eddy_fail(-EINVAL, "%s%s is not needed: %s", dashes, name, self->advice);
  return eddy_fail(-EINVAL, "run lacks %s%s. %s", dashes, name, self->advice);
}

/* What the files of this layer share. */
#ifndef EDDY_INSPECT_INSPECT_H
#define EDDY_INSPECT_INSPECT_H

#include <eddy/inspect.h>
#include <eddy/lowlevel/descriptor.h>
#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/script.h>
#include <string.h>

/* Returns the loop's state of that type. On NULL, eddy__inspect_refuse() gives the failure. */
void *eddy__inspect_state(const eddy_loop_state_type *type);
int eddy__inspect_refuse(void);

/* Adds 1 or -1 to the count of tools, such as a trace, that need a script's exact lines. */
void eddy__want_exact_sites(int change);

/* Prints the stack of the running script, and returns whether there is one. Only in a snapshot. */
bool eddy__print_script_stack(FILE *out);

/* Returns the line that made a runnable, or NULL. */
const char *eddy__site_of(const eddy_runnable *runnable);

/* False for a runnable that is about to run, but will call nothing of the user's. */
bool eddy__is_callback(const eddy_runnable *runnable);

/* Prints the tree of the dump, without its heading. */
void eddy__print_tree(FILE *out);

typedef struct duration_text {
  char text[24];
} duration_text;

/* Returns, for example, "1.5 ms". */
duration_text eddy__duration(eddy_time duration);

/* Returns the phase's name, or "main" for what runs outside the turn. */
static inline const char *queue_name(eddy_phase phase) {
  return phase == EDDY_PHASE_NONE ? "main" : eddy_phase_name(phase);
}

/* Writes to standard error without stdio, so that a signal handler may call it too. If nobody
 * reads that any more, diagnosis must not end the program with SIGPIPE. */
static inline void write_diagnostic(const char *text) {
  enum { STANDARD_ERROR = 2 };
  eddy_sigpipe_guard guard;
  eddy_sigpipe_block(&guard);
  eddy_sigpipe_restore(&guard, eddy_write_blocking(STANDARD_ERROR, text, strlen(text)) == -EPIPE);
}

#define NO_REPORT "eddy: no report, as no copy of the process could make one\n"

#endif

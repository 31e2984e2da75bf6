/* How a host for another language makes diagnosis speak of its scripts. */
#ifndef EDDY_LOWLEVEL_SCRIPT_H
#define EDDY_LOWLEVEL_SCRIPT_H

#include <eddy/lowlevel/runnable.h>
#include <stdio.h>

EDDY_BEGIN_DECLS

/* Embed it. Its functions must not start or end runnables. */
typedef struct eddy_script {
  /* Returns a better site than the runnable's own, or that one. */
  const char *(*site_of)(struct eddy_script *script, const eddy_runnable *runnable);
  /* True if the runnable, which is about to run, will only put itself off. */
  bool (*postpones)(struct eddy_script *script, const eddy_runnable *runnable);
  /* Prints a line, "    at ...", for each frame of the running script, and returns whether there is
   * one. It is called in a copy of the process, taken at any instruction, and on any stack. So it
   * may do harm, and if it crashes or hangs, another copy is taken. */
  bool (*print_stack)(struct eddy_script *script, FILE *out);
  /* Set by eddy while a trace or an explanation needs the exact site of every runnable. */
  bool exact_sites;
} eddy_script;

/* Makes `script` the one of this thread's loop. NULL detaches it. Fails with -ENOMEM. */
int eddy_script_attach(eddy_script *script);

/* Returns a copy of `site` that lasts as long as this thread's loop, or NULL without memory. Equal
 * strings share one. */
const char *eddy_site_keep(const char *site);

EDDY_END_DECLS

#endif

/* The JavaScript host: Node programs on this thread's loop. Link libeddy-js.
 *
 *     eddy_js *js;
 *     EDDY_TRY(eddy_js_new(NULL, &js));
 *     eddy_js_run_file(js, "app.js");
 *     int status = eddy_js_wait(js);
 *     eddy_js_free(js);
 *
 * JavaScript runs on the loop's own stack, so a task may only call eddy_js_free(). js_host.h has
 * calls between C and scripts. */
#ifndef EDDY_JS_H
#define EDDY_JS_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

/* A runtime: one heap, one global object and all the work that its scripts have started. */
typedef struct eddy_js eddy_js;

/* Whose order of callbacks, and whose globals, scripts see. */
typedef enum eddy_js_profile {
  EDDY_JS_NODE,    /* Node 11 and later */
  EDDY_JS_NODE10,  /* ticks and microtasks wait for the end of a batch of timers or immediates */
  EDDY_JS_BROWSER, /* HTML's event loop */
} eddy_js_profile;

/* The strings are copied. Lists end with NULL. */
typedef struct eddy_js_options {
  char *const *arguments;      /* what follows the script's path in process.argv */
  char *const *host_arguments; /* process.execArgv */
  eddy_js_profile profile;
  /* This program takes the arguments of `eddy run`, so child_process.fork() may start it again.
   * Otherwise fork() needs the option `execPath`. */
  bool forkable;
  /* Bytes of heap. A large allocation past it throws, and small ones end the script with an error.
   * Default: no limit. */
  size_t memory_limit;
  /* Bytes of this thread's stack that scripts may use below the caller of eddy_js_new(), past which
   * calling throws a RangeError. The thread needs 256 KiB more. Default: 1 MiB, some 650 calls. */
  size_t stack_size;
  /* How long one callback, or the program's first run, may take on the real clock. A script that is
   * still running then is ended with an error, which it cannot catch. Default: no limit. */
  eddy_time time_limit;
  /* Receives each exception and rejection that the script has not handled. The message is its stack
   * trace, and the code its `errno` or else -ENOEXEC. If the hook returns 0, the script carries on.
   * If it passes the error on, or is NULL, that is printed and the script ends. Passing a limit is
   * told too, as -ENOMEM or -ETIMEDOUT, but ends the script either way. */
  eddy_error_handler *on_uncaught;
  /* Called when the script has ended, by process.exit(), a failure or eddy_js_wait(), perhaps with
   * its frames still on the stack. It may end the process. If it returns, or is NULL, the script
   * is unwound and its work is cancelled. */
  void (*on_exit)(int status, void *data);
  void *data; /* for both hooks; work that they start outlasts the script */
} eddy_js_options;

/* Makes a runtime on this thread's loop, which may have one at a time. The caller frees it, before
 * the loop. It belongs to no scope. Fails with -EPERM without a loop or in a task, -EBUSY if the
 * loop has a runtime, or -ENOMEM. */
int eddy_js_new(const eddy_js_options *options, eddy_js **js);

/* Cancels the runtime's work and closes what it has open. No script runs afterwards. The memory
 * goes once the loop has seen that work end, at the latest in eddy_loop_free(). NULL is allowed. */
void eddy_js_free(eddy_js *js);

/* Starts the program at `path`, a CommonJS or ES module, or with NULL the one on standard input.
 * The loop runs the rest. A failure is the script's own: unless it handles it, it is printed and
 * ends the script. The call itself fails only in a task, with -EPERM. */
int eddy_js_run_file(eddy_js *js, const char *path);

/* Like eddy_js_run_file(), for UTF-8 source text, as `node -e` does. `name` is for stack traces. */
int eddy_js_run_source(eddy_js *js, const char *name, const char *source, size_t size);

/* Runs the loop until the script ends, with the events beforeExit and exit. Returns the script's
 * exit status, from 0 to 255. Fails as eddy_loop_run() does, or with -ECANCELED if a callback
 * frees the runtime first. */
int eddy_js_wait(eddy_js *js);

EDDY_END_DECLS

#endif

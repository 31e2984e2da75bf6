/* One run of a scenario, and the verdict on it. */
#include "inject.h"

#include <eddy/task.h>
#include <fcntl.h>
#include <ftw.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

trial *_Atomic armed;
_Thread_local bool sealed = true;

static const scenario *current;
static trial *current_run;
static bool failed, explained, ended;

void record_fault(trial *run, const char *call, int code) {
  if (run->injected++)
    return;
  run->call = call;
  run->code = code;
  run->depth = backtrace(run->stack, COUNT(run->stack));
}

bool strikes(fault_kind kind, const char *call, int code) {
  trial *run = armed;
  if (!run || sealed || ++run->places[kind] != run->nth || run->kind != kind)
    return false;
  record_fault(run, call, code);
  return true;
}

void reject_run(const char *format, ...) {
  armed = NULL;
  va_list arguments;
  va_start(arguments, format);
  vdprintf(STDERR_FILENO, format, arguments);
  va_end(arguments);
  dprintf(STDERR_FILENO, "\n");
  _exit(1);
}

/* pread() is no call of eddy's, and so has no faults. */
const char *text_in(int fd) {
  static _Thread_local char text[4096];
  ssize_t size = pread(fd, text, sizeof text - 1, 0);
  EXPECT(size >= 0);
  text[size] = '\0';
  return text;
}

/* Whether the run has printed `code`: in the C library's words, or in eddy's own. */
static bool has_printed(int code) {
  static const struct {
    int code;
    const char *words;
  } wordings[] = {{ENOMEM, "out of memory"},
                  {ENOMEM, "no memory"},
                  {ENOSPC, "the disk is full"},
                  {EIO, "its disk has failed a read"},
                  {ENOSYS, "io_uring does not list"}};
  const char *text = text_in(STDERR_FILENO);
  bool found = strcasestr(text, strerror(code));
  for (size_t i = 0; i < COUNT(wordings); i++)
    found |= wordings[i].code == code && strstr(text, wordings[i].words);
  return found;
}

static bool stands_for(int code, int fault) {
  return code == fault || (code == ENOEXEC && has_printed(fault));
}

static bool explains(const eddy_error *error) {
  if (!error)
    return false;
  int code = -eddy_error_code(error);
  bool found = stands_for(code, current_run->code) || explains(eddy_error_cause(error));
  for (const int *other = current->consequences; *other; other++)
    found |= stands_for(code, *other);
  for (size_t i = 0; eddy_error_other(error, i); i++)
    found |= explains(eddy_error_other(error, i));
  return found;
}

int note_failure(eddy_error *error, void *data) {
  eddy_error_print(error, stderr);
  EXPECT(*eddy_error_message(error));
  failed = true;
  explained |= explains(error);
  return 0;
}

int note_result(int result) {
  if (result < 0) {
    eddy_error *error = eddy_error_take(result);
    note_failure(error, NULL);
    eddy_error_release(error);
  }
  return result;
}

static int stop_at_failure(eddy_error *error, void *data) {
  eddy_loop_stop(eddy_loop_current());
  return note_failure(error, data);
}

const eddy_loop_options noting_loop = {.on_uncaught = stop_at_failure,
                                       .on_unhandled_rejection = stop_at_failure};

static int run_body(void *data) {
  int result = current->task(NULL);
  ended = true;
  return result;
}

static int run_on_loop(void) {
  eddy_loop *loop;
  eddy_loop_options options = noting_loop;
  options.virtual_time = current->virtual_time;
  int result = eddy_loop_new(&options, &loop);
  if (result < 0)
    return result;
  ended = false;
  if (note_result(eddy_spawn(NULL, run_body, NULL)) == 0)
    note_result(eddy_loop_run(loop, EDDY_RUN_UNTIL_DONE));
  if (!ended && !failed)
    reject_run("hang: the loop has ended, and the task still waits");
  return eddy_loop_free(loop);
}

/* On a thread of its own, so that what libraries keep for a thread is freed with it. */
static void *run_scenario(void *data) {
  sealed = false;
  armed = current_run;
  note_result(current->run ? current->run() : run_on_loop());
  armed = NULL;
  return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  return walk->level ? remove(path) : 0;
}

void empty_folder(const char *path) {
  EXPECT(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

/* Returns false if only other libraries have kept memory, which may be a cache. */
static bool check_leftovers(int descriptors, bool strict) {
  /* A thread that never ends counts as a hang. */
  while (count_threads() > 1)
    usleep(50);
  if (count_descriptors() != descriptors)
    reject_run("leak: %d descriptors", count_descriptors() - descriptors);
  if (mapped_bytes)
    reject_run("leak: %ld mapped bytes", mapped_bytes);
  while (current->lets_children_go && waitpid(-1, NULL, 0) > 0)
    continue;
  if (waitpid(-1, NULL, WNOHANG) >= 0)
    reject_run("leak: a child process");
  leaks found = find_leaks();
  if (found.ours || (found.foreign && strict)) {
    backtrace_symbols_fd(&found.caller, 1, STDERR_FILENO);
    reject_run("leak: %zu blocks, such as one allocated there", found.ours + found.foreign);
  }
  if (found.foreign)
    forget_leaks();
  return !found.foreign;
}

static bool run_once(trial *run, bool strict) {
  *run = (trial){.kind = run->kind, .nth = run->nth, .features = run->features};
  failed = explained = false;
  empty_folder(".");
  if (current->before)
    current->before();
  int descriptors = count_descriptors();
  pthread_t thread;
  EXPECT(pthread_create(&thread, NULL, run_scenario, NULL) == 0);
  pthread_join(thread, NULL);

  if (failed && (!run->injected || run->kind >= FAULT_INTERRUPT))
    reject_run("needless error");
  if (failed && !explained)
    reject_run("unclear error: it does not tell of %s", eddy_code_name(-run->code));
  bool clean = check_leftovers(descriptors, strict);
  if (current->after)
    current->after(failed);
  return clean;
}

void run_trial(const scenario *scenario, trial *run) {
  enum { CACHE_FILLS = 3 };
  if (!current) {
    backtrace(run->stack, 1); /* the first call loads a library */
    forget_leaks();
  }
  current = scenario;
  current_run = run;
  /* A cache fills once, and a leak comes back. */
  for (int tries = 0; !run_once(run, tries == CACHE_FILLS); tries++)
    continue;
}

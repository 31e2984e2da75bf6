/* Tasks: functions that run on a stack of their own, and suspend where they wait.
 *
 * A task's run up to its next suspension is one callback, so nothing else on the loop runs in
 * between. Any await may suspend, even if its result is ready, so that others get their turn.
 *
 * Each task has its own floating-point mode and its own C++ exceptions. An exception must not leave
 * a task's function, nor any other that eddy calls. */
#ifndef EDDY_TASK_H
#define EDDY_TASK_H

#include <eddy/main.h> /* which starts the first task */
#include <eddy/scope.h>

EDDY_BEGIN_DECLS

typedef struct eddy_task eddy_task;

typedef struct eddy_task_options {
  const char *name;  /* for diagnosis; must outlive the task */
  size_t stack_size; /* default: 256 KiB, of which only the pages in use take memory */
  bool eager;        /* runs up to its first suspension before the start returns */
} eddy_task_options;

/* Installs a SIGSEGV handler that names a task whose stack has overflowed, and then lets the fault
 * take its earlier course. Call it on each thread that runs a loop: it sets an alternate signal
 * stack that lasts as long as the loop. Fails with -ENOMEM. */
int eddy_report_overflows(void);

/* Starts `fn` as a task in `scope`, or in the innermost scope if that is NULL. It first runs in
 * the pending phase. Once started, `fn` always runs, even if it is cancelled first, so it can free
 * `data`; the one exception is that no stack can be had, which fails the task with -ENOMEM.
 *
 * If `task` is NULL, a failure of the task goes to its scope. Otherwise the caller gets a handle,
 * which it must give to eddy_task_join() or eddy_task_release(), and the failure goes there. If
 * it does neither, the failure is reported as uncaught when the loop is freed, or printed at exit.
 *
 * At the scope's limit, a task waits for its turn, and other callers get -EAGAIN. Also fails with
 * -ENOMEM, with -EINVAL if the scope has ended, and in a cancelled scope with -ECANCELED, or with
 * the scope's timeout or failure if the caller is the task that declared it. */
int eddy_task_start(eddy_scope *scope, eddy_fn *fn, void *data, const eddy_task_options *options,
                    eddy_task **task);
#define eddy_task_start(...) EDDY_SITED(eddy_task_start, __VA_ARGS__)

/* eddy_task_start() with no handle, for a task that is named after its function. */
#define eddy_spawn(scope, fn, ...) EDDY_SITED(eddy_spawn_named, #fn, scope, fn, __VA_ARGS__)

/* Part of eddy_spawn(). */
static inline int eddy_spawn_named(const char *name, eddy_scope *scope, eddy_fn *fn, void *data) {
  eddy_task_options options = {name, 0, false};
  return (eddy_task_start)(scope, fn, data, &options, NULL);
}

/* Like eddy_spawn(), but `fn` gets its own copy of `*pointer`, which may be a local variable or a
 * compound literal:
 *
 *     eddy_spawn_copy(scope, download, &(page){.url = urls[i], .depth = 1});
 *
 * The copy is freed once the task has ended, with the timers, requests and tasks that it started.
 * Unreferenced work does not keep it, nor does a task that has a copy of its own. What the copy
 * points to is not copied. A string or a `void *` does not compile: put it in a struct. For an
 * array, pass its address. */
#define eddy_spawn_copy(scope, fn, ...)                                                            \
  (EDDY_CHECK_COPYABLE(__typeof__(*(__VA_ARGS__)), __typeof__(__VA_ARGS__)),                       \
   EDDY_SITED(eddy_spawn_copy_named, #fn, scope, fn, (__VA_ARGS__), sizeof *(__VA_ARGS__),         \
              __alignof__(__typeof__(*(__VA_ARGS__)))))

/* Part of eddy_spawn_copy(). */
int eddy_spawn_copy_named(const char *name, eddy_scope *scope, eddy_fn *fn, const void *data,
                          size_t size, size_t alignment);

#ifdef __cplusplus
extern "C++" {
template <class Type> struct eddy_is_array { static const bool value = false; };
template <class Type, size_t count> struct eddy_is_array<Type[count]> {
  static const bool value = true;
};
}
#define EDDY_CHECK_COPYABLE(type, given)                                                           \
  __extension__({                                                                                  \
    static_assert(sizeof(type) > 1 && __is_trivially_copyable(type),                               \
                  "eddy_spawn_copy() copies one plain object of more than a byte");                \
    static_assert(!eddy_is_array<given>::value,                                                    \
                  "eddy_spawn_copy() would copy one element; pass &array");                        \
  })
#else
#define EDDY_CHECK_COPYABLE(type, given)                                                           \
  __extension__({                                                                                  \
    _Static_assert(sizeof(type) > 1, "eddy_spawn_copy() would copy one byte; pass a struct");      \
    _Static_assert(__builtin_types_compatible_p(given, type *),                                    \
                   "eddy_spawn_copy() would copy one element; pass &array");                       \
  })
#endif

/* Waits for the task's function to return, frees the handle, and returns what the function did.
 * If the caller is cancelled, so is the task, and the wait goes on. A task that joins itself gets
 * -EDEADLK and keeps the handle. A second join fails with -EINVAL, if the task is still there. */
int eddy_task_join(eddy_task *task);
#define eddy_task_join(...) EDDY_SITED(eddy_task_join, __VA_ARGS__)
eddy_id eddy_task_join_cb(eddy_task *task, eddy_callback *callback, void *data);
#define eddy_task_join_cb(...) EDDY_SITED(eddy_task_join_cb, __VA_ARGS__)

/* Cancels the task with its scopes, requests and timers: its awaits fail with -ECANCELED from now
 * on. Tasks that it spawned into other scopes belong to those, and go on. */
int eddy_task_cancel(eddy_task *task);

/* Frees the handle and lets the task run on. Its failure goes to its scope or, if it has already
 * ended, to the caller's. So does -EINVAL, for a handle that was given back. NULL is allowed. */
void eddy_task_release(eddy_task *task);

/* Returns the running task, borrowed, or NULL if the caller cannot await. */
eddy_task *eddy_task_current(void);

/* Returns the task's name, or "task". */
const char *eddy_task_name(const eddy_task *task);

/* Lets other tasks run. Returns 0, or -ECANCELED if the task is cancelled by then. */
int eddy_yield(void);
#define eddy_yield(...) EDDY_SITED(eddy_yield, __VA_ARGS__)

/* Waits for at least `delay`, or until cancelled if that is EDDY_FOREVER. Returns 0 or
 * -ECANCELED. */
int eddy_sleep(eddy_time delay);
#define eddy_sleep(...) EDDY_SITED(eddy_sleep, __VA_ARGS__)
eddy_id eddy_sleep_cb(eddy_time delay, eddy_callback *callback, void *data);
#define eddy_sleep_cb(...) EDDY_SITED(eddy_sleep_cb, __VA_ARGS__)

/* For work that never waits: returns -ECANCELED if the caller is cancelled, else 0. Like an await
 * whose result is ready, it lets timers and I/O run once in many calls. Outside a task it only
 * checks. */
int eddy_checkpoint(void);

/* C++ code calls this by itself as it is loaded, in case the program began without a C++ runtime.
 * `state` is that runtime's function which gives a thread's exceptions. */
void eddy_cxx_runtime_loaded(void *(*state)(void));

#ifdef __cplusplus
void *eddy_cxx_state(void) __asm__("__cxa_get_globals") __attribute__((weak));
__attribute__((constructor)) static void eddy_cxx_announce(void) {
  eddy_cxx_runtime_loaded(eddy_cxx_state);
}
#endif

EDDY_END_DECLS

#endif

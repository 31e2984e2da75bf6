/* Scopes: nothing that is started inside one outlives it.
 *
 *     EDDY_SCOPE(scope, .timeout = EDDY_SECONDS(5), .limit = 8);
 *     for (size_t i = 0; i < count; i++)
 *       EDDY_TRY(eddy_spawn(scope, download, urls[i]));
 *     return eddy_scope_join(scope);
 *
 * A scope waits for the tasks, requests, timers and promise handlers started in it, and cancels
 * them when it is cancelled. The first failure inside cancels the rest, and later ones are recorded
 * beside it. A scope stays cancelled: each later await in it fails, and does not happen.
 *
 * In the task that declared the scope, such an await gives the cause: -ETIMEDOUT for the scope's
 * own deadline, or its first failure. It gives -ECANCELED if there is neither, and so do all awaits
 * in child tasks, callbacks and inner scopes. Wherever these headers say that an await fails with
 * -ECANCELED, this rule applies. eddy_cancelled() tells a cause from an operation's own failure. */
#ifndef EDDY_SCOPE_H
#define EDDY_SCOPE_H

#include <eddy/loop.h>

EDDY_BEGIN_DECLS

typedef struct eddy_scope eddy_scope;

typedef struct eddy_scope_options {
  const char *name;   /* for diagnosis; must outlive the scope */
  eddy_time timeout;  /* cancels the scope after this long; it then ends with -ETIMEDOUT */
  eddy_time deadline; /* the same, at a moment of eddy_now(); the earlier of the two counts */
  size_t limit;       /* most tasks at once */
  bool shield;        /* cancellation from outside does not enter, so that clean-up can await */
  bool supervise;     /* a failure cancels nothing; the join still reports it, unless handled */
  /* Called from the loop with each failure, outside the scope's cancellation. A failure that it
   * handles is not the scope's, and cancels nothing. */
  eddy_error_handler *on_error;
  void *data;
} eddy_scope_options;

/* Room for a scope in a stack frame. */
typedef struct eddy_scope_storage {
  uint64_t opaque[56];
} eddy_scope_storage;

/* Declares a scope in a task, and enters it. The arguments are its name, and then any fields of
 * eddy_scope_options. The task's own awaits are inside the scope too, until it is joined. Leaving
 * the block without a join cancels the scope and waits for it. A failure that no await or spawn has
 * given to the task then goes to the enclosing scope. Outside a task, using it gives -EPERM. */
#define EDDY_SCOPE(...) EDDY_SCOPE_FORM(__VA_ARGS__)(__VA_ARGS__)

/* Returns from the function if `call` fails. A -ECANCELED becomes what an await would give here, so
 * a function with a scope of its own counts as one await of its caller's. */
#define EDDY_TRY(call)                                                                             \
  do {                                                                                             \
    int64_t eddy_tried = (call);                                                                   \
    if (eddy_tried < 0)                                                                            \
      return eddy_scope_returning((int)eddy_tried);                                                \
  } while (0)

/* Waits until everything in the scope has ended, even if the caller is cancelled meanwhile, which
 * cancels the scope too. Returns the first failure, -ETIMEDOUT, or 0, also after
 * eddy_scope_cancel(). Cancelled from outside, it fails as any await there does. A scope from
 * eddy_scope_new() is freed. Fails with -EINVAL, and ends nothing, if a scope inside this one is
 * still entered, or if the caller is one of the scope's own tasks. */
int eddy_scope_join(eddy_scope *scope);
#define eddy_scope_join(...) EDDY_SITED(eddy_scope_join, __VA_ARGS__)

/* Cancels everything in the scope. Does nothing if it has ended. */
int eddy_scope_cancel(eddy_scope *scope);

/* Replaces the scope's deadline. EDDY_FOREVER removes it. A cancelled scope stays cancelled. */
int eddy_scope_set_deadline(eddy_scope *scope, eddy_time deadline);

/* Makes a scope that is tied to no stack frame, for callback code and long-lived objects. It lies
 * inside the current scope, and is not entered. The caller must end it with eddy_scope_join(),
 * eddy_scope_join_cb() or eddy_scope_close(). Until then the enclosing scope, if it is otherwise
 * done, waits. A failure that is left in it is reported when the loop is freed. Fails with -ENOMEM.
 */
int eddy_scope_new(const eddy_scope_options *options, eddy_scope **scope);
#define eddy_scope_new(...) EDDY_SITED(eddy_scope_new, __VA_ARGS__)

/* Calls `fn` at once with `scope` current, so that what it starts belongs there, and returns what
 * it returns. Fails with -EINVAL if the scope has ended. */
int eddy_scope_call(eddy_scope *scope, eddy_fn *fn, void *data);

/* The callback form of eddy_scope_join(), for a scope from eddy_scope_new(). If the start fails,
 * the scope is closed. */
eddy_id eddy_scope_join_cb(eddy_scope *scope, eddy_callback *callback, void *data);
#define eddy_scope_join_cb(...) EDDY_SITED(eddy_scope_join_cb, __VA_ARGS__)

/* Cancels a scope from eddy_scope_new(), and frees it once everything in it has ended. Does not
 * wait. Its failure, if any, goes to the enclosing scope. NULL is allowed. */
void eddy_scope_close(eddy_scope *scope);

/* The parts of EDDY_SCOPE() and EDDY_TRY(). */
eddy_scope *eddy_scope_enter(eddy_scope_storage *storage, const eddy_scope_options *options);
void eddy_scope_leave(eddy_scope *const *scope);
int eddy_scope_returning(int code);

/* Parts of EDDY_SCOPE(). Standard C wants an argument for a macro's "...", so a scope without
 * fields has a form of its own. If the name has no argument after it, EDDY_SCOPE_NO_FIELDS comes
 * second, and its comma moves EDDY_SCOPE_WITH out of the place that is chosen. */
#define EDDY_SCOPE_FORM(...)                                                                       \
  EDDY_SECOND(EDDY_SECOND_(__VA_ARGS__, EDDY_SCOPE_NO_FIELDS, ), EDDY_SCOPE_WITH, )
#define EDDY_SECOND(...) EDDY_SECOND_(__VA_ARGS__)
#define EDDY_SECOND_(first, second, ...) second
#define EDDY_SCOPE_NO_FIELDS , EDDY_SCOPE_PLAIN
#define EDDY_SCOPE_PLAIN(name) EDDY_SCOPE_WITH(name, )
#define EDDY_SCOPE_WITH(name, ...)                                                                 \
  EDDY_SCOPE_OPTIONS(eddy_options_of_##name, __VA_ARGS__);                                         \
  EDDY_NO_JUMP_PAST(name)                                                                          \
  eddy_scope_storage name##_storage;                                                               \
  eddy_scope *const name __attribute__((cleanup(eddy_scope_leave), unused)) =                      \
      EDDY_SITED(eddy_scope_enter, &name##_storage, &eddy_options_of_##name)

#ifdef __cplusplus
/* Part of EDDY_SCOPE(). C++ takes designators late and only in order, so there each ".field =
 * value" becomes an assignment to the variable. */
#define EDDY_SCOPE_OPTIONS(variable, ...)                                                          \
  eddy_scope_options variable = eddy_scope_options();                                              \
  EDDY_SCOPE_ASSIGN(variable, __VA_ARGS__, , , , , , , , )
#define EDDY_SCOPE_ASSIGN(to, a, b, c, d, e, f, g, h, ...)                                         \
  (void)(to a), (void)(to b), (void)(to c), (void)(to d), (void)(to e), (void)(to f),              \
      (void)(to g), (void)(to h)
#else
#define EDDY_SCOPE_OPTIONS(variable, ...)                                                          \
  __extension__ const eddy_scope_options variable = {__VA_ARGS__}
#endif

EDDY_END_DECLS

#endif

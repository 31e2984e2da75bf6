/* What every other header shares: time, values, function shapes and creation sites.
 *
 * Conventions of the whole API:
 * - A failure is a negative errno value. eddy_error_take() gives its details.
 * - A function works on the calling thread's loop, and fails with -EPERM if there is none.
 *   Only those marked "any thread" may be used from elsewhere. The others fail with -EPERM for an
 *   object of another thread's loop; those that only read, retain or free one do not check.
 * - An operation has two forms. eddy_x() suspends the calling task, and fails with -EPERM outside
 *   one. eddy_x_cb() returns an id and calls back. EDDY_PROMISE() turns that into a promise.
 * - A stream, socket, file or the like that is closed twice, or used after its close, fails with
 *   -EBADF and a message that says so. A second close also prints that message.
 * - Options are structs. NULL, or a zero field, means the default.
 * - Arguments come in the order: required ones, options, and then the result or the callback. */
#ifndef EDDY_BASE_H
#define EDDY_BASE_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
#define EDDY_BEGIN_DECLS extern "C" {
#define EDDY_END_DECLS }
#else
#define EDDY_BEGIN_DECLS
#define EDDY_END_DECLS
#endif

EDDY_BEGIN_DECLS

/* Nanoseconds: a duration, or a moment on the clock of eddy_now(). */
typedef int64_t eddy_time;

#define EDDY_US(n) ((eddy_time)((n) * (eddy_time)1000))
#define EDDY_MS(n) ((eddy_time)((n) * (eddy_time)1000000))
#define EDDY_SECONDS(n) ((eddy_time)((n) * (eddy_time)1000000000))
#define EDDY_FOREVER INT64_MAX

/* Names a timer, watcher or request on its loop. It is positive, or a negative errno value if the
 * start failed. An id stays safe to use after its work has ended: it then names nothing. */
typedef int64_t eddy_id;

/* Frees what `pointer` points to. It must not suspend. */
typedef void eddy_drop(void *pointer);

/* A number or a pointer. With `drop` set, whoever holds the value owns what it points to. */
typedef struct eddy_value {
  union {
    int64_t number;
    double real;
    void *pointer;
  };
  eddy_drop *drop;
} eddy_value;

/* Returns a value that holds `number`. */
static inline eddy_value eddy_number(int64_t number) {
  eddy_value value = {{number}, NULL};
  return value;
}

/* Returns a value that owns `pointer`, or only borrows it if `drop` is NULL. */
static inline eddy_value eddy_pointer(void *pointer, eddy_drop *drop) {
  eddy_value value = {{0}, drop};
  value.pointer = pointer;
  return value;
}

/* Moves ownership out of `value`, which is left borrowing the same pointer. */
static inline eddy_value eddy_value_take(eddy_value *value) {
  eddy_value taken = *value;
  value->drop = NULL;
  return taken;
}

/* Frees what `value` owns, if anything. */
static inline void eddy_value_drop(eddy_value value) {
  if (value.drop)
    value.drop(value.pointer);
}

/* The body of a task, timer, tick or piece of pool work. A negative return is a failure, like a
 * throw in JavaScript: it goes to whoever waits, or else to the enclosing scope or domain. */
typedef int eddy_fn(void *data);

/* Receives the outcome of an operation: 0 and a result that the callback then owns, or a negative
 * errno value and an empty result. It returns as an eddy_fn does.
 *
 * A start that fails never calls back. One that succeeds calls back exactly once, even if it is
 * cancelled, and never before the start has returned. */
typedef int eddy_callback(int error, eddy_value result, void *data);

/* "file:line" of the user's latest call into eddy on this thread. Whatever is created next records
 * it, so the string must outlive the loop. */
extern __thread const char *eddy_site __attribute__((tls_model("initial-exec")));

/* Sets eddy_site. A host for another language calls this with a place in its own source. */
static inline void eddy_site_set(const char *site) { eddy_site = site; }

/* Part of the macros that clean up at the end of a block. A `goto` or `switch` that jumped past one
 * would have the clean-up run on garbage. Clang and C++ refuse such a jump by themselves, and GCC
 * does if it enters the scope of a variable-length type. */
#if defined(__clang__) || defined(__cplusplus)
#define EDDY_NO_JUMP_PAST(name)
#else
#define EDDY_NO_JUMP_PAST(name) EDDY_VARIABLE_TYPE(name)
#define EDDY_VARIABLE_TYPE(name)                                                                   \
  _Pragma("GCC diagnostic push")                                                                   \
      _Pragma("GCC diagnostic ignored \"-Wvla\"") __extension__ typedef char                       \
          name##_must_not_be_jumped_past[(int){1}] __attribute__((unused));                        \
  _Pragma("GCC diagnostic pop")
#endif

#define EDDY_QUOTE_(text) #text
#define EDDY_QUOTE(text) EDDY_QUOTE_(text)
#define EDDY_HERE __FILE__ ":" EDDY_QUOTE(__LINE__)

/* Each function that starts work has a macro of the same name, which records the caller's line.
 * A library built with EDDY_KEEP_CALLER_SITE records nothing, so that its work is attributed to
 * the line that called the library. */
#ifdef EDDY_KEEP_CALLER_SITE
#define EDDY_SITED(function, ...) function(__VA_ARGS__)
#else
#define EDDY_SITED(function, ...) (eddy_site_set(EDDY_HERE), function(__VA_ARGS__))
#endif

EDDY_END_DECLS

#endif

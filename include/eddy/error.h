/* Errors. Functions return a negative errno value; an error object adds a message, a cause and the
 * place where it arose.
 *
 * Each task, callback and piece of pool work has a current error, much as a thread has errno. It
 * travels with the code that is returned:
 *
 *     if (port > 65535)
 *       return eddy_fail(-ERANGE, "port %d is too large", port);
 *
 * Everything here works on any thread, with or without a loop, and never returns a NULL error:
 * without memory, the result is a shared -ENOMEM error. */
#ifndef EDDY_ERROR_H
#define EDDY_ERROR_H

#include <eddy/base.h>
#include <stdio.h>

EDDY_BEGIN_DECLS

/* Immutable and reference-counted. */
typedef struct eddy_error eddy_error;

/* Makes a new error current, and returns `code` as a failure: a positive one is negated, and 0
 * becomes -EINVAL. */
int eddy_fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));
#define eddy_fail(...) EDDY_SITED(eddy_fail, __VA_ARGS__)

/* Like eddy_fail(), with the failure that `code` came from as the cause. A `code` that is not
 * negative is returned untouched, so a call can be wrapped in place. */
int eddy_wrap(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes `error` current and returns its code. Takes over the caller's reference. */
int eddy_rethrow(eddy_error *error);

/* Returns the error behind the failure `code`, for the caller to release: the current error if it
 * has that code, else a new one with the system's text for it. No error is current afterwards. */
eddy_error *eddy_error_take(int code);

/* Makes `error`, which may be NULL, current. Returns the one that was, or NULL. References move
 * with both. Use it to keep an error across clean-up that may fail too. */
eddy_error *eddy_error_swap(eddy_error *error);

/* Returns a new error for the caller to release. Takes over `cause`, which may be NULL. */
eddy_error *eddy_error_new(int code, eddy_error *cause, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define eddy_error_new(...) EDDY_SITED(eddy_error_new, __VA_ARGS__)

/* Returns `error` with `other` recorded beside it, or `other` if `error` is NULL. If only `error`
 * is a -ECANCELED, the two change places. Takes over both references. */
eddy_error *eddy_error_add(eddy_error *error, eddy_error *other);

/* Adds a reference and returns `error`. NULL is allowed. */
eddy_error *eddy_error_retain(eddy_error *error);

/* Drops a reference. NULL is allowed. */
void eddy_error_release(eddy_error *error);

/* The parts of an error. Pointers are borrowed from it. The cause may be NULL. */
int eddy_error_code(const eddy_error *error);
const char *eddy_error_message(const eddy_error *error);
const char *eddy_error_site(const eddy_error *error);
eddy_error *eddy_error_cause(const eddy_error *error);

/* Borrows one of the errors recorded beside `error`, such as those of failed siblings. Returns
 * NULL when `index` is past the last. */
eddy_error *eddy_error_other(const eddy_error *error, size_t index);

/* Prints the error, its chain of causes and the errors beside it, one a line. */
void eddy_error_print(const eddy_error *error, FILE *file);

/* Returns the symbol for a failure, such as "ENOENT" for -ENOENT, or "UNKNOWN". */
const char *eddy_code_name(int code);

/* Reports `error` as if the running callback had failed with it, and carries on. It reaches the
 * nearest scope or domain, or else the loop's hook. Takes over the reference. Needs a loop. */
void eddy_raise(eddy_error *error);

EDDY_END_DECLS

#endif

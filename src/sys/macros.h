/* Small macros that all of libeddy uses. */
#ifndef EDDY_SYS_MACROS_H
#define EDDY_SYS_MACROS_H

/* Invariants are checked in debug and sanitizer builds. */
#include <assert.h>

#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

/* With this model, reading the variable is one instruction rather than a call. */
#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold))
/* For steps with several callers, where a call would show in every callback. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

#endif

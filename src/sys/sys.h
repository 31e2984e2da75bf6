/* The operating system, as libeddy sees it.
 *
 * The headers of this folder are the interface, and a folder for each OS implements all of them.
 * No other part of libeddy includes a system header, which scripts/check-layers.mjs enforces.
 *
 * - This is the lowest layer. It knows nothing of loops, tasks or error objects, and calls upward
 *   only through the functions that it is given.
 * - A failure is a negative errno value. The layers above add the message.
 * - Handles are opaque. A field that is named `os` belongs to the OS's folder alone.
 * - Whatever may wait is a request, which is started and later completes (completions.h). Callers
 *   never ask whether a handle is ready, since some systems cannot tell. */
#ifndef EDDY_SYS_SYS_H
#define EDDY_SYS_SYS_H

#include "macros.h"

#include <eddy/base.h>

#ifdef __linux__
#include "linux/types.h"
#else
#error "libeddy has no OS layer for this system"
#endif

/* A sys_handle is an open socket, file, pipe, terminal or the like. types.h has these for it:
 * - SYS_NO_HANDLE, which a zeroed handle is not, and sys_handle_is_open(), false only for that.
 * - sys_handle_of_descriptor() and sys_descriptor_of(), which convert to and from the descriptors
 *   of the public API. Neither changes who owns it. */

/* Closes `handle`, unless it is SYS_NO_HANDLE. It is gone even after a failure. */
int eddy__sys_close(sys_handle handle);

/* Return static text for a negative errno value: "No such file or directory", and "ENOENT". The
 * name of an unknown code is NULL. */
const char *eddy__sys_error_text(int code);
const char *eddy__sys_error_name(int code);

/* Returns a variable of the environment, or NULL. A program that runs with more rights than its
 * user has, such as a setuid one, gets NULL for all. */
const char *eddy__sys_getenv(const char *name);

/* Fills `bytes` with numbers that cannot be guessed. Fails rather than wait for entropy. */
int eddy__sys_random(void *bytes, size_t size);

/* Has `fn` called in the child after each fork(), on systems that have that. */
void eddy__sys_after_fork(void (*fn)(void));

#endif

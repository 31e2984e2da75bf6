/* A C++ runtime keeps, for each thread, the exceptions that are being handled and a count of those
 * in flight. Both belong to the stack that runs, so they change places at every switch. Otherwise a
 * task that waits inside a catch block would rethrow, or free, another's exception.
 *
 * libstdc++ and libc++abi give that state out alike, as the Itanium C++ ABI says. The reference is
 * weak, so that C programs need neither. */
#include "fiber_head.h"

#include <dlfcn.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__attribute__((weak)) void *__cxa_get_globals(void);

/* A static program loads nothing, and should not be warned about linking this. */
#pragma weak dlopen

cxx_state_fn *_Atomic eddy__cxx_state = __cxa_get_globals;

void eddy__cxx_swap_exceptions(sys_fiber *fiber) {
  exception_state *running = eddy__cxx_state(), other = head_of(fiber)->other_exceptions;
  head_of(fiber)->other_exceptions = *running;
  running->caught = other.caught;
  running->uncaught = other.uncaught;
}

void eddy__sys_cxx_runtime_loaded(void *(*state)(void)) {
  if (eddy__cxx_state || !state)
    return;
  /* Every switch will call into that library from now on, so it must never be unloaded. */
  Dl_info library;
  if (dlopen && dladdr((void *)state, &library))
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  eddy__cxx_state = state;
}

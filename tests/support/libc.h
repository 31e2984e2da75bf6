/* What tests need of the C library, where glibc and musl differ. */
#ifndef EDDY_TESTS_LIBC_H
#define EDDY_TESTS_LIBC_H

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#ifndef RWF_NOWAIT
#define RWF_NOWAIT 8
#endif

/* The C library's own allocator, for a test that stands in for malloc(). */
#ifdef __GLIBC__
/* Its dlsym() may allocate, but it has a second name for each function. */
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *old, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);
#define LIBC(name) __libc_##name
#else
#define LIBC(name) MUSL_##name
#define MUSL_OWN(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))
#define MUSL_malloc MUSL_OWN(malloc)
#define MUSL_realloc MUSL_OWN(realloc)
#define MUSL_free MUSL_OWN(free)
#define MUSL_memalign MUSL_OWN(aligned_alloc)
/* musl's calloc() would call the test's malloc(), which would then count it twice. */
static inline void *MUSL_calloc(size_t count, size_t size) {
  void *block = MUSL_malloc(count * size);
  return block ? memset(block, 0, count * size) : NULL;
}
#endif

/* musl has no backtraces, so reports do without them there. */
#ifdef __GLIBC__
#include <execinfo.h>
#else
static inline int backtrace(void **frames, int most) { return 0; }
static inline void backtrace_symbols_fd(void *const *frames, int count, int fd) {}
#endif

#endif

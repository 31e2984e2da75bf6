/* Resources: objects that stay open between operations, such as a socket. Each is listed with a
 * domain or the loop, which closes it if its user does not, and a second close is named. */
#ifndef EDDY_LOWLEVEL_RESOURCE_H
#define EDDY_LOWLEVEL_RESOURCE_H

#include <eddy/list.h>

EDDY_BEGIN_DECLS

/* ASan's own check of one byte, which is NULL in a program without ASan. */
void eddy_asan_check_(uintptr_t address) __asm__("__asan_load1") __attribute__((weak));

/* Has ASan, if the program has it, report a `handle` that was freed. By itself it checks only code
 * that was compiled for it, which a library is not. NULL is fine. Any thread. */
static inline void eddy_check_alive(const void *handle) {
  if (__builtin_expect(eddy_asan_check_ != NULL, 0) && handle)
    eddy_asan_check_((uintptr_t)handle);
}

/* The same as an expression, whose value is `handle`. It is evaluated twice. */
#define EDDY_ALIVE(handle) (eddy_check_alive(handle), (handle))

/* Embed it. */
typedef struct eddy_resource {
  eddy_link link;
  const char *name;
  const char *site;
  void (*close)(struct eddy_resource *resource);
  uint32_t state;
} eddy_resource;

/* Values that memory is unlikely to hold by chance. */
enum { EDDY_RESOURCE_OPEN = 0x6F70656E, EDDY_RESOURCE_CLOSED = 0x73687574 };

/* Lists `resource` with the nearest domain, or else the loop. If that domain fails or the loop is
 * freed, it calls `close` once its runnables have ended, newest resource first. `close` must not
 * suspend, and frees the object as its user would have. */
void eddy_resource_open(eddy_resource *resource, const char *name,
                        void (*close)(eddy_resource *resource));

/* Unlists `resource`: when it is closed, or when another object takes charge of closing it. Safe
 * to repeat, and to call from `close`. */
void eddy_resource_forget(eddy_resource *resource);

/* The first step of a user's close: unlists `resource` and marks it. If it is marked already, or
 * the thread has no loop, prints the mistake and fails with -EBADF or -EPERM. */
int eddy_resource_mark_closed(eddy_resource *resource);

/* Fails with -EBADF, and a message that says which resource it is and then `mistake`. */
int eddy_resource_refuse(const eddy_resource *resource, const char *mistake) __attribute__((cold));

/* The first step of any other call: fails with -EBADF if `resource` is marked as closed. */
static inline int eddy_resource_check(const eddy_resource *resource) {
  return EDDY_ALIVE(resource)->state == EDDY_RESOURCE_OPEN
             ? 0
             : eddy_resource_refuse(resource, "is used after it was closed");
}

/* Drops the memory of a closed resource, but only once the loop has retired 1,024 more, or is
 * freed. Until then the mark can be read. */
void eddy_resource_retire(eddy_value memory);

/* Prints the failure `code` to standard error, and returns it. It is for a caller's mistake in a
 * call whose result nobody looks at, such as a close. */
int eddy_print_mistake(int code) __attribute__((cold));

/* Closes every resource in a list that was given to eddy_context_open(). */
void eddy_resources_close(eddy_link *resources);

/* Returns a value that owns the object that begins with `resource`. Dropping it calls `close`. */
eddy_value eddy_resource_value(eddy_resource *resource);

/* Returns the resource that `value` owns, or NULL. */
eddy_resource *eddy_value_resource(eddy_value value);

/* Moves the resource that `value` owns, if any, from its domain to the loop, or else to the domain
 * of the current context. For the two functions below. */
void eddy_value_relist(eddy_value value, bool parked);

/* For whatever keeps a value and may outlive a domain, such as a promise or a channel. A domain
 * does not close a resource that is parked, or the keeper would close it again. Park a value when
 * it comes, and unpark it for whoever takes it out. Other values are left alone. */
static inline void eddy_value_park(eddy_value value) {
  if (value.drop)
    eddy_value_relist(value, true);
}

static inline void eddy_value_unpark(eddy_value value) {
  if (value.drop)
    eddy_value_relist(value, false);
}

EDDY_END_DECLS

#endif

/* Memory for the stacks of fibers, and noticing when one overflows. Any thread. */
#ifndef EDDY_SYS_STACKS_H
#define EDDY_SYS_STACKS_H

#include "sys.h"

/* The size of a guard, and the unit of all sizes here. It is wider than a page, for code that was
 * built without stack probes. */
enum { SYS_STACK_GUARD = 64 << 10 };

/* A stack grows down towards `low`, and its guard lies just below that. */
typedef struct sys_stack {
  char *low;
  size_t size;
} sys_stack;

/* Returns room for one or more stacks and their guards, or NULL. It takes memory only as it is
 * touched, and eddy__sys_pages_discard() gives that back. It is unmapped as a whole. */
char *eddy__sys_stacks_map(size_t size);
void eddy__sys_stacks_unmap(char *start, size_t size);

/* Makes a guard of the SYS_STACK_GUARD bytes at `start`: any access there is a fault. Fails with
 * -ENOMEM, and eddy__sys_stack_limit_hint() then tells the user which limit to raise. */
int eddy__sys_stack_guard(char *start);
const char *eddy__sys_stack_limit_hint(void);

/* Has `observe` called, on the faulting thread, with the address of each bad memory access. The
 * fault then takes the course that it would have without this. Call it once for the process. */
void eddy__sys_observe_faults(void (*observe)(const void *address));

/* Writes up to 16 strings to standard error, in one piece. It is safe inside `observe`. */
void eddy__sys_print_from_fault(const char *const *parts, int count);

/* An overflow leaves no stack for `observe` to run on, so each thread needs a spare one. */
enum { SYS_SPARE_STACK = 64 << 10 };

/* False if this thread has a spare stack already, such as the program's own. */
bool eddy__sys_spare_stack_needed(void);

/* Makes the SYS_SPARE_STACK bytes at `memory` this thread's spare stack. Fails with -ENOMEM. */
int eddy__sys_spare_stack_install(void *memory);

/* Undoes that, unless the program has installed another since. */
void eddy__sys_spare_stack_remove(const void *memory);

#endif

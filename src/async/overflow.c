/* Names the task whose stack has overflowed. */
#include "fiber.h"
#include "sys/threads.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/task.h>

/* Writes `number` so that it ends at `end`, and returns its start. printf() is unsafe in a fault.
 */
static char *decimal(size_t number, char *end) {
  *--end = 0;
  do
    *--end = (char)('0' + number % 10);
  while (number /= 10);
  return end;
}

static void report(const fiber *fiber) {
  char digits[24];
  const char *parts[] = {
      "eddy: stack overflow in ",
      fiber->is_task ? "task \"" : "\"",
      fiber->name,
      "\", started at ",
      fiber->site ?: "an unknown place",
      ": its stack is ",
      decimal(fiber->system.stack.size >> 10, digits + sizeof digits),
      fiber->is_task
          ? " KiB, which `stack_size` in eddy_task_options sets, or in a server's options\n"
          : " KiB, which is fixed; a task's can be set, by `stack_size`\n",
  };
  eddy__sys_print_from_fault(parts, sizeof parts / sizeof *parts);
}

static void report_if_in_guard(const void *address) {
  const fiber *fiber = eddy__fiber;
  const char *low = fiber ? fiber->system.stack.low : NULL;
  if (low && (const char *)address < low && (const char *)address >= low - SYS_STACK_GUARD)
    report(fiber);
}

static void observe_faults(void) { eddy__sys_observe_faults(report_if_in_guard); }

static void remove_spare_stack(void *memory) { eddy__sys_spare_stack_remove(memory); }

int eddy_report_overflows(void) {
  static const eddy_loop_state_type spare_stack = {SYS_SPARE_STACK, remove_spare_stack};
  static sys_once once = SYS_ONCE_INIT;
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  if (eddy__sys_spare_stack_needed()) {
    void *memory = eddy_loop_state(&spare_stack);
    if (!memory || eddy__sys_spare_stack_install(memory) < 0)
      return -ENOMEM;
  }
  eddy__sys_once(&once, observe_faults);
  return 0;
}

/* Names the task whose stack has overflowed. */
#include "fiber.h"

#include <eddy/lowlevel/memory.h>
#include <eddy/lowlevel/runnable.h>
#include <eddy/task.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

typedef struct signal_stack {
  char bytes[64 << 10];
} signal_stack;

/* A signal's disposition belongs to the process, and so must this. */
static struct sigaction earlier;

/* Writes `number` so that it ends at `end`, and returns its start. A signal handler cannot printf.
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
      decimal(fiber->stack.size >> 10, digits + sizeof digits),
      fiber->is_task ? " KiB, which `stack_size` in eddy_task_options sets\n"
                     : " KiB, which is fixed; a task's can be set, by `stack_size`\n",
  };
  enum { COUNT = sizeof parts / sizeof *parts };
  struct iovec vector[COUNT];
  for (int i = 0; i < COUNT; i++)
    vector[i] = (struct iovec){(char *)parts[i], strlen(parts[i])};
  (void)!writev(STDERR_FILENO, vector, COUNT);
}

static void on_fault(int signal, siginfo_t *info, void *machine) {
  const fiber *fiber = eddy__fiber;
  const char *address = info->si_addr;
  if (fiber && address < fiber->stack.low && address >= fiber->stack.low - STACK_GUARD)
    report(fiber);
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    /* A fault recurs on return. A signal that was sent does not. */
    sigaction(signal, &earlier, NULL);
    if (info->si_code <= 0)
      (void)raise(signal);
  } else if (earlier.sa_flags & SA_SIGINFO) {
    earlier.sa_sigaction(signal, info, machine);
  } else {
    earlier.sa_handler(signal);
  }
}

static void install_handler(void) {
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, &earlier);
}

static void remove_stack(void *data) {
  const signal_stack *own = data;
  stack_t present;
  if (sigaltstack(NULL, &present) == 0 && present.ss_sp == own->bytes)
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

int eddy_report_overflows(void) {
  static const eddy_loop_state_type type = {sizeof(signal_stack), remove_stack};
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!eddy_loop_current())
    return eddy_fail(-EPERM, "this thread has no loop");
  stack_t present;
  if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE)) {
    signal_stack *own = eddy_loop_state(&type);
    if (!own || sigaltstack(&(stack_t){.ss_sp = own->bytes, .ss_size = sizeof own->bytes}, NULL))
      return -ENOMEM;
  }
  pthread_once(&once, install_handler);
  return 0;
}

#include "sys/stacks.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102 /* Linux 6.13 */
#endif

char *eddy__sys_stacks_map(size_t size) {
  char *start = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (start == MAP_FAILED)
    return NULL;
  madvise(start, size, MADV_NOHUGEPAGE); /* or a task would cost its whole stack */
  return start;
}

void eddy__sys_stacks_unmap(char *start, size_t size) { munmap(start, size); }

/* qemu-user accepts all advice and follows little of it, which would leave stacks unguarded. */
static bool advice_is_heeded(void) {
  enum { NO_SUCH_ADVICE = -1 };
  static __thread int heeded;
  if (!heeded)
    heeded = madvise(NULL, 0, NO_SUCH_ADVICE) < 0 ? 1 : -1;
  return heeded > 0;
}

/* mprotect() splits the mapping, and a process may have only so many. The advice does not. */
int eddy__sys_stack_guard(char *start) {
  if (advice_is_heeded() && madvise(start, SYS_STACK_GUARD, MADV_GUARD_INSTALL) == 0)
    return 0;
  return mprotect(start, SYS_STACK_GUARD, PROT_NONE) == 0 ? 0 : -ENOMEM;
}

const char *eddy__sys_stack_limit_hint(void) {
  return "before Linux 6.13, vm.max_map_count allows about 32,000 tasks unless it is raised";
}

/* A signal's disposition belongs to the process, and so must these. */
static void (*observer)(const void *address);
static struct sigaction earlier;

static void on_fault(int signal, siginfo_t *info, void *machine) {
  observer(info->si_addr);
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

void eddy__sys_observe_faults(void (*observe)(const void *address)) {
  observer = observe;
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigaction(SIGSEGV, &action, &earlier);
}

void eddy__sys_print_from_fault(const char *const *parts, int count) {
  enum { MOST_PARTS = 16 };
  struct iovec vector[MOST_PARTS];
  assert(count <= MOST_PARTS);
  for (int i = 0; i < count; i++)
    vector[i] = (struct iovec){(char *)parts[i], strlen(parts[i])};
  (void)!writev(STDERR_FILENO, vector, count);
}

bool eddy__sys_spare_stack_needed(void) {
  stack_t present;
  return sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE);
}

int eddy__sys_spare_stack_install(void *memory) {
  return sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = SYS_SPARE_STACK}, NULL) ? -ENOMEM : 0;
}

void eddy__sys_spare_stack_remove(const void *memory) {
  stack_t present;
  if (sigaltstack(NULL, &present) == 0 && present.ss_sp == memory)
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

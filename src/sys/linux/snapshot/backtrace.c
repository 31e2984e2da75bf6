/* The C stack of a thread, in a snapshot.
 *
 * GCC's unwinder gives the exact frames for as long as it can. It cannot when a function needs a
 * register that is unknown, such as a blocked thread's frame pointer, or has no unwind tables, as
 * in musl. Nor can it if it is not installed. The rest of the stack is then searched for return
 * addresses, and those frames are guesses. */
#include "snapshot.h"

#include <dlfcn.h>
#include <setjmp.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

enum { MOST_FRAMES = 64, MOST_SEARCHED = 256 << 10, LONGEST_CALL = 7 };

/* For functions that read the stack, which has red zones in it under ASan, or that are left by a
 * jump. ASan does not know which stack this is, and would never clear their own red zones. */
#define UNCHECKED __attribute__((no_sanitize("address", "thread")))

/* Static, because signal handlers work on it. A snapshot has only one thread. */
static struct {
  const mcontext_t *registers;
  code_place places[MOST_FRAMES];
  size_t count;
  uintptr_t stack_pointer; /* of the last exact frame */
  bool has_begun, is_whole;
  sigjmp_buf escape;
} walk;

/* Loaded on demand, as glibc's backtrace() does it, so that no program pays for it at its start. */
static struct {
  typeof(_Unwind_Backtrace) *backtrace;
  typeof(_Unwind_GetIP) *program_counter;
  typeof(_Unwind_GetCFA) *stack_pointer;
} unwinder;

static bool load_unwinder(void) {
  void *library = dlopen("libgcc_s.so.1", RTLD_NOW);
  if (!library)
    return false;
  unwinder.backtrace = dlsym(library, "_Unwind_Backtrace");
  unwinder.program_counter = dlsym(library, "_Unwind_GetIP");
  unwinder.stack_pointer = dlsym(library, "_Unwind_GetCFA");
  return unwinder.backtrace && unwinder.program_counter && unwinder.stack_pointer;
}

UNCHECKED static _Unwind_Reason_Code add_exact_frame(struct _Unwind_Context *context, void *data) {
  uintptr_t address = unwinder.program_counter(context);
  /* The first frames are those of the signal handler, and then comes the one that we have. */
  if (!walk.has_begun) {
    walk.has_begun = address == (uintptr_t)PROGRAM_COUNTER(walk.registers);
    return _URC_NO_REASON;
  }
  if (!address || walk.count == MOST_FRAMES) {
    /* With no caller at all, it is rather that the link register is unknown. */
    walk.is_whole = walk.count > 1;
    return _URC_END_OF_STACK;
  }
  /* A return address is that of the instruction after the call, which may be on another line. */
  walk.places[walk.count] = eddy__linux_locate(address - 1);
  walk.stack_pointer = unwinder.stack_pointer(context);
  walk.count++;
  return _URC_NO_REASON;
}

UNCHECKED static void escape(int signal) { siglongjmp(walk.escape, 1); }

/* The unwinder can only start from where it is called. But it knows how to step over a signal
 * handler, to the registers that the kernel has saved, and this handler replaces those. */
UNCHECKED static void unwind_in_handler(int signal, siginfo_t *info, void *context) {
  ((ucontext_t *)context)->uc_mcontext = *walk.registers;
  unwinder.backtrace(add_exact_frame, NULL);
  escape(signal);
}

UNCHECKED static void unwind(void) {
  if (!load_unwinder())
    return;
  struct sigaction action = {.sa_sigaction = unwind_in_handler, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &action, NULL);
  /* Not raise(), which may use the id of the thread in the program. */
  syscall(SYS_kill, getpid(), SIGTRAP);
}

/* Returns whether the instruction before `code` is a call. Sets `target` if that is in the
 * instruction, and not in a register or in memory. */
UNCHECKED static bool follows_call(const uint8_t *code, uintptr_t *target) {
  int32_t last;
  memcpy(&last, code - sizeof last, sizeof last);
#if defined(__x86_64__)
  enum { DIRECT = 0xe8, GROUP = 0xff, OPERATION_BITS = 0x38, INDIRECT = 0x10 };
  if (code[-5] == DIRECT) {
    *target = (uintptr_t)code + last;
    return true;
  }
  for (int size = 2; size <= LONGEST_CALL; size++)
    if (code[-size] == GROUP && (code[1 - size] & OPERATION_BITS) == INDIRECT)
      return true;
  return false;
#elif defined(__aarch64__)
  const uint32_t bl = 0x94000000, blr = 0xd63f0000, instruction = (uint32_t)last;
  if ((instruction & 0xfc000000) != bl)
    return (instruction & 0xfffffc1f) == blr;
  *target = (uintptr_t)code - sizeof last + ((int32_t)(instruction << 6) >> 4);
  return true;
#endif
}

/* Most return addresses that earlier calls have left behind fail this test: what they called is
 * not among the frames so far. */
static bool may_be_caller(const code_place *caller, uintptr_t target) {
  code_place callee = eddy__linux_locate(target);
  const code_place *last = &walk.places[walk.count - 1];
  /* A target without a name is a stub that leads to another library, or is in a stripped file. */
  if (!callee.function)
    return callee.segment && (!last->function || last->segment != caller->segment);
  for (size_t i = 0; i < walk.count; i++)
    if (walk.places[i].function == callee.function)
      return true;
  return false;
}

/* The top of the stack is unknown, so this usually ends with a fault there. */
UNCHECKED static void search(void) {
  const uintptr_t *words = (const uintptr_t *)walk.stack_pointer;
  for (size_t i = 0; i < MOST_SEARCHED / sizeof *words && walk.count < MOST_FRAMES; i++) {
    uintptr_t address = words[i], target = 0;
    code_place place = eddy__linux_locate(address - 1);
    if (!place.segment || address - place.segment < LONGEST_CALL ||
        !follows_call((const uint8_t *)address, &target) ||
        (target && !may_be_caller(&place, target)))
      continue;
    place.frame.is_guess = true;
    walk.places[walk.count++] = place;
  }
}

static void run_until_fault(void (*step)(void)) {
  struct sigaction action = {.sa_handler = escape, .sa_flags = SA_ONSTACK}, segv, bus;
  sigaction(SIGSEGV, &action, &segv);
  sigaction(SIGBUS, &action, &bus);
  if (sigsetjmp(walk.escape, true) == 0)
    step();
  sigaction(SIGSEGV, &segv, NULL);
  sigaction(SIGBUS, &bus, NULL);
}

size_t eddy__sys_backtrace(const sys_position *position, sys_frame *frames, size_t most) {
  walk.registers = position->registers;
  walk.places[0] = eddy__linux_locate(PROGRAM_COUNTER(walk.registers));
  walk.count = 1;
  walk.stack_pointer = STACK_POINTER(walk.registers);
  walk.has_begun = walk.is_whole = false;
  run_until_fault(unwind);
  if (!walk.is_whole)
    run_until_fault(search);
  size_t count = MIN(walk.count, most);
  for (size_t i = 0; i < count; i++)
    frames[i] = walk.places[i].frame;
  return count;
}

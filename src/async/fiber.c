#include "fiber.h"

#ifdef FIBER_TSAN
#include <sanitizer/tsan_interface.h>
#endif
#if __has_include(<valgrind/valgrind.h>)
#include <valgrind/valgrind.h>
#else
#define VALGRIND_STACK_REGISTER(low, high) 0
#define VALGRIND_STACK_DEREGISTER(id) ((void)0)
#endif

__thread fiber *eddy__fiber __attribute__((tls_model("initial-exec")));

typedef void fiber_body(fiber *fiber);
typedef int64_t fiber_sequel(fiber *fiber);
typedef void fiber_entry(fiber *fiber, fiber_body *body);

_Static_assert(offsetof(fiber, other_side) == 0, "the switch finds it there");

#define BEGIN_FUNCTION(name)                                                                       \
  ".p2align 4\n.globl " #name "\n.hidden " #name "\n.type " #name ", %function\n" #name ":\n"
#define END_FUNCTION(name) ".size " #name ", .-" #name "\n"

/* A switch leaves a `saved_frame` on the stack. It ends in a jump: a return would always be
 * mispredicted. A new fiber's frame leads to eddy__fiber_start, where unwinders stop. */
// clang-format off
#if defined(__x86_64__)
typedef struct saved_frame {
  void *r15, *r14;
  fiber_body *body;    /* r13 */
  fiber_entry *entry;  /* r12 */
  fiber *fiber;        /* rbx */
  void *rbp;
  void (*resume_at)(void);
} saved_frame;

__asm__(".pushsection .text\n"
        BEGIN_FUNCTION(eddy__fiber_switch)
        "  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "  mov (%rdi), %rax\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rax, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  test %rdx, %rdx\n"
        "  jnz 1f\n"
        "  mov %rsi, %rax\n"
        "  pop %rcx\n"
        "  jmp *%rcx\n"
        "1: jmp *%rdx\n"
        END_FUNCTION(eddy__fiber_switch)
        BEGIN_FUNCTION(eddy__fiber_start)
        "  .cfi_startproc\n"
        "  .cfi_undefined rip\n"
        "  mov %rbx, %rdi; mov %r13, %rsi\n"
        "  call *%r12\n"
        "  ud2\n"
        "  .cfi_endproc\n"
        END_FUNCTION(eddy__fiber_start)
        ".popsection\n");
#elif defined(__aarch64__)
typedef struct saved_frame {
  fiber *fiber;        /* x19 */
  fiber_entry *entry;  /* x20 */
  fiber_body *body;    /* x21 */
  void *x22_to_x29[8];
  void (*resume_at)(void); /* x30 */
  double d8_to_d15[8];
} saved_frame;

__asm__(".pushsection .text\n"
        BEGIN_FUNCTION(eddy__fiber_switch)
        "  sub sp, sp, 160\n"
        "  stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "  stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "  stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]\n"
        "  stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "  ldr x3, [x0]\n"
        "  mov x4, sp\n"
        "  str x4, [x0]\n"
        "  mov sp, x3\n"
        "  ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]\n"
        "  ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
        "  ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]\n"
        "  ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "  add sp, sp, 160\n"
        "  cbnz x2, 1f\n"
        "  mov x0, x1\n"
        "  ret\n" /* branch target identification would refuse a jump */
        "1: mov x16, x2\n"
        "  br x16\n"
        END_FUNCTION(eddy__fiber_switch)
        BEGIN_FUNCTION(eddy__fiber_start)
        "  .cfi_startproc\n"
        "  .cfi_undefined x30\n"
        "  mov x0, x19; mov x1, x21\n"
        "  blr x20\n"
        "  brk 0\n"
        "  .cfi_endproc\n"
        END_FUNCTION(eddy__fiber_start)
        ".popsection\n");
#else
#error "eddy runs on x86-64 and AArch64"
#endif
// clang-format on

__attribute__((visibility("hidden"))) void eddy__fiber_start(void);

#ifdef FIBER_TSAN
/* A sanitizer must hear that a switch is over before other code runs, so the sequel waits. */
static __thread fiber_sequel *sequel;

static int64_t run_sequel(fiber *fiber, int64_t value) {
  fiber_sequel *then = sequel;
  sequel = NULL;
  return then ? then(fiber) : value;
}

int64_t eddy__fiber_switch_in(fiber *fiber, int64_t value, fiber_sequel *then) {
  void *target = fiber->tsan_other_side;
  sequel = then;
  fiber->tsan_other_side = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(target, 0);
  return run_sequel(fiber, eddy__fiber_switch(fiber, value, NULL));
}

int64_t eddy__fiber_switch_out(fiber *fiber, int64_t value, fiber_sequel *then) {
  return eddy__fiber_switch_in(fiber, value, then);
}
#endif

/* Runs on the resumer's stack. The fiber's `after` is kept at the top of its own. */
static int64_t dispose(fiber *fiber) {
  char *high = fiber->stack.low + fiber->stack.size;
#ifdef FIBER_TSAN
  __tsan_destroy_fiber(fiber->tsan_other_side);
#endif
  fiber_sequel *after = ((fiber_sequel **)high)[-1];
  VALGRIND_STACK_DEREGISTER(fiber->valgrind_id);
  eddy__stack_release(&fiber->stack);
  fiber->finished = true;
  return after(fiber);
}

static void enter(fiber *fiber, fiber_body *body) {
  if (has_asan())
    eddy__asan_fiber_started(fiber);
  body(fiber);
  eddy__fiber = fiber->resumer;
  if (has_asan())
    eddy__asan_switch_out(fiber, 0, dispose);
  else
    eddy__fiber_switch_out(fiber, 0, dispose);
}

int eddy__fiber_prepare(fiber *fiber, size_t stack_size, fiber_body *body, fiber_sequel *after) {
  int status = eddy__stack_acquire(&fiber->stack, stack_size);
  if (status < 0)
    return status;
  char *high = fiber->stack.low + fiber->stack.size;
  fiber->valgrind_id = VALGRIND_STACK_REGISTER(fiber->stack.low, high);
  ((fiber_sequel **)high)[-1] = after;
  saved_frame *frame = (saved_frame *)(high - FIBER_STACK_HEAD) - 1;
  *frame =
      (saved_frame){.fiber = fiber, .entry = enter, .body = body, .resume_at = eddy__fiber_start};
  fiber->other_side = frame;
  fiber->finished = false;
#ifdef FIBER_TSAN
  fiber->tsan_other_side = __tsan_create_fiber(0);
#endif
  return 0;
}

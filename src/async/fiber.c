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
 * mispredicted. A new fiber's frame leads to eddy__fiber_start, where unwinders stop.
 *
 * MXCSR is always loaded, which measures quicker than a test of whether it differs. */
// clang-format off
#if defined(__x86_64__)
typedef struct float_mode {
  uint32_t mxcsr;
  uint16_t x87_control;
} float_mode;

#define DEFAULT_FLOAT_MODE {0x1f80, 0x37f}

static inline void set_float_mode(const float_mode *mode) {
  __asm__ volatile("ldmxcsr %0; fldcw %1" : : "m"(mode->mxcsr), "m"(mode->x87_control));
}

/* Field by field: one wide load would stall on the switch's narrow stores. */
static inline void copy_float_mode(float_mode *to, const volatile float_mode *from) {
  to->mxcsr = from->mxcsr;
  to->x87_control = from->x87_control;
}

typedef struct saved_frame {
  float_mode mode;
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
        "  sub $8, %rsp\n"
        "  stmxcsr (%rsp); fnstcw 4(%rsp)\n"
        "  movzwl 4(%rsp), %ecx\n"
        "  mov (%rdi), %rax\n"
        "  mov %rsp, (%rdi)\n"
        "  mov %rax, %rsp\n"
        "  ldmxcsr (%rsp)\n"
        "  cmp 4(%rsp), %cx\n"
        "  jne 3f\n"
        "1: add $8, %rsp\n"
        "  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "  test %rdx, %rdx\n"
        "  jnz 2f\n"
        "  mov %rsi, %rax\n"
        "  pop %rcx\n"
        "  jmp *%rcx\n"
        "2: jmp *%rdx\n"
        /* An x87 flag that another task raised would trap if this mode unmasks it. */
        "3: fnclex; fldcw 4(%rsp)\n"
        "  jmp 1b\n"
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
typedef struct float_mode {
  uint64_t fpcr;
} float_mode;

#define DEFAULT_FLOAT_MODE {0}

static inline void set_float_mode(const float_mode *mode) {
  uint64_t present;
  __asm__ volatile("mrs %0, fpcr" : "=r"(present));
  if (present != mode->fpcr)
    __asm__ volatile("msr fpcr, %0" : : "r"(mode->fpcr));
}

static inline void copy_float_mode(float_mode *to, const float_mode *from) { *to = *from; }

typedef struct saved_frame {
  fiber *fiber;        /* x19 */
  fiber_entry *entry;  /* x20 */
  fiber_body *body;    /* x21 */
  void *x22_to_x29[8];
  void (*resume_at)(void); /* x30 */
  double d8_to_d15[8];
  float_mode mode;
  uint64_t padding;
} saved_frame;

__asm__(".pushsection .text\n"
        BEGIN_FUNCTION(eddy__fiber_switch)
        "  sub sp, sp, 176\n"
        "  stp x19, x20, [sp]; stp x21, x22, [sp, 16]; stp x23, x24, [sp, 32]\n"
        "  stp x25, x26, [sp, 48]; stp x27, x28, [sp, 64]; stp x29, x30, [sp, 80]\n"
        "  stp d8, d9, [sp, 96]; stp d10, d11, [sp, 112]\n"
        "  stp d12, d13, [sp, 128]; stp d14, d15, [sp, 144]\n"
        "  mrs x5, fpcr; str x5, [sp, 160]\n"
        "  ldr x3, [x0]\n"
        "  mov x4, sp\n"
        "  str x4, [x0]\n"
        "  mov sp, x3\n"
        "  ldr x6, [sp, 160]; cmp x5, x6; b.eq 2f\n"
        "  msr fpcr, x6\n"
        "2:\n"
        "  ldp x19, x20, [sp]; ldp x21, x22, [sp, 16]; ldp x23, x24, [sp, 32]\n"
        "  ldp x25, x26, [sp, 48]; ldp x27, x28, [sp, 64]; ldp x29, x30, [sp, 80]\n"
        "  ldp d8, d9, [sp, 96]; ldp d10, d11, [sp, 112]\n"
        "  ldp d12, d13, [sp, 128]; ldp d14, d15, [sp, 144]\n"
        "  add sp, sp, 176\n"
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

/* A task starts in the loop's mode even if another task runs it eagerly. A generator is part of its
 * consumer, and starts in that one's. */
static inline void start_float_mode(const fiber *fiber) {
  static __thread __attribute__((tls_model("initial-exec"))) float_mode of_loop =
      DEFAULT_FLOAT_MODE;
  const float_mode *of_resumer = &((const saved_frame *)fiber->other_side)->mode;
  if (!fiber->resumer)
    copy_float_mode(&of_loop, of_resumer);
  set_float_mode(fiber->resumer && fiber->is_task ? &of_loop : of_resumer);
}

static void enter(fiber *fiber, fiber_body *body) {
  if (has_asan())
    eddy__asan_fiber_started(fiber);
  start_float_mode(fiber);
  body(fiber);
  fiber_step_out(fiber);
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
  *frame = (saved_frame){.mode = DEFAULT_FLOAT_MODE,
                         .fiber = fiber,
                         .entry = enter,
                         .body = body,
                         .resume_at = eddy__fiber_start};
  fiber->other_side = frame;
  fiber->other_exceptions = (exception_state){0};
  fiber->finished = false;
#ifdef FIBER_TSAN
  fiber->tsan_other_side = __tsan_create_fiber(0);
#endif
  return 0;
}

/* The switch between stacks, for x86-64 and AArch64, and the frame that a new fiber starts from. */
#include "fiber_head.h"
#include "valgrind.h"

#ifdef FIBER_TSAN
#include <sanitizer/tsan_interface.h>
#endif

_Static_assert(offsetof(sys_fiber, other_side) == 0, "the switch finds it there");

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
  const void *argument;   /* r13 */
  sys_fiber_entry *entry; /* r12 */
  sys_fiber *fiber;       /* rbx */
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
  sys_fiber *fiber;       /* x19 */
  sys_fiber_entry *entry; /* x20 */
  const void *argument;   /* x21 */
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
/* TSan must hear that a switch is over before other code runs, so the continuation waits here. */
static __thread sys_fiber_continuation *postponed;

int64_t eddy__tsan_switch(sys_fiber *fiber, int64_t value, sys_fiber_continuation *then) {
  void *target = fiber->tsan_other_side;
  postponed = then;
  fiber->tsan_other_side = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(target, 0);
  value = eddy__fiber_switch(fiber, value, NULL);
  then = postponed;
  postponed = NULL;
  return then ? then(fiber) : value;
}
#endif

void eddy__sys_fiber_init(sys_fiber *fiber, sys_fiber_entry *entry, const void *argument) {
  fiber_head *head = head_of(fiber);
  head->other_exceptions = (exception_state){0};
  head->valgrind_id = VALGRIND_STACK_REGISTER(fiber->stack.low, top_of(fiber));
  saved_frame *frame = (saved_frame *)head - 1;
  *frame = (saved_frame){.mode = DEFAULT_FLOAT_MODE,
                         .fiber = fiber,
                         .entry = entry,
                         .argument = argument,
                         .resume_at = eddy__fiber_start};
  fiber->other_side = frame;
#ifdef FIBER_TSAN
  fiber->tsan_other_side = __tsan_create_fiber(0);
#endif
}

void eddy__sys_fiber_begin(sys_fiber *fiber, sys_fiber_origin origin) {
  static THREAD_LOCAL float_mode of_thread = DEFAULT_FLOAT_MODE;
  if (has_asan())
    eddy__asan_fiber_started(fiber);
  const float_mode *of_resumer = &((const saved_frame *)fiber->other_side)->mode;
  if (origin == SYS_FIBER_FROM_THREAD)
    copy_float_mode(&of_thread, of_resumer);
  set_float_mode(origin == SYS_FIBER_INDEPENDENT ? &of_thread : of_resumer);
}

void eddy__sys_fiber_destroy(sys_fiber *fiber) {
#ifdef FIBER_TSAN
  __tsan_destroy_fiber(fiber->tsan_other_side);
#endif
  VALGRIND_STACK_DEREGISTER(head_of(fiber)->valgrind_id);
}

/* What all C tests share. */
#ifndef EDDY_TESTS_SUPPORT_H
#define EDDY_TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <eddy/eddy.h>

/* Sanitizers take much memory, and hold on to what is freed. The build defines this for them. */
#ifndef SANITIZED
#define SANITIZED 0
#endif
/* Valgrind has no openat2(), and gives a child a copy of its parent's memory even before exec. */
#ifndef UNDER_VALGRIND
#define UNDER_VALGRIND 0
#endif
/* qemu-user has no seccomp, no CLONE_PIDFD, few socket options and no threads after a fork. */
#ifndef UNDER_QEMU
#define UNDER_QEMU 0
#endif
/* The build defines this if the library has the io_uring backend. */
#ifndef HAVE_LIBURING
#define HAVE_LIBURING 0
#endif
#ifdef __GLIBC__
#define ON_MUSL 0
#else
#define ON_MUSL 1
#endif

/* The exit status of a program that can run none of its tests. */
enum { SKIPPED = 77 };

/* Wraps an entry in a list of tests, which is reported as skipped if the condition holds. */
#define UNLESS(condition, ...) unless(condition, (struct CMUnitTest)__VA_ARGS__)
struct CMUnitTest unless(bool condition, struct CMUnitTest test);

/* Has the running TASK_TEST reported as skipped once it has ended, since it cannot check all that
 * its name says. A task cannot call cmocka's skip(), which jumps off its stack. Returns 0. */
int skip_later(const char *reason);
void skip_if_asked(void);

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Runs `body` as a task on a new loop until no work remains, and frees the loop. The test fails if
 * the task fails or never ends, or if a failure reaches the loop. */
void run_task(const eddy_loop_options *options, eddy_fn *body, void *data);

/* Defines a cmocka test whose body is a task that returns 0. List it with cmocka_unit_test(). */
#define TASK_TEST_WITH(name, ...)                                                                  \
  static int name##_task(void *data);                                                              \
  static void name(void **state) {                                                                 \
    run_task(&(eddy_loop_options){__VA_ARGS__}, name##_task, NULL);                                \
    skip_if_asked();                                                                               \
  }                                                                                                \
  static int name##_task(void *data)
#define TASK_TEST(name) TASK_TEST_WITH(name, .virtual_time = false)
#define VIRTUAL_TEST(name) TASK_TEST_WITH(name, .virtual_time = true)

/* Asserts that a call did not fail, and prints the error if it did. */
#define assert_ok(call) check_ok((call), #call, __FILE__, __LINE__)
void check_ok(int64_t result, const char *text, const char *file, int line);

/* Asserts something of the memory that a TASK_TEST takes. A checker holds freed memory back, and an
 * emulator adds its own, so there the test runs on and is reported as skipped. */
enum { MEASURED = SANITIZED + UNDER_VALGRIND + UNDER_QEMU == 0 };
#define assert_measured(condition)                                                                 \
  (MEASURED ? assert_true(condition) : (void)skip_later("memory cannot be measured here"))

/* Returns a number below `bound` from the sequence that `*seed` selects, and advances it. */
uint32_t random_below(uint64_t *seed, uint32_t bound);

/* Returns how many descriptors, or threads, the process has. */
int count_descriptors(void);
int count_threads(void);

/* Waits until every other thread sleeps. Call it before a fork() whose child allocates: a
 * sanitizer's allocator, unlike the C library's, stays locked in the child if another thread was
 * using it. */
void await_sleeping_threads(void);

/* Runs this thread's loop until no more than `most` descriptors are open. A closed socket may
 * linger for a while, without keeping the loop alive. */
void assert_descriptors_fall_to(int most);

/* Makes one system call fail for good, as a container's filter does, on this thread and in all that
 * it starts. */
void refuse_call(unsigned number, unsigned code);

/* Asserts that a call failed with -EBADF, and that its message holds `words`. */
#define assert_mistake(call, words) check_mistake((call), words, __FILE__, __LINE__)
void check_mistake(int64_t result, const char *words, const char *file, int line);

/* Asserts that a statement prints `words` to standard error, or for NULL nothing. */
#define assert_complains(statement, words)                                                         \
  (capture_errors(), (void)(statement), check_captured(words, __FILE__, __LINE__))
void capture_errors(void);
void check_captured(const char *words, const char *file, int line);

/* Keeps the CPU busy, without returning to the loop. */
void burn(eddy_time duration);

/* A record of what ran, for tests of order. note() adds a word, and can be used as an eddy_fn.
 * assert_notes() compares the words, separated by spaces, and forgets them. */
int note(void *word);
#define assert_notes(expected) assert_string_equal(take_notes(), expected)
const char *take_notes(void);

#endif

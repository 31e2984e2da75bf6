/* A temporary working directory for tests of files and processes, and checks for leaks. */
#ifndef EDDY_TESTS_SCRATCH_H
#define EDDY_TESTS_SCRATCH_H

#include "support.h"

/* Lists a test that runs in an empty directory, and must leave no descriptor or child behind. */
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)
int enter_scratch(void **state);
int leave_scratch(void **state);

/* These use stdio, and so check eddy rather than repeat it. get_text() lends its result. */
void put_text(const char *path, const char *text);
const char *get_text(const char *path);

/* Returns `size` bytes that differ from place to place, for the caller to free. */
char *make_pattern(size_t size);

/* True if the process has ended, even if nobody has reaped it yet. */
bool process_ended(pid_t pid);

#endif

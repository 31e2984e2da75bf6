/* Targets whose checks are written in JavaScript. */
#ifndef EDDY_TESTS_FUZZ_SCRIPT_H
#define EDDY_TESTS_FUZZ_SCRIPT_H

#include "fuzz.h"

/* Gives the input, as a Buffer, to the global check() that the script at `path` defines. That
 * throws if an invariant is broken. The script finds its temporary folder in process.argv[2].
 *
 * libFuzzer cannot see which JavaScript runs, so the script calls reached(text) for each kind of
 * outcome, and an input that finds a new one is kept. Returns 0. */
int run_script(const char *path, const uint8_t *data, size_t size);

#endif

/* What the fuzz targets share. */
#ifndef EDDY_TESTS_FUZZ_H
#define EDDY_TESTS_FUZZ_H

#include <eddy/eddy.h>
#include <eddy/stream.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Each target defines this. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* True if the inputs are the seeds themselves. */
extern bool replaying;

/* Aborts unless an invariant holds. */
#define CHECK(condition) ((condition) ? (void)0 : fail_check(#condition, __FILE__, __LINE__))
_Noreturn void fail_check(const char *text, const char *file, int line);

/* Runs `body` as a task on a new loop, with an eddy_bytes of the input as its data. Returns 0. */
int run_input(const uint8_t *data, size_t size, bool virtual_time, eddy_fn *body);

/* Returns the path of a temporary folder that lasts as long as the process, and is TMPDIR. */
const char *own_folder(void);

/* Returns whether the current error has a message of its own, and forgets it. */
bool is_explained(int64_t result);

/* Bytes that grow, with a NUL after them once anything has been appended. */
typedef struct {
  char *data;
  size_t size, capacity;
} buffer;

#define BUFFER(name) buffer name __attribute__((cleanup(buffer_free))) = {0}
void buffer_free(buffer *self);
void append(buffer *self, const void *bytes, size_t size);
void append_format(buffer *self, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline eddy_bytes contents(buffer self) { return (eddy_bytes){self.data ?: "", self.size}; }
static inline eddy_bytes literal(const char *text) { return (eddy_bytes){text, strlen(text)}; }
bool same(eddy_bytes first, eddy_bytes second);
bool starts(eddy_bytes bytes, const char *start);

/* Removes up to `size` bytes from the front, and returns them. */
eddy_bytes take(eddy_bytes *from, size_t size);

/* Removes all up to and including the next separator, and returns what came before that. */
eddy_bytes take_until(eddy_bytes *from, char separator);

#endif
